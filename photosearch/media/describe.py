"""Chooses a picture's date, place and caption from its metadata, sidecars, name and mtime, which may disagree."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from photosearch.media import fields
from photosearch.media.fields import wall
from photosearch.media.screenshots import is_screenshot_name
from photosearch.records import DateSource, Description, Metadata

_FAVOURITE_STARS = 4
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST_SECOND = 32_000_000_000
_WIDEST_OFFSET = timedelta(hours=14)
# Google guesses time zones, so its time counts as a correction only if no time zone can explain the difference.
_CORRECTION = timedelta(hours=15)
_SLACK = timedelta(minutes=2)
_ODD_OFFSETS = (timedelta(hours=5, minutes=45), timedelta(hours=12, minutes=45))

_NAME_DATE = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<gap>[-_. ]?)(?P<month>[01]\d)(?P=gap)(?P<day>[0-3]\d)"
    r"(?:(?:\D{0,12}?(?P<hour>[0-2]?\d)(?P<mark>[-_.: ])|[-_. T]?(?P<packed>[0-2]\d))"
    r"(?P<minute>[0-5]\d)(?(mark)(?P=mark))(?P<second>[0-5]\d)\d{0,3}(?:\s?(?P<half>[AP])\.?M(?![A-Z]))?)?(?!\d)",
    re.IGNORECASE,
)
_NAME_MILLISECONDS = re.compile(r"(?:FB_IMG_|mmexport|wx_camera_)(1\d{9})\d{3}(?!\d)")
_RANDOM_NAME = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])[0-9a-f]{20,}", re.IGNORECASE)


def describe(
    own: Metadata, sidecar: Metadata, name: str, mtime_ns: int, zone_at: Callable[[float, float], str | None]
) -> Description:
    """`zone_at` gives the IANA zone at a position. It is called only to place a time that is known in UTC."""
    both = fields.merge(sidecar, own)

    def zone() -> tzinfo | None:
        if both.lat is not None and both.lon is not None and (key := zone_at(both.lat, both.lon)):
            with suppress(ZoneInfoNotFoundError):
                return ZoneInfo(key)
        return None

    taken_at, source = _taken_at(own, sidecar, name, mtime_ns, zone)
    return Description(
        taken_at=taken_at.replace(tzinfo=None if (gap := taken_at.utcoffset()) is None else timezone(gap), fold=0),
        date_source=source,
        lat=both.lat,
        lon=both.lon,
        camera=own.camera or sidecar.camera,
        lens=both.lens,
        rating=both.rating,
        caption=both.caption,
        title=both.title,
        keywords=both.keywords,
        people=both.people,
        regions=both.regions,
        albums=both.albums,
        favourite=both.favourite or (both.rating or 0) >= _FAVOURITE_STARS,
        screenshot=both.screenshot or is_screenshot_name(name),
    )


def _taken_at(
    own: Metadata, sidecar: Metadata, name: str, mtime_ns: int, zone: Callable[[], tzinfo | None]
) -> tuple[datetime, DateSource]:
    def local(instant: datetime) -> datetime:
        known = zone() or (own.clock and own.clock.tzinfo) or _offset_between(_name_time(name), instant)
        return instant.astimezone(known or UTC)

    stated = own.clock or own.instant
    if sidecar.corrected and not _repeats(sidecar.corrected, own):
        return sidecar.corrected, "sidecar"
    if sidecar.clock and not _repeats(sidecar.clock, own):
        return sidecar.clock, "sidecar"
    if sidecar.instant and not (stated and abs(wall(stated) - wall(sidecar.instant)) <= _CORRECTION):
        return local(sidecar.instant), "sidecar"
    if own.clock:
        known = own.clock.tzinfo or (sidecar.clock and sidecar.clock.tzinfo) or _offset_between(own.clock, own.instant)
        return own.clock.replace(tzinfo=known), "exif"
    if own.instant:
        return local(own.instant), "exif"
    if sidecar.fallback:
        return local(sidecar.fallback), "sidecar"
    if named := _name_time(name):
        return (local(named) if named.tzinfo else named), "name"
    modified = _EPOCH + timedelta(seconds=min(max(mtime_ns // 10**9, 0), _LATEST_SECOND))
    with suppress(OSError):  # Windows has no local time near 1970
        modified = modified.astimezone(zone())  # without a position, in this computer's time zone
    return modified, "mtime"


def _repeats(clock: datetime, own: Metadata) -> bool:
    """Whether a sidecar only copies the file's time, perhaps with less of it, or a video's UTC as if it were local."""
    if own.clock:
        moved = clock.tzinfo and own.clock.tzinfo and clock.utcoffset() != own.clock.utcoffset()
        exact = wall(own.clock)
        return not moved and wall(clock) in (exact, exact.replace(second=0), exact.replace(hour=0, minute=0, second=0))
    return own.instant is not None and not clock.utcoffset() and wall(clock) == wall(own.instant)


def _offset_between(clock: datetime | None, instant: datetime | None) -> timezone | None:
    """The UTC offset implied by a local and a UTC time of one moment, if a real time zone has that offset."""
    if clock is None or instant is None or clock.tzinfo:
        return None
    gap = clock - wall(instant.astimezone(UTC))
    half_hour = timedelta(minutes=30)
    for offset in (round(gap / half_hour) * half_hour, *_ODD_OFFSETS):
        if abs(gap - offset) <= _SLACK and abs(offset) <= _WIDEST_OFFSET:
            return timezone(offset)
    return None


def _name_time(name: str) -> datetime | None:
    """Year first only: `01-02-2024` could be either of two days. Aware where the name is known to be in UTC."""
    if match := _NAME_MILLISECONDS.match(name):
        return _EPOCH + timedelta(seconds=int(match[1]))
    for match in _NAME_DATE.finditer(_RANDOM_NAME.sub("", name)):
        hour = int(match["hour"] or match["packed"] or 0)
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"].upper() == "P")
        year, month, day, minute, second = (
            int(match[key] or 0) for key in ("year", "month", "day", "minute", "second")
        )
        if year > datetime.now(UTC).year + 1:  # so it is a serial number, and not a date
            continue
        with suppress(ValueError):
            day_only = datetime(year, month, day, tzinfo=UTC if name.startswith("PXL_") else None)
            return day_only.replace(hour=hour, minute=minute, second=second) if hour < 24 else day_only
    return None
