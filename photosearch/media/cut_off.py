"""What is left of a still whose file ends early, and how much of it is missing."""

import re
from io import BytesIO

import numpy as np
from PIL import Image, ImageFile

from photosearch.errors import MediaError
from photosearch.media.limits import reserve_memory
from photosearch.media.pixels import CUT_OFF

END_OF_JPEG = b"\xff\xd9"
SOME = 0.01  # stands for a loss that cannot be measured
_MOST_MISSING = 0.9  # with more than this gone, there is nothing to recognise
_FILLER = bytes(range(254, 0, -1)) * 8  # it has no marker, and starts unlike the zeros that libjpeg pads with
_SCAN = re.compile(rb"\xff\xda\0.(\x01.{5}|\x02.{7}|\x03.{9}|\x04.{11})", re.DOTALL)  # a header for 1 to 4 colours
_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_BETWEEN_SCANS = re.compile(rb"\xff[\xc4\xda\xdd]")


def warning_for(missing: float) -> str | None:
    """For a picture that lacks this share of its pixels. It refuses one that lacks nearly all."""
    if missing > _MOST_MISSING:
        raise MediaError(CUT_OFF)
    return "the file is cut off, so part of the picture is missing; copy it again from its source" if missing else None


def closed_jpeg(data: bytes) -> tuple[bytes, float]:
    """The JPEG with the end marker that it lacks, and the share of its rows that are missing, which show as grey.

    libjpeg does not tell when it runs out of data. A row is missing if it changes with what is put after the data.
    """
    data = data.rstrip(b"\0").removesuffix(b"\xff")  # an unfinished download or copy can end in zeros
    header = _open(data)
    scans = _SCAN.findall(data, after_metadata(header))
    if not scans:
        raise MediaError(CUT_OFF)
    try:
        bare, filled = _rows(data + END_OF_JPEG), _rows(data + _continuation(data) + END_OF_JPEG)
    except OSError:  # it ends among the tables between two scans
        return data[: max(found.start() for found in _BETWEEN_SCANS.finditer(data))] + END_OF_JPEG, SOME
    changed = np.flatnonzero(bare != filled)
    if len(changed) and len(scans) == 1:
        return data + END_OF_JPEG, 1 - changed[0] / len(bare)
    # A progressive JPEG sends the whole picture several times over, and soon lacks only detail.
    return data + END_OF_JPEG, SOME if len(changed) or _finished(scans) < 64 * len(header.getbands()) else 0


def _continuation(data: bytes) -> bytes:
    """Made-up picture data. Where a restart marker is due, libjpeg skips all until it comes, so the next is put in."""
    count = len(_RESTART.findall(data, data.rfind(b"\xff\xda")))
    return _FILLER + bytes([0xFF, 0xD0 + count % 8]) + _FILLER


def _open(data: bytes) -> Image.Image:
    return Image.open(BytesIO(data), formats=["JPEG"])


def _finished(scans: list[bytes]) -> int:
    """How many coefficients, of the 64 in each colour, the scans with these headers send down to the last bit."""
    return sum(scan[0] * (scan[-2] - scan[-3] + 1) for scan in scans if not scan[-1] & 15)


def after_metadata(jpeg: Image.Image) -> int:
    """Where a JPEG's picture data starts. It skips the metadata, whose thumbnail is a whole JPEG of its own."""
    return sum(len(body) + 4 for _, body in getattr(jpeg, "applist", ()))


def _rows(data: bytes) -> np.ndarray:
    """A hash of each row of pixels, at full size, since fine detail shows only there."""
    image = _open(data)
    reserve_memory(2 * len(data) + (16 if image.info.get("progressive") else 10) * image.width * image.height)
    return np.array([hash(row.tobytes()) for row in np.asarray(image)])


def load_partly(image: Image.Image) -> float:
    """Loads the rows of a PNG, GIF or BMP that are there. Returns the share of the others, which stay blank."""
    ImageFile.LOAD_TRUNCATED_IMAGES = True  # for the whole process, but a worker decodes one file at a time
    try:
        image.load()
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = False
    _, top, _, bottom = image.getbbox(alpha_only=False) or (0, 0, 0, 0)
    return max(SOME, 1 - (bottom - top) / image.height)
