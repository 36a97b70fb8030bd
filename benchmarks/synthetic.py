"""Large libraries without large folders: real vectors, blended, under made-up files on an offline drive.

Usage: python benchmarks/synthetic.py DATA_FOLDER HOME COUNT
"""

import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from filelock import FileLock

from photosearch import Library
from photosearch.catalog import folders, photos, snapshot, vectors
from photosearch.catalog.database import Database
from photosearch.indexing.stages import STAGES, TagStage
from photosearch.places.lookup import locate
from photosearch.records import SILENT
from photosearch.relevance.space import Spaces

WORK = Path(os.environ.get("PHOTOSEARCH_BENCHMARKS") or Path(tempfile.gettempdir(), "photosearch-benchmarks"))
ROOT = Path("/offline-drive/Photos")
TOWNS = [(38.72, -9.14), (35.68, 139.69), (48.14, 11.58), (-33.87, 151.21), (40.71, -74.01), (48.86, 2.35)]
CAMERAS = ["Apple iPhone 15", "Apple iPhone 8", "Canon EOS 7D", "Google Pixel 7"]
MOST_THUMBNAILS = 100_000  # the newest photos get one; a million would take 7 GB that no search reads
_CHUNK = 10_000


def real_library(data: Path) -> Path:
    """The coco and flickr photos, indexed once."""
    WORK.mkdir(exist_ok=True)
    with FileLock(WORK / "real.lock"), Library.open(WORK / "real") as library:
        library.index(data / "coco" / "images", data / "flickr" / "images", ocr=False)
    return WORK / "real"


def blended(real: np.ndarray, start: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The fp32 vectors of photos `start` onwards, and the real photo that each is most like."""
    random = np.random.default_rng(start)
    first, second, third = random.integers(len(real), size=(3, count))
    mixed = real[first] + random.uniform(0.2, 0.6, (count, 1)).astype("f") * (real[second] - real[third])
    mixed += random.standard_normal(mixed.shape, "f") * 0.008
    return mixed / np.linalg.norm(mixed, axis=1, keepdims=True), first


def real_vectors(data: Path) -> tuple[np.ndarray, list[bytes], vectors.ModelRecord]:
    seed = Database(real_library(data))
    rows = seed.rows(
        """select vector, image from vectors join thumbnails using (photo_id)
        join photos p on p.id = photo_id order by key"""
    )
    return vectors.unpack([row[0] for row in rows]), [row[1] for row in rows], vectors.active_model(seed)


def all_vectors(real: np.ndarray, count: int):
    """Each chunk's first photo id and vectors, as `build_library` makes them."""
    for start in range(1, count + 1, _CHUNK):
        yield start, *blended(real, start, min(_CHUNK, count + 1 - start))


def build_library(home: Path, count: int, data: Path) -> None:
    real, thumbnails, model = real_vectors(data)
    db = Database(home)
    with db.writing():
        vectors.activate(db, vectors.set_target_model(db, model.fingerprint, model.name, model.revision, model.dim))
        folders.add_root(db, ROOT)
        folders.mark_offline(db, str(ROOT), None)
        places = [photos._place_id(db, locate(*town)) for town in TOWNS]
        db.run_many("insert into cameras (name) values (?)", [[camera] for camera in CAMERAS])
    space = Spaces(db, SILENT).active()
    first, last = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2007, 2027))
    for start, mixed, sources in all_vectors(real, count):
        random = np.random.default_rng([start, 1])
        background = space.calibration.background(mixed)
        with db.writing(durable=False):
            revision, directories = db.revision(), {}
            for id, vector, behind, source in zip(range(start, count + 1), mixed, background, sources, strict=False):
                taken = int(first + (last - first) * (id - 1) / count)
                moment = datetime.fromtimestamp(taken, UTC).replace(tzinfo=None)
                path = os.fsencode(ROOT / f"{moment:%Y}" / f"{moment:%m} Album {id // 200}")
                if path not in directories:
                    folders.mark_offline(db, os.fsdecode(path), None)
                    directories[path] = db.value("select id from directories where path = ?", [path])
                kind = "screenshot" if id % 10 == 0 else "photo"
                town = id // 200 % (2 * len(TOWNS))
                place = (*TOWNS[town], places[town]) if town < len(TOWNS) else (None, None, None)
                db.run(
                    """insert into photos (id, key, revision, media, width, height, perceptual_hash, lead_id, shown,
                    kind, kinds, taken_at, taken, date_source, lat, lon, place_id, camera_id, rating)
                    values (?, ?, ?, 'photo', 4032, 3024, ?, ?, 1, ?, ?, ?, ?, 'exif', ?, ?, ?, ?, ?)""",
                    [
                        id, random.bytes(16), revision, random.bytes(32), id, kind, photos.kind_bit(kind),
                        moment.isoformat(), taken, *place, id // 1000 % len(CAMERAS) + 1,
                        id % 23 if id % 23 < 6 else None,
                    ],
                )  # fmt: skip
                name = f"IMG_{id % 10000:04}.JPG"
                db.run(
                    """insert into files (directory_id, name, stem, size, mtime_ns, ctime_ns, inode, state, photo_id)
                    values (?, ?, ?, 3000000, ?, 0, 0, 'indexed', ?)""",
                    [directories[path], name.encode(), name[:-4].lower().encode(), taken * 10**9, id],
                )
                db.run(
                    "insert into vectors (photo_id, model_id, role, background, vector) values (?, ?, 'picture', ?, ?)",
                    [id, space.id, behind.astype("<f4").tobytes(), vector.astype("<f2").tobytes()],
                )
                db.run("insert into names (rowid, name) values (?, ?)", [id, name.lower()])
                if id > count - MOST_THUMBNAILS:
                    db.run("insert into thumbnails (photo_id, image) values (?, ?)", [id, thumbnails[source]])
    with db.writing(durable=False):
        for stage in STAGES:
            done = 0 if stage.name == "tags" else stage.version
            db.run("insert into stage_runs (photo_id, stage, version) select id, ?, ? from photos", [stage.name, done])
    with Library.open(home) as library:
        library._tagger.catch_up(TagStage.version)
    snapshot.save_if_stale(db)
    db.close()


if __name__ == "__main__":
    build_library(Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[1]).resolve())
