"""Shows the photo under the grid's cursor as large as fits, beside its details, and steps through the results."""

import asyncio
import re
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from rich.cells import cell_len
from rich.filesize import decimal
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.geometry import Region
from textual.widgets import Static

from photosearch.records import Person, Photo, Tag
from photosearch.tui.drawing.canvas import Canvas, Frame
from photosearch.tui.drawing.pictures import Picture, paint
from photosearch.tui.formatting import MUTED, bar, fit_width, format_date, format_duration, join_with_dots, short_path
from photosearch.tui.grid.widget import PhotoGrid
from photosearch.tui.photo_screen import PhotoScreen
from photosearch.tui.session import EXPECTED_ERRORS, Session, in_thread
from photosearch.user_text import printable

_THUMBNAIL_AFTER = 0.08  # seconds; if decoding the original takes longer, its thumbnail is shown meanwhile
_DATE_SOURCES = {
    "sidecar": "from its sidecar",
    "name": "from its name",
    "folder": "from its folder",
    "mtime": "when the file changed",
}
_ZONE_SOURCES = {"nearby": "time zone of photos around it", "computer": "time zone of this computer"}
_PLACE_SOURCES = {"text": "typed in another program", "nearby": "from photos taken around it"}
_BAR = 6  # cells for a tag's confidence


class _Viewer(Canvas):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._photo: Photo | None = None
        self._picture: Picture | None = None
        self._painted: object = None
        self._decoding = asyncio.Lock()

    def show(self, photo: Photo | None) -> None:
        self._photo = photo
        wanted = photo and (photo.id, photo.at, photo.online, self.size)
        if wanted != self._painted and self.size:
            self._painted = wanted
            self.run_worker(self._paint, group="picture", exclusive=True)  # type: ignore[arg-type]

    def on_resize(self) -> None:
        self.show(self._photo)

    async def _paint(self) -> None:
        photo, self._picture = self._photo, None
        if photo:
            original = asyncio.ensure_future(self._original(photo))
            if not (await asyncio.wait([original], timeout=_THUMBNAIL_AFTER))[0]:
                self._picture = await in_thread(self._painted_from, photo, original=False)
                self.redraw()
            self._picture = await asyncio.shield(original)
        self.redraw()

    async def _original(self, photo: Photo) -> Picture | None:
        async with self._decoding:  # one at a time, so that the photos that a held key has passed can be skipped
            is_wanted = self._photo and self._photo.id == photo.id
            return await in_thread(self._painted_from, photo, original=True) if is_wanted else None

    def _painted_from(self, photo: Photo, *, original: bool) -> Picture | None:
        library, terminal, (columns, rows) = self._session.library, self._session.terminal, self.size
        across, down = terminal.pixels_per_cell
        with suppress(*EXPECTED_ERRORS):
            side = max(min(columns * across, rows * down), 1)
            if image := library.picture(photo, side) if original else library.thumbnail(photo):
                return paint(image, terminal, max(columns - 2, 1), max(rows, 1))
        return None

    def draw(self) -> Frame:
        frame, picture = Frame(), self._picture
        if picture and picture.columns <= self.size.width and picture.rows <= self.size.height:
            frame.lines = self.picture_lines(picture, Region(0, 0, *self.size), frame)
        return frame


class DetailScreen(PhotoScreen):
    AUTO_FOCUS = "VerticalScroll"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,enter", "app.pop_screen", "Back", key_display="esc"),
        Binding("left,h", "step(-1)", show=False),
        Binding("right,l", "step(1)", "Browse", key_display="← →"),
        Binding("i", "toggle_details", "Details", tooltip="Show or hide the details"),
        Binding("x", "remove_tag", "Untag", tooltip="Remove a tag, or reject an auto tag"),
        Binding("space", "select", "Select", show=False, tooltip="Select or unselect the photo"),
        Binding("j", "scroll_details(1)", show=False),
        Binding("k", "scroll_details(-1)", show=False),
    ]

    def __init__(self, session: Session, grid: PhotoGrid) -> None:
        super().__init__(session, grid)
        self._viewer, self._details = _Viewer(session), Static()
        self._panel = VerticalScroll(self._details)

    def compose(self) -> ComposeResult:
        yield Horizontal(self._viewer, self._panel)
        yield from self.bottom_widgets

    def on_resize(self, event: events.Resize) -> None:
        self.call_after_refresh(self.grid_changed)

    def target_indexes(self) -> list[int]:
        return [self.grid.cursor]

    def grid_changed(self) -> None:
        grid, photo = self.grid, self.grid.photo
        if photo or not grid.is_loading:
            self._viewer.show(photo)
            gone = Content("This photo is no longer in the library.")
            self._details.update(describe(photo, self._details.size.width) if photo else gone)
        good = grid.listing.ranking.good
        place = f"{grid.cursor + 1:,} of {good:,}" if grid.cursor < good else f"Weaker match {grid.cursor + 1 - good:,}"
        chosen = "  ✓ selected" * (grid.cursor in grid.selected)
        self.status.show(Content.assemble((place, "bold"), (chosen, "bold $text-success")), grid.listing.query)

    def action_step(self, step: int) -> None:
        if self.grid.listing:
            self.grid.action_step(step)
            self._panel.scroll_home(animate=False)

    def on_mouse_scroll_down(self) -> None:
        self.action_step(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_step(-1)

    def action_select(self) -> None:
        if self.grid.listing:
            self.grid.action_select()

    def action_toggle_details(self) -> None:
        self._panel.display = not self._panel.display

    def action_scroll_details(self, step: int) -> None:
        self._panel.scroll_relative(y=step, animate=False)


def describe(photo: Photo, width: int) -> Content:
    duration = photo.kind == "video" and format_duration(photo.duration or 0)
    kind = {"photo": "", "raw": "RAW"}.get(photo.kind, photo.kind)
    position = photo.lat is not None and f"{photo.lat:.4f}, {photo.lon:.4f}"
    clock, zone = photo.taken_at[11:16], photo.taken_at[19:]
    groups = [
        [
            _line(photo.path.name, "bold"),
            _line(join_with_dots(kind, f"{photo.width} × {photo.height}", duration, decimal(photo.size)), MUTED),
            _line("" if photo.online else "Offline or changed: this is its thumbnail.", "$text-warning"),
            _line("★" * (photo.rating or 0), "$text-accent"),
            _line(photo.title != photo.caption and photo.title, "bold italic"),
            _line(" ".join((photo.caption or "").split()), "italic"),
        ],
        _titled(
            "Match",
            _line(photo.score is not None and f"Score {photo.score:.3f}"),
            _line(photo.at is not None and f"Best moment at {format_duration(photo.at)}"),
        ),
        _titled(
            "Taken",
            _line(format_date(photo.taken_at) + (f", {clock} {zone}" if clock else "")),
            _line(_DATE_SOURCES.get(photo.date_source), MUTED),
            _line(photo.date_source != "mtime" and _ZONE_SOURCES.get(photo.zone_source or ""), MUTED),
            _line(photo.place),
            _line(_PLACE_SOURCES.get(photo.place_source or ""), MUTED),
            _line(position, MUTED),
            _line(photo.camera),
            _line(photo.lens, MUTED),
        ),
        _titled("People", *(_person(person, width) for person in photo.people)),
        _titled("Albums", *map(_line, photo.albums)),
        _titled("Tags", *(_tag(tag, width) for tag in photo.tags)),
        _titled("Text", *map(_line, (photo.text or "").splitlines())),
        _titled("Files" if photo.also else "File", *(_path(path, width) for path in [photo.path, *photo.also])),
    ]
    return Content("\n\n").join(Content("\n").join(filter(None, group)) for group in groups if group)


def _line(text: str | bool | None, style: str = "") -> Content:
    return Content.styled(printable(text), style) if isinstance(text, str) else Content()


def _path(path: Path, width: int) -> Content:
    """Breaks lines only between folders; ordinary wrapping would break in the middle of a name."""
    lines = [""]
    for part in re.split(r"(?<=[/\\])", printable(short_path(path))):
        if lines[-1] and cell_len(lines[-1] + part) > width:
            lines.append(" ")
        lines[-1] += part
    return Content.styled("\n".join(lines), MUTED)


def _titled(title: str, *lines: Content) -> list[Content]:
    return [Content.styled(title, "bold $text-primary"), *lines] if any(lines) else []


def _person(person: Person, width: int) -> Content:
    return _with_source(person, Content.styled("recognised", MUTED), width)


def _tag(tag: Tag, width: int) -> Content:
    confidence = bar(round(tag.confidence * _BAR), _BAR, "$primary") + Content.styled(f"{tag.confidence:5.0%}", MUTED)
    return _with_source(tag, confidence, width)


def _with_source(named: Person | Tag, if_auto: Content, width: int) -> Content:
    given = Content.styled("yours" if named.source == "user" else "in the file", "$text-success")
    after = if_auto if named.source == "auto" else given
    return Content(fit_width(printable(named.name), max(width - after.cell_length - 1, 8)) + " ") + after
