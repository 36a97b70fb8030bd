"""What the stages work with: the library, the workers, the image model, and the one way to read many photos."""

import errno
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from photosearch.catalog import files, photos, stage_runs, turns
from photosearch.catalog.database import Database
from photosearch.errors import BrokenInstall, MachineError, MediaError
from photosearch.indexing.jobs import Source
from photosearch.indexing.scan.reconcile import Changes
from photosearch.indexing.stage import Stage
from photosearch.indexing.workers import SMALL_JOB, Workers
from photosearch.model.devices import choose_device
from photosearch.model.encoders import ImageEncoder, open_image_encoder
from photosearch.records import Reporter
from photosearch.relevance.space import Space, Spaces
from photosearch.settings import Settings
from photosearch.tagging.tagger import Tagger

_FOLLOW_SECONDS = 5  # between two calls of `after_write` while photos are read one by one


def never(*_: object) -> bool:
    return False


@dataclass
class Context:
    """It keeps the workers and the image model loaded from one run of the stages to the next."""

    db: Database
    settings: Settings
    spaces: Spaces
    tagger: Tagger
    reporter: Reporter
    jobs: int
    after_write: Callable[[], None]  # a stage calls it when it has stored something
    changes: Changes = field(default_factory=Changes)
    # These three are set for each run.
    stop: Callable[[], bool] = never
    skip: Callable[[Path], bool] = never  # files that are still being written
    only: Sequence[Path] | None = None  # if set, only these files are embedded, and the backlog waits
    _encoder: tuple[Space, ImageEncoder] | None = None

    @cached_property
    def workers(self) -> Workers:
        return Workers(self.jobs)

    @cached_property
    def device_name(self) -> str:
        device = choose_device(self.settings.device)
        self.reporter.note(f"Device: {device.name} ({device.why}).")
        return device.name

    def has_encoder(self, space: Space) -> bool:
        return self._encoder is not None and self._encoder[0] is space

    def encoder(self, space: Space) -> ImageEncoder:
        if self._encoder is None or not self.has_encoder(space):
            self._encoder = None  # the old model's memory is given back first
            self._encoder = space, open_image_encoder(space.model, self.device_name, self.reporter, self.jobs)
        return self._encoder[1]

    def release(self) -> None:
        """Gives back the memory of the workers and the image model. Both start again when they are next needed."""
        if workers := vars(self).pop("workers", None):
            workers.close()
        self._encoder = None

    def read_photos(
        self,
        stage: Stage,
        photo_ids: Sequence[int],
        work: Callable[..., Any],
        store: Callable[[Database, int, Any], object],
        *,
        arguments: Callable[[int], tuple[Any, ...]] = lambda photo_id: (),
        slowness: int = 1,
        resident: int = 0,
        is_last_step: bool = True,
        progress: tuple[int, int] | None = None,
    ) -> None:
        """Runs `work(source, *arguments(id))` in the workers for each photo, and stores each result or problem.

        The work may take `slowness` times as long as decoding, and keep `resident` bytes loaded in its worker. Unless
        `is_last_step`, the photo stays due. `progress` is how many photos came before these, and how many in all.
        """
        if not photo_ids:
            return
        workers, (done, total), followed_at = self.workers, progress or (0, len(photo_ids)), time.monotonic()
        threads = max(1, min(workers.count, workers.budget.total // (resident + SMALL_JOB)))
        seconds = self.settings.decode_seconds * slowness

        def read(photo_id: int) -> Any:
            """From the first of its files that can be read."""
            error, is_video = OSError(errno.ENOENT, "it is gone"), photos.is_video(self.db, photo_id)
            turn = turns.of(self.db, photo_id)
            with workers.borrow() as worker:
                for file in files.online_copies(self.db, photo_id):
                    source = Source(file.path, file.stat.size, file.key or b"", is_video, self.settings, turn)
                    try:
                        return source.run(worker, seconds, work, *arguments(photo_id), resident=resident)
                    except OSError as this_one:
                        error = this_one
            raise error

        todo = takewhile(lambda _: not self.stop() and stage.is_enabled(self.db, self.settings), photo_ids)
        running = dict[Future[Any], int]()
        pool = ThreadPoolExecutor(threads, stage.name)
        try:
            while True:
                running |= {pool.submit(read, id): id for id in islice(todo, threads - len(running))}
                if not running:
                    break
                self.reporter.progress(stage.label, done, total)
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    self._record(stage, running.pop(future), future, store, is_last_step)
                    done += 1
                if time.monotonic() - followed_at > _FOLLOW_SECONDS:
                    self.after_write()
                    followed_at = time.monotonic()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        self.reporter.progress(stage.label, done, total)
        self.after_write()

    def _record(
        self, stage: Stage, photo_id: int, outcome: Future[Any], store: Callable[..., object], is_last_step: bool
    ) -> None:
        db, error = self.db, outcome.exception()
        if isinstance(error, BrokenInstall):
            raise error
        if isinstance(error, OSError) and error.errno in (errno.ENOENT, errno.ESTALE):
            return  # the next scan says what became of the file
        problem = f"{stage.label.lower()} failed: {getattr(error, 'strerror', None) or error}"
        with db.writing(durable=False):
            if not (stage_runs.is_due(db, stage.name, stage.version, photo_id) and stage.is_enabled(db, self.settings)):
                return  # it was forgotten meanwhile, or the stage was switched off
            if isinstance(error, MachineError | OSError):
                stage_runs.postpone(db, stage.name, [photo_id], problem)
            elif isinstance(error, MediaError):
                stage_runs.mark_done(db, stage.name, stage.version, [photo_id], problem)
            else:
                store(db, photo_id, outcome.result())
                stage_runs.mark_done(db, stage.name, stage.version, [photo_id] * is_last_step)
