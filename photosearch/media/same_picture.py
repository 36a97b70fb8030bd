"""Decides whether one thumbnail is an edited version of another.

An edit may turn, mirror, crop, straighten, resize, recolour or draw on a picture, but its fine detail stays. So the two
are laid over each other in each plausible way, and their detail is compared patch by patch. Another shot of the same
scene, or another page with the same layout, agrees in outline but not in detail.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

from photosearch.media.thumbnail import LONG_SIDE, perceptual_hash

_PATCH = 16  # pixels
_FLAT = 0.8  # a patch whose detail varies by fewer grey levels than this shows nothing to compare
_ENOUGH_DETAIL = 0.2  # the share of patches that must not be flat
_FEWEST_PATCHES = 3
# The long sides to compare at, each with the correlation from which two patches count as the same. Fog or a blurred
# shot has detail only when it is small, and its few smooth patches agree more easily by chance.
_SCALES = ((LONG_SIDE, 0.75), (LONG_SIDE // 2, 0.8), (LONG_SIDE // 4, 0.9))
_LEAST_OVERLAP = 0.4  # as a share of the smaller picture
_SMALLEST_CROP = 0.2  # as a share of the picture's side
_FLAT_COLOURS = 40  # the most that the mean colours of two pictures without any detail may differ
_HASH_BITS = 48  # of 256


def shared_detail(one: Image.Image, other: Image.Image) -> float:
    """From 0 to 1: the share of patches that agree, where the two pictures overlap best."""
    for side, least in _SCALES:  # noqa: B007
        first, second, best = _grey(one, side), _grey(other, side), 0.0
        if min(_detailed_share(first), _detailed_share(second)) > _ENOUGH_DETAIL:
            break
    if not _detailed_share(first) and not _detailed_share(second):
        colours = [np.asarray(image).mean(axis=(0, 1)) for image in (one, other)]
        return float(np.abs(colours[0] - colours[1]).max() <= _FLAT_COLOURS)
    for moved, transform in _alignments(first, second):
        if (best := max(best, _agreement(moved, second, transform, least))) > 0.95:
            break
    return best


def matches_hash(image: Image.Image, stored_hash: bytes) -> bool:
    """A coarser test, for when only the other picture's perceptual hash is left. It does not see through a crop."""
    hashes = (perceptual_hash(Image.fromarray(turned)) for turned in _turns(np.asarray(image.convert("L"))))
    return any((int.from_bytes(each) ^ int.from_bytes(stored_hash)).bit_count() <= _HASH_BITS for each in hashes)


def _grey(image: Image.Image, long_side: int) -> np.ndarray:
    scale = long_side / max(image.size)
    width, height = (max(_PATCH, round(side * scale)) for side in image.size)
    return np.asarray(image.convert("L").resize((width, height), Image.Resampling.BICUBIC))


def _turns(pixels: np.ndarray) -> list[np.ndarray]:
    """The four quarter turns, each also mirrored."""
    return [np.ascontiguousarray(np.rot90(side, turns)) for turns in range(4) for side in (pixels, pixels[:, ::-1])]


def _alignments(first: np.ndarray, second: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Versions of `first`, each with the affine transform that may lay it over `second`. The cheap ones come first."""
    for turned in _turns(first):
        down, across = np.divide(second.shape, turned.shape)
        yield turned, np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])
    sift = cv2.SIFT_create(contrastThreshold=0.01)
    targets, wanted = sift.detectAndCompute(second, None)
    for side in _turns(first)[:2]:  # SIFT features survive a turn, but not a mirror
        points, found = sift.detectAndCompute(side, None)
        if min(len(points), len(targets)) < 4:
            continue
        pairs = [a for a, b in cv2.BFMatcher().knnMatch(found, wanted, k=2) if a.distance < 0.8 * b.distance]
        if len(pairs) >= 4:
            here = np.array([points[pair.queryIdx].pt for pair in pairs], np.float32)
            there = np.array([targets[pair.trainIdx].pt for pair in pairs], np.float32)
            transform, _ = cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=2)
            if transform is not None and _SMALLEST_CROP < _zoom(transform) < 1 / _SMALLEST_CROP:
                yield side, transform


def _zoom(transform: np.ndarray) -> float:
    return float(np.sqrt(abs(np.linalg.det(transform[:, :2]))))


def _agreement(moved: np.ndarray, fixed: np.ndarray, transform: np.ndarray, least_correlation: float) -> float:
    if _zoom(transform) > 1:  # compare at the coarser of the two resolutions
        moved, fixed, transform = fixed, moved, cv2.invertAffineTransform(transform)
    size = fixed.shape[::-1]
    smooth = cv2.GaussianBlur(moved.astype(np.float32), (0, 0), 0.4 / _zoom(transform))
    laid = cv2.warpAffine(smooth, transform, size, borderMode=cv2.BORDER_REPLICATE)
    overlap = cv2.warpAffine(np.ones_like(smooth), transform, size)
    if overlap.sum() < _LEAST_OVERLAP * min(fixed.size, moved.size * _zoom(transform) ** 2):
        return 0.0
    is_covered = _patches(overlap).min(axis=(1, 2)) > 0.5
    one, other = (_detail(pixels)[is_covered] for pixels in (laid, fixed))
    spreads = one.std(axis=1), other.std(axis=1)
    is_telling = np.maximum(*spreads) > _FLAT
    if is_telling.sum() < _FEWEST_PATCHES:
        return 0.0
    correlations = (one * other).mean(axis=1) / np.maximum(spreads[0] * spreads[1], 1e-6)
    return float((correlations[is_telling] > least_correlation).mean())


def _detail(pixels: np.ndarray) -> np.ndarray:
    """Each patch without its broad shading, which filters change, and without its finest noise, which JPEG does."""
    floats = pixels.astype(np.float32)
    patches = _patches(cv2.GaussianBlur(floats, (0, 0), 1) - cv2.GaussianBlur(floats, (0, 0), 4))
    # Any two pages have lines of text in the same places, so what runs straight through a patch is no evidence.
    for axis in (1, 2):
        patches = patches - patches.mean(axis=axis, keepdims=True)
    return patches.reshape(len(patches), -1)


def _patches(pixels: np.ndarray) -> np.ndarray:
    rows, columns = (side // _PATCH for side in pixels.shape)
    whole = pixels[: rows * _PATCH, : columns * _PATCH]
    return whole.reshape(rows, _PATCH, columns, _PATCH).swapaxes(1, 2).reshape(-1, _PATCH, _PATCH)


def _detailed_share(pixels: np.ndarray) -> float:
    return float((_detail(pixels).std(axis=1) > _FLAT).mean())
