"""The photos that can tell others their time zone or their place, and those that lack one, in the order of time."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from photosearch.catalog.database import IDS, Database, id_list

Fact = Literal["zone", "place"]
Role = Literal["gives", "lacks"]
Axis = Literal["by_clock", "by_utc"]

# A position on an axis is seconds times this, plus bits of the photo's key. So photos of one second have an order too,
# and it does not depend on when they were indexed.
SECOND = 1 << 24


class Entry(NamedTuple):
    photo_id: int
    folder: int  # a hash of its folder's name, which outlasts a move of the whole drive
    by_clock: int | None
    by_utc: int | None
    zone: Role | None
    place: Role | None
    lat: float | None
    lon: float | None


def of(db: Database, photo_ids: Iterable[int]) -> set[Entry]:
    return set(map(Entry._make, db.rows(f"select * from timeline where photo_id in {IDS}", [id_list(photo_ids)])))


def change(db: Database, old: Iterable[Entry], new: Iterable[Entry]) -> None:
    db.run_many("delete from timeline where photo_id = ?", [[entry.photo_id] for entry in old])
    db.run_many("insert into timeline values (?, ?, ?, ?, ?, ?, ?, ?)", new)


def givers(db: Database, fact: Fact, axis: Axis, at: int, seconds: int, folder: int | None) -> list[Entry | None]:
    """The last one before this position and the first one after it, each within so many seconds, and in that folder."""
    among = f"select * from timeline where {fact} = 'gives'" + " and folder = :folder" * (folder is not None)
    values = {"at": at, "low": at - (seconds + 1) * SECOND, "high": at + (seconds + 1) * SECOND, "folder": folder}
    sides = (f"{axis} < :at and {axis} > :low order by {axis} desc", f"{axis} > :at and {axis} < :high order by {axis}")
    return [next(map(Entry._make, db.rows(f"{among} and {side} limit 1", values)), None) for side in sides]


def lacking(db: Database, fact: Fact, axis: Axis, low: int, high: int, folder: int | None) -> list[Entry]:
    """Those between two positions, in that folder or in any."""
    query = f"select * from timeline where {fact} = 'lacks' and {axis} between ? and ? and folder = coalesce(?, folder)"
    return list(map(Entry._make, db.rows(query, [low, high, folder])))
