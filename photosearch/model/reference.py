"""Probe pictures and texts, whose fp32 vectors every fast path must match on the machine that runs it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photosearch.model.conversion import REFERENCE

LEAST_COSINE = 0.99
# Four photos side by side, from scikit-image: an astronaut (NASA) and a rocket (SpaceX), both public domain,
# and a cat (Stefan van der Walt) and a coffee cup (Rachel Michetti), both CC0.
PROBE_STRIP = Path(__file__).with_name("probes.jpg")
PROBE_TEXTS = ("dog", "A photo of a red car, parked in the snow.", "Zwei Kinder am Strand", "生日蛋糕")


@dataclass(frozen=True)
class Reference:
    pixels: np.ndarray
    image_vectors: np.ndarray
    text_vectors: np.ndarray

    @classmethod
    def read(cls, folder: Path) -> Reference:
        with np.load(folder / REFERENCE) as arrays:
            return cls(**arrays)

    def write(self, folder: Path) -> None:
        np.savez(folder / REFERENCE, **vars(self))


def unit(vectors: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):  # a zero vector becomes NaN, which no check lets through
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def agree(vectors: np.ndarray, expected: np.ndarray) -> bool:
    return vectors.shape == expected.shape and bool((vectors * expected).sum(axis=1).mean() >= LEAST_COSINE)
