"""Whether two photos that look alike are one picture. In doubt they are not, since users delete duplicates."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from photosearch.catalog import photos
from photosearch.catalog.database import Database
from photosearch.catalog.photos import Content


@dataclass(frozen=True)
class Candidate:
    id: int
    content: Content
    screenshot: bool
    text: str
    path: Path
    size: int

    @property
    def quality(self) -> tuple[int, bool, bool, int]:
        """Of two of one size, the one that has kept its metadata is nearer to the original."""
        metadata = self.content.metadata
        return self.content.width * self.content.height, bool(metadata.clock), bool(metadata.camera), self.size


class Comparison:
    def __init__(self, db: Database) -> None:
        self._db = db

    def same(self, a: Candidate, b: Candidate) -> bool:
        return a.content.media == b.content.media and bool(photos.thumbnails(self._db, a.id))
