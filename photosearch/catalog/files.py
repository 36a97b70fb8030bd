"""Files: each is one place where a photo lies, with what `stat` last said of it."""

import json
import os
import time
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from photosearch.catalog import photos
from photosearch.catalog.database import IDS, UNDER, Database, as_text, id_list, under
from photosearch.catalog.folders import Directory
from photosearch.records import Sidecars

State = Literal["pending", "indexed", "failed", "cloud", "trashed"]
_SELECT = """select f.id, d.path, f.name, size, mtime_ns, ctime_ns, f.inode, f.state, reason, missing_since, photo_id,
    sidecar_names, stem, sidecar_stamp, stated, displaced, (select key from photos where id = photo_id)
    from files f join directories d on d.id = f.directory_id"""
_PENDING = "f.state = 'pending' and missing_since is null and d.state = 'online'"


class Stat(NamedTuple):
    size: int
    mtime_ns: int
    ctime_ns: int  # catches an edit that puts the old mtime back


class ResultFile(NamedTuple):
    result_id: int  # the photo that stands for it in results
    id: int
    directory_id: int
    name: bytes  # and on a second line the one that it had before a photo manager renamed it


@dataclass(frozen=True, slots=True)
class File:
    id: int
    directory: str
    name: str
    stat: Stat
    inode: int
    state: State
    reason: str | None
    missing: bool
    photo_id: int | None  # of a pending or failed file: what it held before
    sidecars: tuple[str, ...]  # the names of those beside it, and the whole paths of others
    stem: bytes
    sidecar_stamp: bytes | None
    stated: str | None  # what a list or a database says of it, as `photos.dump_metadata` writes it
    displaced: int  # as its directory is
    key: bytes | None  # of `photo_id`

    @property
    def path(self) -> Path:
        return Path(self.directory, self.name)


def _file(row: Any) -> File:
    id, directory, name, size, mtime, ctime, inode, state, reason, missing, photo_id, sidecars, *rest = row
    return File(
        id, os.fsdecode(directory), os.fsdecode(name), Stat(size, mtime, ctime), inode, state, reason,
        missing is not None, photo_id, tuple(json.loads(sidecars)), *rest,
    )  # fmt: skip


def _files(db: Database, where: str, parameters: Any = ()) -> list[File]:
    return [_file(row) for row in db.rows(f"{_SELECT} where {where}", parameters)]


def at(db: Database, path: Path) -> list[File]:
    """What is known at an absolute path, which may lead through links: a file for each drive, the present one first."""
    for form in (path, Path(os.path.realpath(path.parent), path.name), Path(os.path.realpath(path))):
        where = "d.path = ? and f.name = ? order by displaced"
        if found := _files(db, where, [os.fsencode(form.parent), os.fsencode(form.name)]):
            return found
    return []


def find(db: Database, path: Path) -> File | None:
    return next(iter(at(db, path)), None)


def under_path(db: Database, path: Path, limit: int = -1) -> list[File]:
    """The file at this path, or all below it, on any drive."""
    inside = _files(db, f"directory_id in (select id from directories where {UNDER}) limit {limit}", under(path))
    return inside + _files(db, "d.path = ? and f.name = ?", [os.fsencode(path.parent), os.fsencode(path.name)])


def by_id(db: Database, ids: Iterable[int]) -> list[File]:
    return _files(db, f"f.id in {IDS}", [id_list(ids)])


def in_directory(db: Database, directory_id: int) -> list[File]:
    return _files(db, "directory_id = ?", [directory_id])


def on_drive(db: Database, top: Directory, limit: int = -1) -> list[File]:
    """The files below `top` that lay on its own drive, shuffled so that any few come from all over it."""
    return _files(
        db,
        f"""{UNDER} and +displaced = :displaced and coalesce(mount = :mount, 1) and missing_since is null
        and f.state != 'cloud' order by f.id * 2654435761 % 1000003 limit :n""",
        under(Path(top.path)) | {"displaced": top.displaced, "mount": top.mount and os.fsencode(top.mount), "n": limit},
    )


def trashed_in(db: Database, directory: Path) -> list[File]:
    return _files(db, "d.path = ? and f.state = 'trashed'", [os.fsencode(directory)])


def with_inodes(db: Database, inodes: Iterable[int]) -> list[File]:
    return _files(db, f"f.inode in {IDS}", [id_list(inodes)])


def sizes_and_times(db: Database, sizes: Iterable[int]) -> set[tuple[int, int]]:
    """The size and mtime of each known file that has one of these sizes."""
    return set(db.rows(f"select size, mtime_ns from files where size in {IDS}", [id_list(sizes)]))


def missing_namesakes(db: Database, names: Container[str]) -> list[File]:
    return [file for file in _files(db, "missing_since is not null") if file.name in names]


def online_copies(db: Database, photo_id: int) -> list[File]:
    """The files that are known to hold this very content."""
    return _files(
        db, "photo_id = ? and f.state = 'indexed' and missing_since is null and d.state = 'online'", [photo_id]
    )


def holding(db: Database, photo_ids: Iterable[int], limit: int) -> list[File]:
    """Some of the files of these photos, online or not."""
    return _files(db, f"photo_id in {IDS} and missing_since is null limit ?", [id_list(photo_ids), limit])


def pending_ids(db: Database, only: Iterable[Path] | None = None) -> list[int]:
    """What there is to read, newest first; or those of these files, in their order. Postponed files are left out."""
    if only is not None:
        found = {file.id: file for path in only if (file := find(db, path))}
        return [id for id, file in found.items() if file.state == "pending" and not file.missing and not file.reason]
    return db.column(
        f"""select f.id from files f join directories d on d.id = f.directory_id
        where {_PENDING} and reason is null order by mtime_ns desc, f.id desc"""
    )


def count_pending(db: Database, *, new_only: bool = False) -> int:
    return db.value(
        f"""select count(*) from files f join directories d on d.id = f.directory_id
        where {_PENDING} and reason is null and not (? and photo_id is not null)""",
        [new_only],
    )


def with_stale_sidecars(db: Database, limit: int) -> list[File]:
    is_read = "f.state in ('indexed', 'trashed') and missing_since is null and d.state = 'online'"
    return _files(db, f"sidecar_stale and sidecar_stale = 1 and {is_read} limit ?", [limit])


def read_before(db: Database, inode: int, stat: Stat) -> list[File]:
    """The files that were read with this inode, size and mtime."""
    return _files(db, "f.inode = ? and size = ? and mtime_ns = ? and f.state = 'indexed'", [inode, *stat[:2]])


def put(
    db: Database, directory_id: int, name: str, stem: str, stat: Stat, inode: int, state: State, photo_id: int | None
) -> int:
    return db.value(
        """insert into files (directory_id, name, stem, size, mtime_ns, ctime_ns, inode, state, photo_id)
        values (?, ?, ?, ?, ?, ?, ?, ?, ?)
        on conflict (directory_id, name) do update set size = excluded.size, mtime_ns = excluded.mtime_ns,
            ctime_ns = excluded.ctime_ns, inode = excluded.inode, state = excluded.state,
            photo_id = excluded.photo_id, reason = null, missing_since = null
        returning id""",
        [directory_id, os.fsencode(name), os.fsencode(stem), *stat, inode, state, photo_id],
    )


def set_stem(db: Database, file_id: int, stem: str) -> None:
    db.run("update files set stem = ? where id = ?", [os.fsencode(stem), file_id])


def mark_sidecars_stale(db: Database, photo_id: int) -> None:
    db.run("update files set sidecar_stale = 1 where photo_id = ? and sidecar_stamp is not null", [photo_id])


def store_sidecars(db: Database, file: File, found: Sidecars) -> None:
    """After an I/O error, what was read before stays until the next try."""
    db.run(
        """update files set sidecar_metadata = coalesce(iif(:later, sidecar_metadata, null), :metadata),
        sidecar_problem = :problem, sidecar_stale = 2 * :later where id = :id and sidecar_stamp is :stamp""",
        {
            "metadata": photos.dump_metadata(found.metadata), "problem": found.problem and as_text(found.problem),
            "later": found.is_postponed, "id": file.id, "stamp": file.sidecar_stamp,
        },
    )  # fmt: skip
    if found.metadata.exported:
        db.run("insert or ignore into exported select photo_id from live_files where id = ?", [file.id])


def set_state(db: Database, file_ids: Iterable[int], state: State) -> None:
    db.run(f"update files set state = ?, reason = null where id in {IDS}", [state, id_list(file_ids)])


def move(db: Database, file: File, directory_id: int) -> bool:
    """Moves the row to that directory. If a file of its name is there already, drops it and returns False."""
    if db.run("update or ignore files set directory_id = ? where id = ?", [directory_id, file.id]):
        return True
    _drop(db, [file.id])
    return False


def delete(db: Database, file_ids: Iterable[int]) -> list[int]:
    """Returns the photos that these files hold or once held."""
    these = [id_list(file_ids)]
    held = db.column(f"delete from files where id in {IDS} returning photo_id", these)
    return [id for id in held if id] + db.column(f"select id from photos where former_file_id in {IDS}", these)


def is_current(db: Database, file: File) -> bool:
    """False if the file was forgotten, or seen to change, since this record was made."""
    return db.rows("select size, mtime_ns, ctime_ns from files where id = ?", [file.id]) == [file.stat]


def mark_indexed(db: Database, file_id: int, photo_id: int) -> None:
    db.run("update files set state = 'indexed', reason = null, photo_id = ? where id = ?", [photo_id, file_id])


def mark_failed(db: Database, file_id: int, reason: str, *, postponed: bool) -> None:
    """A `postponed` file stays pending, and what it last held stays searchable."""
    state = "pending" if postponed else "failed"
    db.run("update files set state = ?, reason = ? where id = ?", [state, as_text(reason), file_id])


def mark_missing(db: Database, ids: Iterable[int]) -> None:
    db.run(f"update files set missing_since = ? where id in {IDS}", [int(time.time()), id_list(ids)])


def read_all_again(db: Database) -> None:
    db.run("update files set state = 'pending' where state = 'indexed'")


def drop_moved(db: Database) -> None:
    """Drops the rows of missing files whose content lies elsewhere, or was never known."""
    ids = db.column(
        """select id from files where missing_since is not null
        and not exists (select 1 from photos where id = files.photo_id and missing_since is not null)"""
    )
    _drop(db, ids)


def drop_remounted(db: Database, photo_ids: Iterable[int]) -> list[int]:
    """Drops the offline files of these photos that are online under another path. Returns the photo of each.

    A copy has a ctime of its own, so a backup is never taken for the drive that it was made from. A rename changes
    the ctime too, but stays on its drive. Cards that take turns may share both inodes and times, so less counts there.
    """
    ids = db.column(
        f"""select old.id from files old cross join directories was on was.id = old.directory_id
        where old.photo_id in {IDS} and was.state = 'offline' and exists (
            select 1 from files f indexed by files_by_inode join directories d on d.id = f.directory_id
            where d.state = 'online' and f.missing_since is null and (f.inode, f.photo_id) = (old.inode, old.photo_id)
            and iif(was.displaced, f.ctime_ns = old.ctime_ns and f.ctime_ns != f.mtime_ns,
                f.ctime_ns = old.ctime_ns or (d.mount = was.mount and f.mtime_ns = old.mtime_ns and f.inode))
        )""",
        [id_list(photo_ids)],
    )
    return _drop(db, ids)


def _drop(db: Database, ids: list[int]) -> list[int]:
    """Deletes the old rows of moved files, and links their earlier versions to the new. Returns their photos."""
    if not ids:
        return []
    db.run(
        """update photos set former_file_id = (
            select id from live_files where photo_id = (select photo_id from files where id = photos.former_file_id)
            and id not in (select value from json_each(:ids))
        ) where missing_since is not null and former_file_id in (select value from json_each(:ids))""",
        {"ids": id_list(ids)},
    )
    db.run(f"update tagged_files set was_deleted = 1 where file_id in {IDS}", [id_list(ids)])
    return db.column(f"delete from files where id in {IDS} returning photo_id", [id_list(ids)])


def photos_in_directories(db: Database, directory_ids: Iterable[int]) -> list[int]:
    return db.column(f"select photo_id from live_files where directory_id in {IDS}", [id_list(directory_ids)])


def count(db: Database, directory_ids: Iterable[int] | None = None) -> int:
    """In these directories, or in all. Files that are missing or unread count too, which lets an index answer."""
    if directory_ids is None:
        return db.value("select count(*) from files")
    return db.value(f"select count(*) from files where directory_id in {IDS}", [id_list(directory_ids)])


def counts(db: Database) -> dict[int, int]:
    """The same, for each directory."""
    return dict(db.rows("select directory_id, count(*) from files group by directory_id"))


def count_of_photos(db: Database, photo_ids: Iterable[int]) -> dict[int, int]:
    """For each directory, how many files these photos have in it."""
    query = f"select directory_id, count(*) from live_files where photo_id in {IDS} group by directory_id"
    return dict(db.rows(query, [id_list(photo_ids)]))


def of_results(db: Database, lead_ids: Iterable[int]) -> Iterator[ResultFile]:
    query = f"""select lead_id, f.id, directory_id,
        coalesce(cast(name || char(10) || json_extract(sidecar_metadata, '$.original_name') as blob), name)
        from photos p cross join live_files f on f.photo_id = p.id where lead_id in {IDS}"""
    return (ResultFile._make(row) for chunk in db.chunks(query, [id_list(lead_ids)]) for row in chunk)


def last_id(db: Database) -> int:
    return db.value("select max(id) from files") or 0
