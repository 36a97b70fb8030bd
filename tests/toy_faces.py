"""Pictures whose "faces" are coloured squares, and a stand-in for the face models that reads them.

A square's green says whose face it is, and its blue which of that person's looks. The cosines are those of the real
model: about 0.64 between two looks of one person, 0.47 between the two sisters, and 0 between strangers.
"""

import os
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import ImageDraw
from samples import scene

from photosearch.model.vectors import unit

WHO = ("emma", "tom", "grandpa", "bob", "rose", "ines", "otto", "uma", "vera", "walt", "anna", "bea")
SISTERS = ("anna", "bea")
SIZE, SIDE = (480, 320), 64


def vector(who, look):
    def direction(*seed):
        return unit(np.random.default_rng(seed).normal(size=128))

    own = direction(WHO.index(who))
    if who in SISTERS:
        own = unit(0.73**0.5 * direction(99) + 0.27**0.5 * own)
    return unit(0.8 * own + 0.6 * direction(WHO.index(who), look + 1)).astype(np.float32)


def box(position):
    """Of the first, second or third face in a `picture`, as shares of it."""
    return (40 + 150 * position) / SIZE[0], 64 / SIZE[1], SIDE / SIZE[0], SIDE / SIZE[1]


def picture(*people, look=0, scenery=0):
    """Up to three people from left to right. `look` is from 0 to 30, and also chooses the scenery."""
    seed = scenery or look + 31 * sum(12**at * (WHO.index(who) + 1) for at, who in enumerate(people))
    image = scene(seed, SIZE).point(lambda value: value * 0.75)
    for position, who in enumerate(people):
        x, y = (round(share * side) for share, side in zip(box(position), SIZE, strict=False))
        colour = 255, 20 * WHO.index(who) + 10, 8 * look + 4
        ImageDraw.Draw(image).rectangle((x, y, x + SIDE - 1, y + SIDE - 1), colour)
    return image


def photo(path, *people, look=0, scenery=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture(*people, look=look, scenery=scenery).save(path, quality=98, subsampling=0, **options)
    return path


class ToyModels:
    def find(self, image):
        import cv2

        from photosearch.model.faces import FoundFace

        pixels, found = np.asarray(image), []
        for x, y, w, h, area in cv2.connectedComponentsWithStats((pixels[..., 0] > 235).astype("u1"))[2][1:]:
            if area > 400:
                _, green, blue = np.median(pixels[y : y + h, x : x + w], axis=(0, 1)).astype(int)
                found.append(FoundFace(np.array([x, y, w, h], float), 0.9, vector(WHO[green // 20], blue // 8)))
        return sorted(found, key=lambda face: face.box[0])


def find_faces(source, paths):
    """Runs in a worker: the real job, with the stand-in."""
    from photosearch.indexing.stages import face_jobs

    with patch.object(face_jobs, "_models", lambda paths: ToyModels()):
        return face_jobs.find_faces(source, paths)


def install(monkeypatch):
    """For this process and its workers."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), os.pathsep)
    monkeypatch.setattr("photosearch.indexing.stages.face_jobs.find_faces", find_faces)
    monkeypatch.setattr("photosearch.model.face_files.find", lambda folder: [Path("detector"), Path("embedder")])


def find_faces_anew(source, paths):
    """Like a later model: its vectors have nothing in common with the earlier ones, and its boxes differ a little."""
    orientation, faces = find_faces(source, paths)
    return orientation, [
        replace(face, box=(face.box[0] + 0.01, *face.box[1:]), vector=np.roll(face.vector, 1)) for face in faces
    ]
