"""The keys by which content is known, wherever it lies."""

import errno
import os
from pathlib import Path

import xxhash

from photosearch.media.formats import HEAD_BYTES, sniff

_WINDOWS_PLACEHOLDER = 0x1000 | 0x40000 | 0x400000  # OFFLINE, RECALL_ON_OPEN, RECALL_ON_DATA_ACCESS
_MACOS_PLACEHOLDER = 0x40000000  # SF_DATALESS
_BLOCK = 1 << 16
_SAMPLES = 16
_SAMPLED = _BLOCK * _SAMPLES


def content_key(path: Path, data: bytes | None) -> bytes:
    """A hash of `data` or, for a video (`data` is None), of its size and of blocks from its start to its end."""
    if data is not None:
        return xxhash.xxh3_128_digest(data)
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size <= _SAMPLED:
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


def key_of(path: Path) -> bytes:
    """The key that indexing gives this file."""
    if is_placeholder(path.stat()):
        raise OSError(errno.ENODATA, "it has been moved to the cloud")
    with path.open("rb") as file:
        form = sniff(file.read(HEAD_BYTES))
    return content_key(path, None) if form and form[0] == "video" else full_key(path)


def holds(path: Path, key: bytes | None, size: int) -> bool:
    """Whether the file has this content now. It reads the file, unless the size already differs."""
    try:
        # A video that agrees with another in all sampled blocks is keyed by all its bytes.
        return path.stat().st_size == size and (key_of(path) == key or (size > _SAMPLED and full_key(path) == key))
    except OSError:
        return False


def is_placeholder(status: os.stat_result) -> bool:
    """Whether the file lies in the cloud, so that reading it would download it."""
    return bool(
        getattr(status, "st_file_attributes", 0) & _WINDOWS_PLACEHOLDER
        or getattr(status, "st_flags", 0) & _MACOS_PLACEHOLDER
    )
