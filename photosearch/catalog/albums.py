"""Named groups of photos that come from files: the people in them, and the albums that they are in."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from photosearch.catalog.database import IDS, Database, as_text, id_list
from photosearch.records import Group
from photosearch.user_text import fold


class Groups(NamedTuple):
    """A table of names, and the table that links them to photos."""

    table: str
    links: str
    column: str  # of `links`, with the name's id

    def set(self, db: Database, photo_id: int, names: Iterable[str]) -> None:
        db.run(f"delete from {self.links} where photo_id = ?", [photo_id])
        for name in filter(fold, names):
            id = db.value(f"select id from {self.table} where folded = ?", [fold(name)]) or db.value(
                f"insert into {self.table} (name, folded) values (?, ?) returning id", [as_text(name), fold(name)]
            )
            db.run(f"insert or ignore into {self.links} values (?, ?)", [photo_id, id])

    def names(self, db: Database) -> list[str]:
        """Those that have a photo in the results."""
        return db.column(
            f"""select name from {self.table} g where exists (
                select 1 from {self.links} cross join photos p on p.id = photo_id where {self.column} = g.id and shown
            ) order by folded"""
        )

    def photos(self, db: Database, name: str) -> list[int]:
        return db.column(
            f"select photo_id from {self.links} join {self.table} on id = {self.column} where folded = ?", [fold(name)]
        )

    def photos_in_any(self, db: Database) -> list[int]:
        return db.column(f"select distinct photo_id from {self.links}")

    def counts(self, db: Database, photo_ids: Iterable[int] | None = None) -> list[Group]:
        """Over these photos, or all that are shown; the largest first."""
        among = "(select id from photos where shown)" if photo_ids is None else IDS
        rows = db.rows(
            f"""select id, name, count(*) from {self.links} join {self.table} on id = {self.column}
            where +photo_id in {among} group by id order by 3 desc, folded""",
            [] if photo_ids is None else [id_list(photo_ids)],
        )
        return [Group(*row) for row in rows]

    def of(self, db: Database, photo_ids: Iterable[int]) -> dict[int, list[str]]:
        found = defaultdict(list)
        for photo_id, name in db.rows(
            f"""select photo_id, name from {self.links} join {self.table} on id = {self.column}
            where photo_id in {IDS} order by folded""",
            [id_list(photo_ids)],
        ):
            found[photo_id].append(name)
        return found


PEOPLE = Groups("people", "file_people", "person_id")
ALBUMS = Groups("albums", "album_photos", "album_id")
