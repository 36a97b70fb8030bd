"""The library's folders, the directories below them, and the paths that scans keep out of."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from photosearch.catalog.database import IDS, UNDER, Database, as_path, id_list, under
from photosearch.records import Folder


@dataclass(frozen=True, slots=True)
class Directory:
    id: int
    path: str
    state: Literal["online", "offline", "gone"]
    signature: bytes | None  # of its listing when it was last reconciled
    mount: str | None  # the mount point that it lay under
    is_link: bool
    problem: str | None


def roots(db: Database) -> list[Path]:
    return [as_path(path) for path in db.column("select path from folders order by path")]


def listed(db: Database) -> list[Folder]:
    """The library's folders, and the drives below them that are offline."""
    rows = db.rows(
        """select f.path, d.state is not 'offline' from folders f left join directories d using (path)
        union select path, 0 from directories where state = 'offline' and (path = mount or is_link) order by 1"""
    )
    return [Folder(as_path(path), bool(online)) for path, online in rows]


def add_root(db: Database, path: Path) -> None:
    db.run("insert or ignore into folders values (?)", [os.fsencode(path)])


def drop_if_emptied(db: Database, path: Path) -> None:
    """For an offline folder whose files may all have turned up elsewhere. If it is still there, more may come."""
    if not db.value(
        f"select 1 from directories d join files on directory_id = d.id where {UNDER} limit 1", under(path)
    ):
        db.run(f"delete from directories where {UNDER}", under(path))
        if not os.path.isdir(path):
            db.run("delete from folders where path = ?", [os.fsencode(path)])


def forgotten(db: Database) -> set[str]:
    return {os.fsdecode(path) for path in db.column("select path from forgotten")}


def keep_out(db: Database, path: Path, photo_ids: Iterable[int]) -> None:
    """Notes which of its photos have the user's tags, so that a later `forget --purge` can find them."""
    tagged = db.column(f"select distinct photo_id from user_tags where photo_id in {IDS}", [id_list(photo_ids)])
    db.run("insert or replace into forgotten values (?, ?)", [os.fsencode(path), id_list(tagged)])


def let_in(db: Database, path: Path) -> None:
    db.run("delete from forgotten where path = ?", [os.fsencode(path)])


def directories(db: Database, top: Path) -> dict[str, Directory]:
    """`top` and all below it, by path."""
    rows = db.rows(
        f"select id, path, state, signature, mount, is_link, problem from directories where {UNDER}", under(top)
    )
    found = (
        Directory(id, os.fsdecode(path), state, signature, mount and os.fsdecode(mount), bool(is_link), problem)
        for id, path, state, signature, mount, is_link, problem in rows
    )
    return {directory.path: directory for directory in found}


def paths_by_id(db: Database) -> list[tuple[int, str]]:
    return [(id, os.fsdecode(path)) for id, path in db.rows("select id, path from directories where state != 'gone'")]


def is_known(db: Database, path: Path) -> bool:
    return bool(db.value(f"select 1 from directories where {UNDER} limit 1", under(path)))


def is_online(db: Database, path: Path) -> bool:
    """Whether the last scan went through this directory."""
    return db.value("select state from directories where path = ?", [os.fsencode(path)]) == "online"


def mark_online(db: Database, path: str, signature: bytes, mount: str, is_link: bool, ignored: int) -> int:
    return db.value(
        """insert into directories (path, signature, mount, is_link, ignored) values (?, ?, ?, ?, ?)
        on conflict (path) do update set state = 'online', problem = null, signature = excluded.signature,
            mount = excluded.mount, is_link = excluded.is_link, ignored = excluded.ignored
        returning id""",
        [os.fsencode(path), signature, os.fsencode(mount), is_link, ignored],
    )


def mark_offline(db: Database, path: str, problem: str | None) -> None:
    db.run(
        """insert into directories (path, state, problem) values (?, 'offline', ?)
        on conflict (path) do update set state = 'offline', problem = excluded.problem""",
        [os.fsencode(path), problem],
    )


def mark_gone(db: Database, id: int) -> None:
    db.run("update directories set state = 'gone', signature = null, problem = null, ignored = 0 where id = ?", [id])


def move(db: Database, old: Path, new: Path) -> list[int]:
    """Rewrites each path under `old`. Where one is taken, that one stays; returns the photos that lost a file so."""
    losers = []
    for table in ("folders", "forgotten", "directories"):
        for path in db.column(f"select path from {table} where {UNDER}", under(old)):
            moved = os.fsencode(new / as_path(path).relative_to(old))
            if db.run(f"update or ignore {table} set path = ? where path = ?", [moved, path]):
                continue
            if table == "directories":
                losers += db.column(
                    "delete from files where directory_id = (select id from directories where path = ?)"
                    " returning photo_id",
                    [path],
                )
            db.run(f"delete from {table} where path = ?", [path])
    db.run(f"update directories set mount = null, is_link = 0 where {UNDER}", under(new))
    return [photo for photo in losers if photo is not None]
