"""The search box, with its history."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType

from photosearch.tui.history import History
from photosearch.tui.widgets.text_input import CompletingInput


class SearchBox(CompletingInput):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Photos"),
        Binding("up", "recall(-1)", "History"),
        Binding("down", "recall(1)", show=False),
        Binding("escape", "clear", "Clear"),
    ]

    def __init__(self, submit: Callable[[], object], history: History) -> None:
        super().__init__(submit, "Describe a photo, such as: sunset in Lisbon last summer")
        self.history = history
        self._recalled: list[str] = []  # while browsing: the history, then what was being typed
        self._position = 0

    async def take(self, text: str) -> None:
        if text == "?" and not self.value:
            await self.run_action("app.help")
        else:
            await super().take(text)

    def nothing_to_complete(self, step: int) -> None:
        (self.screen.focus_next if step > 0 else self.screen.focus_previous)()

    def action_recall(self, step: int) -> None:
        if not self._recalled or self._recalled[self._position] != self.value:
            self._recalled = [entry for entry in self.history.entries() if entry != self.value.strip()] + [self.value]
            self._position = len(self._recalled) - 1
        if self._position + step == len(self._recalled):
            self.submit()
        else:
            self._position = max(0, self._position + step)
            self.text = self._recalled[self._position]

    def action_clear(self) -> None:
        if self.value:
            self.text = ""
        else:
            self.submit()

    def on_blur(self) -> None:
        self._recalled = []
