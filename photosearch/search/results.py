"""Turns photo ids into the photos that users see. Imports nothing heavy, for answers that come from the daemon."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from photosearch.catalog import results
from photosearch.catalog.database import Database
from photosearch.catalog.results import Location, Stored
from photosearch.records import Folder, Photo, Ranking

_PATIENCE = 0.3  # seconds without an answer from a disk, after which the last scan is believed


def photos_of(db: Database, ranking: Ranking, start: int, stop: int | None) -> list[Photo]:
    ids = ranking.ids[start:stop]
    stored = results.stored(db, ids)
    present = _presence([location for each in stored.values() for location in each.locations])
    scores = ranking.scores[start:stop] or [math.nan] * len(ids)
    moments = ranking.moments[start:stop] or [math.nan] * len(ids)
    return [
        _photo(stored[id], present, score, at)
        for id, score, at in zip(ids, scores, moments, strict=True)
        if id in stored
    ]


def photo_at(db: Database, photo_id: int, path: Path) -> Photo | None:
    """The photo as this one of its files holds it."""
    stored = results.stored(db, [photo_id]).get(photo_id)
    return _photo(stored, _presence(stored.locations), math.nan, math.nan, path) if stored else None


def folders_now(folders: Sequence[Folder]) -> list[Folder]:
    """A folder that the last scan found offline stays so until the next, since only a scan knows its drive."""
    seen = _looked_up([folder.path for folder in folders if folder.online])
    return [Folder(folder.path, seen.get(folder.path, folder.online)) for folder in folders]


def _presence(locations: Sequence[Location]) -> dict[Path, bool]:
    """A drive may have left, or come back, since the last scan."""
    seen = _looked_up([each.path for each in sorted(locations, key=lambda each: not each.online)])
    return {each.path: not each.in_cloud and seen.get(each.path, bool(each.online)) for each in locations}


def _looked_up(paths: Sequence[Path]) -> dict[Path, bool]:
    """Whether each exists, as far as their disks answer: it never waits for a sleeping NAS."""
    seen: dict[Path, bool] = {}
    abandoned = threading.Event()

    def look() -> None:
        for path in paths:
            if not abandoned.is_set():
                seen[path] = os.path.exists(path)

    thread = threading.Thread(target=look, daemon=True)
    thread.start()
    answered = -1
    while thread.is_alive() and len(seen) > answered:
        answered = len(seen)
        thread.join(_PATIENCE)
    abandoned.set()
    return seen


def _photo(stored: Stored, present: dict[Path, bool], score: float, at: float, path: Path | None = None) -> Photo:
    first, *others = sorted(
        stored.locations,
        key=lambda each: (
            each.path != path,
            not present[each.path],
            each.photo_id != stored.id,
            ("photo", "raw", "video").index(each.media),
            len(each.path.name),
            each.path,
        ),
    )
    return Photo(
        id=stored.id,
        path=first.path,
        also=[each.path for each in others],
        online=present[first.path],
        score=None if math.isnan(score) else round(score, 5),
        at=None if math.isnan(at) else round(at, 3),
        size=first.size,
        tags=stored.tags,
        **stored.fields,
    )
