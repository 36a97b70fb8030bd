"""Brings the library up to date: a scan, then each stage. The catalog says what is due, so a killed run resumes."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from photosearch import __version__
from photosearch.catalog import facts, files, folders, forgotten, snapshot, stage_runs, user_copy
from photosearch.catalog.database import Database
from photosearch.errors import BrokenInstall, PhotosearchError
from photosearch.indexing import edits, forgetting
from photosearch.indexing.context import Context, never
from photosearch.indexing.model_choice import choose_model
from photosearch.indexing.scan import access, scanner
from photosearch.indexing.scan.reconcile import Changes
from photosearch.indexing.stages import STAGES
from photosearch.media.formats import DECODING_VERSION
from photosearch.model.devices import choose_device
from photosearch.records import IndexReport, Reporter
from photosearch.relevance.space import Spaces
from photosearch.settings import Settings, usable_cores
from photosearch.tagging.tagger import Tagger

_LOCK, _NEXT_LOCK = "index.lock", "index.lock.next"
_VERIFY_SECONDS = 600  # between two checks of the cached vectors and of the copy of the user's data


class Indexer:
    """`run` is a whole `photosearch index`. The daemon calls its steps itself, inside `turn`, in short stints."""

    def __init__(
        self, db: Database, settings: Settings, spaces: Spaces, tagger: Tagger, reporter: Reporter, jobs: int | None
    ) -> None:
        self._db, self._settings, self._reporter, self._verify_at = db, settings, reporter, 0.0
        self._context = Context(db, settings, spaces, tagger, reporter, jobs or usable_cores(), self._after_write)
        stage_runs.register(db, [stage.name for stage in STAGES])

    def close(self) -> None:
        self._context.release()

    def run(self, paths: Sequence[Path], model: str | None) -> IndexReport:
        scanner.check_folders(self._db, paths)
        if not paths and not folders.roots(self._db):
            raise PhotosearchError("The library has no folders yet. Name one: `photosearch index ~/Pictures`.")
        if self._settings.device != "auto":
            choose_device(self._settings.device)  # one that is not there is refused before any work
        with self.turn():
            choose_model(self._db, self._settings, model, True, self._reporter)
            self.follow_drives(paths)
            scanner.add_folders(self._db, paths)
            is_changing = self._db.get("active_model") != self._db.get("target_model")
            roots = folders.roots(self._db)
            # An absent folder costs nothing to scan, and its photos may be about to turn up in these.
            absent = [root for root in roots if not os.path.exists(root)]
            self.scan(roots if is_changing or not paths else [*paths, *absent])
            self.retry()
            self.run_stages()
            return self.finish()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One process indexes at a time, so that no work is done twice. One that waits goes next."""
        with ExitStack() as held:
            with self._holding(_NEXT_LOCK):
                held.enter_context(self._holding(_LOCK))
            yield

    def is_awaited(self) -> bool:
        """Whether another process is waiting for its turn."""
        with suppress(Timeout), FileLock(self._db.home / _NEXT_LOCK, timeout=0):
            return False
        return True

    @contextmanager
    def _holding(self, name: str) -> Iterator[None]:
        lock = FileLock(self._db.home / name)
        waited, most = 0, 0
        while not lock.is_locked:
            with suppress(Timeout):
                lock.acquire(timeout=1)
                break
            if (waited := waited + 1) == 2:
                self._reporter.note("Waiting for the daemon, or another `photosearch index`, to finish its work.")
            most = max(most, pending := files.count_pending(self._db))
            self._reporter.progress("Waiting", most - pending, most or None)
        try:
            yield
        finally:
            lock.release()

    def follow_config(self) -> None:
        """Takes up a model that was newly set in config.toml. It never downloads one."""
        if self._settings.model != (self._db.get("configured_model") or ""):
            choose_model(self._db, self._settings, None, False, self._reporter)

    def warm_up(self, paths: Sequence[Path]) -> None:
        """Loads the image model ahead of time, if any of these files is pending."""
        if files.pending_ids(self._db, paths):
            self._context.encoder(self._context.spaces.target())

    def follow_drives(self, added: Sequence[Path] = ()) -> None:
        scanner.follow_drives(self._db, added, self._context.changes, self._reporter)

    def scan(self, paths: Iterable[Path], *, deep: bool = True) -> None:
        """Compares these files or folders with the catalog. Paths outside the library's folders are passed over."""
        scanner.scan(self._db, self._settings, paths, deep, self._context.changes, self._reporter)
        forgetting.erase_withheld(self._db)

    def denial(self) -> str | None:
        """What the system's privacy settings keep from this program, and how to allow it."""
        return access.first_denial(self._db)

    def retry(self) -> None:
        """Makes postponed work due again. After an upgrade or a change of limits, failed files are retried too."""
        db, settings = self._db, self._settings
        versions = __version__, DECODING_VERSION
        limits = repr((*versions, settings.max_megapixels, settings.max_file_mb, settings.decode_seconds))
        if db.get("limits") != limits or stage_runs.has_postponed(db):
            with db.writing(durable=False):
                stage_runs.retry_postponed(db)
                if db.get("limits") != limits:
                    db.set("limits", limits)
                    stage_runs.retry_failed(db)
            self.scan([])  # it reads the sidecars that are due

    def run_stages(
        self,
        *,
        slow: bool = True,
        stop: Callable[[], bool] = never,
        skip: Callable[[Path], bool] = never,
        only: Sequence[Path] | None = None,
    ) -> None:
        """Runs each stage in turn, or only those that are not `slow`. The other arguments are those of `Context`."""
        db, context = self._db, self._context
        context.stop, context.skip, context.only = stop, skip, only
        for stage in STAGES:
            if stage.is_enabled(self._db, self._settings) and not (stage.is_slow and (not slow or stop())):
                try:
                    stage.run(context)
                except BrokenInstall as error:
                    self._reporter.note(f"{stage.label} is put off: {error}.")
                    with db.writing(durable=False):
                        stage_runs.postpone(db, stage.name, stage.due(db), None)

    def run_stage(self, name: str) -> None:
        """Just one, on the photos that the library has. It waits for its turn."""
        with self.turn():
            self.retry()
            for stage in STAGES:
                if stage.name == name:
                    try:
                        stage.run(self._context)
                    except BrokenInstall as error:
                        raise PhotosearchError(f"{stage.label} is put off: {error}.") from None

    def finish(self) -> IndexReport:
        """Tidies up, and reports what happened since the last call."""
        db, changes, self._context.changes = self._db, self._context.changes, Changes()
        if changes.embedded and forgotten.indexed_files(db):  # such a file could not be read when the scan met it
            with db.writing():
                forgetting.enforce(db)
        if not files.count_pending(db):
            edits.follow_vanished(db, filter(None, Counter(changes.left) - Counter(changes.arrived)))
        scanner.drop_old_places(db, changes)
        forgetting.erase_withheld(db)
        forgetting.erase_expired(db)
        if time.monotonic() > self._verify_at or snapshot.looks_damaged(db):
            self._verify_at = time.monotonic() + _VERIFY_SECONDS
            snapshot.verify(db)
            user_copy.mend(db)
        snapshot.save_if_stale(db)
        moved = (Counter(changes.left) & Counter([*changes.arrived, *facts.superseded(db, changes.left)])).total()
        return IndexReport(changes.embedded, moved, len(changes.left) - moved, changes.failed)

    def _after_write(self) -> None:
        for stage in STAGES:
            if stage.is_enabled(self._db, self._settings):
                stage.follow_write(self._context)
        snapshot.save_if_stale(self._db)
