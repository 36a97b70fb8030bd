"""Makes files searchable. It is the stage that turns a file into a photo, so most of its work is on pending files."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING

from photosearch.catalog import files, photos, vectors
from photosearch.catalog.database import Database
from photosearch.indexing.stage import Stage

if TYPE_CHECKING:
    from photosearch.indexing.context import Context

_PAGE = 64


class EmbeddingStage(Stage):
    name, version, label = "embedding", 1, "Indexing"
    tables = ("vectors", "thumbnails")
    is_slow = False

    def run(self, context: Context) -> None:
        db = context.db
        while not context.stop() and (ids := self._pending_ids(context)):
            from photosearch.indexing.stages.pipeline import Pipeline

            todo = takewhile(lambda _: not context.stop(), (f for f in _pending(db, ids) if not context.skip(f.path)))
            if not Pipeline(context, self, len(ids)).run(todo):
                break
        target = vectors.target_model(db)
        is_changing = target and vectors.has_other_models(db, target.id) and not files.count_pending(db)
        if target and is_changing and _embed_thumbnails(context):
            with db.writing():
                vectors.activate(db, target.id)

    def _pending_ids(self, context: Context) -> list[int]:
        db = context.db
        if outdated := self.due(db):  # a sidecar has turned them, or the version was raised
            with db.writing(durable=False):
                files.set_state(db, [file.id for id in outdated for file in files.online_copies(db, id)], "pending")
        return files.pending_ids(db, context.only)


def _pending(db: Database, ids: list[int]) -> Iterator[files.File]:
    """Fetched page by page, so that a file which is forgotten meanwhile is left out."""
    for start in range(0, len(ids), _PAGE):
        page = {file.id: file for file in files.by_id(db, ids[start : start + _PAGE])}
        yield from (page[id] for id in ids[start : start + _PAGE] if id in page and page[id].state == "pending")


def _embed_thumbnails(context: Context) -> bool:
    """After a change of model, for photos whose files cannot be read now. Returns whether all are done."""
    import numpy as np

    from photosearch.media.thumbnail import open_thumbnail

    db, space = context.db, context.spaces.target()
    ids = vectors.lacking(db, space.id)
    for start in range(0, len(ids), _PAGE):
        if context.stop():
            return False
        frames = [(id, at, image) for id in ids[start : start + _PAGE] for at, image in photos.thumbnails(db, id)]
        if not frames:
            continue
        pixels = np.stack([space.model.preprocess.fit(open_thumbnail(image)) for _, _, image in frames])
        found = context.encoder(space).encode(pixels)
        background = space.calibration.background(found)
        with db.writing(durable=False):
            for id in dict.fromkeys(frame[0] for frame in frames):
                rows = [row for row, frame in enumerate(frames) if frame[0] == id]
                if photos.thumbnail(db, id, None):  # else it was forgotten meanwhile
                    moments = [frames[row][1] for row in rows]
                    vectors.store(db, id, space.id, "thumbnail", moments, found[rows], background[rows])
                    context.changes.embedded += 1
        context.reporter.progress("Embedding offline photos", min(start + _PAGE, len(ids)), len(ids))
    return True
