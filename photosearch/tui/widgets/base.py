"""Base classes that work around bugs in Textual, and the list of key bindings for the help and the palette."""

from textual import events
from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import OptionList


class BaseScreen(Screen[None]):
    def on_resize(self, event: events.Resize) -> None:
        """Drops outdated sizes. Each layout posts its size again, so two queued sizes would alternate for ever."""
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


class SafeOptionList(OptionList):
    def on_click(self, event: events.Click) -> None:
        """Ignores a click on an option that no longer exists, because the list has just been replaced."""
        if event.style.meta.get("option", 0) >= self.option_count:
            event.prevent_default()
