"""Finds out what a pending file holds, decoding each content only once. Runs in several threads."""

import filecmp
import os
import threading
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from photosearch.catalog import files, photos, turns, vectors
from photosearch.catalog.files import File
from photosearch.errors import MachineError, MediaError
from photosearch.indexing.context import Context
from photosearch.indexing.jobs import Identity, Prepared, Source, identify, prepare
from photosearch.indexing.scan.sidecars import Trash, sidecars_of
from photosearch.indexing.workers import Crashed, TimedOut, Worker
from photosearch.media.digest import full_key
from photosearch.records import Sidecars
from photosearch.relevance.space import Space

_SLOWEST_READ = 2_000_000  # bytes a second; it sets the time limit for comparing two whole videos


@dataclass(frozen=True)
class Outcome:
    file: File
    sidecars: Sidecars
    key: bytes | None = None
    prepared: Prepared | None = None  # None if the content is known, or if another file is being decoded for it
    may_differ: bool = False  # it is a known video, but may have changed in bytes that its key does not cover
    is_trashed: bool = False
    problem: str | None = None
    is_postponed: bool = False  # the problem is not with the content, so the file is worth another try


class Intake:
    def __init__(self, context: Context, space: Space, version: int) -> None:
        self._db, self._settings, self._workers = context.db, context.settings, context.workers
        self._space, self._version, self._trash = space, version, Trash(context.db)
        self._claims: dict[bytes, Path] = {}  # by key: the file that is being decoded for each new content
        self._broken: dict[tuple[bytes | None, str], str] = {}  # why decoding failed, by key and extension
        self._lock = threading.Lock()
        self._video_locks = [threading.Lock() for _ in range(256)]  # by the first byte of the key
        self.needs_model = threading.Event()

    def is_embedded(self, key: bytes) -> bool:
        return vectors.is_embedded(self._db, key, self._space.id, self._version)

    def is_claimed(self, key: bytes) -> bool:
        return key in self._claims

    def release(self, outcome: Outcome) -> None:
        """Call it once the outcome is in the catalog."""
        with self._lock:
            if outcome.key and self._claims.get(outcome.key) == outcome.file.path:
                del self._claims[outcome.key]

    def with_problem_of_twin(self, outcome: Outcome) -> Outcome:
        """A copy of a file that could not be decoded fails as that one did. A failed sync can leave thousands."""
        problem = self._broken.get((outcome.key, outcome.file.path.suffix))
        return replace(outcome, problem=problem) if problem and not outcome.problem else outcome

    def read(self, file: File) -> Outcome:
        key, sidecars = None, sidecars_of(file)
        if self._trash.holds(file, sidecars):
            return Outcome(file, sidecars, is_trashed=True)
        try:
            with self._workers.borrow() as worker:
                identity = self._identify(worker, file)
                # Videos that may be copies take turns, so that each is compared with the one that came before.
                with self._video_locks[identity.key[0]] if identity.is_sampled else nullcontext():
                    key, is_sure = self._exact_key(worker, file, identity)
                    is_new = self._claim(key, file)
                if not is_new:
                    return Outcome(file, sidecars, key, may_differ=not is_sure)
                self.needs_model.set()
                # For a known photo, its copies and twins have had their say in how it is turned.
                known = photos.id_of(self._db, key) if photos.is_decoded(self._db, key) else None
                turn = turns.of(self._db, known) if known else sidecars.metadata.orientation
                source = Source(file.path, file.stat.size, identity.key, identity.is_sampled, self._settings, turn)
                return Outcome(file, sidecars, key, self._prepare(worker, source))
        except MediaError as error:  # to a decoder, a drive that leaves looks like a damaged file
            is_postponed = isinstance(error, MachineError) or not os.path.exists(file.path)
            if key and not is_postponed:
                self._broken[key, file.path.suffix] = str(error)
            return Outcome(file, sidecars, key, problem=str(error), is_postponed=is_postponed)
        except OSError as error:
            return Outcome(file, sidecars, key, problem=f"cannot read it: {error.strerror or error}", is_postponed=True)

    def _claim(self, key: bytes, file: File) -> bool:
        """Whether this file is the one to decode for its content."""
        with self._lock:
            if key in self._claims or (key, file.path.suffix) in self._broken or self.is_embedded(key):
                return False
            self._claims[key] = file.path
            return True

    def _identify(self, worker: Worker, file: File) -> Identity:
        try:
            return worker.run(self._settings.decode_seconds, identify, file.path, file.stat[:2], self._settings)
        except (Crashed, TimedOut) as error:  # no decoder has run yet, so the disk or the memory is to blame
            raise MachineError(str(error)) from None

    def _prepare(self, worker: Worker, source: Source) -> Prepared:
        return source.run(worker, self._settings.decode_seconds, prepare, self._space.model.preprocess)

    def _exact_key(self, worker: Worker, file: File, identity: Identity) -> tuple[bytes, bool]:
        """The key, and whether all of the file's bytes are known to fit it.

        Two videos with one sampled key are the same photo only if all their bytes agree. If they do not, the later one
        is keyed by all its bytes.
        """
        if not identity.is_sampled:
            return identity.key, True
        claimed = self._claims.get(identity.key)  # asked first, since a claim ends once its photo is in the catalog
        known = photos.id_of(self._db, identity.key)
        others = [copy.path for copy in files.online_copies(self._db, known)] if known else []
        other = next((path for path in [claimed, *others] if path and os.path.exists(path)), None)
        seconds = self._settings.decode_seconds + 2 * file.stat.size // _SLOWEST_READ
        if other is None:
            may_be_keyed_in_full = known and file.key not in (None, identity.key)
            if may_be_keyed_in_full and (key := worker.run(seconds, full_key, file.path)) == file.key:
                return key, True
            return identity.key, False
        if worker.run(seconds, filecmp.cmp, file.path, other, False):
            return identity.key, True
        return worker.run(seconds, full_key, file.path), True
