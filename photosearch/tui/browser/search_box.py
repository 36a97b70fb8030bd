"""The search box, and its history of searches."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType

from photosearch.tui.widgets.text_input import CompletingInput

_HISTORY_LENGTH = 500


class SearchBox(CompletingInput):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Photos"),
        Binding("up", "recall(-1)", "History"),
        Binding("down", "recall(1)", show=False),
        Binding("escape", "clear", "Clear"),
    ]

    def __init__(self, submit: Callable[[], object], home: Path) -> None:
        super().__init__(submit, "Describe a photo, such as: sunset in Lisbon last summer")
        self._history_file = home / "history"  # only its owner can read it
        self._recalled: list[str] = []  # while stepping through the history: its entries, then the typed text
        self._position = 0

    async def type_text(self, text: str) -> None:
        if text == "?" and not self.value:
            await self.run_action("app.help")
        else:
            await super().type_text(text)

    def nothing_to_complete(self, step: int) -> None:
        (self.screen.focus_next if step > 0 else self.screen.focus_previous)()

    def action_recall(self, step: int) -> None:
        if not self._recalled or self._recalled[self._position] != self.value:
            self._recalled = [entry for entry in self._history() if entry != self.value.strip()] + [self.value]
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

    def _history(self) -> list[str]:
        """Oldest first. It is read each time, since another window may have added searches."""
        with suppress(OSError):
            return [line for line in self._history_file.read_text("utf-8", "replace").split("\n") if line]
        return []

    def add_to_history(self) -> None:
        if query := self.value.strip():
            entries = [*(entry for entry in self._history() if entry != query), query][-_HISTORY_LENGTH:]
            # A failure to save is ignored, so that a library on a read-only disk can still be searched.
            with suppress(OSError), open(self._history_file, "wb", opener=partial(os.open, mode=0o600)) as file:
                file.write("".join(f"{entry}\n" for entry in entries).encode())

    def clear_history(self) -> str:
        self._history_file.unlink(missing_ok=True)
        return "Cleared the history of searches."
