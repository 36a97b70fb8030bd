"""Copies results to a folder, never over another file."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from photosearch.errors import PhotosearchError
from photosearch.media.apple_photos.layout import bundle_of
from photosearch.media.digest import full_key
from photosearch.records import Copied, Photo, Reporter


def copy_photos(photos: Iterable[Photo], folder: Path, reporter: Reporter) -> Copied:
    if bundle := bundle_of(folder):
        raise PhotosearchError(f"{bundle} belongs to Photos, and nothing is written in it. Copy to another folder.")
    paths = [photo.path if photo.online else None for photo in photos]
    sources, copies = [path for path in paths if path], []
    last_numbers: dict[str, int] = defaultdict(int)  # by name: `a.jpg`, `a (2).jpg` and so on up to this are taken
    held: set[tuple[str, bytes]] = set()  # the name and content of each of those
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for done, source in enumerate(sources):
            reporter.progress("Copying", done, len(sources))
            while os.path.lexists(target := folder / _numbered(source, last_numbers[source.name] + 1)):
                last_numbers[source.name] += 1
                held.add((source.name, full_key(target) if target.is_file() else b""))
            if not last_numbers[source.name] or (source.name, full_key(source)) not in held:
                _copy(source, target)
                copies.append(target)
    except OSError as error:
        raise PhotosearchError(
            f"Copying to {folder} stopped after {len(copies)} photos: {error}. Mend that and run it again."
        ) from None
    return Copied(copies, len(sources) - len(copies), len(paths) - len(sources))


def _numbered(source: Path, number: int) -> str:
    return source.name if number == 1 else f"{source.stem} ({number}){source.suffix}"


def _copy(source: Path, target: Path) -> None:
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
