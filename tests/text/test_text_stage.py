import os
from contextlib import closing
from unittest.mock import patch

import numpy as np
import pytest
from pages import page

from photosearch.catalog import texts, vectors
from photosearch.errors import BrokenInstall
from photosearch.indexing.stages import TextStage, text_jobs
from photosearch.indexing.stages.text_gate import TextGate
from photosearch.indexing.workers import Crashed, Worker
from photosearch.records import Reporter
from photosearch.relevance.space import Spaces


@pytest.fixture
def calls(monkeypatch):
    """Runs the workers' jobs in this process, which loads the reader once for all tests, and names them."""
    made = []

    def call(self, seconds, function, *arguments):
        made.append(function.__name__)
        return function(*arguments)

    monkeypatch.setattr(Worker, "call", call)
    monkeypatch.setattr(TextGate, "passes", lambda self, vectors: np.zeros(len(vectors), bool))
    return made


@pytest.fixture
def note(library, pictures):
    """An indexed screenshot whose text is due."""
    page("Your wifi", "password", letters=90, ground="#dc1e1e").save(pictures / "Screenshot.png")
    library.index(pictures)
    return pictures / "Screenshot.png"


def read_text(library, **options):
    with patch.object(TextStage, "is_enabled", return_value=True), closing(library.indexer()) as indexer:
        indexer.run_stages(**options)


def due(library):
    return TextStage().count_due(library._db)


def roles(library):
    return library._db.column("select role from vectors order by id")


def test_index_reads_text_unless_told_not_to(library, pictures, home, tiny_model):
    page("Your wifi", "password", letters=90).save(pictures / "Screenshot.png")
    assert library.index(pictures).embedded == 1
    (home / "config.toml").write_text(f"model = '{tiny_model}'\n")
    library.index(ocr=False)
    assert library.search("text:wifi") == []
    assert library.index().embedded == 0
    (found,) = library.search('"WiFi password"')
    assert found.text == "Your wifi\npassword"
    assert roles(library) == ["picture", "masked"]


def test_only_screenshots_and_what_passes_the_gate_are_read(library, pictures, calls, monkeypatch):
    page("passed over").save(pictures / "a.png")
    page("screen").save(pictures / "Screenshot.png")
    library.index(pictures)
    read_text(library)
    monkeypatch.setattr(TextGate, "passes", lambda self, vectors: np.ones(len(vectors), bool))
    page("let through").save(pictures / "b.png")
    library.index()
    read_text(library)
    assert {p.path.stem: p.text for p in library.search("")} == {"a": None, "Screenshot": "screen", "b": "let through"}
    assert due(library) == 0


def test_the_masked_picture_has_no_text_and_keeps_its_colour(library, note, calls):
    read_text(library)
    assert len(set(library._db.column("select vector from vectors"))) == 2
    (file,) = library.search("")
    source = text_jobs.Source(note, file.size, library._db.value("select key from photos"), False, library.settings)
    pixels = text_jobs.painted_over(
        source, texts.boxes(library._db, file.id), library._spaces.active().model.preprocess
    )
    assert np.abs(pixels.astype(int) - (220, 30, 30)).max() < 25


def test_an_offline_photo_stays_due_and_loads_no_model(library, note, pictures, calls, monkeypatch):
    away = pictures.rename(pictures.with_name("away"))
    library.index()
    with monkeypatch.context() as patched:
        patched.delattr(Spaces, "target")
        read_text(library)
    away.rename(pictures)
    library.index()
    read_text(library)
    assert library.info(note).text


def test_a_file_that_changed_lends_no_text_to_what_it_held(library, note, calls):
    size = note.stat().st_size
    page("other").save(note)
    os.truncate(note, size)
    read_text(library)
    assert library.info(note).text is None
    assert due(library) == 1


@pytest.mark.parametrize("job", ["transcribe", "painted_over"])
def test_a_photo_that_is_forgotten_meanwhile_leaves_nothing(library, note, calls, monkeypatch, job):
    library.tags.add("mine", [note])
    call = Worker.call

    def forgetting(self, seconds, function, *arguments):
        found = call(self, seconds, function, *arguments)
        if function.__name__ == job:
            library.forget(note)
        return found

    monkeypatch.setattr(Worker, "call", forgetting)
    read_text(library)
    for table in ("texts", "words", "whole_words", "vectors"):
        assert library._db.value(f"select count(*) from {table}") == 0
    assert b"password" not in library._db.path.read_bytes()


def failing(monkeypatch, job, error):
    call = Worker.call

    def fail(self, seconds, function, *arguments):
        if function.__name__ == job:
            raise error
        return call(self, seconds, function, *arguments)

    monkeypatch.setattr(Worker, "call", fail)


@pytest.mark.parametrize("job", ["transcribe", "painted_over"])
def test_a_failure_is_listed_and_the_photo_stays(library, note, calls, monkeypatch, job):
    failing(monkeypatch, job, Crashed("it crashed the decoder"))
    read_text(library)
    (problem,) = library.status().problems
    assert problem.path == note and "crashed" in problem.reason
    assert [photo.path for photo in library.search("red", weak=True)] == [note]
    assert due(library) == 0


def test_a_reader_that_does_not_start_is_no_fault_of_the_photos(library, note, calls, monkeypatch):
    notes = []
    monkeypatch.setattr(Reporter, "note", lambda self, message: notes.append(message))
    failing(monkeypatch, "transcribe", BrokenInstall("cv2 does not load; reinstall rapidocr"))
    read_text(library)
    assert "reinstall rapidocr" in notes[-1]
    assert library.status().problems == [] and due(library) == 1


def test_a_stopped_run_is_resumed_without_reading_again(library, note, calls):
    read_text(library, stop=lambda: "transcribe" in calls)
    assert library.info(note).text and roles(library) == ["picture"]
    read_text(library)
    assert calls.count("transcribe") == 1 and roles(library) == ["picture", "masked"]


def test_new_vectors_need_only_a_new_masked_vector(library, note, calls):
    read_text(library)
    db = library._db
    with db.writing():
        photo_id, model_id, *blobs = db.rows("select photo_id, model_id, vector, background from vectors")[0]
        vector, background = vectors.unpack(blobs[:1]), vectors.unpack(blobs[1:], "<f4")
        vectors.store(db, photo_id, model_id, "picture", [None], vector, background)
    read_text(library)
    assert calls.count("transcribe") == 1 and roles(library) == ["picture", "masked"]


def test_a_better_reader_replaces_the_text_and_the_masked_vector(library, note, calls, monkeypatch):
    read_text(library)
    library.search("red")
    monkeypatch.setattr(TextStage, "version", 2)
    read_text(library)
    assert calls.count("transcribe") == 2 and "prepare" not in calls[calls.index("transcribe") :]
    assert roles(library) == ["picture", "masked"] and library._spaces.snapshot().current.sum() == 2
    monkeypatch.setattr(TextStage, "version", 3)
    monkeypatch.setattr(text_jobs, "transcribe", lambda *_: ([], []))
    read_text(library)
    assert not library.info(note).text
    assert roles(library) == ["picture"] and library._spaces.snapshot().current.sum() == 1
