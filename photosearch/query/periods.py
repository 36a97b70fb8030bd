"""Reads one period of time: `2019-03`, `4 March`, `last summer`, `christmas 2019`, `two years ago`, `early '19`."""

import re
from dataclasses import dataclass, replace
from datetime import date
from enum import Enum, auto
from itertools import takewhile

from photosearch.errors import QueryError
from photosearch.query import spans
from photosearch.query.sentence import Sentence
from photosearch.query.spans import DAY, MONTHS, SEASONS, UNITS, WEEKDAYS, Annual, Span

YEARS = range(1800, 2200)
_LEAP_YEAR = 2000  # stands in for the year of a period that names none
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: n for n, word in enumerate(_NUMBER_WORDS.split(), 1)} | {"a": 1}
APOSTROPHES = ("'", "‘")  # a Sentence has already straightened the closing one
# For each part of a period: where it starts and ends, and into how many pieces the period is cut.
# A longer name stands before the names that it starts with.
_PARTS = {
    "early to mid": (0, 2, 3), "mid to late": (1, 3, 3), "earlier in": (0, 1, 1), "earlier": (0, 1, 1),
    "early in": (0, 1, 3), "early": (0, 1, 3), "beginning of": (0, 1, 3), "start of": (0, 1, 3),
    "mid -": (1, 2, 3), "mid": (1, 2, 3), "middle of": (1, 2, 3),
    "late in": (2, 3, 3), "late": (2, 3, 3), "end of": (2, 3, 3),
    "first half of": (0, 1, 2), "1st half of": (0, 1, 2),
    "second half of": (1, 2, 2), "2nd half of": (1, 2, 2), "last half of": (1, 2, 2), "latter half of": (1, 2, 2),
}  # fmt: skip
_PART_WORDS = frozenset(name.split()[0] for name in _PARTS)
_NOW = ("today", "yesterday", "this day", "this date", "this time", "this week", "this weekend", "this month")
_ANY_YEAR = ("in history", "in past years", "in previous years", "in other years", "in any year", "over the years")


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
    return _joined(words, at, today) or _part(words, at, today) or _undivided(words, at, today)


def _undivided(words: Sentence, at: int, today: date) -> Period | None:
    if words[at] == "the":
        return (
            _rolling(words, at + 1, today)
            or _decade(words, at + 1, today)
            or _named(words, at + 1, today)
            or _year(words, at, today)
        )
    return (
        _named(words, at, today)
        or _anniversary(words, at, today)
        or _relative(words, at, today)
        or _year(words, at, today)
        or _numeric(words, at)
        or (_decade(words, at, today) if len(words[at]) > 4 or words[at] in APOSTROPHES else None)
    )


def _joined(words: Sentence, at: int, today: date) -> Period | None:
    """`mid-2023` and `june'19` are each one word of the sentence, and are read as if they had a space."""
    the = words[at] == "the"
    word = words[at + the]
    if word.startswith(("early-", "mid-", "late-")):
        apart = word.replace("-", " ", 1)
    elif word[-3:-2] == "'" and word[-2:].isdecimal() and word[:-3].isalpha():
        apart = f"{word[:-3]} {_recent_year(word[-2:], today)}"
    else:
        return None
    if len(Sentence(apart)) != 2:
        return None
    later = (words[at + the + n] for n in range(1, 5))
    following = " ".join(takewhile(lambda each: each.isalnum() or each in (",", *APOSTROPHES), later))
    before = words[at - 1] if words[at - 1].isalnum() else ","
    spaced = Sentence(" ".join([before, "the" * the, apart, re.sub("['‘] ", "'", following)]))
    period = _part(spaced, 1, today) or _undivided(spaced, 1, today)
    return replace(period, end=at + period.end - 2) if period and period.end > 2 + the else None


def _part(words: Sentence, at: int, today: date) -> Period | None:
    """`early 2023`, `the end of last month`, `the first half of the 90s`."""
    the = words[at] == "the"
    if words[at + the] not in _PART_WORDS:
        return None
    name, start = next(((name, end) for name in _PARTS if (end := words.after(at + the, name))), ("", 0))
    if not name:
        return None
    # `in the early 60s` is a decade, but `in early 60s` is someone's age.
    whole = _undivided(words, start, today) or (_decade(words, start, today) if the or words[at - 1] != "in" else None)
    if not whole or (words[start] == "the" and whole.form is Form.MONTH):  # not `the end of the march`
        return None
    form, cuts, annual = whole.form, _PARTS[name], whole.annual
    if form is Form.MONTH:
        form = Form.DAY
    elif form is Form.YEAR and 2000 < whole.span.first.year <= today.year:
        form = Form.SURE
    each_year = (lambda year: spans.part(annual(year), *cuts)) if annual else None
    return Period(spans.part(whole.span, *cuts), whole.end, form, each_year)


def _anniversary(words: Sentence, at: int, today: date) -> Period | None:
    """`on this day`, `today 5 years ago`, `a year ago today`, `this time last year`."""
    if words[at] == "exactly" and (back := _how_long_ago(words, at + 1, today)) and not _now(words, back[2]):
        return Period(spans.days(spans.same_day_ago(back[0], back[1], today)), back[2])
    if now := _now(words, at):
        back = _how_long_ago(words, now[1], today)
        end = back[2] if back else 0
    elif (words[at] == "last" or words[at + 2] == "ago") and (back := _how_long_ago(words, at, today)):
        now = _now(words, back[2] + (words[back[2]] in ("on", "at", "around")))
        end = now[1] if now else 0
    if not now:
        return None
    if not back:
        is_meant = words[at - 1] == "on" or any(words.after(now[1], phrase) for phrase in _ANY_YEAR)
        return _this_day(words, now[1], today) if now[0] in ("day", "date") and is_meant else None
    name, (unit, count, _) = now[0], back
    day = spans.same_day_ago(unit, count, today - DAY if name == "yesterday" else today)
    if name in UNITS[1:]:
        return Period(spans.unit_ago(name, 0, day), end) if unit == "year" else None
    either_side = {"year": 7, "month": 3}.get(unit, 0) if name == "time" else 0
    return Period(Span(day - either_side * DAY, day + either_side * DAY), end)


def _now(words: Sentence, at: int) -> tuple[str, int] | None:
    """The last word of `today` or `this time`, and where it ends."""
    name = f"this {words[at + 1]}" if words[at] == "this" else words[at]
    return (name.removeprefix("this "), at + len(name.split())) if name in _NOW else None


def _how_long_ago(words: Sentence, at: int, today: date) -> tuple[str, int, int] | None:
    """The unit and the count of `5 years ago`, `last year` or `in 2019`, and where it ends."""
    bare_year = words[at - 1] in ("day", "date")  # `this day 2019`, but not `usa today 2019`
    at += words[at] == ","
    unit = words[at + 1].removesuffix("s")
    if unit in UNITS and words[at + 2] == "ago" and (count := _count(words[at])):
        return unit, count, at + 3
    if words[at] == "last" and words[at + 1] in ("week", "month", "year"):
        return unit, 1, at + 2
    year = _year(words, at + (words[at] == "in"), today) if bare_year or words[at] == "in" else None
    return ("year", today.year - year.span.first.year, year.end) if year else None


def _this_day(words: Sentence, end: int, today: date) -> Period | None:
    if words[end] in ("of", "trip", "hike", "bed"):
        return None
    end = next(filter(None, (words.after(end, phrase) for phrase in _ANY_YEAR)), end)
    return _yearless(lambda year: spans.days(spans.same_day_ago("year", today.year - year, today)), end, Form.SURE)


def year_of(word: str) -> int | None:
    return int(word) if len(word) == 4 and word.isdecimal() and int(word) in YEARS else None


def short_year(words: Sentence, at: int, today: date) -> int | None:
    """`'19`, which is two words of the sentence. Neither `'19'` in quotes nor the height `5' 10` is a year."""
    digits = words[at + 1]
    if words[at] not in APOSTROPHES or len(digits) != 2 or not digits.isdecimal():
        return None
    is_quoted = words[at + 2] in ("'", '"') and len(words.typed(at + 1, at + 3)) == 3
    return None if is_quoted or len(words.typed(at, at + 2)) != 3 else _recent_year(digits, today)


def _recent_year(two_digits: str, today: date) -> int:
    return today.year - (today.year - int(two_digits)) % 100


def _year(words: Sentence, at: int, today: date) -> Period | None:
    """`2019`, `'19` or `the year 2019`."""
    if year := year_of(words[at]):
        return Period(spans.months(year, 1, 12), at + 1, Form.YEAR)
    if year := short_year(words, at, today):
        return Period(spans.months(year, 1, 12), at + 2, Form.YEAR)
    if words[at] == "the" and words[at + 1] == "year" and (year := year_of(words[at + 2])):
        return Period(spans.months(year, 1, 12), at + 3)
    return None


def _count(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) < 4 else _COUNTS.get(word)


def _numeric(words: Sentence, at: int) -> Period | None:
    word = words[at]
    if not word[:1].isdecimal():
        return None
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
    at += words[at] in APOSTROPHES
    digits = words[at].replace("'", "").removesuffix("s")
    if not (words[at].endswith("s") and digits.isdecimal() and digits.endswith("0")):
        return None
    year = _recent_year(digits, today) if len(digits) == 2 else year_of(digits)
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
    if year := _year(words, at, today):
        return Period(period.annual(year.span.first.year), year.end)
    digits = words[at]  # `summer of 18`; after a month, they would be a day
    if period.form is Form.SEASON and len(digits) == 2 and digits.isdecimal() and words.breaks_at(at + 1):
        return Period(period.annual(_recent_year(digits, today)), at + 1)
    spans_two_years = period.span.last.year > _LEAP_YEAR  # `winter 2018/19`, `new year's eve 2019/2020`
    if spans_two_years and (both := re.fullmatch(r"(\d{4})[-/](\d\d)?\d\d", words[at])):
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
