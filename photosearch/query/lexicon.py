"""The names that a library knows, for the parser and the filters."""

import os
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

from photosearch.catalog import files, folders, full_text, names, tags
from photosearch.catalog.database import Database
from photosearch.query.known_names import Known, KnownNames
from photosearch.query.name_keys import forms, name_words
from photosearch.query.word_lists import is_everyday
from photosearch.user_text import fold


class Lexicon:
    def __init__(self, db: Database, cwd: Path, known: Callable[[], KnownNames] | None = None) -> None:
        """`known` can give lists of names that an earlier search has already read."""
        self.db, self.cwd, self._known = db, cwd, known
        # A query is read up to four times over.
        self.files_named = cache(self._files_named)

    @cached_property
    def known(self) -> KnownNames:
        return self._known() if self._known else KnownNames(self.db)

    def _files_named(self, words: tuple[str, ...]) -> list[Known]:
        """One entry if any title has all these words, and one if any file's name has."""
        return [
            Known(source, " ".join(words), words, is_whole=False)
            for source in ("title", "name")
            if full_text.with_words(self.db, source, [forms(word) for word in words], limit=1)
        ]

    def place(self, folded_name: str) -> str | None:
        """The name to show (`Munich` for `munchen`), if the library has photos there."""
        shown = [shown for _, shown in names.places_named(self.db, folded_name)]
        return min(shown, key=lambda name: (fold(name) != folded_name, name), default=None)

    def places_in_short(self, text: str) -> list[str]:
        """The towns whose names are this text with everyday words added: `Yosemite Valley` for `yosemite`."""
        words = name_words(text)
        if all(map(is_everyday, words)):
            return []
        longer = self.known.towns.having(words)
        return [town.name for town in longer if all(word in words or is_everyday(word) for word in town.words)]

    def people(self, text: str) -> list[str]:
        """The person of this name, or else all who have it in theirs."""
        everyone = self.known.people
        same = [name for name in everyone.names if name == text] or [n for n in everyone.names if fold(n) == fold(text)]
        words = name_words(text)
        if not (same or words):  # An is a name too
            return [name for name in everyone.names if fold(text) in fold(name).split()]
        return same or [person.name for person in everyone.having(words) if set(words) <= set(person.words)]

    def is_taught(self, tag: str) -> bool:
        return tags.is_taught(self.db, tag)

    def tag_names(self) -> list[str]:
        return tags.names(self.db)

    def saved(self) -> dict[str, str]:
        return names.saved_searches(self.db)

    def photos_named(self, text: str) -> list[int]:
        return full_text.named(self.db, text)

    def photos_in_folder(self, text: str) -> list[int]:
        return files.photos_in_directories(self.db, self.directories(text))

    def photos_containing(self, text: str) -> list[int]:
        return full_text.containing(self.db, text)

    def indexed(self, path: Path) -> bool:
        """Whether the library knows this file, so that `like:` works while its drive is unplugged."""
        file = files.find(self.db, path)
        return bool(file and file.photo_id)

    def cameras(self, text: str) -> list[int]:
        return [id for id, name in names.cameras(self.db).items() if fold(text) in fold(name)]

    def directories(self, text: str) -> list[int]:
        """For a path, the directories below it. For other text, those that have it in their path in the library."""
        known = folders.paths_by_id(self.db)
        if os.path.isabs(path := os.path.expanduser(text)) or Path(text).parts[:1] in ((), ("..",)) or text[:2] == "./":
            tops = {os.path.join(to(self.cwd / path), "") for to in (os.path.abspath, os.path.realpath)}
            starts = tuple(fold(top) for top in tops)
            return [id for id, directory in known if fold(os.path.join(directory, "")).startswith(starts)]
        wanted = fold(text).replace("/", os.sep)
        roots = [(os.path.join(root, ""), len(str(root.parent))) for root in folders.roots(self.db)]
        found = []
        for id, directory in known:
            directory = os.path.join(directory, "")
            start = 0 if os.sep in wanted else next((n for root, n in roots if directory.startswith(root)), 0)
            if wanted in fold(directory[start:]):
                found.append(id)
        return found
