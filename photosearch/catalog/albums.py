"""The albums that files name."""

from collections import defaultdict
from collections.abc import Iterable

from photosearch.catalog.database import IDS, Database, as_text, id_list
from photosearch.user_text import fold


def store(db: Database, photo_id: int, names: Iterable[str]) -> None:
    db.run("delete from album_photos where photo_id = ?", [photo_id])
    for name in filter(fold, names):
        id = db.value("select id from albums where folded = ?", [fold(name)]) or db.value(
            "insert into albums (name, folded) values (?, ?) returning id", [as_text(name), fold(name)]
        )
        db.run("insert or ignore into album_photos values (?, ?)", [photo_id, id])


def names(db: Database) -> list[str]:
    """Those that have a photo in the results."""
    return db.column(
        """select name from albums a where exists (
            select 1 from album_photos cross join photos p on p.id = photo_id where album_id = a.id and shown
        ) order by folded"""
    )


def photos(db: Database, name: str) -> list[int]:
    return db.column("select photo_id from album_photos join albums on id = album_id where folded = ?", [fold(name)])


def of(db: Database, photo_ids: Iterable[int]) -> dict[int, list[str]]:
    found = defaultdict(list)
    for photo_id, name in db.rows(
        f"select photo_id, name from album_photos join albums on id = album_id where photo_id in {IDS} order by folded",
        [id_list(photo_ids)],
    ):
        found[photo_id].append(name)
    return found
