"""Tags, years and places, counted over a set of results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from photosearch.catalog import names, tags
from photosearch.catalog.database import Database
from photosearch.catalog.snapshot import Snapshot
from photosearch.records import Count, Facets


def count_facets(db: Database, snapshot: Snapshot, photo_ids: Sequence[int]) -> Facets:
    ids = np.asarray(photo_ids, np.int64)
    ids = ids[ids < len(snapshot.photos["shown"])]
    years = snapshot.photos["taken"][ids].astype("datetime64[s]").astype("datetime64[Y]").astype(int) + 1970
    labels = names.place_labels(db)
    towns: Counter[str] = Counter()
    for place_id, count in _counted(snapshot.photos["place"][ids]):
        if place_id in labels:
            towns[labels[place_id].partition(", ")[0]] += count
    return Facets(
        tags.counts(db, ids.tolist()),
        [Count(str(year), count) for year, count in reversed(_counted(years))],
        [Count(*each) for each in sorted(towns.items(), key=lambda town: (-town[1], town[0]))],
    )


def count_months(snapshot: Snapshot, photo_ids: Sequence[int]) -> list[Count]:
    """Each run of photos from one month (`2019-03`), in their order."""
    taken = snapshot.photos["taken"].take(np.asarray(photo_ids, np.int64), mode="clip")
    months = taken.astype("datetime64[s]").astype("datetime64[M]")
    starts = np.flatnonzero(np.append(True, months[1:] != months[:-1])[: len(months)])
    return list(map(Count, months[starts].astype(str).tolist(), np.diff(starts, append=len(months)).tolist()))


def _counted(values: np.ndarray) -> list[tuple[int, int]]:
    distinct, counts = np.unique(values, return_counts=True)
    return list(zip(distinct.tolist(), counts.tolist(), strict=True))
