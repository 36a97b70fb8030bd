"""Reads the sidecars of files, and acts on what they say about the bin."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from photosearch.catalog import files, folders, photos
from photosearch.catalog.database import Database
from photosearch.catalog.files import File
from photosearch.indexing.scan.stacks import restack
from photosearch.media import fields
from photosearch.media.sidecars import read_sidecars
from photosearch.records import Sidecars


def sidecars_of(file: File) -> Sidecars:
    """What its sidecars say, and after them any list or database."""
    found = read_sidecars([Path(file.directory, name) for name in file.sidecars], Path(file.directory))
    if not file.stated:
        return found
    stated = photos.load_metadata(file.stated)
    return replace(found, metadata=fields.merge(found.metadata, stated) if file.sidecars else stated)


def read_stale_sidecars(db: Database) -> None:
    """Reads the changed sidecars of indexed files. Those of a pending file are read along with it."""
    trash = Trash(db)
    while stale := files.with_stale_sidecars(db, 256):
        read = [(file, sidecars_of(file)) for file in stale]
        with db.writing(durable=False):
            for file, sidecars in read:
                files.store_sidecars(db, file, sidecars)
                if not sidecars.is_postponed and trash.holds(file, sidecars) != (file.state == "trashed"):
                    files.set_state(db, [file.id], "pending" if file.state == "trashed" else "trashed")
            restack(db, [file.photo_id for file in stale])


class Trash:
    """Photos that lay in the bin when they were exported are ignored, unless the user has asked for their folder.

    Those that Apple calls hidden or deleted are always ignored, since they lie among the others.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._is_asked_for = cache(self._look_up)

    def holds(self, file: File, sidecars: Sidecars) -> bool:
        if not sidecars.metadata.trashed:
            return False
        return photos.load_metadata(file.stated).trashed or not self._is_asked_for(Path(file.directory))

    def _look_up(self, directory: Path) -> bool:
        """Whether the user gave this folder to `index` for its trashed photos, and not for its other ones."""
        roots = folders.roots(self._db)
        if directory not in roots:
            return False
        is_inside_another = not set(roots).isdisjoint(directory.parents)
        inside = (file for file in files.under_path(self._db, directory) if not file.missing)
        return is_inside_another or all(sidecars_of(file).metadata.trashed for file in inside)
