"""What a grid shows: photo ids in titled sections, and the tiles that are loaded for those near the view."""

import calendar
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from textual.cache import LRUCache

from photosearch.errors import NothingIndexed
from photosearch.library import Library
from photosearch.records import Photo, Ranking, Sort
from photosearch.tui.drawing.pictures import Picture, paint
from photosearch.tui.formatting import format_duration
from photosearch.tui.session import Session
from photosearch.user_text import counted

_TRIM = 0.25  # the most to crop: enough for 3:2 and 16:9 photos to fill a tile, while a portrait stays a portrait
_MOST_PICTURES = 600


@dataclass(frozen=True)
class Section:
    title: str
    count: int
    remark: str = ""
    style: str = "title"


@dataclass(frozen=True)
class Listing:
    """The results of a search."""

    ranking: Ranking = field(default_factory=Ranking)
    sections: tuple[Section, ...] = ()
    query: str = ""
    seconds: float = 0
    caption_lines = 1
    shape = 0.375  # lines for each column of a 4:3 picture, since a cell is twice as high as wide
    is_of_files = False  # whether a tile stands for one file, and not for a photo with all its files

    def __len__(self) -> int:
        return len(self.ranking.ids)

    def photos(self, library: Library, indexes: Sequence[int]) -> dict[int, Photo]:
        """Reads the database, so call it in a thread. Photos that are no longer in the library are left out."""
        some = self.ranking.at(indexes)
        found = {photo.id: photo for photo in library.photos(some)}
        return {index: found[id] for index, id in zip(indexes, some.ids, strict=True) if id in found}

    def caption(self, photo: Photo, index: int, width: int) -> list[tuple[str, str]]:
        """For each line, the text on the left and the marks on the right."""
        seconds = photo.duration if photo.at is None else photo.at
        video = photo.kind == "video" and f"▶ {'' if photo.at is None else 'at '}{format_duration(seconds or 0)}"
        marks = video, photo.kind == "raw" and "RAW", photo.also and f"+{len(photo.also)}", photo.online or "offline"
        return [(photo.path.name, " ".join(mark for mark in marks if isinstance(mark, str)))]


def search(library: Library, query: str, sort: Sort) -> Listing:
    started = time.perf_counter()
    try:
        ranking = library.rank(query, None, weak=True, sort=sort)
    except NothingIndexed:
        return Listing(query=query)
    good, weak = ranking.good, len(ranking.ids) - ranking.good
    sections = []
    if good and (sort == "date" or not ranking.scores):
        for month in library.months(ranking.ids[:good]):
            year, _, number = month.name.partition("-")  # of some photos, only the year is known
            title = f"{calendar.month_name[int(number)]} {year}" if number else year
            sections.append(Section(title, month.count, counted(month.count, "photo")))
    elif good:
        sections.append(Section("Best matches", good, f"{good:,}"))
    if weak and good:
        sections.append(Section("Weaker matches", weak, f"{weak:,}", "warning"))
    elif weak:
        sections.append(Section("No good match", weak, "these are the nearest", "warning"))
    return Listing(ranking, tuple(sections), query, time.perf_counter() - started)


@dataclass(frozen=True)
class Tile:
    photo: Photo | None  # None if it is no longer in the library
    picture: Picture | None


class TileLoader:
    """Used from threads. It caches thumbnails across searches, since the next key mostly finds the same photos."""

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
