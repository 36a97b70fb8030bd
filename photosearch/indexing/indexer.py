"""Brings the library up to date, stage by stage. What is pending is in the catalog, so any run resumes the last."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from photosearch.catalog import files, folders, snapshot, texts, user_copy, vectors
from photosearch.catalog.database import Database
from photosearch.errors import PhotosearchError
from photosearch.indexing import scanning
from photosearch.indexing.choice import choose_model
from photosearch.indexing.reconcile import Changes
from photosearch.model.devices import choose_device
from photosearch.records import IndexReport, Reporter
from photosearch.relevance.space import Spaces
from photosearch.settings import Settings, usable_cores
from photosearch.tagging.tagger import Tagger

if TYPE_CHECKING:
    from photosearch.indexing.embedding import Embedder

_LOCK, _NEXT_LOCK = "index.lock", "index.lock.next"
_VERIFY_SECONDS = (
    600  # how long a process that keeps indexing trusts the cached vectors and the copy of the user's data
)


def _never(*_: object) -> bool:
    return False


class Indexer:
    """`run` is a whole `photosearch index`. The daemon calls the stages itself, inside `turn`."""

    def __init__(
        self,
        db: Database,
        settings: Settings,
        spaces: Spaces,
        tagger: Tagger,
        reporter: Reporter,
        device: str | None = None,
        jobs: int | None = None,
    ) -> None:
        self._db, self._settings, self._spaces, self._tagger, self._reporter = db, settings, spaces, tagger, reporter
        self._device = device or settings.device
        self._jobs = jobs or usable_cores()
        self._changes = Changes()
        self._verify_at = 0.0
        self._warm: Embedder | None = None

    def close(self) -> None:
        """Gives back the model and the workers."""
        if self._warm:
            self._warm.close()
            self._warm = None

    def run(self, paths: Sequence[Path], model: str | None, ocr: bool) -> IndexReport:
        scanning.check_folders(self._db, paths)
        if not paths and not folders.roots(self._db):
            raise PhotosearchError("The library has no folders yet. Name one: `photosearch index ~/Pictures`.")
        if self._device != "auto":
            choose_device(self._device)
        with self.turn():
            choose_model(self._db, self._settings, model, True, self._reporter)
            self.follow_drives(paths)
            scanning.add_folders(self._db, paths)
            is_changing = self._db.get("active_model") != self._db.get("target_model")
            roots = folders.roots(self._db)
            # An absent folder costs nothing to scan, and its photos may be about to turn up in these.
            absent = [root for root in roots if not os.path.exists(root)]
            files.retry_sidecars(self._db)
            self.scan(roots if is_changing or not paths else [*paths, *absent])
            self.embed(retry=True)
            if ocr:
                self.read_text()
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
        if self._due(paths):
            self._embedder().encoder()

    def follow_drives(self, added: Sequence[Path] = ()) -> None:
        scanning.follow_drives(self._db, added, self._changes, self._reporter)

    def scan(self, paths: Iterable[Path], *, deep: bool = True) -> None:
        """Compares these files or folders with the catalog. Paths outside the library's folders are passed over."""
        scanning.scan(self._db, self._settings, paths, deep, self._changes, self._reporter)

    def embed(
        self,
        *,
        retry: bool = False,
        stop: Callable[[], bool] = _never,
        skip: Callable[[Path], bool] = _never,
        only: Sequence[Path] | None = None,
    ) -> None:
        """Makes pending files searchable and tagged, newest first, until `stop`.

        `retry` includes files that could not be opened last time. Files for which `skip` holds stay pending.
        `only` picks files out of the backlog.
        """
        while not stop() and (ids := files.pending_ids(self._db, retry=retry) if only is None else self._due(only)):
            if not self._embedder().embed_files(ids, self._changes, self._after_write, stop, skip):
                break
            retry = False
        target = vectors.target_model(self._db)
        is_due = target and vectors.has_other_models(self._db, target.id) and not files.count_pending(self._db)
        if target and is_due and self._embedder().embed_thumbnails(self._changes, stop):
            with self._db.writing():
                vectors.activate(self._db, target.id)
        if target:
            self._tagger.catch_up()

    def read_text(self, *, stop: Callable[[], bool] = _never) -> None:
        """The slow stage, for when all photos are searchable. With nothing due and in reach, it loads no model."""
        if not stop() and (due := texts.due(self._db)):
            from photosearch.indexing.text_stage import TextStage

            TextStage(self._db, self._settings, self._embedder(), self._reporter, stop).run(due, self._after_write)

    def finish(self) -> IndexReport:
        """Tidies up, and reports what happened since the last call."""
        changes, self._changes = self._changes, Changes()
        scanning.tidy(self._db, changes)
        if time.monotonic() > self._verify_at or snapshot.looks_damaged(self._db):
            self._verify_at = time.monotonic() + _VERIFY_SECONDS
            snapshot.verify(self._db)
            user_copy.mend(self._db)
        snapshot.save_if_stale(self._db)
        moved = (Counter(changes.left) & Counter(changes.arrived)).total()
        return IndexReport(changes.embedded, moved, len(changes.left) - moved, changes.failed)

    def _due(self, paths: Sequence[Path]) -> list[int]:
        found = {file.id: file for path in paths if (file := files.find(self._db, path))}
        return [id for id, file in found.items() if file.state == "pending" and not file.missing and not file.reason]

    def _embedder(self) -> Embedder:
        from photosearch.indexing.embedding import Embedder

        space = self._spaces.target()
        if self._warm is None or self._warm.space is not space:
            self.close()
            device = choose_device(self._device)
            self._reporter.note(f"Device: {device.name} ({device.why}).")
            self._warm = Embedder(self._db, self._settings, space, device.name, self._jobs, self._reporter)
        return self._warm

    def _after_write(self) -> None:
        self._tagger.catch_up()
        snapshot.save_if_stale(self._db)
