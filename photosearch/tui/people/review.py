"""Asks about a person's least certain faces, one by one."""

from array import array
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content

from photosearch.records import Face, Ranking
from photosearch.tui.drawing.pictures import Picture, paint
from photosearch.tui.formatting import MUTED
from photosearch.tui.people.changing import ChangingScreen
from photosearch.tui.people.gallery import Box, Gallery
from photosearch.tui.people.portraits import Portraits
from photosearch.tui.session import Session
from photosearch.user_text import printable

_ALL, _TYPICAL = 10**6, 16


class ReviewScreen(ChangingScreen[tuple[list[Face], list[Face]]]):
    AUTO_FOCUS = ""
    VERTICAL_BREAKPOINTS = [(0, "-low"), (34, "-high")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "app.pop_screen", "Back"),
        Binding("y", "answer(True)", "Yes", tooltip="Yes, it is this person"),
        Binding("n", "answer(False)", "No", tooltip="No, it is someone else"),
        Binding("space,right,down", "skip", "Skip", tooltip="Skip this face"),
        Binding("u", "undo", "Undo", tooltip="Undo the last answer"),
    ]

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session)
        self._person, self._portraits = name, Portraits(session)
        self.queue: list[Face] = []  # the first is on the screen
        self._typical: list[Face] = []
        self._skipped: set[int] = set()
        self._pushed_away: Face | None = None
        self._face, self._photo = Gallery(session, is_single=True), Gallery(session, is_single=True, id="photo")
        self._known = Gallery(session, id="typical")

    def compose(self) -> ComposeResult:
        yield Container(self._face, self._photo, self._known)
        yield from self.bottom_widgets

    def read(self) -> tuple[list[Face], list[Face]]:
        self.session.after_jobs().result()  # the name may have been given just now
        return self.people.faces(self._person, _ALL, doubtful=True), self.people.faces(self._person, _TYPICAL)

    def show(self, found: tuple[list[Face], list[Face]]) -> None:
        """The face on the screen stays, even if a correction has pushed it away: a key may be on its way for it."""
        doubtful, self._typical = found
        current = self.queue[:1]
        left_out = self._skipped | {face.id for face in current}
        self.queue = current + [face for face in doubtful if face.id not in left_out]
        self._pushed_away = next((face for face in current if face.id not in {each.id for each in doubtful}), None)
        self._show_first()

    def _show_first(self) -> None:
        face, name = self.queue[0] if self.queue else None, self._person
        typical = [each for each in self._typical if not face or each.id != face.id]
        if face:
            self._face.show(face.id, partial(self._faces, [face]), f"Is this {name}?", "y or n")
            self._photo.show(face.id, partial(self._whole_photo, face), "The photo")
        else:
            self._face.show(None, lambda boxes: [], "Nothing is left to review", "esc")
            self._photo.show(None, lambda boxes: [])
        self._known.show([each.id for each in typical], partial(self._faces, typical), name, "typical faces")
        summary = Content.assemble((printable(name), "bold"), (f" · {len(self.queue):,} left to review", MUTED))
        self.status.show(summary, "This face has lost the name already." * bool(face and face == self._pushed_away))

    def _faces(self, faces: Sequence[Face], boxes: Sequence[Box]) -> list[Picture | None]:
        return [self._portraits.painted(face, box) for face, box in zip(faces, boxes, strict=False)]

    def _whole_photo(self, face: Face, boxes: Sequence[Box]) -> list[Picture | None]:
        terminal, (columns, rows) = self.session.terminal, boxes[0]
        side = min(columns * terminal.pixels_per_cell[0], rows * terminal.pixels_per_cell[1])
        photos = self.library.photos(Ranking(array("q", [face.photo_id])))
        return [paint(image, terminal, columns, rows) for each in photos if (image := self.library.picture(each, side))]

    def action_answer(self, is_them: bool) -> None:
        if self.queue:
            face, name = self.queue.pop(0), self._person
            work = partial(self.people.confirm if is_them else self.people.reject, name, face)
            done = f"Confirmed a face as “{name}”" if is_them else f"Took “{name}” off a face"
            self.change(done, work, partial(self._put_back, face))
            self._show_first()

    def _put_back(self, face: Face) -> None:
        self.queue = [face, *(each for each in self.queue if each.id != face.id)]
        self._pushed_away = None
        self._show_first()

    def action_skip(self) -> None:
        if self.queue:
            self._skipped.add(self.queue.pop(0).id)
            self._show_first()

    def action_undo(self) -> None:
        if self.steps:
            super().action_undo()
        else:
            self.session.activity.note("No answer is left to undo.")
