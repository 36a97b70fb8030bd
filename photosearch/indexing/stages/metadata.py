"""Reads a known photo's metadata again, with no model. A new photo's is read along with its pixels, for embedding.

Raise the version after any change to how `Metadata` is read from files or sidecars, or how a date or place is chosen.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from photosearch.catalog import files, photos
from photosearch.catalog.database import Database
from photosearch.indexing.stage import Stage
from photosearch.records import Metadata

if TYPE_CHECKING:
    from photosearch.indexing.context import Context


class MetadataStage(Stage):
    name, version, label = "metadata", 2, "Reading metadata"
    tables = ("file_tags", "file_people", "album_photos", "timeline")

    def run(self, context: Context) -> None:
        from photosearch.indexing.jobs import read_metadata
        from photosearch.indexing.scan.sidecars import read_stale_sidecars

        if due := self.due(context.db):
            context.read_photos(self, due, read_metadata, self.store)
            read_stale_sidecars(context.db)

    def store(self, db: Database, photo_id: int, result: Metadata) -> None:
        from photosearch.indexing.scan.stacks import restack

        photos.store_metadata(db, photo_id, result)
        files.mark_sidecars_stale(db, photo_id)
        restack(db, [photo_id])
