"""Reads the text in a picture with RapidOCR's bundled networks, on one core.

RapidOCR's public class is not used: it can download files, and its sizes and padded batches cost several times as
much. So this module, and no other, depends on RapidOCR's inner modules and the names of its model files.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from math import sqrt
from types import SimpleNamespace
from typing import Any

import numpy as np
from PIL import Image

from photosearch.model.openvino_encoders import has_bf16, openvino

# Finding lines of text. Lengths are in pixels of the detector's input.
_STEP = 32  # the input's sides must be multiples of this
_SHORT_SIDE, _SHORT_SIDE_WIDE = 448, 640  # for a tall picture, such as a phone's screenshot, and for any other
_LEAST_PIXELS, _MOST_PIXELS = 150_000, 16_000_000
_STRIP_PIXELS = 250_000  # the detector gets this many pixels at a time, since it needs up to 300 bytes for each
_SMALL_PRINT = 11  # if most lines are less tall than this, the picture is searched again at twice the size

# Reading a line. The cost grows with its width, so it is squeezed; more so if it is short and its letters are large.
_HEIGHT, _WIDEST = 48, 4096  # of the recogniser's input
_SQUEEZE, _SQUEEZE_EASY = 0.9, 0.72
_EASY_HEIGHT, _EASY_LENGTH = 40, 24  # the height in pixels, and the length as a multiple of the height
_MOST_LINES = 3000
_SURE, _LEGIBLE = 0.85, 0.6  # confidences: below the first, try the page upside down; below the second, drop the line


@dataclass(frozen=True)
class Line:
    text: str
    box: list[float]  # x and y of four corners, as fractions of the picture's width and height


class Reader:
    def __init__(self, core: Any, floats: str) -> None:
        """`core` is OpenVINO's, and `floats` the precision to run at."""
        # RapidOCR imports `requests`, which opens a socket as it loads, so it gets a stand-in that can fetch nothing.
        stand_in: Any = SimpleNamespace(Response=object)
        sys.modules.setdefault("requests", stand_in)
        try:
            from rapidocr.ch_ppocr_det.utils import DBPostProcess
            from rapidocr.ch_ppocr_rec.utils import CTCLabelDecode
        finally:
            if sys.modules["requests"] is stand_in:
                del sys.modules["requests"]
        options = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": floats, "ENABLE_CPU_PINNING": "NO"}
        options["CPU_RUNTIME_CACHE_CAPACITY"] = 300  # OpenVINO keeps kernels for each input shape; this bounds them
        graphs = [core.read_model(f"{files('rapidocr')}/models/PP-OCRv6_{part}_small.onnx") for part in ("det", "rec")]
        self._decode = CTCLabelDecode(graphs[1].get_rt_info()["framework"]["character"].value.splitlines())
        self._outline = DBPostProcess(0.3, 0.5, 2 * _MOST_LINES, unclip_ratio=1.6, use_dilation=True)
        self._detector, self._recogniser = (
            core.compile_model(graph, "CPU", options).create_infer_request() for graph in graphs
        )

    def read(self, image: Image.Image) -> list[Line]:
        """The lines of an RGB picture in reading order, whichever way the picture is turned."""
        boxes = self._boxes(image)[:_MOST_LINES]
        if not len(boxes):
            return []
        widths, heights = _sides(boxes)
        is_vertical = heights > 1.5 * widths
        if heights[is_vertical].sum() > widths[~is_vertical].sum():  # the page lies on its side
            is_vertical = widths < 1.5 * heights
        boxes[is_vertical] = np.roll(boxes[is_vertical], -1, axis=1)
        longest = np.argsort(-_sides(boxes)[0])[:2].tolist()
        known = {index: self._recognise(image, boxes[index]) for index in longest}
        if (sure := max(confidence for _, confidence in known.values())) < _SURE:
            flipped = np.roll(boxes, 2, axis=1)
            other = {index: self._recognise(image, flipped[index]) for index in longest}
            if max(confidence for _, confidence in other.values()) > max(sure, _SURE):
                boxes, known = flipped, other
        lines = []
        for index in _reading_order(boxes):
            text, confidence = known.get(index) or self._recognise(image, boxes[index])
            if confidence >= _LEGIBLE and any(map(str.isalnum, text)):
                lines.append(Line(text.strip(), (boxes[index] / image.size).round(5).ravel().tolist()))
        return lines

    def _boxes(self, image: Image.Image) -> np.ndarray:
        """The four corners of each line of text, clockwise from the top left."""
        pixels = image.width * image.height
        side = _SHORT_SIDE if image.height > 1.6 * image.width else _SHORT_SIDE_WIDE
        largest = min(max(1, min(sqrt(_LEAST_PIXELS / pixels), 3)), sqrt(_MOST_PIXELS / pixels))
        scale = min(side / min(image.size), largest)
        while True:
            boxes = self._detect(image, scale)
            is_small = len(boxes) > 3 and np.median(np.minimum(*_sides(boxes))) * scale < _SMALL_PRINT
            if not is_small or scale > 0.8 * largest:
                return boxes
            scale = min(2 * scale, largest)

    def _detect(self, image: Image.Image, scale: float) -> np.ndarray:
        """Works in overlapping strips, so that a long picture keeps its resolution in bounded memory."""
        width, height = (max(1, round(side * scale / _STEP)) * _STEP for side in image.size)
        pixels = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
        ink = np.empty((height, width), np.float32)
        axis = int(width > height)
        length = max(width, height)
        most = max(4 * _STEP, _STRIP_PIXELS // min(width, height))
        stride = -(-length // (-(-length // most) * _STEP)) * _STEP
        for start in range(0, length, stride):
            first = max(0, start - _STEP)
            strip = pixels.take(range(first, min(length, start + stride + _STEP)), axis)
            found = _run(self._detector, strip)[0, 0].swapaxes(0, axis)
            ink.swapaxes(0, axis)[start : start + stride] = found[start - first :][:stride]
        return self._outline(ink[None, None], (image.height, image.width))[0]

    def _recognise(self, image: Image.Image, box: np.ndarray) -> tuple[str, float]:
        wide, high = (max(1.0, float(side)) for side in _sides(box))
        is_easy = high >= _EASY_HEIGHT and wide < _EASY_LENGTH * high
        exact = max(_HEIGHT * wide / high * (_SQUEEZE_EASY if is_easy else _SQUEEZE), _HEIGHT)
        step = 16 if exact < 256 else 32 if exact < 512 else 64  # few widths, since each new one needs new kernels
        width = min(round(exact / step) * step, _WIDEST)
        size = min(round(wide), 2 * width), min(round(high), 2 * _HEIGHT)
        corners = box[[0, 3, 2, 1]].ravel().tolist()
        line = image.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BILINEAR)
        line = line.resize((width, _HEIGHT), Image.Resampling.BICUBIC)
        return self._decode(_run(self._recogniser, np.asarray(line)))[0][0]


def open_reader() -> Reader:
    return Reader(openvino.Core(), "bf16" if has_bf16() else "f32")


def _run(network: Any, rgb: np.ndarray) -> np.ndarray:
    planes = np.ascontiguousarray(rgb.transpose(2, 0, 1)[None, ::-1], np.float32)
    return network.infer([planes / 127.5 - 1], share_inputs=True, share_outputs=True)[0]


def _sides(boxes: np.ndarray) -> Sequence[np.ndarray]:
    """The widths and the heights of the boxes."""
    return [np.linalg.norm(boxes[..., corner, :] - boxes[..., 0, :], axis=-1) for corner in (1, 3)]


def _reading_order(boxes: np.ndarray) -> list[int]:
    """Row by row, except that running text is followed down its column, so that a phrase survives a line break."""
    along = (boxes[:, 1] - boxes[:, 0]).sum(axis=0)
    along /= max(np.linalg.norm(along), 1)
    x, y = boxes[:, 0] @ along, boxes.mean(axis=1) @ [-along[1], along[0]]
    widths, heights = _sides(boxes)
    rows, first = np.zeros(len(boxes)), int(y.argmin())
    for index in np.argsort(y).tolist():
        if y[index] - y[first] > min(heights[index], heights[first]) / 2:
            first = index
        rows[index] = y[first]
    order, left = [], np.ones(len(boxes), bool)
    for index in np.lexsort((x, rows)).tolist():
        while left[index]:
            order.append(index)
            left[index] = False
            height, drop = heights[index], y - y[index]
            below = left & (abs(x - x[index]) < height) & (drop > height / 2) & (drop < 1.7 * height)
            if widths[index] > 12 * height and below.any():
                index = int(np.flatnonzero(below)[drop[below].argmin()])
    return order
