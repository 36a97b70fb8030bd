"""A list whose options may be replaced at any moment."""

from __future__ import annotations

from textual import events
from textual.widgets import OptionList


class SafeOptionList(OptionList):
    def on_click(self, event: events.Click) -> None:
        if event.style.meta.get("option", 0) >= self.option_count:  # it was aimed at an earlier, longer list
            event.prevent_default()
