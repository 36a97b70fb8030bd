"""The application: its themes, how keys and pictures are routed, and polling the library for changes."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import App, SystemCommand
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.theme import Theme
from textual.widget import Widget

from photosearch import client
from photosearch.tui.browser.screen import BrowserScreen
from photosearch.tui.drawing.canvas import Canvas
from photosearch.tui.drawing.pictures import Overlay
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.job_screen import JobScreen, SearchFor
from photosearch.tui.palette.screen import PaletteScreen
from photosearch.tui.photo_screen import PhotoScreen
from photosearch.tui.session import EXPECTED_ERRORS, Session, in_thread
from photosearch.tui.textual_internals import run_key_binding, write_to_terminal
from photosearch.tui.widgets.base import described_bindings
from photosearch.tui.widgets.text_input import CompletingInput

_POLL_SECONDS = 1.0
# Both themes are neutral grey, so that they do not compete with the photos.
_DARK = Theme(
    "darkroom", primary="#6cb2f5", secondary="#6cb2f5", accent="#ffb454", warning="#ffb454", error="#ff6b6b",
    success="#6fd39a", foreground="#e4e4e4", background="#121212", surface="#1c1c1c", panel="#303030", dark=True,
    variables={"footer-key-foreground": "#ffb454", "input-cursor-background": "#ffb454"},
)  # fmt: skip
_LIGHT = Theme(
    "lightbox", primary="#1f6fc5", secondary="#1f6fc5", accent="#d96b00", warning="#c26a00", error="#d03030",
    success="#15925a", foreground="#1c1c1c", background="#ffffff", surface="#eeeeee", panel="#dadada", dark=False,
    variables={"footer-key-foreground": "#b85a00", "input-cursor-background": "#d96b00"},
)  # fmt: skip


class PhotosearchApp(App[None]):
    TITLE = "photosearch"
    CSS_PATH = "photosearch.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "Help", tooltip="Help with keys and searches"),
        Binding("f1", "help", "Help"),
        Binding("ctrl+t", "toggle_theme", "Light or dark", show=False, tooltip="Switch the theme: light or dark"),
        Binding("ctrl+p", "command_palette", "Commands", show=False, priority=True, tooltip="All commands, by name"),
        Binding("q", "quit", "Quit", tooltip="Quit; ctrl+c quits from anywhere"),
        Binding("ctrl+c", "quit", "Quit"),
        Binding("ctrl+q", "quit", "Quit", priority=True),
    ]

    def __init__(self, session: Session, query: str = "") -> None:
        super().__init__()
        self.session, self._query = session, query
        self._overlay = Overlay()
        self._is_polling = self._poll_again = False
        self.register_theme(_DARK)
        self.register_theme(_LIGHT)
        self._theme_file, saved = session.library.home / "cache" / "theme", ""
        with suppress(OSError):
            saved = self._theme_file.read_text("utf-8", "replace")
        self.theme = saved if saved in self.available_themes else (_LIGHT if session.terminal.light else _DARK).name

    def get_default_screen(self) -> Screen[None]:
        self.browser = BrowserScreen(self.session, self._query)
        return self.browser

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, self.on_library_changed)
        self.watch(self, "theme", self._save_theme, init=False)

    def _save_theme(self, name: str) -> None:
        with suppress(OSError):  # the library's folder may be read-only
            self._theme_file.parent.mkdir(mode=0o700, exist_ok=True)
            self._theme_file.write_text(name, "utf-8")

    def on_unmount(self) -> None:
        self.session.activity.quitting.set()

    def on_library_changed(self) -> None:
        self._poll_again = True
        if not self._is_polling:
            self._is_polling = True
            self.run_worker(self._poll_library, group="watch")  # type: ignore[arg-type]

    async def _poll_library(self) -> None:
        session, library = self.session, self.session.library
        while self._poll_again:
            self._poll_again = False
            with suppress(*EXPECTED_ERRORS):  # the next search will report it
                revision = await in_thread(library.revision)
                for screen in self.screen_stack:
                    if isinstance(screen, JobScreen):
                        screen.catch_up(revision)
                session.pending = await in_thread(library.pending)
                session.daemon_runs = await in_thread(client.status, library.home) is not None
        self._is_polling = False
        if isinstance(self.screen, JobScreen):
            self.screen.status.poll()

    def pop_screen(self) -> AwaitComplete:
        """Never pops the last screen: a click on Back can arrive after a key has already closed its screen."""
        return super().pop_screen() if len(self.screen_stack) > 1 else AwaitComplete.nothing()

    def on_search_for(self, message: SearchFor) -> None:
        while self.screen is not self.browser:
            self.pop_screen()
        self.browser.search_for(message.query)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and self.screen_stack:
            await self._handle_input(event)
            return
        if isinstance(event, events.Resize) and self.session.terminal.graphics != "blocks":
            self.session.terminal = self.session.terminal.with_current_cell_size()
            write_to_terminal(self, self._overlay.clear(self.session.terminal))
        await super().on_event(event)

    async def _handle_input(self, event: events.Key | events.Paste) -> None:
        """Handles each key completely before the next, since one key can move the focus.

        Textual would queue a whole burst of keys, as SSH delivers them, for the widget that has the focus at first.
        Then the `d` and `o` of `/dog` would act as commands in the grid, and not go into the search box.
        """
        self.app_focus, self.session.activity.message = True, None  # any key dismisses the status message
        if isinstance(event, events.Paste):
            if isinstance(self.focused, CompletingInput):
                await self.focused.type_text(" ".join(event.text.splitlines()))
        elif isinstance(self.focused, CompletingInput) and event.is_printable:
            await self.focused.type_text(event.character or "")
        else:
            if isinstance(self.screen, JobScreen):
                await self.screen.before_key(event.key)
            await run_key_binding(self, event.key)

    def post_display_hook(self) -> None:
        """Textual calls this after each frame, which is when Sixel and Kitty pictures can be drawn over it."""
        if self.session.terminal.graphics != "blocks" and self.screen_stack:
            canvases = [each for each in self.screen.walk_children(Canvas) if each.region]
            placements = (placement for canvas in canvases for placement in canvas.placements())
            write_to_terminal(self, self._overlay.update(placements, self.session.terminal))

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        """The palette's entries. They include the grid's keys even when the focus is elsewhere."""
        nodes: list[Widget | App[None]] = [screen, *screen.query(PhotoGrid), self]
        for node in nodes:
            for binding in described_bindings(*reversed(type(node).__mro__)):
                if binding.action != "command_palette" and node.check_action(binding.action.partition("(")[0], ()):
                    run = partial(node.run_action, binding.action)
                    yield SystemCommand(binding.tooltip, self.get_key_display(binding), run)
        if isinstance(screen, PhotoScreen):
            from photosearch.tui.palette.library_commands import LibraryCommands

            yield from LibraryCommands(screen).commands()
        clear_history = partial(self.browser.run_job, self.browser.box.clear_history)
        yield SystemCommand("Clear the history of searches", "", clear_history)
        for name in sorted(name for name, theme in self.available_themes.items() if not theme.ansi):
            yield SystemCommand(f"Theme: {name}", "", partial(setattr, self, "theme", name))

    def get_key_display(self, binding: Binding) -> str:
        if binding.action == "quit" and binding.key == "ctrl+q" and not isinstance(self.focused, CompletingInput):
            return "q" if self.screen is self.browser else "^q"
        is_spelled_out = binding.key in ("enter", "backspace", "ctrl+t", "ctrl+p", "ctrl+e", "ctrl+x", "ctrl+z")
        return binding.key if is_spelled_out else super().get_key_display(binding)

    def action_toggle_theme(self) -> None:
        self.theme = (_LIGHT if self.current_theme.dark else _DARK).name

    async def action_command_palette(self) -> None:  # type: ignore[override]
        """Like every action that opens a screen, it waits until that is mounted, so that the next key reaches it."""
        if not isinstance(self.screen, PaletteScreen):
            await self.push_screen(PaletteScreen(self.get_system_commands(self.screen)))

    async def action_help(self) -> None:
        from photosearch.tui.help_screen import HelpScreen

        await self.push_screen(HelpScreen())
