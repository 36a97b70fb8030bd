"""The application: its screens, its themes, and the watch on the library."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import App, SystemCommand
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widget import Widget

from photosearch import client
from photosearch.errors import PhotosearchError
from photosearch.tui import themes
from photosearch.tui.browser.screen import BrowserScreen
from photosearch.tui.drawing.canvas import Canvas
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.overlay import Overlay
from photosearch.tui.palette.screen import PaletteScreen
from photosearch.tui.photo_screen import PhotoScreen, SearchFor
from photosearch.tui.session import Session, in_thread
from photosearch.tui.textual_internals import disable_tooltips_and_toasts, run_key_binding, write_to_terminal
from photosearch.tui.widgets.base import described_bindings
from photosearch.tui.widgets.text_input import CompletingInput

_WATCH_SECONDS = 1.0


class PhotosearchApp(App[None]):
    TITLE = "photosearch"
    CSS_PATH = "photosearch.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "Help", tooltip="Help with keys and searches"),
        Binding("f1", "help", "Help"),
        Binding("ctrl+t", "toggle_theme", "Light or dark", show=False, tooltip="Switch the theme: light or dark"),
        Binding("ctrl+p", "command_palette", "Commands", show=False, priority=True, tooltip="All commands, by name"),
        Binding("q", "quit", "Quit", tooltip="Quit; ctrl+c does anywhere"),
        Binding("ctrl+c", "quit", "Quit"),
        Binding("ctrl+q", "quit", "Quit", priority=True),
    ]

    def __init__(self, session: Session, query: str = "") -> None:
        super().__init__()
        self.session, self._query = session, query
        self._overlay = Overlay()
        self._is_looking = self._look_again = False
        # A tooltip or a toast would wipe out the Sixel pictures under it.
        disable_tooltips_and_toasts(self)
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        usual, chosen = themes.LIGHT if session.terminal.light else themes.DARK, themes.remembered(session.library.home)
        self.theme = chosen if chosen in self.available_themes else usual.name

    def get_default_screen(self) -> Screen[None]:
        self.browser = BrowserScreen(self.session, self._query)
        return self.browser

    def on_mount(self) -> None:
        self.set_interval(_WATCH_SECONDS, self.on_library_changed)
        self.watch(self, "theme", lambda name: themes.remember(self.session.library.home, name), init=False)

    def on_unmount(self) -> None:
        self.session.activity.quitting.set()

    def on_library_changed(self) -> None:
        self._look_again = True
        if not self._is_looking:
            self._is_looking = True
            self.run_worker(self._look, group="watch")  # type: ignore[arg-type]

    async def _look(self) -> None:
        session, library = self.session, self.session.library
        while self._look_again:
            self._look_again = False
            with suppress(PhotosearchError, OSError):  # the next search will report it
                self.browser.catch_up(await in_thread(library.revision))
                session.pending = await in_thread(library.pending)
                session.daemon_runs = await in_thread(partial(client.status, library.home)) is not None
        self._is_looking = False
        if isinstance(self.screen, PhotoScreen):
            self.screen.status.look()

    def pop_screen(self) -> AwaitComplete:
        """A click on Back may still be on its way when a key has already closed that screen."""
        return super().pop_screen() if len(self.screen_stack) > 1 else AwaitComplete.nothing()

    def on_search_for(self, message: SearchFor) -> None:
        while self.screen is not self.browser:
            self.pop_screen()
        self.browser.search_for(message.query)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and self.screen_stack:
            await self._take(event)
            return
        if isinstance(event, events.Resize) and self.session.terminal.graphics != "blocks":
            self.session.terminal = self.session.terminal.measured()
            write_to_terminal(self, self._overlay.clear(self.session.terminal))
        await super().on_event(event)

    async def _take(self, event: events.Key | events.Paste) -> None:
        """Textual would queue it for the widget in focus, though a key still in that queue may move the focus.

        Then `/dog`, arriving in one burst over SSH, would show duplicates and open a viewer.
        """
        self.app_focus, self.session.activity.message = True, None  # the message has been seen
        if isinstance(event, events.Paste):
            if isinstance(self.focused, CompletingInput):
                await self.focused.take(" ".join(event.text.splitlines()))
        elif isinstance(self.focused, CompletingInput) and event.is_printable:
            await self.focused.take(event.character or "")
        else:
            await run_key_binding(self, event.key)

    def post_display_hook(self) -> None:
        if self.session.terminal.graphics != "blocks" and self.screen_stack:
            canvases = [each for each in self.screen.walk_children(Canvas) if each.region]
            placements = (placement for canvas in canvases for placement in canvas.placements())
            write_to_terminal(self, self._overlay.update(placements, self.session.terminal))

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        """Every described key of the screen, wherever its focus is."""
        nodes: list[Widget | App[None]] = [screen, *screen.query(PhotoGrid), self]
        for node in nodes:
            for binding in described_bindings(*reversed(type(node).__mro__)):
                if binding.action != "command_palette" and node.check_action(binding.action.partition("(")[0], ()):
                    run = partial(node.run_action, binding.action)
                    yield SystemCommand(binding.tooltip, self.get_key_display(binding), run)
        if isinstance(screen, PhotoScreen):
            from photosearch.tui.palette.library_commands import LibraryCommands

            yield from LibraryCommands(screen).commands()
        yield SystemCommand("Clear the history of searches", "", self.browser.box.history.clear)
        for name in sorted(name for name, theme in self.available_themes.items() if not theme.ansi):
            yield SystemCommand(f"Theme: {name}", "", partial(setattr, self, "theme", name))

    def get_key_display(self, binding: Binding) -> str:
        if binding.action == "quit" and binding.key == "ctrl+q" and not isinstance(self.focused, CompletingInput):
            return "q" if self.screen is self.browser else "^q"
        return (
            binding.key
            if binding.key in ("enter", "backspace", "ctrl+t", "ctrl+p")
            else super().get_key_display(binding)
        )

    def action_toggle_theme(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    async def action_command_palette(self) -> None:  # type: ignore[override]
        """A screen is awaited, so that the next key finds it whole."""
        if not isinstance(self.screen, PaletteScreen):
            await self.push_screen(PaletteScreen(self.get_system_commands(self.screen)))

    async def action_help(self) -> None:
        from photosearch.tui.help_screen import HelpScreen

        await self.push_screen(HelpScreen())
