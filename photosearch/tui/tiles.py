"""Fetches and paints the tiles near the view, off the thread that takes keys."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from textual.cache import LRUCache

from photosearch.records import Photo
from photosearch.tui.drawing.pictures import Picture, paint
from photosearch.tui.grid.listing import Listing
from photosearch.tui.session import Session

_TRIM = 0.25  # enough for 3:2 and 16:9 photos to fill their tiles, while an upright one stays upright
_MOST_PICTURES = 600


@dataclass(frozen=True)
class Tile:
    photo: Photo | None  # None: it has left the library
    picture: Picture | None


class TileLoader:
    """Painted thumbnails. They outlive a search, since the next key mostly finds the same photos."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._pictures: LRUCache[object, Picture] = LRUCache(_MOST_PICTURES)
        self._lock = threading.Lock()

    def tiles(self, listing: Listing, indexes: Sequence[int], box: tuple[int, int]) -> dict[int, Tile]:
        photos = listing.photos(self._session.library, indexes)
        found = {index: Tile(photo, self._picture(photo, box)) for index, photo in photos.items()}
        return dict.fromkeys(indexes, Tile(None, None)) | found

    def _picture(self, photo: Photo, box: tuple[int, int]) -> Picture | None:
        terminal = self._session.terminal
        key = photo.id, photo.size, photo.at, box, terminal.cell
        with self._lock:
            picture = self._pictures.get(key)
        if picture is None and (image := self._session.library.thumbnail(photo)):
            picture = paint(image, terminal, *box, trim=_TRIM)
            with self._lock:
                self._pictures[key] = picture
        return picture
