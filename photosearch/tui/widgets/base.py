"""The base of every screen."""

from __future__ import annotations

from textual import events
from textual.binding import Binding
from textual.screen import Screen


class BaseScreen(Screen[None]):
    def on_resize(self, event: events.Resize) -> None:
        """Each layout posts its size again, so two sizes in the queue of a busy screen would take turns for ever."""
        if event.size != self.app.size:
            event.stop().prevent_default()


def described_bindings(*classes: type) -> list[Binding]:
    """The bindings that have a tooltip, each with its first key. A later class overrides an earlier one's key."""
    by_key = {each.key: each for cls in classes for each in Binding.make_bindings(vars(cls).get("BINDINGS", ()))}
    by_action: dict[str, Binding] = {}
    for binding in by_key.values():
        if binding.tooltip:
            by_action.setdefault(binding.action, binding)
    return list(by_action.values())
