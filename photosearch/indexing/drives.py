"""Mount points, and finding a folder again when its drive comes back under another one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import psutil

from photosearch.catalog import files, folders
from photosearch.catalog.database import Database
from photosearch.errors import PhotosearchError
from photosearch.indexing.listing import inode_of
from photosearch.indexing.stacks import restack

_SAMPLE = 20


def mount_points() -> set[str]:
    return {partition.mountpoint for partition in psutil.disk_partitions(all=True)}


def mount_of(path: Path, mounts: set[str]) -> str:
    return next((str(above) for above in (path, *path.parents) if str(above) in mounts), path.anchor)


def is_there(folder: Path) -> bool:
    try:
        with os.scandir(folder) as entries:
            return any(entries)
    except OSError:
        return False


def recognise(db: Database, added: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Each absent library folder that now lies on another mount point or among `added`, with that place."""
    roots = folders.roots(db)
    for root in roots:
        if is_there(root) or not (sample := files.sample(db, root, _SAMPLE)):
            continue
        places = dict.fromkeys(added, False)  # with each: is its drive named like the old one?
        was = folders.directories(db, root).get(str(root))
        if was and was.mount and root.is_relative_to(was.mount):
            # Drives come back beside where they were (/media/me/DISK1, /Volumes/Disk 1, F:\). Looking on other
            # mounts would wake up every NAS.
            old = Path(was.mount)
            beside = [Path(mount) for mount in mount_points() if os.path.dirname(mount) != mount or os.name == "nt"]
            beside = [mount for mount in beside if mount.parent in (old.parent, mount)]
            places |= {mount / root.relative_to(old): _are_namesakes(mount, old) for mount in beside}
        for place, is_namesake in places.items():
            same = sum(_is_same_file(file, place / file.path.relative_to(root), is_namesake) for file in sample)
            if place not in roots and same * 2 > len(sample):
                yield root, place
                break


def _are_namesakes(a: Path, b: Path) -> bool:
    """A drive whose mount point is taken gets a number after its label."""
    shorter, longer = sorted((a.name, b.name), key=len)
    return bool(shorter) and longer.removeprefix(shorter).strip(" _-").isdigit()


def _is_same_file(file: files.File, path: Path, is_namesake: bool) -> bool:
    """A copy has a ctime of its own, so a backup drive is not taken for its source.

    But FAT gives the mtime for it, and Windows the time of creation, and copies keep both.
    """
    try:
        status = path.stat()
    except OSError:
        return False
    is_ctime_telling = os.name != "nt" and status.st_ctime_ns != status.st_mtime_ns
    return file.stat == (status.st_size, status.st_mtime_ns, status.st_ctime_ns) and (
        is_ctime_telling or is_namesake or file.inode == inode_of(path)
    )


def relocate(db: Database, old: Path, new: Path) -> None:
    sample = files.sample(db, old, _SAMPLE * 10)
    if not sample:
        raise PhotosearchError(f"The library has no photos in {old}. `photosearch status` lists its folders.")
    if (old.is_relative_to(new) and is_there(old)) or new.is_relative_to(old):
        raise PhotosearchError(f"{old} and {new} lie inside each other. Run `photosearch index` to follow that move.")
    if not any(os.path.exists(new / file.path.relative_to(old)) for file in sample):
        expected = new / sample[0].path.relative_to(old)
        raise PhotosearchError(f"{new} does not hold the photos of {old}, such as {expected}. Check the new path.")
    with db.writing():
        restack(db, folders.move(db, old, new))
        if not any(new.is_relative_to(root) or root.is_relative_to(new) for root in folders.roots(db)):
            folders.add_root(db, new)
