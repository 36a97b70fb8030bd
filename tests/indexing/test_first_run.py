"""With a model or a vocabulary whose words are not shipped, photos are searchable before those words are learned."""

import shutil

import numpy as np
import pytest
from samples import COLOURS, photo

from photosearch import Library
from photosearch.catalog import stage_runs, vectors
from photosearch.indexing.stages import MetadataStage, pipeline, tags
from photosearch.model.store import load_model
from photosearch.records import IndexReport, Reporter
from photosearch.relevance.background import shipped_file


class Onlooker(Reporter):
    """Calls `look` when the learning of words is first reported."""

    def __init__(self, look=lambda: None):
        self.look, self.seen, self.notes = look, [], []

    def note(self, message):
        self.notes.append(message)

    def progress(self, stage, done, total, unit="photos"):
        if stage == "Learning words" and not self.seen:
            self.seen.append(self.look())


@pytest.fixture
def unlearned(library, pictures, tiny_model, tmp_path, monkeypatch):
    """The library's model is converted, and has embedded no word. Each photo is written on its own."""
    model = load_model(str(tiny_model))
    copy = tmp_path / "cache" / "models" / model.fingerprint
    shutil.copytree(model.folder, copy, ignore=shutil.ignore_patterns("relevance"))
    monkeypatch.setenv("PHOTOSEARCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(pipeline, "_WRITE_SECONDS", 0)
    for seed in range(5):
        for colour in COLOURS:
            photo(pictures / f"{colour[::-1]}{seed}.jpg", colour, seed=seed)
    return library


def index(home, pictures, reporter):
    with Library.open(home, reporter=reporter) as library:
        return library.index(pictures)


def are_bars_final(library):
    rows = library._db.rows("select vector, background from vectors")
    calibration = library._spaces.active().calibration
    bars = calibration.background(vectors.unpack([vector for vector, _ in rows]))
    return not calibration.is_rough and np.allclose(vectors.unpack([bar for _, bar in rows], "<f4"), bars, atol=2e-3)


def test_photos_are_found_while_the_words_are_learned(unlearned, home, pictures):
    onlooker = Onlooker(lambda: (unlearned.status().photos, unlearned.search("blue", 5), unlearned.rank("blue").notes))
    index(home, pictures, onlooker)
    ((count, found, notes),) = onlooker.seen
    assert count == 30 and ["eulb" in each.path.name for each in found] == [True] * 5
    assert "rough" in notes[0] and not any(each.tags for each in found)
    assert unlearned.rank("blue").notes == () and are_bars_final(unlearned)
    assert not any(stage.due for stage in unlearned.status().stages)


def test_a_large_library_does_not_wait_to_the_end_for_its_words(unlearned, home, pictures, monkeypatch):
    monkeypatch.setattr(tags, "_FIRST_PHOTOS", 3)
    index(home, pictures, onlooker := Onlooker(lambda: unlearned.status().photos))
    assert 3 <= onlooker.seen[0] < 30
    assert are_bars_final(unlearned)


def test_a_run_that_was_stopped_while_learning_is_finished_by_the_next(unlearned, home, pictures):
    def stop():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index(home, pictures, Onlooker(stop))
    with Library.open(home, reporter=(onlooker := Onlooker())) as library:
        assert library.tags.define("sky", prompts=["blue"]) == 0 and "photosearch index" in onlooker.notes[0]
        assert len(library.search("blue")) == 5 and not onlooker.seen
    assert unlearned.index() == IndexReport()
    assert unlearned.tags.count("sky") == 5 and are_bars_final(unlearned)


def test_shipped_words_are_not_learned(unlearned, home, pictures, tiny_model, tmp_path, monkeypatch):
    from photosearch.model.encoders import open_text_encoder
    from photosearch.relevance import background, space

    model = load_model(str(tiny_model))
    assert not shipped_file(model).exists()
    np.save(tmp_path / "words.npy", background.embed_words(open_text_encoder(model).encode).astype(np.float16))
    monkeypatch.setattr(background, "shipped_file", lambda model: tmp_path / "words.npy")
    monkeypatch.delattr(space, "open_text_encoder")
    assert index(home, pictures, Reporter()).embedded == 30
    assert are_bars_final(unlearned) and not any(stage.due for stage in unlearned.status().stages)


def test_photos_come_before_a_large_vocabulary_of_the_users(library, unlearned, home, pictures, tmp_path):
    photo(tmp_path / "first" / "a.jpg", seed=9)
    library.index(tmp_path / "first")
    (home / "vocabulary.toml").write_text(f"[groups.mine]\nlabels = {[f'thing {number}' for number in range(80)]}\n")
    index(home, pictures, onlooker := Onlooker(lambda: library.status().photos))
    assert onlooker.seen == [31]


def test_later_stages_get_their_tags_though_the_user_has_a_vocabulary(library, home, pictures, monkeypatch):
    (home / "vocabulary.toml").write_text("remove = ['silhouette']")
    photo(pictures / "a.jpg")
    library.index(pictures)

    def make_tags_due(stage, context):
        with context.db.writing():
            stage_runs.make_due(context.db, "tags")
        context.after_write()

    monkeypatch.setattr(MetadataStage, "run", make_tags_due)
    index(home, pictures, Reporter())
    assert not any(stage.due for stage in library.status().stages)


def test_a_model_that_embedded_nothing_is_not_waited_for(unlearned, home, pictures, other_model):
    with unlearned._db.writing():
        vectors.activate(unlearned._db, vectors.set_target_model(unlearned._db, "0" * 24, str(other_model), None, 48))
    index(home, pictures, onlooker := Onlooker(lambda: unlearned.status().photos))
    assert onlooker.seen == [30]
