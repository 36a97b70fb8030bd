"""The library's folders, and the directories below them.

Several drives can take turns at one path. The directories of those that are not there now are *displaced*: they keep
their paths and stay offline, and all that looks a directory up by its path passes them over.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from photosearch.catalog.database import UNDER, Database, as_path, now, under
from photosearch.records import Folder, OtherDrive

_HERE = f"{UNDER} and displaced = 0"


@dataclass(frozen=True, slots=True)
class Directory:
    id: int
    path: str
    displaced: int  # 0, or the id of the top directory of its drive
    state: Literal["online", "offline", "gone"]
    signature: bytes | None  # of its listing when it was last reconciled
    mount: str | None  # the mount point that it lay under
    inode: int | None
    drive: str | None  # the `volumes.Identity` of a directory where a drive can be swapped
    is_link: bool
    problem: str | None
    family: bytes | None  # see `facts.py`


def _directories(db: Database, where: str, parameters: Any = ()) -> list[Directory]:
    rows = db.rows(
        f"""select id, path, displaced, state, signature, mount, inode, drive, is_link, problem, family
        from directories where {where}""",
        parameters,
    )
    return [
        Directory(id, os.fsdecode(path), displaced, state, signature, mount and os.fsdecode(mount), *rest)
        for id, path, displaced, state, signature, mount, *rest in rows
    ]


def roots(db: Database) -> list[Path]:
    return [as_path(path) for path in db.column("select path from folders order by path")]


def listed(db: Database) -> list[Folder]:
    """The library's folders, and the drives below them that are offline."""
    rows = db.rows(
        """select f.path, d.state is not 'offline'
        from folders f left join directories d on d.path = f.path and displaced = 0
        union select path, 0 from directories where state = 'offline' and displaced = 0 and (path = mount or is_link)"""
    )
    online = {as_path(path): bool(is_online) for path, is_online in rows}
    # A mount point that holds no photos now is only waiting for its drive.
    online |= {each.path: False for each in other_drives(db) if not holds_files(db, each.path, displaced=0)}
    return [Folder(*each) for each in sorted(online.items(), key=lambda each: os.fsencode(each[0]))]


def other_drives(db: Database) -> list[OtherDrive]:
    """The displaced drives."""
    rows = db.rows(
        """select top.path, count(*) from directories d cross join files f on directory_id = d.id
        join directories top on top.id = d.displaced where d.displaced > 0 and missing_since is null
        group by top.id order by top.path, top.id"""
    )
    return [OtherDrive(as_path(path), count) for path, count in rows]


def holds_files(db: Database, top: Path, displaced: int | None = None) -> bool:
    """Whether the catalog has files below `top`: on the drive that `displaced` names, or else on any."""
    return bool(
        db.value(
            f"""select 1 from directories d cross join files on directory_id = d.id
            where {UNDER} and +displaced = coalesce(:displaced, displaced) limit 1""",
            under(top) | {"displaced": displaced},
        )
    )


def add_root(db: Database, path: Path, said_at: int | None = None) -> None:
    db.run("insert or ignore into folders values (?, ?)", [os.fsencode(path), said_at or now()])


def drop_if_emptied(db: Database, path: Path) -> None:
    """Drops an offline folder whose files have all turned up elsewhere. One that still exists stays listed."""
    if not holds_files(db, path):
        db.run(f"delete from directories where {UNDER}", under(path))
        if not os.path.isdir(path):
            db.run("delete from folders where path = ?", [os.fsencode(path)])


def directories(db: Database, top: Path) -> dict[str, Directory]:
    """`top` and all below it, by path."""
    return {each.path: each for each in _directories(db, f"{UNDER} and +displaced = 0", under(top))}


def drives_at(db: Database, path: Path) -> list[Directory]:
    """This directory of each drive that has been here: first the one that is here now, then the displaced ones."""
    where = "path = ? and displaced in (0, id) and state != 'gone' order by displaced"
    return _directories(db, where, [os.fsencode(path)])


def displaced_under(db: Database, path: Path) -> list[Directory]:
    """The top directories of the displaced drives that lie wholly at or below this path."""
    return _directories(db, f"{UNDER} and displaced = id", under(path))


def drive_tops(db: Database) -> set[str]:
    """The directories at which a drive or a link has been seen."""
    tops = db.column(
        "select path from directories where state != 'gone' and (path = mount or is_link or id = displaced)"
    )
    return set(map(os.fsdecode, tops))


def displace(db: Database, top: Directory) -> None:
    """Sets aside all that is known at and below this directory, as a drive that has left."""
    path = Path(top.path)
    where = under(path) | {"id": top.id}
    if not holds_files(db, path, displaced=0):
        db.run(f"delete from directories where {_HERE}", where)
        return
    db.run(
        f"""update directories set displaced = :id, problem = null, state = iif(state = 'gone', state, 'offline')
        where {_HERE}""",
        where,
    )
    # A forgotten path whose photos are not known may be any drive's, so it stays in force for all.
    db.run(
        f"""update forgotten set displaced = :id where {_HERE} and path != :top
        and exists (select 1 from forgotten_marks where forgotten_id = forgotten.id and kind = 'content')""",
        where,
    )


def bring_back(db: Database, top: Directory) -> None:
    """The opposite of `displace`. Nothing else may be known at that path."""
    db.run(f"delete from directories where {_HERE}", under(Path(top.path)))
    for table in ("directories", "forgotten"):
        db.run(f"update {table} set displaced = 0 where displaced = ?", [top.id])


def paths_by_id(db: Database) -> list[tuple[int, str]]:
    rows = db.rows("select id, path from directories where state != 'gone'")
    paths = os.fsdecode(b"\0".join([path for _, path in rows])).split("\0")  # quicker than a call for each
    return list(zip([id for id, _ in rows], paths, strict=False))


def is_known(db: Database, path: Path) -> bool:
    return bool(db.value(f"select 1 from directories where {UNDER} limit 1", under(path)))


def is_online(db: Database, path: Path) -> bool:
    """Whether the last scan went through this directory."""
    return db.value("select state from directories where path = ? and displaced = 0", [os.fsencode(path)]) == "online"


def inode(db: Database, path: str) -> int | None:
    return db.value("select inode from directories where path = ? and displaced = 0", [os.fsencode(path)])


def mark_online(
    db: Database, path: str, signature: bytes, mount: str, inode: int, drive: str | None, is_link: bool, ignored: int
) -> int:
    return db.value(
        """insert into directories (path, signature, mount, inode, drive, is_link, ignored) values (?, ?, ?, ?, ?, ?, ?)
        on conflict do update set state = 'online', problem = null, signature = excluded.signature,
            mount = excluded.mount, inode = excluded.inode, drive = excluded.drive, is_link = excluded.is_link,
            ignored = excluded.ignored
        returning id""",
        [os.fsencode(path), signature, os.fsencode(mount), inode, drive, is_link, ignored],
    )


def mark_offline(db: Database, path: str, problem: str | None) -> int:
    return db.value(
        """insert into directories (path, state, problem) values (?, 'offline', ?)
        on conflict do update set state = 'offline', problem = excluded.problem returning id""",
        [os.fsencode(path), problem],
    )


def mark_gone(db: Database, id: int) -> None:
    db.run(
        """update directories set state = 'gone', signature = null, problem = null, ignored = 0,
        facts_due = family is not null, facts_problems = null where id = ?""",
        [id],
    )


def find_or_add(db: Database, path: Path) -> int:
    """The directory's id. A new one counts as offline until a scan has been there."""
    known = db.value(
        "select id from directories where path = ? and displaced = 0 and state != 'gone'", [os.fsencode(path)]
    )
    return known or mark_offline(db, str(path), None)


def delete(db: Database, top: Path, *, keep_inner_roots: bool = False) -> None:
    """Deletes the library folders at and below this path, and the directories there that lead to no file."""
    where = "path = :top" if keep_inner_roots else UNDER
    db.run(f"delete from folders where {where}", under(top))
    for displaced in db.column(f"select distinct displaced from directories where {UNDER}", under(top)):
        if not holds_files(db, top, displaced):
            db.run(f"delete from directories where {UNDER} and displaced = :d", under(top) | {"d": displaced})


def list_again(db: Database, paths: Iterable[str | Path]) -> None:
    """Makes the next scan compare each file of these directories, though none has changed."""
    db.run_many("update directories set signature = null where path = ?", [[os.fsencode(path)] for path in paths])


def set_drive(db: Database, path: Path, identity: str) -> None:
    db.run("update directories set drive = ? where path = ? and displaced = 0", [identity, os.fsencode(path)])


def follow_move(db: Database, old: Path, new: Path, displaced: Iterable[int]) -> None:
    """Repoints the library folders from `old` to `new`. One that still has files at `old` is kept there too."""
    for root in roots(db):
        if root.is_relative_to(old):
            moved = new / root.relative_to(old)
            if holds_files(db, root):
                if os.path.isdir(moved):
                    add_root(db, moved)
            elif not db.run("update or ignore folders set path = ? where path = ?", [*map(os.fsencode, (moved, root))]):
                db.run("delete from folders where path = ?", [os.fsencode(root)])
    is_emptied = not holds_files(db, old)
    for drive in displaced:
        for id, path in db.rows(
            f"select id, path from forgotten where {UNDER} and displaced = :d", under(old) | {"d": drive}
        ):
            moved = new / as_path(path).relative_to(old)
            if is_emptied or os.path.lexists(moved):
                db.run("update forgotten set path = ?, displaced = 0 where id = ?", [os.fsencode(moved), id])
    if is_emptied:
        db.run(f"delete from directories where {UNDER}", under(old))
