"""A second opinion on a subject's doubtful matches: do they look like its surest ones?"""

from __future__ import annotations

import numpy as np

from photosearch.catalog.matrix import Matrix

_SHORTLIST = 256
_FEW = 1 / 8  # of the shortlist; if twice as many match, it holds too little else to tell them from
_BURST = 0.92  # photos this alike get one voice, or a wrong hit would be backed by its own copies
_SHRINK = 0.3  # in the mean variance of a photo of the shortlist

# In logits of evidence.
_SURE = 2.0  # above the threshold
_NEAR = 5.0  # below it; in a large library this fills the shortlist, and saves a pass over the rest
_SUPPORT = 26.0
_EXPECTED = 0.22  # the support that breaks even, as a share of the best evidence


def reviewed_matches(matrix: Matrix, evidence: np.ndarray, threshold: float, allowed: np.ndarray) -> np.ndarray:
    """The allowed rows whose evidence passes the threshold, give or take their support. The best is never lost."""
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
    voices, voice_of = np.unique((cosines > _BURST).argmax(axis=1), return_inverse=True)
    sure = (1 + np.tanh(margins[voices] - _SURE)) / 2
    support = _SUPPORT * sure @ _affinities(cosines[np.ix_(voices, voices)]) / np.sqrt(sure.sum() + 0.5)
    support -= _EXPECTED * evidence[rows[0]]
    weight = min(2 - count / (_FEW * size), 1) * len(voices) / _SHORTLIST
    matches[rows[1:]] = (margins + weight * support[voice_of])[1:] > 0
    return matches


def _affinities(cosines: np.ndarray) -> np.ndarray:
    """Each photo's cosine with each other one, once what varies throughout the shortlist is played down."""
    centred = cosines - cosines.mean(axis=0) - cosines.mean(axis=1, keepdims=True) + cosines.mean()
    ridge = np.eye(len(cosines), dtype=np.float32) * (_SHRINK * centred.diagonal().mean() + 1e-4)
    whitened = np.linalg.solve(centred + ridge, centred)
    lengths = np.sqrt(np.maximum(whitened.diagonal(), 1e-6))
    affinities = whitened / np.outer(lengths, lengths) + 1 / len(cosines)  # centring leaves them that far below 0
    np.fill_diagonal(affinities, 0)
    return affinities
