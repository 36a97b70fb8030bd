"""Rescans of a Takeout in 20 parts and of a Photos library, each against a plain folder of as many files.

Usage: python benchmarks/rescan.py DATA_FOLDER [COUNT]
A rescan opens no picture, so the files are empty. A real scan finds them, and each gets a copy of one photo's rows.
"""

import json
import random
import resource
import shutil
import sqlite3
import statistics
import sys
import tempfile
import uuid
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import inputs
from measuring import PROGRAM, run
from PIL import Image
from synthetic import WORK

from photosearch import Library

PARTS, PER_FOLDER, ROUNDS = 20, 500, 5
BUNDLE = "macOS 15.7.1.photoslibrary"


def create(path: Path, text: str = "") -> None:
    try:
        path.write_text(text)
    except FileNotFoundError:
        path.parent.mkdir(parents=True)
        path.write_text(text)


def make_plain(top: Path, count: int) -> None:
    for number in range(count):
        create(top / f"Album {number // PER_FOLDER}" / f"IMG_{number}.jpg")


def make_takeout(top: Path, count: int) -> None:
    """`count` files, of which half are records. An album is spread over three parts, without regard to its records."""
    chance, record = random.Random(0), json.dumps({"photoTakenTime": {"timestamp": "1562500000"}})
    for number in range(count // 2):
        album = number // PER_FOLDER
        for name, text in ((f"IMG_{number}.jpg", ""), (f"IMG_{number}.jpg.supplemental-metadata.json", record)):
            part = f"takeout-20240101T000000Z-{(album + chance.randrange(3)) % PARTS + 1:03}"
            create(top / part / "Takeout" / "Google Photos" / f"Album {album}" / name, text)


def copy_rows(db: sqlite3.Connection, table: str, source: str, **changes: str) -> None:
    """Inserts rows that are like those of `source`, in which the table goes by the name `old`."""
    columns = [row[1] for row in db.execute(f"pragma table_info({table})").fetchall()]
    values = ", ".join(changes.get(name, f"old.{name}") for name in columns)
    db.execute(f"insert into {table} ({', '.join(columns)}) select {values} from {source}")


def make_bundle(top: Path, count: int, data: Path) -> None:
    """Copies of the sample's assets, with their albums, keywords and two previews. A third have no original."""
    chance, bundle = random.Random(0), top / BUNDLE
    shutil.copytree(data / "apple-photos" / BUNDLE / "database", bundle / "database", copy_function=shutil.copyfile)
    uuids = [str(uuid.UUID(int=chance.getrandbits(128))).upper() for _ in range(count)]
    for number, name in enumerate(uuids):
        if number % 3:
            create(bundle / "originals" / name[0] / f"{name}.jpeg")
        create(bundle / "resources" / "derivatives" / name[0] / f"{name}_1_105_c.jpeg")
        create(bundle / "resources" / "derivatives" / "masters" / name[0] / f"{name}_4_5005_c.jpeg")
    with closing(sqlite3.connect(bundle / "database" / "Photos.sqlite")) as db, db:
        for (trigger,) in db.execute("select name from sqlite_master where type = 'trigger'").fetchall():
            db.execute(f"drop trigger {trigger}")  # they call functions that only Photos has
        samples = db.execute("select Z_PK, ZADDITIONALATTRIBUTES from ZASSET").fetchall()
        db.execute("create temp table new (id, uuid, asset, attributes)")
        rows = [(1000 + number, name, *chance.choice(samples)) for number, name in enumerate(uuids)]
        db.executemany("insert into new values (?, ?, ?, ?)", rows)
        names = {"ZUUID": "uuid", "ZFILENAME": "uuid || '.jpeg'", "ZADDITIONALATTRIBUTES": "id"}
        copy_rows(db, "ZASSET", "new join ZASSET old on Z_PK = asset", Z_PK="id", **names)
        for table in ("ZADDITIONALASSETATTRIBUTES", "ZEXTENDEDATTRIBUTES"):
            copy_rows(db, table, f"new join {table} old on ZASSET = asset", Z_PK="id", ZASSET="id")
        copy_rows(db, "Z_30ASSETS", "new join Z_30ASSETS old on Z_3ASSETS = asset", Z_3ASSETS="id")
        keywords = "new join Z_1KEYWORDS old on Z_1ASSETATTRIBUTES = attributes"
        copy_rows(db, "Z_1KEYWORDS", keywords, Z_1ASSETATTRIBUTES="id")
        db.execute("delete from ZASSET where Z_PK < 1000")


def make_library(home: Path, top: Path, model: Path) -> None:
    home.mkdir()
    (home / "config.toml").write_text(f"model = '{model}'\nocr = false\n")
    (seed := top.with_name(f"{top.name} seed")).mkdir()
    Image.new("RGB", (64, 64), "red").save(seed / "red.jpg")
    files = top.rename(top.with_name(f"{top.name} files"))
    top.mkdir()
    with Library.open(home) as library:
        library.index(seed, top)
        files.rename(top / "files")
        with closing(library.indexer()) as indexer:
            indexer.scan([top])
    with closing(sqlite3.connect(home / "library.db")) as db, db:
        each = "(select id as new from files where state = 'pending') cross join (select * from {}) old"
        copy_rows(db, "photos", each.format("photos"), id="new", lead_id="new", key="randomblob(16)")
        copy_rows(db, "vectors", each.format("vectors"), id="null", photo_id="new")
        copy_rows(db, "stage_runs", each.format("stage_runs"), photo_id="new")
        db.execute(
            """update files set state = 'indexed', photo_id = id, sidecar_stale = 0, sidecar_metadata = stated
            where state = 'pending'"""
        )


def rescan(home: Path, before: Callable[[], object] | None) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    if before:
        before()
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds = run([*PROGRAM, "index"], home).seconds
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def main(data: Path, count: int, work: Path) -> None:
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
    from tiny_model import build_tiny_model

    model = inputs.made("tiny-model", build_tiny_model)
    make_plain(work / "plain", count)
    make_takeout(work / "takeout", count)
    make_bundle(work / "photos", count, data)
    for name in ("plain", "takeout", "photos"):
        make_library(work / f"{name} home", work / name, model)

    def write_to_photos() -> None:
        with closing(sqlite3.connect(work / "photos" / "files" / BUNDLE / "database" / "Photos.sqlite")) as db, db:
            db.execute("update ZASSET set ZFAVORITE = not ZFAVORITE where Z_PK = 1000")

    cases = [
        ("a plain folder", "plain", None),
        (f"a Takeout in {PARTS} parts", "takeout", None),
        ("a Photos library", "photos", None),
        ("the same, after a change in Photos", "photos", write_to_photos),
    ]
    rounds = [[rescan(work / f"{name} home", before) for _, name, before in cases] for _ in range(ROUNDS + 1)][1:]
    medians = [list(map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]
    print(f"| rescan of {count:,} | time | ratio | CPU time | ratio |\n| --- | --- | --- | --- | --- |")
    for (label, name, _), (seconds, cpu) in zip(cases, medians, strict=True):
        with Library.open(work / f"{name} home") as library:
            assert not (status := library.status()).problems and status.photos > count // 2, status
        print(
            f"| {label} | {seconds:.2f} s | {seconds / medians[0][0]:.2f} | {cpu:.2f} s | {cpu / medians[0][1]:.2f} |"
        )


if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 100_000, Path(scratch))
