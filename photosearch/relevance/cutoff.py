"""Decides which photos match a query. The numbers are in logits of evidence, as `calibration` defines it."""

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.relevance.calibration import Phrase, softmax

# The gate is the evidence needed to believe that the subject is in the library at all.
_GATE = 1.7  # raising it hides more wrong results, and also more faint matches
_GATE_SENTENCE = 2.8  # lower for a description, because one detail that the model misses costs it much evidence
_GATE_BACKDROP, _GATE_DISTINCT = 2.0, 27.0  # also lower for these properties of a `Phrase`
_GATE_SIZE = 0.6  # it rises this fast with the log of the library's size, as chance hits become likelier
_LARGE = 400  # it stops rising at this many photos, so that a large library does not hide a lone match

# A common thing (a chair) scores lower than a rare one (a zebra), so a match needs half of the best hits' evidence.
_SLACK, _SLACK_SENTENCE = 0.9, 1.1  # taken off that half
_WINDOW = 6.0  # nothing this far below the best hits is a match
_RARE_SLACK = 2.0  # if only a few strong hits pass the gate, anything this far below the gate is probably chance

# An exclusion has a lower threshold, so that it also catches things that are small or half hidden.
_EXCLUDE_SHARE, _EXCLUDE_SLACK = 0.6, 3.7
_EXCLUDE_FLOOR = (0.4, 0.6), (2.0, -2.5)  # the lowest threshold, by familiarity; gibberish needs a higher one
# Every kitchen has some evidence for `oven`, so the threshold moves halfway to what is usual for the matches.
_CONTEXT_SLACK, _CONTEXT_LIMITS = 0.6, (-0.8, 1.0)

# Likeness to a picture is measured from 0 for a typical photo to 1 for an exact copy, and then scaled to logits.
_LIKE_BAR, _LIKE_LOGITS = 0.25, 15.0

# Doubtful matches are reviewed: a photo gains support if it looks like the sure matches, and loses it if not.
_SHORTLIST = 256  # the photos with the most evidence, which are compared with each other
_FEW = 1 / 8  # if more of the shortlist match, the review fades out, since too few others are left to compare with
_BURST = 0.92  # photos with this cosine get one vote together, or a wrong hit would be backed by its own copies
_SHRINK = 0.3  # the ridge in `_affinities`, as a multiple of the mean variance of the shortlist's photos
_SURE = 2.0  # a photo this far above the threshold has half a vote
_NEAR = 5.0  # in a large library, the photos within this of the threshold fill the shortlist, which saves a pass
_SUPPORT = 26.0  # turns affinity into logits
_EXPECTED = 0.22  # the support that neither helps nor hurts, as a fraction of the best evidence


def match_threshold(above: np.ndarray, photos: int, phrase: Phrase) -> float:
    """The evidence that a match needs, or infinity. `above` is the positive evidence among that many `photos`."""
    if not len(above):
        return np.inf
    peak = float(above.max())
    mass = peak + np.log(np.exp(above - peak).sum())
    # Many moderate hits add up to one strong one. A larger library has more chance hits, so it needs more of them.
    mass -= np.log(max(photos / _LARGE, 1))
    gate = _GATE + _GATE_SIZE * float(np.log(min(photos, _LARGE)))
    gate -= _GATE_SENTENCE * phrase.sentence + _GATE_DISTINCT * phrase.distinct + _GATE_BACKDROP * phrase.backdrop
    if max(peak, mass) < gate:
        return np.inf
    level = _level(above)
    return max(
        level / 2 - _SLACK - _SLACK_SENTENCE * phrase.sentence,
        level - _WINDOW,
        gate - _RARE_SLACK if mass < gate and not phrase.sentence else -np.inf,
        -max(phrase.sentence, phrase.backdrop / 2),
    )


def exclusion_threshold(above: np.ndarray, phrase: Phrase, among: np.ndarray | None = None) -> float:
    """The evidence above which a photo shows an excluded thing. `among` is that evidence in the query's matches."""
    if not len(above):
        return 0
    threshold = max(_EXCLUDE_SHARE * _level(above) - _EXCLUDE_SLACK, float(np.interp(phrase.familiar, *_EXCLUDE_FLOOR)))
    if among is None or not len(among):
        return threshold
    return threshold + float(np.clip((among.mean() - threshold) / 2 - _CONTEXT_SLACK, *_CONTEXT_LIMITS))


def likeness(cosines: np.ndarray) -> np.ndarray:
    """Turns cosines with an example picture into evidence: above 0 is similar, on about the same scale as for words."""
    typical = min(float(np.median(cosines[:: len(cosines) // 2000 + 1])), 0.9)
    return (cosines - np.float32(typical + _LIKE_BAR * (1 - typical))) * np.float32(_LIKE_LOGITS / (1 - typical))


def _level(above: np.ndarray) -> float:
    """The typical evidence of the best hits. Unlike the maximum, it does not grow with the size of the library."""
    return float(softmax(above) @ above)


def reviewed_matches(matrix: Matrix, evidence: np.ndarray, threshold: float, allowed: np.ndarray) -> np.ndarray:
    """A mask of the allowed rows whose evidence plus support passes the threshold. The best match is always kept."""
    matches = (evidence > threshold) & allowed
    count, size = int(np.count_nonzero(matches)), min(int(np.count_nonzero(allowed)), _SHORTLIST)
    if not 0 < count < 2 * _FEW * size:
        return matches
    near = (evidence > threshold - _NEAR) & allowed
    rows = np.flatnonzero(near if np.count_nonzero(near) >= size else allowed)
    rows = rows[np.argpartition(evidence[rows], -size)[-size:]]
    rows = rows[np.argsort(-evidence[rows])]
    margins, photos = evidence[rows] - threshold, matrix.vectors(rows)
    cosines = photos @ photos.T
    voters, voter_of = np.unique((cosines > _BURST).argmax(axis=1), return_inverse=True)
    sure = (1 + np.tanh(margins[voters] - _SURE)) / 2
    support = _SUPPORT * sure @ _affinities(cosines[np.ix_(voters, voters)]) / np.sqrt(sure.sum() + 0.5)
    support -= _EXPECTED * evidence[rows[0]]
    weight = min(2 - count / (_FEW * size), 1) * len(voters) / _SHORTLIST
    matches[rows[1:]] = (margins + weight * support[voter_of])[1:] > 0
    return matches


def _affinities(cosines: np.ndarray) -> np.ndarray:
    """The photos' cosines with each other after whitening, which plays down the ways in which they all vary."""
    centred = cosines - cosines.mean(axis=0) - cosines.mean(axis=1, keepdims=True) + cosines.mean()
    ridge = np.eye(len(cosines), dtype=np.float32) * (_SHRINK * centred.diagonal().mean() + 1e-4)
    whitened = np.linalg.solve(centred + ridge, centred)
    lengths = np.sqrt(np.maximum(whitened.diagonal(), 1e-6))
    affinities = whitened / np.outer(lengths, lengths) + 1 / len(cosines)  # centring made their mean -1/n
    np.fill_diagonal(affinities, 0)
    return affinities
