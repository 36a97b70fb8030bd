"""What every decoder returns, and the steps that get it there: small, opaque, 8-bit, sRGB and upright."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from PIL import Image

from photosearch.media.colour import CodePoints, to_srgb
from photosearch.media.limits import reserve_memory
from photosearch.media.samples import to_bytes, white_level
from photosearch.records import Media, Metadata

Size = tuple[int, int]

CUT_OFF = "the file is cut off; copy it again from its source"
_STRIP_PIXELS = 4_000_000
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Frame:
    image: Image.Image  # RGB, upright, sRGB
    at: float | None = None  # seconds into a video


@dataclass(frozen=True)
class Decoded:
    frames: tuple[Frame, ...]  # the most representative first
    kind: Media
    width: int  # of the original, upright
    height: int
    duration: float | None
    metadata: Metadata
    warning: str | None = None  # why the file was read only in part
    orientation: int = 1  # how the stored picture was turned to make it upright, as EXIF numbers that


def turned(size: Size, orientation: int | None) -> Size:
    return (size[1], size[0]) if orientation and orientation >= 5 else size


def same_shape(one: Size, other: Size, tolerance: float) -> bool:
    return abs(one[0] * other[1] - one[1] * other[0]) <= tolerance * one[0] * other[1]


def finish(image: Image.Image, side: int, orientation: int | None, codes: CodePoints | None = None) -> Image.Image:
    """Makes a decoded picture small, opaque, sRGB and upright. It reduces first, which makes the rest cheap."""
    small = to_srgb(_opaque(_reduced(image, max(1, min(image.size) // side))), image.info.get("icc_profile"), codes)
    # Always a new image, free of the source's buffers and of tags that would turn or tint it again.
    small = small.transpose(_TURNS[orientation]) if orientation in _TURNS else small.copy()
    small.info = {}
    return small


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """In mode RGB, L, CMYK or RGBA."""
    if image.mode in ("RGB", "L", "CMYK") and not image.has_transparency_data:
        return image.reduce(factor) if factor > 1 else image
    white = _white_level(image) if image.mode[0] in "IF" else None
    mode = "L" if white else "RGBA" if image.has_transparency_data else "RGB"
    small = Image.new(mode, (ceil(image.width / factor), ceil(image.height / factor)))
    # Strip by strip, so that a huge picture is never held twice.
    rows = max(1, _STRIP_PIXELS // image.width // factor) * factor
    reserve_memory(4 * image.width * (image.height + 3 * rows))  # a strip of a wide picture is large too
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if white:
            strip = Image.fromarray(to_bytes(np.asarray(strip), white))
        small.paste(strip.convert(mode).reduce(factor), (0, top // factor))
    return small


def _white_level(image: Image.Image) -> float:
    some = image.resize((min(image.width, 1024), min(image.height, 1024)), Image.Resampling.NEAREST)
    return white_level(np.asarray(some))


def _opaque(image: Image.Image) -> Image.Image:
    """Puts a transparent picture on a white background, unless the picture is white itself and would vanish."""
    if image.mode != "RGBA":
        return image
    alpha = image.getchannel("A")
    shades = image.convert("L").histogram(alpha.point(lambda value: 255 * (value >= 128)))
    ground = Image.new("RGB", image.size, "black" if sum(shades[235:]) > 0.995 * sum(shades) else "white")
    ground.paste(image, mask=alpha)
    return ground
