"""Brings the user's data back, from a backup or from the library's own copy of it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from photosearch.catalog import folders, names, people_words, photos, tags, user_copy, versions
from photosearch.catalog.database import DATABASE, USER_COPY, Database
from photosearch.errors import PhotosearchError
from photosearch.records import Reporter, Restored

_STOP_SECONDS = 20


def restore(db: Database, file: Path | None, reporter: Reporter) -> Restored:
    from photosearch.catalog.backups import read_backup, salvage

    if file:
        _merge(db, read_backup(file), reporter)
    elif not (db.home / USER_COPY).exists() and (aside := list(db.home.glob(f"{DATABASE}.damaged-*[0-9]"))):
        _merge(db, salvage(max(aside)), reporter)  # an earlier restore was cut short
    elif not (db.home / USER_COPY).exists():
        raise PhotosearchError(
            f"{db.home} holds no copy of your data, so there is nothing to restore. Name a file that `photosearch "
            "backup` wrote, or run `photosearch index FOLDER`."
        )
    return Restored(
        len(folders.roots(db)), tags.count_tagged(db), len(names.saved_searches(db)), people_words.count_named(db)
    )


def reconcile_copy(db: Database, reporter: Reporter) -> None:
    """For a copy that differs from the database. If it knows more, that is merged first, so that neither loses."""
    if not user_copy.is_ahead(db):
        user_copy.update(db)
        return
    from photosearch.catalog import backups

    path = db.home / USER_COPY
    try:
        saved = backups.read_backup(path)
    except backups.DamagedBackup:
        aside = backups.set_aside(path)
        reporter.note(f"The library's copy of your data is damaged too. It is kept as {aside}.")
        saved = backups.salvage(aside)
    _merge(db, saved, reporter, replaces_copy=True)


def repair_database(home: Path, stop_daemon: Callable[[], object], reporter: Reporter) -> None:
    """If the database is damaged, puts a new one in its place. Opening that merges the library's copy into it."""
    from photosearch.catalog import backups

    if not backups.is_damaged(home):
        return
    with _sole_use(home, stop_daemon, reporter):
        if not backups.is_damaged(home):  # another `restore` was quicker
            return
        has_copy = backups.is_whole(home / USER_COPY)
        aside = backups.start_afresh(home)
        if aside:
            reporter.note(f"The damaged database is kept as {aside}. Delete it once you are sure that all is back.")
        if aside and not has_copy:
            reporter.note("There is no whole copy of your data, so what can still be read is taken from that file.")
            with closing(Database(home)) as db:
                _merge(db, backups.salvage(aside), reporter)


@contextmanager
def _sole_use(home: Path, stop_daemon: Callable[[], object], reporter: Reporter) -> Iterator[None]:
    """Neither the daemon nor an `index` may have the old database open while it is replaced."""
    from filelock import FileLock, Timeout

    if stop_daemon():
        reporter.note("Stopped the daemon. `photosearch daemon start` starts it again.")
    with ExitStack() as locks:
        try:
            for name in ("daemon.lock", "index.lock"):
                locks.enter_context(FileLock(home / name, _STOP_SECONDS))
        except Timeout:
            raise PhotosearchError(
                "The daemon or an `index` is using the library. Stop it, and restore again."
            ) from None
        yield


def _merge(db: Database, saved: sqlite3.Connection, reporter: Reporter, *, replaces_copy: bool = False) -> None:
    from photosearch.catalog.merging import Merge
    from photosearch.indexing import edits, forgetting

    with closing(saved), db.writing():
        merge = Merge(db, saved)
        tagged = merge.run()
        forgetting.enforce(db, merge.forgotten_paths)
        if unread := set(tagged).difference(photos.contents(db, tagged)):  # they may have been edited since
            edits.follow_places(db, versions.files_in_place_of(db, unread))
    if replaces_copy:
        user_copy.update(db, replace=True)
    if db.get("erasure_due"):
        forgetting.finish(db, reporter)
