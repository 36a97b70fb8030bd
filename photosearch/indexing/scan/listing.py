"""What one directory holds, from `scandir` and `stat` alone."""

import errno
import marshal
import os
import stat
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from photosearch.indexing.scan.ignoring import Matcher
from photosearch.media.digest import is_placeholder
from photosearch.media.formats import is_sidecar, kind_of
from photosearch.media.photo_details import is_details_file

# name, size, mtime_ns, ctime_ns, is a cloud placeholder. A plain tuple, since there is one for each file of each scan.
Entry = tuple[str, int, int, int, bool]
Found = tuple[Path, os.stat_result]
Chooser = Callable[[list[str]], Container[str]]

NO_MEDIA = ".nomedia"  # Android's way to say that a folder holds nothing for a gallery
_HAS_PLACEHOLDERS = sys.platform in ("win32", "darwin")
_ICLOUD = ".icloud"  # before macOS 14, `.a.jpg.icloud` stands in for `a.jpg`
_LITTER = {"thumbs.db", "desktop.ini"}


@dataclass
class Listing:
    media: list[Entry] = field(default_factory=list)
    sidecars: list[Entry] = field(default_factory=list)
    directories: dict[str, bool] = field(default_factory=dict)  # by path: is it a link?
    ignored: int = 0
    kept_out: list[str] = field(default_factory=list)  # the paths among `ignored` that are forgotten
    has_no_media_mark: bool = False
    is_empty: bool = True  # of all but hidden and ignored things
    elsewhere: object = None  # the stamp of a database that says things about these files

    def signature(self) -> bytes:
        """Changes whenever something here needs reconciling."""
        facts = [sorted(self.media), sorted(self.sidecars), self.ignored, self.elsewhere]
        return xxhash.xxh3_128_digest(marshal.dumps(facts, 2))


def holds_facts(name: str) -> bool:
    """Whether a file of this name says things about photos."""
    return is_sidecar(name) or is_details_file(name)


def list_directory(path: str, is_ignored: Matcher, kept_out: Container[str], choose: Chooser | None = None) -> Listing:
    """`choose` picks the names to look at. The others cost no `stat`, and are not counted."""
    listing, stubs = Listing(), []
    chosen = None if choose is None else choose(os.listdir(path))
    if chosen is not None and not chosen:
        return listing
    with os.scandir(path) as entries:
        for entry in entries if chosen is None else (entry for entry in entries if entry.name in chosen):
            name = entry.name
            if name == NO_MEDIA:
                listing.has_no_media_mark = True
            if name.endswith(_ICLOUD) and name.startswith(".") and kind_of(real := name[1 : -len(_ICLOUD)]):
                stubs.append(real)
            elif is_ignored(name):
                listing.ignored += 1
                continue
            elif entry.path in kept_out:
                listing.kept_out.append(entry.path)
                listing.ignored += 1
            elif not _add(listing, entry):
                listing.ignored += 1
            if listing.is_empty:
                listing.is_empty = name.lower() in _LITTER
    if stubs:
        present = {entry[0] for entry in listing.media}
        wanted = (name for name in stubs if not is_ignored(name) and os.path.join(path, name) not in kept_out)
        listing.media += [(name, 0, 0, 0, True) for name in wanted if name not in present]
    return listing


def _add(listing: Listing, entry: os.DirEntry[str]) -> bool:
    name = entry.name
    group = listing.media if kind_of(name) else listing.sidecars if holds_facts(name) else None
    try:
        if entry.is_dir():
            listing.directories[entry.path] = entry.is_symlink()
            return True
        if group is None:
            return False
        status = entry.stat()
    except OSError as error:
        if group is None or error.errno in (errno.ENOENT, errno.ELOOP):
            return False
        group.append((name, 0, 0, 0, False))  # reading it will fail, and record the reason
        return True
    if not stat.S_ISREG(status.st_mode):
        return False
    in_cloud = _HAS_PLACEHOLDERS and is_placeholder(status)
    group.append((name, status.st_size, _fitting(status.st_mtime_ns), _fitting(status.st_ctime_ns), in_cloud))
    return True


def files_below(top: Path, passed_over: Container[str] = ()) -> Iterator[Found]:
    """The photos and videos at or below a path. It follows no link to a folder, and enters no hidden one."""
    if kind_of(top.name) and os.path.isfile(top) and (status := stat_of(top)):
        yield top, status
    for directory, inner, names in os.walk(top):
        inner[:] = [name for name in inner if name[0] != "." and os.path.join(directory, name) not in passed_over]
        for path in (Path(directory, name) for name in names if kind_of(name)):
            if str(path) not in passed_over and (status := stat_of(path)):
                yield path, status


def stat_of(path: Path) -> os.stat_result | None:
    with suppress(OSError):
        return os.stat(path)
    return None


def inode_of(path: str | os.PathLike[str]) -> int:
    """`scandir` leaves it out on Windows, where it can also be wider than SQLite's integers. 0 if unknown."""
    try:
        return os.stat(path).st_ino % 2**63
    except OSError:
        return 0


def _fitting(nanoseconds: int) -> int:
    """NTFS's empty time is the year 1601, which SQLite's integers cannot hold."""
    return nanoseconds if -(2**63) <= nanoseconds < 2**63 else 0
