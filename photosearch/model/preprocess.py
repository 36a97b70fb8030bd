"""A checkpoint's own resize and crop. Light to import, because the decoding processes use it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from PIL.Image import Image


@dataclass(frozen=True)
class Preprocess:
    """Resizes to `resized` pixels, then keeps the middle `size` x `size`. Normalising is left to the encoders."""

    size: int
    resized: int
    squash: bool  # True if both sides become `resized` (SigLIP), False if only the shorter one does (CLIP)
    resample: int  # a PIL.Image.Resampling

    @property
    def side(self) -> int:
        """Both sides of a decoded picture should be at least this long."""
        return self.resized

    def fit(self, image: Image) -> np.ndarray:
        """An RGB picture as the model's input: uint8, height x width x 3."""
        import numpy as np

        shorter = min(image.size)
        (left, right), (top, bottom) = (self._kept(length, shorter) for length in image.size)
        # Resampling only the part that is kept bounds the memory, however long and thin the picture is.
        return np.array(image.resize((self.size, self.size), self.resample, (left, top, right, bottom), reducing_gap=8))

    def _kept(self, length: int, shorter: int) -> tuple[float, float]:
        resized = self.resized if self.squash else self.resized * length // shorter
        start = (resized - self.size) // 2
        return start * length / resized, (start + self.size) * length / resized
