"""A path as the user typed it becomes the path that the catalog knows."""

import os
import unicodedata
from contextlib import suppress
from pathlib import Path

from photosearch.catalog import folders, forgotten
from photosearch.catalog.database import Database
from photosearch.errors import PhotosearchError

AnyPath = str | os.PathLike[str]


def absolute(path: AnyPath) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def resolved(path: AnyPath) -> Path:
    return as_on_disk(Path(os.path.realpath(os.path.expanduser(path))))


def as_on_disk(path: Path) -> Path:
    """The path as the disk spells it. Macs, Windows and most cards accept any case, and any form of an accent."""
    found = Path(path.anchor)
    for name in path.parts[1:]:
        with suppress(OSError):
            if os.path.lexists(found / name) and name not in (names := os.listdir(found)):
                name = next((each for each in names if _caseless(each) == _caseless(name)), name)
        found /= name
    return found


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def known_as(db: Database, path: AnyPath) -> Path:
    """Library folders are stored resolved, but below them the links that a scan followed keep their names."""
    if not os.fspath(path):
        raise PhotosearchError("The path is empty. Name a folder, or `.` for the current one.")
    given, roots = as_on_disk(absolute(path)), folders.roots(db)
    for form in (resolved(given.parent) / given.name, given):
        is_known = folders.is_known(db, form) or str(form) in forgotten.paths(db)
        if is_known or (not os.path.isdir(form) and any(form.is_relative_to(root) for root in roots)):
            return form
    return resolved(path)
