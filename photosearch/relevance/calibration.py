"""The one calibration: does this photo show that?"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from photosearch.records import Reporter

if TYPE_CHECKING:
    from photosearch.model.encoders import TextEncoder
    from photosearch.model.store import Model

_WORDS_FILE = Path(__file__).with_name("background.txt")


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class Calibration:
    """Compares a text's score on a photo with the scores of a background vocabulary on the same photo."""

    def __init__(self, model: Model, encoder: Callable[[], TextEncoder], reporter: Reporter = Reporter()) -> None:  # noqa: B008
        self.model = model
        self._encoder = encoder
        self._reporter = reporter

    @property
    def version(self) -> str:
        """Changes whenever stored backgrounds must be made again."""
        return "first"

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return self._encoder().encode(list(texts))

    def background(self, vectors: np.ndarray) -> np.ndarray:
        """What to store with each vector: n x K float32."""
        return (vectors @ self._bank.T).max(axis=1, keepdims=True) * np.float32(self.model.logit_scale)

    @cached_property
    def _bank(self) -> np.ndarray:
        lines = _WORDS_FILE.read_text(encoding="utf-8").splitlines()[1:]
        return self.encode([f"a photo of {word}." for line in lines if line for word in line.split(", ")])
