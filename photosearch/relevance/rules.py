"""Tags as plain arrays: all that it takes to judge a photo's vector, with no model at hand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from photosearch.catalog.matrix import Matrix

NO_GROUP = -1
_ROWS = 512
_TIE = 0.01  # a default label is among its own rivals
_PEOPLE_EVIDENCE = -2.5  # far below a match: a faint hint of a person is enough


@dataclass(frozen=True)
class Lines:
    """Parallel arrays. A photo crosses a line if its evidence for the vector is above the threshold."""

    vectors: np.ndarray
    thresholds: np.ndarray
    groups: np.ndarray  # a number for each group of rivals, or NO_GROUP

    def __getitem__(self, chosen: np.ndarray) -> Lines:
        return Lines(self.vectors[chosen], self.thresholds[chosen], self.groups[chosen])


@dataclass(frozen=True)
class Rules:
    scale: np.ndarray  # the model's logit scale
    tags: Lines
    rivals: Lines  # a tag must do as well as the best rival of its group
    primates: np.ndarray  # which tags name an ape or a monkey
    people: np.ndarray  # vectors of words for people

    def only(self, chosen: np.ndarray) -> Rules:
        tags = self.tags[chosen]
        rivals = self.rivals[np.isin(self.rivals.groups, tags.groups)]
        return replace(self, tags=tags, rivals=rivals, primates=self.primates[chosen])

    def margins(self, photos: np.ndarray, background: np.ndarray, nudges: np.ndarray | float = 0) -> np.ndarray:
        """Tags x photos: the logits by which each passes, above 0, or fails. `nudges` are added to them."""

        def evidence(vectors: np.ndarray) -> np.ndarray:
            return evidence_of(vectors @ photos.T, background, self.scale)

        margins = evidence(self.tags.vectors) - self.tags.thresholds[:, None]
        rivals = evidence(self.rivals.vectors) - self.rivals.thresholds[:, None]
        for group in np.unique(self.rivals.groups):
            members = self.tags.groups == group
            own = margins[members]
            lead = own - rivals[self.rivals.groups == group].max(axis=0) + _TIE
            margins[members] = np.where(lead < 0, np.minimum(own, lead), own)
        margins += nudges
        if self.primates.any():
            hints = _PEOPLE_EVIDENCE - evidence(self.people).max(axis=0)
            margins[np.ix_(self.primates, hints < 0)] = hints[hints < 0]
        return margins


def evidence_of(cosines: np.ndarray, background: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """The logits by which texts' cosines with photos, the photos along the last axis, clear the photos' bars."""
    evidence = cosines - background[:, 0]
    evidence *= scale
    return evidence


def confidence(margins: np.ndarray) -> np.ndarray:
    """A tag that only just passes is right about two times in three."""
    return (1 / (1 + 0.5 * np.exp(-margins))).astype(np.float32)


def batches(matrix: Matrix, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Rows with their vectors and backgrounds, few enough at a time to stay in the CPU's cache."""
    for start in range(0, len(rows), _ROWS):
        some = rows[start : start + _ROWS]
        yield some, matrix.vectors(some), matrix.background[some]
