"""The page that `?` shows. Its keys come from the bindings, and its filters from the table of filters."""

from collections.abc import Sequence
from textwrap import wrap
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import ItemGrid, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from photosearch.query.filters import FILTERS
from photosearch.tui.browser.screen import BrowserScreen
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.people.naming import NamingPrompt
from photosearch.tui.people.review import ReviewScreen
from photosearch.tui.people.screen import PeopleScreen
from photosearch.tui.people.wall import FaceWall
from photosearch.tui.photo_screen import PhotoScreen
from photosearch.tui.tag_review_screen import TagReviewScreen
from photosearch.tui.widgets.base import BaseScreen, described_bindings
from photosearch.tui.widgets.bottom_bars import KeyBar

_WIDTH = 52  # the least width of a column; longer help is wrapped to it
_QUERIES = (
    ("dog on a beach", "words, in any language"),
    ("snow in Oslo last year", "with places and dates"),
    ("beach -people", "without a word or a filter"),
    ('"wifi password"', "text in the picture"),
    ("2:dog + snow", "parts with weights"),
)
_BOX = (
    ("tab", "Complete a filter, tag or place"),
    ("↑ ↓", "Earlier searches"),
    ("enter", "Go to the photos"),
    ("esc", "Clear the search"),
)
_MOVES = (("←↓↑→", "Move; so do h j k l"), ("pgup", "A page up; pgdn a page down"), ("g G", "The first or last photo"))
_NAMING = (("enter", "Name this group, and go to the next"), ("tab", "Complete a name, or take the suggested one"))
_MARKS = (
    ("▶ at 1:05", "a video, and its best moment"),
    ("+2", "more files: copies, RAW, Live Photo"),
    ("offline", "its drive is not connected"),
)
_MOUSE = (("click", "move the cursor; twice to view"), ("ctrl+click", "select; so does a right click"))


class HelpScreen(BaseScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,question_mark,f1", "app.pop_screen", "Back"),
        Binding("j", "scroll(1)", show=False),
        Binding("k", "scroll(-1)", show=False),
    ]

    def compose(self) -> ComposeResult:
        with VerticalScroll(), ItemGrid(min_column_width=_WIDTH, stretch_height=False):
            yield _table("What you can search for", _QUERIES)
            yield _table("In the search box", _BOX)
            yield _table("Filters", [(f"{kind.name}:{kind.example}", kind.help) for kind in FILTERS.values()])
            yield _table("In the grid", [*_MOVES, *self._keys(PhotoGrid)])
            yield _table("With a photo or a selection", self._keys(PhotoScreen))
            yield _table("The library", self._keys(BrowserScreen, type(self.app)))
            yield _table("While reviewing a tag", self._keys(TagReviewScreen))
            yield _table("On the People screen", self._keys(FaceWall, PeopleScreen))
            yield _table("While naming groups", [*_NAMING, *self._keys(NamingPrompt)])
            yield _table("While reviewing a person", self._keys(ReviewScreen))
            yield _table("Marks and the mouse", [*_MARKS, *_MOUSE])
        yield KeyBar()

    def _keys(self, *classes: type) -> list[tuple[str, str]]:
        return [(self.app.get_key_display(each), each.tooltip) for each in described_bindings(*classes)]

    def action_scroll(self, step: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=step, animate=False)


def _table(title: str, rows: Sequence[tuple[str, str]]) -> Static:
    indent = max(6, *(len(key) for key, _ in rows)) + 2
    next_line, room = "\n" + " " * indent, max(_WIDTH - indent, 20)
    lines = [Content.assemble((k.ljust(indent), "$text-accent"), next_line.join(wrap(text, room))) for k, text in rows]
    return Static(Content("\n").join([Content.styled(title, "bold $text-primary"), *lines]))
