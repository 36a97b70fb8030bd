"""Metadata values as cameras and photo tools write them, made clean. Whatever makes no sense becomes None."""

import re
from collections.abc import Iterable
from dataclasses import fields
from datetime import UTC, datetime, timedelta, timezone

from photosearch.records import Metadata, Region

MOST_KEYWORDS = 1000
LISTS = ("keywords", "people", "albums")  # the fields of `Metadata` that hold several names
_LONGEST_NAME = 200
_LONGEST_CAPTION = 10_000
_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_TIME = re.compile(
    r"(\d{4})(?:[-:/.]?(\d\d)(?:[-:/.]?(\d\d)"
    r"(?:[T ]+(\d\d?):?(\d\d)(?::?(\d\d))?(?:[.,]\d+)?\s*(?:GMT|UTC)?(Z|[-+]\d\d?(?::?\d\d)?)?)?)?)?(?![\d/])"
)
_OFFSET = re.compile(r"([-+])(\d\d?):?([0-5]\d)?$")
# The times that come from a clock that was never set, or from a field of zeros.
_EPOCHS = (datetime(1904, 1, 1), datetime(1970, 1, 1), datetime(1980, 1, 1))
_BOILERPLATE = re.compile(
    r"(?-i:[A-Z ]+ DIGITAL (?:STILL )?CAMERA)|digital (?:still ?)?camera|sony dsc|minolta dsc|default|camera"
    r"|samsung(?: csc| camera pictures)?"
    r"|exif_jpeg\w*|dcim[\\/].*|<.*(?:samsung|digimax|kenox).*>|created with (?:the )?gimp|screenshot"
    r"|untitled|my beautiful picture|[\W_]*"
    r"|(?-i:cof|dav|sdr|mde|ptr|r?hdr|hdrpl|nor|fbt|oznor\w*|edf|bty|btr|rpt|qrf)(?:_\w+)?",  # Huawei's camera modes
    re.IGNORECASE,
)
# What photo tools write for a face that nobody has named.
_NOBODY = re.compile(
    r"[\W_]*(?:unknown|unnamed|unconfirmed|ignored?|f{16}|0+)?(?: (?:person|face))?[\W_]*", re.IGNORECASE
)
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
    return next((words for words in texts if words and not _BOILERPLATE.fullmatch(words)), None)


def title(*values: object) -> str | None:
    return text(caption(*values))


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
    if value == "Z":
        return UTC
    match = _OFFSET.match(text(value) or "")
    if not match or int(match[2]) > 14:
        return None
    span = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return timezone(-span if match[1] == "-" else span)


def time(value: object, zone: object = None) -> datetime | None:
    """A time in the spelling of EXIF, IPTC or ISO 8601, to the second; aware if it or `zone` has an offset."""
    match = _TIME.match(text(value) or "")
    if not match:
        return None
    year, month, day = (int(part or 1) for part in match.group(1, 2, 3))
    hour, minute, second = (int(part or 0) for part in match.group(4, 5, 6))
    try:
        clock = datetime(year, month, day, 0 if hour == 24 else hour, minute, min(second, 59))
    except ValueError:
        return None
    if not 1800 <= year < 2200 or clock in _EPOCHS:
        return None
    return clock.replace(tzinfo=offset(match[7] or zone))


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


def merge(*sources: Metadata) -> Metadata:
    """Each field from the first source that has it, and the keywords, people and albums of all."""
    values = {
        field.name: next((value for s in sources if (value := getattr(s, field.name)) is not None), None)
        for field in fields(Metadata)
    }
    if (clock := values["clock"]) and not clock.tzinfo:
        values["clock"] = next(
            (s.clock for s in sources if s.clock and s.clock.tzinfo and wall(s.clock) == clock), clock
        )
    for name in LISTS:
        values[name] = keywords(word for source in sources for word in getattr(source, name))
    values["notes"] = tuple(dict.fromkeys(each for source in sources for each in source.notes))
    values["regions"] = tuple(dict.fromkeys(each for source in sources for each in source.regions))[:MOST_KEYWORDS]
    for flag in ("favourite", "is_edit", "screenshot", "trashed", "exported"):
        values[flag] = any(getattr(source, flag) for source in sources)
    return Metadata(**values)  # type: ignore[arg-type]
