"""What a grid shows: photos in titled sections, of which only the visible ones are ever fetched."""

from __future__ import annotations

import calendar
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from photosearch.errors import NothingIndexed
from photosearch.library import Library
from photosearch.records import Photo, Ranking, Sort
from photosearch.tui.formatting import clock
from photosearch.user_text import counted


@dataclass(frozen=True)
class Section:
    title: str
    count: int
    remark: str = ""
    look: str = "title"


@dataclass(frozen=True)
class Listing:
    """The results of a search. The methods that take the library block."""

    ranking: Ranking = field(default_factory=Ranking)
    sections: tuple[Section, ...] = ()
    query: str = ""
    seconds: float = 0
    caption_lines = 1
    is_of_files = False  # whether a tile stands for one file, and not for a photo with all its files

    def __len__(self) -> int:
        return len(self.ranking.ids)

    def photos(self, library: Library, indexes: Sequence[int]) -> dict[int, Photo]:
        """Leaves out those that have left the library."""
        some = self.ranking.at(indexes)
        found = {photo.id: photo for photo in library.photos(some)}
        return {index: found[id] for index, id in zip(indexes, some.ids, strict=True) if id in found}

    def caption(self, photo: Photo, index: int) -> list[tuple[str, str]]:
        """For each line, the text on the left and the marks on the right."""
        return [(photo.path.name, marks(photo))]


def marks(photo: Photo) -> str:
    seconds = photo.duration if photo.at is None else photo.at
    video = photo.kind == "video" and f"▶ {'' if photo.at is None else 'at '}{clock(seconds or 0)}"
    found = video, photo.kind == "raw" and "RAW", photo.also and f"+{len(photo.also)}", not photo.online and "offline"
    return " ".join(mark for mark in found if isinstance(mark, str))


def search(library: Library, query: str, sort: Sort) -> Listing:
    started = time.perf_counter()
    try:
        ranking = library.rank(query, None, weak=True, sort="match" if sort == "score" else sort)
    except NothingIndexed:
        return Listing(query=query)
    good, weak = ranking.good, len(ranking.ids) - ranking.good
    sections = []
    if good and (sort == "date" or not ranking.scores):
        for month in library.months(ranking.ids[:good]):
            year, _, number = month.name.rpartition("-")
            title = f"{calendar.month_name[int(number)]} {year}"
            sections.append(Section(title, month.count, counted(month.count, "photo")))
    elif good:
        sections.append(Section("Best matches", good, f"{good:,}"))
    if weak and good:
        sections.append(Section("Weaker matches", weak, f"{weak:,}", "warning"))
    elif weak:
        sections.append(Section("No good match", weak, "these are the nearest", "warning"))
    return Listing(ranking, tuple(sections), query, time.perf_counter() - started)
