"""Finds faces with YuNet and turns each into a vector with SFace, on one core. Nothing else is inferred from a face."""

from dataclasses import dataclass
from math import ceil, sqrt
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from openvino.passes import ConstantFolding, Manager
from PIL import Image

from photosearch.model.openvino_encoders import has_bf16, openvino
from photosearch.model.vectors import unit

MOST_FACES = 200  # of one picture; the largest are kept

# The detector finds faces of 10 to 300 pixels, so it sees the picture at two sizes, given here in pixels of area.
_AREAS = (1120 * 840, 256 * 192)
_STRIDES = (8, 16, 32)  # it answers on three grids, and the sides of its input are multiples of the last
_ANSWERS = ("cls", "obj", "bbox", "kps")  # on each grid: two scores, a box and the landmarks
_POSSIBLE, _CERTAIN = 0.25, 0.8  # its scores: for a closer look, and after that look
_CLOSE_UP, _CLOSE_UP_SPAN = 96, 2.0  # that look has a side of so many pixels, and of so many faces
_SAME_FACE = 0.3  # the overlap of two boxes, as a share of their union
_SMALLEST = 14  # pixels of width; a smaller face cannot be recognised

# Where the embedder wants the eyes, the nose and the corners of the mouth, each as x + yj.
_SIDE = 112
_LANDMARKS = np.array(
    [38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j, 70.7299 + 92.2041j]
)


@dataclass(frozen=True)
class FoundFace:
    box: np.ndarray  # left, top, width and height, in pixels
    score: float  # from 0 to 1: how sure the detector is
    vector: np.ndarray  # of unit length


class FaceModels:
    def __init__(self, detector: Path, embedder: Path) -> None:
        cv2.setNumThreads(1)
        core, folding = openvino.Core(), Manager()
        graphs = [core.read_model(path.read_bytes()) for path in (detector, embedder)]
        graphs[0].reshape([1, 3, -1, -1])
        for unused in graphs[1].get_parameters()[1:]:
            graphs[1].remove_parameter(unused)
        folding.register_pass(ConstantFolding())  # or the int8 weights would be expanded at each call
        for graph in graphs:
            folding.run_passes(graph)
        options = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": "NO", "CPU_RUNTIME_CACHE_CAPACITY": 1000}
        options["INFERENCE_PRECISION_HINT"] = "bf16" if has_bf16() else "f32"
        self._detector, self._embedder = (
            core.compile_model(graph, "CPU", options).create_infer_request() for graph in graphs
        )

    def find(self, image: Image.Image) -> list[FoundFace]:
        """The faces in an upright RGB picture, from left to right."""
        scales = {min(1, sqrt(area / (image.width * image.height))) for area in _AREAS}
        candidates, smaller = [np.zeros((0, 15))], image
        for scale in sorted(scales, reverse=True):
            if min(image.size) * scale < _STRIDES[0]:  # no face fits, and padding such a strip could take gigabytes
                break
            smaller = _resized(smaller, (ceil(image.width * scale), ceil(image.height * scale)))
            candidates.append(self._detect(smaller, _POSSIBLE) * np.r_[1, np.full(14, 1 / scale)])
        largest = _largest(_distinct(np.concatenate(candidates)), 2 * MOST_FACES)
        confirmed = np.concatenate([np.zeros((0, 15)), *(self._look_closer(image, row) for row in largest)])
        faces = _largest(_distinct(confirmed[confirmed[:, 3] >= _SMALLEST]), MOST_FACES)
        return [
            FoundFace(row[1:5], float(row[0]), self._embed(image, row[5::2] + 1j * row[6::2]))
            for row in sorted(faces, key=lambda row: row[1] + row[3] / 2)
        ]

    def _detect(self, image: Image.Image, least: float) -> np.ndarray:
        """A row for each sighting: its score, its box, and x and y of five landmarks."""
        height, width = (ceil(side / _STRIDES[-1]) * _STRIDES[-1] for side in (image.height, image.width))
        planes = np.zeros((1, 3, height, width), np.float32)
        planes[0, ::-1, : image.height, : image.width] = np.asarray(image).transpose(2, 0, 1)
        self._detector.start_async([planes], share_inputs=True)  # `infer` takes longer to wrap its twelve answers
        self._detector.wait()
        rows = [np.zeros((0, 15))]
        for stride in _STRIDES:
            kind, presence, boxes, marks = (self._detector.get_tensor(f"{name}_{stride}").data[0] for name in _ANSWERS)
            scores = np.sqrt(np.maximum(kind[:, 0] * presence[:, 0], 0))
            if not len(at := np.flatnonzero(scores >= least)):
                continue
            cells, sizes = np.column_stack([at % (width // stride), at // (width // stride)]), np.exp(boxes[at, 2:])
            places = np.column_stack([cells + boxes[at, :2] - sizes / 2, sizes, np.tile(cells, 5) + marks[at]])
            rows.append(np.column_stack([scores[at], places * stride]))
        return np.concatenate(rows)

    def _look_closer(self, image: Image.Image, candidate: np.ndarray) -> np.ndarray:
        """One row, or none if it is no face. At one fixed size, scores are comparable and landmarks are exact."""
        side = ceil(_CLOSE_UP_SPAN * candidate[3:5].mean())
        corner = np.rint(candidate[1:3] + candidate[3:5] / 2 - side / 2).astype(int)
        rows = self._detect(square(image, corner, side, _CLOSE_UP), _CERTAIN)
        if not len(rows):
            return rows
        rows = rows[(np.abs(rows[:, 1:3] + rows[:, 3:5] / 2 - _CLOSE_UP / 2) < _CLOSE_UP / 6).all(axis=1)]
        best = rows[np.argsort(-rows[:, 0])[:1]]
        return best * np.r_[1, np.full(14, side / _CLOSE_UP)] + np.r_[0, corner, 0, 0, np.tile(corner, 5)]

    def _embed(self, image: Image.Image, landmarks: np.ndarray) -> np.ndarray:
        # With points as complex numbers, the turn and zoom that fit best are a single factor.
        wanted, found = _LANDMARKS - _LANDMARKS.mean(), landmarks - landmarks.mean()
        zoom = np.vdot(found, found) / np.vdot(found, wanted)
        centre = landmarks.mean() + zoom * (_SIDE * (0.5 + 0.5j) - _LANDMARKS.mean())
        # The area is first cut out at the right size, since turning a picture does not smooth it.
        side, turn, roomy = ceil(1.5 * _SIDE * abs(zoom)), zoom / abs(zoom), round(1.5 * _SIDE)
        corner = np.rint([centre.real - side / 2, centre.imag - side / 2]).astype(int)
        origin = (centre - complex(*corner)) * roomy / side - turn * _SIDE * (0.5 + 0.5j)
        matrix = turn.real, -turn.imag, origin.real, turn.imag, turn.real, origin.imag
        aligned = square(image, corner, side, roomy).transform(
            (_SIDE, _SIDE), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC
        )
        planes = np.asarray(aligned).transpose(2, 0, 1)[None].astype(np.float32, order="C")
        return unit(self._embedder.infer([planes])[0][0])


def square(image: Image.Image, corner: Any, side: int, size: int) -> Image.Image:
    """A square of the picture at `size` pixels. What lies outside the picture is black."""
    low, high = np.maximum(corner, 0), np.minimum(np.add(corner, side), image.size)
    start, end = (np.rint((point - corner) * size / side).astype(int) for point in (low, high))
    result = Image.new("RGB", (size, size))
    if (end > start).all():
        inside = image.resize(tuple(end - start), Image.Resampling.BICUBIC, (*low, *high), reducing_gap=2)
        result.paste(inside, tuple(start.tolist()))
    return result


def _resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Whole factors are averaged and the rest is interpolated, which is three times as quick as Pillow's filters."""
    factor = image.width // size[0]
    return Image.fromarray(cv2.resize(np.asarray(image.reduce(factor) if factor > 1 else image), size))


def _distinct(rows: np.ndarray) -> np.ndarray:
    """Of sightings that overlap, the best."""
    return rows[list(cv2.dnn.NMSBoxes(rows[:, 1:5].tolist(), rows[:, 0].tolist(), 0, _SAME_FACE, top_k=10_000))]


def _largest(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.argsort(-rows[:, 3] * rows[:, 4], kind="stable")[:most]]
