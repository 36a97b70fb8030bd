"""The part of indexing that needs no model: folders, walks, sidecars and what is left over."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from photosearch import __version__
from photosearch.catalog import erasure, files, folders, forgotten, photos
from photosearch.catalog.database import Database
from photosearch.errors import MediaError, PhotosearchError
from photosearch.indexing import drives, edits, forgetting
from photosearch.indexing.kept_out import KeptOut
from photosearch.indexing.reconcile import Changes, Reconciler
from photosearch.indexing.stacks import restack
from photosearch.media.sidecars import read_sidecars
from photosearch.records import Metadata, Reporter
from photosearch.settings import Settings
from photosearch.user_text import first_and_more

GRACE_DAYS = 30


def check_folders(db: Database, paths: Iterable[Path]) -> None:
    roots, kept_out = folders.roots(db), forgotten.paths(db)
    for path in paths:
        if os.path.isdir(path) or path in roots or str(path) in kept_out:
            continue
        if not os.path.lexists(path):
            raise PhotosearchError(f"There is no folder {path}. Check the path, and that its drive is plugged in.")
        if not any(path.is_relative_to(root) for root in roots):
            raise PhotosearchError(f"{path} is not a folder. Give the folder that holds it.")


def follow_drives(db: Database, added: Sequence[Path], changes: Changes, reporter: Reporter) -> None:
    known = drives.Drives(db)
    for old, new in drives.follow_moved(db, added, known):
        reporter.note(f"{old} is now at {new}.")
    changes.stranded += known.stranded


def add_folders(db: Database, paths: Sequence[Path]) -> None:
    roots, known = folders.roots(db), drives.Drives(db)
    for path in paths:
        if path in roots:
            continue
        known.check_down_to(path)
        if forgotten.entries(db):
            KeptOut(db, known.table).let_in(path)
        with db.writing():
            folders.list_again(db, [path.parent])
            if os.path.isdir(path):
                folders.add_root(db, path)
                files.set_state(db, [file.id for file in files.trashed_in(db, path)], "pending")


def scan(
    db: Database, settings: Settings, paths: Iterable[Path], deep: bool, changes: Changes, reporter: Reporter
) -> None:
    limits = repr((__version__, settings.max_megapixels, settings.max_file_mb, settings.decode_seconds))
    if db.get("limits") != limits:
        with db.writing():
            db.set("limits", limits)
            files.read_again(db, "failed")
    reconciler = Reconciler(db, settings, changes, lambda seen: reporter.progress("Scanning", seen, None, "files"))
    reconciler.reconcile(paths, deep=deep)
    if found := reconciler.forgotten.recognised:
        reporter.note(
            f"{first_and_more(found)}: left out, because you forgot those photos. "
            "`photosearch status` lists what is forgotten, and giving such a path to `index` brings it back."
        )
    trash = Trash(db)
    while stale := files.with_stale_sidecars(db, 256):
        read = [(file, *sidecars_of(file)) for file in stale]
        with db.writing(durable=False):
            for file, metadata, problem in read:
                files.store_sidecars(db, file, metadata, problem)
                if trash.holds(file, metadata) != (file.state == "trashed"):
                    files.set_state(db, [file.id], "pending" if file.state == "trashed" else "trashed")
            restack(db, [file.photo_id for file in stale])


class Trash:
    """Photos that lay in the bin when they were exported are ignored, unless the user has asked for their folder."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._is_asked_for = cache(self._look_up)

    def holds(self, file: files.File, sidecars: Metadata) -> bool:
        return sidecars.trashed and not self._is_asked_for(Path(file.directory))

    def _look_up(self, directory: Path) -> bool:
        """A folder that was added for its other photos has not been asked for its trashed ones."""
        roots = folders.roots(self._db)
        if directory not in roots:
            return False
        inside = (file for file in files.under_path(self._db, directory) if not file.missing)
        return not set(roots).isdisjoint(directory.parents) or all(sidecars_of(file)[0].trashed for file in inside)


def sidecars_of(file: files.File) -> tuple[Metadata, str | None]:
    """What its sidecars say, and the problem with one of them."""
    try:
        return read_sidecars([Path(file.directory, name) for name in file.sidecars]), None
    except MediaError as error:
        return Metadata(), str(error)
    except OSError as error:
        return Metadata(), f"{files.SIDECAR_CLOSED}: {error.strerror}"


def tidy(db: Database, changes: Changes) -> None:
    """Drops the old places of files that have moved, and erases what has been missing for long."""
    if changes.embedded and forgotten.indexed_files(db):  # such a file could not be read when the scan met it
        with db.writing():
            forgetting.enforce(db)
    if not files.count_pending(db):
        edits.follow_vanished(db)
    if changes.left or changes.arrived or changes.stranded:
        with db.writing(durable=False):
            remounted = files.drop_remounted(db, [*changes.arrived, *changes.stranded])
            changes.left += remounted
            restack(db, remounted)
            files.drop_moved(db)
            for folder in folders.listed(db) if remounted else ():
                if not folder.online:
                    folders.drop_if_emptied(db, folder.path)
    if expired := photos.expired(db, time.time() - GRACE_DAYS * 86400):
        with db.writing():
            erasure.erase(db, expired)
    if db.get("erasure_due"):
        erasure.finish(db, patience=1)
