"""Which sources of facts each file has: sidecars beside it or elsewhere, a list of many files, or a database.

Directories that share their sources are a *family*, such as the parts of an export or the folders of a Photos library.
When one of them changes, the sources of all are due to be linked to their files again.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from photosearch.catalog import photos
from photosearch.catalog.database import IDS, UNDER, Database, id_list, under
from photosearch.records import Metadata, Problem

# It starts the asset of files that only share a record of an export. They are stacked, but none stands in for another.
SHARED_RECORD = "record:"
_STATED_ASSET = "json_extract(f.stated, '$.asset')"
# For a file `f`: its asset in a Photos library, or null.
ASSET = f"iif({_STATED_ASSET} not like '{SHARED_RECORD}%', {_STATED_ASSET}, null)"
# For a missing file `f`: whether its asset has another file in its place, as when iCloud takes an original.
IS_SUPERSEDED = f"exists (select 1 from live_files where json_extract(sidecar_metadata, '$.asset') = {ASSET})"


class Member(NamedTuple):
    """A directory of a family."""

    id: int
    path: str
    state: str


class Linked(NamedTuple):
    """A file, with no more than linking needs."""

    id: int
    name: str
    size: int
    photo_id: int | None
    is_missing: bool
    stamp: bytes | None
    sidecars: str  # as JSON
    is_stated: bool
    is_trashed: bool


class Link(NamedTuple):
    """The sources that a file has now."""

    file: Linked
    stamp: bytes | None  # changes when any of them does
    sidecars: Sequence[str] = ()
    stated: Metadata | None = None


def set_family(db: Database, directory_id: int, family: bytes | None, *, is_due: bool) -> None:
    db.run(
        """update directories set family = ?, facts_due = ? or facts_due or facts_problems is not null where id = ?""",
        [family, is_due, directory_id],
    )


def due(db: Database) -> list[tuple[bytes | None, int]]:
    """Each family that is due, and each such directory that has none, with a directory's id."""
    return db.rows(
        """select family, min(id) from directories where facts_due and facts_due = 1 and not displaced
        group by coalesce(family, id)"""
    )


def members(db: Database, family: bytes | None, directory_id: int, top: Path | None) -> list[Member]:
    """With `top`, all directories below that too, since those from an earlier release have no family."""
    rows = db.rows(
        f"""select id, path, state from directories
        where (id = :id or family = :family {f"or {UNDER}" if top else ""}) and not +displaced order by path""",
        {"id": directory_id, "family": family} | (under(top) if top else {}),
    )
    return [Member(id, os.fsdecode(path), *rest) for id, path, *rest in rows]


def is_any_vouched_for(db: Database, family: Sequence[Member]) -> bool:
    """Whether a list or a database has let in any file of this family."""
    query = f"select 1 from files where directory_id in {IDS} and stated is not null and state != 'trashed' limit 1"
    return bool(db.value(query, [id_list(member.id for member in family)]))


def files_of(db: Database, member: Member) -> list[Linked]:
    rows = db.rows(
        """select id, name, size, photo_id, missing_since is not null, sidecar_stamp, sidecar_names, stated is not null,
        state = 'trashed' from files where directory_id = ?""",
        [member.id],
    )
    return [Linked(row[0], os.fsdecode(row[1]), *row[2:]) for row in rows]


def store(db: Database, links: Sequence[Link]) -> None:
    """The files' sidecars become stale. One that is stated to be hidden or deleted leaves the library at once."""
    db.run_many(
        "update files set sidecar_names = ?, sidecar_stamp = ?, stated = ?, sidecar_stale = 1 where id = ?",
        [
            (json.dumps(link.sidecars), link.stamp, link.stated and photos.dump_metadata(link.stated), link.file.id)
            for link in links
        ],
    )
    db.run(
        f"""update files set state = 'trashed', reason = null, sidecar_metadata = stated, sidecar_problem = null,
        sidecar_stale = 0 where id in {IDS}""",
        [id_list(link.file.id for link in links if link.stated and link.stated.trashed)],
    )


def finish(db: Database, family: Sequence[Member], problems: Mapping[str, str], *, is_postponed: bool) -> None:
    """`problems` says what is wrong with any of the family's sources, by path. They are kept with one directory."""
    db.run(
        f"""update directories set facts_due = 0, facts_problems = null
        where id in {IDS} and (facts_due or facts_problems is not null)""",
        [id_list(member.id for member in family)],
    )
    if problems and (holder := next((member for member in family if member.state == "online"), None)):
        values = [2 * is_postponed, json.dumps(problems), holder.id]
        db.run("update directories set facts_due = ?, facts_problems = ? where id = ?", values)


def problems(db: Database) -> list[Problem]:
    stored = db.column("select facts_problems from directories where facts_problems is not null and state = 'online'")
    return [Problem(Path(path), reason) for each in stored for path, reason in json.loads(each).items()]


def superseded(db: Database, photo_ids: Iterable[int | None]) -> list[int]:
    """Those of these photos whose file has given way to another file of the same asset."""
    query = f"select photo_id from files f where photo_id in {IDS} and missing_since is not null and {IS_SUPERSEDED}"
    return db.column(query, [id_list(filter(None, photo_ids))])


def has_withheld_photos(db: Database) -> bool:
    return bool(db.value("select 1 from files indexed by files_trashed where state = 'trashed' and photo_id limit 1"))


def release_withheld(db: Database) -> list[int]:
    """Cuts the hidden and deleted files off from their photos. Returns those, with their earlier versions.

    Among these are the files that their assets had while a Photos library lay elsewhere.
    """
    rows = db.rows(
        f"""with withheld as (select * from files indexed by files_trashed where state = 'trashed' and photo_id)
        select id, photo_id from withheld union select id, photo_id from files
        where json_extract(sidecar_metadata, '$.asset') in (select {ASSET} from withheld f)
        and missing_since is not null and photo_id"""
    )
    these = [id_list(id for id, _ in rows)]
    db.run(f"update files set photo_id = null where id in {IDS}", these)
    db.run(f"delete from files where id in {IDS} and missing_since is not null", these)
    return [id for _, id in rows] + db.column(f"select id from photos where former_file_id in {IDS}", these)
