"""The names that a library knows, for the parser and the filters."""

import os
from pathlib import Path

from photosearch.catalog import files, folders, full_text, names, tags
from photosearch.catalog.database import Database
from photosearch.user_text import fold


class Lexicon:
    def __init__(self, db: Database, cwd: Path) -> None:
        self.db, self.cwd = db, cwd

    def place(self, folded_name: str) -> str | None:
        """The name to show (`Munich` for `munchen`), if the library has photos there."""
        shown = [shown for _, shown in names.places_named(self.db, folded_name)]
        return min(shown, key=lambda name: (fold(name) != folded_name, name), default=None)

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
