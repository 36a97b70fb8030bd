"""The main screen: the search box, the sidebar and the grid."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Static

from photosearch.errors import PhotosearchError
from photosearch.records import Sort
from photosearch.tui import notices
from photosearch.tui.browser.search_box import SearchBox
from photosearch.tui.browser.sidebar import Sidebar, toggled
from photosearch.tui.completion import FilterValues, complete_folder, complete_query
from photosearch.tui.formatting import day, dotted, short_path
from photosearch.tui.grid.listing import Listing, search
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.history import History
from photosearch.tui.photo_screen import PhotoScreen
from photosearch.tui.session import Session, in_thread
from photosearch.tui.themes import MUTED
from photosearch.user_text import counted, printable

_ROOM_FOR_SIDEBAR = 110  # columns
_MOST_SEARCHES = 2  # at once: one may be slow without holding up the next, but a burst of keys does not pile up


class BrowserScreen(PhotoScreen):
    AUTO_FOCUS = "SearchBox"
    VERTICAL_BREAKPOINTS = [(0, "-low"), (30, "-high")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "focus_box", "Search", tooltip="Go to the search box"),
        Binding("backspace", "back", "Back", show=False, tooltip="Back to the search before"),
        Binding("s", "sort", "Sort", tooltip="Sort by relevance or by date"),
        Binding("b", "sidebar", "Sidebar", tooltip="Show or hide the sidebar"),
        Binding("w", "save", "Save the search", show=False, tooltip="Save the search under a name"),
        Binding("d", "duplicates", "Duplicates", show=False, tooltip="Show duplicates, side by side"),
        Binding("i", "index", "Index a folder", show=False, tooltip="Index a folder, new or known"),
        Binding("escape", "escape", show=False),
    ]

    def __init__(self, session: Session, query: str) -> None:
        super().__init__(session, PhotoGrid(session))
        self.box, self.sidebar = SearchBox(self._submit, History(self.library.home)), Sidebar(session)
        self.understood = Static(id="understood")
        self.sort: Sort = "score"
        self.grid.when_empty = self._why_empty
        self.sidebar.display = False
        self._values = FilterValues(self.library)
        self.box.complete = partial(complete_query, values=self._values)
        self._first_query = query
        self._asked: tuple[str, Sort] | None = None  # the latest search
        self._hint = ""  # what is wrong with it
        self._earlier: list[str] = []
        self._searches = asyncio.Semaphore(_MOST_SEARCHES)
        self.is_searching = True
        self._is_sidebar_chosen = self._has_answered = self._has_folders = False
        self._revision = -1

    def compose(self) -> ComposeResult:
        yield self.box
        yield self.understood
        yield Horizontal(self.sidebar, self.grid)
        yield from self.compose_bottom()

    def on_mount(self) -> None:
        self.sidebar.display = self.app.size.width >= _ROOM_FOR_SIDEBAR
        self.box.text = self._first_query
        self.call_after_refresh(self.search)

    def on_resize(self, event: events.Resize) -> None:
        is_wide = self.size.width >= _ROOM_FOR_SIDEBAR
        if not self._is_sidebar_chosen and self.sidebar.display != is_wide:
            self.sidebar.display = is_wide
            self.sidebar.follow(self.grid.listing)

    # Searching

    def on_input_changed(self) -> None:
        if self._asked:
            self.search()

    def search(self, *, in_place: bool = False) -> None:
        asked = self.box.text.strip(), self.sort
        if in_place or asked != self._asked:
            self._asked, self.is_searching = asked, True
            # Exclusive: it cancels the search before, whose answer is then never shown.
            self.run_worker(partial(self._search, *asked, in_place), group="search", exclusive=True)  # type: ignore[arg-type]

    async def _search(self, query: str, sort: Sort, in_place: bool) -> None:
        await self._searches.acquire()
        answer = asyncio.ensure_future(in_thread(partial(self._answer, query, sort)))
        answer.add_done_callback(lambda _: self._searches.release())  # a thread runs on after it is cancelled
        slow = self.set_timer(0.4, None if in_place else partial(self.status.show, Content("Searching…")))
        try:
            listing, self._hint, self._revision, self._has_folders = await asyncio.shield(answer)
        finally:
            slow.stop()
        if listing is not None:
            try:
                await self.grid.show(listing, in_place=in_place and query == self.grid.listing.query)
            except (PhotosearchError, OSError) as error:
                self._hint = str(error)
            self.sidebar.follow(self.grid.listing)
            if self.focused is not self.box:
                self.refresh_bindings()
        self.is_searching = False
        self._explain()
        self.grid_changed()
        if in_place:
            self._values.clear()
        if not self._has_answered:
            self._has_answered = True
            self._get_ready()

    def _answer(self, query: str, sort: Sort) -> tuple[Listing | None, str, int, bool]:
        revision, has_folders = self._revision, True
        try:
            revision, has_folders = self.library.revision(), bool(self.library.folders())
            return search(self.library, query, sort), "", revision, has_folders
        except (PhotosearchError, OSError) as error:
            return None, str(error), revision, has_folders

    def _get_ready(self) -> None:
        """What the first screen can do without."""

        async def load_model() -> None:
            await asyncio.sleep(0.04)  # the first photos are drawn first
            with suppress(PhotosearchError, OSError):  # a search will report it
                await in_thread(partial(self.library.rank, "a photo", 1))

        if not self._has_folders:
            self.action_index()
        elif self.grid.listing and not self.grid.listing.ranking.scores:
            self.run_worker(load_model, group="model")  # type: ignore[arg-type]
        self.grid.redraw()

    def catch_up(self, revision: int) -> None:
        if revision != self._revision and not self.is_searching:
            self.search(in_place=True)
        elif not self.grid.listing:
            self.grid.redraw()

    def search_for(self, query: str) -> None:
        self._earlier.append(self.box.text)
        self.box.text = query
        self.search()

    def on_sidebar_chosen(self, event: Sidebar.Chosen) -> None:
        self.search_for(event.term if event.is_alone else toggled(self.box.text, event.term))

    def _submit(self) -> None:
        self.search()
        if self._has_answered and not (self._has_folders or self.session.is_indexing):
            self.action_index()
        elif self._hint and not self.is_searching:
            self.session.activity.fail(self._hint)  # in full, where it has room
        else:
            self.box.history.add(self.box.value)
            self.action_focus_grid()

    # What the screen says

    def on_completing_input_choices_changed(self) -> None:
        self._explain()

    def on_descendant_focus(self) -> None:
        self._explain()

    def _explain(self) -> None:
        ranking, is_typing = self.grid.listing.ranking, self.focused is self.box
        choices = self.box.choice_line(self.understood.size.width) if is_typing else Content()
        if self._hint:
            line = choices or Content.styled(printable(self._hint), "$text-warning")
        else:
            chips = (Content.styled(f" {printable(part)} ", "$text-primary on $panel") for part in ranking.understood)
            notes = Content.styled(printable(" ".join(ranking.notes)), MUTED)
            parts = [*chips, choices or notes]
            line = choices if choices.cell_length > 40 else Content(" ").join(part for part in parts if part)
        tip = "Words, dates and places, or tag: place: date: type: text: like: -word" * (not self.box.value)
        self.understood.update(line or Content.styled(tip, "$foreground 45%"), layout=False)

    def grid_changed(self) -> None:
        listing, photo, chosen = self.grid.listing, self.grid.photo, len(self.grid.selected)
        good, is_ranked = listing.ranking.good, bool(listing.ranking.scores)
        count = counted(good, "match", "matches") if listing.query else counted(good, "photo")
        order = is_ranked and ("best first" if self.sort == "score" else "newest first")
        summary = Content.assemble(
            (f"✓ {chosen:,} selected  " * bool(chosen), "bold $text-success"),
            (count, "bold"),
            (f" · {dotted(order, f'{listing.seconds * 1000:,.0f} ms')}", MUTED),
        )
        detail = photo and self.grid.is_touched and dotted(day(photo.taken_at), photo.place, short_path(photo.path))
        self.status.show(summary, detail or "")

    def _why_empty(self) -> notices.Notice:
        if self.session.is_indexing and not self.box.value:
            return notices.indexing(self.session.activity.message)
        if not self._has_answered and self.is_searching:
            return []
        if self._hint:
            return notices.failure(self._hint)
        if not self._has_folders:
            return notices.welcome(is_asking=self.prompt.display)
        return notices.no_photos(self.grid.listing.ranking.notes, self.box.value)

    # Actions

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_typing = isinstance(self.focused, Input)
        return not (is_typing and action == "focus_box") and super().check_action(action, parameters)

    async def action_view(self) -> None:
        from photosearch.tui.detail.screen import DetailScreen

        await self.app.push_screen(DetailScreen(self.session, self.grid))

    def action_focus_box(self) -> None:
        self.set_focus(self.box)

    def action_focus_grid(self) -> None:
        self.set_focus(self.grid)

    def action_escape(self) -> None:
        if self.grid.selected:
            self.grid.selected = set()
            self.grid.changed()
        else:
            self.action_focus_box()

    def action_back(self) -> None:
        self.box.text = self._earlier.pop() if self._earlier else ""

    def action_sort(self) -> None:
        self.sort = "date" if self.sort == "score" else "score"
        if not self.grid.listing.ranking.scores:
            self.session.activity.note(
                f"Searches with words will show the {'best' if self.sort == 'score' else 'newest'} first."
            )
        self.search()

    def action_sidebar(self) -> None:
        self._is_sidebar_chosen, self.sidebar.display = True, not self.sidebar.display
        self.sidebar.follow(self.grid.listing)
        self.set_focus(self.sidebar if self.sidebar.display else self.grid)

    async def action_duplicates(self) -> None:
        from photosearch.tui.duplicates_screen import DuplicatesScreen

        await self.app.push_screen(DuplicatesScreen(self.session))

    def action_save(self) -> None:
        query = self.box.text.strip()

        def save(name: str) -> str:
            self.library.save_search(name, query)
            return f"Saved the search as “{name}”."

        if query:
            hint = "It appears in the sidebar, and finds new photos too."
            self.prompt.ask("Save this search as", lambda name: self.job(partial(save, name)), hint=hint)
        else:
            self.session.activity.fail("There is no search to save. Type one first.")

    def action_index(self) -> None:
        if self.session.is_indexing:
            self.session.activity.fail("A folder is being indexed. Add the next when it is done.")
            return
        pictures = Path.home() / "Pictures"
        self._ask_for_folder(short_path(pictures) if pictures.is_dir() else "")

    def _ask_for_folder(self, value: str) -> None:
        self.prompt.ask(
            "Index the folder",
            lambda folder: self.start(partial(self._index, folder)),
            value=value,
            hint="All folders inside it are included.",
            complete=complete_folder,
        )

    async def _index(self, folder: str) -> None:
        self.session.is_indexing = True
        self.grid.redraw()
        try:
            report = await in_thread(partial(self.library.index, folder))
        except PhotosearchError:
            if not self._has_folders:
                self._ask_for_folder(folder)  # it may be a slip of the keys
            raise
        finally:
            self.session.is_indexing = False
        failed = f" {counted(report.failed, 'file')} could not be read: see `photosearch status --problems`."
        self.session.activity.note(f"Indexed {counted(report.embedded, 'new photo')}.{failed * bool(report.failed)}")
