"""Which of some labels fits a picture best."""

from collections.abc import Sequence

import numpy as np

from photosearch.errors import PhotosearchError
from photosearch.model.encoders import TextEncoder
from photosearch.model.vectors import unit
from photosearch.relevance.calibration import softmax
from photosearch.relevance.vocabulary import filled
from photosearch.user_text import fold

MAX_LABELS = 2000
# Averaged for each label. They allow for snapshots, which seldom show one thing clearly.
_TEMPLATES = ("{}", "a bad photo of a {}.", "a {} and other things", "something on a {}", "{}s")


def distinct_labels(labels: Sequence[str]) -> list[str]:
    """A label given twice would halve its own probability."""
    found: dict[str, str] = {}
    for label in labels:
        if fold(label):
            found.setdefault(label.strip().casefold(), label.strip())
    if not 2 <= len(found) <= MAX_LABELS:
        raise PhotosearchError(f"Give 2 to {MAX_LABELS:,} different labels to choose from, such as cat,dog,bird.")
    return list(found.values())


def probabilities(encoder: TextEncoder, scale: float, pictures: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """Pictures x labels; each row sums to 1."""
    texts = unit(np.array([encoder.encode(filled(_TEMPLATES, label)).mean(axis=0) for label in labels]))
    return softmax(scale * (pictures @ texts.T).astype(np.float64))
