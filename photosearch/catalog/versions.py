"""What the library keeps in order to tell that a file is an edited version of a tagged photo."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from photosearch.catalog import facts, photos, tags
from photosearch.catalog.database import IDS, Database, id_list
from photosearch.catalog.tables import ASSET_PLACE_BYTES

_FILES = "live_files f cross join directories d on d.id = f.directory_id"
# The three ways to be at the same place: by path, by name in a directory that may have been renamed, and by inode.
_PATH = "digest('path', d.path, f.name)"
_NAME = "iif(d.inode, digest('name', d.inode, f.name), null)"
_INODE = "iif(f.inode, digest('inode', f.inode), null)"
# All files of an asset in a Photos library are one photo to the user, whatever their pixels.
_ASSET = f"iif({facts.ASSET} is null, null, substr(digest('asset', {facts.ASSET}), 1, {ASSET_PLACE_BYTES}))"
_FIRST_WORD = """select min(said_at) from (
    select said_at from user_tags u where u.photo_id = {0}
    union all select said_at from user_people u where u.photo_id = {0}
)"""
_MOST_FRAMES = 4


@dataclass(frozen=True)
class Version:
    """What is known of how a photo looks. After a restore there is only its hash and its time."""

    id: int
    frames: list[bytes]  # thumbnails
    perceptual_hash: bytes | None
    taken: datetime | None  # by the file's own metadata
    named: str | None  # the time in its name, if it has no other
    shape: tuple[int | None, int | None]
    is_screenshot: bool
    has_files: bool


def version(db: Database, photo_id: int) -> Version:
    ((hashed, stored, named, width, height, kind, has_files),) = db.rows(
        """select perceptual_hash, metadata, iif(date_source = 'name' and length(taken_at) >= 10, taken_at, null),
        width, height, kind, exists (select 1 from live_files where photo_id = photos.id)
        from photos where id = ?""",
        [photo_id],
    )
    own, frames = photos.load_metadata(stored), [image for _, image in photos.thumbnails(db, photo_id)[:_MOST_FRAMES]]
    taken = own.clock or own.instant or own.created
    clock = taken and taken.replace(tzinfo=None)
    return Version(photo_id, frames, hashed, clock, named, (width, height), kind == "screenshot", bool(has_files))


def remember_places(db: Database, photo_ids: Iterable[int]) -> None:
    """Notes where these photos lie now, if the user has said anything of them."""
    if tagged := tags.said_of(db, photo_ids):
        for place in (_PATH, _NAME, _INODE, _ASSET):
            db.run(
                f"insert or ignore into tagged_places select photo_id, {place} from {_FILES} where photo_id in {IDS}",
                [id_list(tagged)],
            )


def remember_assets(db: Database, photo_ids: Iterable[int]) -> None:
    """Notes the assets of those of these photos that are tagged, also by files that are missing."""
    query = f"insert or ignore into tagged_places select photo_id, {_ASSET} from files f where photo_id in {IDS}"
    db.run(query, [id_list(tags.said_of(db, photo_ids))])


def of_same_asset(db: Database, file_ids: Iterable[int]) -> list[tuple[int, int, int]]:
    """Each row has a file, its photo, and another tagged photo that its asset has had."""
    return db.rows(
        f"""select f.id, f.photo_id, t.photo_id from live_files f cross join tagged_places t on place = {_ASSET}
        where f.id in {IDS} and t.photo_id != f.photo_id""",
        [id_list(file_ids)],
    )


def remember_paths(db: Database, places: Sequence[tuple[int, Path]]) -> None:
    """Notes that each of these photos, if it is tagged, belongs at that path."""
    tagged = set(tags.said_of(db, [id for id, _ in places]))
    db.run_many(
        "insert or ignore into tagged_places values (?, digest('path', ?, ?))",
        [(id, os.fsencode(path.parent), os.fsencode(path.name)) for id, path in places if id in tagged],
    )


def unread_at(db: Database, paths: Iterable[Path]) -> list[int]:
    """The tagged photos that have lain at these paths, and that no scan has read: they come from a restore."""
    query = """select id from tagged_places cross join photos on id = photo_id
        where place = digest('path', ?, ?) and media is null"""
    return [id for path in paths for id in db.column(query, [os.fsencode(path.parent), os.fsencode(path.name)])]


def files_in_place_of(db: Database, photo_ids: Iterable[int]) -> list[int]:
    places = f"select place from tagged_places where photo_id in {IDS}"
    query = f"select f.id from {_FILES} where {_PATH} in ({places}) or {_ASSET} in ({places})"
    return db.column(query, [id_list(photo_ids)] * 2)


def predecessors(db: Database, file_ids: Iterable[int]) -> list[tuple[int, int, int, bool]]:
    """The other tagged photos that have lain where these files lie, the latest first.

    Each row has a file, its photo, the earlier photo, and whether their names agree and not just their inodes.
    """
    if not db.value("select 1 from tagged_places limit 1"):
        return []
    return db.rows(
        f"""select f.id, f.photo_id, t.photo_id, max(place is not {_INODE}) from {_FILES}
        cross join tagged_places t on place in ({_PATH}, {_NAME}, {_INODE})
        where f.id in {IDS} and t.photo_id != f.photo_id group by f.id, t.photo_id order by t.photo_id desc""",
        [id_list(file_ids)],
    )


def lay_together(db: Database, old_id: int, new_id: int, file_id: int) -> bool:
    """Whether both photos were in one directory when the old one was tagged, as the frames of a burst are."""
    its_files = "(photo_id = {0} or id = (select former_file_id from photos where id = {0}))"
    return bool(
        db.value(
            f"""select 1 from files f where id = :file and mtime_ns < ({_FIRST_WORD.format(":old")}) and exists (
                select directory_id from files where {its_files.format(":old")}
                intersect select directory_id from files where {its_files.format(":new")} and id != :file
            )""",
            {"old": old_id, "new": new_id, "file": file_id},
        )
    )


def namesakes(db: Database, photo_ids: Iterable[int]) -> list[tuple[int, int, int, int]]:
    """Later photos with the name of a missing file of these, which were saved after these were tagged.

    Each row has the tagged photo, the later one, its file, and when that was saved. Some tools put the old mtime back,
    to the second, and then the ctime tells.
    """
    if not (tagged := tags.said_of(db, photo_ids)):
        return []
    return db.rows(
        f"""with lost as materialized (
            select photo_id, name, mtime_ns, ({_FIRST_WORD.format("files.photo_id")}) as said_at from files
            where photo_id in {IDS} and missing_since is not null
        ) select lost.photo_id, f.photo_id, f.id,
            iif(lost.mtime_ns - f.mtime_ns between 0 and 1e9, f.ctime_ns, f.mtime_ns) as saved_at
        from live_files f cross join lost using (name) where f.photo_id > lost.photo_id and saved_at > said_at""",
        [id_list(tagged)],
    )


def vanished(db: Database) -> list[tuple[int, int, int]]:
    """The missing photos that the user has tagged, and that newer photos are still to be compared with.

    Each comes with the last photo that it was compared with, and the time of the user's first word on it.
    """
    return db.rows(
        f"""select id, max(id, compared_up_to), ({_FIRST_WORD.format("photos.id")}) as said_at from photos
        where missing_since is not null and max(id, compared_up_to) < (select max(id) from photos)
        and said_at is not null"""
    )


def saved_since(db: Database, after_photo: int, after_ns: int) -> list[tuple[int, int, int]]:
    """The id, mtime and a file's id of each photo with a higher id, and with no file older than `after_ns`."""
    return db.rows(
        """select photo_id, min(mtime_ns), id from live_files where photo_id > ? and state = 'indexed'
        group by photo_id having min(mtime_ns) > ?""",
        [after_photo, after_ns],
    )


def note_compared(db: Database, photo_ids: Iterable[int]) -> None:
    db.run(f"update photos set compared_up_to = (select max(id) from photos) where id in {IDS}", [id_list(photo_ids)])
