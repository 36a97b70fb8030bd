"""Reads a known photo's metadata again, with no model. A new photo's is read along with its pixels, for embedding.

Raise the version after any change to how `Metadata` is read from files or sidecars, or how a date or place is chosen.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from photosearch.catalog import files, photos, stage_runs
from photosearch.catalog.database import Database
from photosearch.indexing.stage import Stage
from photosearch.indexing.stages.embedding import EmbeddingStage
from photosearch.indexing.stages.tags import TagStage
from photosearch.records import Metadata

if TYPE_CHECKING:
    from photosearch.indexing.context import Context

_PAGE = 500


class MetadataStage(Stage):
    name, version, label = "metadata", 3, "Reading metadata"
    tables = ("file_tags", "file_people", "album_photos", "timeline")

    def run(self, context: Context) -> None:
        from photosearch.indexing.jobs import read_metadata
        from photosearch.indexing.scan.sidecars import read_stale_sidecars

        self._describe_anew(context)
        if due := self.due(context.db):
            context.read_photos(self, due, read_metadata, self.store)
            read_stale_sidecars(context.db)
            with context.db.writing(durable=False):
                photos.drop_unused_places(context.db)
            if EmbeddingStage().due(context.db):  # it has come to light that their sidecars turn them
                EmbeddingStage().run(context)
                TagStage().run(context)

    def _describe_anew(self, context: Context) -> None:
        """Applies this version's rules to what was read before, which is all that offline photos can get."""
        from photosearch.indexing.scan.stacks import restack
        from photosearch.media.sidecars import stack_stem

        db, key = context.db, f"described {self.version} up to"
        last = db.get(key) or 0
        ids = sorted(id for id in stage_runs.due(db, self.name, self.version) if id > last)
        for start in range(0, len(ids), _PAGE):
            if context.stop():
                return
            with db.writing(durable=False):
                photos.renew_stems(db, page := ids[start : start + _PAGE], lambda name: stack_stem(name)[0])
                restack(db, page)
                db.set(key, page[-1])
                if page[-1] == ids[-1]:
                    photos.drop_unused_places(db)
            context.reporter.progress("Updating dates and places", start + len(page), len(ids))

    def store(self, db: Database, photo_id: int, result: Metadata) -> None:
        from photosearch.indexing.scan.stacks import restack

        photos.store_metadata(db, photo_id, result)
        files.mark_sidecars_stale(db, photo_id)
        restack(db, [photo_id])
