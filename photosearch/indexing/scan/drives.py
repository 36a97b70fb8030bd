"""Tells which drive is at a path, and finds a drive again when it comes back under another one.

A drive can be swapped at a library folder, at a mount point below one, and at a link. At each such *top* the catalog
keeps what the drive said about itself (`volumes.Identity`). That settles it for most disks. For cards, for shares, and
for libraries from before that was kept, the files that are there have to settle it. In doubt it is another drive, since
then nothing is given up.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from photosearch import volumes
from photosearch.catalog import files, folders, tagged_files, versions
from photosearch.catalog.database import Database
from photosearch.catalog.files import File
from photosearch.catalog.folders import Directory
from photosearch.errors import PhotosearchError
from photosearch.indexing.scan.listing import files_below, stat_of
from photosearch.indexing.scan.stacks import restack
from photosearch.media.digest import holds
from photosearch.media.name_dates import date_of_folder
from photosearch.volumes import Identity

_SAMPLE = 200  # files that are looked up
_READ = 3  # files that are read, to be sure that a drive holds copies of another's
_SECOND = 10**9

Lookup = Callable[[File], Iterable[os.stat_result]]  # where a known file may be found now


class Drives:
    """Tracks which drive is at each library folder, mount point or link (a "top"). Make one for each scan."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.table = volumes.mount_table()
        self.mount_points = {str(mount.point) for mount in self.table}
        self._roots = {str(root) for root in folders.roots(db)}
        self._tops = self._roots | self.mount_points | folders.drive_tops(db)
        self._checked: dict[str, str | None] = {}
        self.swaps = 0
        self.stranded: list[int] = []  # the photos of the drives that were found to have left

    def mount_of(self, path: Path) -> volumes.Mount:
        return volumes.mounts_above(path, self.table)[-1]

    def check_down_to(self, path: Path) -> None:
        """Checks the tops from the outermost library folder to this path."""
        is_inside = False
        for above in map(str, (*reversed(path.parents), path)):
            if is_inside := is_inside or above in self._roots:
                self.check(above)

    def check(self, path: str, *, is_link: bool = False) -> str | None:
        """If this is a top, makes the catalog hold the drive that is there now, and returns that drive's identity."""
        if path not in self._checked and (is_link or path in self._tops):
            self._checked[path] = None
            with suppress(OSError):  # the scan will find it absent or closed, and so offline
                identity = volumes.identity(Path(path), self.table)
                self._swap_if_needed(Path(path), identity)
                self._checked[path] = identity.text
        return self._checked.get(path)

    def _swap_if_needed(self, path: Path, identity: Identity) -> None:
        db, known = self._db, folders.drives_at(self._db, path)
        last = next((drive for drive in known if not drive.displaced), None)
        found = _which_drive(db, known, path, identity) if known else None
        if found == last or (found is None and last and not files.on_drive(db, last, 1)):
            return
        with db.writing():
            if last:
                inside = folders.directories(db, path).values()
                self.stranded += files.photos_in_directories(db, [each.id for each in inside])
                folders.displace(db, last)
            if found:
                folders.bring_back(db, found)
        self.swaps += 1


def _which_drive(db: Database, known: list[Directory], path: Path, identity: Identity) -> Directory | None:
    """Which of the drives that have been at this path is there now, if any."""
    known = sorted(known, key=lambda drive: drive.drive != identity.text)
    if identity.keeps_inodes and known[0].drive == identity.text:
        return known[0]
    with os.scandir(path):  # raises an OSError: a folder that cannot be opened proves nothing
        pass

    @cache
    def all_by_size() -> dict[int, list[tuple[str, os.stat_result]]]:
        found = defaultdict(list)
        for each, status in files_below(path):
            found[status.st_size].append((each.name, status))
        return found

    def anywhere(file: File) -> Iterable[os.stat_result]:
        return [status for name, status in all_by_size().get(file.stat.size, ()) if name == file.name]

    # First where the files were, which is cheap. Then in any folder, since all of them may have been renamed.
    for lookup, limit in ((_under(path, path), _SAMPLE), (anywhere, -1)):
        for drive in known:
            if _has_its_files(files.on_drive(db, drive, limit), drive, identity, lookup):
                return drive
    # A drive that holds all that another did replaces it, as when a disk is restored from a backup.
    return next((drive for drive in known if _has_all_of(files.on_drive(db, drive))), None)


def _under(old: Path, new: Path) -> Lookup:
    return lambda file: filter(None, [stat_of(new / file.path.relative_to(old))])


def _has_its_files(sample: list[File], drive: Directory, identity: Identity, lookup: Lookup) -> bool:
    """Whether the files that are there show it to be this drive. A backup of it must not pass."""
    if identity.keeps_inodes:
        return any(_is_same_file(file, status) for file in sample for status in lookup(file))
    if drive.drive not in (None, identity.text):  # but a share can be reached under another name
        return any(_has_own_ctime(file, status) for file in sample for status in lookup(file))
    alike = (any(_is_alike(file, status) for status in lookup(file)) for file in sample)
    return any(alike) if drive.drive and identity.is_named else 2 * sum(alike) > len(sample)


def _has_all_of(held: list[File]) -> bool:
    is_all_there = all((status := stat_of(file.path)) and status.st_size == file.stat.size for file in held)
    read = [file for file in held if file.state == "indexed"][:_READ]
    return bool(held) and is_all_there and all(holds(file.path, file.key, file.stat.size) for file in read)


def _is_same_file(file: File, status: os.stat_result) -> bool:
    return (*file.stat, file.inode) == (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino % 2**63)


def _has_own_ctime(file: File, status: os.stat_result) -> bool:
    """Whether the ctime proves this to be the same file, and no copy. On FAT and on Windows it cannot."""
    is_telling = os.name != "nt" and status.st_ctime_ns != status.st_mtime_ns
    return is_telling and file.stat == (status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _is_alike(file: File, status: os.stat_result) -> bool:
    """Whether size and mtime agree. FAT stores local time, so the mtime may have shifted by a time zone."""
    apart = abs(file.stat.mtime_ns - status.st_mtime_ns) // _SECOND
    return file.stat.size == status.st_size and apart <= 26 * 3600 and (apart + 2) % 900 <= 4


def follow_moved(db: Database, added: Iterable[Path], drives: Drives) -> Iterator[tuple[Path, Path]]:
    """Follows each absent drive that now lies on another mount point or among `added`. Yields its old and new path."""
    for root in folders.roots(db):
        drives.check_down_to(root)
        for drive in folders.drives_at(db, root):
            if not drive.displaced and _has_entries(root):
                continue
            sample = files.on_drive(db, drive, _SAMPLE)
            for place, is_namesake in (dict.fromkeys(added, False) | _places_beside(drive, drives)).items():
                if sample and place not in folders.roots(db) and _has_moved(sample, drive, place, is_namesake, drives):
                    held = [file for file in files.under_path(db, root) if file.displaced == drive.displaced]
                    _move(db, held, root, place, drives)
                    yield root, place
                    break


def _has_entries(folder: Path) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return any(entries)
    return False


def _places_beside(drive: Directory, drives: Drives) -> dict[Path, bool]:
    """Where the drive's folder would be on each neighbouring mount point, and whether that has the drive's label.

    Drives come back beside where they were (/media/me/DISK1, /Volumes/Disk 1, F:). Looking further would wake each NAS.
    """
    top = Path(drive.path)
    if not drive.mount or not top.is_relative_to(old := Path(drive.mount)):
        return {}
    points = [mount.point for mount in drives.table if mount.point.parent != mount.point or os.name == "nt"]
    beside = [point for point in points if point.parent in (old.parent, point) and point != old]
    return {point / top.relative_to(old): _are_namesakes(point, old) for point in beside}


def _are_namesakes(a: Path, b: Path) -> bool:
    """Whether these differ only by the number that a drive gets when its mount point is taken."""
    shorter, longer = sorted((a.name, b.name), key=len)
    return bool(shorter) and longer.removeprefix(shorter).strip(" _-").isdigit()


def _has_moved(sample: list[File], drive: Directory, place: Path, is_namesake: bool, drives: Drives) -> bool:
    try:
        identity = volumes.identity(place, drives.table)
    except OSError:
        return False
    is_vouched_for = drive.drive == identity.text and identity.is_named
    if identity.keeps_inodes and is_vouched_for:
        return True
    may_be_it = not identity.keeps_inodes and drive.drive in (None, identity.text)

    def is_same(file: File, status: os.stat_result) -> bool:
        if (identity.keeps_inodes or may_be_it) and _is_same_file(file, status):
            return True
        return _has_own_ctime(file, status) or (
            may_be_it and (is_vouched_for or is_namesake) and _is_alike(file, status)
        )

    lookup = _under(Path(drive.path), place)
    return 2 * sum(is_same(file, status) for file in sample for status in lookup(file)) > len(sample)


def relocate(db: Database, old: Path, new: Path) -> int:
    """Moves the files that are found at the new place. The others stay at the old one; returns how many they are."""
    known = files.under_path(db, old)
    if not known and os.path.isdir(new) and any(root.is_relative_to(old) for root in folders.roots(db)):
        with db.writing():  # a restored library that has not been indexed yet
            folders.follow_move(db, old, new, [0])
        return 0
    if not known or known[0].path == old:
        raise PhotosearchError(f"The library has no photos in {old}. `photosearch status` lists its folders.")
    if (old.is_relative_to(new) and _has_entries(old)) or new.is_relative_to(old):
        raise PhotosearchError(f"{old} and {new} lie inside each other. Run `photosearch index` to follow that move.")
    found: list[File] = []
    absent: list[File] = []
    for file in known:
        (found if _is_at(file, new / file.path.relative_to(old)) else absent).append(file)
    if not found:
        expected = new / known[0].path.relative_to(old)
        raise PhotosearchError(f"{new} does not hold the photos of {old}, such as {expected}. Check the new path.")
    drives, left = Drives(db), [file for file in absent if not file.missing]
    drives.check_down_to(new)
    with db.writing():
        _move(db, found + [file for file in absent if file.missing], old, new, drives)
        # A file that was edited at the new place has a new hash, but must still inherit the old one's tags.
        versions.remember_paths(db, [(f.photo_id, new / f.path.relative_to(old)) for f in left if f.photo_id])
    return len(left)


def _is_at(file: File, path: Path) -> bool:
    """Whether this path holds that file's photo. The name is not enough, since cameras reuse names."""
    status = stat_of(path)
    if status is None or file.state != "indexed":
        return status is not None
    is_unchanged = file.stat.size == status.st_size and abs(file.stat.mtime_ns - status.st_mtime_ns) <= 2 * _SECOND
    return is_unchanged or holds(path, file.key, file.stat.size)


def _move(db: Database, moved: list[File], old: Path, new: Path, drives: Drives) -> None:
    @cache
    def directory_id(directory: str) -> int:
        path = new / Path(directory).relative_to(old)
        for above in reversed([each for each in (path, *path.parents) if each.is_relative_to(new)]):
            id = folders.find_or_add(db, above)
        folders.list_again(db, [directory, path])
        return id

    with db.writing():
        doubled = [file.photo_id for file in moved if not files.move(db, file, directory_id(file.directory))]
        redated = {
            each
            for each in {file.directory for file in moved}
            if date_of_folder(each) != date_of_folder(str(new / Path(each).relative_to(old)))
        }
        restack(db, [*doubled, *(file.photo_id for file in moved if file.directory in redated)])
        folders.follow_move(db, old, new, {0, *(file.displaced for file in moved)})
        if not any(new.is_relative_to(root) or root.is_relative_to(new) for root in folders.roots(db)):
            folders.add_root(db, new)
        for root in folders.roots(db):
            if root.is_relative_to(new) and os.path.isdir(root):
                folders.set_drive(db, root, volumes.identity(root, drives.table).text)
        ids = {file.photo_id for file in moved if file.photo_id}
        tagged_files.relink(db, ids)
        versions.remember_places(db, ids)
