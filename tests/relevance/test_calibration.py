from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from photosearch.model.vectors import unit
from photosearch.records import Reporter
from photosearch.relevance.background import WordVectors, entries, signature
from photosearch.relevance.calibration import Calibration
from photosearch.relevance.parameters import FITTED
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
    assert first.reports[-1][0] == first.reports[-1][1] < 5000

    second = Counting(world, tmp_path)
    assert np.array_equal(second.calibration.embed([Label("red")]), vectors)
    second.calibration.phrases(["blue"])
    assert second.texts == ["blue"]


def test_the_name_of_the_cached_words_does_not_change_by_accident():
    why = "Every user will embed the background words again. Even a comment in the two word files causes this."
    assert signature() == "28cb7904bc9566647295", why


def test_other_parameters_make_another_version_so_that_libraries_are_tagged_again(world):
    other = Calibration(world.model, lambda: world.text, parameters=replace(FITTED, need=FITTED.need + 1))
    assert other.version != world.calibration.version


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


def test_a_translation_is_read_as_the_word_that_it_translates_but_a_longer_text_keeps_its_detail(world):
    random, count = np.random.default_rng(0), len(entries())
    common, foreign = np.eye(200, dtype=np.float32)[:2]
    topics = unit(np.pad(random.standard_normal((count, 198), np.float32), [(0, 0), (2, 0)]))
    bare, vectors = unit(common + topics), unit(2 * common + topics)
    said = {"Pferd": unit(bare[0] + foreign), "white horse": unit(bare[0] + 0.8 * topics[1]), "xqzvk": foreign}
    encoder = SimpleNamespace(encode=lambda texts: np.array([said[text] for text in texts]))
    calibration = Calibration(world.model, lambda: encoder, words=WordVectors.of(bare, vectors, 0.03))
    translation, detailed, gibberish = calibration.phrases(list(said))
    assert translation.is_subject and translation.detector == pytest.approx(vectors[0], abs=0.01)
    assert np.array_equal(translation.vector, said["Pferd"])
    assert detailed.detector @ topics[1] > 0.2
    assert not gibberish.is_subject and gibberish.distinct < translation.distinct
