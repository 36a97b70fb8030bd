"""Models, and the vectors that they made. Vectors of different models are never compared."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from photosearch.catalog import stage_runs
from photosearch.catalog.database import IDS, Database, id_list

if TYPE_CHECKING:
    import numpy as np

# picture: from the original. thumbnail: a stand-in while that is offline. masked: with its text painted over.
Role = Literal["picture", "thumbnail", "masked"]

ROUGH = "-rough"


@dataclass(frozen=True)
class ModelRecord:
    id: int
    fingerprint: str
    name: str
    revision: str | None
    dim: int
    calibration: str | None  # the version of the backgrounds stored with its vectors

    @property
    def is_rough(self) -> bool:
        """Whether those are stand-ins, since the model has not learned the background words yet."""
        return bool(self.calibration and self.calibration.endswith(ROUGH))


def _model(db: Database, key: str) -> ModelRecord | None:
    rows = db.rows("select id, fingerprint, name, revision, dim, calibration from models where id = ?", [db.get(key)])
    return ModelRecord(*rows[0]) if rows else None


def active_model(db: Database) -> ModelRecord | None:
    """The model that answers searches."""
    return _model(db, "active_model")


def target_model(db: Database) -> ModelRecord | None:
    """The model that photos are embedded with. It becomes active once it has them all."""
    return _model(db, "target_model")


def set_target_model(db: Database, fingerprint: str, name: str, revision: str | None, dim: int) -> int:
    model_id = db.value(
        """insert into models (fingerprint, name, revision, dim) values (?, ?, ?, ?)
        on conflict (fingerprint) do update set name = excluded.name, revision = excluded.revision returning id""",
        [fingerprint, name, revision, dim],
    )
    db.set("target_model", model_id)
    return model_id


def activate(db: Database, model_id: int) -> None:
    db.set("active_model", model_id)
    db.run("delete from models where id != ?", [model_id])
    stage_runs.make_due(db, "tags")
    invalidate_snapshots(db)


def are_any(db: Database) -> bool:
    return bool(db.value("select 1 from vectors limit 1"))


def has_other_models(db: Database, model_id: int) -> bool:
    return bool(db.value("select 1 from models where id != ?", [model_id]))


def invalidate_snapshots(db: Database) -> None:
    db.set("epoch", os.urandom(8).hex())
    db.set("snapshot", None)


def delete_unused_snapshots(db: Database) -> bool:
    """Returns whether all are gone. Windows keeps a file that another process has mapped."""
    used = db.get("snapshot")
    unused = [path for path in (db.home / "cache").glob("*.snapshot") if path.name != used]
    for path in unused:
        with suppress(OSError):
            path.unlink()
    return not any(path.exists() for path in unused)


def is_embedded(db: Database, key: bytes, model_id: int, version: int) -> bool:
    """Whether this model has seen the original, by way of this version of the embedding stage."""
    return bool(
        db.value(
            """select 1 from photos p cross join vectors v on v.photo_id = p.id cross join stage_runs s
            on s.photo_id = p.id where key = ? and model_id = ? and role = 'picture' and stage = 'embedding'
            and version >= ? limit 1""",
            [key, model_id, version],
        )
    )


def lacking(db: Database, model_id: int) -> list[int]:
    """The photos that have a thumbnail but no vector of this model."""
    return db.column(
        """select distinct photo_id from thumbnails t
        where not exists (select 1 from vectors v where v.photo_id = t.photo_id and model_id = ?)""",
        [model_id],
    )


def store(
    db: Database,
    photo_id: int,
    model_id: int,
    role: Role,
    moments: Sequence[float | None],
    vectors: np.ndarray,
    background: np.ndarray,
) -> None:
    """Replaces the photo's vectors, except that a masked one joins them. Its auto tags become due."""
    if role != "masked":
        db.run("delete from vectors where photo_id = ? and model_id = ?", [photo_id, model_id])
        stage_runs.make_due(db, "text", [photo_id])
        # It may be an example that was forgotten or restored, and from which a tag can now learn again.
        relearned = "id in (select tag_id from user_tags where photo_id = ?)"
        db.run(f"update tags set edition = edition + 1 where {relearned}", [photo_id])
    db.run_many(
        "insert into vectors (photo_id, model_id, role, at, background, vector) values (?, ?, ?, ?, ?, ?)",
        [
            (photo_id, model_id, role, at, behind.astype("<f4").tobytes(), vector.astype("<f2").tobytes())
            for at, behind, vector in zip(moments, background, vectors, strict=True)
        ],
    )
    db.run("update photos set revision = ? where id = ?", [db.revision(), photo_id])
    stage_runs.make_due(db, "tags", [photo_id])


def drop_masked(db: Database, photo_id: int) -> None:
    """The photo's other vectors get new ids, since a snapshot drops only the rows before a photo's first vector."""
    if db.run("delete from vectors where photo_id = ? and role = 'masked'", [photo_id]):
        columns, last = "photo_id, model_id, role, at, background, vector", db.value("select max(id) from vectors")
        db.run(f"insert into vectors ({columns}) select {columns} from vectors where photo_id = ?", [photo_id])
        db.run("delete from vectors where photo_id = ? and id <= ?", [photo_id, last])
        db.run("update photos set revision = ? where id = ?", [db.revision(), photo_id])
        stage_runs.make_due(db, "tags", [photo_id])


def unpack(blobs: Sequence[bytes], dtype: str = "<f2") -> np.ndarray:
    import numpy as np

    return np.frombuffer(b"".join(blobs), dtype).reshape(len(blobs), -1).astype(np.float32)


def by_id(db: Database, ids: Iterable[int]) -> dict[int, bytes]:
    return dict(db.rows(f"select id, vector from vectors where id in {IDS}", [id_list(ids)]))


def of_photo(db: Database, photo_id: int, model_id: int) -> np.ndarray | None:
    """The photo's vector. For a video, that of its most typical frame."""
    blob = db.value("select vector from vectors where photo_id = ? and model_id = ? order by id", [photo_id, model_id])
    return None if blob is None else unpack([blob])[0]


def recalibrate(db: Database, model_id: int, version: str, background_of: Callable[[np.ndarray], np.ndarray]) -> None:
    last = 0
    while rows := db.rows(
        "select id, vector from vectors where model_id = ? and id > ? order by id limit 2048", [model_id, last]
    ):
        ids, blobs = zip(*rows, strict=True)
        backgrounds = [row.astype("<f4").tobytes() for row in background_of(unpack(blobs))]
        with db.writing(durable=False):
            db.run_many("update vectors set background = ? where id = ?", zip(backgrounds, ids, strict=True))
        last = ids[-1]
    with db.writing():
        db.run("update models set calibration = ? where id = ?", [version, model_id])
        if last:
            stage_runs.make_due(db, "tags")
            invalidate_snapshots(db)
