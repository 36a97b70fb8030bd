"""The steps of a scan: checking and adding folders, following drives, walking, and tidying up afterwards."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from photosearch.catalog import files, folders, forgotten
from photosearch.catalog.database import Database
from photosearch.errors import PhotosearchError
from photosearch.indexing.scan import drives
from photosearch.indexing.scan.access import refusal
from photosearch.indexing.scan.kept_out import KeptOut
from photosearch.indexing.scan.linking import link_facts
from photosearch.indexing.scan.reconcile import Changes, Reconciler
from photosearch.indexing.scan.sidecars import read_stale_sidecars
from photosearch.indexing.scan.stacks import restack
from photosearch.records import Reporter
from photosearch.settings import Settings
from photosearch.user_text import first_and_more


def check_folders(db: Database, paths: Iterable[Path]) -> None:
    roots, kept_out = folders.roots(db), forgotten.paths(db)
    for path in paths:
        if os.path.isdir(path) or path in roots or str(path) in kept_out:
            continue
        try:
            os.lstat(path)
        except PermissionError as error:
            raise PhotosearchError(f"Cannot open {path}: {refusal(error, path)}.") from None
        except (OSError, ValueError):
            raise PhotosearchError(
                f"There is no folder {path}. Check the path, and that its drive is plugged in."
            ) from None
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
        known.check_down_to(path)
        if any(path not in roots or entry.path == path for entry in forgotten.entries(db)):
            KeptOut(db).let_in(path)
        if path in roots:
            continue
        with db.writing():
            folders.list_again(db, [path.parent])
            if os.path.isdir(path):
                folders.add_root(db, path)
                files.set_state(db, [file.id for file in files.trashed_in(db, path)], "pending")


def scan(
    db: Database, settings: Settings, paths: Iterable[Path], deep: bool, changes: Changes, reporter: Reporter
) -> None:
    reconciler = Reconciler(db, settings, changes, lambda seen: reporter.progress("Scanning", seen, None, "files"))
    reconciler.reconcile(paths, deep=deep)
    if found := reconciler.forgotten.recognised:
        reporter.note(
            f"{first_and_more(found)}: left out, because you forgot those photos. "
            "`photosearch status` lists what is forgotten, and giving such a path to `index` brings it back."
        )
    link_facts(db, reconciler.listing)
    read_stale_sidecars(db)


def drop_old_places(db: Database, changes: Changes) -> None:
    """Drops the rows of files that have turned up elsewhere."""
    if changes.left or changes.arrived or changes.stranded:
        with db.writing(durable=False):
            remounted = files.drop_remounted(db, [*changes.arrived, *changes.stranded])
            changes.left += remounted
            restack(db, remounted)
            files.drop_moved(db)
            for folder in folders.listed(db) if remounted else ():
                if not folder.online:
                    folders.drop_if_emptied(db, folder.path)
