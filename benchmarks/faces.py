"""How well faces are found, grouped and named.

Usage: python benchmarks/faces.py DATA_FOLDER MODEL_FOLDER [fit]
`fit` tries other thresholds on the people with even numbers. Without it, all figures are for the others.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import inputs
import numpy as np
from PIL import Image, ImageOps

from photosearch import Library, PhotosearchError
from photosearch.catalog import faces
from photosearch.model.vectors import unit
from photosearch.people import grouping, recognition
from photosearch.records import Claim

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from tiny_model import build_tiny_model

STRANGERS = ("coco/images", "imagenet/images")


def build(folders: list[Path], models: Path, home: Path) -> None:
    with Library.open(home) as library:
        library.index(*folders, model=inputs.made("tiny-model", build_tiny_model), ocr=False)
        library.people.enable(models)


class Labelled:
    """The faces of a library. The one at the centre of a labelled photo has its person's number, and any other -1."""

    def __init__(self, data: Path, library: Library, parity: int) -> None:
        self.library, self.table, self.parity = library, faces.table(library._db), parity
        self.paths = {photo.id: photo.path for photo in library.search("", None)}
        lfw, cfp = (json.loads((data / "people" / f"{name}.json").read_bytes()) for name in ("lfw", "cfp"))
        self.labels = {data / "people/lfw" / name: (person, "lfw") for name, person in lfw.items()}
        self.labels |= {data / "people/cfp" / name: (person, pose) for name, (person, pose) in cfp.items()}
        self.person, self.rows = np.full(len(self.table.ids), -1), {}
        for photo_id, found in faces.of_photos(library._db, self.paths).items():
            if (path := self.paths[photo_id]) in self.labels:
                face = min(found, key=lambda face: np.hypot(*(np.add(face.box[:2], np.divide(face.box[2:], 2)) - 0.5)))
                self.rows[path] = row = int(np.searchsorted(self.table.ids, face.id)), face.box[2]
                self.person[row[0]] = self.labels[path][0]
        self.sets = np.array([self.paths[id].parent.name for id in self.table.photos])

    def people(self, *poses: str) -> dict[int, list[Path]]:
        """Those of this half who have five photos or more."""
        found = defaultdict(list)
        for path, (person, pose) in self.labels.items():
            if pose in poses and person % 2 == self.parity:
                found[person].append(path)
        return {person: paths for person, paths in found.items() if len(paths) >= 5}


def grouped(table: faces.FaceTable, order: np.ndarray, step: int) -> np.ndarray:
    """Each face's group, if they arrive in this order and so many at a time."""
    clusters, groups, last = np.full(len(order), -1), np.zeros(len(order), np.int64), 0
    for end in range(step, len(order) + step, step):
        rows = order[:end]
        some = faces.FaceTable(
            rows, table.photos[rows], clusters[:end], groups[:end], groups[:end], table.vectors[rows]
        )
        found = grouping.Grouping(some).run()
        clusters[:end], groups[:end] = (np.where(ids < 0, last - ids, ids) for ids in found)
        last -= min(found[0].min(), 0)
    result = np.zeros(len(table.ids), np.int64)
    result[order] = groups
    return result


def pairwise(known: Labelled, groups: np.ndarray) -> tuple[float, float]:
    """Over pairs with a face of this half. Bystanders in lfw have no label, and are left out."""
    rows = np.flatnonzero((known.person >= 0) | (known.sets == "images"))
    ours = rows[(known.sets[rows] == "lfw") & (known.person[rows] % 2 == known.parity)]
    is_other = ours[:, None] != rows
    together = (groups[ours, None] == groups[rows]) & (groups[rows] > 0) & is_other
    same = (known.person[ours, None] == known.person[rows]) & is_other
    return (together & same).sum() / together.sum(), (together & same).sum() / same.sum()


def named(known: Labelled, groups: np.ndarray, *poses: str) -> tuple[float, dict[str, float]]:
    """Each person alone, from two faces that are not profiles. Precision, and the recall of each pose."""
    table, right, wrong, total = replace(known.table, groups=groups), Counter(), 0, Counter()
    is_judged = (known.person >= 0) | (known.sets == "images")
    for person, paths in known.people(*poses).items():
        fit = [path for path in paths if known.labels[path][1] != "profile" and path in known.rows]
        examples = random.Random(person).sample(fit, 2)
        claims = np.array([(table.ids[known.rows[path][0]], 1, Claim.USER) for path in examples])
        found = recognition.recognise(table, claims, []) == 1
        wrong += (found & is_judged & (known.person != person)).sum()
        for path in set(paths) - set(examples):
            total[known.labels[path][1]] += 1
            right[known.labels[path][1]] += path in known.rows and bool(found[known.rows[path][0]])
    return round(right.total() / (right.total() + int(wrong)), 3), {
        pose: round(right[pose] / total[pose], 3) for pose in total
    }


def fit(known: Labelled, posed: Labelled) -> None:
    everyone = np.arange(len(known.person))
    orders = [(everyone, len(everyone)), (np.random.default_rng(0).permutation(everyone), 20)]
    print("| link | caution | near | groups: worst precision, recall | named: precision, recall | in cfp |")
    for link, caution, near in product((0.38, 0.4, 0.42, 0.46), (0.04, 0.12), (0.45, 0.5, 0.525)):
        grouping.LINK, grouping.CAUTION, grouping.NEAR, recognition.NEAR = link, caution, near, near
        groups = [grouped(known.table, *order) for order in orders]
        worst = np.min([pairwise(known, each) for each in groups], axis=0).round(3)
        names = named(known, groups[0], "lfw")
        in_cfp = named(posed, grouped(posed.table, np.arange(len(posed.person)), 10_000), "frontal", "profile")
        print(f"| {link} | {caution} | {near} | {worst} | {names} | {in_cfp} |", flush=True)


def orders_of_arrival(known: Labelled) -> None:
    count = len(known.person)
    shuffled = [np.random.default_rng(seed).permutation(count) for seed in range(4)]
    ways = [("all at once", np.arange(count), count), ("person by person, singly", np.argsort(known.person), 1)]
    ways += [
        (f"shuffled, {step} at a time", *way) for step in (1, 10, 100) for way in zip(shuffled, [step] * 4, strict=True)
    ]
    results = defaultdict(list)
    for label, order, step in ways:
        results[label].append(pairwise(known, grouped(known.table, order, step)))
    for label, each in results.items():
        print("| groups, {} | precision {:.3f}, recall {:.3f} |".format(label, *np.min(each, axis=0)), flush=True)


def by_photos(known: Labelled, *poses: str) -> None:
    """As a user does it: from two photos, and scored on whole photos. The person as a bystander counts as wrong."""
    library, right, total, wrong, unclear = known.library, Counter(), Counter(), [], 0
    for person, paths in known.people(*poses).items():
        examples = random.Random(person).sample([path for path in paths if known.labels[path][1] != "profile"], 2)
        try:
            token = library.people.name("Someone", examples)
        except PhotosearchError:
            unclear += 1
            continue
        found = {match.path for match in library.search("person:Someone", None)}
        library.people.undo(token)
        wrong += found - set(paths)
        for path in set(paths) - set(examples):
            total[known.labels[path][1]] += 1
            right[known.labels[path][1]] += path in found
    recalls = ", ".join(f"{pose} {right[pose] / total[pose]:.3f}" for pose in poses)
    precision = right.total() / (right.total() + len(wrong))
    print(f"| named from two photos | precision {precision:.3f}; recall {recalls}; asked which face: {unclear} |")
    print("Counted as wrong:", *wrong, file=sys.stderr)


def sisters(known: Labelled) -> None:
    """Two people's real vectors, with the second one's centre turned towards the first one's."""
    people = [[known.rows[path][0] for path in paths] for paths in known.people("lfw").values() if len(paths) >= 9]
    for is_sister, corrections in product((False, True), (1, 2, 3)):
        kept, left = [], []
        for one, other in zip(people, np.roll(np.array(people, object), 1), strict=True):
            ones, others = known.table.vectors[one], known.table.vectors[other]
            first, second = unit(ones.mean(axis=0)), others.mean(axis=0)
            turned = 0.72 * first + 0.69 * unit(second - (second @ first) * first)
            vectors = (
                np.concatenate([ones, unit(others - second + turned * np.linalg.norm(second))]) if is_sister else ones
            )
            rows, start = np.arange(len(vectors)), len(ones) if is_sister else 2
            table = faces.FaceTable(rows, rows, *[np.ones_like(rows)] * 3, vectors)
            refused = rows[start : start + corrections]
            claims = [(0, 1, Claim.USER), (1, 1, Claim.USER), *((row, 1, Claim.REFUSED) for row in refused)]
            found = np.delete(recognition.recognise(table, np.array(claims), []), refused)
            kept += found[2 : len(ones) - corrections * (not is_sister)].tolist()
            left += found[len(ones) :].tolist()
        what = f"sisters, {corrections} corrected" if is_sister else f"the right person, removed from {corrections}"
        sister = f", and {np.mean(left):.0%} of her sister's" if is_sister else ""
        print(f"| {what} | {np.mean(kept):.0%} of her other faces stay{sister} |")


def paste(known: Labelled, data: Path, folder: Path) -> None:
    """For each person, two photos to name from and three of each width, each alone in a camera's photo."""
    scenes = [
        ImageOps.fit(ImageOps.exif_transpose(Image.open(path)), (4000, 3000))
        for path in sorted((data / "camera/jpeg").iterdir())
    ]
    draw = random.Random(0)
    for (person, paths), width in product(known.people("lfw").items(), (40, 120)):
        for path in paths[2:4]:
            scene, side = draw.choice(scenes).convert("RGB"), round(width / known.rows[path][1])
            scene.paste(
                Image.open(path).resize((side, side), Image.Resampling.LANCZOS),
                (draw.randrange(3500), draw.randrange(2500)),
            )
            scene.save(folder / f"{person}-{width}-{path.name}", quality=90)


def small_faces(known: Labelled, data: Path, models: Path) -> None:
    pasted, hits = inputs.made(f"pasted-faces-{known.parity}", partial(paste, known, data)), defaultdict(list)
    people = known.people("lfw")
    folders = [
        pasted,
        inputs.made(
            f"face-examples-{known.parity}",
            lambda to: [(to / p.name).write_bytes(p.read_bytes()) for each in people.values() for p in each[:2]],
        ),
    ]
    with Library.open(inputs.made(f"small-faces-{known.parity}", partial(build, folders, models))) as library:
        for person, paths in people.items():
            try:
                token = library.people.name("Someone", [folders[1] / path.name for path in paths[:2]])
            except PhotosearchError:
                continue
            found = {match.path for match in library.search("person:Someone", None)}
            library.people.undo(token)
            for path in pasted.glob(f"{person}-*"):
                hits[path.name.split("-")[1]].append(path in found)
    for width, each in hits.items():
        print(f"| faces {width} px wide in 12 MP photos | {np.mean(each):.0%} of {len(each)} are named |")


def false_faces(known: Labelled, data: Path) -> None:
    labels, having = (
        json.loads((data / "coco/labels.json").read_bytes()),
        {known.paths[id] for id in known.table.photos},
    )
    empty = [path for path in (data / "coco/images").iterdir() if "person" not in labels.get(path.name, {})]
    print(f"| photos with no person that get a face | {len(having.intersection(empty))} of {len(empty)} |")


def main(data: Path, models: Path, mode: str = "") -> None:
    homes = [
        inputs.made(f"faces-{name}", partial(build, [data / each for each in (f"people/{name}", *STRANGERS)], models))
        for name in ("lfw", "cfp")
    ]
    with Library.open(homes[0]) as library, Library.open(homes[1]) as other:
        known, posed = (Labelled(data, each, parity=int(not mode)) for each in (library, other))
        if mode == "fit":
            chosen = grouping.LINK, grouping.CAUTION, grouping.NEAR, grouping.NEAR
            fit(known, posed)
            grouping.LINK, grouping.CAUTION, grouping.NEAR, recognition.NEAR = chosen
        else:
            print("| measure | figure |\n| --- | --- |")
            orders_of_arrival(known)
        by_photos(known, "lfw")
        by_photos(posed, "frontal", "profile")
        sisters(known)
        small_faces(known, data, models)
        false_faces(known, data)


if __name__ == "__main__":
    main(*(Path(each).resolve() for each in sys.argv[1:3]), *sys.argv[3:])
