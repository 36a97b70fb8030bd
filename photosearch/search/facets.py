"""Counts over a set of results, for the terminal UI's sidebar and headings."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from photosearch.catalog import files, folders, names, people, tags
from photosearch.catalog.database import Database
from photosearch.catalog.snapshot import Snapshot
from photosearch.records import Count, Facets

_MOST_FOLDERS = 200  # choosing one brings up those below it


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
        [Count(person.name or "", person.count) for person in people.named(db, ids.tolist())],
        _count_folders(db, ids, snapshot.photos["files"][ids] > 1),
        tags.counts(db, ids.tolist()),
        [Count(str(year), count) for year, count in reversed(_counted(years))],
        [Count(*each) for each in sorted(towns.items(), key=lambda town: (-town[1], town[0]))],
    )


def _count_folders(db: Database, ids: np.ndarray, has_several_files: np.ndarray) -> list[Count]:
    """How many of the results lie in or below each folder. Of the folders that hold them all, only the innermost."""
    paths, roots = dict(folders.paths_by_id(db)), {str(root) for root in folders.roots(db)}

    @cache
    def with_parents(path: str) -> list[str]:
        is_top = path in roots or os.path.dirname(path) == path
        return [path] + ([] if is_top else with_parents(os.path.dirname(path)))

    counts: Counter[str] = Counter()
    for directory_id, count in files.count_of_photos(db, ids[~has_several_files].tolist()).items():
        counts.update(dict.fromkeys(with_parents(paths.get(directory_id, "")), count))
    holders = defaultdict(set)  # a result with copies counts once in a folder above them
    for file in files.of_results(db, ids[has_several_files].tolist()):
        holders[file.result_id].update(with_parents(paths.get(file.directory_id, "")))
    for held_by in holders.values():
        counts.update(held_by)
    outer = {os.path.dirname(path) for path, count in counts.items() if count == len(ids)}
    shown = (Count(path, count) for path, count in counts.items() if path and path not in outer)
    return sorted(shown, key=lambda each: (-each.count, each.name))[:_MOST_FOLDERS]


def count_months(snapshot: Snapshot, photo_ids: Sequence[int]) -> list[Count]:
    """Each run of photos from one month (`2019-03`), or of which only the year is known (`1987`), in their order."""
    ids = np.asarray(photo_ids, np.int64)
    months = snapshot.photos["taken"].take(ids, mode="clip").astype("datetime64[s]").astype("datetime64[M]")
    is_year = snapshot.photos["more_days"].take(ids, mode="clip") > 31
    starts = np.flatnonzero(np.append(True, (months[1:] != months[:-1]) | (is_year[1:] != is_year[:-1]))[: len(ids)])
    titles = [str(months[at])[: 4 if is_year[at] else None] for at in starts]
    return list(map(Count, titles, np.diff(starts, append=len(ids)).tolist()))


def _counted(values: np.ndarray) -> list[tuple[int, int]]:
    distinct, counts = np.unique(values, return_counts=True)
    return list(zip(distinct.tolist(), counts.tolist(), strict=True))
