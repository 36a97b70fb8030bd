"""Decode, embed and write, all at once and in bounded memory."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

import numpy as np

from photosearch.catalog.files import File
from photosearch.indexing.intake import Intake, Outcome
from photosearch.indexing.writing import Embedded
from photosearch.model.encoders import ImageEncoder

_WRITE_SECONDS = 1.0
_WRITE_FILES = 256
_PATIENCE = 0.5  # seconds that a photo waits for its batch to fill

Write = Callable[[list[Embedded], list[Outcome]], None]


class Pipeline:
    """One run. The calling thread hands out the work and does the writing."""

    def __init__(self, intake: Intake, decoders: int, encoder: Callable[[], ImageEncoder], write: Write) -> None:
        self._intake, self._decoders, self._open_encoder, self._write = intake, decoders, encoder, write
        self._encoder: ImageEncoder | None = None
        self._read_pool = ThreadPoolExecutor(decoders, "read")
        self._embed_pool: ThreadPoolExecutor | None = None
        self._reading: set[Future[Outcome]] = set()
        self._decoded: list[Outcome] = []
        self._embedding: set[Future[list[Embedded]]] = set()
        self._embedded: list[Embedded] = []
        self._others: list[Outcome] = []
        self._written_at = self._batched_at = time.monotonic()

    def run(self, todo: Iterator[File]) -> None:
        try:
            while True:
                ahead = self._encoder.batch_size * (self._encoder.lanes + 1) if self._encoder else 0
                room = 2 * self._decoders + ahead - len(self._reading) - len(self._decoded)
                self._reading |= {
                    self._read_pool.submit(self._intake.read, file) for file in islice(todo, max(room, 0))
                }
                if self._intake.needs_model.is_set():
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

    def _start_batches(self) -> None:
        if self._encoder is None or self._embed_pool is None:
            self._encoder = self._open_encoder()
            self._embed_pool = ThreadPoolExecutor(self._encoder.lanes, "embed")
        size, lanes = self._encoder.batch_size, self._encoder.lanes
        while self._decoded and len(self._embedding) < 2 * lanes:
            is_late = not self._reading or time.monotonic() - self._batched_at > _PATIENCE
            if len(self._decoded) < size and not (is_late and len(self._embedding) < lanes):
                break
            batch, self._decoded = self._decoded[:size], self._decoded[size:]
            self._embedding.add(self._embed_pool.submit(self._embed, self._encoder, batch))
            self._batched_at = time.monotonic()

    def _embed(self, encoder: ImageEncoder, batch: list[Outcome]) -> list[Embedded]:
        pixels = [outcome.sight.pixels for outcome in batch if outcome.sight]
        vectors = encoder.encode(np.concatenate(pixels))
        ends = np.cumsum([len(frames) for frames in pixels])[:-1]
        return list(map(Embedded, batch, np.split(vectors, ends)))

    def _collect(self) -> None:
        for read in [future for future in self._reading if future.done()]:
            self._reading.remove(read)
            outcome = read.result()
            (self._decoded if outcome.sight else self._others).append(outcome)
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
            self._write(embedded, ready)
        for outcome in [*(item.outcome for item in embedded), *ready]:
            self._intake.release(outcome)
        self._written_at = time.monotonic()
