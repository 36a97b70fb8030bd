"""What the search for duplicates reads."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from photosearch.catalog.database import IDS, Database, as_path, id_list


@dataclass(frozen=True)
class Holder:
    """A file that held a photo at the last scan."""

    path: Path
    size: int
    mtime_ns: int
    ctime_ns: int
    inode: int
    online: bool
    displaced: int  # as its directory is


def with_several_files(db: Database) -> list[int]:
    return db.column("select photo_id from live_files where state = 'indexed' group by photo_id having count(*) > 1")


def holders(db: Database, photo_ids: Iterable[int]) -> dict[int, list[Holder]]:
    found = defaultdict(list)
    for photo_id, directory, name, *facts in db.rows(
        f"""select photo_id, d.path, f.name, size, mtime_ns, ctime_ns, f.inode, d.state = 'online', displaced
        from live_files f join directories d on d.id = directory_id where photo_id in {IDS} and f.state = 'indexed'""",
        [id_list(photo_ids)],
    ):
        found[photo_id].append(Holder(as_path(directory, name), *facts))
    return found


def files_per_directory(db: Database) -> list[tuple[Path, int]]:
    """How many photos and videos each directory holds, read or not."""
    rows = db.rows(
        """select path, count(*) from files join directories d on d.id = directory_id
        where missing_since is null group by d.id"""
    )
    return [(as_path(path), count) for path, count in rows]


def hashes(db: Database) -> tuple[list[int], bytes]:
    """The photos that lead their stacks, and their perceptual hashes end to end."""
    ids: list[int] = []
    joined = bytearray()
    for chunk in db.chunks("select id, perceptual_hash from photos where shown and perceptual_hash is not null"):
        ids += (row[0] for row in chunk)
        joined += b"".join(row[1] for row in chunk)
    return ids, bytes(joined)


def kinds_and_texts(db: Database, photo_ids: Iterable[int]) -> dict[int, tuple[str, str]]:
    rows = db.rows(
        f"select id, kind, coalesce(text, '') from photos left join texts on photo_id = id where id in {IDS}",
        [id_list(photo_ids)],
    )
    return {photo_id: (kind, text) for photo_id, kind, text in rows}
