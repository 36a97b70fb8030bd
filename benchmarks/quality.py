"""Checks that the real program does what `fit.py` measures: through `Library`, with this CPU's int8 vectors.

    python benchmarks/quality.py DATA

The parameters were fitted on these photos, so quote the figures of `fit.py` and not these. The libraries are kept in
the benchmarks' folder, so that a second run embeds nothing.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from synthetic import WORK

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


def lines(name: str) -> list[str]:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def found(library: Library, query: str, limit: int | None = None, **options: Any) -> list[str]:
    return [photo.path.name for photo in library.search(query, limit, **options)]


def row(name: str, figure: str) -> None:
    print(f"| {name} | {figure} |", flush=True)


def figures(answers: Iterable[tuple[set, set, set]]) -> str:
    """From what was found, what was due, and what is not wrong either."""
    counts: Counter[str] = Counter()
    for given, due, ignored in answers:
        counts.update(right=len(given & due), wrong=len(given - due - ignored), due=len(due))
    right, given, due = counts["right"], counts["right"] + counts["wrong"], counts["due"]
    return f"F1 {2 * right / (given + due):.3f}, precision {right / max(given, 1):.3f}, recall {right / due:.3f}"


def label_measure(library: Library, truth: Truth, query_for: dict[str, str]) -> str:
    """COCO's photos with only a small box are ignored, and so are other photos."""
    return figures(
        (truth.boxes.keys() & found(library, query_for[x]), truth.showing(x), truth.holding(x))
        for x in truth.subjects(5)
    )


def individuals(library: Library, folder: Path) -> str:
    answers = []
    for subject in sorted(path for path in folder.iterdir() if path.is_dir()):
        photos = sorted(subject.iterdir())
        library.tags.teach("taught", photos[:3])
        answers.append(({photo.path for photo in library.search("tag:taught", None)}, set(photos[3:]), set(photos[:3])))
        library.tags.drop("taught")
    return figures(answers)


def captions(libraries: dict[str, Library], data: Path) -> None:
    first, kept = [], []
    for name, language in CAPTIONS:
        for photo, (caption, *_) in read(data / name / f"captions.{language}.json").items():
            ranking = libraries[name].rank(caption, 10, weak=True, sort="match")
            top = [each.path.name for each in libraries[name].photos(ranking)]
            first.append(top[:1] == [photo])
            kept += [top.index(photo) < ranking.good] if photo in top else []
    row("captions: pooled R@1; of the top 10, kept by the cut-off", f"{mean(first):.3f}; {mean(kept):.3f}")


def main(data: Path) -> None:
    libraries = {name: Library.open(WORK / "quality" / name) for name in ("coco", "flickr", "imagenet")}
    for name, library in libraries.items():
        library.index(data / name / "images", ocr=False)
    coco, truth = libraries["coco"], Truth(read(data / "coco" / "labels.json"))
    table = [line.split("\t") for line in lines("subject_translations.tsv")]
    for column, language in enumerate(("English", "German", "French", "Chinese")):
        row(f"one-word subjects in {language}", label_measure(coco, truth, {each[0]: each[column] for each in table}))
    names = read(data / "imagenet" / "names.json")
    hits = [found(libraries["imagenet"], name, 1, weak=True) == [photo] for photo, name in names.items()]
    row("ImageNet's names: top-1", f"{mean(hits):.3f}")
    captions(libraries, data)
    coco.tags.define(*truth.classes())
    row("defined tags", label_measure(coco, truth, {name: f'tag:"{name}"' for name in truth.classes()}))
    coco.index(data / "individuals", ocr=False)
    row("individuals, taught from their first three photos", individuals(coco, data / "individuals"))
    coco.forget(data / "individuals", purge=True)
    for library in libraries.values():
        library.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
