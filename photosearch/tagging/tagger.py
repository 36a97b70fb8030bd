"""Keeps the auto tags in step with the vectors."""

from __future__ import annotations

from photosearch.catalog.database import Database
from photosearch.records import Reporter
from photosearch.relevance.space import Spaces


class Tagger:
    def __init__(self, db: Database, spaces: Spaces, reporter: Reporter) -> None:
        self._db, self._spaces, self._reporter = db, spaces, reporter

    def catch_up(self) -> None:
        """Tags the photos whose tags are due. With none, it loads no model and writes nothing."""
