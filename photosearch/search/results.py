"""Turns photo ids into the photos that users see. Imports nothing heavy, for answers that come from the daemon."""

import math
import os
import threading
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

from photosearch.catalog import results
from photosearch.catalog.database import Database
from photosearch.catalog.files import File
from photosearch.catalog.results import Location, Stored
from photosearch.records import Folder, Photo, Ranking, Tag

_PATIENCE = 0.3  # seconds without an answer from a disk, after which the last scan is believed


def photos_of(db: Database, ranking: Ranking, start: int, stop: int | None) -> list[Photo]:
    return [photo for photo, _ in photos_with_files(db, ranking, start, stop)]


def photos_with_files(
    db: Database, ranking: Ranking, start: int, stop: int | None
) -> Iterator[tuple[Photo, list[Location]]]:
    """Each photo with those of its files that pass the query's filters, the one to name first."""
    ids = ranking.ids[start:stop]
    stored = results.stored(db, ids)
    present = _presence([location for each in stored.values() for location in each.locations])
    scores = ranking.scores[start:stop] or [math.nan] * len(ids)
    moments = ranking.moments[start:stop] or [math.nan] * len(ids)

    def is_refused(file: Location) -> bool:
        return 0 < ranking.last_file < file.file_id or _is_among(file.file_id, ranking.refused_files)

    for id, score, at in zip(ids, scores, moments, strict=True):
        if id in stored:
            files = _best_first(stored[id], present, ranking.tagged_files)
            if fit := [file for file in files if not is_refused(file)]:
                yield _photo(stored[id], fit[0], files, present, score, at), fit


def photo_at(db: Database, photo_id: int, path: Path) -> Photo | None:
    """The photo as this one of its files holds it."""
    if not (stored := results.stored(db, [photo_id]).get(photo_id)):
        return None
    present = _presence(stored.locations)
    files = _best_first(stored, present, ())
    named = next((file for file in files if file.path == path), None)
    return _photo(stored, named, files, present, math.nan, math.nan) if named else None


def folders_now(folders: Sequence[Folder]) -> list[Folder]:
    """A folder that the last scan found offline stays so until the next, since only a scan knows its drive."""
    seen = _looked_up([folder.path for folder in folders if folder.online])
    return [Folder(folder.path, bool(seen.get(folder.path, folder.online))) for folder in folders]


def file_present(known: Sequence[File]) -> File:
    """Of the files that different drives have at one path, the one that is there now, or else the last one seen."""
    status = _looked_up([known[0].path]).get(known[0].path) if len(known) > 1 else None
    return next((file for file in known if _is_present(file, status)), known[0])


def _is_present(file: Location | File, status: os.stat_result | None) -> bool:
    """Whether the path holds this same photo now. It may be another drive's file, or have been overwritten."""
    if status is None:
        return False
    if not file.displaced and file.stat == (status.st_size, status.st_mtime_ns, status.st_ctime_ns):
        return True
    from photosearch.media.digest import holds

    return holds(file.path, file.key, file.stat[0])


def _presence(locations: Sequence[Location]) -> set[int]:
    """The ids of the files that can be opened. A drive may have left, or come back, since the last scan."""
    local = [each for each in locations if not each.in_cloud]
    seen = _looked_up([each.path for each in sorted(local, key=lambda each: not each.online)])
    return {
        each.file_id for each in local if (_is_present(each, seen[each.path]) if each.path in seen else each.online)
    }


def _looked_up(paths: Sequence[Path]) -> dict[Path, os.stat_result | None]:
    """The `stat` of each path whose disk answers in time. It never waits for a sleeping NAS."""
    seen: dict[Path, os.stat_result | None] = {}
    abandoned = threading.Event()

    def look_up() -> None:
        for path in dict.fromkeys(paths):
            if not abandoned.is_set():
                try:
                    seen[path] = os.stat(path)
                except OSError:
                    seen[path] = None

    thread = threading.Thread(target=look_up, daemon=True)
    thread.start()
    answered = -1
    while thread.is_alive() and len(seen) > answered:
        answered = len(seen)
        thread.join(_PATIENCE)
    abandoned.set()
    return seen


def _is_among(id: int, ordered: Sequence[int]) -> bool:
    return (at := bisect_left(ordered, id)) < len(ordered) and ordered[at] == id


def _best_first(stored: Stored, present: set[int], tagged: Sequence[int]) -> list[Location]:
    return sorted(
        stored.locations,
        key=lambda each: (
            each.file_id not in present,
            each.photo_id != stored.id,
            ("photo", "raw", "video").index(each.media),
            not _is_among(each.file_id, tagged),
            len(each.path.name),
            each.path,
        ),
    )


def _photo(stored: Stored, named: Location, files: list[Location], present: set[int], score: float, at: float) -> Photo:
    own = [Tag(name, "user", 1.0) for name in named.tags]
    return Photo(
        id=stored.id,
        path=named.path,
        also=[path for path in dict.fromkeys(each.path for each in files) if path != named.path],
        online=named.file_id in present,
        score=None if math.isnan(score) else round(score, 5),
        at=None if math.isnan(at) else round(at, 3),
        size=named.stat[0],
        tags=own + [tag for tag in stored.tags if tag.name not in named.tags],
        people=stored.people,
        albums=stored.albums,
        **stored.fields,
    )
