"""The base of the widgets that show pictures. They build each line as a string of escape codes."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

from rich.cells import cell_len
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from photosearch.tui.drawing.pictures import Picture, Placement
from photosearch.tui.formatting import fit_width
from photosearch.tui.textual_internals import EscapeCodeStrip
from photosearch.user_text import printable

Notice = list[tuple[str, str]]  # paragraphs, each with the name of its style
_STYLES = ["text", "muted", "faint", "title", "warning", "blank", "mark"]  # see photosearch.tcss
_STYLES += ["cursor", "cursor-frame", "chosen", "chosen-frame", "idle", "idle-frame"]


@dataclass
class Frame:
    lines: list[str] = field(default_factory=list)  # each as wide as the canvas
    placements: list[Placement] = field(default_factory=list)


class Canvas(Widget):
    """Subclasses implement `draw`, and call `redraw` after a change. CSS borders and padding are not drawn."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"canvas--{name}" for name in _STYLES}

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[EscapeCodeStrip] = []
        self._placements: list[Placement] = []
        self._drawn_for: object = None
        self._style_codes: dict[str | tuple[int, int, int], list[str]] = {}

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
        """Where its Sixel or Kitty pictures belong, in screen coordinates."""
        x, y = self.region.offset
        is_current = self._drawn_for == self._frame_key()
        return [replace(each, x=each.x + x, y=each.y + y) for each in self._placements if is_current]

    def styled(self, text: str, name: str | tuple[int, int, int] = "text") -> str:
        """Wraps `text` in the codes for the CSS class `canvas--name`, or for an RGB background colour."""
        if name not in self._style_codes:
            if isinstance(name, str):
                style = self.get_component_rich_style(f"canvas--{name}")
            else:
                style = Style(bgcolor=Color.from_rgb(*name))
            strip = Strip([Segment("\0", style)])
            for filter in self.get_line_filters():
                strip = strip.apply_filter(filter, self.background_colors[1])
            self._style_codes[name] = strip.render(self.app.console).split("\0")
        before, after = self._style_codes[name]
        return before + text + after if text else ""

    def space(self, width: int) -> str:
        return self.styled(" " * width)

    def title_line(self, title: str, remark: str, width: int, style: str = "title") -> str:
        """A title, a remark, and a rule that fills the line."""
        title, remark = f" {printable(title)}", f"  {remark} " if remark else " "
        rest = width - cell_len(title + remark)
        if rest < 1:
            return self.styled(fit_width(title + remark, width), style)
        return self.styled(title, style) + self.styled(remark, "muted") + self.styled("─" * (rest - 1) + " ", "faint")

    def picture_lines(self, picture: Picture, box: Region, frame: Frame, fill: str = "text") -> list[str]:
        """Centres the picture in `box`, on the style `fill`. A Sixel or Kitty picture is added to `frame` too."""
        left, top = (box.width - picture.columns) // 2, (box.height - picture.rows) // 2
        lines, blank = picture.lines, self.styled(" " * picture.columns, fill)
        if not self.screen.is_active:  # behind a dialog, only the picture's average colour is shown
            lines = (self.styled(" " * picture.columns, picture.colour),) * picture.rows
        elif picture.pixels and (rows := min(picture.rows, self.size.height - box.y - top)) > 0:
            frame.placements.append(Placement(box.x + left, box.y + top, rows, picture, blank))
        before, after = self.styled(" " * left, fill), self.styled(" " * (box.width - picture.columns - left), fill)
        empty = [self.styled(" " * box.width, fill)]
        return empty * top + [before + line + after for line in lines] + empty * (box.height - picture.rows - top)

    def centred(self, paragraphs: Notice) -> Frame:
        width, height = self.size
        lines = [
            self.styled(fit_width(" " * ((width - cell_len(plain)) // 2) + plain, width), style)
            for text, style in paragraphs
            for line in Text(text).wrap(self.app.console, max(1, min(width - 2, 68)))
            for plain in [line.plain.strip()]
        ]
        return Frame([self.space(width)] * ((height - len(lines)) * 2 // 5) + lines)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn_for != self._frame_key():
            self._draw_lines()
        return [line.crop(crop.x, crop.right) for line in self._lines[crop.y : crop.bottom]]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._style_codes.clear()
        self._drawn_for = None
        self.refresh()

    def _frame_key(self) -> object:
        return self.size, self.screen.is_active

    def _draw_lines(self) -> None:
        (width, height), frame, old = self.size, self.draw(), self._lines
        codes = (frame.lines + [self.space(width)] * height)[:height]
        self._lines = [
            old[y] if y < len(old) and old[y].codes == line else EscapeCodeStrip(line, width, self.app.console)
            for y, line in enumerate(codes)
        ]
        self._placements, self._drawn_for = frame.placements, self._frame_key()
