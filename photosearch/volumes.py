"""The mounted drives, and how to tell one drive from another at the same mount point."""

import os
import struct
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psutil

_NETWORK = {
    "nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "ftp", "9p", "drvfs", "virtiofs", "vboxsf",
    "prl_fs", "afs", "ceph", "lustre", "gpfs", "beegfs", "autofs", "fuse", "macfuse", "osxfuse",
}  # fmt: skip
_LOCAL_FUSE = {"mergerfs", "bindfs", "gocryptfs", "encfs", "cryfs", "fuse-overlayfs", "exfat", "ntfs", "ntfs-3g"}
# Cards and discs store no inode numbers. The system makes some up, and two cards may get the same ones.
_CARD_TYPES = {"vfat", "msdos", "fat", "fat32", "exfat", "fuseblk", "iso9660", "cd9660", "cdfs", "udf"}


@dataclass(frozen=True)
class Mount:
    point: Path
    device: str
    type: str
    is_remote: bool  # a network or virtual drive, which other computers can change

    @property
    def keeps_inodes(self) -> bool:
        return not (self.is_remote or self.type.lower() in _CARD_TYPES or self.type.startswith("fuse"))


@dataclass(frozen=True)
class Identity:
    """What a directory's drive says about itself."""

    text: str
    keeps_inodes: bool  # then the text names this very directory, and equal texts are proof
    is_named: bool  # the text holds a serial number or a server's name; some cameras give all cards the same


def mount_table() -> tuple[Mount, ...]:
    """Reading it wakes no disk and no NAS."""
    return tuple(
        Mount(Path(each.mountpoint), each.device, each.fstype, is_network(each.fstype, each.opts))
        for each in psutil.disk_partitions(all=True)
    )


def is_network(type: str, options: str) -> bool:
    family, _, name = type.partition(".")
    return (family in _NETWORK and name not in _LOCAL_FUSE) or "remote" in options.split(",")


def mounts_above(path: Path, table: Sequence[Mount]) -> list[Mount]:
    """The mounts that hold this path, never none. The last is the one that it lies on."""
    above = sorted((each for each in table if path.is_relative_to(each.point)), key=lambda each: len(each.point.parts))
    is_share = path.anchor.startswith("\\\\")
    return above or [Mount(Path(path.anchor), "", "smb" if is_share else "", is_share)]


def identity(directory: Path, table: Sequence[Mount]) -> Identity:
    mount, status = mounts_above(Path(os.path.realpath(directory)), table)[-1], os.stat(directory)
    if mount.keeps_inodes:
        # Elsewhere than on Linux and Windows, the number of a volume changes with the port that it is plugged into.
        volume = os.statvfs(directory).f_fsid if sys.platform == "linux" else status.st_dev * (os.name == "nt")
        return Identity(f"{volume}:{status.st_ino}:{birth_ns(directory, status)}", True, True)
    if os.name == "nt":
        return Identity(f"serial:{status.st_dev}", False, bool(status.st_dev))
    if mount.is_remote:
        return Identity(f"share:{mount.device!a}", False, True)
    serial = _serial_number(mount.device)
    capacity = psutil.disk_usage(str(directory)).total if mount.type in _CARD_TYPES else 0
    return Identity(f"card:{serial}:{capacity}", False, bool(serial))


def _serial_number(device: str) -> str:
    """Linux links each volume's serial number to its device."""
    with suppress(OSError):
        for link in Path("/dev/disk/by-uuid").iterdir():
            if os.path.realpath(link) == os.path.realpath(device):
                return link.name
    return ""


def birth_ns(path: Path, status: os.stat_result) -> int:
    """When the file or directory was made, or 0. It tells a new one from a deleted one whose inode it has reused."""
    if sys.platform != "linux":
        return int(getattr(status, "st_birthtime", status.st_ctime * (os.name == "nt")) * 10**9)
    import ctypes

    # Python has no `statx` yet. The numbers are AT_FDCWD, STATX_BTIME and the offset of `stx_btime`.
    statx, answer = _statx(), ctypes.create_string_buffer(256)
    if statx is None or statx(-100, os.fsencode(path), 0, 0x800, answer):
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", answer, 80)
    return seconds * 10**9 + nanoseconds


@cache
def _statx() -> Any:
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
