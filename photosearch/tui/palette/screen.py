"""Our own command palette. Textual's crashes on Page Down with no match, and when two keys close it at once."""

from collections.abc import Iterable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.screen import ModalScreen

from photosearch.tui.widgets.base import BaseScreen, SafeOptionList
from photosearch.tui.widgets.text_input import CompletingInput

_KEY_WIDTH = 10


class PaletteScreen(BaseScreen, ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pop_screen"),
        Binding("down", "move(1)"),
        Binding("up", "move(-1)"),
        Binding("pagedown", "move(10)"),
        Binding("pageup", "move(-10)"),
        Binding("ctrl+c", "app.quit"),
    ]

    def __init__(self, commands: Iterable[SystemCommand]) -> None:
        """Each command's `help` holds its key, which is shown before its title."""
        super().__init__()
        self._commands = list(commands)
        self._found: list[SystemCommand] = []
        self._field, self._list = CompletingInput(self._run, "Type a command"), SafeOptionList()
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        yield VerticalGroup(self._field, self._list)

    def on_mount(self) -> None:
        self.watch(self._field, "value", self._narrow)

    def _narrow(self, typed: str) -> None:
        words = typed.lower().split()
        self._found = [each for each in self._commands if all(word in each.title.lower() for word in words)]
        self._list.set_options(
            Content.assemble((each.help.ljust(_KEY_WIDTH), "bold"), each.title) for each in self._found
        )
        self._list.highlighted = 0

    def action_move(self, step: int) -> None:
        self._list.highlighted = (self._list.highlighted or 0) + step

    def on_option_list_option_selected(self) -> None:
        self._run()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self and self.is_active:
            self.app.pop_screen()

    def _run(self) -> None:
        if self.is_active and self._found:
            self.app.pop_screen()
            self.app.call_next(self._found[self._list.highlighted or 0].callback)
