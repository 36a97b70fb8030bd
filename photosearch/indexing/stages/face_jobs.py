"""What a worker does for the face stage."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL.Image import Image

from photosearch.catalog.faces import NewFace
from photosearch.errors import BrokenInstall
from photosearch.indexing.jobs import Source
from photosearch.media.colour import ignoring_profiles
from photosearch.media.decode import decode
from photosearch.media.thumbnail import make_thumbnail
from photosearch.model.faces import MOST_FACES, FaceModels, FoundFace, square
from photosearch.people.grouping import LINK

_SIDE, _VIDEO_SIDE = 1200, 480  # a 12 MP photo is decoded at half its size
_PICTURE, _PICTURE_SPAN = 112, 1.35  # the stored picture of a face: its side in pixels, and in faces


@cache
def _models(paths: tuple[Path, Path]) -> FaceModels:
    try:
        return FaceModels(*paths)
    except Exception as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise BrokenInstall(f"the face models do not load ({cause}); reinstall openvino") from None


def find_faces(source: Source, paths: tuple[Path, Path]) -> tuple[int, list[NewFace]]:
    """The photo's orientation, and its faces. Of a video, the best face of each person in the sampled frames."""
    models = _models(paths)
    with ignoring_profiles():
        side = _VIDEO_SIDE if source.is_video else _SIDE
        decoded = decode(source.path, side, source.settings, source.read(), source.turn)
    found = [(face, frame) for frame in decoded.frames for face in models.find(frame.image)]
    if source.is_video:
        found, every = [], sorted(found, key=lambda each: -each[0].score)
        for face, frame in every:
            if all(face.vector @ kept.vector < LINK for kept, _ in found):
                found.append((face, frame))
    return decoded.orientation, [_to_store(face, frame.image, frame.at) for face, frame in found[:MOST_FACES]]


def _to_store(face: FoundFace, image: Image, at: float | None) -> NewFace:
    x, y, w, h = (face.box / (image.size * 2)).round(5).tolist()
    side = round(_PICTURE_SPAN * face.box[2:].mean())
    corner = np.rint(face.box[:2] + face.box[2:] / 2 - side / 2).astype(int)
    return NewFace((x, y, w, h), at, face.vector, make_thumbnail(square(image, corner, side, min(side, _PICTURE))))
