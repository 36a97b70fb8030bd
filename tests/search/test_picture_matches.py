from pathlib import Path

import numpy as np
import pytest
from colour_world import world_of

from photosearch.model.vectors import unit
from photosearch.query.parsed import Part, Query
from photosearch.relevance.parameters import FITTED
from photosearch.search.picture_matches import Embedded, rank

RED = Path("red.jpg")


@pytest.fixture
def world(tiny_model):
    return world_of(tiny_model)


def ranked(world, *parts, excluded=(), rows=None, weak=False, vectors=None):
    matrix = world.matrix if vectors is None else world.matrix_of(vectors)
    allowed = np.ones(len(matrix), bool) if rows is None else np.isin(np.arange(len(matrix)), rows)
    query = Query(parts, excluded)
    texts = [*(part.words for part in parts if part.words), *excluded]
    embedded = Embedded(dict(zip(texts, world.calibration.phrases(texts), strict=True)), {RED: world.vectors[0]})
    found = rank(query, embedded, matrix, allowed, world.calibration, allowed & weak)
    return found if weak else found.only(found.good)


def best_first(result):
    return result.rows[np.argsort(-result.merit)].tolist()


@pytest.mark.parametrize(
    ("parts", "excluded", "colours"),
    [
        ([Part("red")], (), ["red"]),
        ([Part("a photo of a blue thing on a table")], (), ["blue"]),
        ([Part("giraffe")], (), []),
        ([Part("xqzvwk")], (), []),
        ([Part(like=(RED,))], (), ["red"]),
        ([Part("red", weight=3), Part("blue")], (), ["red", "blue"]),
        ([Part("red"), Part("blue")], ("blue",), ["red"]),
        ([Part("red")], ("giraffe",), ["red"]),
        ([Part("red")], ("red",), []),
        ([], ("red", "black"), ["green", "blue", "yellow", "white"]),
    ],
)
def test_a_query_finds_its_matches_and_no_others(world, parts, excluded, colours):
    result = ranked(world, *parts, excluded=excluded)
    assert result.rows.tolist() == world.of(*colours)
    assert result.good.all()
    assert len(result.rows) == len(result.merit) == len(result.scores)


def test_weak_goes_on_past_the_cut_off_and_marks_where_it_was(world):
    result = ranked(world, Part("red"), Part("blue"), excluded=("blue",), rows=range(2, 40), weak=True)
    assert result.rows.tolist() == list(range(2, 40))
    assert result.rows[result.good].tolist() == world.of("red")[2:]


def test_the_score_is_the_cosine_and_a_photo_that_scores_high_on_everything_is_moved_down(world):
    result = ranked(world, Part("red"), weak=True)
    assert np.allclose(result.merit, result.scores - FITTED.order_bar * world.matrix.background[:, 0])
    assert np.allclose(result.scores, world.vectors @ world.calibration.phrases(["red"])[0].vector, atol=0.01)


def test_an_example_scores_one_against_itself(world):
    assert ranked(world, Part(like=(RED,))).scores[0] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("rows", "found"), [([], []), ([0], [0]), ([20], []), (range(9), list(range(8)))])
@pytest.mark.parametrize("part", [Part("red"), Part(like=(RED,))])
def test_the_cut_off_holds_for_a_lone_photo_and_where_most_match(world, part, rows, found):
    assert ranked(world, part, rows=rows).rows.tolist() == found
    assert ranked(world, part, vectors=world.vectors[list(rows)]).rows.size == len(found)


def test_there_is_no_cap_on_the_number_of_matches(world):
    assert len(ranked(world, Part("red"), vectors=np.repeat(world.vectors[:9], 7000, axis=0)).rows) == 56_000


@pytest.mark.parametrize(("weights", "first"), [((3, 1), "red"), ((1, 3), "blue")])
def test_the_heavier_part_comes_first(world, weights, first):
    result = ranked(world, Part(like=(RED,), weight=weights[0]), Part("blue", weight=weights[1]))
    assert sorted(best_first(result)[:8]) == world.of(first)


def test_a_photo_with_both_the_look_and_the_words_beats_a_copy_of_the_example(world):
    both = unit(world.vectors[1] + world.vectors[world.of("blue")[0]])
    result = ranked(world, Part("blue", (RED,)), vectors=np.vstack([world.vectors, both]))
    assert best_first(result)[0] == len(world.vectors)
