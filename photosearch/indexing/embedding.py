"""The part of indexing that needs the model. It keeps the encoder and the workers warm between runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np

from photosearch.catalog import files, photos, vectors
from photosearch.catalog.database import Database
from photosearch.indexing.intake import Intake, Outcome
from photosearch.indexing.pipeline import Pipeline
from photosearch.indexing.reconcile import Changes
from photosearch.indexing.workers import Workers
from photosearch.indexing.writing import Embedded, write
from photosearch.media.thumbnail import open_thumbnail
from photosearch.model.encoders import ImageEncoder, open_image_encoder
from photosearch.records import Reporter
from photosearch.relevance.space import Space
from photosearch.settings import Settings

_PAGE = 64


class Embedder:
    def __init__(
        self, db: Database, settings: Settings, space: Space, device: str, jobs: int, reporter: Reporter
    ) -> None:
        self._db, self._settings, self._device, self._reporter = db, settings, device, reporter
        self.space = space
        self.workers = Workers(jobs)
        self._encoder: ImageEncoder | None = None

    def close(self) -> None:
        self.workers.close()
        self._encoder = None

    def release(self) -> None:
        """Gives back the memory of the encoder and the workers. Both start again when they are next needed."""
        self.close()
        self.workers = Workers(self.workers.count)

    def encoder(self) -> ImageEncoder:
        if self._encoder is None:
            self._encoder = open_image_encoder(self.space.model, self._device, self._reporter, self.workers.count)
        return self._encoder

    def embed_files(
        self,
        ids: list[int],
        changes: Changes,
        after_write: Callable[[], None],
        stop: Callable[[], bool],
        skip: Callable[[Path], bool],
    ) -> bool:
        """Reads these pending files in their order. Returns whether that changed anything."""
        done = 0

        def store(embedded: list[Embedded], others: list[Outcome]) -> None:
            nonlocal done
            others = [intake.with_verdict(outcome) for outcome in others]
            write(self._db, self.space, embedded, others, changes)
            changes.embedded += len(embedded)
            changes.failed += sum(outcome.problem is not None for outcome in others)
            done += len(embedded) + len(others)
            after_write()
            self._reporter.progress("Indexing", done, len(ids))

        todo = takewhile(lambda _: not stop(), (file for file in self._pending(ids) if not skip(file.path)))
        self._reporter.progress("Indexing", 0, len(ids))
        intake = Intake(self._db, self._settings, self.space, self.workers)
        Pipeline(intake, self.workers.count, self.encoder, store).run(todo)
        return done > 0

    def _pending(self, ids: list[int]) -> Iterator[files.File]:
        for start in range(0, len(ids), _PAGE):
            page = {file.id: file for file in files.by_id(self._db, ids[start : start + _PAGE])}
            yield from (page[id] for id in ids[start : start + _PAGE] if id in page and page[id].state == "pending")

    def embed_thumbnails(self, changes: Changes, stop: Callable[[], bool]) -> bool:
        """After a change of model, for photos whose files cannot be read now. Returns whether all are done."""
        db, space = self._db, self.space
        ids = vectors.lacking(db, space.id)
        for start in range(0, len(ids), _PAGE):
            if stop():
                return False
            frames = [(id, at, image) for id in ids[start : start + _PAGE] for at, image in photos.thumbnails(db, id)]
            if not frames:
                continue
            found = self.encoder().encode(np.stack([space.model.preprocess.fit(open_thumbnail(f[2])) for f in frames]))
            background = space.calibration.background(found)
            with db.writing(durable=False):
                for id in dict.fromkeys(frame[0] for frame in frames):
                    rows = [row for row, frame in enumerate(frames) if frame[0] == id]
                    if photos.thumbnail(db, id, None):  # else it was forgotten meanwhile
                        moments = [frames[row][1] for row in rows]
                        vectors.store(db, id, space.id, "thumbnail", moments, found[rows], background[rows])
                        changes.embedded += 1
            self._reporter.progress("Embedding offline photos", min(start + _PAGE, len(ids)), len(ids))
        return True
