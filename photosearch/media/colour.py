"""From a picture's own colour space to sRGB, by its ICC profile or its H.273 code points."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_ignores_profiles = ContextVar("ignores_profiles", default=False)
_PQ, _HLG = 16, 18
_WHITE_NITS = 203  # diffuse white in an HDR picture (ITU-R BT.2408)
_KNEE = 0.5  # linear light above this is compressed, so that highlights keep their detail
_STEPS = 4095
# Linear light in BT.2020 (9) and P3 (12) primaries to linear sRGB.
_TO_SRGB = {
    9: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),
    12: ((1.2249, -0.2249, 0.0), (-0.0421, 1.0421, 0.0), (-0.0196, -0.0786, 1.0983)),
}


class CodePoints(NamedTuple):
    primaries: int
    transfer: int


@contextmanager
def ignoring_profiles() -> Iterator[None]:
    """For work on large pictures that needs no exact colours. Converting them can cost more than decoding them."""
    token = _ignores_profiles.set(True)
    try:
        yield
    finally:
        _ignores_profiles.reset(token)


def to_srgb(image: Image.Image, profile: object = None, codes: CodePoints | None = None) -> Image.Image:
    """An RGB, L or CMYK picture as RGB. A profile that is broken, or meant for another mode, is passed over."""
    hdr = codes is not None and codes.transfer in (_PQ, _HLG)
    if _ignores_profiles.get() and image.mode == "RGB" and not hdr:
        return image
    if profile and isinstance(profile, bytes) and not hdr:
        if transform := _transform(profile, image.mode):
            return transform.apply(image)
        codes = None
    if image.mode != "RGB":
        image = image.convert("RGB")
    return _from_code_points(image, codes) if codes and (hdr or codes.primaries in _TO_SRGB) else image


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCmsTransform | None:
    """The conversion to sRGB. None if it would change nothing, as with the many profiles that only describe sRGB."""
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        probe = (np.indices((6, 6, 6)).reshape(3, 1, -1).T * 51).astype(np.uint8)
        if np.abs(np.asarray(transform.apply(Image.fromarray(probe)), dtype=int) - probe).max() <= 2:
            return None
    return transform


def _from_code_points(image: Image.Image, codes: CodePoints) -> Image.Image:
    light = _linear(codes.transfer).take(np.asarray(image))
    if codes.primaries in _TO_SRGB:
        light = light @ np.array(_TO_SRGB[codes.primaries], dtype=np.float32).T
    if codes.transfer in (_PQ, _HLG):
        # Scaling all three channels alike keeps the hue of a highlight.
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
        over = peak - _KNEE
        light *= ((_KNEE + over / (1 + over / (1 - _KNEE))) / peak)[..., None]
    return Image.fromarray(_encoded().take((light.clip(0, 1) * _STEPS + 0.5).astype(np.int16)))


@cache
def _linear(transfer: int) -> np.ndarray:
    """A table from each 8-bit value to linear light, where white is 1."""
    signal = np.linspace(0, 1, 256)
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        light *= 10_000 / _WHITE_NITS
    elif transfer == _HLG:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        light = scene**1.2 * 1000 / _WHITE_NITS
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


@cache
def _encoded() -> np.ndarray:
    light = np.linspace(0, 1, _STEPS + 1)
    signal = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return (signal * 255).round().astype(np.uint8)
