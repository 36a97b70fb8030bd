"""Reads a Photos database, with the changes that are still in its log, and writes nothing beside it.

An ordinary SQLite connection will not do, even a read-only one: it creates or updates the `-shm` and `-wal` files.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from photosearch.errors import MachineError
from photosearch.media.apple_photos.layout import DATABASE

T = TypeVar("T")
VERSION_FILE = "DataModelVersion.plist"
_STAMPED = (DATABASE[1], f"{DATABASE[1]}-wal", VERSION_FILE)  # in the directory `database`
_TRIES = 5
_BUSY_SECONDS = 5
_LOG_HEADER = 32  # bytes. They change whenever SQLite starts its log anew
_LOG_MAGIC = b"\x37\x7f\x06"

Stamp = list[tuple[int, int, int]]


def stamp(bundle: Path) -> Stamp:
    """Changes whenever the database does."""
    found = []
    for name in _STAMPED:
        with suppress(OSError):
            status = os.stat(bundle / DATABASE[0] / name)
            found.append((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return found


def read_database(bundle: Path, read: Callable[[sqlite3.Connection], T]) -> T:
    """Calls `read` on one state of the database. If Photos gets in the way, it calls it again."""
    path = bundle.joinpath(*DATABASE)
    path.open("rb").close()  # SQLite would not say why it cannot be opened
    for _ in range(_TRIES):
        before, header = stamp(bundle), _log_header(path)
        if header.strip(b"\0") and not header.startswith(_LOG_MAGIC):
            raise sqlite3.DatabaseError("its log is overwritten")  # SQLite would skip it, and show an older state
        if header and _can_share(path):
            with suppress(sqlite3.OperationalError):  # as on a share, which has no locks
                return _run(read, path, "mode=ro&readonly_shm=1")
        try:
            found = _run_on_copy(read, path) if header else _run(read, path, "immutable=1")
        except (sqlite3.DatabaseError, FileNotFoundError):
            if stamp(bundle) == before:
                raise
        else:
            # Neither way takes a lock. But as long as the log is the same one, it holds all that has been written.
            if _log_header(path) == header and (header or stamp(bundle) == before):
                return found
    raise MachineError("Photos kept changing its database while it was read")


def _log_header(path: Path) -> bytes:
    with suppress(FileNotFoundError), open(f"{path}-wal", "rb") as log:
        return log.read(_LOG_HEADER)
    return b""


def _can_share(path: Path) -> bool:
    """Whether it can be read in place, beside Photos. As root, SQLite would set the owner of the files it opens."""
    return os.name == "posix" and os.geteuid() != 0 and os.path.exists(f"{path}-shm")


def _run_on_copy(read: Callable[[sqlite3.Connection], T], path: Path) -> T:
    with tempfile.TemporaryDirectory(prefix="photosearch-") as scratch:
        for ending in ("", "-wal"):
            shutil.copyfile(f"{path}{ending}", Path(scratch, f"{path.name}{ending}"))
        return _run(read, Path(scratch, path.name), "mode=ro")


def _run(read: Callable[[sqlite3.Connection], T], path: Path, options: str) -> T:
    # On Windows a share's host has to go into the path, since SQLite takes no host.
    uri = "file:////" + path.as_uri().removeprefix("file://") if path.drive.startswith("\\") else path.as_uri()
    with closing(sqlite3.connect(f"{uri}?{options}", _BUSY_SECONDS, uri=True, isolation_level=None)) as connection:
        connection.text_factory = bytes  # one title that is not UTF-8 must not stop the rest
        connection.executescript("pragma temp_store = memory; begin")
        return read(connection)
