"""Where each tile of a grid lies. It is computed from the sections' sizes, so more photos do not make it slower."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from photosearch.tui.grid.listing import Listing, Section

NARROWEST = 12  # cells for a tile with its frame
_FLATTEST, _FEWEST_ROWS = 0.77, 7  # a picture may shrink to this share of its height, and to this many lines
_TITLE = 2  # lines for a section's title and the gap above it


@dataclass(frozen=True)
class Row:
    indexes: range
    section: Section
    is_first: bool  # in its section


class Layout:
    def __init__(self, listing: Listing, width: int, tile_width: int, height: int) -> None:
        self._sections = listing.sections
        self.columns = max(1, min(round(width / tile_width), width // NARROWEST))
        self.pitch = max(3, width // self.columns)  # a tile's width, with one cell of frame on each side
        rows, around = max(1, round((self.pitch - 2) * listing.shape)), 1 + listing.caption_lines
        count = max(1, -(-(height - 1) // (rows + around)))
        if (flatter := (height - 1) // count - around) >= max(rows * _FLATTEST, _FEWEST_ROWS) or count == 1:
            rows = max(1, flatter)  # slightly flatter tiles, so that the last row in view is not cut off
        self.box = self.pitch - 2, rows  # the cells for a picture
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
        """The row and column of a tile."""
        section = bisect_right(self._starts, index) - 1
        row, column = divmod(index - self._starts[section], self.columns)
        return self._first_rows[section] + row, column

    def index_at(self, row: int, column: int) -> int:
        """The index of the tile that is nearest to this row and column."""
        indexes = self.row(max(0, min(row, self.rows - 1))).indexes
        return indexes[min(column, len(indexes) - 1)]

    def next_section(self, index: int, step: int) -> int:
        """The nearest start of a section after `index`, or with a step of -1 before it."""
        section = bisect_right(self._starts, index) if step > 0 else bisect_right(self._starts, index - 1) - 1
        return self._starts[max(section, 0)] if section < len(self._sections) else index

    def page(self, top: int, height: int) -> list[tuple[int, Row]]:
        """The rows in view, each with the line where it starts. The top row always has a title above it."""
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
        """The smallest scroll position, in rows, at which all of `row` is in view."""
        room = height - 1 - self.row_height
        while row > 0 and (room := room - self.row_height - _TITLE * self.row(row).is_first) >= 0:
            row -= 1
        return row
