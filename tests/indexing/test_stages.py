"""One list of stages serves `index`, `status` and `forget`, and a stage's version says what is due."""

import json
import signal
from collections import Counter
from dataclasses import replace

import pytest
import toy_stage
from samples import everything_in, photo, run, user_tags

from photosearch.catalog import photos
from photosearch.indexing.context import Context
from photosearch.indexing.stages import EmbeddingStage, MetadataStage, TagStage
from photosearch.records import IndexReport, Metadata


def due():
    return {stage["name"]: stage["due"] for stage in json.loads(run("status", "--json").stdout)["stages"]}


def test_a_new_stage_is_run_resumed_shown_erased_and_run_again(library, pictures, home, tmp_path, monkeypatch):
    def runs():
        """How many photos each run of `index` has stored."""
        return sorted(Counter(note.split()[-1] for note in library._db.column("select note from redness")).values())

    red = photo(pictures / "red.jpg")
    for seed in range(3):
        photo(pictures / f"{seed}.jpg", "blue", seed)
    library.index(pictures)
    toy_stage.install(library, tmp_path / "site", monkeypatch)
    assert due()["redness"] == 4 and "4 (measuring redness)" in run("status").stdout

    photo(pictures / "new.jpg", "green")
    monkeypatch.setenv("TOY_KILLED_AT", "2")
    run("index", expect=-signal.SIGKILL)
    assert (due()["redness"], runs()) == (3, [2])
    monkeypatch.delenv("TOY_KILLED_AT")
    run("index")
    run("index")
    assert (due()["redness"], runs()) == (0, [2, 3])

    monkeypatch.setenv("TOY_VERSION", "2")
    assert due() == {"embedding": 0, "tags": 0, "metadata": 0, "redness": 5}
    assert json.loads(run("index", "--json").stdout)["embedded"] == 0
    assert runs() == [5]

    assert b"REDDISH" in everything_in(home)
    run("forget", red)
    assert b"REDDISH" not in everything_in(home) and runs() == [4]


@pytest.fixture
def misread(library, pictures):
    """A photo and its sidecar, of which an earlier release read nothing."""
    path = photo(pictures / "a.jpg", taken="2019:03:04 10:11:12", gps=(35.68, 139.69), camera="Spycam")
    (pictures / "a.jpg.json").write_text('{"photoTakenTime": {}, "description": "Tokyo at last"}')
    library.index(pictures)
    library.tags.add("mine", [path])
    right = library.info(path)
    with library._db.writing():
        library._db.run("update files set sidecar_metadata = null")
        MetadataStage().store(library._db, right.id, Metadata())
        library._db.run("update files set sidecar_stale = 0")
    assert library.index() == IndexReport() and library.info(path).camera is None
    return right


def test_better_metadata_reaches_old_photos_with_no_model(library, misread, monkeypatch):
    monkeypatch.setattr(MetadataStage, "version", MetadataStage.version + 1)
    monkeypatch.delattr(Context, "encoder")
    assert library.index() == IndexReport()
    assert library.info(misread.path) == misread and misread.caption == "Tokyo at last"
    assert [match.id for match in library.search("camera:spycam date:2019 place:Tokyo")] == [misread.id]


def test_a_photo_that_was_offline_gets_the_better_stage_when_it_is_back(library, pictures, misread, monkeypatch):
    monkeypatch.setattr(MetadataStage, "version", MetadataStage.version + 1)
    away = pictures.rename(pictures.with_name("away"))
    library.index()
    assert {stage.name: stage.due for stage in library.status().stages}["metadata"] == 1
    away.rename(pictures)
    library.index()
    assert photos.contents(library._db, [misread.id])[misread.id].metadata.camera == "Spycam"


@pytest.mark.parametrize(("stage", "embedded"), [(EmbeddingStage, 1), (TagStage, 0)])
def test_the_other_stages_run_once_more_when_raised(library, pictures, monkeypatch, stage, embedded):
    path = photo(pictures / "a.jpg")
    library.index(pictures)
    library.tags.define("warm", prompts=["red"])
    library.tags.add("mine", [path])
    before = library.info(path)
    library._db.run("delete from auto_tags")
    monkeypatch.setattr(stage, "version", stage.version + 1)
    assert [library.index().embedded for _ in range(2)] == [embedded, 0]
    assert replace(library.info(path), tags=[]) == replace(before, tags=[])
    assert "warm" in [tag.name for tag in library.info(path).tags] and user_tags(library, path) == ["mine"]
    assert not any(each.due for each in library.status().stages)
