"""Whether a picture probably holds text, from its vector alone."""

from __future__ import annotations

import numpy as np

from photosearch.model.conversion import FOLDER
from photosearch.model.reference import Reference
from photosearch.model.store import converted
from photosearch.records import SILENT
from photosearch.relevance.space import Space
from photosearch.relevance.vocabulary import Label

_SUBJECTS = ("a dog", "a street", "people", "food", "a room", "a landscape")
_PLAIN = tuple(f"a photo of {subject}" for subject in _SUBJECTS)
_WRITTEN = tuple(f"{prompt} {words}" for prompt in _PLAIN for words in ("with text", "with a text overlay"))
_MARGIN = 1.2  # in logits, above the probe photos


class TextGate:
    """The same prompts with and without text differ in one direction, whatever the subject.

    Models differ in where a plain photo lies along it, so that is measured on the model's probe photos.
    """

    def __init__(self, space: Space) -> None:
        written, plain = space.calibration.embed([Label("written", "", _WRITTEN), Label("plain", "", _PLAIN)])
        self._direction = (written - plain) * space.calibration.scale
        converted(space.model, SILENT)
        probes = Reference.read(space.model.folder / FOLDER).image_vectors
        self._bar = (probes @ self._direction).mean() + _MARGIN

    def passes(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self._direction > self._bar
