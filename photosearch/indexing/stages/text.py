"""Reads the pictures that probably hold text, then embeds them again with that text painted over."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from photosearch.catalog import stage_runs, texts, vectors
from photosearch.catalog.database import Database
from photosearch.indexing.stage import Stage
from photosearch.settings import Settings

if TYPE_CHECKING:
    from photosearch.indexing.context import Context
    from photosearch.relevance.space import Space

_GATE_PAGE = 4096
_PAGE = 512  # pictures that are read before their masked vectors are made
_READER_BYTES = 400 << 20
_SLOWNESS = 5  # a long page may take this many times as long to read as to decode


class TextStage(Stage):
    name, version, label = "text", 1, "Reading text"
    tables = ("texts",)

    def is_enabled(self, db: Database, settings: Settings) -> bool:
        return settings.ocr

    def run(self, context: Context) -> None:
        """The readers and the image model take turns, since together they would need too much memory."""
        if not (due := self.due(context.db)):
            return
        from photosearch.indexing.stages.text_jobs import transcribe

        db, space = context.db, context.spaces.target()
        ids = self._worth_reading(context, space, due)
        for start in range(0, len(ids), _PAGE):
            if context.stop():
                return
            page = ids[start : start + _PAGE]
            if sizes := {each.id: each.size for each in self._candidates(db, space, page) if not each.is_read}:
                context.release()
                context.read_photos(
                    self, list(sizes), transcribe, self.store, arguments=sizes.__getitem__, slowness=_SLOWNESS,
                    resident=_READER_BYTES, is_last_step=False, progress=(start, len(ids)),
                )  # fmt: skip
                context.release()
            self._mask(context, space, [each.id for each in self._candidates(db, space, page) if each.is_read])

    def store(self, db: Database, photo_id: int, result: Any) -> None:
        texts.store(db, photo_id, self.version, *result)
        vectors.drop_masked(db, photo_id)

    def _candidates(self, db: Database, space: Space, ids: Sequence[int]) -> list[texts.Candidate]:
        return texts.candidates(db, ids, space.id, self.version)

    def _worth_reading(self, context: Context, space: Space, due: Sequence[int]) -> list[int]:
        """Picks the screenshots, and the photos whose vectors suggest text. The others are marked as done."""
        from photosearch.indexing.stages.text_gate import TextGate

        db, gate, ids = context.db, TextGate(space), []
        space.release_text_encoder()
        for start in range(0, len(due), _GATE_PAGE):
            if context.stop() or not (page := self._candidates(db, space, due[start : start + _GATE_PAGE])):
                continue
            passes = gate.passes(vectors.unpack([photo.vector for photo in page]))
            chosen = [
                photo.id
                for photo, passed in zip(page, passes, strict=True)
                if photo.is_readable and (passed or photo.is_read or photo.is_screenshot)
            ]
            with db.writing(durable=False):
                stage_runs.mark_done(db, self.name, self.version, {photo.id for photo in page}.difference(chosen))
            ids += chosen
        return ids

    def _mask(self, context: Context, space: Space, ids: Sequence[int]) -> None:
        """Gives a second vector to each of these pictures whose text is large enough for the model to read."""
        from concurrent.futures import ThreadPoolExecutor

        import numpy as np

        from photosearch.indexing.stages.text_jobs import legible, painted_over

        db, preprocess = context.db, space.model.preprocess
        boxes = {id: legible(texts.boxes(db, id), preprocess) for id in ids}
        if plain := [id for id in ids if not boxes[id]]:
            with db.writing(durable=False):
                stage_runs.mark_done(db, self.name, self.version, plain)
        painted: list[tuple[int, np.ndarray]] = []
        context.read_photos(
            self, [id for id in ids if boxes[id]], painted_over, lambda _, *result: painted.append(result),
            arguments=lambda id: (boxes[id], preprocess), is_last_step=False,
        )  # fmt: skip
        while painted:
            encoder = context.encoder(space)
            size = encoder.batch_size * encoder.lanes * 4
            batch, painted = painted[:size], painted[size:]
            shares = np.array_split(np.stack([pixels for _, pixels in batch]), min(encoder.lanes, len(batch)))
            with ThreadPoolExecutor(len(shares)) as pool:
                embedded = np.concatenate(list(pool.map(encoder.encode, shares)))
            background = space.calibration.background(embedded)
            with db.writing(durable=False):
                for row, (id, _) in enumerate(batch):
                    if stage_runs.is_due(db, self.name, self.version, id):
                        vectors.store(db, id, space.id, "masked", [None], embedded[[row]], background[[row]])
                        stage_runs.mark_done(db, self.name, self.version, [id])
            context.after_write()
            if context.stop():
                return
