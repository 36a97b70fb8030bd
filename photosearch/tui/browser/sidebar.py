"""People, tags, years, places, folders and saved searches, counted over the good matches."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from photosearch.errors import PhotosearchError
from photosearch.query.filter_values import quote
from photosearch.records import Count
from photosearch.tui.formatting import MUTED, fit_width, short_path
from photosearch.tui.grid.listing import Listing
from photosearch.tui.session import Session, in_thread
from photosearch.tui.widgets.base import SafeOptionList
from photosearch.user_text import printable

_TITLES = {
    "saved": "Saved searches", "person": "People", "tag": "Tags", "date": "Years", "place": "Places",
    "folder": "Folders",
}  # fmt: skip
_PAUSE = 0.25  # seconds to wait before counting, which is slow and must not delay the next key
_REST = 5  # before counting the same query again, wait this many times as long as the last count took
_REPLACES = -1  # in place of a count: choosing this saved search replaces the query, and does not narrow it
_WIDTH = 23


def toggle_filter(query: str, term: str) -> str:
    """Adds the filter `term` to the query, or removes it if it is there already."""
    without = re.sub(rf"(?:^|\s+){re.escape(term)}(?!\S)", "", query, flags=re.IGNORECASE)
    return (without if without != query else f"{query.rstrip()} {term}").strip()


class Sidebar(SafeOptionList):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "select", "Narrow"),
        Binding("pageup", "first", show=False),  # Textual's paging fails in a list with no options
        Binding("pagedown", "last", show=False),
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
        Binding("right,l,escape", "screen.focus_grid", "Photos"),
    ]

    def __init__(self, session: Session, choose: Callable[[str, bool], None]) -> None:
        """`choose` gets the chosen filter, and whether it is to replace the whole query."""
        super().__init__(markup=False)
        self._session, self._choose = session, choose
        self._listing = Listing()
        self._counts: dict[str, Sequence[Count]] = {}
        self._query = ""
        self._unfolded: set[str] = set()
        self._is_counting, self._rest_until = False, 0.0

    def follow(self, listing: Listing) -> None:
        self._listing = listing
        if self.display and not self._is_counting:
            self._is_counting = True
            self.run_worker(self._count, group="counts")  # type: ignore[arg-type]

    async def _count(self) -> None:
        library, counted = self._session.library, None
        try:
            while counted is not self._listing:
                query = self._listing.query
                await asyncio.sleep(_PAUSE if self._counts else _PAUSE / 5)
                # During indexing the same query is repeated every second, too often to count it each time.
                if query == self._listing.query and (query != self._query or time.monotonic() > self._rest_until):
                    counted, started = self._listing, time.monotonic()
                    facets = await in_thread(library.facets, counted.ranking.ids[: counted.ranking.good])
                    saved = self._counts.get("saved", [])
                    self._counts = {
                        "saved": saved, "person": facets.people, "tag": facets.tags, "date": facets.years,
                        "place": facets.places, "folder": facets.folders,
                    }  # fmt: skip
                    self._query = counted.query
                    self._fill()
                    self._counts["saved"] = await in_thread(self._count_saved, counted)
                    self._rest_until = time.monotonic() + _REST * (time.monotonic() - started)
                    if self._counts["saved"] != saved:
                        self._fill()
        except PhotosearchError as error:
            self._session.activity.fail(str(error))
        finally:
            self._is_counting = False

    def _count_saved(self, listing: Listing) -> Sequence[Count]:
        """Counts what each saved search would find. One with words cannot narrow other words, so gets `_REPLACES`."""
        library, counts = self._session.library, []
        for name in library.saved():
            if listing.query != self._listing.query or self._session.activity.quitting.is_set():
                return self._counts["saved"]
            term, good = f"saved:{quote(name)}", 0
            with suppress(PhotosearchError):  # it may name a deleted tag or file; choosing it shows the error
                narrowed = max(listing.query, toggle_filter(listing.query, term), key=len)
                may_clash = listing.ranking.scores and narrowed != listing.query
                replaces = may_clash and library.rank(term, 1, weak=True).scores
                good = _REPLACES if replaces else library.rank(narrowed, 0).good
            counts.append(Count(name, good))
        return counts

    def _fill(self) -> None:
        was = self.highlighted_option.id if self.highlighted_option else None
        options: list[Option] = []
        groups = {field: counts for field, counts in self._counts.items() if counts}
        few = max(3, self.size.height // max(len(groups), 1) - 3)
        for field, counts in groups.items():
            title = Content.styled("\n" * bool(options) + _TITLES[field], "bold $text-primary")
            shown = counts if field in self._unfolded or len(counts) <= few + 1 else counts[:few]
            options += [Option(title, disabled=True), *(self._option(field, count) for count in shown)]
            if more := len(counts) - len(shown):
                options.append(Option(Content.styled(f"{more:,} more…", "italic dim"), id=field))
        if not options and self._listing:
            options.append(Option(Content.styled("Nothing to narrow by", MUTED), disabled=True))
        position = self.highlighted
        self.set_options(options)
        ids = [option.id for option in options]
        if was:
            self.highlighted = ids.index(was) if was in ids else position if was in _TITLES else None
        if self.has_focus:
            self.on_focus()

    def _option(self, field: str, count: Count) -> Option:
        value = name = count.name
        if field == "folder":  # its whole path, since `folder:Beach` would also find `Beach house`
            path = Path(count.name)
            value, name = short_path(path), path.name or str(path)
            name = os.path.join(path.parent.name, name) if name.isdecimal() and len(name) < 4 else name  # `2019/07`
        term, number = f"{field}:{quote(value)}", " →" if count.count == _REPLACES else f" {count.count:,}"
        is_on = len(toggle_filter(self._query, term)) < len(self._query.strip())
        name = fit_width("✓ " * is_on + printable(name), _WIDTH - len(number))
        return Option(Content.assemble((name, "bold" if is_on else ""), (number, "dim")), id=term)

    def on_focus(self) -> None:
        if self.highlighted is None:
            self.action_first()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_id in _TITLES:
            self._unfolded.add(event.option_id)
            self._fill()
        elif event.option_id:
            replacing = [f"saved:{quote(each.name)}" for each in self._counts["saved"] if each.count == _REPLACES]
            self._choose(event.option_id, event.option_id in replacing)
