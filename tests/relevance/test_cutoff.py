from dataclasses import replace

import numpy as np
import pytest

from photosearch.relevance.calibration import Phrase
from photosearch.relevance.cutoff import NEAR, exclusion_margins, margins
from photosearch.relevance.parameters import FITTED

NOTHING = np.zeros(1)
WORD = Phrase(NOTHING, NOTHING, NOTHING, familiar=1, extra_words=0, generic=0, backdrop=0, distinct=1, need=6)
GIBBERISH = replace(WORD, familiar=0, distinct=0)
SENTENCE = replace(WORD, familiar=0, extra_words=4)


def library(hits, others):
    """The evidence of some hits, and then of other photos as it is for a real subject."""
    return np.r_[hits, np.minimum(np.random.default_rng(0).normal(-7, 2, others), -3)].astype(np.float32)


def matches(evidence, phrase=WORD, allowed=True):
    allowed = np.broadcast_to(allowed, len(evidence))
    return np.flatnonzero((margins(evidence, allowed, phrase, FITTED) > 0) & allowed).tolist()


@pytest.mark.parametrize(
    ("hits", "others", "phrase", "count"),
    [
        ([], 700, WORD, 0),
        ([-1, -2, -2.5], 700, WORD, 0),  # chance hits
        ([-1, -2, -2.5] * 300, 200_000, WORD, 0),  # as many more of them as the library is larger
        ([-0.5] * 80, 700, WORD, 80),  # a common thing, which never scores high
        ([4], 0, WORD, 1),
        ([-3], 0, WORD, 0),  # the only photo is no match merely because it is the best
        ([4, -2, -2.5], 20, WORD, 1),
        ([4], 1_000_000, WORD, 1),  # a large library does not hide a lone match
        ([5, 4] + [-1] * 300, 200_000, WORD, 2),  # nor does such a match let the chance hits in
        ([9] * 500 + [0.5] * 500, 0, WORD, 1000),  # nor do better photos hide those that would get the tag
        ([2], 700, GIBBERISH, 0),
        ([1.5], 700, WORD, 0),
        ([1.5], 700, SENTENCE, 1),
        ([11, 9, 2], 700, SENTENCE, 2),
    ],
)
def test_results_end_where_the_matches_end(hits, others, phrase, count):
    assert matches(library(hits, others), phrase) == list(range(count))


def test_the_same_photos_match_in_a_library_that_is_200_times_as_large():
    small = library(np.linspace(5, -3, 20), 700)
    assert 8 < len(matches(small)) < 20
    assert len(matches(np.tile(small, 200))) == 200 * len(matches(small))


def test_where_half_of_the_library_matches_the_other_half_still_does_not():
    assert matches(library([8] * 500, 500)) == list(range(500))


def test_a_text_for_which_all_photos_score_alike_has_no_match():
    assert (
        matches(np.random.default_rng(0).normal(-3.2, 1, 700).astype(np.float32), replace(GIBBERISH, distinct=0.4))
        == []
    )


def test_photos_that_are_filtered_out_have_no_say():
    evidence = library([6, -1.5], 700)
    assert matches(evidence) == [0]
    assert matches(evidence, allowed=np.arange(len(evidence)) > 0) == []


def test_a_subject_that_only_just_fails_the_gate_has_nearly_passed():
    best = [margins(library([hit], 700), np.ones(701, bool), WORD, FITTED).max() for hit in np.arange(-2, 6, 0.25)]
    assert best == sorted(best) and best[0] < -NEAR and best[-1] > 0
    assert any(-NEAR < margin <= 0 for margin in best)


def test_an_exclusion_catches_faint_cases_but_allows_for_a_related_subject():
    faint, clear, absent = exclusion_margins(np.array([3.0, 10.0, -1.0]), WORD, 0, FITTED) > 0
    assert faint and clear and not absent
    assert (exclusion_margins(np.array([3.0, 10.0]), WORD, 2, FITTED) > 0).tolist() == [False, True]
