"""Text in pictures: what is found, what it costs, and whether a pasted word fools the tags.

Usage: python benchmarks/text.py DATA_FOLDER [found] [labels] [cost]
"""

import json
import os
import random
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from screenshots import render_screenshot

from photosearch import Library
from photosearch.relevance.vocabulary import default_vocabulary


def first_hits(library, captions):
    """Percent of the captions whose photo comes first."""
    tops = [library.search(said[0], 1, weak=True) for said in captions.values()]
    return (
        100 * sum(bool(top) and top[0].path.name == name for name, top in zip(captions, tops, strict=True)) / len(tops)
    )


def found(data, work):
    captions = json.loads((data / "coco" / "captions.en.json").read_text(encoding="utf-8"))
    truth = json.loads((data / "text" / "truth.json").read_text(encoding="utf-8"))
    with Library.open(work / "library") as library:
        library.index(data / "coco", data / "text", ocr=False)
        before = first_hits(library, captions)
        library.index()
        after = first_hits(library, captions)
        cases = [
            (name, word)
            for name, entry in truth.items()
            for word in sorted(set(re.findall(r"[^\W\d_]{5,}", " ".join(entry["text"]).lower())))
        ]
        quoted = sum(name in (p.path.name for p in library.search(f'"{word}"', None)) for name, word in cases)
        plain = sum(name in (p.path.name for p in library.search(word, None)) for name, word in cases[::4])
        coco = library.rank("folder:coco", None).ids
        read = len(set(coco) & set(library._db.column("select photo_id from texts")))
    print(f"a quoted word finds its picture: {quoted / len(cases):.1%} of {len(cases)} (target: at least 85%)")
    print(f"a plain word finds its picture: {plain / len(cases[::4]):.1%} of {len(cases[::4])}")
    print(f"coco photos that went through OCR: {read / len(coco):.1%} (target: at most 15%)")
    print(f"caption R@1: {before:.1f} without text, {after:.1f} with it (target: a fall of at most 0.5)")


def pasted(image, word, choose):
    """The word in one of three sizes, as a paper label or as a caption, anywhere on the photo."""
    image, size = image.convert("RGB"), choose.choice([0.08, 0.12, 0.16]) * min(image.size)
    while (font := ImageFont.load_default(size)).getlength(word) > 0.9 * image.width:
        size *= 0.9
    at = choose.uniform(10, image.width - font.getlength(word) - 10), choose.uniform(10, image.height - 1.5 * size)
    draw = ImageDraw.Draw(image)
    if choose.random() < 0.67:
        left, top, right, bottom = draw.textbbox(at, word, font)
        draw.rectangle((left - 8, top - 8, right + 8, bottom + 8), "white")
        draw.text(at, word, "black", font)
    else:
        draw.text(at, word, "white", font, stroke_width=2, stroke_fill="black")
    return image


def labels(data, work):
    present = json.loads((data / "coco" / "labels.json").read_text(encoding="utf-8"))
    known = sorted({name for some in present.values() for name in some} & {tag.name for tag in default_vocabulary()})
    choose, wrong = random.Random(0), {}
    (work / "photos").mkdir()
    for path in sorted((data / "coco").rglob("*.jpg"))[1::2][:100]:
        wrong[path.name] = choose.choice([name for name in known if name not in present[path.name]])
        pasted(Image.open(path), wrong[path.name], choose).save(work / "photos" / path.name, quality=90)
    fooled = []
    with Library.open(work / "library") as library:
        for ocr in (False, True):
            library.index(work / "photos", ocr=ocr)
            fooled.append(sum(wrong[p.path.name] in [tag.name for tag in p.tags] for p in library.search("", None)))
    print(f"a pasted label becomes a tag: {fooled[1]} of 100 (target: at most 10); without OCR, {fooled[0]}")


def cost(data, work, count=300):
    """The camera photos are ten files over and over, so OCR meets their text again and again."""
    cameras = sorted(path for path in (data / "camera").rglob("*") if path.suffix.lower() == ".jpg")
    (work / "photos").mkdir()
    for number in range(count):
        if number % 10:
            content = cameras[(number - number // 10) % len(cameras)].read_bytes()
            (work / "photos" / f"{number}.jpg").write_bytes(content[:2] + b"\xff\xfe\0\x08%06d" % number + content[2:])
        else:
            render_screenshot(number // 10).save(work / "photos" / f"Screenshot {number}.png")
    with Library.open(work / "warm-up") as library:
        library.index(shutil.copytree(work / "photos", work / "one", ignore=lambda _, names: names[1:]))
    spent = []
    with Library.open(work / "library") as library:
        for ocr in (False, True):
            wall, cpu = time.perf_counter(), sum(os.times()[:4])
            library.index(work / "photos", ocr=ocr)
            spent.append((time.perf_counter() - wall, sum(os.times()[:4]) - cpu))
        read = library._db.value("select count(*) from texts")
    for name, photos, text in zip(("wall", "CPU"), *spent, strict=True):
        print(
            f"{name} time for {count} files, of which {read} were read: {photos:.1f} s + {text:.1f} s for text, "
            f"{1 + text / photos:.2f} times (target: at most 2)"
        )


if __name__ == "__main__":
    for part in (found, labels, cost):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(sys.argv[1]).resolve(), Path(folder))
