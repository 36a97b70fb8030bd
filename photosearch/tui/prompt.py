"""Asks for one line at the bottom of the screen, so that the photos in question stay in view."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from photosearch.tui.completion import Choice
from photosearch.tui.widgets.text_input import CompletingInput
from photosearch.user_text import printable


class _Answer(CompletingInput):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "OK")]


class Prompt(VerticalGroup):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", "Cancel")]

    def __init__(self) -> None:
        super().__init__()
        self._field, self._below = _Answer(self._submit), Static()
        self._then: Callable[[str], object] = str
        self._hint = self._default = ""
        self._came_from: Widget | None = None
        self.display = False

    def compose(self) -> ComposeResult:
        yield self._field
        yield self._below

    def ask(
        self,
        question: str,
        then: Callable[[str], object],
        *,
        value: str = "",
        hint: str = "",
        default: str = "",
        complete: Callable[[str], list[Choice]] = lambda text: [],
    ) -> None:
        """Calls `then` with the answer, or with `default` if the user gives none and there is one."""
        self._came_from = self._came_from if self.display else self.screen.focused
        self._then, self._hint, self.display = then, hint, True
        self._default, self._field.placeholder = default, printable(default)
        self.border_title = Content(printable(question))
        self._field.complete, self._field.choices, self._field.text = complete, [], value
        self._field.offer()
        self.screen.set_focus(self._field)

    def on_completing_input_choices_changed(self, event: CompletingInput.ChoicesChanged) -> None:
        event.stop()
        line = self._field.choice_line(self.screen.size.width - 4)
        self._below.update(line or Content(self._hint), layout=False)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()

    def _submit(self) -> None:
        self.action_cancel()
        if answer := self._field.text.strip() or self._default:
            self._then(answer)

    def on_descendant_blur(self) -> None:
        if self.app.app_focus and self.screen.focused is not self._field:
            self.display = False

    def action_cancel(self) -> None:
        self.screen.set_focus(self._came_from)
        self.display = False
