"""Draws the part of a listing that is in view, and loads the tiles around it in advance."""

from collections.abc import Callable

from rich.cells import cell_len
from textual.geometry import Region, Size
from textual.signal import Signal

from photosearch.records import Photo
from photosearch.tui.drawing.canvas import Canvas, Frame, Notice
from photosearch.tui.formatting import fit_width
from photosearch.tui.grid.layout import Layout, Row
from photosearch.tui.grid.listing import Listing, Tile, TileLoader
from photosearch.tui.session import EXPECTED_ERRORS, Session, in_thread
from photosearch.user_text import printable


class GridView(Canvas):
    caption_style = "muted"
    dims_cursor = True  # while the focus is elsewhere

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.listing = Listing()
        self.cursor = 0
        self.selected: set[int] = set()
        self.top = 0  # the first row in view
        self.tile_width: int | None = None  # None until the user zooms
        self.shows_cursor = False  # false until the user enters or scrolls the results of a search
        self.empty_notice: Callable[[], Notice] = list
        self.changes: Signal[None] = Signal(self, "changes")  # of the cursor, the selection or the tiles in view
        self.load_tiles = TileLoader(session).tiles  # runs in a thread
        self._tiles: dict[int, Tile] = {}
        self._window, self._full_height = Size(), 0
        self.is_loading = False
        self.plan = Layout(self.listing, 1, 1, 1)

    @property
    def photo(self) -> Photo | None:
        """The photo under the cursor; None until its tile is loaded."""
        return self._tiles[self.cursor].photo if self.cursor in self._tiles else None

    async def show(self, listing: Listing, *, in_place: bool = False) -> None:
        """`in_place` keeps the cursor and the selection on their photos, and the cursor's row where it is."""
        plan = self._plan_for(listing)
        tiles: dict[int, Tile] = {}
        # Load the visible tiles before switching, so that no empty page flashes. Sixel is too slow to wait for.
        if listing and (in_place or self.session.terminal.graphics != "sixel"):
            top = self._position_in(listing, plan)[1] if in_place else 0
            tiles = await in_thread(self.load_tiles, listing, self._in_view(plan, top), plan.box)
        self.switch_to(listing, tiles, plan.box, in_place=in_place)

    def switch_to(self, listing: Listing, tiles: dict[int, Tile], box: tuple[int, int], *, in_place: bool) -> None:
        """Shows the listing at once. `tiles` are those that are loaded already, for pictures of the size `box`."""
        plan = self._plan_for(listing)
        if in_place:
            self.cursor, self.top = self._position_in(listing, plan)
            chosen = {self.listing.ranking.ids[index] for index in self.selected}
            self.selected = {index for index, id in enumerate(listing.ranking.ids) if id in chosen} if chosen else set()
        else:
            self.cursor, self.top, self.selected, self.shows_cursor = 0, 0, set(), self.has_focus
        self.listing, self.plan, self._tiles = listing, plan, tiles if box == plan.box else {}
        self.changed()

    def _position_in(self, listing: Listing, plan: Layout) -> tuple[int, int]:
        """The cursor and top row in a new listing that keep the current photo at its place on the screen."""
        if not (self.shows_cursor and self.listing and listing):
            return 0, 0
        try:
            cursor = listing.ranking.ids.index(self.listing.ranking.ids[self.cursor])
        except ValueError:
            cursor = min(self.cursor, len(listing) - 1)
        row = plan.locate(cursor)[0]
        top = row - (self.plan.locate(self.cursor)[0] - self.top) if self.top else 0
        return cursor, min(max(top, plan.top_for(row, self.size.height)), row)

    def _plan_for(self, listing: Listing) -> Layout:
        width = max(self.size.width - 1, 3)
        return Layout(listing, width, self.tile_width or self.usual_tile_width(width), self._full_height)

    def usual_tile_width(self, width: int) -> int:
        """Half-blocks need more cells than real pixels do before a photo can be made out."""
        is_coarse = self.session.terminal.graphics == "blocks"
        return max(26, min(width // 5, 36)) if is_coarse else max(20, min(width // 4, 25), min(width // 7, 30))

    def rearrange(self) -> None:
        old, self.plan = self.plan, self._plan_for(self.listing)
        if old.box != self.plan.box:
            self._tiles = {}
        if self.listing:
            row = self.plan.locate(self.cursor)[0]
            top = self.plan.locate(old.index_at(self.top, 0))[0]
            self.top = min(max(top, self.plan.top_for(row, self.size.height)), row, self.last_top)
        self.changed()

    def on_resize(self) -> None:
        # Tiles are sized by the grid's greatest height, so that they do not change when a prompt borrows some lines.
        if self._window != self.app.size or self.size.height > self._full_height:
            self._window, self._full_height = self.app.size, self.size.height
        self.rearrange()

    @property
    def last_top(self) -> int:
        return self.plan.top_for(self.plan.rows - 1, self.size.height) if self.listing else 0

    def changed(self) -> None:
        if not self.is_loading and self._next_to_load():
            self.is_loading = True
            self.run_worker(self._load, group="tiles")  # type: ignore[arg-type]
        self.redraw()
        self.changes.publish(None)

    # Fetching

    def _in_view(self, plan: Layout, top: int) -> range:
        page = plan.page(top, self.size.height)
        return range(page[0][1].indexes.start, page[-1][1].indexes.stop) if page else range(0)

    def _near(self) -> range:
        view = self._in_view(self.plan, self.top)
        return range(max(view.start - len(view), 0), min(view.stop + len(view), len(self.listing)))

    def _next_to_load(self) -> list[int]:
        """Missing tiles in view come first, then those of the page below, then those of the page above."""
        view, near = self._in_view(self.plan, self.top), self._near()
        batch = 1 if self.session.terminal.graphics == "sixel" else self.plan.columns
        if missing := [index for index in view if index not in self._tiles]:
            return missing[:1] if batch == 1 else missing
        around = [*range(view.stop, near.stop), *reversed(range(near.start, view.start))]
        return [index for index in around if index not in self._tiles][:batch]

    async def _load(self) -> None:
        try:
            while wanted := self._next_to_load():
                tiles = self._tiles
                tiles |= await in_thread(self.load_tiles, self.listing, wanted, self.plan.box)
                for index in tiles.keys() - self._near():
                    del tiles[index]
                if wanted[0] in self._in_view(self.plan, self.top):
                    self.redraw()
                    self.changes.publish(None)
        except EXPECTED_ERRORS as error:
            self.session.activity.fail(str(error))
        finally:
            self.is_loading = False

    # Drawing

    def draw(self) -> Frame:
        if not self.listing:
            return self.centred(self.empty_notice())
        frame, (width, height) = Frame(), self.size
        if self.plan.columns * self.plan.pitch >= width:  # the window has shrunk, and `on_resize` has not run yet
            return frame
        for y, row in self.plan.page(self.top, height):
            if y > len(frame.lines):
                frame.lines += [self.space(width - 1)] * (y - 1 - len(frame.lines))
                frame.lines.append(self.title_line(row.section.title, row.section.remark, width - 1, row.section.style))
            frame.lines += self._row(row, y, frame)
        frame.lines += [self.space(width - 1)] * (height - len(frame.lines))
        # The last column is the scroll bar.
        length = max(1, height * (self.plan.rows - self.last_top) // self.plan.rows)
        start = (height - length) * self.top // max(self.last_top, 1)
        for y in range(height):
            is_thumb = self.last_top and start <= y < start + length
            frame.lines[y] += self.styled("▐", "idle-frame") if is_thumb else self.space(1)
        return frame

    def _row(self, row: Row, y: int, frame: Frame) -> list[str]:
        pitch = self.plan.pitch
        boxes = [Region(column * pitch + 1, y + 1, *self.plan.box) for column in range(len(row.indexes))]
        tiles = [self._tile(index, box, frame) for index, box in zip(row.indexes, boxes, strict=True)]
        rest = self.space(self.size.width - 1 - pitch * len(tiles))
        return ["".join(parts) + rest for parts in zip(*tiles, strict=True)]

    def _tile(self, index: int, box: Region, frame: Frame) -> list[str]:
        tile, is_chosen = self._tiles.get(index), index in self.selected
        if tile and tile.picture:
            lines = self.picture_lines(tile.picture, box, frame, "blank")
        else:
            lines = [self.styled(" " * box.width, "blank")] * box.height
        caption = self.caption(index, tile, box.width)
        caption[0] = "✓ " * is_chosen + caption[0][0], caption[0][1]
        style = "chosen" if is_chosen else ""
        if index == self.cursor and self.shows_cursor:
            style = "cursor" if self.has_focus or not self.dims_cursor else style or "idle"
        lines += [self._caption_line(text, marks, box.width, style) for text, marks in caption]
        if not style:
            return [self.space(box.width + 2)] + [self.space(1) + line + self.space(1) for line in lines]
        left, right = self.styled("▐", f"{style}-frame"), self.styled("▌", f"{style}-frame")
        return [self.styled("▗" + "▄" * box.width + "▖", f"{style}-frame")] + [left + line + right for line in lines]

    def caption(self, index: int, tile: Tile | None, width: int) -> list[tuple[str, str]]:
        if tile and tile.photo:
            return self.listing.caption(tile.photo, index, width)
        return [("gone" if tile else "", "")] + [("", "")] * (self.listing.caption_lines - 1)

    def _caption_line(self, text: str, marks: str, width: int, style: str) -> str:
        marks = marks and fit_width(f" {marks}", min(cell_len(marks) + 1, width))
        name = fit_width(printable(text), width - cell_len(marks))
        return self.styled(name, style or self.caption_style) + self.styled(marks, style or "mark")
