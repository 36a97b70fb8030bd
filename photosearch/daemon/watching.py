"""Keeps each folder watched, or else polled. Each drive has its own thread, so one that hangs holds up no other."""

import errno
import logging
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch

from photosearch.daemon.events import WANTED, Ignored, Listener, pause_for
from photosearch.daemon.hints import Hints
from photosearch.daemon.log import explained, log
from photosearch.media.apple_photos import opening
from photosearch.volumes import Mount, mounts_above


@dataclass(frozen=True)
class Tree:
    """A folder to keep fresh. When any of this changes, it is watched and scanned anew."""

    path: str  # as the catalog knows it
    mount: Mount
    inner: tuple[Mount, ...] = ()  # the local drives mounted below it
    bundle: Path | None = None  # if so, only the database of this Photos library is followed


def trees(
    roots: Iterable[Path], links: Iterable[Path], table: Sequence[Mount], bundles: Iterable[tuple[str, Path]] = ()
) -> set[Tree]:
    """The library's folders, the linked directories in them, and the network mounts below both.

    `bundles` has each Photos library, after the directory whose scan reads its database.
    """
    places = {root: root for root in roots}
    for link in links:
        if not _mount_of(link.parent, table).is_remote:
            with suppress(OSError):  # `realpath` would touch the target
                places[link] = Path(os.path.normpath(link.parent / os.readlink(link)))
    found = {Tree(path, _mount_of(bundle, table), bundle=bundle) for path, bundle in bundles}
    found = {tree for tree in found if not tree.mount.is_remote}
    for path, place in places.items():
        mount = _mount_of(place, table)
        below = [] if mount.is_remote else [each for each in table if place in each.point.parents]
        found.add(Tree(str(path), mount, tuple(each for each in below if not each.is_remote)))
        shares = (_mount_of(each.point, table) for each in below if each.is_remote)
        found |= {
            Tree(str(path / share.point.relative_to(place)), share) for share in shares if place in share.point.parents
        }
    return found


def _mount_of(path: Path, table: Sequence[Mount]) -> Mount:
    above = mounts_above(path, table)
    # An idle share gets unmounted. If that counted as a change, the scan would mount it again, for ever.
    return next((each for each in above if each.type == "autofs" and above[-1].is_remote), above[-1])


def possible_returns(offline: Iterable[Path], table: Sequence[Mount]) -> set[tuple[Path, Mount]]:
    """Each offline folder with each mount that may be its drive under a new name, such as /media/me/DISK1."""
    return {
        (folder, mount)
        for folder in offline
        for mount in table
        if os.name == "nt" or (len(mount.point.parts) > 2 and folder.is_relative_to(mount.point.parent))
    }


_CHECK_SECONDS = 1
_HUNG_SECONDS = 30
_LIMITS = {
    errno.ENOSPC: "the system is out of inotify watches; raise the limit with "
    "`sudo sysctl fs.inotify.max_user_watches=1048576`, and keep that setting in /etc/sysctl.d",
    errno.EMFILE: "the system is out of inotify instances; raise the limit with "
    "`sudo sysctl fs.inotify.max_user_instances=1024`, and keep that setting in /etc/sysctl.d",
}


class Watcher(logging.Handler):
    """It is also a log handler, because watchdog only logs it when the system's limit on watches is reached later."""

    def __init__(self, hints: Hints, ignored: Ignored) -> None:
        super().__init__(logging.WARNING)
        self._hints, self._ignored = hints, ignored
        self._drives: dict[Mount, _Drive] = {}
        self._warned: set[tuple[str, str]] = set()
        logging.getLogger("watchdog").addHandler(self)

    def follow(self, trees: set[Tree]) -> None:
        on_drive = defaultdict(set)
        for tree in trees:
            on_drive[tree.mount].add(tree)
        before = {tree.path for drive in self._drives.values() for tree in drive.trees}
        for path in before - {tree.path for tree in trees}:
            self._hints.directory(path)  # a share below a folder was unmounted
        for mount in self._drives.keys() - on_drive.keys():
            self._drives.pop(mount).follow(set())
        for mount, each in on_drive.items():
            if mount in self._drives:
                self._drives[mount].follow(each)
            else:
                self._drives[mount] = _Drive(each, self._hints, self._ignored)

    def catch_up(self) -> None:
        """Watches and scans all folders anew, which also mends a watch that has died unnoticed."""
        for drive in self._drives.values():
            drive.catch_up()

    def polled(self) -> dict[str, str]:
        """The folders whose changes bring no events, and why."""
        return {path: why for drive in list(self._drives.values()) for path, why in drive.polled().items()}

    def is_starting(self) -> bool:
        return any(drive.is_starting() for drive in list(self._drives.values()))

    def warn_once(self, minutes: int) -> None:
        news = defaultdict(list)
        for path, why in sorted(self.polled().items() - self._warned):
            self._warned.add((path, why))
            news[why].append(path)
        for why, paths in news.items():
            log.warning("Polling %s every %d minutes: %s.", ", ".join(paths), minutes, why)

    def emit(self, record: logging.LogRecord) -> None:
        details = [*(record.args or ()), *(record.exc_info or ())]
        path = next((each for each in details if isinstance(each, bytes)), None)
        error = next((each for each in details if isinstance(each, OSError)), None)
        if path and error and error.errno in _LIMITS:
            for drive in list(self._drives.values()):
                drive.note_gap(Path(os.fsdecode(path)), _LIMITS[error.errno])


@dataclass
class _Watch:
    identity: tuple[int, ...] | None  # of the directory; None while it is absent
    real: str | None = None
    handle: ObservedWatch | None = None
    gap: str | None = None  # why events are lacking


class _Drive:
    def __init__(self, trees: set[Tree], hints: Hints, ignored: Ignored) -> None:
        self.trees, self._hints, self._ignored = trees, hints, ignored
        self._watches: dict[Tree, _Watch] = {}
        self._stamps: dict[Tree, opening.Stamp] = {}
        self._observer: BaseObserver | None = None
        self._is_due = False
        self._woken = threading.Event()
        self._alive_at = time.monotonic()
        threading.Thread(target=self._run, name="drive", daemon=True).start()

    def follow(self, trees: set[Tree]) -> None:
        """Sets the folders to watch on this drive. With none, its thread ends."""
        self.trees = trees
        self._woken.set()

    def catch_up(self) -> None:
        self._is_due = True
        self._woken.set()

    def is_starting(self) -> bool:
        return not self._is_hung() and not self.trees <= {*self._watches, *self._stamps}

    def _is_hung(self) -> bool:
        return time.monotonic() - self._alive_at > _HUNG_SECONDS

    def polled(self) -> dict[str, str]:
        if self._is_hung():
            return {tree.path: "its drive is slow to answer" for tree in self.trees}
        return {tree.path: watch.gap for tree, watch in list(self._watches.items()) if watch.gap}

    def note_gap(self, path: Path, why: str) -> None:
        for watch in list(self._watches.values()):
            if watch.real and path.is_relative_to(watch.real):
                watch.gap = why

    def _run(self) -> None:
        while self.trees:
            try:
                self._check()
            except Exception as error:
                log.error("Watching failed, and starts again in a minute. %s", explained(error))
                self._is_due = True
                self._woken.wait(60)
            self._woken.wait(_CHECK_SECONDS)
            self._woken.clear()
        self._drop_all()

    def _check(self) -> None:
        trees = self.trees
        if self._is_due or (self._observer and not self._observer.is_alive()):
            self._is_due = False
            self._drop_all()
        for tree in self._watches.keys() - trees:
            self._drop(tree)
        for tree in trees:
            self._alive_at = time.monotonic()
            if tree.bundle:
                self._poll_database(tree, tree.bundle)
                continue
            if tree in self._watches and not self._is_sound(tree):
                self._drop(tree)
            if tree not in self._watches:
                self._watches[tree] = self._watch(tree)
                self._hints.tree(tree.path)  # only now, so that no change falls between the scan and the watch
                self._hints.chore("retry")

    def _poll_database(self, tree: Tree, bundle: Path) -> None:
        """macOS sends no event for a file until it is closed, and Photos keeps its database open."""
        if (stamp := opening.stamp(bundle)) != self._stamps.get(tree):
            self._stamps[tree] = stamp
            self._hints.directory_later(tree.path, pause_for(bundle))

    def _is_sound(self, tree: Tree) -> bool:
        """Whether the watch still works. No event says that its folder was swapped; `stat` does, and wakes no disk."""
        watch, emitters = self._watches[tree], self._observer.emitters if self._observer else ()
        is_heard = watch.handle is None or any(each.watch == watch.handle and each.is_alive() for each in emitters)
        return tree.mount.is_remote or (is_heard and watch.identity == _identity(tree.path))

    def _watch(self, tree: Tree) -> _Watch:
        if tree.mount.is_remote:
            # The wait for a sleeping or dead NAS happens here, and not in the indexing process.
            with suppress(OSError), os.scandir(tree.path) as entries:
                next(entries, None)
            return _Watch(None, gap=f"it is on a network or virtual drive ({tree.mount.type}), which sends no events")
        identity, real = _identity(tree.path), os.path.realpath(tree.path)
        if not os.path.isdir(real):
            return _Watch(identity)
        if self._observer is None:
            self._observer = Observer()
            self._observer.start()
        try:
            listener = Listener(tree.path, real, self._hints, self._ignored)
            return _Watch(identity, real, self._observer.schedule(listener, real, recursive=True, event_filter=WANTED))
        except OSError as error:
            return _Watch(identity, gap=_LIMITS.get(error.errno or 0, f"it cannot be watched: {error.strerror}"))

    def _drop(self, tree: Tree) -> None:
        handle = self._watches.pop(tree).handle
        # Two links to one directory share a watch; the remaining one notices that it is gone, and starts again.
        if handle and self._observer:
            with suppress(KeyError):
                self._observer.unschedule(handle)

    def _drop_all(self) -> None:
        observer, self._observer, self._watches = self._observer, None, {}
        if observer:
            observer.stop()


def _identity(path: str) -> tuple[int, ...] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_dev, found.st_ino, found.st_mode
