"""Gives a photo the time zone or the place of those taken around it, and takes that back when they go.

Only what a photo knows by itself is passed on, never what it was given. So the outcome depends on which photos the
library has, and not on the order in which they came.
"""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache
from zlib import crc32

from photosearch.catalog import photos, timeline
from photosearch.catalog.database import Database, digest
from photosearch.catalog.photos import Copy
from photosearch.catalog.timeline import SECOND, Axis, Entry, Fact, Role
from photosearch.media import devices
from photosearch.media.capture_time import in_zone
from photosearch.media.describe import zone_of
from photosearch.media.name_dates import EPOCH
from photosearch.places.lookup import locate
from photosearch.records import Description, Place

_HOUR, _DAY = 3600, 86400
_REACH: dict[Fact, int] = {"zone": 2 * _DAY, "place": _DAY}
_AXES: tuple[tuple[Fact, Axis], ...] = (("zone", "by_utc"), ("place", "by_utc"), ("place", "by_clock"))
_OWN_FOLDER = 6 * _HOUR  # a zone from this near in its own folder beats a nearer one, which may be someone else's
_OVER_MIDNIGHT = 3 * _HOUR
_SAME_AREA_KM = 15
_RECEIVED_NAME = re.compile(
    r"-WA\d{4}|^(?:whatsapp|telegram|signal-|viber|FB_IMG|received_|mmexport|photo_(?:\d+@|\d{4}-))", re.IGNORECASE
)
_RECEIVED_FOLDER = re.compile(r"(?:whatsapp|telegram|viber|wechat|weixin)\b.*|signal|messenger", re.IGNORECASE)


def entry_of(photo_id: int, key: bytes, copies: list[Copy], about: Description, place: Place | None) -> Entry | None:
    """What a photo can tell others, and what it needs from them. `place` is the one that it has by itself."""
    taken, folders = about.taken, [os.path.basename(copy.directory) for copy in copies]
    if taken.precision != "second" or taken.source == "mtime":
        return None
    is_received = all(
        _RECEIVED_NAME.search(copy.name) or _RECEIVED_FOLDER.fullmatch(folder)
        for copy, folder in zip(copies, folders, strict=True)
    )
    is_own = not (is_received or about.screenshot or devices.is_scanner(about.camera))
    is_located = place is not None and about.lat is not None
    start = taken.start if taken.start.tzinfo or not is_located else taken.start.replace(tzinfo=zone_of(place))
    # Programs that know no zone write UTC, so that counts only from a camera.
    has_zone = start.tzinfo and (start.utcoffset() or about.camera or is_located)
    zone: Role | None = "gives" if has_zone and not is_received else None
    if taken.zone_source == "computer":
        zone = "lacks"
    is_shot = about.camera and taken.source != "name" and about.lat is None and place is None
    role: Role | None = None
    if is_own:
        role = "gives" if is_located and zone == "gives" else "lacks" if is_shot else None
    if not zone and not role:
        return None

    def position(moment: datetime) -> int:
        return int((moment - EPOCH).total_seconds()) * SECOND + int.from_bytes(key[:3])

    by_clock = None if zone == "lacks" else position(start.replace(tzinfo=UTC))
    by_utc = position(start) if start.tzinfo else None
    return Entry(photo_id, crc32(os.fsencode(folders[0])), by_clock, by_utc, zone, role, about.lat, about.lon)


def update(db: Database, photo_ids: Iterable[int], entries: Iterable[Entry]) -> None:
    """Call it once these photos have been described anew. It also looks again at those that depend on them."""
    old, new = timeline.of(db, photo_ids), set(entries)
    timeline.change(db, old - new, new - old)
    due = set(new)
    for fact, axis in _AXES:
        changed = [entry for entry in old ^ new if getattr(entry, fact) == "gives"]
        for folder, stretches in _reaches(db, fact, axis, changed).items():
            for low, high in _joined(stretches):
                due.update(timeline.lacking(db, fact, axis, low, high, folder))
    for entry in due:
        if entry.zone == "lacks" and entry.by_utc is not None:
            zone = _zone(db, entry.by_utc, entry.folder)
            taken_at = in_zone(EPOCH + timedelta(seconds=entry.by_utc // SECOND), zone)
            photos.set_zone(db, entry.photo_id, taken_at, "nearby" if zone else "computer")
        if entry.place == "lacks":
            photos.set_nearby_place(db, entry.photo_id, _place(db, entry))


def _reaches(db: Database, fact: Fact, axis: Axis, givers: list[Entry]) -> dict[int | None, list[tuple[int, int]]]:
    """The stretches in which these can be a photo's nearest giver: by their folder, and under None in any folder."""
    found, most = defaultdict(list), (_REACH[fact] + 1) * SECOND
    for giver in givers:
        at = getattr(giver, axis)
        for folder in (giver.folder, None):
            before, after = timeline.givers(db, fact, axis, at, _REACH[fact], folder)
            low, high = getattr(before, axis) if before else at - most, getattr(after, axis) if after else at + most
            found[folder].append((low, high))
    return found


def _joined(stretches: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The same positions, none of them twice."""
    end = -math.inf
    for low, high in sorted(stretches):
        if high > end:
            yield int(max(low, end + 1)), high
            end = high


def _zone(db: Database, at: int, folder: int) -> timezone | None:
    for seconds, scope in ((_OWN_FOLDER, folder), (_REACH["zone"], None)):
        if found := [giver for giver in timeline.givers(db, "zone", "by_utc", at, seconds, scope) if giver]:
            nearest = min(found, key=lambda giver: abs((giver.by_utc or 0) - at))
            return timezone(timedelta(seconds=((nearest.by_clock or 0) - (nearest.by_utc or 0)) // SECOND))
    return None


def _place(db: Database, entry: Entry) -> Place | None:
    """Where the photos before and after it were taken, if that is one place. Those in its own folder come first."""
    axis: Axis = "by_clock" if entry.by_utc is None else "by_utc"
    at = getattr(entry, axis)

    def is_that_day(giver: Entry) -> bool:
        clock, apart = (giver.by_clock or 0) // SECOND, at // SECOND - getattr(giver, axis) // SECOND
        return abs(apart) <= _OVER_MIDNIGHT or (clock + apart) // _DAY == clock // _DAY

    for folder in (entry.folder, None):
        around = timeline.givers(db, "place", axis, at, _REACH["place"], folder)
        if len(found := [giver for giver in around if giver and is_that_day(giver)]) == 2:
            nearer, other = sorted(found, key=lambda giver: abs(getattr(giver, axis) - at))
            return _common_place((nearer.lat or 0, nearer.lon or 0), (other.lat or 0, other.lon or 0))
    return None


@lru_cache(256)
def _common_place(one: tuple[float, float], other: tuple[float, float]) -> Place | None:
    """In one town, it has only the names that both have, and not those of a district or a sight near either."""
    first, second = locate(*one), locate(*other)
    if first and second and first.label == second.label:
        names = tuple(sorted(set(first.names) & set(second.names)))
        return first if names == first.names else Place(digest(first.label, names).hex(), first.label, "", names)
    km = 111 * math.hypot(one[0] - other[0], (one[1] - other[1]) * math.cos(math.radians(one[0])))
    return first if km <= _SAME_AREA_KM else None
