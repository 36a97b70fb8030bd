"""A widget that draws lines of text and pictures as ready escape codes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from photosearch.tui.drawing.pictures import Picture
from photosearch.tui.overlay import Placement
from photosearch.tui.textual_internals import EscapeCodeStrip


def fitted(text: str, width: int) -> str:
    """Padded or cut to exactly `width` cells."""
    return set_cell_size(text, width - 1) + "…" if cell_len(text) > width > 0 else set_cell_size(text, max(width, 0))


@dataclass
class Frame:
    lines: list[str] = field(default_factory=list)  # each as wide as the canvas
    placements: list[Placement] = field(default_factory=list)


class Canvas(Widget):
    """Subclasses `draw` a frame, and call `redraw` when it is out of date. It has no border and no padding."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {
        f"canvas--{name}" for name in ("text", "muted", "faint", "title", "warning", "blank")
    }

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[EscapeCodeStrip] = []
        self._placements: list[Placement] = []
        self._drawn_for: object = None
        self._pens: dict[str | tuple[int, int, int], tuple[str, str]] = {}

    def draw(self) -> Frame:
        raise NotImplementedError

    def redraw(self) -> None:
        if self.is_attached and self.size:
            old = self._lines
            self._draw_lines()
            changed = [y for y, line in enumerate(self._lines) if y >= len(old) or line is not old[y]]
            if changed:
                self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def placements(self) -> list[Placement]:
        """In the coordinates of the screen."""
        x, y = self.region.offset
        is_current = self._drawn_for == self._circumstances()
        return [replace(each, x=each.x + x, y=each.y + y) for each in self._placements if is_current]

    def write(self, text: str, look: str | tuple[int, int, int] = "text") -> str:
        """`text` in the style of the component `canvas--look`, or on a colour."""
        if look not in self._pens:
            if isinstance(look, str):
                style = self.get_component_rich_style(f"canvas--{look}")
            else:
                style = Style(bgcolor=Color.from_rgb(*look))
            strip = Strip([Segment("\0", style)])
            for filter in self.get_line_filters():
                strip = strip.apply_filter(filter, self.background_colors[1])
            before, _, after = strip.render(self.app.console).partition("\0")
            self._pens[look] = before, after
        before, after = self._pens[look]
        return before + text + after if text else ""

    def space(self, width: int) -> str:
        return self.write(" " * width)

    def picture_lines(self, picture: Picture, box: Region, frame: Frame, mat: str = "text") -> list[str]:
        """The lines of `box`, with the picture in its middle and the look `mat` around it."""
        left, top = (box.width - picture.columns) // 2, (box.height - picture.rows) // 2
        lines, blank = picture.lines, self.write(" " * picture.columns, mat)
        if not self.screen.is_active:  # a dialog lies over it
            lines = (self.write(" " * picture.columns, picture.colour),) * picture.rows
        elif picture.pixels and (rows := min(picture.rows, self.size.height - box.y - top)) > 0:
            frame.placements.append(Placement(box.x + left, box.y + top, rows, picture, blank))
        before, after = self.write(" " * left, mat), self.write(" " * (box.width - picture.columns - left), mat)
        empty = [self.write(" " * box.width, mat)]
        return empty * top + [before + line + after for line in lines] + empty * (box.height - picture.rows - top)

    def notice(self, paragraphs: list[tuple[str, str]]) -> Frame:
        """Centred paragraphs, each with its look."""
        width, height = self.size
        lines = [
            self.write(fitted(" " * ((width - cell_len(plain)) // 2) + plain, width), look)
            for text, look in paragraphs
            for line in Text(text).wrap(self.app.console, max(1, min(width - 2, 68)))
            for plain in [line.plain.strip()]
        ]
        return Frame([self.space(width)] * ((height - len(lines)) * 2 // 5) + lines)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn_for != self._circumstances():
            self._draw_lines()
        return [line.crop(crop.x, crop.right) for line in self._lines[crop.y : crop.bottom]]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._pens.clear()
        self._drawn_for = None
        self.refresh()

    def _circumstances(self) -> object:
        return self.size, self.screen.is_active

    def _draw_lines(self) -> None:
        (width, height), frame, old = self.size, self.draw(), self._lines
        codes = (frame.lines + [self.space(width)] * height)[:height]
        self._lines = [
            old[y] if y < len(old) and old[y].codes == line else EscapeCodeStrip(line, width, self.app.console)
            for y, line in enumerate(codes)
        ]
        self._placements, self._drawn_for = frame.placements, self._circumstances()
