"""Reads one period of time: `2019-03`, `4 March`, `last summer`, `christmas 2019`, `two years ago`."""

import re
from dataclasses import dataclass, replace
from datetime import date
from enum import Enum, auto

from photosearch.errors import QueryError
from photosearch.query import spans
from photosearch.query.sentence import Sentence
from photosearch.query.spans import DAY, MONTHS, SEASONS, UNITS, WEEKDAYS, Annual, Span

YEARS = range(1800, 2200)
_LEAP_YEAR = 2000  # stands in for the year of a period that names none
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: n for n, word in enumerate(_NUMBER_WORDS.split(), 1)} | {"a": 1}


class Form(Enum):
    """How a period was written, which tells how easily it could be something else."""

    SURE = auto()
    YEAR = auto()
    DECADE = auto()
    MONTH = auto()  # this form and those below name no year
    DAY = auto()
    HOLIDAY = auto()
    SEASON = auto()
    FEAST = auto()  # a holiday whose day moves


@dataclass(frozen=True)
class Period:
    span: Span
    end: int  # the index of the word after it
    form: Form = Form.SURE
    annual: Annual | None = None  # set where it names no year


def read_period(words: Sentence, at: int, today: date) -> Period | None:
    """Raises ValueError for a day that does not exist."""
    if words[at] == "the":
        return _rolling(words, at + 1, today) or _decade(words, at + 1, today) or _named(words, at + 1, today)
    if words[at] in ("early", "mid", "late"):
        at += 1
    return (
        _named(words, at, today)
        or _relative(words, at, today)
        or _numeric(words, at)
        or (_decade(words, at, today) if len(words[at]) > 4 else None)
    )


def year_of(word: str) -> int | None:
    return int(word) if len(word) == 4 and word.isdecimal() and int(word) in YEARS else None


def _count(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) < 4 else _COUNTS.get(word)


def _numeric(words: Sentence, at: int) -> Period | None:
    word = words[at]
    if not word[:1].isdecimal():
        return None
    if year := year_of(word):
        return Period(spans.months(year, 1, 12), at + 1, Form.YEAR)
    numbers = re.split(r"[-/.]", word)
    if not all(number.isdecimal() for number in numbers):
        return None
    sizes = [len(number) for number in numbers]
    if sizes == [8] and year_of(word[:4]) and "0101" <= word[4:] <= "1231":
        return Period(spans.days(date.fromisoformat(word)), at + 1, Form.YEAR)
    if sizes in ([1, 4], [2, 4]) and "/" in word:
        numbers.reverse()
    year = year_of(numbers[0])
    if year and len(numbers) == 2 and "." not in word:
        next_year = numbers[1] == str(year + 1)[2:] > "12"  # `2018-19`
        if (last := year + 1 if next_year else year_of(numbers[1])) and last > year:
            return Period(spans.months(year, 1, 12 * (last - year + 1)), at + 1, Form.YEAR)
        if len(numbers[1]) <= 2 and 1 <= int(numbers[1]) <= 12:
            return Period(spans.months(year, int(numbers[1])), at + 1)
    if len(numbers) != 3 or sizes[1] > 2:
        return None
    if year and sizes[2] <= 2:
        return Period(spans.days(date(year, int(numbers[1]), int(numbers[2]))), at + 1)
    if sizes[0] <= 2 and (year := year_of(numbers[2])):
        month, day = sorted((int(numbers[0]), int(numbers[1])))
        if 0 < month < day <= 12:
            raise QueryError(
                f"{word} could be either of two days. Write {date(year, month, day)} or {date(year, day, month)}."
            )
        return Period(spans.days(date(year, month, day)), at + 1)
    if sizes[0] <= 2 and sizes[2] == 2 and word.count("/") == 2 and words[at - 1] in ("on", "from", "since"):
        raise QueryError(f"{word} could be one of several days. Write the year first, as in 2019-03-04.")
    return None


def _decade(words: Sentence, at: int, today: date) -> Period | None:
    at += words[at] == "'"
    digits = words[at].replace("'", "").removesuffix("s")
    if not (words[at].endswith("s") and digits.isdecimal() and digits.endswith("0")):
        return None
    year = today.year - (today.year - int(digits)) % 100 if len(digits) == 2 else year_of(digits)
    return Period(spans.months(year, 1, 120), at + 1, Form.DECADE) if year else None


def _rolling(words: Sentence, at: int, today: date) -> Period | None:
    """`past week`, `last 3 months`."""
    if words[at] not in ("last", "past"):
        return None
    count = _count(words[at + 1])
    end = at + (3 if count else 2)
    unit = words[end - 1].removesuffix("s")
    if unit not in UNITS or words[end] == "of" or (unit == "day" and not count):
        return None
    return Period(spans.up_to_today(unit, count or 1, today), end)


def _relative(words: Sentence, at: int, today: date) -> Period | None:
    word, then = words[at].removesuffix("'s"), words[at + 1].removesuffix("'s")
    times_of_day = ("morning", "afternoon", "evening")
    if word in ("today", "tonight", "yesterday"):
        return Period(spans.unit_ago("day", word == "yesterday", today), at + 1 + (then in times_of_day))
    if words[at + 2] == "ago" and (count := _count(word)) and then.removesuffix("s") in UNITS:
        return Period(spans.unit_ago(then.removesuffix("s"), count, today), at + 3)
    # `the last day of school` and `her last summer` count from some other time than now.
    if word not in ("last", "this", "past") or words[at - 1] in ("the", "a", "his", "their", "its", "my", "our"):
        return None
    last = word != "this"
    if word != "past" and then in UNITS[1:] and words[at + 2] != "of":
        return Period(spans.unit_ago(then, last, today), at + 2)
    if (word, then) == ("last", "night"):
        return Period(spans.days(today - DAY, 2), at + 2)
    if not last and then in times_of_day:
        return Period(spans.days(today), at + 2)
    if then in WEEKDAYS:
        back = (today.weekday() - WEEKDAYS.index(then) - last) % 7 + last
        return Period(spans.days(today - back * DAY), at + 2)
    period = _annual(words, at + 1)
    if period and period.annual and (last or words.breaks_at(period.end)):  # not `this christmas tree`
        return Period(spans.latest(period.annual, today, over=last), period.end)
    return _rolling(words, at, today)


def _named(words: Sentence, at: int, today: date) -> Period | None:
    """A month, day, season or holiday, with the year that may follow it."""
    period = _annual(words, at)
    if not period or not period.annual:
        return None
    at = period.end + (words[period.end] in (",", "of"))
    if year := year_of(words[at]):
        return Period(period.annual(year), at + 1)
    if words[period.end - 1] == "winter" and (both := re.fullmatch(r"(\d{4})[-/](\d\d)?\d\d", words[at])):
        return Period(period.annual(int(both[1])), at + 1)
    if {words[at + 1], words[at + 1][:-1]} & {"year"} and (relative := _relative(words, at, today)):
        return Period(period.annual(relative.span.first.year), relative.end)
    return period


def _annual(words: Sentence, at: int) -> Period | None:
    word = words[at].removesuffix("'s")
    if word in SEASONS:
        return _yearless(SEASONS[word], at + 1, Form.SEASON)
    for holidays, form in ((spans.FIXED_HOLIDAYS, Form.HOLIDAY), (spans.MOVING_HOLIDAYS, Form.FEAST)):
        for name, annual in holidays.items():
            if name[:3] == word[:3] and (end := words.after(at, name)):
                return _yearless(annual, end, form)
    if word in MONTHS:
        at += 1 + (len(word) <= 4 and words[at + 1] == "." and words[at + 2][:1].isdecimal())
        return _days_of(MONTHS[word], words[at], at + 1) or _yearless(spans.whole_months(MONTHS[word]), at, Form.MONTH)
    at += 1 + (words[at + 1] == "of")
    return _days_of(MONTHS[words[at]], word, at + 1) if words[at] in MONTHS else None


def _days_of(month: int, word: str, end: int) -> Period | None:
    """`4`, `4th` or `4-7` of a month."""
    match = re.fullmatch(r"(\d\d?)(?:st|nd|rd|th)?(?:-(\d\d?)(?:st|nd|rd|th)?)?", word)
    if not match:
        return None
    first, last = int(match[1]), int(match[2] or match[1])
    if not 1 <= first <= last <= 31:
        return None
    return _yearless(lambda year: Span(date(year, month, first), date(year, month, last)), end, Form.DAY)


def _yearless(annual: Annual, end: int, form: Form) -> Period:
    return Period(annual(_LEAP_YEAR), end, form, annual)


def in_year(period: Period, year: int) -> Period:
    return replace(period, span=period.annual(year), annual=None) if period.annual else period
