"""Keeps what was forgotten out of the library, wherever it is renamed, moved or copied to.

A forgotten path has *marks*: hashes by which its files are recognised, though they say nothing about a photo. A scan
asks here before it records anything new. What is recognised becomes a forgotten path itself, so `status` lists it and
`index` can let it in.
"""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from photosearch import volumes
from photosearch.catalog import files, folders, forgotten
from photosearch.catalog.database import Database, digest
from photosearch.catalog.forgotten import Entry, Mark
from photosearch.indexing.scan.listing import Found, files_below, stat_of
from photosearch.media.digest import key_of

_SAMPLE = 50  # files of a folder that decide whether it is a forgotten one


class KeptOut:
    """The forgotten paths, for one scan or command."""

    def __init__(self, db: Database, mounts: Sequence[volumes.Mount]) -> None:
        self._db, self._mounts = db, mounts
        self.recognised: list[Path] = []
        self.released: list[Path] = []  # paths that a forgotten folder has left, and where something else may lie
        self.reload()

    def reload(self) -> None:
        self.entries = {entry.id: entry for entry in forgotten.entries(self._db)}
        self.paths = {str(entry.path): entry for entry in self.entries.values() if not entry.displaced}

    # Marking

    def contents(self, path: Path) -> list[Found]:
        """The files at or below this path, but not those of other forgotten paths or of library folders inside it."""
        return list(files_below(path, {*self.paths, *map(str, folders.roots(self._db))}))

    def mark(self, entry_id: int, path: Path, found: Sequence[Found]) -> None:
        """Adds marks for the files that are there. Those whose content has a mark need no other in a folder."""
        db, status = self._db, stat_of(path)
        is_folder, sizes = os.path.isdir(path), {each.st_size for _, each in found}
        keyed = {m.size for id, m in forgotten.marks_of_size(db, sizes) if id == entry_id and m.kind == "content"}
        unkeyed = [(file, each) for file, each in found if not (is_folder and each.st_size in keyed)]
        # A link shares its inode, and a copy its name and mtime, with a file that may still be wanted.
        in_library = files.sizes_and_times(db, sizes - keyed) if sizes - keyed else set()
        marks = [_inode_mark(each) for file, each in unkeyed if each.st_nlink == 1 and not file.is_symlink()]
        marks += [
            _name_mark(file, each) for file, each in unkeyed if (each.st_size, each.st_mtime_ns) not in in_library
        ]
        forgotten.add_marks(db, entry_id, marks + (self._folder_marks(path) if is_folder else []))
        forgotten.note_marked(db, entry_id, is_folder if status else None, status.st_mtime_ns if status else 0)

    def refresh(self, paths: Iterable[str]) -> None:
        """Marks these forgotten paths again if they have changed, so that they are known by what they hold now."""
        for entry in filter(None, map(self.paths.get, paths)):
            status = stat_of(entry.path)
            has_changed = status and status.st_mtime_ns != entry.marked_mtime_ns
            if entry.marked_mtime_ns is None or (has_changed and self._is_at_its_path(entry) is not False):
                found = self.contents(entry.path)
                with self._db.writing():
                    if str(entry.path) in forgotten.paths(self._db):
                        self.mark(entry.id, entry.path, found)
                self.reload()

    def _is_at_its_path(self, entry: Entry) -> bool | None:
        """Whether the folder at the entry's path is the very one that was forgotten. None if it has no such mark."""
        known = {mark for id, mark in forgotten.marks_of_size(self._db, [0]) if id == entry.id}
        return not known.isdisjoint(self._folder_marks(entry.path)) if known and entry.is_folder else None

    def _folder_marks(self, path: Path) -> list[Mark]:
        with suppress(OSError):
            if (identity := volumes.identity(path, self._mounts)).keeps_inodes and not path.is_symlink():
                return [Mark("inode", 0, digest(identity.text))]
        return []

    # Recognising

    def matches(self, found: Sequence[Found]) -> dict[Path, list[tuple[Entry, Mark]]]:
        """The marks that each of these files has. A file is read only if a forgotten photo has exactly its size."""
        owners: dict[Mark, list[Entry]] = defaultdict(list)
        keyed: dict[int, set[int]] = defaultdict(set)  # by size, the entries that know the content of such a file
        for entry_id, mark in forgotten.marks_of_size(self._db, {status.st_size for _, status in found}):
            if entry := self.entries.get(entry_id):
                owners[mark].append(entry)
                keyed[mark.size] |= {entry_id} if mark.kind == "content" else set()
        matched = {}
        for path, status in found:
            # Where the content is known it alone decides, since a new file can reuse an inode.
            likeness = _inode_mark(status), _name_mark(path, status)
            own = [(e, mark) for mark in likeness for e in owners.get(mark, ()) if e.id not in keyed[mark.size]]
            if keyed.get(status.st_size):
                with suppress(OSError):
                    mark = Mark("content", status.st_size, key_of(path))
                    own += [(entry, mark) for entry in owners.get(mark, ())]
            if own:
                matched[path] = own
        return matched

    def keeps_files(self, paths: Iterable[Path]) -> set[Path]:
        """Which of these new or changed files are forgotten ones. They become forgotten paths."""
        kept = {}
        for path, marks in self.matches([(path, status) for path in paths if (status := stat_of(path))]).items():
            for entry, mark in sorted(marks, key=lambda each: os.path.lexists(each[0].path)):
                has_left = not entry.is_folder and not os.path.lexists(entry.path)
                # A file that was never indexed may leave a forgotten folder: a new download is moved to the photos.
                if mark.kind == "content" or (not entry.is_folder and (mark.kind == "inode" or has_left)):
                    kept[path] = entry, has_left
                    break
        if kept:
            self._keep(kept, is_folder=False)
        return set(kept)

    def keeps_folder(self, path: Path, direct: Iterable[Path]) -> bool:
        """Whether this new folder, with these files directly in it, is a forgotten one. It becomes a forgotten path."""
        if found := self._as_folder(path, direct, fewest=2):
            self._keep({path: found}, is_folder=True)
        return bool(found)

    def _as_folder(self, path: Path, direct: Iterable[Path], fewest: int) -> tuple[Entry, bool] | None:
        """The forgotten folder that this is, or is a copy or a part of, and whether that has moved here."""
        candidates = [entry for entry in self.entries.values() if entry.is_folder]
        if not candidates:
            return None
        own_marks = self._folder_marks(path)
        by_inode = {id for id, mark in forgotten.marks_of_size(self._db, [0]) if mark in own_marks}
        first = [(file, status) for file in islice(direct, _SAMPLE) if (status := stat_of(file))]
        by_content = {entry.id for marks in self.matches(first).values() for entry, _ in marks}
        suspects = [each for each in candidates if each.id in by_inode | by_content or each.path.name == path.name]
        if not suspects:
            return None
        sample = list(islice(files_below(path), _SAMPLE))
        hits = Counter(key for marks in self.matches(sample).values() for key in {(e.id, m.kind) for e, m in marks})
        for entry in sorted(suspects, key=lambda each: each.id not in by_inode):
            has_its_name = entry.path.name == path.name
            if entry.id in by_inode and (has_its_name or hits[entry.id, "content"] or hits[entry.id, "inode"]):
                return entry, entry.path == path or not self._is_at_its_path(entry)
            has_moved = has_its_name and not os.path.lexists(entry.path)
            alike = hits[entry.id, "content"] + has_moved * hits[entry.id, "name"]
            if 2 * alike > len(sample) and (has_its_name or alike >= fewest):
                return entry, has_moved
        return None

    def _keep(self, found: dict[Path, tuple[Entry, bool]], is_folder: bool) -> None:
        db, moved = self._db, set[int]()
        with db.writing():
            current = {entry.id for entry in forgotten.entries(db)}
            for path, (entry, has_moved) in found.items():
                if has_moved and entry.id not in moved:
                    forgotten.move(db, entry, path)
                    moved.add(entry.id)
                    self.released.append(entry.path)
                elif entry.id in current:
                    forgotten.find_or_add(db, path, is_folder, origin_id=entry.origin_id or entry.id)
        self.recognised += found
        self.reload()

    # Letting in

    def let_in(self, path: Path) -> None:
        """For a path that was given to `index`: if it is forgotten, or is recognised as such, it is wanted again."""
        db = self._db
        entry, is_inside = self.paths.get(str(path)), not self.paths.keys().isdisjoint(map(str, path.parents))
        if not entry and not is_inside and os.path.isdir(path):
            direct = (file for file, _ in files_below(path) if file.parent == path)
            found = None if folders.is_online(db, path) else self._as_folder(path, direct, fewest=1)
            if not found:
                return
            if found[1]:
                self._keep({path: found}, is_folder=True)  # so that the entries inside it move along
                entry = found[0]
        if entry:
            with db.writing():
                forgotten.delete(db, entry.id)
            self.reload()
        if marks := [mark for each in self.matches(self.contents(path)).values() for _, mark in each]:
            with db.writing():
                forgotten.unmark(db, marks)


def _inode_mark(status: os.stat_result) -> Mark:
    return Mark("inode", status.st_size, digest(status.st_ino, status.st_mtime_ns))


def _name_mark(path: Path, status: os.stat_result) -> Mark:
    return Mark("name", status.st_size, digest(path.name, status.st_mtime_ns // (2 * 10**9)))  # FAT's precision
