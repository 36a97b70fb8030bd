"""Dates and times as people and programs write them, in metadata and in names. A date keeps its precision."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from photosearch.records import Precision, iso_date
from photosearch.user_text import fold

# Folded, in English, German, French, Spanish, Italian, Portuguese, Dutch and the Nordic languages.
_MONTH_NAMES = (
    "january jan januar janner janvier janv enero ene gennaio janeiro januari",
    "february feb februar fevrier fevr febrero febbraio fevereiro februari",
    "march mar marz maerz mrz mars marzo marco maart marts",
    "april apr avril avr abril abr aprile",
    "may mai mayo maggio maio mei maj",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet juil julio luglio julho",
    "august aug aout agosto augustus augusti",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez decembre diciembre dic dicembre dezembro desember",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_YEAR = r"(?P<year>(?:1[89]|20)\d\d)"
_MONTH = rf"(?<![^\W\d_])(?P<month>{'|'.join(MONTHS)})(?![^\W\d_])"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|er)?"
_GAP = r"(?:[-_., /]{1,2}| de | of )?"
_UNKNOWN = r"(?:00|xx|\?\?)"
# The most exact come first. Each stands between anything but digits.
_SPELLINGS = (
    rf"{_YEAR}(?P<gap>[-_.:/ ]?)(?P<month>[01]\d)(?P=gap)(?P<day>[0-3]\d)",
    rf"{_YEAR}(?P<gap>[-_.:/])(?P<month>[01]?\d)(?P=gap)(?P<day>[0-3]?\d)",
    rf"{_YEAR}_(?P<month>[01]\d)(?P<day>[0-3]\d)(?=_\d{{6}})",  # dashcams
    rf"{_YEAR} ?[年년] ?(?P<month>[01]?\d) ?[月월](?: ?(?P<day>[0-3]?\d) ?[日일])?",
    rf"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}",
    rf"{_MONTH}{_GAP}{_DAY}(?!\d){_GAP}(?:\d\d:\d\d:\d\d (?:[a-z]+ )?)?{_YEAR}",
    rf"{_YEAR}{_GAP}{_MONTH}(?:{_GAP}{_DAY})?",
    rf"(?P<first>[0-3]?\d)(?P<gap>[-_./])(?P<second>[0-3]?\d)(?P=gap){_YEAR}",
    rf"{_MONTH}{_GAP}{_YEAR}",
    rf"{_YEAR}(?P<gap>[-_.:/])(?P<month>[01]\d)(?:(?P=gap){_UNKNOWN}|(?!(?P=gap)\d))",
    rf"{_YEAR}-(?P<month>[1-9])(?= +[^\W\d_])",
    rf"^(?P<month>[01]\d)[-./]{_YEAR}",
    rf"{_YEAR}(?P<month>[01]\d){_UNKNOWN}",
    rf"{_YEAR}(?P<gap>[-_.:/]?){_UNKNOWN}(?P=gap){_UNKNOWN}",
)
_TIME_AFTER = (
    r"(?:(?:\D{0,12}?(?P<hour>[0-2]?\d)(?P<mark>[-_.: h])|[-_. t]?(?P<packed>[0-2]\d))"
    r"(?P<minute>[0-5]\d)(?(mark)(?:(?P=mark)|m))(?P<seconds>[0-5]\d)\d{0,3}(?: ?(?P<half>[ap])\.?m(?![a-z]))?)?"
)


class Date(NamedTuple):
    """A moment, or a whole day, month or year if no more is known."""

    start: datetime
    precision: Precision = "second"

    @property
    def iso(self) -> str:
        return iso_date(self.start, self.precision)

    def holds(self, other: "Date") -> bool:
        """Whether the other one lies in this period, and says more."""
        return self.precision not in ("second", other.precision) and other.iso.startswith(self.iso)


def date_of(year: int, month: int = 0, day: int = 0) -> Date:
    """Zero stands for a part that is not known. Raises ValueError if there is no such date."""
    return Date(
        datetime(year, month or 1, (month and day) or 1), "day" if month and day else "month" if month else "year"
    )


def dates_in(text: str) -> Iterator[Date]:
    """Those that name at least a month, the most exact first. `03-04-2019` could be two days, and gives its year."""
    if not re.search(_YEAR, text := fold(text)):
        return
    for spelling in _SPELLINGS:
        for match in re.finditer(rf"(?<!\d){spelling}{_TIME_AFTER}(?!\d)", text):
            with suppress(ValueError):
                yield _read(match.groupdict())


def _read(parts: dict[str, str]) -> Date:
    written = parts.get("month") or "0"
    month, day = MONTHS.get(written) or int(written), int(parts.get("day") or 0)
    if parts.get("first"):
        day, month = int(parts["first"]), int(parts["second"])
        if month > 12 or not day * month:
            datetime(int(parts["year"]), day, month)  # raises unless it is a date with the month first
            day, month = month, day
        elif day <= 12 and day != month and parts["gap"] != ".":  # dots are used where the day comes first
            day = month = 0
    date = date_of(int(parts["year"]), month, day)
    if date.precision != "day" or not parts["minute"]:
        return date
    hour = hour_of(int(parts["hour"] or parts["packed"]), parts["half"])
    since = timedelta(hours=hour, minutes=int(parts["minute"]), seconds=int(parts["seconds"]))
    return Date(date.start + since) if hour < 24 else date


def hour_of(hour: int, half: str | None) -> int:
    """`half` is `a` or `p` on a 12-hour clock."""
    return hour % 12 + 12 * (half == "p") if half else hour
