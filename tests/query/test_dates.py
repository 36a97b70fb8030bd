"""Dates become local days of capture, with both ends counted."""

from datetime import date

import pytest

from photosearch.errors import QueryError
from photosearch.query.dates import date_filter, read_date_value

SATURDAY = date(2027, 1, 2)
DAYS = {
    "2019": "2019-01-01..2019-12-31",
    "2020-02": "2020-02-01..2020-02-29",
    "2019-3-4": "2019-03-04",
    "2019/03/04": "2019-03-04",
    "20190304": "2019-03-04",
    "03/2019": "2019-03-01..2019-03-31",
    "24.12.2019": "2019-12-24",
    "12/24/2019": "2019-12-24",
    "4/4/2019": "2019-04-04",
    "2019-03..2019-06": "2019-03-01..2019-06-30",
    "2019-03-04..2019-03-04": "2019-03-04",
    "2015-2018": "2015-01-01..2018-12-31",
    "2019..": "2019-01-01..",
    "..2019-06": "..2019-06-30",
    "last summer..yesterday": "2026-06-01..2027-01-01",
    "before march 2019": "..2019-02-28",
    "until 2019": "..2019-12-31",
    "from 2025 to now": "2025-01-01..2027-01-02",
    "november to february 2020": "2019-11-01..2020-02-29",
    "november to february": "11-01..02-29 of any year",
    "Sept. 4th, 2019": "2019-09-04",
    "march 3-5 2019": "2019-03-03..2019-03-05",
    "february 29": "02-29 of any year",
    "today": "2027-01-02",
    "last night": "2027-01-01..2027-01-02",
    "this week": "2026-12-28..2027-01-03",
    "last weekend": "2026-12-26..2026-12-27",
    "last saturday": "2026-12-26",
    "last monday": "2026-12-28",
    "last month": "2026-12-01..2026-12-31",
    "last year": "2026-01-01..2026-12-31",
    "last 3 days": "2026-12-30..2027-01-02",
    "the past month": "2026-12-02..2027-01-02",
    "two months ago": "2026-11-01..2026-11-30",
    "a year ago": "2026-01-01..2026-12-31",
    "last january": "2026-01-01..2026-01-31",
    "march last year": "2026-03-01..2026-03-31",
    "summer 2 years ago": "2025-06-01..2025-08-31",
    "last summer": "2026-06-01..2026-08-31",
    "this winter": "2026-12-01..2027-02-28",
    "last winter": "2025-12-01..2026-02-28",
    "winter 2019": "2019-12-01..2020-02-29",
    "winter 2018/19": "2018-12-01..2019-02-28",
    "fall of 2019": "2019-09-01..2019-11-30",
    "winter": "12-01..02-28 of any year",
    "the '90s": "1990-01-01..1999-12-31",
    "2010s": "2010-01-01..2019-12-31",
    "last christmas": "2026-12-24..2026-12-26",
    "new year 2019": "2018-12-31..2019-01-01",
    "new year's eve": "12-31..01-01 of any year",
    "halloween 2019": "2019-10-31",
    "valentine's day 2020": "2020-02-14",
    "easter 2019": "2019-04-19..2019-04-22",
    "easter sunday 2024": "2024-03-31",
    "easter sunday 1981": "1981-04-19",
    "easter sunday 2038": "2038-04-25",
    "thanksgiving 2018": "2018-11-22",
    "thanksgiving 2019": "2019-11-28",
}


@pytest.mark.parametrize(("value", "shown"), DAYS.items())
def test_a_date_covers_its_days(value, shown):
    assert date_filter((read_date_value(value, SATURDAY),)).label == shown


@pytest.mark.parametrize(
    ("today", "value", "year"),
    [
        (date(2027, 7, 1), "last summer", 2026),
        (date(2027, 7, 1), "this summer", 2027),
        (date(2027, 9, 1), "last summer", 2027),
    ],
)
def test_last_is_over_and_this_has_begun(today, value, year):
    assert read_date_value(value, today).first == date(year, 6, 1)


@pytest.mark.parametrize("value", ["..", "2019..2020..2021", "19", "0000", "2019-00", "february 29 2019", "soon"])
def test_what_is_no_date_is_refused(value):
    with pytest.raises(QueryError, match="is not a date"):
        read_date_value(value, SATURDAY)
