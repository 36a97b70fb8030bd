"""Auto tags stay in step with the vectors, whatever happens meanwhile."""

from contextlib import closing

import numpy as np
import pytest
from samples import photo

from photosearch import Library
from photosearch.catalog import vectors
from photosearch.catalog.database import Database
from photosearch.errors import PhotosearchError
from photosearch.records import SILENT
from photosearch.relevance.space import Spaces
from photosearch.tagging import judge
from photosearch.tagging.judge import Judge

REDS = {"red0", "red1", "red2"}


def vocabulary(home, group, *labels):
    (home / "vocabulary.toml").write_text(f'replace = true\n[groups.{group}]\nprompts = ["{{}}"]\nlabels = {[*labels]}')


def while_scoring(monkeypatch, act):
    """Runs `act` once, between the next scoring and its write."""
    original = Judge.verdicts

    def interrupted(self, frames):
        monkeypatch.setattr(Judge, "verdicts", original)
        verdicts = original(self, frames)
        act()
        return verdicts

    monkeypatch.setattr(Judge, "verdicts", interrupted)


def killed():
    raise KeyboardInterrupt


def give_vectors(library, path, role, *sources, moments=None):
    """Stores other photos' vectors as this one's frames, or as its picture with the text painted over."""
    with closing(Database(library.home)) as db:
        space = Spaces(db, SILENT).active()
        found = np.array([vectors.of_photo(db, library.info(source).id, space.id) for source in sources])
        with db.writing():
            background = space.calibration.background(found)
            vectors.store(db, library.info(path).id, space.id, role, moments or [None], found, background)


def test_a_changed_vocabulary_retags_the_library(library, album, home, having):
    vocabulary(home, "colours", "warm = red")
    library.index()
    assert having("warm") == REDS
    vocabulary(home, "colours", "cold = blue")
    library.index()
    assert [(each.name, each.count) for each in library.tags.counts()] == [("cold", 3)]


def test_a_mistake_in_the_vocabulary_is_named_and_loses_nothing(library, album, home, having):
    library.tags.define("red")
    (home / "vocabulary.toml").write_text("[groups.pets]\nlables = []")
    with pytest.raises(PhotosearchError, match="lables"):
        library.index()
    library.tags.add("mine", [album["blue0"]])
    assert (having("red"), having("mine")) == (REDS, {"blue0"})


def test_with_nothing_due_no_model_is_loaded_and_nothing_written(library, album, no_model):
    library.tags.teach("zq", [album["red0"]])
    library.tags.add("mine", [album["red0"]])
    before = library.revision()
    with no_model(), closing(library.indexer()) as indexer:
        indexer.run_stages(slow=False)
    assert library.revision() == before


def test_photos_being_tagged_get_a_tag_that_is_defined_meanwhile(library, album, pictures, having, monkeypatch):
    photo(pictures / "later.jpg", "red", 9)
    with Library.open() as other:
        while_scoring(monkeypatch, lambda: other.tags.define("red"))
        library.index()
    assert having("red") == REDS | {"later"}


def test_a_tag_being_defined_reaches_photos_indexed_meanwhile(library, album, pictures, having, monkeypatch):
    photo(pictures / "later.jpg", "red", 9)
    with Library.open() as other:
        while_scoring(monkeypatch, other.index)
        library.tags.define("red")
    assert having("red") == REDS | {"later"}


def test_a_tag_being_defined_judges_a_changed_photo_by_its_new_vector(library, album, having, monkeypatch):
    while_scoring(monkeypatch, lambda: give_vectors(library, album["red0"], "picture", album["blue0"]))
    library.tags.define("red")
    assert having("red") == REDS - {"red0"}


def test_a_tag_dropped_while_it_is_applied_stays_dropped(library, album, monkeypatch):
    while_scoring(monkeypatch, lambda: library.tags.drop("red"))
    library.tags.define("red")
    assert library.tags.names() == []


def test_a_killed_define_or_retagging_is_finished_by_the_next_index(library, album, home, having, monkeypatch):
    while_scoring(monkeypatch, killed)
    with pytest.raises(KeyboardInterrupt):
        library.tags.define("red")
    library.index()
    assert having("red") == REDS
    vocabulary(home, "colours", "warm = red")
    while_scoring(monkeypatch, killed)
    with pytest.raises(KeyboardInterrupt):
        library.index()
    library.index()
    assert having("warm") == REDS


@pytest.mark.parametrize(("is_writing", "expected"), [(False, REDS - {"red0"}), (True, REDS)])
def test_a_tag_needs_the_masked_vector_too_unless_it_is_of_writing(
    library, album, having, monkeypatch, is_writing, expected
):
    monkeypatch.setattr(judge, "is_writing", lambda _: is_writing)
    library.tags.define("red")
    give_vectors(library, album["red0"], "masked", album["blue0"])
    give_vectors(library, album["red1"], "masked", album["red2"])
    give_vectors(library, album["blue1"], "masked", album["red2"])
    library.index()
    assert having("red") == expected
    library.tags.define("red")
    assert having("red") == expected


def test_the_document_group_may_rest_on_text(library, album, home, having):
    give_vectors(library, album["red0"], "masked", album["blue0"])
    for group, expected in (("document", REDS), ("object", REDS - {"red0"})):
        vocabulary(home, group, "red")
        library.index()
        assert having("red") == expected


@pytest.mark.parametrize(
    ("passing", "frames", "confidence", "is_tagged"),
    [(1, 1, 0.7, True), (1, 12, 0.8, False), (1, 12, 0.99, True), (8, 12, 0.8, True), (1, 60, 0.99, False)],
)
def test_the_longer_a_video_the_surer_a_single_frame_must_be(
    library, album, having, monkeypatch, passing, frames, confidence, is_tagged
):
    monkeypatch.setattr("photosearch.relevance.labels.confidence", lambda margins: np.full(len(margins), confidence))
    sources = [album["blue1"]] * (frames - passing) + [album["red0"]] * passing
    give_vectors(library, album["blue0"], "picture", *sources, moments=range(frames))
    library.tags.define("red")
    assert ("blue0" in having("red")) == is_tagged
