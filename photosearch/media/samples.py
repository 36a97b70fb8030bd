"""Arrays of samples of any depth, from the formats that Pillow cannot read, to 8-bit pictures."""

import numpy as np
from PIL import Image


def white_level(samples: np.ndarray) -> float:
    """Guesses the value of white in deep samples, which may be 0 to 1, or 8, 12 or 16 bits in a wider field."""
    some = samples[:: samples.shape[0] // 1024 + 1, :: samples.shape[1] // 1024 + 1]
    some = some[np.isfinite(some)]
    # The highlights of an HDR picture lie far above its white.
    if samples.dtype.kind == "f" and (not some.size or np.percentile(some.astype(np.float32), 95) < 8):
        return 1
    brightest = float(some.max(initial=0))
    levels = (255, 4095, 32767 if samples.dtype == np.int16 else 65535)
    return next((level for level in levels if brightest <= level), brightest)


def to_bytes(samples: np.ndarray, white: float) -> np.ndarray:
    with np.errstate(all="ignore"):
        levels = samples.astype(np.float32) * np.float32(255 / white)
    return np.nan_to_num(levels, copy=False).clip(0, 255, out=levels).round(out=levels).astype(np.uint8)


def merged(mode: str, planes: list[np.ndarray]) -> Image.Image:
    """A picture from one array of bytes for each of its bands."""
    return Image.merge(mode, [Image.fromarray(plane) for plane in planes])
