"""Fetches and paints faces. All of it reads the database, so it is used from threads."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from textual.cache import LRUCache

from photosearch.errors import PhotosearchError
from photosearch.records import Face
from photosearch.tui.drawing.pictures import Picture, paint
from photosearch.tui.people.roster import Card
from photosearch.tui.session import Session

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_CACHED = 600
_ALL, _SAMPLE = 10**6, 24
_TRIM = 0.25
_MARGIN, _FEW_PIXELS = 0.1, 30  # with so few pixels across, this share is cut off each edge to leave more for the face


def spread(faces: Sequence[Face], count: int) -> list[Face]:
    """At most `count`, evenly spaced from the first to the last."""
    if len(faces) <= count or count < 2:
        return list(faces[:count])
    return [faces[number * (len(faces) - 1) // (count - 1)] for number in range(count)]


class Portraits:
    def __init__(self, session: Session) -> None:
        self._session, self._library = session, session.library
        self._samples: LRUCache[tuple[int, int], list[Face]] = LRUCache(_MOST_CACHED)
        self._pictures: LRUCache[object, Picture] = LRUCache(_MOST_CACHED)
        self._lock = threading.Lock()

    def sample(self, card: Card) -> list[Face]:
        """From its most typical face to its least, where a stranger would be. It outlasts a merge of the group."""
        with self._lock:
            faces = self._samples.get((card.id, card.count))
        if not faces:
            faces = []
            with suppress(PhotosearchError):  # the group has been merged or recognised
                faces = spread(self._library.people.faces(card.id, _ALL), _SAMPLE)
            with self._lock:
                self._samples[card.id, card.count] = faces
        return faces

    def cover(self, card: Card, box: tuple[int, int]) -> Picture | None:
        """For a person with no face, such as one named in files while faces are off, it is one of their photos."""
        if faces := [card.face] if card.face else self.sample(card):
            return self.painted(faces[0], box)
        with suppress(PhotosearchError):
            for photo in self._library.photos(self._library.rank(f"person:{card.id}", 1)):
                if image := self._library.thumbnail(photo):
                    return paint(image, self._session.terminal, *box, trim=_TRIM)
        return None

    def painted(self, face: Face, box: tuple[int, int]) -> Picture | None:
        terminal = self._session.terminal
        key = face.id, face.photo_id, box, terminal.cell
        with self._lock:
            picture = self._pictures.get(key)
        if picture is None and (image := self._library.people.picture(face)):
            is_small = box[0] * terminal.pixels_per_cell[0] < _FEW_PIXELS
            picture = paint(_closer(image) if is_small else image, terminal, *box, trim=_TRIM)
            with self._lock:
                self._pictures[key] = picture
        return picture


def _closer(image: "Image") -> "Image":
    edge = round(image.width * _MARGIN)
    return image.crop((edge, edge, image.width - edge, image.height - edge))
