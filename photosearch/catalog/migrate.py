"""Makes a new database, or brings one up to date, with the files in migrations/."""

import sqlite3
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from filelock import FileLock
from sqlite_utils import Database, Migrations

from photosearch.catalog.database import digest

SIDE_FILES = ("-wal", "-shm", "-journal")  # SQLite keeps these beside a database, and would apply them to a new one


def create(path: Path) -> None:
    """The file appears whole or not at all, so an empty one is always a sign of damage."""
    draft = path.with_name(f"{path.name}.new")
    with _lock(path):
        if path.exists():
            return
        for leftover in (draft, *(Path(f"{each}{ending}") for each in (path, draft) for ending in SIDE_FILES)):
            leftover.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            migrate(connection)
            connection.execute("pragma journal_mode = wal")
        draft.replace(path)


def upgrade(connection: sqlite3.Connection, path: Path) -> None:
    with _lock(path):
        connection.execute("pragma journal_mode = wal")
        migrate(connection)
        connection.execute("pragma foreign_keys = on")


def migrate(connection: sqlite3.Connection, up_to: int | None = None) -> None:
    """Leaves foreign keys switched off: with them on, rebuilding a table would delete the rows that refer to it."""
    scripts = sorted((f for f in files("photosearch.migrations").iterdir() if f.name.endswith(".sql")), key=str)
    migrations = Migrations("photosearch")
    for number, script in enumerate(scripts[:up_to], 1):
        # The number in the header lets every later start skip this module and its slow imports.
        sql = f"{script.read_text(encoding='utf-8')}\npragma user_version = {number};"

        def apply(db: Database, /, sql: str = sql) -> None:
            db.executescript(sql)

        migrations(name=script.name)(apply)
    connection.execute("pragma foreign_keys = off")
    connection.create_function("digest", -1, digest, deterministic=True)
    migrations.apply(Database(connection, recursive_triggers=False, execute_plugins=False))


def _lock(path: Path) -> FileLock:
    return FileLock(f"{path}.lock")
