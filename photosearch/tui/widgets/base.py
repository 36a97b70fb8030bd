"""The base of every screen."""

from __future__ import annotations

from textual import events
from textual.screen import Screen


class BaseScreen(Screen[None]):
    def on_resize(self, event: events.Resize) -> None:
        """Each layout posts its size again, so two sizes in the queue of a busy screen would take turns for ever."""
        if event.size != self.app.size:
            event.stop().prevent_default()
