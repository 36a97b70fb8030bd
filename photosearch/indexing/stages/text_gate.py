"""Guesses from a picture's vector whether it holds written text, so that the slow OCR can skip the others."""

import numpy as np

from photosearch.model.vectors import Probes
from photosearch.relevance.space import Space
from photosearch.relevance.vocabulary import Label

_SUBJECTS = ("a dog", "a street", "people", "food", "a room", "a landscape")
_PLAIN = tuple(f"a photo of {subject}" for subject in _SUBJECTS)
_WRITTEN = tuple(f"{prompt} {words}" for prompt in _PLAIN for words in ("with text", "with a text overlay"))
_MARGIN = 1.2  # in logits, above the probe photos


class TextGate:
    """Adding "with text" to a prompt moves its vector in the same direction, whatever the subject.

    Models differ in where a photo without text lies along that direction, so this is measured on the probe photos.
    """

    def __init__(self, space: Space) -> None:
        written, plain = space.calibration.embed([Label("written", "", _WRITTEN), Label("plain", "", _PLAIN)])
        self._direction = (written - plain) * space.calibration.scale
        probes = Probes.read(space.model.converted()).image_vectors
        self._bar = (probes @ self._direction).mean() + _MARGIN

    def passes(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self._direction > self._bar
