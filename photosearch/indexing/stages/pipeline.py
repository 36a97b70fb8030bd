"""Decodes, embeds and stores pending files, all three at once and in bounded memory."""

import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice

import numpy as np

from photosearch.catalog import files, photos, stage_runs, vectors
from photosearch.catalog.files import File
from photosearch.indexing import edits
from photosearch.indexing.context import Context
from photosearch.indexing.scan.stacks import restack
from photosearch.indexing.stage import Stage
from photosearch.indexing.stages.intake import Intake, Outcome
from photosearch.indexing.stages.metadata import MetadataStage
from photosearch.model.encoders import ImageEncoder

_WRITE_SECONDS = 1.0
_WRITE_FILES = 256
_HEAD_START = 16  # files that each decoder reads while the model loads
_PATIENCE = 0.5  # seconds that a photo waits for its batch to fill


@dataclass(frozen=True)
class _Embedded:
    outcome: Outcome
    vectors: np.ndarray


class Pipeline:
    """One run over some pending files. The calling thread hands out the work and does the writing."""

    def __init__(self, context: Context, stage: Stage, total: int) -> None:
        self._context, self._stage, self._done, self._total = context, stage, 0, total
        self._space, self._decoders = context.spaces.target(), context.jobs
        self._intake = Intake(context, self._space, stage.version)
        self._encoder: ImageEncoder | None = None
        self._read_pool = ThreadPoolExecutor(self._decoders, "read")
        self._embed_pool: ThreadPoolExecutor | None = None
        self._reading: set[Future[Outcome]] = set()
        self._decoded: list[Outcome] = []
        self._embedding: set[Future[list[_Embedded]]] = set()
        self._embedded: list[_Embedded] = []
        self._others: list[Outcome] = []  # files that failed, or that hold known content
        self._written_at = self._batched_at = time.monotonic()

    def run(self, todo: Iterator[File]) -> int:
        """Returns how many files it has dealt with."""
        self._context.reporter.progress(self._stage.label, 0, self._total)
        try:
            while True:
                ahead = self._encoder.batch_size * (self._encoder.lanes + 1) if self._encoder else 0
                if (needs_model := self._intake.needs_model.is_set()) and not self._context.has_encoder(self._space):
                    ahead = _HEAD_START * self._decoders
                room = max(0, 2 * self._decoders + ahead - len(self._reading) - len(self._decoded))
                self._reading |= {self._read_pool.submit(self._intake.read, file) for file in islice(todo, room)}
                if needs_model or self._decoded:
                    self._start_batches()
                if not self._reading and not self._embedding:
                    break
                running: list[Future] = [*self._reading, *self._embedding]
                wait(running, _PATIENCE if self._encoder else 0.02, FIRST_COMPLETED)
                self._collect()
                is_due = time.monotonic() - self._written_at > _WRITE_SECONDS
                if is_due or len(self._embedded) + len(self._others) >= _WRITE_FILES:
                    self._flush()
            self._flush()
        except KeyboardInterrupt:
            self._flush()
            raise
        finally:
            self._read_pool.shutdown(wait=False, cancel_futures=True)
            if self._embed_pool:
                self._embed_pool.shutdown(cancel_futures=True)
        return self._done

    def _start_batches(self) -> None:
        if self._encoder is None or self._embed_pool is None:
            self._encoder = self._context.encoder(self._space)
            self._embed_pool = ThreadPoolExecutor(self._encoder.lanes, "embed")
        size, lanes = self._encoder.batch_size, self._encoder.lanes
        while self._decoded and len(self._embedding) < 2 * lanes:
            is_late = not self._reading or time.monotonic() - self._batched_at > _PATIENCE
            if len(self._decoded) < size and not (is_late and len(self._embedding) < lanes):
                break
            batch, self._decoded = self._decoded[:size], self._decoded[size:]
            self._embedding.add(self._embed_pool.submit(self._embed, self._encoder, batch))
            self._batched_at = time.monotonic()

    def _embed(self, encoder: ImageEncoder, batch: list[Outcome]) -> list[_Embedded]:
        pixels = [outcome.prepared.pixels for outcome in batch if outcome.prepared]
        vectors = encoder.encode(np.concatenate(pixels))
        ends = np.cumsum([len(frames) for frames in pixels])[:-1]
        return list(map(_Embedded, batch, np.split(vectors, ends)))

    def _collect(self) -> None:
        for read in [future for future in self._reading if future.done()]:
            self._reading.remove(read)
            outcome = read.result()
            (self._decoded if outcome.prepared else self._others).append(outcome)
        for batch in [future for future in self._embedding if future.done()]:
            self._embedding.remove(batch)
            self._embedded += batch.result()

    def _flush(self) -> None:
        """Writes all that is done. A copy waits for the file that is being decoded for its content."""
        embedded, self._embedded = self._embedded, []
        arriving = {item.outcome.key for item in embedded} | {each.key for each in self._others if each.problem}
        ready: list[Outcome] = []
        waiting: list[Outcome] = []
        for outcome in self._others:
            is_early = outcome.key and outcome.key not in arriving and self._intake.is_claimed(outcome.key)
            (waiting if is_early else ready).append(outcome)
        self._others = waiting
        if embedded or ready:
            ready = [self._intake.with_problem_of_twin(outcome) for outcome in ready]
            self._write(embedded, ready)
            self._context.changes.embedded += len(embedded)
            self._context.changes.failed += sum(outcome.problem is not None for outcome in ready)
            self._done += len(embedded) + len(ready)
            self._context.after_write()
            self._context.reporter.progress(self._stage.label, self._done, self._total)
        for outcome in [*(item.outcome for item in embedded), *ready]:
            self._intake.release(outcome)
        self._written_at = time.monotonic()

    def _write(self, embedded: list[_Embedded], others: list[Outcome]) -> None:
        """One transaction, so that each file is in the catalog whole or not at all."""
        db, backgrounds = self._context.db, []
        if embedded:
            all_backgrounds = self._space.calibration.background(np.concatenate([item.vectors for item in embedded]))
            backgrounds = np.split(all_backgrounds, np.cumsum([len(item.vectors) for item in embedded])[:-1])
        with db.writing(durable=False):
            # A file may have been forgotten, or seen to change, while it was being read.
            outcomes = [each for each in [*(i.outcome for i in embedded), *others] if files.is_current(db, each.file)]
            current, stored, new_photos = {each.file.id for each in outcomes}, [], set()
            for item, background in zip(embedded, backgrounds, strict=True):
                key, prepared = item.outcome.key, item.outcome.prepared
                if key and prepared and item.outcome.file.id in current:
                    is_new = not photos.is_decoded(db, key)
                    thumbnails = list(zip(prepared.moments, prepared.thumbnails, strict=True))
                    stored.append(id := photos.store(db, key, prepared.content, thumbnails))
                    vectors.store(db, id, self._space.id, "picture", prepared.moments, item.vectors, background)
                    new_photos |= {id} if is_new else set()
            for stage in (self._stage, MetadataStage()):
                stage_runs.mark_done(db, stage.name, stage.version, stored)
            holding = {outcome.file: self._write_file(outcome) for outcome in outcomes}
            restack(db, [*holding.values(), *(file.photo_id for file in holding)])
            changed = {file.id: file.photo_id for file, id in holding.items() if id not in (None, file.photo_id)}
            edits.follow_places(db, changed, new_photos, changed)

    def _write_file(self, outcome: Outcome) -> int | None:
        """Returns the photo that the file holds. A copy whose content did not get in stays pending."""
        db, file = self._context.db, outcome.file
        if outcome.problem:
            files.mark_failed(db, file.id, outcome.problem, postponed=outcome.is_postponed)
        elif outcome.is_trashed:
            files.set_state(db, [file.id], "trashed")
            files.store_sidecars(db, file, outcome.sidecars)
        elif outcome.key and self._intake.is_embedded(outcome.key):
            photo_id = photos.reserve(db, outcome.key)
            files.mark_indexed(db, file.id, photo_id)
            files.store_sidecars(db, file, outcome.sidecars)
            if outcome.may_differ:
                stage_runs.make_due(db, MetadataStage.name, [photo_id])
            if file.photo_id != photo_id and not outcome.prepared:
                self._context.changes.arrived.append(photo_id)
            if file.photo_id not in (None, photo_id):
                photos.mark_replaced(db, file.photo_id or 0, file.id)
            return photo_id
        return None
