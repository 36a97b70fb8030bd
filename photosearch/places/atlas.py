"""The outlines of states, islands, lakes, parks and sights, in a SQLite file that `scripts/make_atlas.py` makes."""

from __future__ import annotations

import json
import sqlite3
import threading
import zlib
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from photosearch.places.naming import Named

if TYPE_CHECKING:
    from shapely import Geometry

ATLAS = Path(__file__).absolute().with_name("atlas.db")
GRID = 10_000  # positions are stored in so many steps to a degree, which makes a step 11 m at most
# `names` is a JSON object: for each name to show, the folded names that lead to it. An area has a box for each
# hemisphere that it lies in, numbered twice its own row for the western and one more for the eastern.
TABLES = """
create table areas (kind, name, names, size, country, region, is_exact);
create table outlines (area integer primary key, outline);
create virtual table boxes using rtree (box, west, east, south, north);
"""
_NEAR = "select distinct box / 2 from boxes where east >= ? and west <= ? and north >= ? and south <= ? order by 1"
_MOST_OUTLINES = 512  # kept in memory


class Area(NamedTuple):
    row: int
    kind: Literal["state", "island", "landscape", "lake", "park", "sight"]
    named: Named
    size: float  # in square degrees
    # The rest is only for a state, which stands for provinces, counties and the like too.
    country: str
    region: str  # GeoNames' code of the region that it is or lies in; empty if it spans several
    is_exact: bool  # its border is right to 100 m or so, where others can be 2 km off

    @property
    def is_landmark(self) -> bool:
        return self.kind in ("lake", "park", "sight")

    @property
    def region_code(self) -> str:
        return f"{self.country}.{self.region}"


class Atlas:
    """Thread-safe."""

    def __init__(self) -> None:
        self._db = sqlite3.connect(f"{ATLAS.as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)
        self._lock = threading.RLock()  # for the outlines too, which index themselves when first asked
        self.area, self._outline = cache(self._read_area), lru_cache(_MOST_OUTLINES)(self._read_outline)

    def at(self, lat: float, lon: float) -> list[Area]:
        """The areas that this position lies in, the smallest first."""
        import shapely

        with self._lock:
            inside = [row for row in self._near(lat, lon, 0) if shapely.intersects_xy(self._outline(row), lon, lat)]
            return sorted(map(self.area, inside), key=lambda area: area.size)

    def states_near(self, lat: float, lon: float, degrees: float) -> list[Area]:
        """Those that come within so many degrees of this position, the nearest first."""
        import shapely

        point = shapely.points(lon, lat)
        with self._lock:
            rows = [row for row in self._near(lat, lon, degrees) if self.area(row).kind == "state"]
            rows = [row for row in rows if shapely.dwithin(self._outline(row), point, degrees)]
            if len(rows) > 1:
                rows.sort(key=lambda row: shapely.length(shapely.shortest_line(self._outline(row), point)))
            return list(map(self.area, rows))

    def named(self, folded_name: str) -> list[Area]:
        return [self.area(row) for row in self._rows_by_name.get(folded_name, ())] if folded_name else []

    @cached_property
    def _rows_by_name(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        with self._lock:
            for row, names in self._db.execute("select rowid, names from areas"):
                for name in chain.from_iterable(json.loads(names).values()):
                    found.setdefault(name, []).append(row)
        return found

    def _near(self, lat: float, lon: float, degrees: float) -> list[int]:
        return [row for (row,) in self._db.execute(_NEAR, (lon - degrees, lon + degrees, lat - degrees, lat + degrees))]

    def _read_area(self, row: int) -> Area:
        with self._lock:
            kind, name, names, *facts = self._db.execute("select * from areas where rowid = ?", [row]).fetchone()
        shown_by_name = {each: shown for shown, folded in json.loads(names).items() for each in folded}
        return Area(row, kind, Named(name, shown_by_name), *facts)

    def _read_outline(self, row: int) -> Geometry:
        return _unpacked(self._db.execute("select outline from outlines where area = ?", [row]).fetchone()[0])


def _unpacked(outline: bytes) -> Geometry:
    """It holds 32-bit numbers, with the lowest byte of all first, since that compresses best.

    They are: two counts, so many starts of rings and of polygons, and the step from each point to the next.
    """
    import numpy as np
    import shapely

    numbers = np.frombuffer(zlib.decompress(outline), "u1").reshape(4, -1).T.copy().view("<i4").ravel()
    rings, polygons, steps = np.split(numbers[2:], numbers[:2].cumsum())
    points = steps.reshape(-1, 2).cumsum(0) / GRID
    shape = shapely.multipolygons(shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, (rings, polygons)))
    shapely.prepare(shape)
    return shape
