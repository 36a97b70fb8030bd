"""Takes photos out of the library, and out of its files."""

from __future__ import annotations

import math
import os
from pathlib import Path

from photosearch.catalog import erasure, files, folders, photos, snapshot
from photosearch.catalog.database import Database
from photosearch.errors import PhotosearchError
from photosearch.indexing.stacks import restack
from photosearch.records import Reporter

_MOST_NAMED = 3


def forget(db: Database, path: Path, purge: bool, reporter: Reporter) -> int:
    """Returns how many photos were erased. One that also lies elsewhere in the library stays."""
    with db.writing():
        held = erasure.drop_files(db, path)
        is_covered = any(path.is_relative_to(root) for root in folders.roots(db))
        if held is None and not (is_covered and os.path.exists(path)):
            raise PhotosearchError(f"{path} is not in the library. `photosearch status` lists its folders.")
        folders.keep_out(db, path, held or [])
        others = files.holding(db, photos.stack_members(db, held or []), _MOST_NAMED + 1)
        restack(db, held or [])
        count = erasure.erase(db, held or [], purge=purge)
    _scrub(db)
    if others:
        named = ", ".join(str(file.path) for file in others[:_MOST_NAMED]) + " and more" * (len(others) > _MOST_NAMED)
        reporter.note(f"Copies, twins or clips of it stay in the library until you forget them too: {named}")
    return count


def forget_missing(db: Database, purge: bool) -> int:
    with db.writing():
        count = erasure.erase(db, photos.missing(db, math.inf), purge=purge)
        files.drop_moved(db)
    _scrub(db)
    return count


def _scrub(db: Database) -> None:
    erasure.scrub(db)
    snapshot.save_if_stale(db)
