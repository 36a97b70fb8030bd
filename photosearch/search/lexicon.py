"""The names that a library knows, for the parser and the filters."""

from __future__ import annotations

import os
from pathlib import Path

from photosearch.catalog import files, folders, names, tags, words
from photosearch.catalog.database import Database
from photosearch.folding import fold
from photosearch.search.query import Field


class LibraryLexicon:
    def __init__(self, db: Database, cwd: Path) -> None:
        self._db, self.cwd = db, cwd

    def place(self, folded_name: str) -> str | None:
        shown = [shown for _, shown in names.places_named(self._db, folded_name)]
        return min(shown, key=lambda name: (fold(name) != folded_name, name), default=None)

    def tag_names(self) -> list[str]:
        return tags.names(self._db)

    def saved(self) -> dict[str, str]:
        return names.saved_searches(self._db)

    def has(self, field: Field, folded_text: str) -> bool:
        if field == "camera":
            return bool(self.cameras(folded_text))
        if field == "folder":
            return bool(self.directories(folded_text))
        return bool((words.named if field == "name" else words.containing)(self._db, folded_text))

    def indexed(self, path: Path) -> bool:
        file = files.find(self._db, path)
        return bool(file and file.photo_id)

    def cameras(self, text: str) -> list[int]:
        return [id for id, name in names.cameras(self._db).items() if fold(text) in fold(name)]

    def directories(self, text: str) -> list[int]:
        """Those below a path or, for other text, those that hold it in their path from the library folder on."""
        known = folders.paths_by_id(self._db)
        if os.path.isabs(path := os.path.expanduser(text)) or Path(text).parts[:1] in ((), ("..",)) or text[:2] == "./":
            tops = {os.path.join(to(self.cwd / path), "") for to in (os.path.abspath, os.path.realpath)}
            starts = tuple(fold(top) for top in tops)
            return [id for id, directory in known if fold(os.path.join(directory, "")).startswith(starts)]
        wanted = fold(text).replace("/", os.sep)
        roots = [(os.path.join(root, ""), len(str(root.parent))) for root in folders.roots(self._db)]
        found = []
        for id, directory in known:
            directory = os.path.join(directory, "")
            start = 0 if os.sep in wanted else next((n for root, n in roots if directory.startswith(root)), 0)
            if wanted in fold(directory[start:]):
                found.append(id)
        return found
