"""Duplicates: how well near-copies are told from look-alikes, and how the time grows.

Usage: python benchmarks/duplicates.py DATA_FOLDER [quality] [speed]
"""

import random
import shutil
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image
from screenshots import render_screenshot
from synthetic import build_library

from photosearch import Library


def quality(data, work):
    """The limits were chosen on COCO's photos, so the copies are of ImageNet's, among relatives and repeated shots."""
    folder = shutil.copytree(data / "imagenet" / "images", work / "photos")
    choose, truth = random.Random(0), set()
    for path in choose.sample(sorted(folder.iterdir()), 200):
        image, scale = Image.open(path).convert("RGB"), choose.choice([0.25, 0.35, 0.5, 0.75])
        copy = path.with_name(f"copy of {path.stem}.{choose.choice(['jpg', 'webp'])}")
        image.resize((round(image.width * scale), round(image.height * scale))).save(copy, quality=60)
        truth.add((path.name, copy.name))
    for seed in range(8):
        for wording in range(3):
            render_screenshot(seed, wording).save(folder / f"Screenshot {seed} {wording}.png")
    with Library.open(work / "library") as library:
        library.index(folder, data / "text", data / "individuals", ocr=False)
        found = {pair for group in library.duplicates() for pair in combinations((p.name for p in group.paths), 2)}
    right = sum(pair in truth or pair[::-1] in truth for pair in found)
    print(f"precision {right / len(found):.3f} (target: 1), with 24 screenshots and 14 receipts among them")
    print(f"recall {right / len(truth):.3f} (target: at least 0.97); original first in {len(found & truth)} of {right}")


def plant(library, count):
    """One photo in twenty gets a smaller copy, and one in twenty is a look-alike of all the others of its kind."""
    db, noise = library._db, np.random.default_rng(0)

    def imitate(photo_id, original):
        bits = np.unpackbits(
            np.frombuffer(db.value("select perceptual_hash from photos where id = ?", [original]), "u1")
        )
        bits[noise.choice(256, 10)] ^= 1
        db.run("update photos set perceptual_hash = ? where id = ?", [np.packbits(bits).tobytes(), photo_id])

    with db.writing():
        for original in range(1, count - 20, 20):
            imitate(original + 1, original)
            db.run("update photos set width = width / 2, height = height / 2 where id = ?", [original + 1])
            for photo_id in (original, original + 1):
                db.run("delete from thumbnails where photo_id = ?", [photo_id])
                db.run(
                    "insert into thumbnails (photo_id, image) select ?, image from thumbnails where photo_id = ?",
                    [photo_id, count - 5 - original % 1000],
                )
            imitate(original + 9, 10)
    library.rank("")


def speed(data, work):
    for count in (25_000, 50_000, 100_000):
        build_library(work / str(count), count, data)
        with Library.open(work / str(count)) as library:
            plant(library, count)
        with Library.open(work / str(count)) as library:
            wall, cpu = time.perf_counter(), time.process_time()
            groups = library.duplicates()
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{count:,} photos: {wall:.1f} s ({cpu:.1f} s of CPU), {len(groups):,} groups (target: 100,000 in 20 s)")
        shutil.rmtree(work / str(count))


if __name__ == "__main__":
    for part in (quality, speed):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(sys.argv[1]).resolve(), Path(folder))
