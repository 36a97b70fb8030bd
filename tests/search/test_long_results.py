"""Printing and copying any number of results takes time and memory in proportion."""

import io
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from samples import photo

from photosearch import library as library_module
from photosearch.cli import output
from photosearch.cli.search import search
from photosearch.records import SILENT
from photosearch.search import copying, results


@pytest.mark.parametrize("form", [["--json"], ["--paths"], []])
def test_each_page_is_printed_before_the_next_is_fetched(library, pictures, monkeypatch, form):
    for seed in range(5):
        photo(pictures / f"{seed}.jpg", seed=seed)
    library.index(pictures)
    printed, photos_of = [], results.photos_of

    def fetch(*arguments):
        printed.append(sys.stdout.buffer.getvalue().count(b".jpg"))
        return photos_of(*arguments)

    monkeypatch.setattr(library_module, "_PAGE", 2)
    monkeypatch.setattr(results, "photos_of", fetch)
    assert CliRunner().invoke(search, ["type:photo", "--all", *form]).stdout.count(".jpg") == 5
    assert printed == [0, 2, 4]


@pytest.mark.parametrize("is_terminal", [False, True])
@pytest.mark.parametrize("values", [[], [{"a": [1, "\n"]}], [{"a": {}}, 2, "\u202e"]])
def test_a_streamed_list_is_the_same_json(monkeypatch, is_terminal, values):
    def printed(show):
        monkeypatch.setattr(sys, "stdout", SimpleNamespace(buffer=io.BytesIO(), isatty=lambda: is_terminal))
        show(values)
        return sys.stdout.buffer.getvalue()

    assert printed(output.show_json_list) == printed(output.show_json)
    assert json.loads(printed(output.show_json_list)) == values


def test_copying_photos_of_one_name_reads_each_only_a_few_times(tmp_path, monkeypatch):
    photos = []
    for number in range(200):
        (tmp_path / str(number)).mkdir()
        (tmp_path / str(number) / "a.jpg").write_text(f"{number % 150:03}")
        photos.append(SimpleNamespace(path=tmp_path / str(number) / "a.jpg", online=True))
    opened, really_open = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *rest: opened.append(path) or really_open(path, *rest))
    first, second = (copying.copy_photos(photos, tmp_path / "out", SILENT) for _ in range(2))
    assert (len(first.paths), first.already_there, second.paths, second.already_there) == (150, 50, [], 200)
    assert first.paths[-1].name == "a (150).jpg" and len(opened) < 6 * len(photos)
