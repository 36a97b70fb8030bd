"""Which face the user means, in photos that are given for one person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from photosearch.model.vectors import unit

_PLAUSIBLE = 0.33  # one stranger in 300 has this cosine with a face
_MOST_COMPARED = 500
_CLEAR = 0.12  # how far the best face must be ahead of the next


@dataclass(frozen=True)
class Candidates:
    """The faces of one photo."""

    vectors: np.ndarray
    is_someone_else: np.ndarray


def shared_faces(photos: Sequence[Candidates], known: np.ndarray) -> list[int | None]:
    """The position of the person's face in each photo, or None where it is unclear. `known` has earlier examples."""
    chosen: list[int | None] = [0 if len(each.vectors) == 1 else None for each in photos]
    if chosen.count(None) == len(photos) > 1 and all(_choose(each.vectors, known) is None for each in photos):
        chosen[0] = _in_all(photos)
    # Each photo that is settled helps with the others.
    for _ in range(3):
        sure = [each.vectors[[at]] for each, at in zip(photos, chosen, strict=True) if at is not None]
        examples = np.concatenate([*sure[:_MOST_COMPARED], known])
        chosen = [
            _choose(each.vectors, examples) if at is None else at for each, at in zip(photos, chosen, strict=True)
        ]
    return chosen


def are_alike(vectors: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Whether each of several faces could be the same person as one of the others, or as an earlier example."""
    cosines = vectors @ np.concatenate([vectors[:_MOST_COMPARED], known]).T
    np.fill_diagonal(cosines[:_MOST_COMPARED, :_MOST_COMPARED], -1)
    return cosines.max(axis=1) >= _PLAUSIBLE


def _choose(vectors: np.ndarray, examples: np.ndarray) -> int | None:
    if not len(examples):
        return None
    cosines = vectors @ unit(examples.sum(axis=0))
    second, best = np.argsort(cosines)[-2:]
    return int(best) if cosines[best] >= max(_PLAUSIBLE, cosines[second] + _CLEAR) else None


def _in_all(photos: Sequence[Candidates]) -> int | None:
    """The one face of the first photo that the others show too. Of several, the one that has no other name."""
    first, *others = photos
    likeness = np.mean([(first.vectors @ each.vectors.T).max(axis=1) for each in others], axis=0)
    is_shared = likeness >= max(_PLAUSIBLE, min(likeness.max() - _CLEAR, _PLAUSIBLE + _CLEAR))
    if is_shared.sum() > 1:
        is_shared &= ~first.is_someone_else
    return int(is_shared.argmax()) if is_shared.sum() == 1 else None
