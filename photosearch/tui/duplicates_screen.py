"""Groups of copies and near-copies, each side by side with its best file first."""

import os
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from operator import eq
from pathlib import Path
from typing import ClassVar, Literal

from rich.cells import cell_len
from rich.filesize import decimal
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from photosearch.library import Library
from photosearch.records import Duplicates, Photo, Ranking
from photosearch.tui.formatting import MUTED, short_path
from photosearch.tui.grid.listing import Listing, Section
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.photo_screen import PhotoScreen
from photosearch.tui.session import EXPECTED_ERRORS, Session, in_thread
from photosearch.user_text import counted


@dataclass(frozen=True)
class _FileListing(Listing):
    """One tile for each file, where a search has one for each photo."""

    paths: Sequence[Path] = ()
    groups: Sequence[frozenset[Path]] = ()  # for each tile, all the files of its group
    best: frozenset[int] = frozenset()  # the index of each group's first tile
    caption_lines = 3
    is_of_files = True

    def photos(self, library: Library, indexes: Sequence[int]) -> dict[int, Photo]:
        found = {index: library.photo_in(self.ranking.ids[index], self.paths[index]) for index in indexes}
        return {index: photo for index, photo in found.items() if photo}

    def caption(self, photo: Photo, index: int, width: int) -> list[tuple[str, str]]:
        path, group = self.paths[index], self.groups[index]
        best, offline = "★ best" * (index in self.best), "offline" * (not photo.online)
        return [
            (distinguishing(path, "name", group, width - len(best) - bool(best)), best),
            (f"{photo.width} × {photo.height} · {decimal(photo.size)}", ""),
            (distinguishing(path, "parent", group, width - len(offline) - bool(offline)), offline),
        ]


@lru_cache(1024)
def distinguishing(path: Path, part: Literal["name", "parent"], group: frozenset[Path], width: int) -> str:
    """Shortens a file's name or folder so that its first `width` cells show how it differs from the others."""
    text = str(getattr(path, part))
    others = {str(getattr(each, part)) for each in group} - {text}
    differences = [[*map(eq, text, other), False].index(False) for other in others] or [text.rfind(os.sep) + 1]
    first, last = min(differences), max(differences)  # where it departs from the least and the most similar of them
    start, end = text.rfind(os.sep, 0, first) + 1, last + width // 3  # the folders that all share are left out
    if cell_len(text[start:end]) < width:
        return text[start:]
    # Cut before the last difference. If that would hide the first one, keep a little of it in front.
    head = text[max(start, first - 3) :][: width // 3] if cell_len(text[first:end]) > width - 2 else ""
    while start < last and cell_len(head + text[start:end]) > width - 2:
        start += 1
    return f"{head}…{text[start:]}"


def _listing(found: list[Duplicates]) -> _FileListing:
    ids, sections, paths, groups = array("q"), [], [], []
    for group in found:
        count, kind = len(group.paths), "exact copies" if group.exact else "near-copies"
        sections.append(Section(f"{count:,} {kind}", count, f"{decimal(group.wasted)} to gain"))
        ids.extend(group.photo_ids)
        paths += group.paths
        groups += [frozenset(group.paths)] * count
    best = frozenset(accumulate((section.count for section in sections), initial=0))
    return _FileListing(Ranking(ids, good=len(ids)), tuple(sections), paths=paths, groups=groups, best=best)


class DuplicatesScreen(PhotoScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "app.pop_screen", "Back"),
        Binding("f", "reveal", "Folder", tooltip="Show in the file manager"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session, PhotoGrid(session))
        self._summary = Content("Duplicates")
        self._notice = [("Looking for duplicates…", "muted")]
        self.grid.empty_notice = lambda: self._notice

    def compose(self) -> ComposeResult:
        yield self.grid
        yield from self.bottom_widgets

    def on_mount(self) -> None:
        self.run_worker(self._find)  # type: ignore[arg-type]

    async def _find(self) -> None:
        try:
            groups = await in_thread(self.library.duplicates)
            wasted = f" · {decimal(sum(group.wasted for group in groups))} to gain" * bool(groups)
            self._summary = Content.assemble((counted(len(groups), "group"), "bold"), (wasted, MUTED))
            self._notice = [("No duplicates", "title"), ("Each picture is in the library just once.", "muted")]
            await self.grid.show(_listing(groups))
        except EXPECTED_ERRORS as error:
            self._notice = [("Duplicates cannot be shown", "title")]
            self.session.activity.fail(str(error))
            self.grid.redraw()
        self.refresh_bindings()

    def grid_changed(self) -> None:
        summary = self.selection_label() + self._summary
        self.status.show(summary, short_path(self.grid.photo.path) if self.grid.photo else "")
