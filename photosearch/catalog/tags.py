"""Tags: their names, and which photos have them."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence

from photosearch.catalog.database import IDS, Database, as_text, id_list
from photosearch.folding import fold
from photosearch.records import Count, Undo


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


def count(db: Database, tag_ids: Iterable[int]) -> int:
    """How many results have any of these tags."""
    having = {photo_id for tag_id in tag_ids for photo_id in photos_with(db, tag_id)}
    return db.value(f"select count(*) from photos where id in {IDS} and shown", [id_list(having)])


def count_said(db: Database, tag_id: int | None) -> int:
    """How many stacks the user put the tag on, missing and forgotten ones included."""
    return db.value(
        """select count(distinct coalesce(lead_id, id)) from user_tags join photos on id = photo_id
        where tag_id = ? and present""",
        [tag_id],
    )


def photos_with(db: Database, tag_id: int) -> list[int]:
    return db.column("select photo_id from photo_tags where tag_id = ?", [tag_id])


def say(db: Database, tag_id: int, photo_ids: Iterable[int], *, present: bool) -> None:
    """Records the user's word."""
    db.run_many(
        """insert into user_tags (photo_id, tag_id, present, said_at) select id, ?, ?, ? from photos where id = ?
        on conflict do update set present = excluded.present, said_at = excluded.said_at""",
        [(tag_id, present, time.time_ns(), photo_id) for photo_id in photo_ids],
    )


def mark_examples(db: Database, tag_id: int, photo_ids: Iterable[int]) -> None:
    db.run(f"update user_tags set example = 1 where tag_id = ? and photo_id in {IDS}", [tag_id, id_list(photo_ids)])


def remember(db: Database, tag_id: int, photo_ids: Sequence[int]) -> Undo:
    before = db.rows(
        f"select photo_id, present, example, said_at from user_tags where tag_id = ? and photo_id in {IDS}",
        [tag_id, id_list(photo_ids)],
    )
    return Undo(tag_id, tuple(photo_ids), tuple(before))


def note_export(db: Database) -> None:
    db.set("exported_at", time.time_ns())


def is_exported(db: Database, undo: Undo) -> bool:
    """Whether an export may have written a tag that the undo would take off. Its sidecar would bring it back."""
    added = set(undo.photo_ids).difference(photo_id for photo_id, *_ in undo.before)
    return bool(
        db.value(
            f"select 1 from user_tags where tag_id = ? and photo_id in {IDS} and present and said_at < ?",
            [undo.tag_id, id_list(added), db.get("exported_at")],
        )
    )


def restore(db: Database, undo: Undo) -> bool:
    """False if the tag is gone."""
    if not db.value("select 1 from tags where id = ?", [undo.tag_id]):
        return False
    db.run(f"delete from user_tags where tag_id = ? and photo_id in {IDS}", [undo.tag_id, id_list(undo.photo_ids)])
    db.run_many(
        """insert into user_tags (photo_id, tag_id, present, example, said_at)
        select id, ?, ?, ?, ? from photos where id = ?""",
        [(undo.tag_id, *word, photo_id) for photo_id, *word in undo.before],
    )
    return True


def rename(db: Database, tag_id: int, name: str) -> int:
    """Returns the tag that has the name afterwards: another one, if the two were merged."""
    keep_alias(db, tag_id)
    other = find(db, name)
    if other is None or other == tag_id:
        db.run("update tags set name = ?, folded = ? where id = ?", [name, fold(name), tag_id])
        # A taught tag may be called Daisy without gaining the flowers.
        db.run(
            "insert or ignore into tag_aliases select ?, tag_id, 1 from tag_definitions where tag_id = ?",
            [fold(name), tag_id],
        )
        return tag_id
    db.run(
        """insert into user_tags (photo_id, tag_id, present, example, said_at)
        select photo_id, ?, present, example, said_at from user_tags where tag_id = ?
        on conflict do update set present = max(present, excluded.present), example = max(example, excluded.example),
        said_at = max(said_at, excluded.said_at)""",
        [other, tag_id],
    )
    for table in ("file_tags", "auto_tags", "tag_aliases", "tag_definitions"):
        db.run(f"update or ignore {table} set tag_id = ? where tag_id = ?", [other, tag_id])
    db.run("delete from tags where id = ?", [tag_id])
    return other


def drop(db: Database, tag_id: int) -> None:
    keep_alias(db, tag_id)
    db.run("delete from tags where id = ?", [tag_id])


def forgotten_with(db: Database, tag_id: int) -> list[int]:
    """The forgotten photos that are still remembered for the user's word on this tag."""
    return db.column(
        "select id from user_tags join photos on id = photo_id where tag_id = ? and media is null", [tag_id]
    )


def keep_alias(db: Database, tag_id: int) -> None:
    """Binds keywords and labels of the tag's present name to it, unless they already stand for something else."""
    db.run("insert or ignore into tag_aliases (folded, tag_id) select folded, id from tags where id = ?", [tag_id])


def copy_user_tags(db: Database, sources: Iterable[int], photo_id: int) -> None:
    """Where the user said both yes and no, the later word holds."""
    db.run(
        f"""insert into user_tags (photo_id, tag_id, present, said_at)
        select ?, tag_id, present, said_at from user_tags where photo_id in {IDS}
        on conflict do update set present = excluded.present, said_at = excluded.said_at
        where excluded.said_at > said_at""",
        [photo_id, id_list(sources)],
    )


def meaning(db: Database, photo_id: int, keyword: str) -> str | None:
    """The tag that a keyword of this photo stands for, after renames. None if it was dropped."""
    renamed = db.rows(
        """select name from tag_aliases a left join tags on id = tag_id where a.folded = :keyword
        and not exists (select 1 from user_tags join tags on id = tag_id where photo_id = :id and folded = :keyword)""",
        {"keyword": fold(keyword), "id": photo_id},
    )
    return renamed[0][0] if renamed else keyword


def rejected(db: Database, photo_id: int) -> list[str]:
    return db.column(
        "select name from user_tags join tags on id = tag_id where photo_id = ? and not present", [photo_id]
    )


def set_keywords(db: Database, photo_id: int, keywords: Iterable[str]) -> None:
    db.run("delete from file_tags where photo_id = ?", [photo_id])
    meant = [meaning(db, photo_id, keyword) for keyword in keywords if fold(keyword)]
    db.run_many(
        "insert or ignore into file_tags values (?, ?)", [(photo_id, find_or_add(db, name)) for name in meant if name]
    )


def delete_unused(db: Database) -> None:
    """Deletes the names that no photo has and that the user has not defined, taught or renamed."""
    tables = ("user_tags", "file_tags", "auto_tags", "tag_aliases", "tag_definitions")
    unused = (f"not exists (select 1 from {table} where tag_id = tags.id)" for table in tables)
    db.run(f"delete from tags where {' and '.join(unused)}")
