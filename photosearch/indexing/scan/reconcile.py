"""The one routine that compares a path with the catalog. It deletes no photo."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from photosearch.catalog import facts, files, folders, forgotten, versions
from photosearch.catalog.database import Database
from photosearch.catalog.files import File, Stat, State
from photosearch.catalog.folders import Directory
from photosearch.indexing import edits
from photosearch.indexing.scan.access import refusal
from photosearch.indexing.scan.drives import Drives
from photosearch.indexing.scan.export_parts import family_of
from photosearch.indexing.scan.ignoring import IgnoreRules
from photosearch.indexing.scan.kept_out import KeptOut
from photosearch.indexing.scan.listing import Chooser, Entry, Listing, inode_of, list_directory, stat_of
from photosearch.indexing.scan.photos_library import Bundles
from photosearch.indexing.scan.stacks import restack
from photosearch.media.apple_photos import layout, opening
from photosearch.media.formats import kind_of
from photosearch.media.sidecars import stack_stem
from photosearch.settings import Settings, cache_dir
from photosearch.volumes import birth_ns


@dataclass
class Changes:
    """What happened during one run."""

    left: list[int | None] = field(default_factory=list)  # for each file that vanished, the photo that it held
    arrived: list[int] = field(default_factory=list)  # the same for each new file whose content was known
    stranded: list[int] = field(default_factory=list)  # the photos of a folder that is now empty or unplugged
    embedded: int = 0
    failed: int = 0


class _Stop(NamedTuple):
    """A directory to visit."""

    path: str
    real: str  # with its links resolved
    is_link: bool
    mount: str


class Reconciler:
    """One pass over any number of paths. `on_progress` hears how many files it has seen."""

    def __init__(self, db: Database, settings: Settings, changes: Changes, on_progress: Callable[[int], None]) -> None:
        self._db = db
        self._changes = changes
        self._on_progress = on_progress
        self._rules = IgnoreRules((*settings.default_ignore, *settings.ignore))
        self._roots = {str(root) for root in folders.roots(db)}
        self._drives = Drives(db)
        self.forgotten = KeptOut(db)
        self._own = {os.path.realpath(db.home), os.path.realpath(cache_dir())}
        self._kept_out = self._own.union(self.forgotten.paths)
        self._bundles = Bundles()
        self._swaps = 0
        self._seen = 0
        self._known: dict[str, Directory] = {}
        self._children: dict[str, list[Directory]] = {}

    def reconcile(self, paths: Iterable[Path], *, deep: bool) -> None:
        """Unless `deep`, it goes down only into directories that are new to the catalog."""
        paths = list(paths)
        for path in paths:
            self._drives.check_down_to(path)
        tops = {top for path in paths if (top := self._start_for(path))}
        if deep:
            tops |= {Path(root) for root in self._roots if any(Path(root).is_relative_to(top) for top in tops)}
            tops = {top for top in tops if str(top) in self._roots or tops.isdisjoint(top.parents)}
        for top in sorted(tops):
            if str(top) not in self._roots and not folders.is_online(self._db, top):
                continue  # the visit of one above has just found it ignored, or gone
            self._known, self._children = {}, defaultdict(list)
            self._load(top)
            mount = str(self._drives.mount_of(top).point)
            todo = [_Stop(str(top), os.path.realpath(top), os.path.islink(top), mount)]
            while todo:
                todo += self._visit(todo.pop(), deep)
        self._changes.stranded += self._drives.stranded
        released, self.forgotten.released, self._drives.stranded = self.forgotten.released, [], []
        if taken := [path for path in released if os.path.lexists(path)]:
            self._follow_forgotten()
            self.reconcile(taken, deep=False)
        if previews := self._bundles.take_outdated():
            self.reconcile(previews, deep=False)

    def listing(self, path: str, choose: Chooser | None = None) -> Listing:
        return list_directory(path, self._rules.inside(path), self._kept_out, choose)

    def _load(self, top: Path) -> None:
        """Reads what the catalog has at and below this path."""
        for path in [path for path in self._known if Path(path).is_relative_to(top)]:
            del self._known[path]
            self._children.pop(path, None)
        found = folders.directories(self._db, top)
        self._known |= found
        for directory in found.values():
            if directory.path != str(top):
                self._children[os.path.dirname(directory.path)].append(directory)
        if self._swaps != self._drives.swaps:
            self._swaps = self._drives.swaps
            self._follow_forgotten()

    def _follow_forgotten(self) -> None:
        self.forgotten.reload()
        self._kept_out = self._own.union(self.forgotten.paths)

    def _start_for(self, path: Path) -> Path | None:
        """The nearest scanned directory at or above this path. Starting there keeps the ignore rules in force."""
        if self._roots.isdisjoint(map(str, (path, *path.parents))):
            return None
        while str(path) not in self._roots and not (folders.is_online(self._db, path) and os.path.isdir(path)):
            path = path.parent
        return path

    def _visit(self, stop: _Stop, deep: bool) -> list[_Stop]:
        """Returns the directories to visit next."""
        path, real, is_link, mount = stop
        drive = self._drives.check(path, is_link=is_link)
        if self._swaps != self._drives.swaps:
            self._load(Path(path))
        known = self._known.get(path)
        mount = path if path in self._drives.mount_points else mount
        try:
            listing, spot = self._list(stop)
        except OSError as error:
            absent = isinstance(error, FileNotFoundError | NotADirectoryError)
            self._set_offline(path, None if absent else f"cannot open this folder: {refusal(error, real)}")
            return []
        if self._is_unplugged(path, known, listing):
            if known and known.state == "online":
                inside = folders.directories(self._db, Path(path)).values()
                self._changes.stranded += files.photos_in_directories(self._db, [each.id for each in inside])
            self._set_offline(path, None)
            return []
        if listing.has_no_media_mark and path not in self._roots:
            listing = Listing(ignored=1)
        self.forgotten.refresh(listing.kept_out)
        below = [
            _Stop(child, os.path.realpath(child) if link else os.path.join(real, os.path.basename(child)), link, mount)
            for child, link in listing.directories.items()
        ]
        for twice in filter(self._is_reached_otherwise, below):
            del listing.directories[twice.path]
            listing.ignored += 1
        now = "online", listing.signature(), mount, drive
        if not known or (known.state, known.signature, known.mount, known.drive) != now or known.inode is None:
            inode = inode_of(path)
            if self.forgotten.entries and self._finds_forgotten(path, known, inode, listing):
                if known:
                    self._vanished(known)
                return []
            with self._db.writing(durable=False):
                kept_out = forgotten.paths(self._db)  # `forget` may have run since this pass began
                if not self._is_wanted(Path(path), kept_out):
                    return []
                id = folders.mark_online(
                    self._db, path, listing.signature(), mount, inode, drive, is_link, listing.ignored
                )
                had_facts = self._compare(id, path, listing, kept_out)
                family = self._bundles.note_change(path, spot) if spot else family_of(path)
                facts.set_family(self._db, id, family, is_due=bool(family or listing.sidecars or had_facts))
                if known and known.inode != inode:
                    versions.remember_places(self._db, files.photos_in_directories(self._db, [id]))
        for child in self._below(path):
            if child.path not in listing.directories:
                self._vanished(child)
        self._seen += len(listing.media)
        self._on_progress(self._seen)
        return [
            child
            for child in below
            if child.path in listing.directories and child.path not in self._roots
            if deep or child.path not in self._known or self._known[child.path].state != "online"
        ]

    def _list(self, stop: _Stop) -> tuple[Listing, layout.Spot | None]:
        """Also says where the directory lies in a Photos library, if it does."""
        # A link may lead into a library, or from one to its originals on another drive.
        if not (spot := layout.locate(stop.real) or (layout.locate(stop.path) if stop.path != stop.real else None)):
            listing = self.listing(stop.path)
            if not (spot := layout.locate(stop.real, holds=list(map(os.path.basename, listing.directories)))):
                return listing, None
        listing = self.listing(stop.path, self._bundles.chooser(stop.path, spot))
        listing.is_empty &= not spot.parts and not os.listdir(stop.path)  # below its top, iCloud may have taken all
        if not spot.parts or stop.is_link or stop.path in self._roots:
            listing.elsewhere = opening.stamp(spot.bundle)
        return listing, spot

    def _finds_forgotten(self, path: str, known: Directory | None, inode: int, listing: Listing) -> bool:
        """Whether this directory is a forgotten one. If it is not, its forgotten files are taken off the listing."""
        stored = {file.name: file for file in files.in_directory(self._db, known.id)} if known else {}
        unchanged = {(file.name, *file.stat) for file in stored.values() if not file.missing}
        new = [Path(path, entry[0]) for entry in listing.media if entry[:4] not in unchanged and not entry[4]]
        is_new = not known or known.state == "gone" or known.inode not in (None, inode) or not self._holds_files(path)
        if is_new and path not in self._roots and self.forgotten.keeps_folder(Path(path), new):
            self._follow_forgotten()
            return True
        if names := {file.name for file in self.forgotten.keeps_files(new)}:
            self._follow_forgotten()
            listing.media = [entry for entry in listing.media if entry[0] not in names]
            listing.ignored += len(names)
        return False

    def _holds_files(self, path: str) -> bool:
        return folders.holds_files(self._db, Path(path), displaced=0)

    def _is_wanted(self, path: Path, forgotten: set[str]) -> bool:
        roots = set(folders.roots(self._db))
        return next(
            (above in roots for above in (path, *path.parents) if above in roots or str(above) in forgotten), False
        )

    def _is_unplugged(self, path: str, known: Directory | None, listing: Listing) -> bool:
        """A library folder or a link that has become empty counts as offline, even on the same drive."""
        return bool(known and listing.is_empty and (path in self._roots or known.is_link) and self._holds_files(path))

    def _is_reached_otherwise(self, stop: _Stop) -> bool:
        """Whether links have led to something that is scanned anyway, or kept out, or round in a circle."""
        if stop.path in self._roots or stop.real == stop.path:
            return False
        if not stop.is_link:
            return stop.real in self._roots or stop.real in self._kept_out
        target = Path(stop.real)
        way = [Path(os.path.realpath(above)) for above in Path(stop.path).parents]
        starts = [real for above, real in zip(Path(stop.path).parents, way, strict=True) if os.path.islink(above)]
        return (
            any(above.is_relative_to(target) for above in way)
            or any(target.is_relative_to(scanned) for scanned in (*map(Path, self._roots), *starts))
            or not self._kept_out.isdisjoint(map(str, (target, *target.parents)))
        )

    def _below(self, path: str) -> list[Directory]:
        """The known directories directly below, but for other library folders, which get a visit of their own."""
        return [d for d in self._children.get(path, ()) if d.path not in self._roots]

    def _set_offline(self, path: str, problem: str | None) -> None:
        todo, changed = self._below(path), []
        known = self._known.get(path)
        if not known or (known.state, known.problem) != ("offline", problem):
            changed.append((path, problem))
        while todo:
            directory = todo.pop()
            todo += self._below(directory.path)
            if directory.state == "online":
                changed.append((directory.path, None))
        if changed:
            with self._db.writing(durable=False):
                for each in changed:
                    folders.mark_offline(self._db, *each)

    def _vanished(self, top: Directory) -> None:
        todo, gone = [top], []
        while todo:
            directory = todo.pop()
            if directory.state == "gone":
                continue
            unmounted = directory.mount == directory.path and not os.path.lexists(directory.path)
            dangling = directory.is_link and os.path.islink(directory.path) and not os.path.exists(directory.path)
            if unmounted or dangling:
                self._set_offline(directory.path, None)
            else:
                gone.append(directory.id)
                if spot := layout.locate(directory.path):
                    self._bundles.note_change(directory.path, spot)
                todo += self._below(directory.path)
        for directory_id in reversed(gone):  # parents last, so that a killed scan finds the rest again
            with self._db.writing(durable=False):
                restack(self._db, self._lose(files.in_directory(self._db, directory_id)))
                folders.mark_gone(self._db, directory_id)

    def _lose(self, lost: Iterable[File]) -> list[int | None]:
        lost = [file for file in lost if not file.missing]
        if ignored := {file.id for file in lost if file.state == "trashed" and not file.photo_id}:
            files.delete(self._db, ignored)  # nobody misses those
            lost = [file for file in lost if file.id not in ignored]
        files.mark_missing(self._db, [file.id for file in lost])
        self._changes.left += [file.photo_id for file in lost]
        return [file.photo_id for file in lost]

    def _compare(self, directory_id: int, path: str, listing: Listing, forgotten: set[str]) -> bool:
        """Returns whether any file here has had sidecars, or other facts from outside itself."""
        stored = {file.name: file for file in files.in_directory(self._db, directory_id)}
        had_facts = any(file.sidecar_stamp for file in stored.values())
        touched: list[int | None] = []
        moved_here, returned = [], []
        for entry in listing.media:
            name = entry[0]
            if os.path.join(path, name) in forgotten:
                continue
            old = stored.pop(name, None)
            if old and old.stem != os.fsencode(stem := stack_stem(name)[0]):  # an earlier release knew fewer endings
                files.set_stem(self._db, old.id, stem)
                touched.append(old.photo_id)
            if not old or old.missing or old.stat != entry[1:4] or (old.state == "cloud") != entry[4]:
                file_id, photo_id = self._record(directory_id, path, entry, old)
                touched += [photo_id, old.photo_id if old else None]
                moved_here += [file_id] if photo_id and not old else []
                returned += [file_id] if old and old.missing and old.stated else []
        restack(self._db, touched + self._lose(stored.values()))
        if moved_here:
            edits.follow_places(self._db, moved_here)
        if returned:
            edits.follow_assets(self._db, returned)
        return had_facts

    def _record(self, directory_id: int, path: str, entry: Entry, old: File | None) -> tuple[int, int | None]:
        name, stat, in_cloud = entry[0], Stat(*entry[1:4]), entry[4]
        inode = inode_of(os.path.join(path, name))
        state: State = "cloud" if in_cloud else "pending"
        photo_id = old.photo_id if old else None
        if old and not in_cloud and (old.stat, old.inode, old.state) == (stat, inode, "indexed"):
            state = "indexed"  # it was missing, and is back
        elif inode and not old and not in_cloud and (renamed := self._renamed(Path(path, name), inode, stat)):
            state, photo_id = "indexed", renamed
            self._changes.arrived.append(renamed)
        return files.put(self._db, directory_id, name, stack_stem(name)[0], stat, inode, state, photo_id), photo_id

    def _renamed(self, path: Path, inode: int, stat: Stat) -> int | None:
        """The photo in this file, if the file was read before under another path. A new file can reuse an inode."""
        for known in files.read_before(self._db, inode, stat):
            if known.displaced and not self._drives.mount_of(path).keeps_inodes:
                continue
            if known.stat == stat:  # renaming a folder leaves the ctime of its files as it is
                return known.photo_id
            if known.name == path.name and folders.inode(self._db, known.directory) in (None, inode_of(path.parent)):
                continue  # the file itself has not moved, so it was written to
            # Renaming a file changes its ctime, but it was born before it was last seen. A video is cheap to check.
            can_tell = kind_of(path.name) != "video" and self._drives.mount_of(path).keeps_inodes
            if can_tell and (status := stat_of(path)) and 0 < birth_ns(path, status) <= known.stat.ctime_ns:
                return known.photo_id
        return None
