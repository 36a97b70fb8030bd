"""Tags: their names, and which photos have them."""

from __future__ import annotations

import time
from collections.abc import Iterable

from photosearch.catalog.database import IDS, Database, as_text, id_list
from photosearch.folding import fold
from photosearch.records import Count


def find(db: Database, name: str) -> int | None:
    return db.value("select id from tags where folded = ?", [fold(name)])


def find_or_add(db: Database, name: str) -> int:
    return find(db, name) or db.value(
        "insert into tags (name, folded) values (?, ?) returning id", [as_text(name), fold(name)]
    )


def names(db: Database) -> list[str]:
    return db.column("select name from tags order by folded")


def counts(db: Database, photo_ids: Iterable[int] | None = None) -> list[Count]:
    """Over these photos, or all that are shown."""
    among = "(select id from photos where shown)" if photo_ids is None else IDS
    rows = db.rows(
        f"""select name, count(*) from photo_tags join tags on id = tag_id
        where photo_id in {among} group by tag_id order by 2 desc, folded""",
        [] if photo_ids is None else [id_list(photo_ids)],
    )
    return [Count(*row) for row in rows]


def photos_with(db: Database, tag_id: int) -> list[int]:
    return db.column("select photo_id from photo_tags where tag_id = ?", [tag_id])


def say(db: Database, tag_id: int, photo_ids: Iterable[int], *, present: bool) -> None:
    """Records the user's word."""
    db.run_many(
        """insert into user_tags (photo_id, tag_id, present, said_at) values (?, ?, ?, ?)
        on conflict do update set present = excluded.present, said_at = excluded.said_at""",
        [(photo_id, tag_id, present, time.time_ns()) for photo_id in photo_ids],
    )


def copy_user_tags(db: Database, sources: Iterable[int], photo_id: int) -> None:
    """Where the user said both yes and no, the later word holds."""
    db.run(
        f"""insert into user_tags (photo_id, tag_id, present, said_at)
        select ?, tag_id, present, said_at from user_tags where photo_id in {IDS}
        on conflict do update set present = excluded.present, said_at = excluded.said_at
        where excluded.said_at > said_at""",
        [photo_id, id_list(sources)],
    )


def set_keywords(db: Database, photo_id: int, keywords: Iterable[str]) -> None:
    db.run("delete from file_tags where photo_id = ?", [photo_id])
    db.run_many(
        "insert or ignore into file_tags values (?, ?)",
        [(photo_id, find_or_add(db, keyword)) for keyword in keywords if fold(keyword)],
    )


def delete_unused(db: Database) -> None:
    """Deletes the names that only forgotten files brought in."""
    db.run(
        """delete from tags where id not in
        (select tag_id from user_tags union select tag_id from file_tags union select tag_id from auto_tags)"""
    )
