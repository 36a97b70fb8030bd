"""From a few faces that are not a person, finds the others that were taken for that person and are not either."""

import numpy as np

from photosearch.people.grouping import LINK, NEAR

_CLOSER = 0.05  # how much more like one refused face than like the person a face must be, to go with it
# A person's faces fall into two people if these hold, for mean cosines:
_GAP = 0.2  # those within the halves exceed that between them by this, over the root of the number of refused faces
_LEAST_GAP = 0.09  # but at least by this, since one person's faces can also be cut in two, by light or by pose
_UNTYPICAL = 0.09  # and the refused faces are at most this much less like their half than its faces are like each other
_OUTWEIGHED = 4  # it takes more refusals than this to outweigh one certain face among the look-alikes
_ROUNDS = 10
_MOST_PEOPLE = 20  # of the others who were taken for this person, those that were refused most often are looked for
_ROWS = 256


def look_alikes(vectors: np.ndarray, fit: np.ndarray, is_certain: np.ndarray, refused: np.ndarray) -> np.ndarray:
    """A mask over `vectors`, which do not include the refused ones. `fit` is each one's cosine with the person."""
    if not len(vectors) or not len(refused):
        return np.zeros(len(vectors), bool)
    goes, kin = np.zeros(len(vectors), bool), np.zeros(len(refused), np.int64)
    for start in range(0, len(refused), _ROWS):
        some = refused[start : start + _ROWS]
        goes |= (some @ vectors.T).max(axis=0) >= np.maximum(fit + _CLOSER, NEAR)
        kin[start : start + _ROWS] = (some @ refused.T >= LINK).sum(axis=1)
    refused = refused[np.argsort(-kin, kind="stable")]
    # A single refusal may only mean a poor picture of the right person, so it takes two alike.
    for _ in range(_MOST_PEOPLE):
        if not len(refused):
            break
        if (is_alike := refused @ refused[0] >= LINK).sum() > 1:
            rows = _other_person(vectors, is_certain, refused[is_alike])
            goes[rows] |= _OUTWEIGHED * is_certain[rows].sum() < is_alike.sum()
        refused = refused[1:][~is_alike[1:]]
    return goes & ~is_certain


def _other_person(vectors: np.ndarray, is_certain: np.ndarray, refused: np.ndarray) -> np.ndarray:
    """Cuts the faces in two, again and again: the first cut may only part a baby from two grown-up sisters."""
    rows = np.arange(len(vectors))
    while (half := _half(vectors[rows], is_certain[rows], refused)) is not None:
        rows = rows[half]
    return rows[: len(rows) * (len(rows) < len(vectors))]


def _half(vectors: np.ndarray, is_certain: np.ndarray, refused: np.ndarray) -> np.ndarray | None:
    """Two-means, started from the refused faces. Returns their half, or None if all are one person."""
    everyone, theirs = vectors.sum(axis=0), refused.sum(axis=0)
    own = vectors[is_certain].mean(axis=0) if is_certain.sum() > 1 else everyone / len(vectors)
    half = vectors @ (theirs / len(refused) - own) > 0
    for _ in range(_ROUNDS):
        count, total = int(half.sum()), half.astype(np.float32) @ vectors
        if not 0 < count < len(vectors):
            return None
        # Each face's mean cosine with the others of each half. Its cosine with itself, 1, is taken out.
        to_them = (vectors @ (total + theirs) - half) / (count + len(refused) - half)
        to_own = (vectors @ (everyone - total) - ~half) / np.maximum(len(vectors) - count - ~half, 1)
        to_own[~half & (len(vectors) - count == 1)] = 1
        before, half = half, (to_them > to_own) & ~is_certain
        if (half == before).all():
            break
    gap = (to_them - to_own)[before].mean() / 2 + np.minimum(to_own - to_them, 0.3)[~before].mean() / 2
    is_typical = theirs @ total / (len(refused) * count) >= to_them[before].mean() - _UNTYPICAL
    # A certain face that plainly belongs with the refused ones goes into their half, where it can prevent a wrong cut.
    half = before | (is_certain & (to_them > to_own + _LEAST_GAP))
    return half if not half.all() and is_typical and gap >= max(_GAP / len(refused) ** 0.5, _LEAST_GAP) else None
