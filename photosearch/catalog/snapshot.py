"""What a search scans, as arrays: a cached file, plus whatever changed in SQLite since it was written."""

from __future__ import annotations

import mmap
import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np

from photosearch.catalog import vectors
from photosearch.catalog.database import Database
from photosearch.catalog.matrix import Matrix, pack
from photosearch.errors import PhotosearchError

_NONE = 2**62  # as a photo's first vector: it has none
_PHOTO_COLUMNS = {
    "shown": "?", "lead": "<i4", "kinds": "u1", "taken": "<i8", "place": "<i4", "camera": "<i4", "rating": "i1",
    "first_vector": "<i8",
}  # fmt: skip
_ROW_COLUMNS = {"vector_id": "<i8", "photo": "<i4", "at": "<f4", "masked": "?", "scale": "<f4"}
_MOST_BLOCKS = 16
_MOST_MASKS = 32
_MOST_UNSAVED = 500
_ALIGNMENT = 64


@dataclass(frozen=True)
class Snapshot:
    """Never changes, so threads can share it."""

    epoch: str
    revision: int
    photos: dict[str, np.ndarray]  # _PHOTO_COLUMNS, each indexed by photo id
    rows: dict[str, np.ndarray]  # _ROW_COLUMNS and `background`, each parallel to the matrix
    blocks: tuple[np.ndarray, ...]
    file: str | None = None  # the cached file that it started from
    unsaved: int = 0  # how many changes that file lacks
    model_id: int | None = None
    _memo: dict[Hashable, np.ndarray] = field(default_factory=dict, init=False)

    def remembered(self, key: Hashable, make: Callable[[], np.ndarray]) -> np.ndarray:
        """For masks that take long to make. Any change in the library brings a new snapshot, which has none."""
        found = self._memo.get(key)
        if found is None:
            if len(self._memo) >= _MOST_MASKS:
                self._memo.clear()
            found = self._memo[key] = make()
        return found

    @cached_property
    def matrix(self) -> Matrix:
        return Matrix(self.blocks, self.rows["scale"], self.rows["background"])

    @cached_property
    def current(self) -> np.ndarray:
        """The rows that no later vectors have replaced."""
        if not self.unsaved:
            return np.ones(len(self.matrix), bool)
        return self.rows["vector_id"] >= self.photos["first_vector"].take(self.rows["photo"])

    @cached_property
    def searchable(self) -> np.ndarray:
        return self.current & ~self.rows["masked"] & self.photos["shown"].take(self.rows["photo"])

    def unrounded(self, db: Database, rows: np.ndarray) -> np.ndarray:
        """The vectors of these rows as SQLite holds them, or as the matrix does if they have just been deleted."""
        ids, found = self.rows["vector_id"][rows].tolist(), self.matrix.vectors(rows)
        if stored := vectors.by_id(db, ids):
            found[[id in stored for id in ids]] = vectors.unpack([stored[id] for id in ids if id in stored])
        return found


def refresh(db: Database, previous: Snapshot | None = None) -> Snapshot:
    """The library as it is now, with the active model's vectors."""
    with db.reading():
        epoch, revision, file = db.get("epoch") or "", db.revision(), db.get("snapshot")
        model = vectors.active_model(db)
        if previous is None or previous.epoch != epoch or file not in (None, previous.file):
            previous = _read(db, epoch, file) or _empty(epoch, model.dim if model else 1, file)
        model_id = model.id if model else None
        if (previous.revision, previous.model_id) == (revision, model_id):
            return previous
        fresh = _with_new_rows(db, _with_changed_photos(db, previous, model_id), model_id)
        return replace(fresh, revision=revision, model_id=model_id)


def _empty(epoch: str, dim: int, file: str | None) -> Snapshot:
    rows = {name: np.zeros(0, dtype) for name, dtype in _ROW_COLUMNS.items()} | {"background": np.zeros((0, 0), "<f4")}
    photos = {name: np.zeros(1, dtype) for name, dtype in _PHOTO_COLUMNS.items()}
    return Snapshot(epoch, -1, photos, rows, (np.zeros((0, dim), np.int8),), file)


def _with_changed_photos(db: Database, old: Snapshot, model_id: int | None) -> Snapshot:
    photos, changes = old.photos, 0
    for chunk in db.chunks(
        f"""select id, shown, coalesce(lead_id, 0), kinds, taken, coalesce(place_id, 0), coalesce(camera_id, 0),
            coalesce(rating, 0), coalesce((select min(id) from vectors where photo_id = p.id and model_id = ?), {_NONE})
        from photos p where revision > ?""",
        [model_id, old.revision],
    ):
        if not changes:
            more = max(0, db.value("select max(id) from photos") + 1 - len(photos["shown"]))
            photos = {name: np.concatenate([column, np.zeros(more, column.dtype)]) for name, column in photos.items()}
        ids, *columns = np.array(chunk, np.int64).T
        for name, values in zip(_PHOTO_COLUMNS, columns, strict=True):
            photos[name][ids] = values
        changes += len(chunk)
    return replace(old, photos=photos, unsaved=old.unsaved + changes)


def _with_new_rows(db: Database, old: Snapshot, model_id: int | None) -> Snapshot:
    parts, blocks = [old.rows] if len(old.matrix) else [], list(old.blocks)
    for chunk in db.chunks(
        """select id, photo_id, at, role = 'masked', background, vector from vectors
        where id > ? and +model_id = ? order by id""",
        [int(old.rows["vector_id"][-1]) if parts else 0, model_id],
    ):
        *columns, backgrounds, blobs = zip(*chunk, strict=True)
        codes, scales = pack(vectors.unpack(blobs))
        named = zip(_ROW_COLUMNS.items(), [*columns, scales], strict=True)
        parts.append({name: np.array(values, dtype) for (name, dtype), values in named})
        parts[-1]["background"] = vectors.unpack(backgrounds, "<f4")
        blocks.append(codes)
    if len(blocks) == len(old.blocks):
        return old
    if len(old.blocks) > _MOST_BLOCKS:  # a daemon adds photos one by one
        blocks[1:] = [np.concatenate(blocks[1:])]
    rows = {name: np.concatenate([part[name] for part in parts]) for name in old.rows}
    return replace(old, rows=rows, blocks=tuple(blocks))


def save_if_stale(db: Database) -> None:
    if _is_stale(db):
        _save(db, refresh(db))


def _is_stale(db: Database) -> bool:
    """Whether so much has changed since the cached file was written that searches start slowly."""
    file = db.get("snapshot")
    saved = int(file.partition("-")[0]) if file and (db.home / "cache" / file).exists() else -1
    most = max(_MOST_UNSAVED, (db.value("select max(id) from photos") or 0) // 100)
    return db.value("select count(*) from (select 1 from photos where revision > ? limit ?)", [saved, most]) == most


def _save(db: Database, snapshot: Snapshot) -> None:
    """Writes the cached file. Without it searches are slower to start, but right, so a failure is let pass."""
    folder = db.home / "cache"
    name = f"{snapshot.revision}-{os.urandom(4).hex()}.snapshot"
    with suppress(OSError, PhotosearchError):
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            with open(folder / name, "wb") as out:
                _write(out, snapshot)
                out.flush()
                os.fsync(out.fileno())
            with db.writing(durable=False):
                if (db.get("epoch") or "") == snapshot.epoch:
                    db.set("snapshot", name)
        finally:
            delete_unused(db)


def delete_unused(db: Database) -> None:
    used = db.get("snapshot")
    for path in (db.home / "cache").glob("*.snapshot"):
        if path.name != used:
            with suppress(OSError):  # Windows keeps a file that another process has mapped
                path.unlink()


def _write(out: BinaryIO, snapshot: Snapshot) -> None:
    """Arrays in .npy form, one after another, and last the codes."""
    keep = snapshot.current
    head = np.array([snapshot.revision, snapshot.blocks[0].shape[1]])
    for array in [head, *snapshot.photos.values(), *(column[keep] for column in snapshot.rows.values())]:
        np.save(out, array)
        out.write(bytes(-out.tell() % _ALIGNMENT))
    start = 0
    for block in snapshot.blocks:
        for piece in np.array_split(block, len(block) // 8192 + 1):
            out.write(piece[keep[start : start + len(piece)]].tobytes())
            start += len(piece)


def _read(db: Database, epoch: str, file: str | None) -> Snapshot | None:
    if file is None:
        return None
    try:
        with open(Path(db.home, "cache", file), "rb") as source:
            memory = mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ)

            def next_array() -> np.ndarray:
                np.lib.format.read_magic(source)
                shape, _, dtype = np.lib.format.read_array_header_1_0(source)
                array = np.ndarray(shape, dtype, memory, source.tell())
                source.seek(array.nbytes + -array.nbytes % _ALIGNMENT, os.SEEK_CUR)
                return array

            revision, dim = next_array().tolist()
            photos = {name: next_array() for name in _PHOTO_COLUMNS}
            rows = {name: next_array() for name in [*_ROW_COLUMNS, "background"]}
            codes: np.ndarray = np.ndarray((len(rows["photo"]), dim), np.int8, memory, source.tell())
    except (OSError, ValueError, TypeError):  # deleted or cut off
        return None
    return Snapshot(epoch, revision, photos, rows, (codes,), file)
