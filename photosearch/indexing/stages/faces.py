"""Finds the faces in each photo, groups them, and recognises the named people. It is off until `people enable`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from photosearch.catalog import faces, stage_runs, turns
from photosearch.catalog.database import Database
from photosearch.errors import BrokenInstall
from photosearch.indexing.stage import Stage
from photosearch.settings import Settings

if TYPE_CHECKING:
    from photosearch.indexing.context import Context

_PAGE = 2000  # photos between two groupings, so that people can be named while the rest is searched
_MODEL_BYTES = 300 << 20


class FaceStage(Stage):
    name, version, label = faces.STAGE, faces.VERSION, "Finding faces"
    tables = ("faces", "face_pictures", "face_claims", "unclaimed")

    def is_enabled(self, db: Database, settings: Settings) -> bool:
        return faces.are_enabled(db)

    def due(self, db: Database) -> list[int]:
        """A RAW twin or a Live Photo's clip stays due, and is searched only if it comes to stand for its stack."""
        return stage_runs.due_in_reach(db, self.name, self.version, only_shown=True)

    def count_due(self, db: Database) -> int:
        return stage_runs.count_shown_due(db, self.name, self.version)

    def run(self, context: Context) -> None:
        db = context.db
        self._group(context)
        if not (due := self.due(db)):
            return
        from photosearch.indexing.stages.face_jobs import find_faces
        from photosearch.model import face_files

        paths = tuple(face_files.find(faces.model_folder(db)))
        if not all(paths):
            raise BrokenInstall("the face models are gone or damaged; `photosearch people enable` fetches them again")
        for start in range(0, len(due), _PAGE):
            if context.stop() or not faces.are_enabled(db):
                return
            context.read_photos(
                self, due[start : start + _PAGE], find_faces, self.store, arguments=lambda _: (paths,), slowness=2,
                resident=_MODEL_BYTES, progress=(start, len(due)),
            )  # fmt: skip
            self._group(context)

    def _group(self, context: Context) -> None:
        db = context.db
        if faces.has_ungrouped(db) or faces.is_recognition_due(db):
            from photosearch.people.updating import update_groups

            update_groups(db, context.reporter)

    def store(self, db: Database, photo_id: int, result: Any) -> None:
        """If the picture has been turned since it was last searched, the faces that the user named turn with it."""
        from photosearch.media.regions import as_stored, upright

        before, (now, found) = faces.orientations(db, [photo_id])[photo_id], result
        for person_id, box in turns.named_boxes(db, photo_id).items() if before and before != now else ():
            turns.move_box(db, photo_id, person_id, upright(as_stored(box, before or 1), now))
        faces.store(db, photo_id, now, found)

    def erase(self, db: Database, photo_ids: Sequence[int]) -> None:
        faces.erase(db, photo_ids)
