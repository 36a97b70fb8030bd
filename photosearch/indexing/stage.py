"""What a stage of indexing is. To add one, write a class and put it in the list in `stages/__init__.py`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from photosearch.catalog import stage_runs
from photosearch.catalog.database import IDS, Database, id_list
from photosearch.settings import Settings

if TYPE_CHECKING:
    from photosearch.indexing.context import Context
    from photosearch.indexing.jobs import Source


class Stage:
    """One step that each photo goes through. The catalog knows which photos are due, so a killed run resumes.

    Most stages only need `work` and `store`. `status` imports them all, so each imports what is heavy when it runs.
    """

    name: ClassVar[str]  # stored in the catalog
    version: ClassVar[int]  # from 1; raising it makes all photos due for this stage
    label: ClassVar[str]  # for progress and `status`, such as "Reading text"
    tables: ClassVar[tuple[str, ...]] = ()  # where it keeps rows by `photo_id`
    is_slow: ClassVar[bool] = True  # the daemon runs it only when no new file is waiting

    def is_enabled(self, db: Database, settings: Settings) -> bool:
        return True

    def due(self, db: Database) -> list[int]:
        """The photos that it can work on now, newest first."""
        return stage_runs.due_in_reach(db, self.name, self.version)

    def count_due(self, db: Database) -> int:
        return stage_runs.count_due(db, self.name, self.version)

    def run(self, context: Context) -> None:
        """Does what is due, until `context.stop()`. With nothing due it must be cheap, and write nothing."""
        context.read_photos(self, self.due(context.db), self.work, self.store)

    def follow_write(self, context: Context) -> None:
        """Called whenever a stage has stored something. One that reads no file can do its work right away."""

    @staticmethod
    def work(source: Source) -> Any:
        """Runs in a worker process, on one of the photo's files."""
        raise NotImplementedError

    def store(self, db: Database, photo_id: int, result: Any) -> None:
        """Takes what `work` returned, in the transaction that marks the photo as done."""
        raise NotImplementedError

    def erase(self, db: Database, photo_ids: Sequence[int]) -> None:
        """Deletes all that it keeps about these photos."""
        for table in self.tables:
            db.run(f"delete from {table} where photo_id in {IDS}", [id_list(photo_ids)])
