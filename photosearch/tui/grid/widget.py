"""The grid's response to keys and the mouse: moving the cursor, scrolling, zooming and selecting."""

import time
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from photosearch.tui.grid.layout import NARROWEST
from photosearch.tui.grid.view import GridView

_REPEAT_SECONDS = 0.3


class PhotoGrid(GridView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "screen.view", "View", tooltip="View the photo and its details"),
        Binding("space", "select", "Select", tooltip="Select or unselect the photo"),
        Binding("v", "select_range", "Select a range", show=False, tooltip="Select up to the cursor"),
        Binding("a,ctrl+a", "select_all", "Select all", show=False, tooltip="Select all good matches"),
        Binding("plus,equals_sign", "zoom(1)", "Zoom in", show=False, tooltip="Larger thumbnails"),
        Binding("minus", "zoom(-1)", "Zoom out", show=False, tooltip="Smaller thumbnails"),
        Binding("right_square_bracket", "section(1)", "Next", show=False, tooltip="Next month or section"),
        Binding("left_square_bracket", "section(-1)", "Previous", show=False, tooltip="Previous month or section"),
        Binding("left,h", "step(-1)", show=False),
        Binding("right,l", "step(1)", show=False),
        Binding("up", "up", show=False),
        Binding("k", "rows(-1)", show=False),
        Binding("down,j", "rows(1)", show=False),
        Binding("pageup,ctrl+u", "page(-1)", show=False),
        Binding("pagedown,ctrl+d", "page(1)", show=False),
        Binding("home,g", "first", show=False),
        Binding("end,G", "last", show=False),
    ]

    _went_up_at = 0.0
    _anchor = 0  # where a range selection starts
    _clicked = False  # whether the last click was on a photo

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.listing) or action == "up"

    def on_focus(self) -> None:
        self.shows_cursor = True
        self.changed()

    def on_blur(self) -> None:
        self.changed()

    def go_to(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.listing) - 1))
        row = self.plan.locate(self.cursor)[0]
        self.top = min(max(self.top, self.plan.top_for(row, self.size.height)), row)
        self.changed()

    def scroll_rows_to(self, top: int) -> None:
        """The cursor stays in view, so that no key acts on a photo that cannot be seen."""
        if self.listing:
            self.top, self.shows_cursor = max(0, min(top, self.last_top)), True
            row, column = self.plan.locate(self.cursor)
            self.go_to(self.plan.index_at(max(self.top, min(row, self.top + self._whole_rows() - 1)), column))

    def _whole_rows(self) -> int:
        height = self.size.height
        return max(1, sum(y + self.plan.row_height <= height for y, _ in self.plan.page(self.top, height)))

    def action_step(self, step: int) -> None:
        self.go_to(self.cursor + step)

    def action_rows(self, step: int) -> None:
        row, column = self.plan.locate(self.cursor)
        self.go_to(self.plan.index_at(row + step, column))

    async def action_up(self) -> None:
        """From the first row it goes to the search box, unless the key is held: there it would recall old searches."""
        before, self._went_up_at = self._went_up_at, time.monotonic()
        if self.listing and self.plan.locate(self.cursor)[0]:
            self.action_rows(-1)
        elif self._went_up_at - before > _REPEAT_SECONDS:
            await self.run_action("screen.focus_box")

    def action_page(self, step: int) -> None:
        (row, column), rows = self.plan.locate(self.cursor), step * self._whole_rows()
        self.top = max(0, min(self.top + rows, self.last_top))
        self.go_to(self.plan.index_at(row + rows, column))

    def action_first(self) -> None:
        self.go_to(0)

    def action_last(self) -> None:
        self.go_to(len(self.listing))

    def action_section(self, step: int) -> None:
        self.cursor = self.plan.next_section(self.cursor, step)
        self.scroll_rows_to(self.plan.locate(self.cursor)[0])

    def action_zoom(self, step: int) -> None:
        columns = self.plan.columns - step * max(1, self.plan.columns // 5)
        self.tile_width = max(NARROWEST, (self.size.width - 1) // max(columns, 1))
        self.rearrange()

    def action_select(self) -> None:
        self.selected ^= {self.cursor}
        self._anchor = self.cursor
        self.changed()

    def action_select_range(self) -> None:
        first, last = sorted((self._anchor if self._anchor in self.selected else self.cursor, self.cursor))
        self.selected.update(range(first, last + 1))
        self._anchor = self.cursor
        self.changed()

    def action_select_all(self) -> None:
        good = set(range(self.listing.ranking.good))
        self.selected = set() if self.selected == good else good
        self.changed()

    def drop_selection(self) -> bool:
        """Returns whether there was one."""
        if not self.selected:
            return False
        self.selected = set()
        self.changed()
        return True

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows_to(self.top + 1)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows_to(self.top - 1)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.x == self.size.width - 1:
            self.capture_mouse()
            self._drag(event.y)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._drag(event.y)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _drag(self, y: int) -> None:
        self.scroll_rows_to(round(self.last_top * y / max(self.size.height - 1, 1)))

    async def on_click(self, event: events.Click) -> None:
        if event.chain == 2 and self.listing and not event.ctrl and event.button == 1:
            # Open what the first click hit: that click may have scrolled another photo under the mouse.
            if self._clicked:
                await self.run_action("screen.view")
            return
        column = event.x // self.plan.pitch
        rows = [row for y, row in self.plan.page(self.top, self.size.height) if 0 <= event.y - y < self.plan.row_height]
        self._clicked = bool(rows) and column < len(rows[0].indexes)
        if self._clicked:
            self.go_to(rows[0].indexes[column])
            if event.shift:
                self.action_select_range()
            elif event.ctrl or event.button == 3:
                self.action_select()
