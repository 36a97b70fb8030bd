"""The user's own data in a file of its own: a backup, or the copy that the library keeps beside its database.

Both are libraries in miniature, with the same schema but only the rows that `tables.USER_DATA` names. So the ordinary
migrations bring an old backup up to date.

Triggers note each change in the table `unsaved`, within the transaction that makes it. After the commit, just those
rows are copied. If that is cut short, the next command does it.
"""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from photosearch.catalog.database import SCHEMA_VERSION, SQLITE_ERRORS, USER_COPY, Database, is_damage, now, uri
from photosearch.catalog.tables import USER_DATA
from photosearch.errors import DamagedLibrary, PhotosearchError

APPLICATION_ID = 0x70686F74  # "phot", in the SQLite header of each such file
_PARENTS = {"photo_id": "photos", "tag_id": "tags", "person_id": "people"}


class _Version(NamedTuple):
    """Which state of which library a copy holds."""

    library_id: str
    serial: int
    schema: int


def log_changes(db: Database) -> None:
    """Gives this thread's connection the triggers that fill `unsaved` and `retracted`."""
    for table, saved in USER_DATA.items():
        columns = db.columns_of(table)
        keys = {table: saved.key} | {parent: column for column, parent in _PARENTS.items() if column in columns}
        events = {"insert": ["new"], "update": ["old", "new"], "delete": ["old"]}
        if saved.columns:
            events = {f"update of {', '.join(saved.columns)}": ["new"]}
        for number, (event, rows) in enumerate(events.items()):
            values = ", ".join(f"('{name}', {row}.{key})" for name, key in keys.items() for row in rows)
            body = f"insert into unsaved (table_name, key) values {values};"
            if "said_at" in columns and "old" in rows:
                body += f"""insert into retracted (said_at) select old.said_at
                    where old.said_at is not {"new.said_at" if "new" in rows else "null"}
                    and not exists (select 1 from retracted where said_at = old.said_at);"""
            db.run(
                f"""create temp trigger if not exists log_{table}_{number} after {event} on main.{table}
                when {saved.condition.format(row=rows[0])} begin {body} end"""
            )


def retract_all(db: Database, subjects: Iterable[str | bytes]) -> None:
    """Keeps a restore from bringing back anything that was said before now of these saved searches or photos."""
    db.run_many("insert or ignore into retracted values (?, digest(?))", [(now(), subject) for subject in subjects])


def update(db: Database, *, replace: bool = False) -> None:
    """Brings the library's copy up to date. If that fails, the changes stay in `unsaved` for the next command.

    A copy that knows more than the database is left alone unless `replace`, which is for after it was merged.
    """
    try:
        with db.locked():
            found, wanted = _version_of_copy(db.home), _version_of(db)
            if _is_ahead(found, wanted) and not replace:
                return
            is_in_step = found and not replace and found.serial >= _saved_serial(db) and found.schema == wanted.schema
            if not (is_in_step and _copy_changes(db)):
                write(db, db.home / USER_COPY)
            db.run("delete from unsaved")
    except DamagedLibrary:
        raise
    except (PhotosearchError, OSError, sqlite3.OperationalError):
        pass


def is_ahead(db: Database) -> bool:
    """Whether the copy holds what the database lacks: the database is new after damage, or an old one was put back."""
    return _is_ahead(_version_of_copy(db.home), _version_of(db))


def is_readable(home: Path) -> bool:
    return _version_of_copy(home) is not None


def has_failed(db: Database) -> bool:
    """Whether the copy lacks changes even after another try."""
    if db.value("select 1 from unsaved limit 1"):
        update(db)
    return bool(db.value("select 1 from unsaved limit 1"))


def is_out_of_step(db: Database) -> bool:
    found = _version_of_copy(db.home)
    return found != _version_of(db) and bool(found or _version_of(db).serial)


def mend(db: Database) -> None:
    """Reads the whole copy, and writes it anew if it is damaged or out of date."""
    is_sound = not (db.home / USER_COPY).exists()
    with suppress(*SQLITE_ERRORS), _opened(db.home / USER_COPY) as copy:
        is_sound = copy.execute("pragma quick_check").fetchall() == [("ok",)]
    if not is_sound or is_out_of_step(db):
        update(db, replace=not is_sound and not is_ahead(db))


def write(db: Database, path: Path) -> None:
    """Writes all of the user's data to `path`, in one step. Call it inside a transaction."""
    from photosearch.catalog.migrate import migrate

    draft = path.with_name(f"{path.name}.unfinished")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        with _opened(draft) as copy:
            copy.executescript(
                f"""pragma page_size = 1024; pragma journal_mode = off; pragma synchronous = off;
                pragma application_id = {APPLICATION_ID}"""
            )
            migrate(copy)
            copy.execute("begin")
            for table in USER_DATA:
                _copy_rows(db, copy, table, "1")
            _stamp(db, copy)
            copy.execute("commit")
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        Path(f"{path}-journal").unlink(missing_ok=True)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _copy_changes(db: Database) -> bool:
    """False if the copy turns out to be damaged."""
    changed: dict[str, list[tuple[Any]]] = defaultdict(list)
    for table, key in db.rows("select distinct table_name, key from unsaved"):
        changed[table].append((key,))
    try:
        with _opened(db.home / USER_COPY) as copy:
            copy.execute("begin immediate")
            for table, keys in changed.items():  # all deletions first, or a renamed tag could meet its old name
                copy.executemany(f"delete from {table} where {USER_DATA[table].key} = ?", keys)
            for table in changed:
                keys_now = f"(select u.key from unsaved u where table_name = '{table}')"
                _copy_rows(db, copy, table, f"{USER_DATA[table].key} in {keys_now}")
            _stamp(db, copy)
            copy.execute("commit")
    except SQLITE_ERRORS as error:
        if is_damage(error) or isinstance(error, sqlite3.IntegrityError):
            return False
        raise
    return True


def _copy_rows(db: Database, copy: sqlite3.Connection, table: str, where: str) -> None:
    saved = USER_DATA[table]
    columns = saved.columns or db.columns_of(table)
    values = ", ".join(saved.rewritten.get(column, column) for column in columns)
    for rows in db.chunks(f"select {values} from {table} where ({where}) and ({saved.condition.format(row=table)})"):
        copy.executemany(f"insert into {table} ({', '.join(columns)}) values ({', '.join('?' * len(columns))})", rows)


def _stamp(db: Database, copy: sqlite3.Connection) -> None:
    library_id, serial, _ = _version_of(db)
    copy.execute("insert or replace into state values ('library_id', ?), ('serial', ?)", [library_id, serial])


def _is_ahead(copy: _Version | None, database: _Version) -> bool:
    return copy is not None and (copy.library_id != database.library_id or copy.serial > database.serial)


def _version_of(db: Database) -> _Version:
    serial = db.value("select seq from sqlite_sequence where name = 'unsaved'")
    return _Version(db.get("library_id"), serial or 0, SCHEMA_VERSION)


def _saved_serial(db: Database) -> int:
    """The serial number of the last change that has reached the copy."""
    first = db.value("select min(serial) from unsaved")
    return first - 1 if first else _version_of(db).serial


def _version_of_copy(home: Path) -> _Version | None:
    """None if there is no copy that can be read."""
    with suppress(*SQLITE_ERRORS, KeyError), _opened(home / USER_COPY) as copy:
        state = dict(copy.execute("select key, value from state"))
        return _Version(state["library_id"], state["serial"], *copy.execute("pragma user_version").fetchone())
    return None


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(uri(path, "mode=rw"), uri=True, timeout=60, isolation_level=None)) as connection:
        connection.execute("pragma secure_delete = on")
        yield connection
