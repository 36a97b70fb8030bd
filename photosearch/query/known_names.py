"""Finds the library's people, tags, folders, albums, places and cameras by the words in their names."""

import os
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import Literal, NamedTuple

from photosearch.catalog import albums, files, folders, names, people, tags
from photosearch.catalog.database import Database
from photosearch.query.name_keys import key, plain, spellings, subjects
from photosearch.user_text import fold

Source = Literal["person", "tag", "folder", "album", "place", "camera", "title", "name"]  # each is a filter's name too
_MOST_REMEMBERED = 256
_MARKS = re.compile("[\u0300-\u036f'’]")
_CAMERA_FOLDER = re.compile(r"\d{3}[A-Z_]{5}")  # 100APPLE and 101CANON hold neither apples nor canons


class Known(NamedTuple):
    """A name that has all the words that were looked for."""

    source: Source
    name: str
    words: Sequence[str]  # of the whole name
    is_whole: bool  # it has no other words, dates and numbers aside


class NameList:
    """Most searches need few of the names, so a name is split into words only once a substring search has found it."""

    def __init__(self, source: Source, listed: Iterable[str]) -> None:
        self._source, self.names = source, list(dict.fromkeys(listed))
        text = "\0".join([*self.names, ""])
        text = text.lower() if text.isascii() else unicodedata.normalize("NFKD", text).casefold()
        self._text = plain(_MARKS.sub("", text))
        self._spellings = cache(self._spelled)

    @cached_property
    def chinese_words(self) -> set[str]:
        return set(re.findall("[一-鿿]{2,}", self._text))

    def _spelled(self, number: int) -> list[tuple[tuple[str, ...], set[str]]]:
        return [(words, set(map(key, words))) for words in spellings(self.names[number])]

    def having(self, words: Sequence[str]) -> list[Known]:
        wanted, found = set(map(key, words)), []
        # Without a final `y`, so that `party` finds `parties`; taken apart like the text, which matters for Korean.
        stem = max(map(key, subjects(words)), key=lambda stem: (not stem.isdecimal(), len(stem)), default="")
        stem = unicodedata.normalize("NFKD", stem.removesuffix("y"))
        number = end = 0
        while stem and (at := self._text.find(stem, end)) >= 0:
            number += self._text.count("\0", end, at)
            end = self._text.index("\0", at)
            for own, keys in self._spellings(number):
                if wanted <= keys:
                    found.append(Known(self._source, self.names[number], own, wanted >= set(map(key, subjects(own)))))
                    break
        return found


class KnownNames:
    """Each list is read when first needed, and is right until the library changes."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.having = lru_cache(_MOST_REMEMBERED)(self._having)
        self.below = lru_cache(_MOST_REMEMBERED)(self._below)

    def _having(self, words: tuple[str, ...]) -> list[Known]:
        """The people, tags, folders, albums and cameras that have all these words in their names."""
        lists = self.people, self.tags, self.albums, self.cameras
        found = [each for names in lists for each in names.having(words)]
        # Phones keep their pictures in `Camera` or `Camera Roll`.
        return found if words == ("camera",) else found + self._telling(self.folders.having(words))

    @cached_property
    def people(self) -> NameList:
        return NameList("person", people.names(self._db))

    @cached_property
    def tags(self) -> NameList:
        return NameList("tag", tags.given_names(self._db))

    @cached_property
    def albums(self) -> NameList:
        return NameList("album", albums.names(self._db))

    @cached_property
    def towns(self) -> NameList:
        return NameList("place", (label.partition(", ")[0] for label in names.place_labels(self._db).values()))

    @cached_property
    def cameras(self) -> NameList:
        # `apple photos` asks for fruit.
        return NameList("camera", (name.removeprefix("Apple ") for name in names.cameras(self._db).values()))

    @cached_property
    def folders(self) -> NameList:
        return NameList("folder", self._by_name)

    @cached_property
    def _directories(self) -> tuple[list[str], list[int]]:
        """Their paths, sorted, and their ids."""
        rows = sorted((path, id) for id, path in folders.paths_by_id(self._db))
        return [path for path, _ in rows], [id for _, id in rows]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._directories[0]:
            found.setdefault(path.rpartition(os.sep)[2], []).append(path)
        return found

    @cached_property
    def _file_count(self) -> int:
        return files.count(self._db)

    @cached_property
    def _file_counts(self) -> dict[int, int]:
        return files.counts(self._db)

    def folder_choices(self) -> list[str]:
        """Their names, at any depth. Where `folder:` would take a name for a path, as it does `~`, its whole path."""
        named = sorted(self._by_name.items(), key=lambda each: each[0].casefold())
        return [each for name, paths in named for each in (paths if name[:1] in "~." or not fold(name) else [name])]

    def _below(self, folder_names: tuple[str, ...]) -> frozenset[int]:
        """The ids of the directories of these names, and of all below them."""
        paths, ids = self._directories
        found: set[int] = set()
        for top in (path for name in folder_names for path in self._by_name[name]):
            for low, high in ((top, top + "\0"), (top + os.sep, top + chr(ord(os.sep) + 1))):
                found.update(ids[bisect_left(paths, low) : bisect_left(paths, high)])
        return frozenset(found)

    def _telling(self, found: list[Known]) -> list[Known]:
        """Those of these folders that set photos apart. One that holds most of them, as `Pictures` may, does not."""

        def count(folders: Iterable[Known]) -> int:
            return sum(self._file_counts.get(id, 0) for id in self.below(tuple(each.name for each in folders)))

        found = [each for each in found if not _CAMERA_FOLDER.fullmatch(each.name)]
        held = files.count(self._db, self.below(tuple(each.name for each in found))) if found else 0
        if held and 2 * held > self._file_count:
            found = [each for each in found if 2 * count([each]) <= self._file_count]
            held = count(found)
        return found if held and 2 * held <= self._file_count else []
