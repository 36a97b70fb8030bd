"""Finds the folders that are copies of others as a whole, so that one line can stand for thousands of groups."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from photosearch.catalog import duplicates
from photosearch.catalog.database import Database
from photosearch.records import Duplicates, FolderCopy

_FEWEST_FILES = 2


def folder_copies(db: Database, groups: Sequence[Duplicates]) -> list[FolderCopy]:
    """The outermost folders whose every file has an identical one outside. Of two equal folders, the likelier copy."""
    above = cache(lambda directory: (directory, *map(str, Path(directory).parents)))
    totals: Counter[str] = Counter()
    for directory, count in duplicates.files_per_directory(db):
        totals.update(dict.fromkeys(above(str(directory)), count))
    # For each folder: its files that have a twin outside it, how many of those are the best of their group, and these
    # groups, each as the folders of its files.
    covered, best, sizes = Counter[str](), Counter[str](), Counter[str]()
    groups_of: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for group in (each for each in groups if each.exact):
        places = tuple(os.path.dirname(path) for path in group.paths)
        for folder, count in Counter(folder for place in places for folder in above(place)).items():
            if count < len(places):
                covered[folder] += count
                best[folder] += folder in above(places[0])
                sizes[folder] += count * group.sizes[0]
                groups_of[folder].add(places)
    whole = {folder for folder, count in covered.items() if count == totals[folder] >= _FEWEST_FILES}
    found: dict[str, str] = {}
    for folder in sorted(whole, key=lambda each: (round(best[each] / covered[each]), len(above(each)), each)):
        taken = {folder, *found}
        if not taken.isdisjoint(above(folder)[1:]) or any(folder in above(each) for each in (*found, *found.values())):
            continue
        twins = [[place for place in places if taken.isdisjoint(above(place))] for places in groups_of[folder]]
        # The deepest folder that holds a twin of each of its files.
        if common := set.intersection(*({each for place in some for each in above(place)} for some in twins)):
            found[folder] = min(common, key=lambda each: (-len(above(each)), -best[each], each))
    copies = [FolderCopy(Path(folder), Path(of), covered[folder], sizes[folder]) for folder, of in found.items()]
    return sorted(copies, key=lambda copy: (-copy.size, copy.path))
