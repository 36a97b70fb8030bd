import numpy as np
import pytest

from photosearch.catalog.matrix import Matrix
from photosearch.model.vectors import unit
from photosearch.relevance.cutoff import reviewed_matches

THRESHOLD = 1.5
SURE, FAINT, STRAY = [0, 1, 2, 3, 4], 5, 6


@pytest.fixture
def library():
    """Five sure hits, a photo like them that just fails, and a photo unlike them that just passes."""
    random = np.random.default_rng(0)
    vectors = random.standard_normal((400, 512), np.float32)
    vectors[:STRAY] += random.standard_normal(512, np.float32)
    evidence = random.uniform(-6, -2, 400).astype(np.float32)
    evidence[SURE], evidence[FAINT], evidence[STRAY] = 6, 1.2, 1.8
    return unit(vectors), evidence


def matches(vectors, evidence, hidden=(), threshold=THRESHOLD):
    matrix = Matrix.of(vectors, np.zeros((len(vectors), 1), np.float32))
    allowed = ~np.isin(np.arange(len(vectors)), hidden)
    return np.flatnonzero(reviewed_matches(matrix, evidence, threshold, allowed)).tolist()


def test_a_doubtful_photo_matches_if_it_looks_like_the_sure_ones(library):
    assert matches(*library) == [*SURE, FAINT]


def test_copies_of_a_stray_hit_do_not_back_each_other(library):
    vectors, evidence = library
    vectors[7:12], evidence[7:12] = vectors[STRAY], 2.5
    evidence[STRAY] = 2.5
    assert matches(vectors, evidence) == [*SURE, FAINT]


def test_photos_that_are_filtered_out_neither_match_nor_vote_and_the_best_is_kept(library):
    assert matches(*library, hidden=SURE) == [STRAY]


def test_the_threshold_alone_decides_where_many_match_or_none(library):
    vectors, evidence = library
    assert matches(vectors, evidence, threshold=np.inf) == []
    evidence[200:] = 1.6
    assert matches(vectors, evidence) == [*SURE, STRAY, *range(200, 400)]
