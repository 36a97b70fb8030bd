"""The tags that the model gave, and the vectors that it gives them from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from photosearch.catalog import tags, vectors
from photosearch.catalog.database import IDS, Database, id_list
from photosearch.catalog.matrix import Matrix
from photosearch.catalog.snapshot import Snapshot

Verdict = tuple[int, str, float]  # a photo's id, a tag's name and the confidence


@dataclass(frozen=True)
class Frames:
    """All vectors of some photos."""

    matrix: Matrix
    rows: np.ndarray  # the matrix's rows that are in use
    photo: np.ndarray  # this and the next two are parallel to the matrix
    at: np.ndarray
    masked: np.ndarray

    @classmethod
    def of(cls, snapshot: Snapshot) -> Frames:
        rows = snapshot.rows
        return cls(snapshot.matrix, np.flatnonzero(snapshot.current), rows["photo"], rows["at"], rows["masked"])


def frames(db: Database, photo_ids: Iterable[int], model_id: int) -> Frames | None:
    rows = db.rows(
        f"""select photo_id, at, role = 'masked', background, vector from vectors
        where photo_id in {IDS} and model_id = ?""",
        [id_list(photo_ids), model_id],
    )
    if not rows:
        return None
    photo, at, masked, backgrounds, blobs = zip(*rows, strict=True)
    matrix = Matrix.of(vectors.unpack(blobs), vectors.unpack(backgrounds, "<f4"))
    return Frames(matrix, np.arange(len(rows)), np.array(photo), np.array(at, np.float32), np.array(masked, bool))


def changed_since(db: Database, revision: int) -> set[int]:
    return set(db.column("select id from photos where revision > ?", [revision]))


def replace_of_photos(db: Database, photo_ids: Iterable[int], verdicts: Sequence[Verdict]) -> None:
    db.run(f"delete from auto_tags where photo_id in {IDS}", [id_list(photo_ids)])
    _insert(db, verdicts)


def replace_of_tags(db: Database, tag_ids: Iterable[int], verdicts: Sequence[Verdict]) -> None:
    db.run(f"delete from auto_tags where tag_id in {IDS}", [id_list(tag_ids)])
    _insert(db, verdicts)


def _insert(db: Database, verdicts: Sequence[Verdict]) -> None:
    """Leaves out the photos that were forgotten since they were scored."""
    ids = {name: tags.find_or_add(db, name) for name in sorted({name for _, name, _ in verdicts})}
    db.run_many(
        """insert into auto_tags select id, ?, ? from photos where id = ? and media is not null
        on conflict do update set confidence = max(confidence, excluded.confidence)""",
        [(ids[name], confidence, photo_id) for photo_id, name, confidence in verdicts],
    )
