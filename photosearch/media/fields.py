"""Metadata values as cameras and photo tools write them, made clean. Whatever makes no sense becomes None."""

import re
from collections.abc import Iterable
from dataclasses import fields
from datetime import UTC, datetime, timedelta, timezone
from functools import reduce

from photosearch.media.machine_text import is_machine_caption
from photosearch.media.written_dates import Date, date_of, dates_in, hour_of
from photosearch.records import Metadata, Region

MOST_KEYWORDS = 1000
FIRST_DIGITAL_YEAR = 1995  # an earlier time stamp was typed by somebody, or is from a clock that was never set
LISTS = ("keywords", "people", "albums")  # the fields of `Metadata` that hold several names
_LONGEST_NAME = 200
_LONGEST_CAPTION = 10_000
_MOST_NOTES = 20
_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_NUMERIC_DATE = re.compile(
    r"(\d{4})(?:[-:/.]?(\d\d|(?<=\D)\d\b)(?:[-:/.]?(\d\d|(?<=\D)\d(?!\d)))?|(?=$|:| \W*$| [-+]?\d\d:))"
    r"(?=\D|$|\d{6}\b)(?!/)"
)
_TIME_AFTER_DATE = r"[-:, t_]*(\d\d?)[-:.]? ?(\d\d)(?:[-:.]? ?(\d\d))?(?!\d)"
_TIME = r"(?<![\d+])(\d\d?)[:時时](\d\d)(?:[:分](\d\d))?"
_SHORT_YEAR = re.compile(r"(\d[- ][a-z]{3}[- ])(\d\d)(?= \d\d?:)")  # e-mail's older spelling: `4 Mar 19 10:11`
_ZONE = r"(?:[.,]\d+)? ?(?:([ap])\.?m\b\.?)? ?(?:(?:gmt|utc)(?=[-+]))?(z|[a-z]{2,4}\b|[-+]\d\d?(?::?\d\d)?)?"
_ZONE_HOURS = {
    "z": 0, "ut": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10,
    "aedt": 11, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_SLACK = timedelta(minutes=2)
_WIDEST_OFFSET = timedelta(hours=14)
_ODD_OFFSETS = tuple(timedelta(hours=hours) for hours in (-9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 9.5, 10.5, 12.75))
_OFFSET = re.compile(r"([-+])(\d\d?):?([0-5]\d)?$")
# The times that come from a clock that was never set, or from a field of zeros.
_EPOCHS = (datetime(1904, 1, 1), datetime(1970, 1, 1), datetime(1980, 1, 1))
# What photo tools write for a face that nobody has named.
_NOBODY = re.compile(
    r"[\W_]*(?:unknown|unnamed|unconfirmed|ignored?|f{16}|0+)?(?: (?:person|face))?[\W_]*", re.IGNORECASE
)
_NO_PLACE = re.compile(r"[\W\d_]*(?:unknown|none|null|n/a)?[\W_]*", re.IGNORECASE)
_COMPANY = re.compile(
    r"^eastman |[ ,]+(?:corporation|corp|company|co|ltd|inc|imaging|optical|electronics|techwin|computer|camera)\b.*",
    re.IGNORECASE,
)


def text(value: object, longest: int = _LONGEST_NAME) -> str | None:
    if not isinstance(value, str):
        return None
    return " ".join(_CONTROLS.sub(" ", value.partition("\0")[0]).split())[:longest] or None


def caption(*values: object) -> str | None:
    """The first of these values that is not a camera's own boilerplate."""
    texts = (text(value, _LONGEST_CAPTION) for value in values)
    return next((words for words in texts if words and not is_machine_caption(words)), None)


def title(*values: object) -> str | None:
    return text(caption(*values))


def notes(*values: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(caption, values))))[:_MOST_NOTES]


def typed_place(
    spot: object = None, city: object = None, region: object = None, country: object = None
) -> tuple[str, ...] | None:
    names = (text(part) or "" for part in (spot, city, region, country))
    parts = tuple("" if _NO_PLACE.fullmatch(name) else name for name in names)
    return parts if any(parts) else None


def says_screenshot(*values: object) -> bool:
    return any(isinstance(value, str) and (text(value) or "").lower() == "screenshot" for value in values)


def keywords(values: Iterable[object]) -> tuple[str, ...]:
    """The keywords in order, without repeats. Of two spellings the first is kept."""
    found: dict[str, str] = {}
    for word in filter(None, map(text, values)):
        found.setdefault(word.casefold(), word)
    return tuple(found.values())[:MOST_KEYWORDS]


def people(values: Iterable[object]) -> tuple[str, ...]:
    return tuple(name for name in keywords(values) if not _NOBODY.fullmatch(name))


def region(name: object, x: float, y: float, w: float, h: float) -> tuple[Region, ...]:
    """One region, or none if it has no name or does not lie in the picture."""
    is_sound = 0 < w <= 1.5 and 0 < h <= 1.5 and 0 <= x + w / 2 <= 1 and 0 <= y + h / 2 <= 1
    box = round(x, 5), round(y, 5), round(w, 5), round(h, 5)
    return tuple(Region(each, box) for each in people([name]) if is_sound)


def camera(make: object, model: object) -> str | None:
    """`NIKON CORPORATION` and `NIKON D800E` give `NIKON D800E`."""
    brand, name = _COMPANY.sub("", text(make) or ""), text(model) or ""
    if brand and brand.split()[0].casefold() not in name.casefold():
        name = f"{brand} {name}"
    return name.strip() or None


def lens(value: object) -> str | None:
    name = text(value)
    return name if name and re.search(r"[1-9]|[^\W\d]{4}", name) and name.lower() != "unknown" else None


def rating(value: object) -> int | None:
    """0 to 5 stars, or -1 for a rejected photo."""
    try:
        stars = float(str(value).replace(",", "."))
    except ValueError:
        return None
    return round(stars) if -1 <= stars <= 5 else None


def offset(value: object) -> timezone | None:
    if (hours := _ZONE_HOURS.get(str(value).lower())) is not None:
        return timezone(timedelta(hours=hours))
    match = _OFFSET.match(text(value) or "")
    if not match or int(match[2]) > 14:
        return None
    span = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return timezone(-span if match[1] == "-" else span)


def offset_between(clock: datetime | None, *instants: datetime | None) -> timezone | None:
    """The UTC offset that makes a clock time one of these instants, if a real time zone has that offset."""
    if clock is None or clock.tzinfo:
        return None
    gaps, hour = [clock - wall(each.astimezone(UTC)) for each in instants if each], timedelta(hours=1)
    fits = ((abs(gap - each), each) for gap in gaps for each in (round(gap / hour) * hour, *_ODD_OFFSETS))
    error, best = min((fit for fit in fits if abs(fit[1]) <= _WIDEST_OFFSET), default=(hour, hour))
    return timezone(best) if error <= _SLACK else None


def date(value: object, zone: object = None) -> Date | None:
    """In the spelling of EXIF, IPTC, ISO 8601 or e-mail, or with the month in words; aware if an offset is given."""
    written = _SHORT_YEAR.sub(_with_century, (text(value) or "").lower())
    try:
        if match := _NUMERIC_DATE.match(written):
            day, rest = date_of(*(int(part or 0) for part in match.groups())), written[match.end() :]
            clock = re.match(_TIME_AFTER_DATE + _ZONE, rest)
        else:
            day, clock = next(dates_in(written)), re.search(_TIME + _ZONE, written)
        if clock and day.precision in ("day", "second"):
            hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
            hour = 0 if hour == 24 else hour_of(hour, clock[4])
            start = day.start.replace(hour=hour, minute=minute, second=min(second, 59))
            day = Date(start.replace(tzinfo=offset(clock[5]) or offset(zone)))
    except (ValueError, StopIteration):
        return None
    is_unset = wall(day.start) in _EPOCHS and day.precision in ("day", "second")
    return day if 1800 <= day.start.year < 2200 and not is_unset else None


def _with_century(match: re.Match[str]) -> str:
    return match[1] + ("19" if match[2] >= "70" else "20") + match[2]


def time(value: object, zone: object = None) -> datetime | None:
    """The start of `date`."""
    found = date(value, zone)
    return found.start if found else None


def dated(value: object, zone: object = None) -> Metadata:
    """A time of capture, with its precision."""
    found = date(value, zone)
    return (
        Metadata(clock=found.start, precision=None if found.precision == "second" else found.precision)
        if found
        else Metadata()
    )


def degrees(parts: Iterable[float], hemisphere: object = None) -> float:
    """Degrees, minutes and seconds as one number, negative to the south and west."""
    numbers = list(parts)[:3]
    size = sum(abs(number) / 60**index for index, number in enumerate(numbers))
    negative = str(hemisphere).strip()[:1].upper() in ("S", "W") or str(numbers[0]).startswith("-")
    return -size if negative else size


def position(lat: float, lon: float) -> Metadata:
    """A valid position, or none. Devices without a GPS fix write 0, 0."""
    return Metadata(lat=lat, lon=lon) if abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon) else Metadata()


def wall(clock: datetime) -> datetime:
    return clock.replace(tzinfo=None)


def _adds_to(other: Date, date: Date) -> bool:
    """Whether the other is the same date, with more of it or with its offset."""
    return date.holds(other) or bool(other.start.tzinfo and not date.start.tzinfo and wall(other.start) == date.start)


def merge(*sources: Metadata) -> Metadata:
    """Each field from the first source that has it, and the keywords, people and albums of all."""
    values = {
        field.name: next((value for s in sources if (value := getattr(s, field.name)) is not None), None)
        for field in fields(Metadata)
    }
    if dates := [Date(source.clock, source.precision or "second") for source in sources if source.clock]:
        best = reduce(lambda best, other: other if _adds_to(other, best) else best, dates)
        values["clock"], values["precision"] = best.start, None if best.precision == "second" else best.precision
    # A caption that only repeats its own title gives way to a real description.
    values["caption"] = next((s.caption for s in sources if s.caption not in (None, s.title)), values["caption"])
    for name in LISTS:
        values[name] = keywords(word for source in sources for word in getattr(source, name))
    values["notes"] = tuple(dict.fromkeys(each for source in sources for each in source.notes))
    values["regions"] = tuple(dict.fromkeys(each for source in sources for each in source.regions))[:MOST_KEYWORDS]
    for flag in ("favourite", "is_edit", "screenshot", "trashed", "exported"):
        values[flag] = any(getattr(source, flag) for source in sources)
    return Metadata(**values)  # type: ignore[arg-type]
