import numpy as np
import pytest

from photosearch.relevance.calibration import Phrase
from photosearch.relevance.cutoff import exclusion_threshold, match_threshold

WORD, SENTENCE = Phrase(np.zeros(1), distinct=0.02), Phrase(np.zeros(1), sentence=1)


@pytest.mark.parametrize(
    ("above", "photos", "phrase", "matches"),
    [
        ([], 700, WORD, 0),
        ([2.5, 1, 0.5], 700, WORD, 0),  # chance hits
        ([2.5, 1, 0.5] * 300, 200_000, WORD, 0),  # as many more of them as the library is larger
        ([2.5] * 60, 700, WORD, 60),  # a common thing, which never scores high
        ([6, 1, 0.5], 20, WORD, 1),
        ([6, 0.5], 1_000_000, WORD, 1),  # a large library does not hide a lone match
        ([7, 6] + [2.5] * 300, 200_000, WORD, 2),  # nor does such a match let the chance hits in
        ([3], 700, WORD, 0),
        ([3], 700, SENTENCE, 1),
        ([3], 700, Phrase(np.zeros(1), distinct=0.02, backdrop=True), 1),
        ([14, 12, 7], 700, SENTENCE, 2),
    ],
)
def test_results_end_where_the_matches_end(above, photos, phrase, matches):
    above = np.array(above, np.float32)
    assert (above > match_threshold(above, photos, phrase)).sum() == matches


def test_the_threshold_does_not_rise_with_the_size_of_the_library():
    random = np.random.default_rng(0)
    small, large = (match_threshold(abs(random.normal(4, 1.2, n)), 20 * n, WORD) for n in (100, 100_000))
    assert large == pytest.approx(small, abs=0.25)


def test_an_exclusion_catches_faint_cases_but_only_of_a_word_that_the_model_knows():
    above = np.array([1.5, 1.0])
    assert exclusion_threshold(above, WORD) < 0
    assert exclusion_threshold(above, Phrase(np.zeros(1), familiar=0.3)) > above.max()


def test_an_exclusion_allows_for_what_all_the_matches_share_but_never_passes_a_clear_case():
    above = np.array([6.0, 5.0])
    unrelated, alone, related, everywhere = (
        exclusion_threshold(above, WORD, np.array(among)) for among in ([-9.0], [], [2.0], above)
    )
    assert -3 < unrelated < alone < related <= everywhere < 2
