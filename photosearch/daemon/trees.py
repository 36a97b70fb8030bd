"""The folders to watch, each with the drive that it lies on, from the mount table alone."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from photosearch.volumes import Mount, mounts_above


@dataclass(frozen=True)
class Tree:
    """A folder to keep fresh. When any of this changes, it is watched and scanned anew."""

    path: str  # as the catalog knows it
    mount: Mount
    inner: tuple[Mount, ...] = ()  # the local drives mounted below it


def trees(roots: Iterable[Path], links: Iterable[Path], table: Sequence[Mount]) -> set[Tree]:
    """The library's folders, the linked directories in them, and the network mounts below both."""
    places = {root: root for root in roots}
    for link in links:
        if not _mount_of(link.parent, table).is_remote:
            with suppress(OSError):  # `realpath` would touch the target
                places[link] = Path(os.path.normpath(link.parent / os.readlink(link)))
    found = set()
    for path, place in places.items():
        mount = _mount_of(place, table)
        below = [] if mount.is_remote else [each for each in table if place in each.point.parents]
        found.add(Tree(str(path), mount, tuple(each for each in below if not each.is_remote)))
        shares = (_mount_of(each.point, table) for each in below if each.is_remote)
        found |= {
            Tree(str(path / share.point.relative_to(place)), share) for share in shares if place in share.point.parents
        }
    return found


def _mount_of(path: Path, table: Sequence[Mount]) -> Mount:
    above = mounts_above(path, table)
    # An idle share gets unmounted. If that counted as a change, the scan would mount it again, for ever.
    return next((each for each in above if each.type == "autofs" and above[-1].is_remote), above[-1])


def possible_returns(offline: Iterable[Path], table: Sequence[Mount]) -> set[tuple[Path, Mount]]:
    """Each offline folder with each mount that may be its drive under a new name, such as /media/me/DISK1."""
    return {
        (folder, mount)
        for folder in offline
        for mount in table
        if os.name == "nt" or (len(mount.point.parts) > 2 and folder.is_relative_to(mount.point.parent))
    }
