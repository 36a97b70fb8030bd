"""What a worker does for the text stage: read a picture's text, or paint it over."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from math import sqrt
from typing import TYPE_CHECKING

import numpy as np
from PIL import ImageDraw

from photosearch.catalog.texts import Box
from photosearch.errors import BrokenInstall
from photosearch.indexing.jobs import Source
from photosearch.media.colour import ignoring_profiles
from photosearch.model.preprocess import Preprocess

if TYPE_CHECKING:
    from photosearch.model.ocr import Reader

_SIDE = 1400  # enough for the small print of a page
_PIXELS = 10_000_000  # a longer picture is decoded narrower
_LEGIBLE = 6  # the least height, in the model's pixels, of a line that it can read; smaller print only shows a document


@cache
def _reader() -> Reader:
    from photosearch.model.ocr import open_reader

    try:
        return open_reader()
    except Exception as error:
        raise BrokenInstall(f"the text reader does not load ({error}); reinstall rapidocr, or use --no-ocr") from None


def transcribe(source: Source, width: int, height: int) -> tuple[list[str], list[Box]]:
    side = min(_SIDE, round(sqrt(_PIXELS * min(width, height) / max(width, height))))
    with ignoring_profiles():
        lines = _reader().read(source.picture(side))
    return [line.text for line in lines], [line.box for line in lines]


def legible(boxes: Sequence[Box], preprocess: Preprocess) -> list[Box]:
    """The lines that are large enough to mislead the model."""
    corners = np.reshape(boxes, (-1, 4, 2)) * preprocess.size
    heights = np.linalg.norm(corners[:, 3] - corners[:, 0], axis=1)
    return [box for box, height in zip(boxes, heights, strict=True) if height >= _LEGIBLE]


def painted_over(source: Source, boxes: Sequence[Box], preprocess: Preprocess) -> np.ndarray:
    """The model's input, with each box filled with the colour around its edge."""
    image = source.picture(preprocess.side)
    pixels, draw = np.asarray(image), ImageDraw.Draw(image)
    for box in boxes:
        corners = np.reshape(box, (4, 2)) * image.size
        edge = np.linspace(corners, np.roll(corners, 1, axis=0), 16).reshape(-1, 2)
        x, y = np.minimum(edge, np.subtract(image.size, 1)).astype(int).T
        colour = tuple(np.median(pixels[y, x], axis=0).astype(int).tolist())
        draw.polygon(corners.ravel().tolist(), colour)
    return preprocess.fit(image)
