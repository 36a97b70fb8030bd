"""The connection to a library's SQLite file: transactions, errors and small named values."""

import json
import math
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from photosearch.errors import DamagedLibrary, PhotosearchError

SCHEMA_VERSION = 5  # the number of files in migrations/
BUSY_SECONDS = 300
IDS = "(select value from json_each(?))"  # `x in {IDS}` takes any number of ids, given as `id_list(...)`
UNDER = "(path = :top or (path >= :low and path < :high))"  # takes `under(...)`
DATABASE, USER_COPY = "library.db", "user-data.db"
_OWN_FILES = f"{DATABASE} {USER_COPY} config.toml vocabulary.toml cache daemon index.lock export. history"
SQLITE_ERRORS = (sqlite3.DatabaseError, UnicodeDecodeError)  # the second, if its message quotes damaged bytes

_clock_lock, _last_time = threading.Lock(), 0

Parameters = Sequence[Any] | Mapping[str, Any]


def id_list(ids: Iterable[int]) -> str:
    return json.dumps(list(ids))


def under(top: Path) -> dict[str, bytes]:
    low = os.path.join(os.fsencode(top), b"")
    return {"top": os.fsencode(top), "low": low, "high": low[:-1] + bytes([low[-1] + 1])}


def as_path(*parts: bytes) -> Path:
    return Path(os.fsdecode(os.path.join(*parts)))


def as_text(text: str) -> str:
    """SQLite refuses the lone surrogates by which Python carries a name's undecodable bytes."""
    return text.encode(errors="replace").decode()


def digest(*parts: object) -> bytes:
    """A short hash of a name or a path, which SQL also has as `digest`. It is stored, so never change it."""
    import hashlib

    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).digest()


def now() -> int:
    """The time for a `said_at` column, in nanoseconds. No two are equal, even where the clock is coarse."""
    global _last_time
    with _clock_lock:
        _last_time = max(time.time_ns(), _last_time + 1)
        return _last_time


def uri(path: Path, options: str) -> str:
    """Unlike `Path.as_uri`, it gives a Windows share the empty host that SQLite demands."""
    text = path.absolute().as_uri().removeprefix("file://")
    return f"file://{'' if text.startswith('/') else '//'}{text}?{options}"


def is_own_file(name: str) -> bool:
    """Whether photosearch keeps a file of this name in a library's folder."""
    return name.startswith(tuple(_OWN_FILES.split()))


def is_damage(error: Exception) -> bool:
    is_garbled = isinstance(error, UnicodeDecodeError) or str(error).startswith("Could not decode to UTF-8")
    return is_garbled or getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class _Connection(sqlite3.Connection):
    """A subclass, so that it can be weakly referenced and can have attributes."""

    logs_changes = False  # whether it has the triggers that note changes to the user's data
    refusal: sqlite3.Error | None = None  # why it can only read
    expires = math.inf


class Database:
    """Safe to share between threads: each gets its own connection."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.path = home / DATABASE
        self._local = threading.local()
        self._connections: weakref.WeakSet[_Connection] = weakref.WeakSet()
        self._create_if_new()
        self._make_private()
        self._inode = self.path.stat().st_ino
        try:
            self._upgrade()
        except BaseException:
            self.close()
            raise

    def _create_if_new(self) -> None:
        """A database that was deleted or emptied must not pass for a new library."""
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                if (self.home / USER_COPY).exists() and not self.path.exists():
                    raise self._damaged(f"it is gone (to start afresh, delete {USER_COPY} beside it too)")
                from photosearch.catalog.migrate import create

                with self._explained():
                    create(self.path)
        except OSError as error:
            raise PhotosearchError(
                f"Cannot keep a library in {self.home}: {error.strerror}. Set PHOTOSEARCH_HOME to a writable folder."
            ) from None
        if not self.path.stat().st_size:
            raise self._damaged("it is empty")

    def _make_private(self) -> None:
        with suppress(OSError):  # some file systems have no permissions to set
            if (mode := self.path.stat().st_mode) & 0o077:
                self.path.chmod(mode & 0o600)
            # A folder that also holds other things is not ours to lock.
            if (mode := self.home.stat().st_mode) & 0o077 and all(map(is_own_file, os.listdir(self.home))):
                self.home.chmod(mode & 0o700)

    def _upgrade(self) -> None:
        version = self.value("pragma user_version")
        if version > SCHEMA_VERSION:
            raise PhotosearchError(
                f"{self.path} was made by a newer photosearch. Upgrade photosearch; the library is unchanged."
            )
        if version < SCHEMA_VERSION:
            from photosearch.catalog.migrate import upgrade

            if not self.is_writable():
                raise PhotosearchError(
                    f"{self.path} is from an earlier release, and cannot be upgraded on a full or read-only disk. "
                    "Free some space or make it writable, or copy its folder and set PHOTOSEARCH_HOME to the copy."
                )
            with self._explained():
                upgrade(self._connection, self.path)

    def _damaged(self, cause: str) -> DamagedLibrary:
        return DamagedLibrary(
            f"The library's database {self.path} is damaged: {cause}. Run `photosearch restore`, which brings back "
            "your folders, tags and saved searches, and then `photosearch index`."
        )

    @property
    def _connection(self) -> _Connection:
        connection = getattr(self._local, "connection", None)
        if connection is None or (time.monotonic() > connection.expires and not connection.in_transaction):
            try:
                connection = self._connect("mode=rw")  # never creates the file
            except sqlite3.OperationalError as error:
                # On a full or read-only disk SQLite cannot make the files that readers and writers share. The database
                # can still be read alone, unless its log holds changes. Such a connection would miss a later writer,
                # so it is used only for a moment.
                log = Path(f"{self.path}-wal")
                if log.exists() and log.stat().st_size:
                    raise
                connection = self._connect("immutable=1")
                connection.refusal, connection.expires = error, time.monotonic() + 0.2
            self._local.connection = connection
        return connection

    def _connect(self, options: str) -> _Connection:
        connection = sqlite3.connect(
            uri(self.path, options),
            uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, factory=_Connection,
        )  # fmt: skip
        self._connections.add(connection)
        connection.executescript(
            """pragma foreign_keys = on; pragma recursive_triggers = on; pragma secure_delete = on;
            pragma journal_size_limit = 16000000; pragma user_version"""
        )
        connection.create_function("digest", -1, digest, deterministic=True)
        return connection

    def is_writable(self) -> bool:
        return not self._connection.refusal

    def close(self) -> None:
        for connection in list(self._connections):
            connection.close()
        self._local = threading.local()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except SQLITE_ERRORS as error:
            if is_damage(error):
                raise self._damaged(str(error)) from error
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                    remedy = "Its disk is full or failing. Free some space and run this again; nothing is lost."
                case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
                    remedy = "Make it and its folder writable, or set PHOTOSEARCH_HOME to another folder."
                case sqlite3.SQLITE_BUSY:
                    remedy = "Another program keeps it locked. Close that program and run this again."
                case _:
                    raise
            raise PhotosearchError(f"Cannot use {self.path}: {error}. {remedy}") from error

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        with self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def rows_among(self, sql: str, ids: Sequence[int]) -> Iterator[Any]:
        """`{ids}` in the query stands for these. SQLite uses a view's indexes for such a list, but not for `IDS`."""
        for start in range(0, len(ids), 500):
            some = ids[start : start + 500]
            yield from self.rows(sql.format(ids=f"({','.join('?' * len(some))})"), some)

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def chunks(self, sql: str, parameters: Parameters = (), size: int = 8192) -> Iterator[list[Any]]:
        with self._explained():
            cursor = self._connection.execute(sql, parameters)
            while rows := cursor.fetchmany(size):
                yield rows

    def run(self, sql: str, parameters: Parameters = ()) -> int:
        """Returns how many rows changed."""
        with self._explained():
            return self._connection.execute(sql, parameters).rowcount

    def run_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        with self._explained():
            self._connection.executemany(sql, rows)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All queries inside see one state of the library."""
        with self._transaction("begin"):
            yield

    @contextmanager
    def writing(self, *, durable: bool = True) -> Iterator[None]:
        """All or nothing. Derived data need not be `durable` against a power cut, which saves a sync."""
        from photosearch.catalog import user_copy

        with self._explained():
            if (connection := self._connection).refusal:
                raise connection.refusal
        if connection.in_transaction:
            yield
            return
        if not connection.logs_changes:
            self.run("pragma temp_store = memory")  # keeps erased rows off the disk; readers sort faster without it
            user_copy.log_changes(self)
            connection.logs_changes = True
        with self.locked(durable=durable):
            self.run("insert into state values ('revision', 1) on conflict do update set value = value + 1")
            yield
        if self.value("select 1 from unsaved limit 1"):
            user_copy.update(self)

    @contextmanager
    def locked(self, *, durable: bool = False) -> Iterator[None]:
        """A write transaction that does not count as a change to the library."""
        if not self.path.exists() or self.path.stat().st_ino != self._inode:
            raise PhotosearchError(f"{self.path} was deleted or replaced while it was open. Start photosearch again.")
        self.run(f"pragma synchronous = {'full' if durable else 'normal'}")
        # A deferred transaction that reads first would fail at once, not wait, beside another writer.
        with self._transaction("begin immediate"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        connection = self._connection
        if connection.in_transaction:
            yield
            return
        try:
            self.run(begin)
            yield
            self.run("commit")
        finally:
            if connection.in_transaction:
                connection.rollback()

    def shrink(self) -> None:
        """Writes the database anew. A connection of its own keeps the temporary copy on disk, and not in memory."""
        with self._explained(), closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS)) as connection:
            connection.execute("vacuum")

    def columns_of(self, table: str) -> list[str]:
        return self.column("select name from pragma_table_info(?)", [table])

    def revision(self) -> int:
        """A counter that grows with each write."""
        return self.get("revision") or 0

    def get(self, key: str) -> Any:
        return self.value("select value from state where key = ?", [key])

    def set(self, key: str, value: str | bytes | int | None) -> None:
        self.run("insert or replace into state values (?, ?)", [key, value])
