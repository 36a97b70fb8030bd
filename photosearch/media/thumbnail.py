"""The small stand-ins for a picture that the library keeps: a thumbnail and a perceptual hash."""

from io import BytesIO

import numpy as np
from PIL import Image

LONG_SIDE = 256
_QUALITY = 60
_MOST_BYTES = 10_000
_BUSY_QUALITY = 40

_GRID = 64
_FREQUENCIES = 16
_COSINES = np.cos(np.pi * np.outer(np.arange(_FREQUENCIES), np.arange(_GRID) + 0.5) / _GRID)


def make_thumbnail(image: Image.Image) -> bytes:
    """The whole picture as a small JPEG, which encodes ten times as fast as WebP."""
    scale = LONG_SIDE / max(image.size)
    if scale < 1:
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        image = image.resize(size, Image.Resampling.HAMMING, reducing_gap=2)
    data = _jpeg(image, _QUALITY)
    return data if len(data) <= _MOST_BYTES else _jpeg(image, _BUSY_QUALITY)


def _jpeg(image: Image.Image, quality: int) -> bytes:
    buffer = BytesIO()
    image.save(buffer, "JPEG", quality=quality, optimize=True, comment=b"")
    return buffer.getvalue()


def open_thumbnail(data: bytes) -> Image.Image:
    return Image.open(BytesIO(data), formats=["JPEG"]).convert("RGB")


def perceptual_hash(image: Image.Image) -> bytes:
    """256 bits: whether each of the lowest 16 x 16 cosine frequencies of the brightness is above their median."""
    grid = image.convert("L").resize((_GRID, _GRID), Image.Resampling.BOX)
    # Rounded, so that the hash of a flat picture is not arithmetic noise.
    spectrum = (_COSINES @ np.asarray(grid, dtype=np.float64) @ _COSINES.T).round(3)
    return np.packbits(spectrum > np.median(spectrum)).tobytes()
