import numpy as np
import pytest
from samples import COLOURS

from photosearch.errors import PhotosearchError
from photosearch.model.vectors import unit
from photosearch.relevance.background import among
from photosearch.relevance.examples import LearnedTag, learn
from photosearch.relevance.vocabulary import Label


def tagged(world, positives, negatives=(), label=None, sample=None, vectors=None):
    vectors = world.vectors if vectors is None else vectors
    sample = vectors if sample is None else vectors[sample]
    concept = learn(world.calibration, vectors[list(positives)], vectors[list(negatives)], label, sample)
    rows, confidences = LearnedTag.from_bytes(concept.to_bytes()).assign(
        world.matrix_of(vectors), np.arange(len(vectors))
    )
    assert ((confidences > 0.5) & (confidences <= 1)).all()
    return rows.tolist()


@pytest.fixture
def two_kinds_of_red(world):
    """The world's vectors, with rows 0..3 and 4..7 as two red things that no word tells apart."""
    unnamed = np.linalg.svd(np.vstack([world.calibration.words.vectors, world.vectors]), full_matrices=False)[2][-1]
    vectors = world.vectors.copy()
    vectors[:8] = unit(vectors[:8] + 0.5 * np.repeat([1, -1], 4)[:, None].astype(np.float32) * unnamed)
    return vectors


@pytest.mark.parametrize("sample", [None, [], [0], list(range(9))], ids=["all", "none", "one", "mostly the subject"])
@pytest.mark.parametrize("examples", [[0], [0, 1, 2], [0, 0]])
def test_a_taught_tag_finds_the_rest_of_its_subject(world, examples, sample):
    assert tagged(world, examples, sample=sample) == world.of("red")


def test_counter_examples_tell_my_red_thing_from_another(world, two_kinds_of_red):
    assert tagged(world, [0, 1], [4], vectors=two_kinds_of_red) == [0, 1, 2, 3]


@pytest.fixture
def crowd(world):
    """300 red things that no word tells apart, of which rows 0..5 are one individual; then the other colours."""
    random, reds = np.random.default_rng(0), world.vectors[world.of("red")]
    spanned = np.linalg.svd(world.calibration.words.vectors[among(tuple(COLOURS))])[2]
    details = unit(random.standard_normal((300, len(spanned) - 7), np.float32)) @ spanned[7:]
    details[:6] = unit(details[0] + 0.3 * details[6:12])
    return np.vstack([unit(reds[np.arange(300) % 8] + 1.6 * details), np.tile(world.vectors[8:], (8, 1))])


def test_examples_of_one_individual_find_it_and_varied_examples_find_the_kind(world, crowd):
    individual, kind = (set(tagged(world, rows, vectors=crowd)) for rows in ([0, 1, 2], [20, 21, 22, 23, 24]))
    assert set(range(6)) <= individual and len(individual) < 60
    assert kind <= set(range(300)) and len(kind) > 250


def test_a_removed_tag_also_leaves_similar_photos_and_stays_on_the_rest(world, two_kinds_of_red):
    assert tagged(world, [], [4], Label("red"), vectors=two_kinds_of_red) == [0, 1, 2, 3]


def test_an_added_tag_spreads_to_similar_photos(world):
    assert tagged(world, world.of("blue")[:2], label=Label("red")) == world.of("red", "blue")


def test_a_label_with_no_corrections_is_unchanged(world):
    assert tagged(world, [], label=Label("green")) == world.of("green")


def test_the_same_photo_as_example_and_counter_example_is_no_error(world):
    assert set(tagged(world, [0], [0])) <= set(world.of("red"))


def test_counter_examples_alone_are_refused(world):
    with pytest.raises(PhotosearchError, match="Give a photo"):
        tagged(world, [], [0])
