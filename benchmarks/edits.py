"""How often a tag follows an edit, and how often it passes to another picture, through the whole indexer.

Usage: python benchmarks/edits.py DATA_FOLDER
None of the pictures has a date, so only their pixels can tell. The comparison was tuned on the first 60 COCO photos,
every other picture of text and the first five individuals, which are left out here.
"""

import random
import sys
import tempfile
from itertools import combinations, pairwise
from pathlib import Path

from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from photosearch import Library

CHANCE = random.Random(1)


def cropped(image: Image.Image, share: float) -> Image.Image:
    width, height = (round(side * share * CHANCE.uniform(0.9, 1)) for side in image.size)
    left, top = CHANCE.randint(0, image.width - width), CHANCE.randint(0, image.height - height)
    return image.crop((left, top, left + width, top + height))


def drawn_on(image: Image.Image) -> Image.Image:
    image, (width, height) = image.copy(), image.size
    ImageDraw.Draw(image).rectangle((0, height * 0.85, width, height), "white")
    ImageDraw.Draw(image).ellipse((width * 0.2, height * 0.2, width * 0.5, height * 0.6), outline="red", width=4)
    return image


EDITS = [
    lambda image: image.rotate(270, expand=True),
    lambda image: cropped(image, 0.75),
    lambda image: cropped(image, 0.5),
    lambda image: ImageOps.crop(image.rotate(-3, Image.Resampling.BICUBIC), min(image.size) // 14),
    lambda image: ImageOps.autocontrast(image.convert("L"), 3),
    lambda image: ImageEnhance.Color(ImageEnhance.Brightness(ImageOps.mirror(image)).enhance(1.3)).enhance(1.5),
    lambda image: image.reduce(2).filter(ImageFilter.SHARPEN),
    drawn_on,
]


def tags_passed(pairs: list[tuple[Image.Image, Image.Image]], in_place: bool) -> int:
    """Tags each first picture. The second then overwrites it, or is saved elsewhere while the first is deleted."""
    with tempfile.TemporaryDirectory() as scratch, Library.open(Path(scratch, "home")) as library:
        (folder := Path(scratch, "photos")).mkdir()
        for number, (first, _) in enumerate(pairs):
            first.save(folder / f"{number}.jpg", quality=90, comment=f"first {number}")
        library.index(folder, ocr=False)
        new = [folder / f"{number}{'' if in_place else ' new'}.jpg" for number in range(len(pairs))]
        for number, (_, second) in enumerate(pairs):
            library.tags.add(f"tag {number}", [folder / f"{number}.jpg"])
            (folder / f"{number}.jpg").unlink()
            second.save(new[number], quality=85, comment=f"second {number}")
        library.index(ocr=False)
        return sum(f"tag {n}" in [tag.name for tag in library.info(path).tags] for n, path in enumerate(new))


def main(data: Path) -> None:
    def opened(paths):
        return [Image.open(path).convert("RGB") for path in paths]

    sets = {
        "COCO": opened(sorted((data / "coco" / "images").iterdir())[-120:]),
        "ImageNet, with close relatives side by side": opened(sorted((data / "imagenet" / "images").iterdir())[:120]),
        "receipts and web graphics": opened(sorted((data / "text" / "images").iterdir())[1::2]),
    }
    shots = [opened(sorted(each.iterdir())) for each in sorted((data / "individuals").iterdir())[5:] if each.is_dir()]
    cases = {f"edits: {name}": [(i, EDITS[n % 8](i)) for n, i in enumerate(images)] for name, images in sets.items()}
    cases |= {f"other pictures: {name}": list(pairwise(images))[::2] for name, images in sets.items()}
    cases["other shots of one dog or thing"] = [pair for some in shots for pair in combinations(some, 2)]
    print("| the new file holds | pairs | gets the tag in place | under another name |\n| --- | ---: | ---: | ---: |")
    for name, pairs in cases.items():
        print(f"| {name} | {len(pairs)} | {tags_passed(pairs, True)} | {tags_passed(pairs, False)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
