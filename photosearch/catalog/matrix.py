"""Unit vectors packed into int8, for an exact scan of all of them."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

import numkong
import numpy as np

from photosearch.settings import usable_cores

_PIECE = 16384  # rows
_FEW_QUERIES = 4  # the kernel for many costs as much for 2 as for 16, and without VNNI three times as much as for one
_MOST_THREADS = 4  # more would only wait for memory


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS), "scan")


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
        packed = numkong.dots_pack(codes) if len(codes) > _FEW_QUERIES else None
        out = np.empty((len(queries), len(self)), np.float32)

        def scan(start: int, piece: np.ndarray) -> None:
            dots = (
                numkong.dots_packed(piece, packed) if packed is not None else numkong.cdist(piece, codes, metric="dot")
            )
            rows = slice(start, start + len(piece))
            out[:, rows] = np.asarray(dots).T
            out[:, rows] *= self.scales[rows] * scales[:, None]

        pieces = [block[first : first + _PIECE] for block in self.blocks for first in range(0, len(block), _PIECE)]
        starts = accumulate(map(len, pieces), initial=0)
        list((_threads().map if len(self) > _PIECE else map)(scan, starts, pieces))
        return out

    def take(self, rows: np.ndarray) -> Matrix:
        """A matrix of these rows, which are sorted."""
        starts = np.cumsum([0, *map(len, self.blocks)])[:-1]
        pieces = zip(self.blocks, starts, np.split(rows, np.searchsorted(rows, starts[1:])), strict=True)
        return Matrix([block[some - start] for block, start, some in pieces], self.scales[rows], self.background[rows])

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """These rows, as float32."""
        out = np.empty((len(rows), self.blocks[0].shape[1]), np.float32)
        start = 0
        for block in self.blocks:
            inside = (rows >= start) & (rows < start + len(block))
            out[inside] = block[rows[inside] - start]
            start += len(block)
        return out * self.scales[rows, None]
