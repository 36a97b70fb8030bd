"""What a search scans, as arrays: a cached file, plus whatever changed in SQLite since it was written."""

import hashlib
import mmap
import os
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, BinaryIO, TypeVar

import numpy as np
import xxhash

from photosearch.catalog import vectors
from photosearch.catalog.database import Database
from photosearch.catalog.matrix import Matrix, pack
from photosearch.catalog.names import TRAITS
from photosearch.errors import PhotosearchError

_NONE = 2**62  # the `first_vector` of a photo that has no vector
_PHOTO_COLUMNS = {
    "shown": "?", "lead": "<i4", "kinds": "u1", "taken": "<i8", "place": "<i4", "camera": "<i4", "rating": "i1",
    "files": "u1", "traits": "u1", "seconds": "<i4", "more_days": "<u2", "first_vector": "<i8",
}  # fmt: skip
# For a photo that is dated only to its year or month: how many days after `taken` it may have been taken.
_MORE_DAYS = """iif(length(taken_at) in (4, 7), strftime('%s', taken, 'unixepoch',
    iif(length(taken_at) = 4, '+1 year', '+1 month')) / 86400 - taken / 86400 - 1, 0)"""
_ROW_COLUMNS = {"vector_id": "<i8", "photo": "<i4", "at": "<f4", "masked": "?", "scale": "<f4"}
_MOST_BLOCKS = 16
_MOST_MASKS = 64
_MOST_UNSAVED = 500
_ALIGNMENT = 64
_UNTOUCHED = 1_000_000_000  # the mtime that the file is given once it is checked, so that any later write to it shows

T = TypeVar("T")


@dataclass(frozen=True)
class Snapshot:
    """The searchable state of the library at one revision. It never changes, so threads can share it."""

    epoch: str
    revision: int
    photos: dict[str, np.ndarray]  # _PHOTO_COLUMNS, each indexed by photo id
    rows: dict[str, np.ndarray]  # _ROW_COLUMNS and `background`, each parallel to the matrix
    blocks: tuple[np.ndarray, ...]
    file: str | None = None  # the cached file that it started from
    unsaved: int = 0  # how many changes that file lacks
    model_id: int | None = None
    file_mtime: float | None = None  # when it was read
    _slot: Callable[[Hashable], list] = field(default_factory=lambda: lru_cache(_MOST_MASKS)(lambda _: []), init=False)
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """Caches a mask that is slow to make. Any change to the library gives a new snapshot, with an empty cache."""
        if not (slot := self._slot(key)):
            slot.append(make())
        return slot[0]

    def kept(self, make: Callable[[Database], T], db: Database) -> T:
        """What `make` reads from the library. Unlike a mask, it stays for as long as this snapshot is current."""
        return self._kept.get(make) or self._kept.setdefault(make, make(db))

    @cached_property
    def matrix(self) -> Matrix:
        return Matrix(self.blocks, self.rows["scale"], self.rows["background"])

    @cached_property
    def current(self) -> np.ndarray:
        """The rows that no later vectors have replaced, and that have not been blanked."""
        is_kept = self.rows["photo"] != 0
        if not self.unsaved:
            return is_kept
        return is_kept & (self.rows["vector_id"] >= self.photos["first_vector"].take(self.rows["photo"]))

    @cached_property
    def searchable(self) -> np.ndarray:
        return self.current & ~self.rows["masked"] & self.photos["shown"].take(self.rows["photo"])

    def nearest(self, photo_id: int, among: np.ndarray, count: int) -> np.ndarray:
        """The positions in `among` of the photos whose first vectors are nearest to this photo's."""
        firsts, vector_ids = self.photos["first_vector"], self.rows["vector_id"]
        rows = np.searchsorted(vector_ids, firsts.take(np.append(among, photo_id), mode="clip"))
        if rows[-1] == len(vector_ids) or not len(among):
            return np.zeros(0, np.int64)
        distinct, places = np.unique(rows[:-1].clip(max=len(vector_ids) - 1), return_inverse=True)
        (cosines,) = self.matrix.take(distinct).cosines(self.matrix.vectors(rows[-1:]))
        return np.argsort(-cosines[places], kind="stable")[:count]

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
        mtime = _mtime(db, file)
        is_changed = previous and mtime is not None and (file, mtime) != (previous.file, previous.file_mtime)
        if previous is None or previous.epoch != epoch or is_changed:
            start = _read(db, epoch, file, mtime) or _empty(epoch, model.dim if model else 1, file)
            previous = replace(start, file_mtime=mtime)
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
    traits = " + ".join(f"iif({test}, {1 << bit}, 0)" for bit, test in enumerate(TRAITS.values()))
    for chunk in db.chunks(
        f"""select id, shown, coalesce(lead_id, 0), kinds, taken, coalesce(place_id, 0), coalesce(camera_id, 0),
            coalesce(rating, 0), min(file_count, 255), {traits}, iif(media = 'video', coalesce(round(duration), 0), -1),
            {_MORE_DAYS}, coalesce((select min(id) from vectors where photo_id = p.id and model_id = ?), {_NONE})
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


def looks_damaged(db: Database) -> bool:
    """From `stat` alone: whether something has written to the cached file."""
    return _mtime(db, db.get("snapshot")) not in (None, _UNTOUCHED)


def verify(db: Database) -> None:
    """Reads the whole cached file. If it is not what was written, it is dropped, for `save_if_stale` to replace."""
    with db.reading():
        file, checksum = db.get("snapshot"), db.get("snapshot_checksum")
    if _mtime(db, file) is None:
        return
    with suppress(OSError):
        if _checksum(db, file) == checksum:
            if looks_damaged(db):
                os.utime(db.home / "cache" / file, (_UNTOUCHED, _UNTOUCHED))
            return
    with db.writing(durable=False):
        vectors.invalidate_snapshots(db)
    vectors.delete_unused_snapshots(db)


def blank(db: Database, photo_ids: Sequence[int]) -> None:
    """Overwrites these photos in the cached file, which for a few is far cheaper than writing it anew.

    Call it in the transaction that erases them. If that never commits, the checksum no longer fits the file.
    """
    file = db.get("snapshot")
    vectors.invalidate_snapshots(db)
    if file is None or len(photo_ids) >= _most_unsaved(db):
        return
    with suppress(OSError), open(db.home / "cache" / file, "r+b") as source:
        if _checksum(db, file) != db.get("snapshot_checksum"):
            return
        memory = mmap.mmap(source.fileno(), 0)
        cached, ids = _mapped(source, memory, "", file), np.array(photo_ids, np.int64)
        rows = np.flatnonzero(np.isin(cached.rows["photo"], ids))
        for column in (*cached.blocks, *(column for name, column in cached.rows.items() if name != "vector_id")):
            column[rows] = 0
        for column in cached.photos.values():
            column[ids[ids < len(column)]] = 0
        memory.flush()
        _adopt(db, file)


def _adopt(db: Database, file: str) -> None:
    checksum = _checksum(db, file)
    os.utime(db.home / "cache" / file, (_UNTOUCHED, _UNTOUCHED))
    db.set("snapshot", file)
    db.set("snapshot_checksum", checksum)


def _checksum(db: Database, file: str) -> bytes:
    with open(db.home / "cache" / file, "rb") as source:
        return hashlib.file_digest(source, xxhash.xxh3_128).digest()


def _mtime(db: Database, file: str | None) -> float | None:
    with suppress(OSError):
        return (db.home / "cache" / file).stat().st_mtime if file else None
    return None


def _most_unsaved(db: Database) -> int:
    return max(_MOST_UNSAVED, (db.value("select max(id) from photos") or 0) // 100)


def _is_stale(db: Database) -> bool:
    """Whether so much has changed since the cached file was written that searches start slowly."""
    file = db.get("snapshot")
    saved = int(file.partition("-")[0]) if file and (db.home / "cache" / file).exists() else -1
    most = _most_unsaved(db)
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
                    _adopt(db, name)
        finally:
            vectors.delete_unused_snapshots(db)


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


def _read(db: Database, epoch: str, file: str | None, mtime: float | None) -> Snapshot | None:
    """Maps the cached file. If anything has written to it, its checksum is verified first."""
    with suppress(Exception):  # numpy raises many kinds for a damaged file that has kept its mtime
        if file and (mtime == _UNTOUCHED or _checksum(db, file) == db.get("snapshot_checksum")):
            with open(db.home / "cache" / file, "rb") as source:
                return _mapped(source, mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ), epoch, file)
    return None


def _mapped(source: BinaryIO, memory: mmap.mmap, epoch: str, file: str) -> Snapshot:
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
    return Snapshot(epoch, revision, photos, rows, (codes,), file)
