"""Writes and reads backups, and gets a library past a damaged database."""

import os
import sqlite3
import time
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from photosearch.catalog import database, user_copy
from photosearch.catalog.database import DATABASE, SCHEMA_VERSION, SQLITE_ERRORS, USER_COPY, Database, is_damage, uri
from photosearch.catalog.migrate import SIDE_FILES, create, migrate
from photosearch.catalog.tables import USER_DATA
from photosearch.errors import DamagedLibrary, PhotosearchError

MAX_BACKUP_MB = 2000
_SQLITE = b"SQLite format 3\0"


class DamagedBackup(PhotosearchError):
    pass


def write_backup(db: Database, path: Path) -> None:
    """It overwrites nothing but an earlier backup, so that a mistyped path cannot destroy a photo."""
    path = Path(os.path.realpath(path))
    if path.is_dir():
        raise PhotosearchError(f"{path} is a folder. Name a file, such as {path / 'photosearch.backup'}.")
    if path.parent == Path(os.path.realpath(db.home)) and database.is_own_file(path.name):
        raise PhotosearchError(f"{path} belongs to the library. Name another file, best on another drive.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or _is_backup(path))):
        raise PhotosearchError(f"{path} exists and is not a backup, so it is left alone. Name another file.")
    try:
        with db.reading():
            user_copy.write(db, path)
    except (OSError, sqlite3.OperationalError) as error:
        reason = getattr(error, "strerror", None) or error
        raise PhotosearchError(f"Cannot write {path}: {reason}. Check that its folder exists and has room.") from None


def read_backup(path: Path) -> sqlite3.Connection:
    """The backup as a database in memory, checked and in today's format. The file itself is only read."""
    if not path.is_file():
        raise PhotosearchError(f"There is no file {path}. Name one that `photosearch backup` wrote.")
    if not _is_backup(path):
        raise PhotosearchError(
            f"{path} is not a photosearch backup, or is cut short. Name a file that `photosearch backup` wrote."
        )
    if path.stat().st_size > MAX_BACKUP_MB * 10**6:
        raise PhotosearchError(f"{path} is over the limit of {MAX_BACKUP_MB:,} MB for a backup. Name another one.")
    backup = sqlite3.connect(":memory:", isolation_level=None)
    try:
        with closing(sqlite3.connect(uri(path, "mode=ro"), uri=True)) as source:
            (version,), (pages,), (page_size,) = (
                source.execute(f"pragma {name}").fetchone() for name in ("user_version", "page_count", "page_size")
            )
            if version > SCHEMA_VERSION:
                raise PhotosearchError(f"{path} was made by a later release. Upgrade photosearch, and restore again.")
            source.backup(backup)
        if pages * page_size > path.stat().st_size or backup.execute("pragma integrity_check").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it is not whole")
        migrate(backup)
    except SQLITE_ERRORS as error:
        raise DamagedBackup(f"{path} is cut short or damaged ({error}). Restore from another backup.") from None
    return backup


def is_whole(path: Path) -> bool:
    with suppress(PhotosearchError):
        read_backup(path).close()
        return True
    return False


def _is_backup(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(_SQLITE) and int.from_bytes(header[68:72]) == user_copy.APPLICATION_ID


def is_damaged(home: Path) -> bool:
    """Reads the whole database."""
    try:
        with closing(Database(home)) as db:
            return db.value("pragma integrity_check(1)") != "ok"
    except DamagedLibrary:
        return True


def start_afresh(home: Path) -> Path | None:
    """Puts an empty database in place of the damaged one, which is kept under the name that this returns."""
    path = home / DATABASE
    aside = set_aside(path)
    if (home / USER_COPY).exists() and not user_copy.is_readable(home):
        set_aside(home / USER_COPY)
    try:
        create(path)
    except sqlite3.OperationalError as error:
        raise PhotosearchError(f"Cannot make a new {path}: {error}. Free some space and restore again.") from None
    return aside if aside.exists() else None


def set_aside(path: Path) -> Path:
    names = (f"{path}.damaged-{time.strftime('%Y-%m-%d')}-{number}" for number in count(1))
    aside = next(name for name in names if not any(os.path.lexists(name + ending) for ending in ("", *SIDE_FILES)))
    for ending in (*SIDE_FILES, ""):
        with suppress(FileNotFoundError):
            os.rename(f"{path}{ending}", aside + ending)
    return Path(aside)


def salvage(path: Path) -> sqlite3.Connection:
    """As much of the user's data as can still be read from a damaged database, in the form that `read_backup` gives."""
    saved = sqlite3.connect(":memory:", isolation_level=None)
    if not path.stat().st_size:  # opening it would make SQLite delete the log that is kept with it
        migrate(saved)
        return saved
    with suppress(*SQLITE_ERRORS), closing(sqlite3.connect(uri(path, "mode=ro"), uri=True)) as damaged:
        damaged.execute("pragma writable_schema = on")  # makes SQLite read a file that is cut short
        migrate(saved, up_to=damaged.execute("pragma user_version").fetchone()[0])
        for table in USER_DATA:
            try:
                for row in damaged.execute(f"select * from {table}"):
                    saved.execute(f"insert or ignore into {table} values ({', '.join('?' * len(row))})", row)
            except SQLITE_ERRORS as error:
                if not is_damage(error) and "no such table" not in str(error):
                    raise
    migrate(saved)
    return saved
