"""Keeps what was forgotten out of the library, wherever it is renamed, moved or copied to.

A forgotten path has *marks*: hashes by which its files are recognised, though they say nothing about a photo. A scan
asks here before it records anything new. What is recognised becomes a forgotten path itself, so `status` lists it and
`index` can let it in.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal

from photosearch import volumes
from photosearch.catalog import files, folders, forgotten
from photosearch.catalog.database import Database, digest
from photosearch.catalog.files import Stat
from photosearch.catalog.forgotten import Entry, Mark
from photosearch.indexing.scan.listing import Found, files_below, inode_of, stat_of
from photosearch.media.digest import key_of

_SAMPLE = 50  # so many files of a folder are looked at to see whether it may be a forgotten one


class KeptOut:
    """The forgotten paths, for one scan or command."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.recognised: list[Path] = []
        self.released: list[Path] = []  # paths that are no longer kept out, and where something else may lie
        self.reload()

    @cached_property
    def _mounts(self) -> Sequence[volumes.Mount]:
        return volumes.mount_table()

    def reload(self) -> None:
        self.entries = {entry.id: entry for entry in forgotten.entries(self._db)}
        self.paths = {str(entry.path): entry for entry in self.entries.values() if not entry.displaced}
        self._by_name = defaultdict(list)
        for entry in self.paths.values():
            self._by_name[entry.path.name].append(entry)
        self._passed_over = {*self.paths, *map(str, folders.roots(self._db))}

    # Marking

    def contents(self, path: Path) -> list[Found]:
        """The files at or below this path, but not those of other forgotten paths or of library folders inside it."""
        return list(files_below(path, self._passed_over))

    def mark(self, contents: Mapping[int, tuple[Path, Sequence[Found]]], *, is_first: bool) -> None:
        """Stores hashes that identify each entry's files, except for a folder's files that have a content hash."""
        db, keyed = self._db, defaultdict[int, set[int]](set)
        for id, mark in forgotten.marks_of_size(db, {s.st_size for _, found in contents.values() for _, s in found}):
            keyed[id] |= {mark.size} if mark.kind == "content" else set()
        sizes = {s.st_size for id, (_, found) in contents.items() for _, s in found if s.st_size not in keyed[id]}
        # A link shares its inode, and a copy its name and mtime, with a file that may still be wanted.
        in_library = files.sizes_and_times(db, sizes) if sizes else set()
        for id, (path, found) in contents.items():
            status, is_folder = stat_of(path), os.path.isdir(path)
            marks = self._folder_marks(path) if is_folder else []
            for file, each in found:
                if not (is_folder and each.st_size in keyed[id]):
                    is_wanted = (each.st_size, each.st_mtime_ns) in in_library
                    kind: Literal["file", "inode"] = "inode" if is_folder and not is_first else "file"
                    marks += [_inode_mark(kind, each)] * (each.st_nlink == 1 and not file.is_symlink())
                    marks += [_name_mark(file, each)] * (not is_wanted)
            forgotten.add_marks(db, id, marks)
            forgotten.note_marked(db, id, is_folder if status else None, status.st_mtime_ns if status else 0)

    def refresh(self, paths: Iterable[str]) -> None:
        """Marks these forgotten paths again if they have changed, so that they are known by what they hold now."""
        changed = []
        for entry in filter(None, map(self.paths.get, paths)):
            status = stat_of(entry.path)
            if entry.marked_mtime_ns is None or (status and status.st_mtime_ns != entry.marked_mtime_ns):
                changed.append(entry)
        if not (changed := [entry for entry in changed if self._is_at_its_path(entry) is not False]):
            return
        contents = {entry.id: (entry.path, self.contents(entry.path)) for entry in changed}
        with self._db.writing():
            still_out = forgotten.paths(self._db)
            for entry in changed:
                if str(entry.path) not in still_out:
                    del contents[entry.id]
                elif entry.marked_mtime_ns and self._is_library_file(entry.path):
                    forgotten.release(self._db, entry.id)
                    self.released.append(entry.path)
                    del contents[entry.id]
            self.mark(contents, is_first=not any(entry.marked_mtime_ns for entry in changed))
        self.reload()

    def _is_library_file(self, path: Path) -> bool:
        """Whether this is an indexed file, though perhaps under a new path."""
        status = stat_of(path)
        return bool(status and files.read_before(self._db, inode_of(path), Stat(status.st_size, status.st_mtime_ns, 0)))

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
            likeness = _inode_mark("file", status), _inode_mark("inode", status), _name_mark(path, status)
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
        kept, paths = {}, list(paths)
        for path, marks in self.matches([(path, status) for path in paths if (status := stat_of(path))]).items():
            for entry, mark in sorted(marks, key=lambda each: os.path.lexists(each[0].path)):
                has_left = not entry.is_folder and (entry.displaced or not os.path.lexists(entry.path))
                if mark.kind in ("content", "file") or has_left:
                    kept[path] = entry, has_left and not entry.displaced
                    break
        kept |= {path: moved for path in paths if path not in kept and (moved := self._moved_along(path))}
        if kept:
            self._keep(kept, is_folder=False)
        return set(kept)

    def keeps_folder(self, path: Path, direct: Iterable[Path]) -> bool:
        """Whether this new folder, with these files directly in it, is a forgotten one. It becomes a forgotten path."""
        if found := self._moved_along(path) or self._as_folder(path, direct):
            self._keep({path: found}, is_folder=True)
        return bool(found)

    def _moved_along(self, path: Path) -> tuple[Entry, bool] | None:
        """The forgotten entry that is at `path` now because a parent folder was moved, as its other files show."""
        for entry in self._by_name.get(path.name, ()):
            for old, new in zip(entry.path.parents, path.parents, strict=False):
                if os.path.lexists(old):
                    break
                if sample := files.under_path(self._db, old, _SAMPLE):
                    now = [(file, stat_of(new / file.path.relative_to(old))) for file in sample]
                    if 2 * sum(bool(status and status.st_size == file.stat.size) for file, status in now) > len(now):
                        # It may be a copy of an unplugged drive. Without marks, only the old path guards that one.
                        return entry, bool(entry.marked_mtime_ns)
                if sample or old.name != new.name:
                    break
        return None

    def _as_folder(self, path: Path, direct: Iterable[Path], *, is_given: bool = False) -> tuple[Entry, bool] | None:
        """The forgotten folder that this is, or is a copy of, and whether that has moved here.

        A folder that only has some forgotten photos in it is not one, so that its other photos are still indexed.
        """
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
        inside = list(files_below(path))
        hits = Counter(key for marks in self.matches(inside).values() for key in {(e.id, m.kind) for e, m in marks})
        for entry in sorted(suspects, key=lambda each: each.id not in by_inode):
            has_its_name, is_gone = entry.path.name == path.name, not os.path.lexists(entry.path)
            alike = hits[entry.id, "content"] + max(hits[entry.id, "file"], is_gone * hits[entry.id, "name"])
            if entry.id in by_inode and (has_its_name or alike or hits[entry.id, "inode"]):
                return entry, entry.path == path or not self._is_at_its_path(entry)
            if not has_its_name and any(entry.path.name in file.relative_to(path).parts for file, _ in inside):
                continue  # it only holds that folder
            is_copy = alike == len(inside) > 0 and (has_its_name or is_given)
            has_moved = is_gone and 2 * alike > len(inside) and (has_its_name or alike > 1)
            if is_copy or (has_moved and not any(self._is_library_file(file) for file, _ in inside)):
                return entry, has_its_name and is_gone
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
            is_new = not folders.is_online(db, path) or any(each.path == path for each in self.entries.values())
            found = is_new and self._as_folder(path, (file for file, _ in files_below(path)), is_given=True)
            if not found:
                return
            if found[1] or found[0].path == path:
                self._keep({path: (found[0], True)}, is_folder=True)  # so that the entries inside it move along
                entry = found[0]
        if entry:
            # Another card may be at that path now, and the forgotten one must then stay out.
            first = list(islice(files_below(path), _SAMPLE))
            is_other = entry.is_folder and first and not self._is_at_its_path(entry) and not self.matches(first)
            with db.writing():
                (forgotten.release if is_other else forgotten.delete)(db, entry.id)
            self.reload()
        if marks := [mark for each in self.matches(self.contents(path)).values() for _, mark in each]:
            with db.writing():
                forgotten.unmark(db, marks)


def _inode_mark(kind: Literal["file", "inode"], status: os.stat_result) -> Mark:
    return Mark(kind, status.st_size, digest(status.st_ino, status.st_mtime_ns))


def _name_mark(path: Path, status: os.stat_result) -> Mark:
    return Mark("name", status.st_size, digest(path.name, status.st_mtime_ns // (2 * 10**9)))  # FAT's precision
