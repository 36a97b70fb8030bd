"""Unit vectors, and the probes that show whether an encoder computes them correctly on this machine."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

# Four photos side by side, from scikit-image: an astronaut (NASA) and a rocket (SpaceX), both public domain,
# and a cat (Stefan van der Walt) and a coffee cup (Rachel Michetti), both CC0.
PROBE_STRIP = Path(__file__).with_name("probes.jpg")
PROBE_TEXTS = ("dog", "A photo of a red car, parked in the snow.", "Zwei Kinder am Strand", "生日蛋糕")
_LEAST_COSINE = 0.99


@dataclass(frozen=True)
class Probes:
    """The probe pictures as a model's input, and the vectors that transformers gives for the probes in fp32."""

    pixels: np.ndarray
    image_vectors: np.ndarray
    text_vectors: np.ndarray

    @classmethod
    def read(cls, folder: Path) -> Self:
        with np.load(folder / "reference.npz") as arrays:
            return cls(**arrays)

    def write(self, folder: Path) -> None:
        np.savez(folder / "reference.npz", **vars(self))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scales to length 1 along the last axis. A zero vector stays zero, and an infinite one gets NaN."""
    with np.errstate(all="ignore"):
        return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def are_unit(vectors: np.ndarray) -> bool:
    """False if `unit` was given zeros, NaN or infinity."""
    return np.allclose(np.linalg.norm(vectors, axis=-1), 1, atol=0.01)


def agree(vectors: np.ndarray, expected: np.ndarray) -> bool:
    return vectors.shape == expected.shape and bool((vectors * expected).sum(axis=1).mean() >= _LEAST_COSINE)
