"""`tags` and `classify` on the command line."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from samples import photo

from photosearch.cli.main import cli
from photosearch.cli.tags import tags
from photosearch.errors import PhotosearchError


def run(*arguments, **options):
    done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False, **options)
    assert done.exit_code == 0, done.output
    return done


def listed():
    return {each["name"]: each["count"] for each in json.loads(run("tags", "--json").stdout)}


def test_the_commands_change_what_is_listed(album, pictures):
    assert "tag:red is on 3 photos" in run("tags", "define", "red", "yellow").stderr
    run("tags", "add", "[b]to print", album["blue0"], album["blue1"])
    run("tags", "remove", "[b]to print", album["blue1"])
    run("saved", "add", "warm", "tag:red")
    assert "saved search 'warm'" in run("tags", "rename", "red", "rot").stderr
    assert listed() == {"rot": 3, "[b]to print": 1, "yellow": 0}
    assert run("tags").stdout.splitlines() == ["3  rot", "1  [b]to print", "0  yellow"]
    assert run("tags", "export-xmp", "-tag:rot", "--auto").stdout == f"{pictures / 'blue0.jpg.xmp'}\n"


def test_all_files_after_not_are_counter_examples(album, having):
    run("tags", "teach", "zq", album["red0"], album["red1"], "--not", album["blue0"], album["green0"])
    assert having("zq") == {"red0", "red1", "red2"}


def test_drop_asks_only_about_the_users_own_work(album):
    run("tags", "define", "red")
    run("tags", "drop", "red")
    for name in ("a", "b"):
        run("tags", "add", name, album["red0"])
    for answer in ("", "n\n"):
        with pytest.raises(PhotosearchError, match=r"kept.*--yes"):
            run("tags", "drop", "a", input=answer)
    assert listed() == {"a": 1, "b": 1}
    run("tags", "drop", "a", input="y\n")
    run("tags", "drop", "b", "--yes")
    assert listed() == {}


def test_classify_needs_no_index_and_agrees_with_one(library, pictures):
    paths = [photo(pictures / f"{colour}.jpg", colour) for colour in ("red", "blue")]
    arguments = ("classify", *paths, "--labels", "red, blue,,green,Red", "--json")
    before = json.loads(run(*arguments).stdout)
    library.index(pictures)
    for path, fresh, stored in zip(paths, before, json.loads(run(*arguments).stdout), strict=True):
        assert (fresh["path"], list(fresh["labels"])) == (str(path), ["red", "blue", "green"])
        assert sum(fresh["labels"].values()) == pytest.approx(1)
        assert fresh["labels"][path.stem] > 0.9
        assert stored["labels"] == pytest.approx(fresh["labels"], abs=0.01)


def test_classify_draws_five_bars_for_one_file_and_a_matrix_for_more(album):
    bars = run("classify", album["green0"], "--labels", "red,green,blue,yellow,black,[/white]").stdout.splitlines()
    assert (len(bars), bars[0].split()[0], "█" in bars[0]) == (5, "green", True)
    matrix = run("classify", album["red0"], album["blue0"], "--labels", "red,blue").stdout.splitlines()
    assert [line.split() for line in matrix] == [
        ["red", "blue"],
        ["red0.jpg", "100%", "0%"],
        ["blue0.jpg", "0%", "100%"],
    ]


@pytest.mark.parametrize(("name", "labels", "message"), [("a.jpg", ["red"], "2 to"), ("no.jpg", ["a", "b"], "no.jpg")])
def test_classify_explains_bad_input(library, pictures, name, labels, message):
    photo(pictures / "a.jpg")
    with pytest.raises(PhotosearchError, match=message):
        library.classify([pictures / name], labels)


def test_each_command_has_an_example():
    for name in tags.commands:
        assert f"  photosearch tags {name} " in run("tags", name, "--help").stdout


def test_listing_tags_imports_nothing_heavy(album):
    script = "import sys; from photosearch.cli.main import cli\n"
    script += "for words in ('tags', 'classify --help'): cli.main(words.split(), standalone_mode=False)\n"
    script += "sys.exit(str({'numpy', 'rich', 'lxml', 'PIL', 'openvino'} & set(sys.modules) or '') or None)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
