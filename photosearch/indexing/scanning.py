"""The part of indexing that needs no model: folders, walks, sidecars and what is left over."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from photosearch import __version__
from photosearch.catalog import files, folders, photos
from photosearch.catalog.database import Database
from photosearch.errors import MediaError, PhotosearchError
from photosearch.indexing import drives
from photosearch.indexing.reconcile import Changes, Reconciler
from photosearch.indexing.stacks import restack
from photosearch.media.sidecars import read_sidecars
from photosearch.records import Metadata, Reporter
from photosearch.settings import Settings

GRACE_DAYS = 30


def check_folders(db: Database, paths: Iterable[Path]) -> None:
    roots = folders.roots(db)
    for path in paths:
        if os.path.isdir(path) or path in roots:
            continue
        if not os.path.lexists(path):
            raise PhotosearchError(f"There is no folder {path}. Check the path, and that its drive is plugged in.")
        if not any(path.is_relative_to(root) for root in roots):
            raise PhotosearchError(f"{path} is not a folder. Give the folder that holds it.")


def follow_drives(db: Database, added: Sequence[Path], reporter: Reporter) -> None:
    for old, new in list(drives.recognise(db, added)):
        with db.writing():
            restack(db, folders.move(db, old, new))
        reporter.note(f"{old} is now at {new}.")


def add_folders(db: Database, paths: Sequence[Path]) -> None:
    roots, forgotten = folders.roots(db), folders.forgotten(db)
    if new := [path for path in paths if path not in roots or str(path) in forgotten]:
        with db.writing():
            for path in new:
                folders.let_in(db, path)
                if os.path.isdir(path):
                    folders.add_root(db, path)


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
    while stale := files.with_stale_sidecars(db, 256):
        found = [(file, *sidecars_of(file)) for file in stale]
        with db.writing(durable=False):
            for each in found:
                files.store_sidecars(db, *each)
            restack(db, [file.photo_id for file in stale])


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
    if changes.left or changes.arrived or changes.stranded:
        with db.writing(durable=False):
            remounted = files.drop_remounted(db, [*changes.arrived, *changes.stranded])
            changes.left += remounted
            restack(db, remounted)
            files.drop_moved(db)
            for folder in folders.listed(db) if remounted else ():
                if not folder.online:
                    folders.drop_if_emptied(db, folder.path)
    if expired := photos.missing(db, time.time() - GRACE_DAYS * 86400):
        from photosearch.catalog import erasure, snapshot

        with db.writing():
            erasure.erase(db, expired)
        snapshot.delete_unused(db)
