"""A few pictures under a title, painted in a thread: more faces of a group, or the face under review."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from textual.geometry import Region

from photosearch.tui.drawing.canvas import Canvas, Frame
from photosearch.tui.drawing.pictures import Picture
from photosearch.tui.session import EXPECTED_ERRORS, Session, in_thread

Box = tuple[int, int]
Painter = Callable[[Sequence[Box]], list[Picture | None]]  # gives a picture for each box, or for the first few
_BLANK_AFTER = 0.08  # seconds; the pictures of the previous subject stay this long, which avoids a flash


class Gallery(Canvas):
    def __init__(self, session: Session, *, is_single: bool = False, id: str | None = None) -> None:
        super().__init__()
        self._session, self._is_single = session, is_single
        self._title = self._remark = ""
        self._subject: object = None
        self._painter: Painter = lambda boxes: []
        self._wanted: object = None
        self._pictures: list[tuple[Region, Picture]] = []
        self._painting = asyncio.Lock()
        self.has_lead = False  # whether the first picture takes the whole height
        if id:
            self.id = id

    def show(self, subject: object, painter: Painter, title: str = "", remark: str = "") -> None:
        """`painter` runs only if `subject` or the size has changed."""
        self._subject, self._painter, self._title, self._remark = subject, painter, title, remark
        self.on_resize()
        self.redraw()

    def on_resize(self) -> None:
        if self.size and (wanted := (self._subject, self._places())) != self._wanted:
            self._wanted = wanted
            self.run_worker(partial(self._paint, wanted[1]), group="pictures", exclusive=True)  # type: ignore[arg-type]

    def _places(self) -> list[Region]:
        width, height = self.size.width - 1, self.size.height - 1
        if min(width, height) < 3:
            return []
        if self._is_single:
            return [Region(1, 1, width - 1, height)]
        lead = [Region(1, 1, min(2 * height, width - 1), height)] if self.has_lead else []
        left = lead[0].right + 2 if lead else 1
        rows = max(1, (height + 1) // 9)
        side = max(1, min((height + 1) // rows - 1, (width - left - 1) // 4))  # at least two fit side by side
        columns = range(left, width - 2 * side + 2, 2 * side + 2)
        return lead + [Region(x, 1 + row * (side + 1), 2 * side, side) for row in range(rows) for x in columns]

    async def _paint(self, places: list[Region]) -> None:
        painted = asyncio.ensure_future(self._painted(places))
        if not (await asyncio.wait([painted], timeout=_BLANK_AFTER))[0]:
            self._pictures = []
            self.redraw()
        pictures = await asyncio.shield(painted)
        self._pictures = [(place, picture) for place, picture in zip(places, pictures, strict=False) if picture]
        self.redraw()

    async def _painted(self, places: list[Region]) -> list[Picture | None]:
        wanted, painter = self._wanted, self._painter
        async with self._painting:  # one at a time, so that the subjects that a held key has passed can be skipped
            try:
                if places and wanted is self._wanted:
                    return await in_thread(painter, [(place.width, place.height) for place in places])
            except EXPECTED_ERRORS as error:
                self._session.activity.fail(str(error))
        return []

    def draw(self) -> Frame:
        (width, height), frame = self.size, Frame()
        lines, ends = [""] * height, [0] * height
        for place, picture in self._pictures:
            if self.size.region.contains_region(place):  # not so just after the window has shrunk
                box = Region(*place.offset, picture.columns, picture.rows)
                for y, line in enumerate(self.picture_lines(picture, box, frame), box.y):
                    lines[y] += self.space(box.x - ends[y]) + line
                    ends[y] = box.right
        frame.lines = [line + self.space(width - end) for line, end in zip(lines, ends, strict=True)]
        frame.lines[:1] = [self.title_line(self._title, self._remark, width) if self._title else self.space(width)]
        return frame
