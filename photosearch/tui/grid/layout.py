"""Where each tile of a grid lies. All of it is arithmetic on sections, so its cost is the same for any number."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from photosearch.tui.grid.listing import Listing, Section

NARROWEST = 12  # cells for a tile with its frame
_FLATTEST, _FEWEST_ROWS = 0.77, 7
_TITLE = 2  # lines, with the empty one above it
_SHAPE = 0.375  # rows for each column of a picture: 4 by 3


@dataclass(frozen=True)
class Row:
    indexes: range
    section: Section
    is_first: bool


class Layout:
    def __init__(self, listing: Listing, width: int, tile_width: int, height: int) -> None:
        self._sections = listing.sections
        self.columns = max(1, min(round(width / tile_width), width // NARROWEST))
        self.pitch = max(3, width // self.columns)  # a frame of one cell lies on each side of a picture
        rows, around = max(1, round((self.pitch - 2) * _SHAPE)), 1 + listing.caption_lines
        count = max(1, -(-(height - 1) // (rows + around)))
        if (flatter := (height - 1) // count - around) >= max(rows * _FLATTEST, _FEWEST_ROWS) or count == 1:
            rows = max(1, flatter)  # so that the last row in view is whole
        self.box = self.pitch - 2, rows
        self.row_height = 1 + rows + listing.caption_lines
        self._starts = [0, *accumulate(section.count for section in self._sections)]
        self._first_rows = [0, *accumulate(-(-section.count // self.columns) for section in self._sections)]
        self.rows = self._first_rows[-1]

    def row(self, number: int) -> Row:
        section = bisect_right(self._first_rows, number) - 1
        within = number - self._first_rows[section]
        start = self._starts[section] + within * self.columns
        stop = min(start + self.columns, self._starts[section + 1])
        return Row(range(start, stop), self._sections[section], within == 0)

    def locate(self, index: int) -> tuple[int, int]:
        """Its row and column."""
        section = bisect_right(self._starts, index) - 1
        row, column = divmod(index - self._starts[section], self.columns)
        return self._first_rows[section] + row, column

    def index_at(self, row: int, column: int) -> int:
        """Of the tile that is nearest to that place."""
        indexes = self.row(max(0, min(row, self.rows - 1))).indexes
        return indexes[min(column, len(indexes) - 1)]

    def next_section(self, index: int, step: int) -> int:
        """The nearest start of a section after `index`, or with a step of -1 before it."""
        section = bisect_right(self._starts, index) if step > 0 else bisect_right(self._starts, index - 1) - 1
        return self._starts[max(section, 0)] if section < len(self._sections) else index

    def page(self, top: int, height: int) -> list[tuple[int, Row]]:
        """The rows in view, each with the line where it starts. The top row has its section's title above it too."""
        found: list[tuple[int, Row]] = []
        y = 0
        for number in range(top, self.rows):
            row = self.row(number)
            y += 1 if number == top else _TITLE * row.is_first
            if y >= height and found:
                break
            found.append((y, row))
            y += self.row_height
        return found

    def top_for(self, row: int, height: int) -> int:
        """The first top row with which `row` is wholly in view."""
        room = height - 1 - self.row_height
        while row > 0 and (room := room - self.row_height - _TITLE * self.row(row).is_first) >= 0:
            row -= 1
        return row
