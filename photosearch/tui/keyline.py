"""The footer of keys, which in a narrow window keeps Help and Quit and gives up others."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.widgets import Footer

from photosearch.tui.textual_internals import FooterKey

_FIRST = ("app.pop_screen", "submit", "view")
_LAST = ("help", "quit")
_SPARE = ("sort", "copy_files", "sidebar", "facts", "open", "select", "like")  # the first to go comes first


class KeyBar(Footer):
    _width = 0

    def __init__(self) -> None:
        super().__init__(show_command_palette=False, compact=True)

    def compose(self) -> ComposeResult:
        keys = [key for key in super().compose() if isinstance(key, FooterKey)]
        keys.sort(key=lambda key: (key.action not in _FIRST, key.action in _LAST, key.action == "quit"))
        self._width = self.app.size.width
        for action in _SPARE:
            if sum(len(key.key_display + key.description) + 3 for key in keys) > self._width:
                keys = [key for key in keys if key.action != action]
        yield from keys

    def on_resize(self) -> None:
        if self._width not in (0, self.app.size.width):
            self.refresh(recompose=True)
