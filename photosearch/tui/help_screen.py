"""The page that `?` shows. Its keys come from the bindings themselves."""

from collections.abc import Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import ItemGrid, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from photosearch.tui.browser.screen import BrowserScreen
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.photo_screen import PhotoScreen
from photosearch.tui.widgets.base import BaseScreen, described_bindings
from photosearch.tui.widgets.bottom_bars import KeyBar

_QUERIES = (
    ("dog on a beach", "words, in any language"),
    ("snow in Oslo last year", "with places and dates"),
    ("beach -people", "leaving something out"),
    ('"wifi password"', "text in the picture"),
    ("like:~/cat.jpg", "like a picture"),
    ("2:dog + snow", "parts with weights"),
    ("date:2019-03..2019-06", "a day, month or range"),
    ("tag:dog -tag:cat", "also place: camera:"),
    ("type:video rating:4..", "and folder: name: saved:"),
)
_BOX = (
    ("tab", "Complete a filter, tag or place"),
    ("↑ ↓", "Earlier searches"),
    ("enter", "Go to the photos"),
    ("esc", "Clear the search"),
)
_MOVES = (("←↓↑→", "Move; h j k l do too"), ("pgup", "A page up; pgdn a page down"), ("g G", "The first or last photo"))
_MARKS = (
    ("▶ at 1:05", "a video, and its best moment"),
    ("+2", "more files: copies, RAW, Live Photo"),
    ("offline", "its drive is not connected"),
)
_MOUSE = (("click", "move the cursor; twice to view"), ("ctrl+click", "select; a right click does too"))


class HelpScreen(BaseScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,question_mark,f1", "app.pop_screen", "Back"),
        Binding("j", "scroll(1)", show=False),
        Binding("k", "scroll(-1)", show=False),
    ]

    def compose(self) -> ComposeResult:
        with VerticalScroll(), ItemGrid(min_column_width=52, stretch_height=False):
            yield _table("What you can search for", _QUERIES)
            yield _table("In the grid", [*_MOVES, *self._keys(PhotoGrid)])
            yield _table("With a photo or a selection", self._keys(PhotoScreen))
            yield _table("In the search box", _BOX)
            yield _table("The library", self._keys(BrowserScreen, type(self.app)))
            yield _table("Marks and the mouse", [*_MARKS, *_MOUSE])
        yield KeyBar()

    def _keys(self, *classes: type) -> list[tuple[str, str]]:
        return [(self.app.get_key_display(each), each.tooltip) for each in described_bindings(*classes)]

    def action_scroll(self, step: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=step, animate=False)


def _table(title: str, rows: Iterable[tuple[str, str]]) -> Static:
    rows = list(rows)
    width = max(6, *(len(key) for key, _ in rows))
    lines = [Content.assemble((key.ljust(width + 2), "$text-accent"), text) for key, text in rows]
    return Static(Content("\n").join([Content.styled(title, "bold $text-primary"), *lines]))
