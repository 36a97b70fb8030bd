"""What a worker does for the text stage: read a picture's text, or paint it over."""

from __future__ import annotations

import errno
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import sqrt
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from photosearch.catalog.texts import Box
from photosearch.media.digest import content_key, is_placeholder
from photosearch.model.preprocess import Preprocess
from photosearch.settings import Settings

if TYPE_CHECKING:
    from photosearch.model.ocr import Reader

_SIDE = 1400  # enough for the small print of a page
_PIXELS = 10_000_000  # a longer picture is decoded narrower
_LEGIBLE = 6  # pixels of the model's input; lower lines it cannot read, and they show that this is a document


@dataclass(frozen=True)
class Source:
    path: Path
    size: int
    key: bytes
    settings: Settings

    def decode(self, side: int) -> Image.Image:
        """An OSError if the file no longer holds what was indexed."""
        from photosearch.media.decode import decode

        status = self.path.stat()
        if status.st_size == self.size and not is_placeholder(status):
            data = self.path.read_bytes()
            if content_key(self.path, data) == self.key:
                return decode(self.path, side, self.settings, data).frames[0].image
        raise OSError(errno.ESTALE, "it has changed")


@cache
def _reader() -> Reader:
    from photosearch.model.ocr import Reader
    from photosearch.model.runtime import has_bf16, openvino

    return Reader(openvino.Core(), "bf16" if has_bf16() else "f32")


def load_reader() -> None:
    _reader()


def transcribe(source: Source, width: int, height: int) -> tuple[list[str], list[Box]]:
    side = min(_SIDE, round(sqrt(_PIXELS * min(width, height) / max(width, height))))
    lines = _reader().read(source.decode(side))
    return [line.text for line in lines], [line.box for line in lines]


def legible(boxes: Sequence[Box], preprocess: Preprocess) -> list[Box]:
    """The lines that are large enough to mislead the model."""
    corners = np.reshape(boxes, (-1, 4, 2)) * preprocess.size
    heights = np.linalg.norm(corners[:, 3] - corners[:, 0], axis=1)
    return [box for box, height in zip(boxes, heights, strict=True) if height >= _LEGIBLE]


def masked(source: Source, boxes: Sequence[Box], preprocess: Preprocess) -> np.ndarray:
    """The model's input, with each box filled with the colour around its edge."""
    image = source.decode(preprocess.side)
    pixels, draw = np.asarray(image), ImageDraw.Draw(image)
    for box in boxes:
        corners = np.reshape(box, (4, 2)) * image.size
        edge = np.linspace(corners, np.roll(corners, 1, axis=0), 16).reshape(-1, 2)
        x, y = np.minimum(edge, np.subtract(image.size, 1)).astype(int).T
        colour = tuple(np.median(pixels[y, x], axis=0).astype(int).tolist())
        draw.polygon(corners.ravel().tolist(), colour)
    return preprocess.fit(image)
