"""Finds out what a pending file holds, decoding each content only once. Runs in several threads."""

from __future__ import annotations

import filecmp
import os
import threading
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from photosearch.catalog import files, photos, vectors
from photosearch.catalog.database import Database
from photosearch.catalog.files import File
from photosearch.catalog.photos import Content
from photosearch.errors import MediaError
from photosearch.indexing.reading import Identity, Sight, identify, look
from photosearch.indexing.scanning import Trash, sidecars_of
from photosearch.indexing.workers import Crashed, TimedOut, Worker, Workers
from photosearch.media.digest import full_key
from photosearch.records import Metadata
from photosearch.relevance.space import Space
from photosearch.settings import Settings

_SLOWEST_READ = 2_000_000  # bytes a second that a whole video is given to be compared


@dataclass(frozen=True)
class Outcome:
    file: File
    key: bytes | None = None
    sight: Sight | None = None  # None where the content is known, or another file is being decoded for it
    sidecars: tuple[Metadata, str | None] = (Metadata(), None)
    refreshed: Content | None = None  # of a known video that may have changed where its key does not look
    is_trashed: bool = False
    problem: str | None = None
    passing: bool = False  # the problem is not with the content, so the file is worth another try


class Intake:
    def __init__(self, db: Database, settings: Settings, space: Space, workers: Workers) -> None:
        self._db, self._settings, self._space, self._workers = db, settings, space, workers
        self._claims: dict[bytes, Path] = {}  # the contents on their way to the catalog
        self._broken: dict[tuple[bytes | None, str], str] = {}  # why decoding failed, by content and extension
        self._trash = Trash(db)
        self._lock = threading.Lock()
        self._turns = [threading.Lock() for _ in range(256)]
        self.needs_model = threading.Event()

    def release(self, outcome: Outcome) -> None:
        """Call it once the outcome is in the catalog."""
        with self._lock:
            if outcome.key and self._claims.get(outcome.key) == outcome.file.path:
                del self._claims[outcome.key]

    def is_claimed(self, key: bytes) -> bool:
        return key in self._claims

    def with_verdict(self, outcome: Outcome) -> Outcome:
        """A copy of a file that could not be decoded fails as that one did. A failed sync can leave thousands."""
        problem = self._broken.get((outcome.key, outcome.file.path.suffix))
        return replace(outcome, problem=problem) if problem and not outcome.problem else outcome

    def read(self, file: File) -> Outcome:
        key, sight, refreshed, sidecars = None, None, None, sidecars_of(file)
        if self._trash.holds(file, sidecars[0]):
            return Outcome(file, sidecars=sidecars, is_trashed=True)
        try:
            with self._workers.borrow() as worker:
                identity = self._identify(worker, file)
                # Videos that may be copies take turns, so that each is compared with the one that came before.
                with self._turns[identity.key[0]] if identity.sampled else nullcontext():
                    key, is_sure = self._exact_key(worker, file, identity)
                    is_new = self._claim(key, file)
                if is_new:
                    self.needs_model.set()
                    sight = self._look(worker, file)
                elif not is_sure and vectors.is_embedded(self._db, key, self._space.id):
                    refreshed = self._look(worker, file).content
        except MediaError as error:  # to a decoder, a drive that leaves looks like a damaged file
            passing = not os.path.exists(file.path)
            if key and not passing:
                self._broken[key, file.path.suffix] = str(error)
            return Outcome(file, key, problem=str(error), passing=passing)
        except OSError as error:
            return Outcome(file, key, problem=f"cannot read it: {error.strerror or error}", passing=True)
        return Outcome(file, key, sight, sidecars, refreshed)

    def _claim(self, key: bytes, file: File) -> bool:
        """Whether this file is the one to decode for its content."""
        with self._lock:
            is_tried = key in self._claims or (key, file.path.suffix) in self._broken
            if is_tried or vectors.is_embedded(self._db, key, self._space.id):
                return False
            self._claims[key] = file.path
            return True

    def _identify(self, worker: Worker, file: File) -> Identity:
        try:
            return worker.insist(self._settings.decode_seconds, identify, file.path, file.stat[:2], self._settings)
        except (Crashed, TimedOut) as error:  # no decoder has run yet: the disk or the memory is to blame
            raise OSError(str(error)) from None

    def _look(self, worker: Worker, file: File) -> Sight:
        preprocess = self._space.model.preprocess
        return worker.insist(self._settings.decode_seconds, look, file.path, preprocess, self._settings)

    def _exact_key(self, worker: Worker, file: File, identity: Identity) -> tuple[bytes, bool]:
        """The key, and whether all of the file's bytes are known to fit it.

        Two videos with one sampled key are the same photo only if all their bytes agree.
        """
        if not identity.sampled:
            return identity.key, True
        claimed = self._claims.get(identity.key)  # first: a claim ends only once its photo is in the catalog
        known = photos.id_of(self._db, identity.key)
        others = [copy.path for copy in files.online_copies(self._db, known)] if known else []
        other = next((path for path in [claimed, *others] if path and os.path.exists(path)), None)
        seconds = self._settings.decode_seconds + 2 * file.stat.size // _SLOWEST_READ
        if other is None:
            is_keyed_in_full = known and file.key not in (None, identity.key)
            if is_keyed_in_full and worker.insist(seconds, full_key, file.path) == file.key:
                return file.key or b"", True
            return identity.key, False
        if worker.insist(seconds, filecmp.cmp, file.path, other, False):
            return identity.key, True
        return worker.insist(seconds, full_key, file.path), True
