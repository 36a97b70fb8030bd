"""Chooses when a picture was taken, from all that its file, its sidecars and its names say.

docs/dates-and-places.md has the rule as tables. A zone from other photos is added by `indexing.nearby`.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from itertools import islice

from photosearch.media import devices
from photosearch.media.fields import FIRST_DIGITAL_YEAR, offset_between, wall
from photosearch.media.name_dates import EPOCH, clock_in_name, date_of_folder, date_of_name
from photosearch.media.written_dates import Date
from photosearch.records import DateSource, Metadata, Taken, ZoneSource

_SCAN_NAME = re.compile(r"(?<![a-z])scan(?:ned)?(?![a-z])", re.IGNORECASE)
_LATEST_SECOND = 32_000_000_000
# Google guesses time zones, so its time counts as a correction only if no time zone can explain the difference.
_CORRECTION = timedelta(hours=15)
_LEEWAY = timedelta(days=2)  # between a date in a name and a time stamp, which may be from another time zone
_NEW_YEAR = ("12-31", "01-01")  # where a clock that was never set starts, in any time zone
_LONGEST_PAUSE = 12  # minutes by which a video may be shorter than its recording took
# The rows of the rule, the most trusted first.
_CORRECTED, _STATED, _EXPORTED, _CREATED, _NAME, _FOLDER, _MTIME = range(7)


@dataclass(frozen=True)
class Evidence:
    """All that is known of one file."""

    own: Metadata
    sidecar: Metadata
    name: str
    directory: str
    mtime_ns: int
    duration: float | None  # None for a still
    zone: Callable[[], tzinfo | None]  # of its place; called only for a time that is known in UTC


def choose_time(file: Evidence) -> Taken:
    """The first candidate wins. If it is only a day, a month or a year, a later one inside that makes it more exact."""
    candidates = _candidates(file)
    best = next(candidates)
    while best.precision != "second" and (other := next(candidates, None)):
        # A messenger names a file by the day when it was sent, so a copy made later that day would mislead.
        is_vague = best.source == "folder" or (best.source == "name" and best.precision != "day")
        if (other.source != "mtime" or is_vague) and _date(best).holds(_date(other)):
            best = replace(other, rank=best.rank)
    return best


def _candidates(file: Evidence) -> Iterator[Taken]:
    own, sidecar = file.own, file.sidecar
    if sidecar.corrected and not _repeats(Date(sidecar.corrected), own):
        yield _clock(Date(sidecar.corrected), "sidecar", _CORRECTED)
    if sidecar.clock and not _repeats(date := Date(sidecar.clock, sidecar.precision or "second"), own):
        yield _clock(date, "sidecar", _CORRECTED)
    own_time = own.clock or own.instant
    is_near = own_time and sidecar.instant and abs(wall(own_time) - wall(sidecar.instant)) <= _CORRECTION
    if sidecar.instant and not is_near and not _agrees(own.created, sidecar.instant):
        yield _in_its_zone(file, sidecar.instant, "sidecar", _CORRECTED)
    yield from _stated(file)
    if sidecar.fallback:
        yield _in_its_zone(file, sidecar.fallback, "sidecar", _EXPORTED)
    made: list[tuple[datetime | None, DateSource]] = [(own.created, "exif"), (sidecar.created, "sidecar")]
    stamps = sorted((_clock(Date(at), by, _CREATED) for at, by in made if at), key=lambda each: wall(each.start))
    named = list(_named(file))
    if len(named) == 2 and _is_long_before(named[1], named[0]) and _is_named_when_scanned(file, named[0], stamps):
        del named[0]
    if stamps and not (named and _is_long_before(named[0], stamps[0])):
        yield stamps[0]
    yield from (each for each in named if not _is_after_the_file(file, each))
    yield _modified(file)


def _stated(file: Evidence) -> Iterator[Taken]:
    """The time of capture in the file itself."""
    own, sidecar = file.own, file.sidecar
    utc = own.instant or own.fallback
    is_confirmed = any(_agrees(own.created, each) for each in (utc, sidecar.instant, sidecar.fallback))
    if clock := own.clock or (own.created if is_confirmed else None):
        repeated = (each.tzinfo for each in (sidecar.corrected, sidecar.clock) if each and each.tzinfo)
        zone = clock.tzinfo or next(repeated, None) or offset_between(clock, utc)
        yield _clock(Date(clock.replace(tzinfo=zone), own.precision or "second"), "exif", _STATED)
    if utc and _is_digitised(file):
        return
    if utc and file.duration is not None and _is_clock_time(file, utc):
        yield _clock(Date(wall(utc)), "exif", _STATED)
    elif utc:
        yield _in_its_zone(file, utc, "exif", _STATED, name_first=devices.keeps_local_time(own.camera))


def _is_digitised(file: Evidence) -> bool:
    """Whether a video is a copy of an old tape or film, so that its time is that of the copying."""
    if file.duration is None or file.own.camera or file.own.lat is not None:
        return False
    return any(named.start.year < FIRST_DIGITAL_YEAR for named in islice(_named(file), 1))


def _is_clock_time(file: Evidence, stamp: datetime) -> bool:
    """Whether a video has its camera's clock where UTC belongs. A time in its name shows that, or else its maker."""
    if (offset := _offset_in_name(file, stamp)) is None:
        return devices.keeps_local_time(file.own.camera)
    return offset == UTC and not devices.is_phone(file.own.camera)


def _in_its_zone(file: Evidence, instant: datetime, source: DateSource, rank: int, name_first: bool = False) -> Taken:
    """A time that is known in UTC, as the clock time where it was taken."""
    zones: list[tuple[ZoneSource, tzinfo | None]] = [
        ("position", file.zone()),
        ("stated", file.own.clock.tzinfo if file.own.clock else None),
    ]
    zones.insert(0 if name_first else len(zones), ("name", _offset_in_name(file, instant)))
    for zone_source, zone in zones:
        if zone:
            return Taken(in_zone(instant, zone), "second", source, zone_source, rank)
    return Taken(in_zone(instant, None), "second", source, "computer", rank)


def in_zone(instant: datetime, zone: tzinfo | None) -> datetime:
    """With a fixed offset. Without a zone, in this computer's."""
    with suppress(OSError):  # Windows has no local time near 1970
        instant = instant.astimezone(zone)
    return instant.replace(tzinfo=timezone(instant.utcoffset() or timedelta()), fold=0)


def _offset_in_name(file: Evidence, instant: datetime) -> timezone | None:
    """A video is named when it starts, and many phones stamp it when it ends."""
    clock, length = clock_in_name(file.name), timedelta(seconds=min(file.duration or 0, 86400))
    ends = (instant - length - timedelta(minutes=paused) for paused in range(2, _LONGEST_PAUSE, 3))
    return offset_between(clock, instant, instant - length) or offset_between(clock, *ends if file.duration else ())


def _named(file: Evidence) -> Iterator[Taken]:
    if date := date_of_name(file.name):
        yield _in_its_zone(file, date.start, "name", _NAME) if date.start.tzinfo else _clock(date, "name", _NAME)
    if date := date_of_folder(file.directory):
        yield _clock(date, "folder", _FOLDER)


def _is_named_when_scanned(file: Evidence, named: Taken, stamps: list[Taken]) -> bool:
    """Scanners put the day of the scan into its name: `Scan_20240301.jpg`, `img20240301_10111213.jpg`."""
    is_made_then = any(stamp.start.date() == named.start.date() for stamp in stamps)
    return is_made_then or devices.is_scanner(file.own.camera) or bool(_SCAN_NAME.search(file.name))


def _is_after_the_file(file: Evidence, named: Taken) -> bool:
    """A folder's date or a mere year that is later than the file itself says when it was filed: `Old laptop 2015`."""
    if named.source == "name" and named.precision != "year":
        return False
    modified = _modified(file)
    is_set = modified.start.year >= FIRST_DIGITAL_YEAR and f"{modified.start:%m-%d}" not in _NEW_YEAR
    return is_set and wall(named.start) - wall(modified.start) > _LEEWAY


def _modified(file: Evidence) -> Taken:
    zone, seconds = file.zone(), min(max(file.mtime_ns // 10**9, 0), _LATEST_SECOND)
    at = in_zone(EPOCH + timedelta(seconds=seconds), zone)
    return Taken(at, "second", "mtime", "position" if zone else "computer", _MTIME)


def _clock(date: Date, source: DateSource, rank: int) -> Taken:
    start = date.start if date.precision == "second" else wall(date.start)
    return Taken(start, date.precision, source, "stated" if start.tzinfo else None, rank)


def _date(taken: Taken) -> Date:
    return Date(taken.start, taken.precision)


def _is_long_before(named: Taken, made: Taken) -> bool:
    """Whether a name dates the picture to before its file was made, as a scan's does."""
    return wall(made.start) - wall(named.start) > _LEEWAY and not _date(named).holds(_date(made))


def _agrees(clock: datetime | None, instant: datetime | None) -> bool:
    """Whether these are one moment."""
    return bool(clock and offset_between(wall(clock), instant))


def _repeats(date: Date, own: Metadata) -> bool:
    """Whether a sidecar only copies the file's time, perhaps with less of it, or a video's UTC as if it were local."""
    clock = date.start
    if own.clock:
        moved = clock.tzinfo and own.clock.tzinfo and clock.utcoffset() != own.clock.utcoffset()
        exact = wall(own.clock)
        is_same = wall(clock) in (exact, exact.replace(second=0), exact.replace(hour=0, minute=0, second=0))
        if date.holds(Date(exact, own.precision or "second")) or (is_same and not moved and not own.precision):
            return True
    if own.created and not own.clock and wall(clock) == wall(own.created):
        return True  # photo managers copy a scanner's time into every date field of a sidecar
    return own.instant is not None and not clock.utcoffset() and wall(clock) == wall(own.instant)
