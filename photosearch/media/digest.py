"""The keys by which content is known, wherever it lies."""

from __future__ import annotations

import os
from pathlib import Path

import xxhash

_BLOCK = 1 << 16
_SAMPLES = 16


def content_key(path: Path, data: bytes | None) -> bytes:
    """A hash of `data` or, for a video (`data` is None), of its size and of blocks from its start to its end."""
    if data is not None:
        return xxhash.xxh3_128_digest(data)
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size <= _BLOCK * _SAMPLES:
            return xxhash.xxh3_128_digest(file.read())
        digest = xxhash.xxh3_128(size.to_bytes(8, "little"))
        for index in range(_SAMPLES):
            file.seek((size - _BLOCK) * index // (_SAMPLES - 1))
            digest.update(file.read(_BLOCK))
    return digest.digest()


def full_key(path: Path) -> bytes:
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.digest()
