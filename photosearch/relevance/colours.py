"""Whether a tag's examples share a colour that others of their kind lack, as five photos of one black cat do.

Two cats in different rooms differ far more in the rooms than in their coats, so likeness alone misses this.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from photosearch.relevance.calibration import Calibration, softmax
from photosearch.relevance.vocabulary import Label

_COLOURS = ("black", "white", "gray", "brown", "orange", "red", "yellow", "green", "blue", "purple", "pink")
_STRONG = 10  # the usual mark of strong evidence: the examples are so many times likelier if they share a colour


@dataclass(frozen=True)
class SharedColour:
    """Rows that give a photo's logits for the subject in each colour, the examples' own first. No rows if they vary."""

    rows: np.ndarray
    tolerance: np.ndarray  # in poor light, another colour may lead by this much

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros((0, 0), np.float32), np.zeros(()))

    @classmethod
    def of(cls, calibration: Calibration, subject: str, examples: np.ndarray, others: np.ndarray) -> Self:
        """`others` are the library's other photos of that kind of subject."""
        rows = calibration.scale * calibration.embed([Label(f"{colour} {subject}") for colour in _COLOURS])
        own, theirs = softmax(examples @ rows.T), softmax(others @ rows.T)
        usual = (theirs.sum(axis=0) + own.mean(axis=0) + 1 / len(_COLOURS)) / (len(others) + 2)
        # Any one example may be misjudged, and then says no more than a photo of the kind that is picked by chance.
        doubt = 1 / _STRONG / len(examples)
        support = np.log(usual) + np.log((1 - doubt) * own / usual + doubt).sum(axis=0)
        if np.logaddexp.reduce(support) < np.log(_STRONG):
            return cls.none()
        return cls(rows[np.argsort(-support)], np.array(calibration.parameters.softness))

    def margins(self, photos: np.ndarray) -> np.ndarray:
        """Above 0 where a photo has the examples' colour."""
        if not len(self.rows):
            return np.full(len(photos), np.inf, np.float32)
        logits = self.rows @ photos.T
        return logits[0] - logits[1:].max(axis=0) + self.tolerance
