"""Copies results to a folder, never over another file."""

from __future__ import annotations

import filecmp
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from photosearch.errors import PhotosearchError
from photosearch.records import Copied, Photo, Reporter


def copy_photos(photos: Sequence[Photo], folder: Path, reporter: Reporter) -> Copied:
    sources = [photo.path for photo in photos if photo.online]
    copies = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for done, source in enumerate(sources):
            reporter.progress("Copying", done, len(sources))
            if copy := _copy(source, folder):
                copies.append(copy)
    except OSError as error:
        raise PhotosearchError(
            f"Copying to {folder} stopped after {len(copies)} photos: {error}. Mend that and run it again."
        ) from None
    return Copied(copies, len(sources) - len(copies), len(photos) - len(sources))


def _copy(source: Path, folder: Path) -> Path | None:
    """None if that very file is there already."""
    for number in count(1):
        target = folder / (source.name if number == 1 else f"{source.stem} ({number}){source.suffix}")
        if not os.path.lexists(target):
            break
        if target.is_file() and filecmp.cmp(source, target, shallow=False):
            return None
    with source.open("rb") as original, target.open("xb") as copy:
        try:
            shutil.copyfileobj(original, copy)
            copy.flush()
        except BaseException:
            with suppress(OSError):
                copy.close()
            target.unlink()
            raise
    status = source.stat()
    with suppress(OSError):  # some shares refuse it
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    return target
