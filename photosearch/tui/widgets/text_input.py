"""A line of input with completion, and the line below it that shows the choices."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar

from rich.cells import cell_len
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import Input

from photosearch.errors import PhotosearchError
from photosearch.tui.completion import Choice
from photosearch.tui.session import in_thread
from photosearch.user_text import printable


class CompletingInput(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete(1)", "Complete"),
        Binding("shift+tab", "complete(-1)", show=False),
    ]

    class ChoicesChanged(Message):
        """The choices changed."""

    def __init__(self, submit: Callable[[], object], placeholder: str = "") -> None:
        self._spelled: dict[str, str] = {}
        super().__init__(placeholder=placeholder, select_on_focus=False)
        self.cursor_blink = False
        self.submit = submit
        self.complete: Callable[[str], list[Choice]] = lambda text: []
        self.choices: list[Choice] = []
        self._chosen = -1
        self._offered_for: str | None = None

    @property
    def text(self) -> str:
        """The value, with what had to be spelled out (such as an escape code in a file's name) as it really is."""
        text = self.value
        for shown, real in self._spelled.items():
            text = text.replace(shown, real)
        return text

    @text.setter
    def text(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(self.value)

    async def take(self, text: str) -> None:
        self.replace(text, *self.selection)

    async def action_submit(self) -> None:
        self.submit()

    def validate_value(self, value: str) -> str:
        if printable(value) != value:
            self._spelled |= {printable(word): word for word in value.split(" ") if printable(word) != word}
        return printable(value)

    def on_input_changed(self) -> None:
        if not self._is_cycling():
            self.offer()

    def _is_cycling(self) -> bool:
        return len(self.choices) > 1 and self._chosen >= 0 and self.choices[self._chosen][1] == self.text

    def offer(self) -> None:
        self.run_worker(self._offer, group="choices", exclusive=True)  # type: ignore[arg-type]

    async def _offer(self) -> None:
        text = self.text
        choices = []
        with suppress(PhotosearchError, OSError):  # acting on the text will report it
            choices = await in_thread(lambda: self.complete(text))
        if text == self.text and not self._is_cycling():
            self.choices, self._chosen, self._offered_for = choices, -1, text
            self.post_message(self.ChoicesChanged())

    async def action_complete(self, step: int) -> None:
        if self._offered_for != self.text and not self._is_cycling():
            await self._offer()
        if not self.choices:
            self.nothing_to_complete(step)
            return
        self._chosen = (self._chosen + step if self._chosen >= 0 else min(step, 0)) % len(self.choices)
        self.text = self.choices[self._chosen][1]
        self.post_message(self.ChoicesChanged())

    def nothing_to_complete(self, step: int) -> None:
        """Tab was pressed with no choices."""

    def choice_line(self, width: int) -> Content:
        labels = [f" {printable(label)} " for label, _ in self.choices]
        first = 0
        while first < self._chosen and sum(cell_len(each) + 1 for each in labels[first : self._chosen + 1]) > width - 8:
            first += 1
        chips = [
            Content.styled(label, "bold $background on $accent" if number == self._chosen else "$foreground on $panel")
            for number, label in enumerate(labels)
        ]
        return Content(" ").join([Content.styled("tab ▸", "bold $text-accent"), *chips[first:]]) if chips else Content()
