"""Groups of copies and near-copies, each side by side with its best file first."""

import os
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile
from pathlib import Path
from typing import ClassVar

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
class _Files(Listing):
    """One tile for each file, where a search has one for each photo."""

    paths: tuple[Path, ...] = ()
    places: tuple[str, ...] = ()  # for each file, the part of its folder's path that tells it from its twins
    best: frozenset[int] = frozenset()
    caption_lines = 3
    is_of_files = True

    def photos(self, library: Library, indexes: Sequence[int]) -> dict[int, Photo]:
        found = {index: library.photo_in(self.ranking.ids[index], self.paths[index]) for index in indexes}
        return {index: photo for index, photo in found.items() if photo}

    def caption(self, photo: Photo, index: int, width: int) -> list[tuple[str, str]]:
        return [
            (photo.path.name, "★ best" if index in self.best else ""),
            (f"{photo.width} × {photo.height} · {decimal(photo.size)}", ""),
            (self.places[index], "" if photo.online else "offline"),
        ]


def _places(paths: Sequence[Path]) -> list[str]:
    """Each file's folder, from where the folders differ. A tile cuts off the end, which backups have in common."""
    columns = zip(*(path.parent.parts for path in paths), strict=False)
    shared = sum(1 for _ in takewhile(lambda names: len(set(names)) == 1, columns))
    return [os.path.join(*(path.parent.parts[shared:] or path.parent.parts[-1:])) for path in paths]


def _listing(groups: list[Duplicates]) -> _Files:
    ids = array("q", (id for group in groups for id in group.photo_ids))
    sections = tuple(
        Section(
            f"{len(group.paths):,} {'exact copies' if group.exact else 'near-copies'}",
            len(group.paths),
            f"{decimal(group.wasted)} to gain",
        )
        for group in groups
    )
    paths = tuple(path for group in groups for path in group.paths)
    places = tuple(place for group in groups for place in _places(group.paths))
    best = frozenset(accumulate((len(group.paths) for group in groups), initial=0))
    return _Files(Ranking(ids, good=len(ids)), sections, paths=paths, places=places, best=best)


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
