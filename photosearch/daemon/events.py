"""Turns file system events into hints, and drops those that no scan would care about."""

import os
from collections.abc import Iterable
from pathlib import Path

from watchdog import events

from photosearch.daemon.hints import Hints
from photosearch.daemon.log import explained, log
from photosearch.indexing.scan.ignoring import IgnoreRules
from photosearch.indexing.scan.listing import NO_MEDIA, holds_facts, stat_of
from photosearch.media.apple_photos import layout
from photosearch.media.formats import kind_of
from photosearch.settings import Settings, cache_dir

# Opens and reads are left out, or indexing would trigger itself. EventsLostEvent tells us that events were dropped.
WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent, events.FileModifiedEvent, events.FileClosedEvent, events.FileAttribEvent,
    events.FileMovedEvent, events.FileDeletedEvent, events.DirCreatedEvent, events.DirAttribEvent,
    events.DirMovedEvent, events.DirDeletedEvent, events.EventsLostEvent,
]  # fmt: skip
_SHORTEST_PAUSE, _LONGEST_PAUSE = 3, 60
_BYTES_PER_SECOND_OF_PAUSE = 10_000_000


def pause_for(bundle: Path) -> float:
    """Seconds between two readings of a Photos database. They grow with its size, which bounds the share of the CPU."""
    size = status.st_size if (status := stat_of(bundle.joinpath(*layout.DATABASE))) else 0
    return min(_SHORTEST_PAUSE + size / _BYTES_PER_SECOND_OF_PAUSE, _LONGEST_PAUSE)


class Ignored:
    """The paths that scans pass over."""

    def __init__(self, home: Path, settings: Settings) -> None:
        self._own = {os.path.realpath(home), os.path.realpath(cache_dir())}
        self.follow(settings)

    def follow(self, settings: Settings) -> None:
        self._rules = IgnoreRules((*settings.default_ignore, *settings.ignore))

    def holds(self, top: str, names: Iterable[str]) -> bool:
        for name in names:
            path = os.path.join(top, name)
            if self._rules.inside(top)(name) or path in self._own:
                return True
            top = path
        return False


class Listener(events.FileSystemEventHandler):
    """Handles the events of one watch. They name paths below `real`, which the catalog knows as `top`."""

    def __init__(self, top: str, real: str, hints: Hints, ignored: Ignored) -> None:
        self._top, self._real, self._hints, self._ignored = top, real, hints, ignored

    def dispatch(self, event: events.FileSystemEvent) -> None:
        try:
            self._hear(event)
        except Exception as error:  # an error must not end watchdog's thread
            log.error("An event in %s was not understood, so that folder is scanned. %s", self._top, explained(error))
            self._hints.tree(self._top)

    def _hear(self, event: events.FileSystemEvent) -> None:
        if event.event_type == "events_lost":
            log.info("Events in %s were lost, so it is scanned.", self._top)
            self._hints.tree(self._top)
        elif event.is_synthetic and (event.is_directory or event.event_type != "created"):
            return  # the event of the directory above covers it
        elif event.event_type == "moved":
            self._changed(event.src_path, "deleted", event.is_directory)
            self._changed(event.dest_path, "created", event.is_directory)
        else:
            self._changed(event.src_path, event.event_type, event.is_directory)

    def _changed(self, seen: str | bytes, how: str, is_directory: bool) -> None:
        names = Path(os.fsdecode(seen)).relative_to(self._real).parts
        path = os.path.join(self._top, *names)
        if not names:
            self._hints.directory(path)
            return
        if names[-1] == NO_MEDIA and not self._ignored.holds(self._top, names[:-1]):
            self._hints.directory(os.path.dirname(path))
        if self._ignored.holds(self._top, names):
            return
        spot = layout.locate(os.path.join(self._real, *names))
        if spot and not spot.is_scanned:
            # Photos writes to its library all day. Only its pictures count here; its database is polled.
            if layout.Spot(spot.bundle, spot.parts[:-1]).store:
                self._hints.directory_later(os.path.dirname(path), pause_for(spot.bundle))
        elif is_directory and how == "attrib":
            self._hints.directory(path)
        elif not is_directory and (kind_of(names[-1]) or holds_facts(names[-1])):
            (self._hints.writing if how == "modified" else self._hints.file)(path)
        elif how == "deleted":  # a deleted link, and on Windows a deleted directory, is reported as a file
            self._hints.directory(os.path.dirname(path))
        elif how == "created" and (is_directory or os.path.islink(path)):
            self._hints.directory(os.path.dirname(path))
            self._hints.tree(path)  # it may have taken the place of a known one
