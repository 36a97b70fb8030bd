"""Date filters: the value of `date:`, and the dates that a sentence means as dates."""

from dataclasses import replace
from datetime import date

from photosearch.errors import QueryError
from photosearch.query.parsed import Days, Filter
from photosearch.query.periods import Form, Period, in_year, read_period
from photosearch.query.sentence import GAP, Sentence, is_verb, word_set
from photosearch.query.spans import DAY, Span, latest

_OPEN = ("before", "after", "since", "until", "till")
_LEADS = ("in", "on", "at", "during", "from", "between", "around", "over", "within", *_OPEN)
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
        ends = [end.strip() for end in value.split("..")]
        found = _whole(value, today) if len(ends) == 1 else _dotted(ends, today)
    except ValueError:
        found = None
    if not found:
        raise QueryError(f"date:{value} is not a date. {_EXAMPLES}")
    return found


def take_dates(words: Sentence, today: date) -> list[Filter]:
    filters = []
    for at in range(len(words)):
        try:
            found = words.is_word(at) and _meant(words, at, today)
        except ValueError:
            typed = " ".join(words[n] for n in range(at, at + 4) if words.is_word(n))
            raise QueryError(
                f"“{typed}” names a day that does not exist. Mend it, or search with --literal to keep it as words."
            ) from None
        if found:
            spans, end = found
            filters.append(date_filter(spans, negated=words.take_clause(at, end)))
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
    if lead in _OPEN:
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
    days, period = found
    if not _is_date(words, start, period, lead, today):
        return None
    spans, end = [days], period.end
    while words[end] in ("or", "and", ",") and lead not in _OPEN:
        more = _clause(words, end + 1, "", today)
        if not more or (days.yearly and not more[0].yearly) or not _is_date(words, end + 1, more[1], "in", today):
            break
        spans.append(more[0])
        end = more[1].end
    return tuple(spans), end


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
