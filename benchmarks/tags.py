"""Precision and recall of defined tags, and F1 of taught ones, on COCO photos.

    python benchmarks/tags.py DATA_FOLDER [--library FOLDER]

DATA_FOLDER holds coco/images and coco/labels.json, which gives for each photo and class the share of the frame that
its largest box covers. A photo shows a class at 10% or more, lacks it with no box, and is ignored otherwise. Counts
are pooled over the classes but `person`. A library that is given is copied, not changed.
"""

import argparse
import json
import random
import sqlite3
import tempfile
import zlib
from collections import Counter
from contextlib import closing
from pathlib import Path

from photosearch import Library

SHOWS = 0.1
FEWEST_DEFINED, FEWEST_TAUGHT, EXAMPLES = 5, 12, 5


def is_held_out(name):
    return zlib.crc32(name.encode()) % 2 == 1


def tagged(library, tag):
    return {photo.path.name for photo in library.search(f'tag:"{tag}"', limit=None)}


def tally(counts, truth, category, found, leave_out=()):
    for name, shares in truth.items():
        share = shares.get(category)
        if name not in leave_out and (share is None or share >= SHOWS):
            for part in ("all", "held out") if is_held_out(name) else ("all",):
                counts[part, share is not None, name in found] += 1


def report(title, counts):
    for part in ("held out", "all"):
        right, wrong, missed = counts[part, True, True], counts[part, False, True], counts[part, True, False]
        precision, recall = right / max(right + wrong, 1), right / max(right + missed, 1)
        f1 = 2 * right / max(2 * right + wrong + missed, 1)
        print(
            f"{title}, {part}: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}"
            f" ({right} right, {wrong} wrong, {missed} missed)"
        )


def measure(library, truth, draws):
    photos = {photo.path.name: photo for photo in library.search("", limit=None)}
    classes = sorted({category for shares in truth.values() for category in shares})
    showing = {c: sorted(name for name in truth if truth[name].get(c, 0) >= SHOWS) for c in classes if c != "person"}

    counts = Counter()
    library.tags.define(*classes)
    scored = [category for category, names in showing.items() if len(names) >= FEWEST_DEFINED]
    for category in scored:
        tally(counts, truth, category, tagged(library, category))
    report(f"{len(classes)} classes defined, {len(scored)} scored", counts)

    counts = Counter()
    scored = [category for category, names in showing.items() if len(names) >= FEWEST_TAUGHT]
    for number, category in enumerate(scored):
        for draw in range(draws):
            tag = f"zq{number}x{draw}"
            examples = random.Random(f"{category} {draw}").sample(
                [n for n in showing[category] if n in photos], EXAMPLES
            )
            library.tags.teach(tag, [photos[name] for name in examples])
            tally(counts, truth, category, tagged(library, tag), leave_out=examples)
            library.tags.drop(tag)
    report(f"{len(scored)} classes taught from {EXAMPLES} examples, {draws} draws each", counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--library", type=Path, help="one that has the COCO photos indexed already")
    parser.add_argument("--draws", type=int, default=5, help="of examples, for each class")
    arguments = parser.parse_args()
    coco = arguments.data / "coco"
    with tempfile.TemporaryDirectory() as home:
        if arguments.library:
            source = sqlite3.connect(f"{(arguments.library / 'library.db').resolve().as_uri()}?mode=ro", uri=True)
            with closing(source), closing(sqlite3.connect(Path(home, "library.db"))) as copy:
                source.backup(copy)
        with Library.open(home) as library:
            library.index(*([] if arguments.library else [coco / "images"]), ocr=False)
            measure(library, json.loads((coco / "labels.json").read_text(encoding="utf-8")), arguments.draws)


if __name__ == "__main__":
    main()
