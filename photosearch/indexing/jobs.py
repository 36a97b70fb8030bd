"""What workers do with files. Only they import the decoders, which change Pillow's settings for the whole process."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from photosearch.errors import MachineError, MediaError
from photosearch.media.digest import content_key, holds, is_placeholder
from photosearch.media.formats import HEAD_BYTES, check_decoder, sniff
from photosearch.media.limits import check_file_size

if TYPE_CHECKING:
    import numpy as np
    from PIL.Image import Image

    from photosearch.catalog.photos import Content
    from photosearch.indexing.workers import Worker
    from photosearch.model.preprocess import Preprocess
    from photosearch.records import Metadata
    from photosearch.settings import Settings

T = TypeVar("T")
_CHECK_SECONDS = 60
_THUMBNAIL_SIDE = 192  # so that a model with a tiny input still gives thumbnails worth looking at
_last_read: dict[tuple[Path, bytes], bytes] = {}  # by path and key: a file is read once for `identify` and its decoding


@dataclass(frozen=True)
class Identity:
    key: bytes
    is_sampled: bool  # the key covers only some blocks of the file, which is a video


@dataclass(frozen=True)
class Prepared:
    """All that comes from decoding a new photo once."""

    content: Content
    moments: list[float | None]  # for each picture: its time in the video, or None
    thumbnails: list[bytes]
    pixels: np.ndarray  # the model's input for each picture


@dataclass(frozen=True)
class Source:
    """A file that should hold a photo. Its methods raise an OSError if it holds something else by now."""

    path: Path
    size: int
    key: bytes
    is_video: bool
    settings: Settings
    turn: int | None = None  # the orientation that a sidecar gives it

    def run(self, worker: Worker, seconds: float, job: Callable[..., T], *arguments: object, resident: int = 0) -> T:
        """Runs `job(self, *arguments)` in a worker. Before the file is blamed for a failure, its decoder is checked."""
        try:
            return worker.run(seconds, job, self, *arguments, resident=resident)
        except MediaError as error:
            try:
                if not isinstance(error, MachineError):
                    worker.run(_CHECK_SECONDS, check_decoder, self.path)
            except MediaError as cause:
                raise MachineError(f"the package that reads it is broken ({cause}); reinstall photosearch") from None
            raise

    def read(self) -> bytes | None:
        """None for a video, which is decoded straight from its file."""
        if data := _last_read.pop((self.path, self.key), None):
            return data
        status = self.path.stat()
        if status.st_size == self.size and not is_placeholder(status):
            if self.is_video and holds(self.path, self.key, self.size):
                return None
            if not self.is_video:
                check_file_size(self.size, self.settings)
                if content_key(self.path, data := self.path.read_bytes()) == self.key:
                    return data
        raise OSError(errno.ESTALE, "it has changed since the scan")

    def picture(self, side: int) -> Image:
        """Upright, in sRGB, and as small as is cheap while both of its sides are at least `side`."""
        from photosearch.media.decode import decode

        return decode(self.path, side, self.settings, self.read(), self.turn).frames[0].image


def identify(path: Path, scanned: tuple[int, int], settings: Settings) -> Identity:
    """`scanned` has the size and mtime that the scan saw. With others it may be another file, on another drive."""
    _last_read.clear()
    if is_placeholder(path.stat()):
        raise OSError(errno.ENODATA, "it has been moved to the cloud")
    with path.open("rb", buffering=0) as file:
        form, data = sniff(file.read(HEAD_BYTES)), None
        if not form or form[0] != "video":
            check_file_size(os.fstat(file.fileno()).st_size, settings)
            file.seek(0)
            data = file.readall()
        key, status = content_key(path, data), os.fstat(file.fileno())
    # The scan stores 0 for a size or a time that it could not get.
    if any(then and then != now for then, now in zip(scanned, (status.st_size, status.st_mtime_ns), strict=True)):
        raise OSError(errno.ESTALE, "it has changed since the scan")
    _last_read.update({(path, key): data} if data else {})
    return Identity(key, data is None)


def prepare(source: Source, preprocess: Preprocess) -> Prepared:
    import numpy as np

    from photosearch.catalog.photos import Content
    from photosearch.media.decode import decode
    from photosearch.media.thumbnail import make_thumbnail, perceptual_hash

    found = decode(source.path, max(preprocess.side, _THUMBNAIL_SIDE), source.settings, source.read(), source.turn)
    images = [frame.image for frame in found.frames]
    content = Content(
        found.kind, found.width, found.height, found.duration, found.metadata, perceptual_hash(images[0]),
        found.warning, None if found.metadata.orientation in (None, source.turn) else source.turn,
    )  # fmt: skip
    return Prepared(
        content,
        [frame.at for frame in found.frames],
        [make_thumbnail(image) for image in images],
        np.stack([preprocess.fit(image) for image in images]),
    )


def read_metadata(source: Source) -> Metadata:
    from photosearch.media.decode import decode

    return decode(source.path, 0, source.settings, source.read()).metadata


def picture_of(path: Path, side: int, settings: Settings, at: float | None, turn: int | None = None) -> Image:
    """For any file, indexed or not."""
    from photosearch.media.decode import decode_frame

    return decode_frame(path, side, settings, at, turn)
