from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from photosearch.model.vectors import unit
from photosearch.records import Reporter
from photosearch.relevance.background import WordVectors
from photosearch.relevance.calibration import Calibration
from photosearch.relevance.vocabulary import Label


class Counting(Reporter):
    def __init__(self, world, folder):
        self.texts, self.reports, self._text = [], [], world.text
        self.calibration = Calibration(replace(world.model, folder=folder), lambda: self, self)

    def encode(self, texts):
        self.texts += texts
        return self._text.encode(texts)

    def progress(self, stage, done, total, unit="photos"):
        self.reports.append((done, total))


def test_words_are_embedded_once_with_progress_and_a_query_then_costs_one_prompt(world, tmp_path):
    first = Counting(world, tmp_path)
    assert first.calibration.version
    assert not first.texts
    vectors = first.calibration.embed([Label("red")])
    assert first.reports[-1][0] == first.reports[-1][1] < 4000

    second = Counting(world, tmp_path)
    assert np.array_equal(second.calibration.embed([Label("red")]), vectors)
    second.calibration.phrases(["blue"])
    assert second.texts == ["blue"]


def test_the_version_and_the_name_of_the_cached_words_do_not_change_by_accident(world):
    why = "Every user will embed the background words again. Even a comment in the two word files causes this."
    assert world.calibration.version == "1-27637dac287fdb38031a", why
    assert (world.model.folder / "relevance/bank-27637dac287fdb38031a.npy").exists(), why


@pytest.mark.parametrize("kept", [0, 500])
def test_a_damaged_cache_is_made_again(world, tmp_path, kept):
    before = Counting(world, tmp_path).calibration.background(world.vectors)
    (path,) = tmp_path.rglob("*.npy")
    path.write_bytes(path.read_bytes()[:kept])
    assert np.array_equal(Counting(world, tmp_path).calibration.background(world.vectors), before)


def test_a_cache_that_cannot_be_written_is_no_error(world, tmp_path):
    (tmp_path / "file").touch()
    background = Counting(world, tmp_path / "file").calibration.background(world.vectors)
    assert np.allclose(background, world.matrix.background, atol=1e-4)


def test_a_background_depends_on_its_own_vector_alone(world):
    many = world.calibration.background(np.tile(world.vectors, (50, 1)))
    assert many.dtype == np.float32
    assert np.allclose(many[-1], world.calibration.background(world.vectors[-1:]), atol=1e-5)
    assert world.calibration.background(world.vectors[:0]).shape == (0, 1)


def test_a_translation_is_as_distinct_as_the_word_that_it_translates(world):
    axes = np.eye(80, dtype=np.float32)
    # Six synonyms, and many unrelated words that all have a little of what foreign words share.
    topics = unit(np.concatenate([axes[0] + 0.4 * axes[2:8], axes[8:] + 0.4 * axes[1]]))
    said = {"horse": topics[0], "Pferd": unit(topics[0] + 0.8 * axes[1]), "xqzvk": axes[1]}
    encoder = SimpleNamespace(encode=lambda texts: [said[text] for text in texts])
    calibration = Calibration(world.model, lambda: encoder)
    calibration._words = WordVectors(topics, topics, topics, 0 * axes[0])
    horse, translation, gibberish = calibration.phrases(list(said))
    assert translation.distinct == pytest.approx(horse.distinct) and horse.distinct > 0 > gibberish.distinct
