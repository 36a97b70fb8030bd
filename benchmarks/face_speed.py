"""What faces cost: the stage for one photo, and grouping and naming in a large library.

Usage: python benchmarks/face_speed.py DATA_FOLDER MODEL_FOLDER [photo | library]
"""

import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import synthetic
from measuring import PROGRAM, run
from PIL import Image, ImageOps

from photosearch import Library
from photosearch.catalog import faces
from photosearch.catalog.database import Database
from photosearch.indexing.jobs import Source
from photosearch.media.digest import key_of
from photosearch.model import face_files
from photosearch.model.vectors import unit
from photosearch.settings import Settings

PHOTOS, FACES, PEOPLE, STRANGERS = 150_000, 300_000, 5_000, 1 / 3
IN_PYTHON = """import sys, photosearch
from photosearch.people.updating import update_groups
from photosearch.process_settings import one_blas_thread
library = photosearch.Library.open()
with one_blas_thread():
    update_groups(library._db, library._reporter)"""


def one_photo(data: Path, models: Path) -> None:
    """Each camera JPEG at its own size and with its colour profile, with two faces about 300 px wide pasted in."""
    from photosearch.indexing.stages.face_jobs import find_faces

    portraits, paths = sorted((data / "people/lfw").iterdir()), tuple(models / file.name for file in face_files.FILES)

    def cost(image: Image.Image, **options) -> tuple[float, int, int]:
        with tempfile.NamedTemporaryFile(suffix=".jpg") as file:
            image.save(path := Path(file.name), quality=93, **options)
            source, times = Source(path, path.stat().st_size, key_of(path), False, Settings()), []
            for _ in range(4):
                started = time.process_time()
                count = len(find_faces(source, paths)[1])
                times.append(time.process_time() - started)
        return float(np.median(times[1:])), count, source.size

    costs = []
    for number, path in enumerate(sorted((data / "camera/jpeg").iterdir())):
        image = ImageOps.exif_transpose(Image.open(path))
        for at in (0, 1):
            image.paste(Image.open(portraits[2 * number + at]).resize((800, 800)), (300 + 1000 * at, 600))
        costs.append(cost(image, icc_profile=image.info.get("icc_profile")))
    seconds, count, size = np.mean(costs, axis=0)
    print(f"| a camera JPEG of {size / 1e6:.1f} MB with {count:.1f} faces | {seconds * 1000:.0f} ms of CPU |")
    crowd = Image.new("RGB", (4000, 3200))
    for number, path in enumerate(portraits[:500]):
        crowd.paste(Image.open(path).resize((160, 160)), (number % 25 * 160, number // 25 * 160))
    print("| a crowd of 500 | {:.1f} s of CPU; {} faces are kept |".format(*cost(crowd)), flush=True)


def synthetic_faces(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each face's person, or -1, and its vector. The cosines are near those of lfw: 0.09 apart, and 0.65 together."""
    centres, random = unit(np.random.default_rng(0).normal(size=(PEOPLE + 1, 128))), np.random.default_rng(seed)
    shares = 1 / np.arange(1, PEOPLE + 1)
    who = np.where(random.random(count) < STRANGERS, -1, random.choice(PEOPLE, count, p=shares / shares.sum()))
    own = np.where(who[:, None] < 0, unit(random.normal(size=(count, 128))), centres[who])
    noise = unit(random.normal(size=(count, 128))) * random.uniform(0.4, 0.8, (count, 1))
    return who, unit(0.3 * centres[-1] + 0.75 * own + noise).astype(np.float32)


def add_faces(home: Path, photo_ids: list[int], count: int, seed: int) -> dict[int, int]:
    """Returns the person of each new face. Nobody is in one photo twice."""
    db, (who, vectors), by_photo = Database(home), synthetic_faces(count, seed), {}
    random = np.random.default_rng(seed)
    for person in np.unique(who):
        rows = np.flatnonzero(who == person)
        for row, photo_id in zip(rows, random.choice(photo_ids, len(rows), len(rows) > len(photo_ids)), strict=True):
            by_photo.setdefault(int(photo_id), []).append(row)
    with db.writing():
        faces.set_enabled(db, True)
        for photo_id, rows in sorted(by_photo.items()):
            found = [
                faces.NewFace((at / len(rows), 0, 1 / len(rows), 1), None, vectors[row], bytes(1900))
                for at, row in enumerate(rows)
            ]
            faces.store(db, photo_id, 1, found)
        ids = faces.table(db).ids[-count:].tolist()
    db.close()
    return dict(zip(ids, (who[row] for _, rows in sorted(by_photo.items()) for row in rows), strict=True))


def large_library(data: Path) -> None:
    base = inputs.made(f"library-{PHOTOS}", partial(synthetic.build_library, count=PHOTOS, data=data))
    with tempfile.TemporaryDirectory(dir=synthetic.WORK) as scratch:
        home = Path(shutil.copytree(base, Path(scratch, "home")))

        def timed(label: str, *command) -> None:
            cost = run(list(command), home)
            print(f"| {label} | {cost.seconds:.2f} s, {cost.megabytes:,.0f} MB |", flush=True)

        truth = add_faces(home, list(range(1, PHOTOS - 1)), FACES, 1)
        timed(f"grouping {FACES:,} faces", sys.executable, "-c", IN_PYTHON)
        with Library.open(home) as library:
            table, groups = faces.table(library._db), library.people()
            who = np.array([truth[id] for id in table.ids.tolist()])
            truths = [np.bincount(who[table.groups == each.id] + 1) for each in groups[:1000]]
            right = sum(each[1:].max(initial=0) for each in truths) / sum(each.sum() for each in truths)
            print(f"| in the 1,000 largest of {len(groups):,} groups | {right:.2%} of the faces belong there |")
            for group in groups[2:100:4]:
                library.people.name_groups(f"Person {group.id}", [group.id])
            files = [match.path for match in library.search(f"person:{groups[1].id}", 3)]
        add_faces(home, [PHOTOS], 2, 2)
        timed("the start of such a process", sys.executable, "-c", IN_PYTHON.partition("\nwith")[0])
        timed("one more photo, as a whole process", sys.executable, "-c", IN_PYTHON)
        timed(f"`people name` from 3 photos, of {groups[1].count:,}", *PROGRAM, "people", "name", "Tom", *files)
        timed("`people remove`", *PROGRAM, "people", "remove", "Tom", files[0])
        for group in (groups[99], groups[9], groups[0]):
            command = "people", "name", f"G{group.id}", "--group", group.id
            timed(f"`people name` for a group of {group.count:,}", *PROGRAM, *command)
        timed("`people`", *PROGRAM, "people")
        timed("`search person:Tom`", *PROGRAM, "search", "person:Tom")
        timed("`search tom on a bike`", *PROGRAM, "search", "tom on a bike")
        timed("`people disable`", *PROGRAM, "people", "disable", "--yes")


def main(data: Path, models: Path, only: str = "") -> None:
    print("| work | figure |\n| --- | ---: |")
    if only != "library":
        one_photo(data, models)
    if only != "photo":
        large_library(data)


if __name__ == "__main__":
    main(*(Path(each).resolve() for each in sys.argv[1:3]), *sys.argv[3:])
