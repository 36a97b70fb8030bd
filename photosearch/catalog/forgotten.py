"""The paths that scans keep out of, and the hashes by which what lay there is recognised elsewhere."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from photosearch.catalog.database import IDS, UNDER, Database, as_path, id_list, now, under


class Entry(NamedTuple):
    id: int
    path: Path
    displaced: bool  # another drive is at this path now, and that one's files are not kept out
    origin_id: int | None  # of a copy or a part of something forgotten: the entry that it was recognised by
    is_folder: bool
    marked_mtime_ns: int | None
    said_at: int


class Mark(NamedTuple):
    # content: the key of an erased photo.
    # file: a hash of the inode and mtime of a file that was forgotten, for when its key is not known.
    # inode: like `file`, for a file added to a forgotten folder later. If it is moved out, it is indexed.
    # name: a hash of a file's name and mtime.
    # tagged: the key of a photo that a later `--purge` must find; it keeps nothing out.
    kind: Literal["content", "file", "inode", "name", "tagged"]
    size: int
    mark: bytes


def entries(db: Database) -> list[Entry]:
    rows = db.rows("select id, path, displaced != 0, origin_id, is_folder, marked_mtime_ns, said_at from forgotten")
    return [Entry(id, as_path(path), *rest) for id, path, *rest in rows]


def paths(db: Database) -> set[str]:
    return {os.fsdecode(path) for path in db.column("select path from forgotten where not displaced")}


def unmarked(db: Database) -> list[str]:
    return list(
        map(os.fsdecode, db.column("select path from forgotten where marked_mtime_ns is null and not displaced"))
    )


def find_or_add(db: Database, path: Path, is_folder: bool, origin_id: int | None = None) -> int:
    return db.value("select id from forgotten where path = ? and not displaced", [os.fsencode(path)]) or db.value(
        "insert into forgotten (path, is_folder, origin_id, said_at) values (?, ?, ?, ?) returning id",
        [os.fsencode(path), is_folder, origin_id, now()],
    )


def move(db: Database, entry: Entry, path: Path) -> None:
    """Gives the entry a new path, and the entries inside it too."""
    inside = f"select id, path from forgotten where id = :id or {UNDER} and path != :top and not displaced"
    for id, old in db.rows(inside, under(entry.path) | {"id": entry.id}):
        if as_path(old).is_relative_to(entry.path):
            moved = os.fsencode(path / as_path(old).relative_to(entry.path))
            db.run("update forgotten set path = ?, displaced = 0 where id = ?", [moved, id])


def release(db: Database, entry_id: int) -> None:
    """Stops blocking the entry's path, which now holds a wanted file. Its marks stay in force."""
    db.run("update forgotten set displaced = -1 where id = ?", [entry_id])


def delete(db: Database, entry_id: int) -> None:
    """Deletes the entry, its marks, and the entries that were recognised by those."""
    db.run("delete from forgotten where id = ?", [entry_id])


def add_marks(db: Database, entry_id: int, marks: Iterable[Mark]) -> None:
    db.run_many("insert or ignore into forgotten_marks values (?, ?, ?, ?)", [(entry_id, *mark) for mark in marks])


def note_marked(db: Database, entry_id: int, is_folder: bool | None, mtime_ns: int) -> None:
    db.run(
        "update forgotten set is_folder = coalesce(?, is_folder), marked_mtime_ns = ? where id = ?",
        [is_folder, mtime_ns, entry_id],
    )


def marks_of_size(db: Database, sizes: Iterable[int]) -> list[tuple[int, Mark]]:
    """Each with the id of its entry."""
    rows = db.rows(
        f"select forgotten_id, kind, size, mark from forgotten_marks where size in {IDS} and kind != 'tagged'",
        [id_list(sizes)],
    )
    return [(entry_id, Mark(*mark)) for entry_id, *mark in rows]


def unmark(db: Database, marks: Iterable[Mark]) -> None:
    """These contents are wanted again, wherever they lie."""
    db.run_many("delete from forgotten_marks where kind = ? and size = ? and mark = ?", marks)


def keys(db: Database) -> set[bytes]:
    return set(db.column("select mark from forgotten_marks where kind in ('content', 'tagged')"))


def photos_under(db: Database, path: Path) -> list[int]:
    """The photos that were forgotten at or below this path, and that the library still has a row for."""
    return db.column(
        f"""select p.id from forgotten f join forgotten_marks on forgotten_id = f.id join photos p on key = mark
        where {UNDER}""",
        under(path),
    )


def indexed_files(db: Database) -> list[int]:
    """The files that hold forgotten content. There are none, unless they were indexed before a restore."""
    return db.column(
        """select f.id from forgotten_marks cross join photos p on key = mark cross join live_files f on photo_id = p.id
        where forgotten_marks.kind = 'content'"""
    )
