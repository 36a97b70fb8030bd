"""Whether names that are everyday words spoil ordinary searches.

    python benchmarks/everyday_names.py DATA --work FOLDER

The COCO and Flickr photos are indexed as they are, and dealt at random into folders and among people with 300
such names. The names are the commonest words of the photos' own captions, which is the worst case, and a few more.
"""

import argparse
import json
import random
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

from quality import CAPTIONS, Truth, found, read

from photosearch import Library
from photosearch.query.sentence import JOINTS

FOLDERS, PEOPLE = 240, 60
PERSONAL = """Rose Max Summer Mark Will Bill Daisy Lily Hunter Grace Hope Joy Faith Ivy Holly Amber Ruby Pearl Jade Dawn
Autumn Sky River Brook Forest Cliff Rock Chase Drew Grant Miles Pat Sue Ray Rob Frank Art Chip Buck Ginger Pepper Olive
Violet Scarlet Sandy Rusty Sunny Misty Penny Candy Teddy Bear Wolf Fox Robin Jay Stone Wood Brown White"""
GENERAL = "Beach Misc Family Holiday Work Old New Stuff Friends Home Garden Party Kids Pets Cars Food Nature Sport"


def folder_names(data: Path) -> list[str]:
    texts = (
        text for name in ("coco", "flickr") for each in read(data / name / "captions.en.json").values() for text in each
    )
    counts = Counter(word for text in texts for word in re.findall("[a-z]{4,}", text.lower()) if word not in JOINTS)
    return list(dict.fromkeys([*GENERAL.split(), *(word.title() for word, _ in counts.most_common())]))[:FOLDERS]


def deal(images: Path, top: Path, folders: list[str], seed: int) -> None:
    draw, people = random.Random(seed), PERSONAL.split()[:PEOPLE]
    for number, source in enumerate(draw.sample(sorted(images.iterdir()), len(list(images.iterdir())))):
        folder = top / folders[number % len(folders)]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / source.name)
        if number % 2:
            record = {"photoTakenTime": {"timestamp": "1500000000"}, "people": [{"name": people[number // 2 % PEOPLE]}]}
            (folder / f"{source.name}.json").write_text(json.dumps(record))


def figures(libraries: dict[str, Library], data: Path) -> tuple[float, float]:
    first = [
        found(libraries[name], caption, 1, weak=True) == [photo]
        for name, language in CAPTIONS
        for photo, (caption, *_) in read(data / name / f"captions.{language}.json").items()
    ]
    truth, right, given, due = Truth(read(data / "coco" / "labels.json")), 0, 0, 0
    for subject in truth.subjects(5):
        photos, wanted = set(found(libraries["coco"], subject)), truth.showing(subject)
        right, due = right + len(photos & wanted), due + len(wanted)
        given += len(photos & wanted) + len(photos - truth.holding(subject))
    return mean(first), 2 * right / (given + due)


def measure(data: Path, work: Path, seeds: list[int]) -> None:
    print("| library | pooled R@1 | one-word F1 |\n| --- | ---: | ---: |")
    for seed in (None, *seeds):
        title = "no names" if seed is None else f"{FOLDERS} folders and {PEOPLE} people, deal {seed}"
        libraries = {}
        for name in ("coco", "flickr"):
            images, dealt = data / name / "images", work / f"{name} pictures {seed}"
            if seed is not None and not dealt.exists():
                deal(images, dealt, folder_names(data), seed)
            libraries[name] = Library.open(work / (name if seed is None else f"{name} {seed}"))
            libraries[name].index(images if seed is None else dealt, ocr=False)
        print("| {} | {:.4f} | {:.4f} |".format(title, *figures(libraries, data)), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="where to keep the libraries (default: a temporary folder)")
    parser.add_argument("--deals", type=int, nargs="+", default=[1, 2], help="seeds; the method was tuned on 0")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(arguments.data.absolute(), arguments.work or Path(scratch), arguments.deals)
