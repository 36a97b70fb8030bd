"""The files that can be deleted without losing a photo. The catalog only suggests them; the disk decides."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from photosearch import volumes
from photosearch.catalog import duplicates
from photosearch.catalog.database import Database
from photosearch.duplicates.groups import originality
from photosearch.media.apple_photos.layout import bundle_of
from photosearch.media.digest import is_placeholder
from photosearch.records import Reporter

_PAGE = 500
_BLOCK = 1 << 20


@dataclass(frozen=True)
class _File:
    path: Path
    real: Path
    status: os.stat_result
    is_view: bool  # it lies on a share or a layered drive, which can show a file that also has another path
    is_inside: bool  # it lies in the folder that the user asked about


def spare_files(db: Database, folder: Path | None, reporter: Reporter) -> Iterator[Path]:
    """Of each photo's identical files, all but one; with `folder`, only those inside it."""
    ids, mounts = duplicates.with_several_files(db), volumes.mount_table()
    groups = []
    for start in range(0, len(ids), _PAGE):
        for holders in duplicates.holders(db, ids[start : start + _PAGE]).values():
            paths = dict.fromkeys(each.path for each in sorted(holders, key=originality) if each.online)
            if folder is None or any(folder in path.parents for path in paths):
                groups.append(list(paths))
    decided: dict[Path, bool] = {}  # by real path, whether it is spare; after a stale scan, two groups can share a file
    for done, group in enumerate(groups):
        reporter.progress("Comparing", done, len(groups))
        # A link is neither kept nor spare: it holds no bytes, and may lead to a file that is spare.
        # Nor is a file in a Photos library: deleting it damages that, and iCloud may take it away.
        plain = (path for path in group if not os.path.islink(path) and not bundle_of(path))
        found = [file for path in plain if (file := _on_disk(path, folder, mounts))]
        found = sorted((file for file in found if not decided.get(file.real)), key=lambda file: file.is_inside)
        for file in found[1:]:
            kept, is_candidate = found[0], file.is_inside and file.real not in decided
            if is_candidate and not _may_be_one_file(file, kept) and _have_same_bytes(file.path, kept.path):
                decided |= {kept.real: False, file.real: True}
                yield file.path
    reporter.progress("Comparing", len(groups), len(groups))


def _on_disk(path: Path, folder: Path | None, mounts: Sequence[volumes.Mount]) -> _File | None:
    with suppress(OSError):
        status, real = path.stat(), Path(os.path.realpath(path))
        if stat.S_ISREG(status.st_mode) and not is_placeholder(status):
            mount = volumes.mounts_above(real, mounts)[-1]
            is_view = mount.is_remote or mount.type == "overlay" or mount.type.startswith("fuse.")
            return _File(path, real, status, is_view, folder is None or folder in path.parents)
    return None


def _may_be_one_file(a: _File, b: _File) -> bool:
    """Whether two paths may lead to one file. On a share inodes cannot tell, but separate files differ in ctime."""
    if a.real == b.real or (os.path.samestat(a.status, b.status) and a.status.st_ino):
        return True
    if not (a.is_view or b.is_view):
        return False
    if a.status.st_dev != b.status.st_dev or not a.status.st_ino:  # two protocols may round the time differently
        return abs(a.status.st_ctime_ns - b.status.st_ctime_ns) < 10**9
    return a.status.st_ctime_ns == b.status.st_ctime_ns != a.status.st_mtime_ns  # a link that the server resolves


def _have_same_bytes(one: Path, other: Path) -> bool:
    """Compares all bytes. `filecmp` will not do, since it caches its answers by size and mtime."""
    with suppress(OSError), one.open("rb") as first, other.open("rb") as second:
        while (block := first.read(_BLOCK)) == second.read(_BLOCK):
            if not block:
                return first.tell() > 0
    return False
