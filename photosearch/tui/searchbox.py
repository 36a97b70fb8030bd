"""The search box, with its history."""

from __future__ import annotations

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from photosearch.tui.field import Field
from photosearch.tui.history import History


class SearchBox(Field):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Photos"),
        Binding("up", "recall(-1)", "History"),
        Binding("down", "recall(1)", show=False),
        Binding("escape", "clear", "Clear"),
    ]

    def __init__(self, history: History) -> None:
        super().__init__("Describe a photo, such as: sunset in Lisbon last summer")
        self.history = history
        self._recalled: list[str] = []  # while browsing: the history, then what was being typed
        self._position = 0

    async def on_key(self, event: events.Key) -> None:
        if event.key == "question_mark" and not self.value:
            event.stop().prevent_default()
            await self.run_action("app.help")

    def nothing_to_complete(self, step: int) -> None:
        (self.screen.focus_next if step > 0 else self.screen.focus_previous)()

    async def action_recall(self, step: int) -> None:
        if not self._recalled or self._recalled[self._position] != self.value:
            self._recalled = [entry for entry in self.history.entries() if entry != self.value.strip()] + [self.value]
            self._position = len(self._recalled) - 1
        if self._position + step == len(self._recalled):
            await self.action_submit()
        else:
            self._position = max(0, self._position + step)
            self.text = self._recalled[self._position]

    async def action_clear(self) -> None:
        if self.value:
            self.text = ""
        else:
            await self.action_submit()

    def on_blur(self) -> None:
        self._recalled = []
