"""Brings a library's schema up to date with the files in migrations/."""

import sqlite3
from importlib.resources import files
from pathlib import Path

from filelock import FileLock
from sqlite_utils import Database, Migrations


def migrate(connection: sqlite3.Connection, home: Path) -> None:
    scripts = sorted((f for f in files("photosearch.migrations").iterdir() if f.name.endswith(".sql")), key=str)
    migrations = Migrations("photosearch")
    for number, script in enumerate(scripts, 1):
        # The number in the header lets every later start skip this module and its slow imports.
        sql = f"{script.read_text(encoding='utf-8')}\npragma user_version = {number};"

        def apply(db: Database, /, sql: str = sql) -> None:
            db.executescript(sql)

        migrations(name=script.name)(apply)
    with FileLock(home / "library.db.lock"):
        connection.execute("pragma journal_mode = wal")
        migrations.apply(Database(connection, recursive_triggers=False, execute_plugins=False))
