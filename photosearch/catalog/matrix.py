"""Unit vectors packed into int8, for an exact scan of all of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numkong
import numpy as np


def pack(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """int8 codes, and the scale of each row: `codes * scales[:, None]` gives the vectors back."""
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-12).astype(np.float32) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


@dataclass(frozen=True)
class Matrix:
    """One row a vector. The codes lie in blocks, so that new rows join a memory-mapped file without a copy."""

    blocks: Sequence[np.ndarray]
    scales: np.ndarray
    background: np.ndarray  # rows x K: what the calibration stored with each vector

    @classmethod
    def of(cls, vectors: np.ndarray, background: np.ndarray) -> Matrix:
        codes, scales = pack(vectors)
        return cls([codes], scales, background)

    def __len__(self) -> int:
        return len(self.scales)

    def cosines(self, queries: np.ndarray) -> np.ndarray:
        """queries x rows dot products, right to about 0.001. One pass over the memory, however many queries."""
        codes, scales = pack(queries)
        dots = np.empty((len(self), len(queries)), np.float32)
        start = 0
        for block in self.blocks:
            if len(block):
                dots[start : start + len(block)] = np.asarray(numkong.cdist(block, codes, metric="dot"))
            start += len(block)
        return dots.T * self.scales * scales[:, None]

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """These rows, as float32."""
        out = np.empty((len(rows), self.blocks[0].shape[1]), np.float32)
        start = 0
        for block in self.blocks:
            inside = (rows >= start) & (rows < start + len(block))
            out[inside] = block[rows[inside] - start]
            start += len(block)
        return out * self.scales[rows, None]
