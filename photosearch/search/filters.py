"""A filter becomes a mask over photo ids.

Folders, names and some tags belong to files, not to photos. A result passes those filters if one and the same file of
it passes them all, and only such a file is named as its path.
"""

from __future__ import annotations

import os
from calendar import timegm
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from photosearch.catalog import files, names, tagged_files, tags, words
from photosearch.catalog.database import Database
from photosearch.catalog.photos import MOST_COPIES, kind_bit
from photosearch.catalog.snapshot import Snapshot
from photosearch.folding import fold
from photosearch.search.lexicon import LibraryLexicon
from photosearch.search.query import Days, Filter

_DAY = 86400

_FileTest = Callable[[int, int, int, bytes], bool]  # takes a row of `files.of_results`


@dataclass(frozen=True)
class Passing:
    photos: np.ndarray  # a mask over photo ids
    refused_files: np.ndarray  # of the results that have several files, the ids of those that do not pass; sorted
    is_about_files: bool


class Filters:
    def __init__(self, db: Database, snapshot: Snapshot, lexicon: LibraryLexicon) -> None:
        self._db, self._snapshot, self._lexicon = db, snapshot, lexicon
        self._photos = snapshot.photos

    def passing(self, filters: Sequence[Filter]) -> Passing:
        # While the user types words, the filters stay the same.
        return self._snapshot.remembered((tuple(filters), self._lexicon.cwd), lambda: self._passing(filters))

    def _passing(self, filters: Sequence[Filter]) -> Passing:
        passing, touched = self._photos["shown"], np.zeros(len(self._photos["shown"]), bool)
        is_single, tests = self._photos["files"] <= 1, []
        for filter in filters:
            found, test = self._mask(filter), self._file_test(filter)
            if test:
                tests.append((test, filter.negated))
                # Only the names of a photo's oldest copies are in the index.
                touched |= found | (self._photos["files"] >= MOST_COPIES)
            is_undecided = touched & ~is_single if test else False
            passing = passing & ((~found if filter.negated else found) | is_undecided)
        fit, refused = set(), []
        doubtful = np.flatnonzero(passing & touched & ~is_single)
        for chunk in files.of_results(self._db, doubtful.tolist()) if len(doubtful) else ():
            for row in chunk:
                if all(test(*row) != negated for test, negated in tests):
                    fit.add(row[0])
                else:
                    refused.append(row[1])
        if len(doubtful):
            passing[doubtful] = np.isin(doubtful, list(fit))
        return Passing(passing, np.sort(np.array(refused, np.int64)), bool(tests))

    def _mask(self, filter: Filter) -> np.ndarray:
        """The results that have what the filter names, in any of their files."""
        return self._snapshot.remembered(
            (filter.field, filter.values, self._lexicon.cwd),
            lambda: np.logical_or.reduce([self._matching(filter.field, value) for value in filter.values]),
        )

    def _file_test(self, filter: Filter) -> _FileTest | None:
        """None for a filter that holds for all files of a result, or for none."""
        value = str(filter.values[0])
        if filter.field == "folder":
            directories = set(self._lexicon.directories(value))
            return lambda result, file, directory, name: directory in directories
        if filter.field == "name":
            folded = fold(value)
            return lambda result, file, directory, name: folded in fold(os.fsdecode(name))
        if filter.field == "tag" and (alone := tagged_files.alone_with(self._db, tag_id := self._tag_id(value))):
            whole, own = set(tags.photos_with(self._db, tag_id)), {file for _, file in alone}
            return lambda result, file, directory, name: result in whole or file in own
        return None

    def tagged_files(self, names: Sequence[str]) -> list[int]:
        """The files that the user named when giving these tags, sorted."""
        return sorted({file for name in names for file in tagged_files.named(self._db, self._tag_id(name))})

    def _tag_id(self, name: str) -> int:
        return tags.find(self._db, name) or 0

    def _matching(self, field: str, value: Any) -> np.ndarray:
        match field:
            case "date":
                return self._taken_on(value)
            case "type":
                return self._photos["kinds"] & kind_bit(value) != 0
            case "rating":
                return self._photos["rating"] == value
            case "place":
                return np.isin(self._photos["place"], [id for id, _ in names.places_named(self._db, value)])
            case "camera":
                return np.isin(self._photos["camera"], self._lexicon.cameras(value))
            case "folder":
                return self.stacks_of(files.photos_in_directories(self._db, self._lexicon.directories(value)))
            case "tag":
                alone = tagged_files.alone_with(self._db, tag_id := self._tag_id(value))
                return self._among(tags.photos_with(self._db, tag_id) + [result for result, _ in alone])
        return self.stacks_of((words.named if field == "name" else words.containing)(self._db, value))

    def _among(self, ids: Sequence[int] | np.ndarray) -> np.ndarray:
        mask = np.zeros(len(self._photos["shown"]), bool)
        known = np.asarray(ids, np.int64)
        mask[known[known < len(mask)]] = True  # SQLite may be ahead of the snapshot
        return mask

    def stacks_of(self, ids: Sequence[int]) -> np.ndarray:
        """The results that these photos are part of."""
        return self._among(self._photos["lead"][self._among(ids)])

    def _taken_on(self, days: Days) -> np.ndarray:
        taken = self._photos["taken"]  # the local clock time, counted as if it were UTC
        first, last = days.first or date.min, days.last or date.max
        if not days.yearly:
            return (taken >= timegm(first.timetuple())) & (taken < timegm(last.timetuple()) + _DAY)
        day = taken // _DAY
        calendar = np.arange(day.min(), day.max() + 1).astype("datetime64[D]")
        months = calendar.astype("datetime64[M]")
        of_year = (months.astype(int) % 12 + 1) * 100 + (calendar - months).astype(int) + 1
        start, end = first.month * 100 + first.day, last.month * 100 + last.day
        join = np.logical_and if start <= end else np.logical_or
        return join(of_year >= start, of_year <= end).take(day - day.min())
