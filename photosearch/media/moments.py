"""Which of a video's sampled frames are worth keeping."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PIL import Image

from photosearch.media.pixels import Frame

# In levels of 255, on a 16 x 16 sketch of the frame.
_FLAT = 2.5
_DIFFERENT = 9
_SAME = 3


def _sketch(image: Image.Image) -> np.ndarray:
    return np.asarray(image.resize((16, 16), Image.Resampling.BOX), dtype=np.float32).reshape(-1, 3)


def is_blank(image: Image.Image) -> bool:
    return bool(_sketch(image).std(axis=0).max() < _FLAT)


def distinct(samples: Sequence[Frame], most: int) -> tuple[Frame, ...]:
    """From samples in order of time: the most typical, then again and again the one least like those kept."""
    frames = [frame for frame in samples if not is_blank(frame.image)] or samples
    sketches = np.stack([_sketch(frame.image).ravel() for frame in frames])
    distances = np.stack([np.abs(sketches - sketch).mean(axis=1) for sketch in sketches])
    kept = [int(distances.sum(axis=1).argmin())]
    while len(kept) < most and (nearest := distances[kept].min(axis=0)).max() >= _DIFFERENT:
        kept.append(int(nearest.argmax()))
    first, *rest = (_middle_of_scene(index, distances[index]) for index in kept)
    return tuple(frames[index] for index in (first, *sorted(rest)))


def _middle_of_scene(index: int, distances: np.ndarray) -> int:
    """Away from the cuts, so that a player which starts there shows the same picture."""
    first = last = index
    while first > 0 and distances[first - 1] < _SAME:
        first -= 1
    while last + 1 < len(distances) and distances[last + 1] < _SAME:
        last += 1
    return (first + last + 1) // 2
