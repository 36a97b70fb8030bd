"""What a worker does with a file: read it once, hash it, and decode it once if its content is new."""

from __future__ import annotations

import errno
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photosearch.catalog.photos import Content
from photosearch.errors import MediaError
from photosearch.indexing.listing import fitting
from photosearch.media.digest import content_key, is_placeholder
from photosearch.media.formats import HEAD_BYTES, sniff
from photosearch.model.preprocess import Preprocess
from photosearch.settings import Settings

_THUMBNAIL_SIDE = 192  # so that a model with a tiny input still gives thumbnails worth looking at
_read: dict[Path, bytes | None] = {}  # the last file, between `identify` and `look`


@dataclass(frozen=True)
class Identity:
    key: bytes
    sampled: bool  # the key covers only a part of the file


@dataclass(frozen=True)
class Sight:
    content: Content
    moments: list[float | None]
    thumbnails: list[bytes]
    pixels: np.ndarray  # the model's input, one for each moment


def identify(path: Path, scanned: tuple[int, int], settings: Settings) -> Identity:
    """`scanned` has the size and mtime that the scan saw. With others it may be another file, on another drive."""
    _read.clear()
    if is_placeholder(path.stat()):
        raise OSError(errno.ENODATA, "it has been moved to the cloud")
    with path.open("rb", buffering=0) as file:
        form = sniff(file.read(HEAD_BYTES))
        data = None
        if not form or form[0] != "video":
            if os.fstat(file.fileno()).st_size > settings.max_file_mb << 20:
                raise MediaError(f"it is over the limit of {settings.max_file_mb} MB; raise max_file_mb in config.toml")
            file.seek(0)
            data = file.readall()
        key, status = content_key(path, data), os.fstat(file.fileno())
    if scanned != (0, 0) and scanned != (status.st_size, fitting(status.st_mtime_ns)):
        raise OSError(errno.ESTALE, "it has changed since the scan")
    _read[path] = data
    return Identity(key, data is None)


def look(path: Path, preprocess: Preprocess, settings: Settings) -> Sight:
    from photosearch.media.decode import decode
    from photosearch.media.thumbnail import make_thumbnail, perceptual_hash

    found = decode(path, max(preprocess.side, _THUMBNAIL_SIDE), settings, _read.pop(path, None))
    images = [frame.image for frame in found.frames]
    content = Content(
        found.kind, found.width, found.height, found.duration, found.metadata, perceptual_hash(images[0]), found.warning
    )
    return Sight(
        content,
        [frame.at for frame in found.frames],
        [make_thumbnail(image) for image in images],
        np.stack([preprocess.fit(image) for image in images]),
    )
