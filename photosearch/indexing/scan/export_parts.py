"""Finds each file's sidecars and its row in a list, also where an export was unpacked into several parts.

Google and Apple cut a large export into archives, and a photo's facts may be in another than the photo. The directories
that would have been one, had all been unpacked into the same place, are a family. Any other directory is on its own.
"""

import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import xxhash

from photosearch.catalog import facts
from photosearch.catalog.database import Database, digest
from photosearch.catalog.facts import Link, Linked, Member
from photosearch.errors import MediaError
from photosearch.indexing.scan.listing import Chooser, Entry, Listing, holds_facts
from photosearch.media.formats import kind_of
from photosearch.media.photo_details import Details, agreed, is_details_file
from photosearch.media.sidecars import is_album_file, match_sidecars, plain_stem
from photosearch.records import Metadata

Lister = Callable[[str, Chooser], Listing]

# These words are not translated: `Takeout 2`, `takeout-…-001`, `Google Fotos`, `iCloud-bilder Del 1 av 6`.
_PART = re.compile(r"takeout|google|(icloud)")
_NUMBERED_PART = re.compile(r"takeout[\W\d_tz]*")
_EXPORT_DAY = re.compile(r"takeout-(\d{8})T", re.IGNORECASE)
_SECOND_COPY = re.compile(r"(?: ?\(\d+\)|-\d+)(?=\.\w+$)")  # what Apple adds to a name that is taken
_UNTIL_READ = "Until then, photos that it marks as hidden or deleted may be indexed"
_IN_DOUBT = "it is left out, since Apple's list has a hidden or deleted photo of that name; to index it, rename it"
_LARGEST_CLIP = 25_000_000  # bytes of a Live Photo's clip


def family_of(directory: str) -> bytes | None:
    """By its path below the nearest folder that is named like a part."""
    names = Path(unicodedata.normalize("NFC", directory.casefold())).parts
    for at in reversed(range(len(names))):
        is_album = at == len(names) - 1 and "google" in names[at - 1]  # its title may have any of those words
        if (match := _PART.search(names[at])) and not (is_album and not _NUMBERED_PART.fullmatch(names[at])):
            return b"part:" + digest(match[1], names[at + 1 :])
    return None


@dataclass(eq=False)
class _Part:
    path: str
    files: dict[str, Linked]
    sidecars: dict[str, Entry] = field(default_factory=dict)
    details: Details = field(default_factory=Details)
    beside: dict[str, tuple[str, ...]] = field(default_factory=dict)  # each file's sidecars in this same directory

    def json_of(self, name: str) -> str | None:
        return _json_among(self.beside.get(name, ()))


def _json_among(sidecars: Sequence[str]) -> str | None:
    return next((name for name in sidecars if name.lower().endswith(".json") and not is_album_file(name)), None)


@lru_cache(4096)
def _closeness(one: str, other: str) -> int:
    """How many folders two paths have in common. -1 if their names show that they are from two exports."""
    days = {match[-1] for path in (one, other) if (match := _EXPORT_DAY.findall(path))}
    return -1 if len(days) > 1 else len(set(Path(one).parents) & set(Path(other).parents))


class PartSources:
    """What lies beside a file comes first. Another part counts where a file has nothing of that kind beside it."""

    def __init__(self, db: Database, members: list[Member], list_directory: Lister) -> None:
        self._problems: dict[str, str] = {}
        self.is_postponed = self._has_faulty_list = False
        self._is_partial = any(member.state == "offline" for member in members)  # some sources are out of reach
        self._parts: dict[int, _Part] = {}
        for member in members:
            if member.state == "online":
                files = {file.name: file for file in facts.files_of(db, member) if not file.is_missing}
                self._add(member, files, list_directory)
        parts = self._parts.values()
        self._holders, self._json_holders = defaultdict[str, list[_Part]](list), defaultdict[str, list[_Part]](list)
        self._as_one: dict[str, str | None] = {}  # each file's record, were all parts in one directory
        if len(parts) > 1:
            for part in parts:
                for holders, names in ((self._holders, part.files), (self._json_holders, part.sidecars)):
                    for name in names:
                        holders[name].append(part)
            matched = match_sidecars([*self._holders, *self._json_holders])
            self._as_one = {name: _json_among(sidecars) for name, sidecars in matched.items()}
        self._taken = set(self._as_one.values())  # the records that have a file in some part
        self._albums = [name for name in self._json_holders if is_album_file(name)]
        self._listing_parts = [part for part in parts if part.details]
        self._jsons = {
            (part, name): found for part in parts for name in part.files if (found := self._json(part, name))
        }
        self._shots = self._shots_across_parts()

    def _add(self, member: Member, files: dict[str, Linked], list_directory: Lister) -> None:
        try:
            entries = list_directory(member.path, lambda names: set(filter(holds_facts, names))).sidecars
        except OSError:  # its next visit finds it changed
            self._is_partial = True
            return
        part = self._parts[member.id] = _Part(member.path, files)
        for entry in sorted(entries):
            if is_details_file(entry[0]):
                self._read_details(part, entry)
            elif not entry[4]:
                part.sidecars[entry[0]] = entry
        part.beside = match_sidecars([*files, *part.sidecars]) if part.sidecars else {}

    def _read_details(self, part: _Part, entry: Entry) -> None:
        path = Path(part.path, entry[0])
        try:
            if entry[4]:
                problem, self._is_partial = "it is only in the cloud; download it", True
            elif faults := part.details.read(path):
                problem = f"some of its facts were not read: {faults}; mend it"
            else:
                return
        except MediaError as error:
            problem = f"it was not read: {error}"
        except OSError as error:
            problem = f"it could not be opened: {error.strerror}; it will be tried again"
            self._is_partial = self.is_postponed = True
        self._problems[str(path)], self._has_faulty_list = f"{problem}. {_UNTIL_READ}", True

    def problems(self) -> dict[str, str]:
        return self._problems

    def changed_links(self, member: Member) -> list[Link]:
        part = self._parts.get(member.id)
        links = [self._link(part, file) for file in part.files.values()] if part else []
        return [link for link in links if link.stamp != link.file.stamp and not self._would_lose(link)]

    def _would_lose(self, link: Link) -> bool:
        """Whether the file has facts from a source that cannot be seen now. It keeps those."""
        if self._has_faulty_list and link.file.is_stated and link.file.is_trashed:
            return True
        if not self._is_partial:
            return False
        had = filter(os.path.isabs, json.loads(link.file.sidecars))
        reachable = {part.path for part in self._parts.values()}
        return (link.file.is_stated and not link.stated) or any(os.path.dirname(path) not in reachable for path in had)

    def _link(self, part: _Part, file: Linked) -> Link:
        beside = part.beside.get(file.name, ())
        found = [(part, name) for name in beside if name.lower().endswith(".xmp")]
        if record := self._jsons.get((part, file.name)):
            found += [record, *([(part, name) for name in beside if is_album_file(name)] or self._album(part))]
        stated = self._row(part, file.name) if self._listing_parts else None
        if shot := self._shots.get((part, file.name)):
            stated = replace(stated or Metadata(), asset=shot)
        names = [name if holder is part else os.path.join(holder.path, name) for holder, name in found]
        state = [(name, *holder.sidecars[own][1:]) for name, (holder, own) in zip(names, found, strict=True)]
        text = ascii([*state, stated] if stated else state)
        return Link(file, xxhash.xxh3_64_digest(text.encode()) if state or stated else None, names, stated)

    def _json(self, part: _Part, name: str) -> tuple[_Part, str] | None:
        """The file's Takeout record, and the part that holds it."""
        if (record := self._as_one.get(name)) and self._lacks_json(part, name):
            rivals = [other for other in self._holders[name] if other is not part and self._lacks_json(other, name)]
            holders = self._json_holders[record]
            if holder := self._choose(part, name, holders, rivals, lambda other: other.sidecars[record][1]):
                return holder, record
        own = record if record in part.sidecars else part.json_of(name)
        return (part, own) if own else None

    def _lacks_json(self, part: _Part, name: str) -> bool:
        """One part alone can mislead: `a.mov` seems to share `a.jpg.json`, while `a.mov.json` is in another."""
        beside = part.json_of(name)
        return self._as_one[name] not in part.sidecars and (not beside or beside in self._taken)

    def _choose(
        self, part: _Part, name: str, holders: list[_Part], rivals: list[_Part], says: Callable[[_Part], object]
    ) -> _Part | None:
        """Of the other parts that have facts under this file's name, the one that has its own.

        Two cameras or two accounts may have used one name. So facts that have their own file beside them are taken,
        the others go to the nearest file that lacks any, and where that leaves a doubt they go to none.
        """
        size = part.files[name].size

        def is_free(holder: _Part) -> bool:
            own = _closeness(part.path, holder.path)
            claims = [(_closeness(rival.path, holder.path), rival.files[name].size != size) for rival in rivals]
            return own >= 0 and name not in holder.files and all(claim <= (own, False) for claim in claims)

        free = list(filter(is_free, holders))
        nearest = max((_closeness(part.path, holder.path) for holder in free), default=0)
        best = [holder for holder in free if _closeness(part.path, holder.path) == nearest]
        return best[0] if best and all(says(each) == says(best[0]) for each in best) else None

    def _album(self, part: _Part) -> list[tuple[_Part, str]]:
        found = [(holder, name) for name in self._albums for holder in self._json_holders[name]]
        nearest = max(found, key=lambda each: _closeness(part.path, each[0].path), default=None)
        return [nearest] if nearest and _closeness(part.path, nearest[0].path) >= 0 else []

    def _shots_across_parts(self) -> dict[tuple[_Part, str], str]:
        """An edit or a clip shares its original's record. In another directory, only that can stack the two."""
        sharers = defaultdict(list)
        for (part, name), record in self._jsons.items():
            if kind_of(name) != "video" or part.files[name].size <= _LARGEST_CLIP:
                sharers[record, plain_stem(name)[0]].append((part, name))
        return {
            each: facts.SHARED_RECORD + digest(os.path.join(holder.path, record)).hex()
            for ((holder, record), _), files in sharers.items()
            if len({part for part, _ in files}) > 1
            for each in files
        }

    def _row(self, part: _Part, name: str) -> Metadata | None:
        """What Apple's lists say. In doubt about which row is the file's, one that hides it counts."""
        rows = self._rows(part, name)
        possible = rows or [row for other in self._listing_parts for row in self._possible_rows(other, name)]
        verdicts = {row.trashed for row in possible}
        if True in verdicts and (False in verdicts or (not rows and len(self._holders.get(name, ())) > 1)):
            self._problems[os.path.join(part.path, name)] = _IN_DOUBT
        return agreed(rows) if rows else Metadata(trashed=True) if True in verdicts else None

    def _rows(self, part: _Part, name: str) -> list[Metadata]:
        """The file's own, or for an edit or a clip that has none, those of its original."""
        if rows := part.details.of(name):
            return rows
        holders = [other for other in self._listing_parts if other.details.of(name)]
        rivals = [other for other in self._holders.get(name, ()) if other is not part and not other.details.of(name)]
        holder = self._choose(part, name, holders, rivals, lambda other: other.details.of(name))
        return holder.details.of(name) if holder else part.details.of_shot(name)

    def _possible_rows(self, holder: _Part, name: str) -> list[Metadata]:
        """For a file that has no row for sure: a namesake's that lacks its file, a second one, or its original's."""
        if rows := holder.details.of(name):
            return rows * (name not in holder.files)
        namesakes = holder.details.of(_SECOND_COPY.sub("", name))
        return namesakes * (len(namesakes) > 1) + holder.details.of_shot(name)
