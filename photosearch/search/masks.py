"""A filter becomes a mask over photo ids.

Folders, names and some tags belong to files, not to photos. A result passes those filters if one and the same file of
it passes them all, and only such a file is named as its path.
"""

from calendar import timegm
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from photosearch.catalog import files
from photosearch.catalog.photos import MOST_COPIES
from photosearch.catalog.snapshot import Snapshot
from photosearch.query.filters import FILTERS, UNTYPED, FileTest, FilterKind
from photosearch.query.lexicon import Lexicon
from photosearch.query.parsed import Days, Filter

_DAY = 86400


@dataclass(frozen=True)
class Passing:
    photos: np.ndarray  # a mask over photo ids
    # Of the results that have several files, those that do not pass. Each row has a file's id and its result's.
    refused_files: np.ndarray
    is_about_files: bool


def _kind(filter: Filter) -> FilterKind:
    return FILTERS.get(filter.field) or UNTYPED[filter.field]


class Masks:
    """Applies filters to one snapshot. It is the `Photos` that each filter's `mask` is given."""

    def __init__(self, snapshot: Snapshot, lexicon: Lexicon) -> None:
        self._snapshot, self.lexicon, self.db, self.columns = snapshot, lexicon, lexicon.db, snapshot.photos

    def passing(self, filters: Sequence[Filter]) -> Passing:
        # While the user types words, the filters stay the same.
        return self._snapshot.remembered((tuple(filters), self.lexicon.cwd), lambda: self._passing(filters))

    def _passing(self, filters: Sequence[Filter]) -> Passing:
        passing, touched = self.columns["shown"], np.zeros(len(self.columns["shown"]), bool)
        is_single, tests = self.columns["files"] <= 1, []
        for filter in filters:
            found, test = self._mask_of_any(filter), self._file_test(filter)
            if test:
                tests.append((test, filter.negated))
                # Only the names of a photo's oldest copies are in the index.
                touched |= found | (self.columns["files"] >= MOST_COPIES)
            is_undecided = touched & ~is_single if test else False
            passing = passing & ((~found if filter.negated else found) | is_undecided)
        # Results that have several files, and a file that a filter names, are decided file by file.
        fit, refused = set(), []
        if len(undecided := np.flatnonzero(passing & touched & ~is_single) if tests else ()):
            for file in files.of_results(self.db, np.asarray(undecided).tolist()):
                if all(test(file) != negated for test, negated in tests):
                    fit.add(file.result_id)
                else:
                    refused.append((file.id, file.result_id))
            passing[undecided] = np.isin(undecided, list(fit))
        return Passing(passing, np.array(refused, np.int64).reshape(-1, 2), bool(tests))

    def _mask_of_any(self, filter: Filter) -> np.ndarray:
        return np.logical_or.reduce([self._mask(one) for one in (filter, *filter.also)])

    def _file_test(self, filter: Filter) -> FileTest | None:
        """None if the filter and its alternatives are all about photos."""
        each = [(one, _kind(one).file_test(self.lexicon, one.values[0])) for one in (filter, *filter.also)]
        tests, masks = [test for _, test in each if test], [self._mask(one) for one, test in each if not test]
        if not tests:
            return None
        return lambda file: any(mask[file.result_id] for mask in masks) or any(test(file) for test in tests)

    def _mask(self, filter: Filter) -> np.ndarray:
        """The results that have what the filter names, in any of their files."""
        mask = _kind(filter).mask
        assert mask, f"{filter.field}: is read by the parser, and has no mask"
        return self._snapshot.remembered(
            (filter.field, filter.values, self.lexicon.cwd),
            lambda: np.logical_or.reduce([mask(self, value) for value in filter.values]),
        )

    def with_value(self, column: str, values: Sequence[int]) -> np.ndarray:
        return np.isin(self.columns[column], values)

    def among(self, photo_ids: Sequence[int] | np.ndarray) -> np.ndarray:
        mask, ids = np.zeros(len(self.columns["shown"]), bool), np.asarray(photo_ids, np.int64)
        mask[ids[ids < len(mask)]] = True  # SQLite may be ahead of the snapshot
        return mask

    def results_of(self, photo_ids: Sequence[int]) -> np.ndarray:
        """The results that these photos are part of: for a RAW twin, its JPEG."""
        return self.among(self.columns["lead"][self.among(photo_ids)])

    def taken_on(self, days: Days) -> np.ndarray:
        """A photo that is dated only to its month or year passes if all of that does."""
        day, more = self.columns["taken"] // _DAY, self.columns["more_days"]  # by the local clock
        first, last = days.first or date.min, days.last or date.max
        if not days.yearly:
            return (day >= timegm(first.timetuple()) // _DAY) & (day + more <= timegm(last.timetuple()) // _DAY)
        calendar = np.arange(day.min(), day.max() + 366).astype("datetime64[D]")
        months = calendar.astype("datetime64[M]")
        of_year = (months.astype(int) % 12 + 1) * 100 + (calendar - months).astype(int) + 1
        start, end = first.month * 100 + first.day, last.month * 100 + last.day
        join = np.logical_and if start <= end else np.logical_or
        misses = np.append(0, np.cumsum(~join(of_year >= start, of_year <= end)))  # up to each day
        at = day - day.min()
        return misses.take(at + more + 1) == misses.take(at)
