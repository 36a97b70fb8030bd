"""The days that a month, a season or a holiday covers."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Span:
    """Both ends count."""

    first: date
    last: date


Annual = Callable[[int], Span]  # something that comes round each year

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:size]: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 9)} | {"sept": 9}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
UNITS = ("day", "week", "weekend", "month", "year")


def days(first: date, count: int = 1) -> Span:
    return Span(first, first + (count - 1) * DAY)


def months(year: int, month: int, count: int = 1) -> Span:
    """`month` may lie outside 1..12, and then counts on into other years."""
    first, after = (date(year + (n - 1) // 12, (n - 1) % 12 + 1, 1) for n in (month, month + count))
    return Span(first, after - DAY)


def whole_months(month: int, count: int = 1) -> Annual:
    return lambda year: months(year, month, count)


def fixed(month: int, day: int, count: int = 1) -> Annual:
    return lambda year: days(date(year, month, day), count)


def unit_ago(unit: str, count: int, today: date) -> Span:
    """The calendar day, week (from Monday), weekend, month or year that lies `count` before today's."""
    if unit == "day":
        return days(today - count * DAY)
    if unit == "month":
        return months(today.year, today.month - count)
    if unit == "year":
        return months(today.year - count, 1, 12)
    monday = today - (today.weekday() + 7 * count) * DAY
    return days(monday, 7) if unit == "week" else days(monday + 5 * DAY, 2)


def same_day_ago(unit: str, count: int, today: date) -> date:
    """A month that is too short gives its last day: a year before 29 February is 28 February."""
    if unit in ("month", "year"):
        month = unit_ago("month", count * (12 if unit == "year" else 1), today)
        return month.first.replace(day=min(today.day, month.last.day))
    return today - count * (1 if unit == "day" else 7) * DAY


def up_to_today(unit: str, count: int, today: date) -> Span:
    """`the past 3 months`."""
    return Span(same_day_ago(unit, count, today), today)


def part(span: Span, start: int, end: int, parts: int) -> Span:
    """Cuts `span` into `parts` and gives those from `start` up to `end`. A span shorter than a week stays whole.

    The cuts fall between the years of a decade, the months of a year or season, or else between days.
    """
    first, length = span.first, (span.last - span.first).days + 1
    count = (span.last.year - first.year) * 12 + span.last.month - first.month + 1
    is_months = span == months(first.year, first.month, count)
    if length < 7:
        return span
    if is_months and count == 120:
        low, high = (12 * ceil(10 * cut / parts) for cut in (start, end))
        return months(first.year, first.month + low, high - low)
    if is_months and count % parts == 0:
        return months(first.year, first.month + count // parts * start, count // parts * (end - start))
    if is_months and count == 1:
        length = 30  # so that every month is cut after the 10th and the 20th
    last = span.last if end == parts else first + (length * end // parts - 1) * DAY
    return Span(first + length * start // parts * DAY, last)


def latest(annual: Annual, today: date, *, over: bool = False) -> Span:
    """The most recent one that has begun, or that is over."""
    spans = (annual(year) for year in range(today.year + 1, today.year - 3, -1))
    return next(span for span in spans if (span.last < today if over else span.first <= today))


def _easter(year: int) -> Span:
    """Good Friday to Easter Monday, by the Gregorian computus."""
    golden, century = year % 19, year // 100
    moon = (century - century // 4 - (8 * century + 13) // 25 + 19 * golden + 15) % 30
    full_moon = date(year, 3, 21) + (moon - (moon + golden // 11) // 29) * DAY
    sunday = full_moon + (7 - full_moon.isoweekday() % 7) * DAY
    return days(sunday - 2 * DAY, 4)


def _thanksgiving(year: int) -> Span:
    earliest = date(year, 11, 22)
    return days(earliest + (3 - earliest.weekday()) % 7 * DAY)


def _new_year(year: int) -> Span:
    return days(date(year - 1, 12, 31), 2)


SEASONS = {
    name: whole_months(month, 3)
    for name, month in (("spring", 3), ("summer", 6), ("autumn", 9), ("fall", 9), ("winter", 12))
}
# A longer name stands before the names that it starts with.
FIXED_HOLIDAYS: dict[str, Annual] = {
    "christmas eve": fixed(12, 24),
    "christmas day": fixed(12, 25),
    "christmas": fixed(12, 24, 3),
    "xmas": fixed(12, 24, 3),
    "boxing day": fixed(12, 26),
    "new years eve": fixed(12, 31, 2),  # the party goes on past midnight
    "nye": fixed(12, 31, 2),
    "new years day": fixed(1, 1),
    "new years": _new_year,
    "new year": _new_year,
    "valentines day": fixed(2, 14),
    "valentines": fixed(2, 14),
    "st patricks day": fixed(3, 17),
    "fourth of july": fixed(7, 4),
    "halloween": fixed(10, 31),
}
MOVING_HOLIDAYS: dict[str, Annual] = {
    "easter sunday": lambda year: days(_easter(year).last - DAY),
    "easter": _easter,
    "holy week": lambda year: days(_easter(year).last - 8 * DAY, 8),
    "thanksgiving day": _thanksgiving,
    "thanksgiving": _thanksgiving,
}
