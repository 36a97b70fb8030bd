"""Whether two photos that look alike are one picture. In doubt they are not, since users delete duplicates."""

from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from photosearch.catalog import photos
from photosearch.catalog.database import Database
from photosearch.catalog.photos import Content
from photosearch.errors import MediaError
from photosearch.media.pixels import Size, same_shape
from photosearch.media.thumbnail import LONG_SIDE
from photosearch.records import Decoder

# Differences in levels of 255, between thumbnails at a quarter of their size.
_MOST_ANYWHERE, _MOST_BRIGHTNESS, _MOST_COLOUR = 20, 3, 3.5
_RESIZED = 1.4  # so many times as much where one was resized, which no two shots of a burst are
_BLANK = 8
_PAGE_GROUND = 0.4  # the share of a page that is of one shade
_PAGE_SIDE, _PAGE_BLUR, _MOST_IN_A_PAGE = 600, 3, 26
_SAME_ENCODING = 0.1  # files whose sizes differ by less were not recompressed


@dataclass(frozen=True)
class Candidate:
    id: int
    content: Content
    screenshot: bool
    text: str
    path: Path
    size: int
    reachable: bool

    @property
    def shape(self) -> Size:
        return self.content.width, self.content.height

    @property
    def quality(self) -> tuple[int, bool, bool, int]:
        """Sort key for the better file. Of two with equal sides, the one with metadata is nearer the original."""
        metadata = self.content.metadata
        return self.content.width * self.content.height, bool(metadata.clock), bool(metadata.camera), self.size


class Comparison:
    """Compares with the cheapest checks first: metadata, thumbnails, and for pages their text or the files."""

    def __init__(self, db: Database, decode: Decoder) -> None:
        self._db = db
        self._page = lru_cache(16)(lambda path: decode(path, _PAGE_SIDE).convert("L"))

    def same(self, a: Candidate, b: Candidate) -> bool:
        if not _may_be_one(a.content, b.content) or not same_shape(a.shape, b.shape, 0.03):
            return False
        ones, others = ([image for _, image in photos.thumbnails(self._db, each.id)] for each in (a, b))
        if not ones or not others:
            return False
        # Two shots from one device, such as a burst within a second: a copy would have the very same thumbnail.
        are_siblings = a.shape == b.shape and abs(a.size - b.size) < _SAME_ENCODING * a.size and ones != others
        is_page = a.screenshot or b.screenshot or bool(a.text or b.text)
        if are_siblings and (is_page or (a.content.metadata.clock and b.content.metadata.clock)):
            return False
        grid = _scaled(min(a.shape, b.shape), LONG_SIDE / max(min(a.shape, b.shape)), 4)
        slack = 1 if a.shape == b.shape else _RESIZED
        if a.content.media == "video":
            these, those = ([_sketch(image, grid) for image in some] for some in (ones, others))
            alike = np.array([[_alike(one, other, slack) for other in those] for one in these])
            return bool(alike.any(axis=0).all() and alike.any(axis=1).all())
        one = _sketch(ones[0], grid)
        if np.ptp(one[..., 0]) <= _BLANK or not _alike(one, _sketch(others[0], grid), slack):
            return False
        if is_page or _has_plain_ground(one):
            return not are_siblings and self._same_page(a, b, is_page)
        return True

    def _same_page(self, a: Candidate, b: Candidate, holds_text: bool) -> bool:
        """Compares two documents by their text or their files, since a thumbnail cannot show one changed figure."""
        if a.text and a.text.split() == b.text.split():
            return True
        if not (a.reachable and b.reachable):
            return not holds_text
        try:
            pages = self._page(a.path), self._page(b.path)
        except (MediaError, OSError):
            return False
        smaller = min(page.size for page in pages)
        grid = _scaled(smaller, _PAGE_SIDE / min(smaller), _PAGE_BLUR)
        one, other = (np.asarray(page.resize(grid, Image.Resampling.BILINEAR), np.int16) for page in pages)
        return bool(np.abs(one - other).max() <= _MOST_IN_A_PAGE)


def _may_be_one(a: Content, b: Content) -> bool:
    """False if their metadata disagrees. A copy may have lost its metadata, but it never has different values."""
    facts = [
        (known.clock and known.clock.replace(tzinfo=None), known.instant, known.content_id)
        for known in (a.metadata, b.metadata)
    ]
    agree = all(one == other for one, other in zip(*facts, strict=True) if one and other)
    return agree and a.media == b.media and abs((a.duration or 0) - (b.duration or 0)) < 0.5


def _scaled(size: Size, most: float, divisor: int) -> Size:
    """The size multiplied by `most` (never enlarged), and then divided."""
    width, height = (max(1, round(side * min(most, 1) / divisor)) for side in size)
    return width, height


def _sketch(thumbnail: bytes, grid: Size) -> np.ndarray:
    """A small version of the picture, as one plane of brightness and two of colour."""
    image = Image.open(BytesIO(thumbnail), formats=["JPEG"])
    _, box = image.draft("YCbCr", (2 * grid[0] - 2 or 1, 2 * grid[1] - 2 or 1)) or (None, None)
    return np.asarray(image.resize(grid, Image.Resampling.BILINEAR, box), np.int16)


def _alike(one: np.ndarray, other: np.ndarray, slack: float) -> bool:
    apart = np.abs(one - other) / slack
    brightness, colour = apart[..., 0], apart[..., 1:]
    return (
        brightness.max() <= _MOST_ANYWHERE and brightness.mean() <= _MOST_BRIGHTNESS and colour.mean() <= _MOST_COLOUR
    )


def _has_plain_ground(sketch: np.ndarray) -> bool:
    shades = np.bincount(sketch[..., 0].ravel(), minlength=256)
    return np.convolve(shades, np.ones(12)).max() > _PAGE_GROUND * shades.sum()
