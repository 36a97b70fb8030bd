"""Tags: their names, and which photos have them."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from photosearch.catalog.census import count_shown
from photosearch.catalog.database import IDS, Database, as_text, id_list, now
from photosearch.catalog.tables import TAGS_ON_PHOTOS, USER_DATA, WORDS_ON_TAGS
from photosearch.records import Count, Undo
from photosearch.user_text import fold

# The tops of keyword trees. Only some photos of people are filed under `People`, so in a sentence it stays a word.
_HEADINGS = (
    "people", "persons", "person", "faces", "places", "locations", "events", "things", "objects", "who", "what",
    "where", "when",
)  # fmt: skip


def find(db: Database, name: str) -> int | None:
    return db.value("select id from tags where folded = ?", [fold(name)])


def find_or_add(db: Database, name: str) -> int:
    return find(db, name) or db.value(
        "insert into tags (name, folded) values (?, ?) returning id", [as_text(name), fold(name)]
    )


def exists(db: Database, tag_id: int) -> bool:
    return bool(db.value("select 1 from tags where id = ?", [tag_id]))


def names(db: Database) -> list[str]:
    return db.column("select name from tags order by folded")


def given_names(db: Database) -> list[str]:
    """Those that say more than their words tell the model: put on photos, taught, or defined by prompts."""
    return db.column(
        """select name from tags where exists (select 1 from user_tags where tag_id = tags.id and present)
        or folded not in (select value from json_each(?)) and exists (select 1 from file_tags where tag_id = tags.id)
        or exists (select 1 from tagged_files where tag_id = tags.id)
        or exists (select 1 from tag_definitions where tag_id = tags.id and (words is not name or prompts != '[]'))""",
        [json.dumps(_HEADINGS)],
    )


def is_taught(db: Database, name: str) -> bool:
    return bool(db.value("select 1 from tag_definitions where tag_id = ? and words is null", [find(db, name)]))


def counts(db: Database, photo_ids: Iterable[int] | None = None) -> list[Count]:
    """Over these photos, or all that are shown."""
    among = "(select id from photos where shown)" if photo_ids is None else IDS
    ids, having = [] if photo_ids is None else [id_list(photo_ids)], Counter[int]()
    for query in (
        f"select tag_id, count(*) from photo_tags where photo_id in {among} group by tag_id",
        f"""select tag_id, count(distinct lead_id) from file_only_tags t where +lead_id in {among}
        and not exists (select 1 from photo_tags where photo_id = lead_id and tag_id = t.tag_id) group by tag_id""",
    ):
        having.update(dict(db.rows(query, ids)))
    named = [Count(name, having[id]) for id, name in db.rows("select id, name from tags order by folded") if having[id]]
    return sorted(named, key=lambda each: -each.count)


def count(db: Database, names: Iterable[str]) -> int:
    """How many results have any of these tags."""
    return count_shown(db, {photo_id for name in names for photo_id in results_with(db, name)})


def results_with(db: Database, name: str) -> list[int]:
    """The photos that have this tag, or have a file that has it."""
    tag_id = find(db, name) or 0
    return photos_with(db, tag_id) + db.column("select lead_id from file_only_tags where tag_id = ?", [tag_id])


def count_said(db: Database, tag_id: int | None) -> int:
    """How many stacks the user put the tag on, missing and forgotten ones included."""
    return db.value(
        """select count(distinct coalesce(lead_id, id)) from photos where id in (
            select photo_id from user_tags where tag_id = :tag and present
            union select photo_id from tagged_files where tag_id = :tag
        )""",
        {"tag": tag_id},
    )


def photos_with(db: Database, tag_id: int) -> list[int]:
    return db.column("select photo_id from photo_tags where tag_id = ?", [tag_id])


def by_confidence(db: Database, tag_id: int | None) -> list[tuple[int, bool, float]]:
    """The results that have this tag, the least certain first: id, whether the model gave it, and confidence."""
    return db.rows(
        """select id, source = 'auto', confidence from photo_tags cross join photos on id = photo_id
        where tag_id = ? and shown order by confidence, taken desc, id""",
        [tag_id],
    )


def say(db: Database, tag_id: int, photo_ids: Iterable[int], *, present: bool) -> None:
    """Records that the user put the tag on these photos, or took it off them."""
    db.run_many(
        """insert into user_tags (photo_id, tag_id, present, said_at) select id, ?, ?, ? from photos where id = ?
        on conflict do update set present = excluded.present, said_at = max(excluded.said_at, said_at + 1)""",
        [(tag_id, present, now(), photo_id) for photo_id in photo_ids],
    )


def mark_examples(db: Database, tag_id: int, photo_ids: Iterable[int]) -> None:
    db.run(f"update user_tags set example = 1 where tag_id = ? and photo_id in {IDS}", [tag_id, id_list(photo_ids)])


def remember(db: Database, name: str, photo_ids: Sequence[int], *, with_rule: bool = False) -> Undo:
    """What the user has said so far of this tag on these photos and, `with_rule`, of what makes the tag."""
    tag_id = find(db, name)
    these = {"tag": tag_id, "ids": id_list(photo_ids)}
    tables = WORDS_ON_TAGS if with_rule else TAGS_ON_PHOTOS
    before = {table: db.rows(f"select * from {table} where {_scope(table)}", these) for table in tables}
    return Undo(name, tag_id, tuple(photo_ids), before)


def _scope(table: str) -> str:
    return "tag_id = :tag" + " and photo_id in (select value from json_each(:ids))" * (table in TAGS_ON_PHOTOS)


def to_export(db: Database, *, auto: bool) -> set[int]:
    """The results whose sidecars may have to change: those with tags or names to write, and those written before."""
    tables = ["user_tags", "user_people", "exported", *["auto_tags", "faces where person_id is not null"] * auto]
    photos = " union ".join(f"select photo_id from {table}" for table in tables)
    return set(db.column(f"select lead_id from photos where id in ({photos})"))


def note_export(db: Database, photo_ids: Iterable[int]) -> None:
    db.run(f"insert or ignore into exported select id from photos where id in {IDS}", [id_list(photo_ids)])
    db.set("exported_at", now())


def is_exported(db: Database, tag_id: int, undo: Undo) -> bool:
    """Whether an export may have written a tag that the undo would remove. Its sidecar would bring it back."""
    added = set(undo.photo_ids).difference(photo_id for photo_id, *_ in undo.before["user_tags"])
    return bool(
        db.value(
            f"select 1 from user_tags where tag_id = ? and photo_id in {IDS} and present and said_at < ?",
            [tag_id, id_list(added), db.get("exported_at")],
        )
    )


def undo(db: Database, tag_id: int, token: Undo) -> None:
    """Puts the remembered rows back. They count as said now, since they overrule what was said in between."""
    for table, rows in token.before.items():
        db.run(f"delete from {table} where {_scope(table)}", {"tag": tag_id, "ids": id_list(token.photo_ids)})
        columns = db.columns_of(table)
        values = [":" + name for name in columns]
        # The photo may have been purged since. `tagged_files.relink` finds its file again.
        known = " where exists (select 1 from photos where id = :photo_id)" * (table in TAGS_ON_PHOTOS)
        db.run_many(
            f"insert or replace into {table} select {', '.join(values)}{known}",
            [dict(zip(columns, row, strict=True)) | {"said_at": now(), "file_id": None} for row in rows],
        )


def rename(db: Database, tag_id: int, name: str) -> int:
    """Returns the tag that has the name afterwards: another one, if the two were merged."""
    _retire_names(db, tag_id)
    other = find(db, name)
    if other is None or other == tag_id:
        db.run("update tags set name = ?, folded = ? where id = ?", [name, fold(name), tag_id])
        # A taught tag may be called Daisy without gaining the flowers.
        db.run(
            "insert or ignore into tag_aliases select ?, tag_id, 1, ? from tag_definitions where tag_id = ?",
            [fold(name), now(), tag_id],
        )
        return tag_id
    db.run(
        """insert into user_tags (photo_id, tag_id, present, example, said_at)
        select photo_id, ?, present, example, said_at from user_tags where tag_id = ?
        on conflict do update set present = max(present, excluded.present), example = max(example, excluded.example),
        said_at = max(said_at, excluded.said_at)""",
        [other, tag_id],
    )
    for table in ("file_tags", "auto_tags", "tag_aliases", "tag_definitions", "tagged_files"):
        db.run(f"update or ignore {table} set tag_id = ? where tag_id = ?", [other, tag_id])
    db.run("delete from tags where id = ?", [tag_id])
    return other


def drop(db: Database, tag_id: int) -> None:
    _retire_names(db, tag_id)
    db.run("delete from tags where id = ?", [tag_id])


def _retire_names(db: Database, tag_id: int) -> None:
    """Records the time of a rename or a drop, so that a restore applies it to older tags of that name."""
    keep_alias(db, tag_id)
    db.run("update tag_aliases set said_at = ? where tag_id = ?", [now(), tag_id])


def forgotten_with(db: Database, tag_id: int) -> list[int]:
    """The forgotten photos that still have a row because the user put this tag on them, or took it off."""
    said = " union ".join(f"select photo_id from {table} where tag_id = :tag" for table in TAGS_ON_PHOTOS)
    return db.column(f"select id from photos where id in ({said}) and media is null", {"tag": tag_id})


def keep_alias(db: Database, tag_id: int) -> None:
    """Binds keywords and labels of the tag's present name to it, unless they already stand for something else."""
    db.run("insert or ignore into tag_aliases select folded, id, 0, ? from tags where id = ?", [now(), tag_id])


def copy_user_tags(db: Database, sources: Iterable[int], photo_id: int, before: int | None = None) -> list[int]:
    """Copies the user's tags and removals to another photo; the later of two wins. Returns the changed tags."""
    return db.column(
        f"""insert into user_tags (photo_id, tag_id, present, said_at)
        select ?, tag_id, present, said_at from user_tags where photo_id in {IDS} and coalesce(said_at < ?, 1)
        on conflict do update set present = excluded.present, said_at = excluded.said_at
        where excluded.said_at > said_at returning tag_id""",
        [photo_id, id_list(sources), before],
    )


def said_of(db: Database, photo_ids: Iterable[int]) -> list[int]:
    """Those of these photos that the user has said anything of."""
    is_tagged = USER_DATA["photos"].condition.format(row="photos")
    return db.column(f"select id from photos where id in {IDS} and ({is_tagged})", [id_list(photo_ids)])


def count_tagged(db: Database) -> int:
    return db.value(
        "select count(*) from (select photo_id from user_tags where present union select photo_id from tagged_files)"
    )


def taught_by(db: Database, photo_ids: Iterable[int]) -> list[tuple[int, str]]:
    """Those of these photos that are examples, each with the name of its tag."""
    return db.rows(
        f"""select photo_id, name from user_tags join tags on id = tag_id
        where photo_id in {IDS} and example and present""",
        [id_list(photo_ids)],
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
    tables = (*WORDS_ON_TAGS, "file_tags", "auto_tags")
    unused = (f"not exists (select 1 from {table} where tag_id = tags.id)" for table in tables)
    db.run(f"delete from tags where {' and '.join(unused)}")
