"""Date filters: the value of `date:`, and the dates that a sentence means as dates.

A German, French or Spanish date is first put into English by `foreign_dates`, and then read like any other.
"""

from dataclasses import replace
from datetime import date

from photosearch.errors import QueryError
from photosearch.query import foreign_dates
from photosearch.query.foreign_date_words import NEGATIONS
from photosearch.query.parsed import Days, Filter
from photosearch.query.periods import APOSTROPHES, Form, Period, in_year, read_period
from photosearch.query.sentence import GAP, Sentence, is_verb, word_set
from photosearch.query.spans import DAY, MONTHS, Span, latest

_OPEN = ("before", "after", "since", "until", "till")
_LEADS = ("in", "on", "at", "during", "from", "between", "around", "over", "within", "towards", *_OPEN)
_RANGE_WORDS = ("to", "until", "till", "through", "-", "–", "..")
# The words that may come before a period without a year. A season alone is a subject: `skiing in winter`.
_YEARLESS_LEADS = {
    Form.MONTH: ("in", "during", "from", "between", *_OPEN),
    Form.DAY: _LEADS,
    Form.HOLIDAY: ("on", "at", "during", "from", "between", "since"),
    Form.FEAST: ("since",),
    Form.SEASON: (),
}
_BEFORE_A_NUMBER = word_set(
    "number numbered no # $ € £ says reads saying reading room route flight bus train model with a an x by windows "
    "office about over than to and or is"
)
_ALSO_WORDS = ("may", "march", "april", "june", "august")
_EXAMPLES = 'Write date:2019, date:2019-03-04, date:2019-03..2019-06 or date:"last summer".'


def date_filter(spans: tuple[Days, ...], *, negated: bool = False) -> Filter:
    return Filter("date", spans, "not " * negated + " or ".join(map(_label, spans)), negated)


def read_date_value(value: str, today: date) -> Days:
    """The whole of `value` as days."""
    try:
        ends = [foreign_dates.value_in_english(end.strip(), today) for end in value.split("..")]
        found = _whole(ends[0], today) if len(ends) == 1 else _dotted(ends, today)
    except ValueError:
        found = None
    if not found:
        raise QueryError(f"date:{value} is not a date. {_EXAMPLES}")
    return found


def take_dates(words: Sentence, today: date) -> list[Filter]:
    filters = []
    lookalike_end = 0
    for at in range(len(words)):
        lookalike_end = foreign_dates.after_lookalike(words, at) or lookalike_end
        if at < lookalike_end or not (words.is_word(at) or words[at] in APOSTROPHES):
            continue
        try:
            foreign = _meant_in_translation(words, at, today)
            found = foreign or _meant(words, at, today)
        except ValueError:
            typed = " ".join(words[n] for n in range(at, at + 4) if words.is_word(n))
            raise QueryError(
                f"“{typed}” names a day that does not exist. Mend it, or search with --literal to keep it as words."
            ) from None
        if found:
            spans, end = found
            negated = bool(foreign) and words[at - 1] in NEGATIONS
            filters.append(date_filter(spans, negated=words.take_clause(at - negated, end) or negated))
    return filters


def _whole(value: str, today: date) -> Days | None:
    words = Sentence(value)
    lead = words[0] if words[0] in _LEADS else ""
    found = _clause(words, bool(lead), lead, today)
    if not found or found[1].end < len(words):
        return None
    days, period = found
    if period.annual and period.form is Form.FEAST and days.yearly:
        raise QueryError(f'date:{value} falls on another day each year. Add one, as in date:"{value} 2019".')
    return days


def _dotted(ends: list[str], today: date) -> Days | None:
    if len(ends) != 2 or not any(ends):
        return None
    first, last = ends
    return _whole(f"{first} to {last}" if first and last else f"since {first}" if first else f"until {last}", today)


def _clause(words: Sentence, at: int, lead: str, today: date) -> tuple[Days, Period] | None:
    """The days of a period or a range after the word `lead`, and the period that ends them."""
    period = read_period(words, at, today)
    if not period:
        return None
    closed = lead == "since" and words[period.end] in ("until", "till") and read_period(words, period.end + 1, today)
    if lead in _OPEN and not closed:
        span = latest(period.annual, today) if period.annual else period.span
        ends = {"before": (None, span.first - DAY), "after": (span.last + DAY, None), "since": (span.first, None)}
        return Days(*ends.get(lead, (None, span.last))), period
    joined = words[period.end] in _RANGE_WORDS or (lead, words[period.end]) == ("between", "and")
    if joined and words[period.end + 1] == "now" and not period.annual:
        return Days(period.span.first, today), Period(period.span, period.end + 2)
    if joined and (second := read_period(words, period.end + 1, today)):
        period = _range(period, second, words.typed(at, second.end))
    elif lead == "from" and words[period.end] in ("onwards", "onward") and not period.annual:
        return Days(period.span.first), Period(period.span, period.end + 1)
    return Days(period.span.first, period.span.last, yearly=bool(period.annual)), period


def _range(first: Period, last: Period, typed: str) -> Period:
    if first.annual and last.annual:
        return replace(last, span=Span(first.span.first, last.span.last))
    # An end with no year borrows the other's: `november to february 2020`.
    start, end = in_year(first, last.span.first.year), in_year(last, first.span.first.year)
    if start.span.first > end.span.last:
        start, end = in_year(first, last.span.first.year - 1), in_year(last, first.span.first.year + 1)
    if start.span.first > end.span.last:
        raise QueryError(f"The dates “{typed}” end before they start. Put the earlier one first.")
    form = Form.YEAR if first.form is last.form is Form.YEAR else Form.SURE
    return Period(Span(start.span.first, end.span.last), last.end, form)


def _meant(words: Sentence, at: int, today: date) -> tuple[tuple[Days, ...], int] | None:
    """The days that the words at `at` mean, and where those words end."""
    lead = words[at] if words[at] in _LEADS else ""
    start = at + bool(lead)
    if ".." in words[start] and words[start][:4].isdecimal():
        return (read_date_value(words[start], today),), start + 1
    found = _clause(words, start, lead, today)
    if not found:
        if lead and len(words[start]) == 7 and words[start][4] == "-" and words[start][:2] in ("19", "20"):
            read_date_value(words[start], today)  # `in 2019-13` is a typo; this raises its error
        return None
    if not _is_date(words, start, found[1], lead, today):
        return None
    spans, periods = zip(*_alternatives(words, found, lead, today), strict=True)
    return spans, periods[-1].end


def _meant_in_translation(words: Sentence, at: int, today: date) -> tuple[tuple[Days, ...], int] | None:
    """The same for German, French and Spanish: the longest phrase whose English is a date from end to end."""
    for phrase in foreign_dates.phrases_at(words, at, today):
        english = Sentence(phrase.english)
        lead = english[0] if english[0] in _LEADS else ""
        if found := _clause(english, bool(lead), lead, today):
            spans, periods = zip(*_alternatives(english, found, lead, today), strict=True)
            is_whole = periods[-1].end == len(english)
            if is_whole and all(foreign_dates.is_meant(words, phrase, period, today) for period in periods):
                return spans, phrase.end
    return None


def _alternatives(words: Sentence, first: tuple[Days, Period], lead: str, today: date) -> list[tuple[Days, Period]]:
    """`first`, and the dates that follow it with `or`, `and` or a comma."""
    found = [first]
    while words[end := found[-1][1].end] in ("or", "and", ",") and lead not in _OPEN:
        start = end + 1 + (words[end] != "," and words[end + 1] == lead)  # `in 2017 or in 2019`
        more = _clause(words, start, "", today)
        if not more or not _is_date(words, start, more[1], "in", today):
            break
        if found[0][0].yearly and not more[0].yearly:
            if words[start] not in MONTHS or any(period.form is not Form.MONTH for _, period in found):
                break
            # In `june and july 2019`, the year is that of both months.
            dated = (in_year(period, more[1].span.first.year) for _, period in found)
            found = [(Days(period.span.first, period.span.last), period) for period in dated]
        found.append(more)
    return found


def _is_date(words: Sentence, start: int, period: Period, lead: str, today: date) -> bool:
    """Distinguishes `in 2019` from `in 2000 pieces`, and `in may` from `in christmas sweaters`."""
    following = words[period.end]
    complete = words.breaks_at(period.end) or is_verb(following)
    alone = words.only_filler(0, start) and words.only_filler(period.end, len(words))
    closes = not words.is_word(period.end)
    if period.form is Form.SURE:
        return complete or start == 0 or words[start] not in ("today", "tonight")
    if period.form is Form.DECADE:
        return alone or (bool(lead) and complete)
    if period.form is Form.YEAR:
        year = period.span.first.year
        counts = following.endswith("s") or following in ("people", "feet", "m", "km", "ft")
        if lead and lead not in ("over", "within"):
            return complete or (year > 2000 and not counts)
        if not 1900 <= year <= today.year or words[start - 1] in _BEFORE_A_NUMBER:
            return False
        # `2019 beach` and `2019 Lisbon`, but not `2015 Honda Civic` or `1967 mustang`.
        opens = words[start - 1] in ("", GAP) and year > 2000 and not counts
        if complete or not opens:
            return complete
        return words.typed(period.end, period.end + 1).islower() or words.breaks_at(period.end + 1)
    if lead:
        return lead in _YEARLESS_LEADS[period.form] and complete
    if period.form is Form.DAY:
        return closes
    return period.form is Form.MONTH and alone and words[start] not in _ALSO_WORDS and len(words[start]) > 4


def _label(days: Days) -> str:
    first, last = (day.isoformat()[5 if days.yearly else 0 :] if day else "" for day in (days.first, days.last))
    return (first if first == last else f"{first}..{last}") + " of any year" * days.yearly
