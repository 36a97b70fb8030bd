"""Keeps what is slow to load for a library's model, so that searching, indexing and tagging share it."""

import threading

from photosearch.catalog import snapshot, vectors
from photosearch.catalog.database import Database
from photosearch.catalog.snapshot import Snapshot
from photosearch.catalog.vectors import ModelRecord
from photosearch.errors import NothingIndexed
from photosearch.model.encoders import TextEncoder, open_text_encoder
from photosearch.model.store import load_model
from photosearch.records import Reporter
from photosearch.relevance.background import are_words_ready
from photosearch.relevance.calibration import Calibration


class Space:
    """One model with its text encoder and its calibration. Thread-safe."""

    def __init__(self, db: Database, record: ModelRecord, reporter: Reporter) -> None:
        self.id = record.id
        self.model = load_model(
            record.name, revision=record.revision, fingerprint=record.fingerprint, reporter=reporter
        )
        self._db, self._reporter = db, reporter
        self._text: TextEncoder | None = None
        self._lock = threading.Lock()
        self._full = self.calibration = Calibration(self.model, self.text_encoder, reporter)
        rough = Calibration(self.model, self.text_encoder, reporter, is_rough=True)
        if record.calibration == rough.version:
            self.calibration = rough
        elif record.calibration != self._full.version:
            # Learning a new model's words takes minutes, which searches do not wait for.
            must_wait = record.id == db.get("active_model") and not are_words_ready(self.model)
            self._adopt(rough if must_wait else self._full)

    def learn_words(self) -> None:
        """Replaces a rough calibration. Only the process that is indexing may, so that none stores rough bars later."""
        self._adopt(self._full)

    def follow(self, record: ModelRecord) -> None:
        """Notices that another process has learned the words."""
        if self.calibration.is_rough and record.calibration == self._full.version:
            self.calibration = self._full

    def _adopt(self, calibration: Calibration) -> None:
        vectors.recalibrate(self._db, self.id, calibration.version, calibration.background)
        self.calibration = calibration

    def text_encoder(self) -> TextEncoder:
        with self._lock:
            self._text = self._text or open_text_encoder(self.model, self._reporter)
            return self._text

    def release_text_encoder(self) -> None:
        with self._lock:
            self._text = None


class Spaces:
    """Caches the spaces in use and the library's snapshot, and follows other processes' changes. Thread-safe."""

    def __init__(self, db: Database, reporter: Reporter) -> None:
        self._db = db
        self._reporter = reporter
        self._spaces: dict[int, Space] = {}
        self._snapshot: Snapshot | None = None
        self._space_lock, self._snapshot_lock = threading.Lock(), threading.Lock()

    def active(self) -> Space:
        """The space that answers searches."""
        return self._of(vectors.active_model(self._db))

    def target(self) -> Space:
        """The space that photos are embedded in. It differs from the active one during a change of model."""
        return self._of(vectors.target_model(self._db))

    def _of(self, record: ModelRecord | None) -> Space:
        if record is None:
            raise NothingIndexed
        with self._space_lock:
            if record.id not in self._spaces:
                self._spaces[record.id] = Space(self._db, record, self._reporter)
            self._spaces[record.id].follow(record)
            in_use = (record.id, self._db.get("active_model"), self._db.get("target_model"))
            self._spaces = {id: space for id, space in self._spaces.items() if id in in_use}
            return self._spaces[record.id]

    def current(self) -> tuple[Space, Snapshot]:
        """The active space and its vectors, even if the model changes at this very moment."""
        while True:
            space, now = self.active(), self.snapshot()
            if now.model_id == space.id:
                return space, now

    def snapshot(self) -> Snapshot:
        """The library as it is now."""
        with self._snapshot_lock:
            self._snapshot = snapshot.refresh(self._db, self._snapshot)
            return self._snapshot
