"""Runs a search at each key press, shows its results, and indexes folders."""

import asyncio
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Static

from photosearch.errors import PhotosearchError
from photosearch.query.filters import FILTERS
from photosearch.records import Sort
from photosearch.tui.browser.search_box import SearchBox
from photosearch.tui.browser.sidebar import Sidebar, toggle_filter
from photosearch.tui.drawing.canvas import Notice
from photosearch.tui.formatting import MUTED, format_date, join_with_dots, short_path
from photosearch.tui.grid.listing import Listing, search
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.photo_screen import PhotoScreen
from photosearch.tui.session import EXPECTED_ERRORS, Session, in_thread
from photosearch.tui.widgets.text_input import NameIndex, complete_folder, complete_name, complete_query
from photosearch.user_text import counted, printable

_ROOM_FOR_SIDEBAR = 110  # columns
_MOST_SEARCHES = 2  # running at once: a slow one does not block the next, yet fast typing cannot start many
_WELCOME = (
    ("Welcome to photosearch\n", "title"),
    ("Name a folder of photos, then find any of them by describing it.\n", "text"),
    ("Your photos are only read, and never leave this computer.", "muted"),
    ("The model is downloaded once, if it is not here yet.\n", "muted"),
)


def _chip(part: str, is_filter: bool) -> Content:
    """Filters stand in coloured brackets, which also tell them from words where there is no colour."""
    if is_filter:
        return Content.styled(f"[{printable(part)}]", "$text-accent on $panel")
    return Content.styled(f" {printable(part)} ", "$text-primary on $panel")


class BrowserScreen(PhotoScreen):
    AUTO_FOCUS = "SearchBox"
    VERTICAL_BREAKPOINTS = [(0, "-low"), (30, "-high")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "focus_box", "Search", tooltip="Go to the search box"),
        Binding("backspace", "back", "Back", show=False, tooltip="Back to the search before"),
        Binding("s", "sort", "Sort", tooltip="Sort by relevance or by date"),
        Binding("b", "sidebar", "Sidebar", tooltip="Show or hide the sidebar"),
        Binding("w", "save", "Save the search", show=False, tooltip="Save the search under a name"),
        Binding("p", "people", "People", tooltip="Show the people, and name them"),
        Binding("r", "review", "Review a tag", show=False, tooltip="Review the model's guesses for a tag"),
        Binding("d", "duplicates", "Duplicates", show=False, tooltip="Show duplicates, side by side"),
        Binding("i", "index", "Index a folder", show=False, tooltip="Index a folder, new or known"),
        Binding("escape", "escape", show=False),
    ]

    def __init__(self, session: Session, query: str) -> None:
        super().__init__(session, PhotoGrid(session))
        self.box, self.sidebar = SearchBox(self._submit, self.library.home), Sidebar(session, self._choose_filter)
        self.understood = Static(id="understood")
        self.sort: Sort = "score"
        self.grid.empty_notice = self._why_empty
        self.sidebar.display = False
        self._values = cache(lambda name: NameIndex(self.library.filter_choices(name)))
        self.box.complete = partial(complete_query, values=self._values)
        self._first_query = query
        self._asked: tuple[str, Sort] | None = None  # the latest search
        self._error = ""  # the error of the latest search
        self._earlier: list[str] = []  # the queries that Backspace returns to
        self._searches = asyncio.Semaphore(_MOST_SEARCHES)
        self.is_searching = True
        self._is_sidebar_chosen = self._has_answered = self._has_folders = False
        self._revision = -1
        self._may_offer_people, self._offers_people = True, False

    def compose(self) -> ComposeResult:
        yield self.box
        yield self.understood
        yield Horizontal(self.sidebar, self.grid)
        yield from self.bottom_widgets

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
        """`in_place` repeats the search after the library has changed, and keeps the cursor and the selection."""
        asked = self.box.text.strip(), self.sort
        if in_place or asked != self._asked:
            self._asked, self.is_searching = asked, True
            # An exclusive worker cancels the previous one, so an outdated result is never shown.
            self.run_worker(partial(self._search, *asked, in_place), group="search", exclusive=True)  # type: ignore[arg-type]

    async def _search(self, query: str, sort: Sort, in_place: bool) -> None:
        await self._searches.acquire()
        answer = asyncio.ensure_future(in_thread(self._answer, query, sort))
        answer.add_done_callback(lambda _: self._searches.release())  # not on cancel: the thread would still be running
        slow = self.set_timer(0.4, None if in_place else partial(self.status.show, Content("Searching…")))
        try:
            listing, self._error, self._revision, self._has_folders = await asyncio.shield(answer)
        finally:
            slow.stop()
        if listing is not None:
            try:
                await self.grid.show(listing, in_place=in_place and query == self.grid.listing.query)
            except EXPECTED_ERRORS as error:
                self._error = str(error)
            self.sidebar.follow(self.grid.listing)
            if self.focused is not self.box:
                self.refresh_bindings()
        self.is_searching = False
        self._update_understood()
        self.grid_changed()
        if in_place:
            self._values.cache_clear()
        if not self._has_answered:
            self._has_answered = True
            self._finish_starting()
        if self._may_offer_people and self.grid.listing and not (self.grid.shows_cursor or self.session.is_indexing):
            self._may_offer_people = False
            self.run_worker(self._offer_people, group="offer")  # type: ignore[arg-type]

    async def _offer_people(self) -> None:
        """The offer stays until the user goes to the photos. A message would be gone at the first key."""
        with suppress(*EXPECTED_ERRORS):
            self._offers_people = await in_thread(lambda: self.library.people.should_offer("tui"))
            self.grid_changed()

    def _answer(self, query: str, sort: Sort) -> tuple[Listing | None, str, int, bool]:
        revision, has_folders = self._revision, True
        try:
            revision, has_folders = self.library.revision(), bool(self.library.folders())
            return search(self.library, query, sort), "", revision, has_folders
        except EXPECTED_ERRORS as error:
            return None, str(error), revision, has_folders

    def _finish_starting(self) -> None:
        """Start-up work that waits until the first results are shown."""

        async def load_model() -> None:
            await asyncio.sleep(0.04)  # the first photos are drawn first
            with suppress(*EXPECTED_ERRORS):  # a search will report it
                await in_thread(self.library.rank, "a photo", 1)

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

    def _choose_filter(self, term: str, replaces_query: bool) -> None:
        self.search_for(term if replaces_query else toggle_filter(self.box.text, term))

    def _submit(self) -> None:
        self.search()
        if self._has_answered and not (self._has_folders or self.session.is_indexing):
            self.action_index()
        elif self._error and not self.is_searching:
            self.session.activity.fail(self._error)  # the status line wraps it, so it can be read in full
        else:
            self.box.add_to_history()
            self.action_focus_grid()

    # The line under the search box, the status line, and the text of an empty grid

    def on_completing_input_choices_changed(self) -> None:
        self._update_understood()

    def on_descendant_focus(self) -> None:
        self._update_understood()

    def _update_understood(self) -> None:
        ranking, is_typing = self.grid.listing.ranking, self.focused is self.box
        choices = self.box.choice_line(self.understood.size.width) if is_typing else Content()
        if self._error:
            line = choices or Content.styled(printable(self._error), "$text-warning")
        else:
            chips = Content(" ").join(_chip(part, part in ranking.filters) for part in ranking.understood)
            notes = Content.styled(printable(" ".join(ranking.notes)), MUTED)
            # Choices that are being stepped through, or that are for a filter's value, may take the whole line.
            is_choosing = self.box.is_cycling() or ":" in self.box.value.rpartition(" ")[2]
            fits = chips.cell_length + notes.cell_length < self.understood.size.width
            said = [chips, notes] if fits else [notes, chips]
            parts = [choices] if is_choosing and choices.cell_length > 40 else [*said, choices]
            line = Content(" ").join(part for part in parts if part)
        tip = "" if self.box.value else f"Try names, places, dates, -word, or {' '.join(f'{n}:' for n in FILTERS)}"
        self.understood.update(line or Content.styled(tip, "$foreground 45%"), layout=False)

    def grid_changed(self) -> None:
        listing, photo = self.grid.listing, self.grid.photo
        good, is_ranked = listing.ranking.good, bool(listing.ranking.scores)
        count = counted(good, "match", "matches") if listing.query else counted(good, "photo")
        order = is_ranked and ("best first" if self.sort == "score" else "newest first")
        remarks = join_with_dots(order, f"{listing.seconds * 1000:,.0f} ms")
        summary = Content.assemble(self.selection_label(), (count, "bold"), (f" · {remarks}", MUTED))
        self._offers_people &= not self.grid.shows_cursor
        if self._offers_people:
            summary += Content.styled("   Find people by face: enter, then p", "$text-accent")
        elif len(listing.ranking.tags) == 1:
            summary += Content.styled(f"   Review it: {'' if self.grid.has_focus else 'enter, then '}r", "$text-accent")
        detail = photo and join_with_dots(format_date(photo.taken_at), photo.place, short_path(photo.path))
        self.status.show(summary, detail if detail and self.grid.shows_cursor else "")

    def _why_empty(self) -> Notice:
        if self.session.is_indexing and not self.box.value:
            news = printable(message.text) if (message := self.session.activity.message) else ""
            return [("Indexing", "title"), ("Photos appear as soon as they are searchable.\n", "muted"), (news, "text")]
        if not self._has_answered and self.is_searching:
            return []
        if self._error:
            return [("Photos cannot be shown", "title"), (printable(self._error), "warning")]
        if not self._has_folders:
            return [*_WELCOME, ("" if self.prompt.display else "Press Enter to index a folder.", "warning")]
        advice = "Change the search." if self.box.value else "Press Enter, then i, to index a folder."
        reasons = self.grid.listing.ranking.notes or [advice]
        return [("No photos", "title"), *((printable(reason), "muted") for reason in reasons)]

    # Actions

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_typing = isinstance(self.focused, Input)
        return not (is_typing and action == "focus_box") and super().check_action(action, parameters)

    def action_focus_box(self) -> None:
        self.set_focus(self.box)

    def action_focus_grid(self) -> None:
        self.set_focus(self.grid)

    def action_escape(self) -> None:
        if not self.grid.drop_selection():
            self.action_focus_box()

    def action_back(self) -> None:
        self.box.text = self._earlier.pop() if self._earlier else ""

    def action_sort(self) -> None:
        self.sort = "date" if self.sort == "score" else "score"
        if not self.grid.listing.ranking.scores:
            order = "best" if self.sort == "score" else "newest"
            self.session.activity.note(f"Searches with words will show the {order} first.")
        self.search()

    def action_sidebar(self) -> None:
        self._is_sidebar_chosen, self.sidebar.display = True, not self.sidebar.display
        self.sidebar.follow(self.grid.listing)
        self.set_focus(self.sidebar if self.sidebar.display else self.grid)

    async def action_people(self) -> None:
        from photosearch.tui.people.screen import PeopleScreen

        await self.app.push_screen(PeopleScreen(self.session))

    def action_review(self) -> None:
        from photosearch.tui.tag_review_screen import TagReviewScreen

        def review(tag: str) -> None:
            self.app.push_screen(TagReviewScreen(self.session, tag))

        if len(searched := self.grid.listing.ranking.tags) == 1:
            review(searched[0])
        else:
            self.prompt.ask("Review the tag", review, complete=complete_name(self.all_tags))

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
            self.prompt.ask("Save this search as", self.as_job(save), hint)
        else:
            self.session.activity.fail("There is no search to save. Type one first.")

    def action_index(self) -> None:
        if self.session.is_indexing:
            self.session.activity.fail("A folder is being indexed. Add the next when it is done.")
            return
        pictures = Path.home() / "Pictures"
        self._ask_for_folder(short_path(pictures) if pictures.is_dir() else "")

    def _ask_for_folder(self, value: str) -> None:
        question, hint = "Index the folder", "All folders inside it are included."
        self.prompt.ask(question, partial(self.run_task, self._index), hint, value=value, complete=complete_folder)

    async def _index(self, folder: str) -> None:
        self.session.is_indexing = True
        self.grid.redraw()
        try:
            report = await in_thread(self.library.index, folder)
        except PhotosearchError:
            if not self._has_folders:
                self._ask_for_folder(folder)  # so that a typo can be corrected
            raise
        finally:
            self.session.is_indexing = False
        failed = f" {counted(report.failed, 'file')} could not be read: see `photosearch status --problems`."
        self.session.activity.note(f"Indexed {counted(report.embedded, 'new photo')}.{failed * bool(report.failed)}")
