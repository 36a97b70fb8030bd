"""A filter becomes a mask over photo ids."""

from __future__ import annotations

from calendar import timegm
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np

from photosearch.catalog import files, names, tags, words
from photosearch.catalog.database import Database
from photosearch.catalog.photos import kind_bit
from photosearch.catalog.snapshot import Snapshot
from photosearch.search.lexicon import LibraryLexicon
from photosearch.search.query import Days, Filter

_DAY = 86400


class Filters:
    def __init__(self, db: Database, snapshot: Snapshot, lexicon: LibraryLexicon) -> None:
        self._db, self._snapshot, self._lexicon = db, snapshot, lexicon
        self._photos = snapshot.photos

    def mask(self, filter: Filter) -> np.ndarray:
        # While the user types words, the filters stay the same.
        found = self._snapshot.remembered(
            (filter.field, filter.values, self._lexicon.cwd),
            lambda: np.logical_or.reduce([self._matching(filter.field, value) for value in filter.values]),
        )
        return ~found if filter.negated else found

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
                tag_id = tags.find(self._db, value)
                return self._among(tags.photos_with(self._db, tag_id) if tag_id else [])
        return self.stacks_of(words.containing(self._db, value, ["name"] if field == "name" else words.COLUMNS))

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
