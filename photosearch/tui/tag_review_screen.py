"""Reviews one tag: the model's guesses, the least certain first, and below them the photos that the user has tagged."""

import asyncio
from array import array
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from photosearch.records import Photo, Ranking
from photosearch.tui.detail_screen import DetailScreen
from photosearch.tui.drawing.canvas import Notice
from photosearch.tui.formatting import MUTED, short_path
from photosearch.tui.grid.listing import Listing, Section
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.photo_screen import PhotoScreen
from photosearch.tui.session import EXPECTED_ERRORS, Session, in_thread
from photosearch.user_text import counted, printable

_ANSWERS: list[BindingType] = [
    Binding("y", "answer(True)", "Yes", tooltip="Yes, it has this tag"),
    Binding("n", "answer(False)", "No", tooltip="No, take the tag off"),
    Binding("u", "undo", "Undo", tooltip="Undo the last answer"),
]


@dataclass(frozen=True)
class _ReviewListing(Listing):
    guesses: dict[int, float] = field(default_factory=dict)  # the confidence of each, by photo id
    own: tuple[int, ...] = ()

    @classmethod
    def of(cls, tag: str, guesses: dict[int, float], own: tuple[int, ...]) -> "_ReviewListing":
        ids = array("q", [*guesses, *own])
        sections = (
            Section(f"Is this {printable(tag)}?", len(guesses), "the model's guesses, the least certain first"),
            Section("Tagged by you", len(own), counted(len(own), "photo")),
        )
        ranking = Ranking(ids, good=len(guesses), tags=(tag,))
        return cls(ranking, tuple(each for each in sections if each.count), guesses=guesses, own=own)

    def caption(self, photo: Photo, index: int, width: int) -> list[tuple[str, str]]:
        confidence = self.guesses.get(self.ranking.ids[index])
        return [(photo.path.name, "✓" if confidence is None else f"{min(confidence, 0.99):.0%}")]


class TagReviewScreen(PhotoScreen):
    """An answer shows at once. Once it is saved, the model has learned from it, and the guesses are read again."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "back", "Back"), *_ANSWERS]

    def __init__(self, session: Session, tag: str) -> None:
        super().__init__(session, PhotoGrid(session))
        self._tag, self._shown = tag, _ReviewListing()
        self._asked = self._saved = 0  # answers
        self._read_at: int | None = None  # the library's revision, unless the screen may differ from that
        self._notice: Notice = []  # for an empty grid
        self._undone: int | None = None  # the photo to go back to
        self._is_parked = False  # the cursor had to leave its section, and only y or n has been pressed since
        self._showing = asyncio.Lock()
        self.grid.empty_notice = lambda: self._notice

    def compose(self) -> ComposeResult:
        yield self.grid
        yield from self.bottom_widgets

    def on_mount(self) -> None:
        self.catch_up(-1)

    def catch_up(self, revision: int) -> None:
        if self._asked == self._saved and revision != self._read_at:
            self.run_worker(self._read, group="read", exclusive=True)  # type: ignore[arg-type]

    async def _read(self) -> None:
        asked = self._asked
        try:
            revision = await in_thread(self.library.revision)
            guesses, own = await in_thread(self.library.tags.review, self._tag)
            async with self._showing:
                if asked == self._asked:  # otherwise it lacks an answer that is on the screen already
                    self._notice = [("No photo has this tag", "title")]
                    had_guesses = bool(self._shown.guesses)
                    await self._show(self._with_cursor_kept(guesses, own), own)
                    self._read_at = revision
                    if self._undone in guesses.keys() | own:
                        self.grid.go_to(self._shown.ranking.ids.index(self._undone))
                    elif self._is_parked and guesses and not had_guesses:
                        self.grid.go_to(0)
                    self._undone, self._is_parked = None, self._is_parked and (had_guesses or not guesses)
        except EXPECTED_ERRORS as error:
            self.session.activity.fail(str(error))
            self._notice = [(printable(str(error)), "warning")]
            self.grid.redraw()

    def _with_cursor_kept(self, guesses: dict[int, float], own: tuple[int, ...]) -> dict[int, float]:
        """Skipped photos stay before the cursor. The one under it stays in any case: a key may be on its way for it."""
        before = self._shown.guesses
        passed = [*before][: self.grid.cursor + 1] if self.grid.cursor < len(before) else []
        kept: dict[int, float] = {
            id: before[id] for id in passed if id in guesses or (id == passed[-1] and id not in own)
        }
        if self._undone is not None and self._undone in guesses:  # it comes back before the one that followed it
            kept = {id: kept[id] for id in passed[:-1] if id in kept} | {self._undone: 0.0} | kept
        return kept | guesses

    async def _show(self, guesses: dict[int, float], own: tuple[int, ...]) -> None:
        listing = _ReviewListing.of(self._tag, guesses, own)
        await self.grid.show(listing, in_place=bool(self._shown))
        self._shown = listing
        self.refresh_bindings()

    def summary(self) -> Content:
        left = self.grid.listing.ranking.good
        counts = f" · {counted(left, 'guess', 'guesses')} · {len(self.grid.listing) - left:,} by you"
        return Content.assemble(self.selection_label(), (printable(self._tag), "bold"), (counts, MUTED))

    async def before_key(self, key: str) -> None:
        self._is_parked &= key in ("y", "n")

    def grid_changed(self) -> None:
        self.status.show(self.summary(), short_path(self.grid.photo.path) if self.grid.photo else "")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return super().check_action("add_tag" if action == "answer" else action, parameters)

    def action_back(self) -> None:
        if not self.grid.drop_selection():
            self.app.pop_screen()

    async def action_undo(self) -> None:  # type: ignore[override]
        """Later keys wait until the photo is back under the cursor, since the next answer is probably about it."""
        super().action_undo()
        await in_thread(self.session.after_jobs().result)
        await self._read()

    async def action_view(self) -> None:
        await self.app.push_screen(_CloseUp(self))

    async def action_answer(self, is_right: bool) -> None:
        async with self._showing:
            if self._is_parked and not self.grid.selected:  # one key too many must not take off a tag of the user's
                self.session.activity.note("That was the last one. To answer for another photo, move to it first.")
                return
            shown, indexes = self._shown, self.target_indexes()
            ids = [shown.ranking.ids[index] for index in indexes]
            self._save(is_right, ids[0])
            answered = set(ids)
            guesses = {id: confidence for id, confidence in shown.guesses.items() if id not in answered}
            own = (*ids * is_right, *(id for id in shown.own if id not in answered))
            # The grid keeps the cursor on its photo, so put it on the one that comes next.
            others = [index for index in range(len(shown)) if shown.ranking.ids[index] not in answered]
            count, was_guess = len(shown.guesses), indexes[0] < len(shown.guesses)
            fellows = [index for index in others if (index < count) == was_guess]
            later = [index for index in fellows if index > indexes[0]]
            self.grid.cursor, self.grid.selected = (later or fellows or others or [0])[0], set()
            await self._show(guesses, own)
            self._is_parked = not fellows

    def _save(self, is_right: bool, first: int) -> None:
        (targets, what), tags, tag = self.targets(), self.library.tags, self._tag

        def undo(revert: partial[None]) -> None:
            revert()
            self._undone = first

        def save() -> str:
            try:
                token = (tags.add if is_right else tags.remove)(tag, targets())
            finally:
                self._saved, self._read_at = self._saved + 1, None
            done = f"Tagged {what} as “{tag}”" if is_right else f"Took “{tag}” off {what}"
            return self.undoable(done, partial(undo, partial(tags.undo, token)))

        self._asked += 1
        self.run_job(save, "Learning")


class _CloseUp(DetailScreen):
    """One photo of the review, large, with the same keys."""

    BINDINGS: ClassVar[list[BindingType]] = _ANSWERS

    def __init__(self, review: TagReviewScreen) -> None:
        super().__init__(review.session, review.grid)
        self._review = review

    async def before_key(self, key: str) -> None:
        await self._review.before_key(key)

    async def action_undo(self) -> None:  # type: ignore[override]
        await self._review.action_undo()

    async def action_answer(self, is_right: bool) -> None:
        if self.grid.listing:
            self.grid.selected = set()  # here a key is about the photo on the screen alone
            await self._review.action_answer(is_right)

    def grid_changed(self) -> None:
        super().grid_changed()
        self.status.show(self._review.summary())
