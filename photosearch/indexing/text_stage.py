"""The slow stage: reads the pictures that probably hold text, then embeds them again with that text painted over."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, nullcontext, suppress
from itertools import islice, takewhile
from typing import TypeVar

import numpy as np
import psutil

from photosearch.catalog import files, texts, vectors
from photosearch.catalog.database import Database
from photosearch.catalog.texts import Box, Unread
from photosearch.errors import MediaError
from photosearch.indexing.embedding import Embedder
from photosearch.indexing.transcribing import Source, legible, load_reader, masked, transcribe
from photosearch.indexing.workers import Crashed, Worker
from photosearch.records import Reporter
from photosearch.relevance.text_gate import TextGate
from photosearch.settings import Settings

T = TypeVar("T")
_STAGE = "Reading text"
_GATE_PAGE = 4096
_PAGE = 512  # pictures that are read before their masked vectors are made
_READER_BYTES = 500 << 20
_HUGE = 30_000_000  # pixels; such pictures are decoded one at a time
_LONG_PAGES = 5  # reading may take this many times as long as decoding may


class TextStage:
    """The readers and the image model take turns, since together they would need too much memory."""

    def __init__(
        self, db: Database, settings: Settings, embedder: Embedder, reporter: Reporter, stop: Callable[[], bool]
    ) -> None:
        self._db, self._settings, self._embedder, self._reporter, self._stop = db, settings, embedder, reporter, stop
        self._space = embedder.space
        self._one_huge = threading.Lock()
        self._done = self._total = 0

    def run(self, due: Sequence[int], after_write: Callable[[], None]) -> None:
        ids = self._promising(due)
        self._total = len(ids)
        for start in range(0, len(ids), _PAGE):
            if self._stop():
                break
            page = ids[start : start + _PAGE]
            self._done = start
            can_read = self._read([photo for photo in self._unread(page) if not photo.is_read])
            self._mask([photo for photo in self._unread(page) if photo.is_read])
            after_write()
            if not can_read:
                break
        if ids:
            self._reporter.progress(_STAGE, len(ids), len(ids))

    def _unread(self, ids: Sequence[int]) -> list[Unread]:
        return texts.unread(self._db, ids, self._space.id)

    def _promising(self, due: Sequence[int]) -> list[int]:
        """Marks the others as done."""
        gate, ids = TextGate(self._space), []
        self._space.release_text_encoder()
        for start in range(0, len(due), _GATE_PAGE):
            if self._stop() or not (page := self._unread(due[start : start + _GATE_PAGE])):
                continue
            passes = gate.passes(vectors.unpack([photo.vector for photo in page]))
            chosen = [
                photo.id
                for photo, passed in zip(page, passes, strict=True)
                if photo.kind != "video" and (passed or photo.is_read or photo.kind == "screenshot")
            ]
            with self._db.writing(durable=False):
                texts.mark_done(self._db, {photo.id for photo in page}.difference(chosen))
            ids += chosen
        return ids

    def _read(self, photos: Sequence[Unread]) -> bool:
        """False if the reader does not start, which is no fault of any picture."""
        if not photos:
            return True
        db, seconds = self._db, self._settings.decode_seconds * _LONG_PAGES
        self._reporter.progress(_STAGE, self._done, self._total)
        self._embedder.release()
        workers = self._embedder.workers
        readers = min(max(2, psutil.virtual_memory().available // 3 // _READER_BYTES), workers.count, len(photos))

        def start(_: int) -> None:
            with workers.borrow() as worker:
                worker.call(seconds, load_reader)

        try:
            with ThreadPoolExecutor(readers) as pool:
                list(pool.map(start, range(readers)))
        except (MediaError, OSError) as error:
            self._reporter.note(f"Text in pictures cannot be read ({error}). Reinstall rapidocr, or use --no-ocr.")
            return False

        def job(worker: Worker, photo: Unread, source: Source) -> tuple[list[str], list[Box]]:
            return worker.call(seconds, transcribe, source, photo.width, photo.height)

        with closing(self._each(photos, job, readers)) as results:
            for photo, found in results:
                with db.writing(durable=False):
                    if texts.is_due(db, photo.id):
                        self._store(photo.id, found)
                self._done += 1
                self._reporter.progress(_STAGE, self._done, self._total)
        self._embedder.release()
        return True

    def _store(self, photo_id: int, found: tuple[list[str], list[Box]] | MediaError) -> None:
        if isinstance(found, MediaError):
            texts.store(self._db, photo_id, [], [], f"its text could not be read: {found}")
            texts.mark_done(self._db, [photo_id])
        else:
            texts.store(self._db, photo_id, *found, None)

    def _mask(self, photos: Sequence[Unread]) -> None:
        db, space, preprocess = self._db, self._space, self._space.model.preprocess
        boxes = {photo.id: legible(texts.boxes(db, photo.id), preprocess) for photo in photos}
        if plain := [id for id, some in boxes.items() if not some]:
            with db.writing(durable=False):
                texts.mark_done(db, plain)

        def job(worker: Worker, photo: Unread, source: Source) -> np.ndarray:
            return worker.call(self._settings.decode_seconds, masked, source, boxes[photo.id], preprocess)

        painted = []
        for photo, found in self._each([photo for photo in photos if boxes[photo.id]], job, len(photos)):
            if isinstance(found, MediaError):
                with db.writing(durable=False):
                    texts.note_problem(db, photo.id, f"its text could not be painted over: {found}")
                    texts.mark_done(db, [photo.id])
            else:
                painted.append((photo.id, found))
        if not painted:
            return
        encoder = self._embedder.encoder()
        size = encoder.batch_size * encoder.lanes * 4
        for batch in (painted[start : start + size] for start in range(0, len(painted), size)):
            shares = np.array_split(np.stack([pixels for _, pixels in batch]), min(encoder.lanes, len(batch)))
            with ThreadPoolExecutor(len(shares)) as pool:
                embedded = np.concatenate(list(pool.map(encoder.encode, shares)))
            background = space.calibration.background(embedded)
            with db.writing(durable=False):
                for row, (id, _) in enumerate(batch):
                    if texts.is_due(db, id):
                        vectors.store(db, id, space.id, "masked", [None], embedded[[row]], background[[row]])
                        texts.mark_done(db, [id])
            if self._stop():
                return

    def _each(
        self, photos: Sequence[Unread], job: Callable[[Worker, Unread, Source], T], most: int
    ) -> Generator[tuple[Unread, T | MediaError], None, None]:
        """Runs the job in at most `most` workers, until `stop`. Photos whose files cannot be read now are left out."""
        count = max(1, min(most, self._embedder.workers.count))
        todo = takewhile(lambda _: not self._stop(), photos)
        running: dict[Future[T | MediaError | None], Unread] = {}
        pool = ThreadPoolExecutor(count, "text")
        try:
            while True:
                running |= {pool.submit(self._one, photo, job): photo for photo in islice(todo, count - len(running))}
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    photo = running.pop(future)
                    if (found := future.result()) is not None:
                        yield photo, found
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _one(self, photo: Unread, job: Callable[[Worker, Unread, Source], T]) -> T | MediaError | None:
        turn = self._one_huge if photo.width * photo.height > _HUGE else nullcontext()
        with turn, self._embedder.workers.borrow() as worker:
            for file in files.online_copies(self._db, photo.id):
                source = Source(file.path, file.stat.size, photo.key, self._settings)
                try:
                    with suppress(Crashed):  # something else may have killed it
                        return job(worker, photo, source)
                    return job(worker, photo, source)
                except MediaError as error:
                    return error
                except OSError:
                    continue  # the next scan says what became of the file
        return None
