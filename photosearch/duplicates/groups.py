"""Groups of files that hold one picture."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from photosearch.catalog import duplicates, folders, photos
from photosearch.catalog.database import Database
from photosearch.catalog.duplicates import Holder
from photosearch.duplicates.candidates import candidate_pairs
from photosearch.duplicates.comparison import Candidate, Comparison
from photosearch.media.apple_photos.layout import bundle_of
from photosearch.records import Decoder, Duplicates, FolderCopy, Reporter

_MOST_REFUSALS = 3  # failed comparisons for one photo; keeps the work linear among look-alikes
_COPY_WORDS = re.compile(
    r"back-?ups?\b|\b(?:copy|copies|kopie|copie|copia|sicherung|sauvegarde)\b|副本|备份", re.IGNORECASE
)


def find_duplicates(db: Database, decode: Decoder, reporter: Reporter) -> list[Duplicates]:
    """The most wasteful first. A group of near-copies names only the first file of each photo."""
    with db.reading():
        pairs = candidate_pairs(db)
        paired = {photo_id for pair in pairs for photo_id in pair}
        roots = [root for root in folders.roots(db) if os.path.isdir(root)]
        held = duplicates.holders(db, paired.union(duplicates.with_several_files(db)))
        files = {photo_id: _separate_files(holders, roots) for photo_id, holders in held.items()}
        contents = photos.contents(db, paired)
        candidates = {
            id: Candidate(id, contents[id], kind == "screenshot", text, file.path, file.size, _in_reach(file, roots))
            for id, (kind, text) in duplicates.kinds_and_texts(db, paired).items()
            for file in files.get(id, [])[:1]
        }
    groups = [_group(True, [(id, file) for file in some]) for id, some in files.items() if len(some) > 1]
    for alike in _near_copies(pairs, candidates, Comparison(db, decode), reporter):
        groups.append(_group(False, [(each.id, files[each.id][0]) for each in alike]))
    return sorted(groups, key=lambda group: (-group.wasted, group.paths))


def originality(file: Holder) -> tuple[int, int, int, int, Path]:
    """Sort key for identical files: the likely original comes first. A copy may keep the mtime, but not the ctime."""
    return len(_COPY_WORDS.findall(str(file.path))), file.mtime_ns, len(file.path.name), file.ctime_ns, file.path


def _group(exact: bool, members: Sequence[tuple[int, Holder]]) -> Duplicates:
    sizes = [file.size for _, file in members]
    return Duplicates(exact, [file.path for _, file in members], [id for id, _ in members], sizes, sum(sizes[1:]))


def _in_reach(holder: Holder, roots: Sequence[Path]) -> bool:
    return bool(holder.online) and any(map(holder.path.is_relative_to, roots))


def _separate_files(holders: Sequence[Holder], roots: Sequence[Path]) -> list[Holder]:
    """One name for each file, the likely original first. Links to a file are not copies of it.

    It looks at the disk, since a file that was deleted or linked after the scan must not count as a copy.
    """
    seen: dict[Holder, object] = {}
    for holder in holders:
        if not _in_reach(holder, roots):
            seen[holder] = None
        elif identity := _identity(holder):
            seen[holder] = identity
    ordered = sorted(seen, key=lambda file: (seen[file] is None, originality(file)))
    if len(ordered) > 1:
        ordered.sort(key=lambda file: seen[file] is not None and os.path.realpath(file.path) != str(file.path))
    separate, taken = [], set[object]()
    for holder in ordered:
        stored = (holder.inode or holder.path, holder.mtime_ns, holder.ctime_ns, holder.displaced)
        if taken.isdisjoint({seen[holder] or stored, holder.path}):  # two drives can have it at one path
            separate.append(holder)
        taken |= {seen[holder], stored, holder.path}
    return separate


def _identity(holder: Holder) -> object:
    """None if the file has gone or changed."""
    try:
        status = holder.path.stat()
    except OSError:
        return None
    if (status.st_size, status.st_mtime_ns) != (holder.size, holder.mtime_ns):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(holder.path)


def _near_copies(
    pairs: Sequence[Sequence[int]], candidates: dict[int, Candidate], comparison: Comparison, reporter: Reporter
) -> list[list[Candidate]]:
    """Two groups join only if their best photos are one picture, so that small differences cannot add up."""
    group_of = {id: [candidate] for id, candidate in candidates.items()}
    refusals: Counter[int] = Counter()
    for done, pair in enumerate(pairs):
        if done % 256 == 0:
            reporter.progress("Comparing", done, len(pairs), "pairs")
        if not all(id in group_of for id in pair) or min(refusals[id] for id in pair) >= _MOST_REFUSALS:
            continue
        smaller, larger = sorted((group_of[id] for id in pair), key=len)
        if smaller is larger:
            continue
        if comparison.same(smaller[0], larger[0]):
            larger += smaller
            if smaller[0].quality > larger[0].quality:
                larger[0], larger[-len(smaller)] = smaller[0], larger[0]
            group_of |= {each.id: larger for each in smaller}
        else:
            refusals.update(pair)
    reporter.progress("Comparing", len(pairs), len(pairs), "pairs")
    groups = {id(group): group for group in group_of.values() if len(group) > 1}
    return [sorted(group, key=lambda each: each.quality, reverse=True) for group in groups.values()]


_FEWEST_FILES = 2


def folder_copies(db: Database, groups: Sequence[Duplicates]) -> list[FolderCopy]:
    """The outermost folders whose every file has an identical one outside. Of two equal folders, the likelier copy."""
    above = cache(lambda directory: (directory, *map(str, Path(directory).parents)))
    is_managed = cache(lambda directory: bool(bundle_of(Path(directory))))  # by Photos, so not the user's to delete
    totals: Counter[str] = Counter()
    for directory, count in duplicates.files_per_directory(db):
        totals.update(dict.fromkeys(above(str(directory)), count))
    # For each folder: its files that have a twin outside it, how many of those are the best of their group, and these
    # groups, each as the folders of its files.
    covered, best, sizes = Counter[str](), Counter[str](), Counter[str]()
    groups_of: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for group in (each for each in groups if each.exact):
        places = tuple(place for place in map(os.path.dirname, group.paths) if not is_managed(place))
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
