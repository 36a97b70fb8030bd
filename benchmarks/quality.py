"""Measures search and tags through `Library`, on COCO and Flickr photos with their labels and captions.

    python benchmarks/quality.py DATA --work FOLDER

DATA holds `coco/` and `flickr/`. The libraries stay in FOLDER, so that a second run embeds nothing.
Each figure is given for the held-out photos, whose names hash to an odd number, and for all.
"""

from __future__ import annotations

import argparse
import json
import random
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from photosearch import Library

CAPTIONS = [("coco", "en"), ("flickr", "en"), ("flickr", "fr"), ("flickr", "de"), ("flickr", "zh")]
LARGE = 0.1  # a photo shows a class if its largest box covers this share of the frame


@dataclass(frozen=True)
class Truth:
    boxes: dict[str, dict[str, float]]  # by photo and class

    def classes(self) -> list[str]:
        return sorted({name for boxes in self.boxes.values() for name in boxes})

    def showing(self, name: str) -> set[str]:
        return {photo for photo, boxes in self.boxes.items() if boxes.get(name, 0) >= LARGE}

    def holding(self, name: str) -> set[str]:
        return {photo for photo, boxes in self.boxes.items() if name in boxes}

    def subjects(self, least: int) -> list[str]:
        return [name for name in self.classes() if name != "person" and len(self.showing(name)) >= least]


def read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def held_out(photo: str) -> bool:
    return zlib.crc32(photo.encode()) % 2 == 1


def found(library: Library, query: str, limit: int | None = None, **options: Any) -> list[str]:
    return [photo.path.name for photo in library.search(query, limit, **options)]


def row(name: str, *cells: str) -> None:
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def share(name: str, outcomes: list[tuple[str, bool]]) -> None:
    parts = [hit for photo, hit in outcomes if held_out(photo)], [hit for _, hit in outcomes]
    row(name, *(f"{mean(part):.3f} of {len(part)}" for part in parts))


def label_measure(name: str, truth: Truth, answers: Iterable[tuple[str, list[str], set[str]]]) -> None:
    """From (class, photos found, photos to ignore). Photos with only a small box are ignored too."""
    parts: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    for subject, photos, ignored in answers:
        wanted = truth.showing(subject) - ignored
        kinds = {"right": wanted & set(photos), "wrong": set(photos) - truth.holding(subject), "wanted": wanted}
        for kind, members in kinds.items():
            for photo in members:
                parts[held_out(photo)][kind] += 1
    cells = []
    for counts in (parts[True], parts[True] + parts[False]):
        right, given, due = counts["right"], counts["right"] + counts["wrong"], counts["wanted"]
        cells.append(f"F1 {2 * right / (given + due):.3f}, P {right / max(given, 1):.3f}, R {right / due:.3f}")
    row(name, *cells)


def captions(libraries: dict[str, Library], data: Path) -> None:
    pooled: dict[str, list[tuple[str, bool]]] = {"parsed": [], "literal": []}
    for name, language in CAPTIONS:
        library, first, ten, kept = libraries[name], [], [], []
        for photo, (caption, *_) in read(data / name / f"captions.{language}.json").items():
            top = found(library, caption, 10, weak=True)
            first.append((photo, top[:1] == [photo]))
            ten.append((photo, photo in top))
            literal = found(library, caption, 10, weak=True, literal=True)
            pooled["literal"].append((photo, literal[:1] == [photo]))
            if photo in top or photo in literal:
                kept.append((photo, photo in found(library, caption)))
        pooled["parsed"] += first
        share(f"{name} {language}: R@1", first)
        share(f"{name} {language}: R@10", ten)
        share(f"{name} {language}: of the top 10, kept by the cut-off", kept)
    for way, outcomes in pooled.items():
        share(f"pooled R@1, {way}", outcomes)


def absent(library: Library) -> None:
    for path in sorted(Path(__file__).parent.glob("absent_subjects*.txt")):
        subjects = [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
        silent = f"{mean(not found(library, subject, 1) for subject in subjects):.2f} of {len(subjects)}"
        row(f"no match for {path.name}", silent, silent)


def exclusions(library: Library, truth: Truth) -> None:
    """Every pair for which B is in 3 of the top 10 for A, while 5 photos show A and hold no B."""
    pairs = []
    for a in truth.subjects(5):
        before = found(library, a, 10)
        for b in truth.classes():
            if len(truth.holding(b).intersection(before)) >= 3 and len(truth.showing(a) - truth.holding(b)) >= 5:
                pairs.append((a, b, before, found(library, f"{a} without {b}", 10)))
    cells = []
    for counted in (held_out, bool):
        shown: Counter[str] = Counter()
        for a, b, before, after in pairs:
            for when, photos in (("before", set(filter(counted, before))), ("after", set(filter(counted, after)))):
                shown[when] += len(photos)
                shown[f"A {when}"] += len(photos & truth.holding(a))
                shown[f"B {when}"] += len(photos & truth.holding(b))
                shown[f"large B {when}"] += len(photos & truth.showing(b))
        shares = [
            shown[f"{what} {when}"] / shown[when] for what in ("A", "B", "large B") for when in ("before", "after")
        ]
        cells.append("A {:.2f} to {:.2f}, B of any size {:.2f} to {:.2f}, large B {:.2f} to {:.2f}".format(*shares))
    row(f"`A without B`, {len(pairs)} pairs: shares of the top 10", *cells)
    row("... pairs with no result", "", str(sum(not after for *_, after in pairs)))


def tags(library: Library, truth: Truth, images: Path) -> None:
    library.tags.define(*truth.classes())
    label_measure("defined tags", truth, ((x, found(library, f'tag:"{x}"'), set()) for x in truth.subjects(5)))
    answers, draw = [], random.Random(0)
    for subject in truth.subjects(12) * 5:
        examples, name = draw.sample(sorted(truth.showing(subject)), 5), f"zq{len(answers)}"
        library.tags.teach(name, [images / photo for photo in examples])
        answers.append((subject, found(library, f"tag:{name}"), set(examples)))
        library.tags.drop(name)
    label_measure("tags taught from 5 examples, 5 draws a class", truth, answers)


def measure(data: Path, work: Path) -> None:
    with Library.open(work / "coco") as coco, Library.open(work / "flickr") as flickr:
        coco.index(data / "coco" / "images", ocr=False)
        flickr.index(data / "flickr" / "images", ocr=False)
        truth = Truth(read(data / "coco" / "labels.json"))
        row("measure", "held out", "all")
        row("---", "---", "---")
        label_measure("one-word subjects", truth, ((x, found(coco, x), set()) for x in truth.subjects(5)))
        absent(coco)
        exclusions(coco, truth)
        tags(coco, truth, data / "coco" / "images")
        captions({"coco": coco, "flickr": flickr}, data)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="where to keep the libraries (default: a temporary folder)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(arguments.data.absolute(), arguments.work or Path(scratch))
