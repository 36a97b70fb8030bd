"""The image tower in torch: in half precision on an accelerator, or in fp32 on the CPU as the last resort."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np
import torch

from photosearch.model.conversion import Conversion
from photosearch.model.reference import Reference, agree, unit


class WrongVectorsError(RuntimeError):
    """The device computes nonsense."""


class TorchImages:
    def __init__(self, network: Any, conversion: Conversion, reference: Reference, device: str) -> None:
        self.device = device
        self._accelerated = device != "cpu"
        # With two lanes, one batch is staged and copied while the other is computed.
        self.batch_size, self.lanes = (63, 2) if self._accelerated else (8, 1)
        self._dtype = torch.float16 if self._accelerated else torch.float32
        self._reference, self._computing = reference, threading.Lock()
        del network.text_model
        self._network = self._to_device(network.to(self._dtype))
        self._gain, self._offset = (self._to_device(torch.tensor(v)) for v in (conversion.gain, conversion.offset))
        if not agree(self.encode(reference.pixels), reference.image_vectors):
            raise WrongVectorsError("its vectors differ from the reference")

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        done: list[np.ndarray] = []
        while len(pixels):
            batch = pixels[: self.batch_size]
            try:
                done.append(self._checked(batch))
                pixels = pixels[len(batch) :]
                continue
            except RuntimeError as error:  # MPS has no error class of its own for this
                if len(batch) == 1 or not (isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)):
                    raise
            self.batch_size = min(self.batch_size, len(batch) // 2)
        return np.concatenate(done)

    def _checked(self, batch: np.ndarray) -> np.ndarray:
        """A probe rides along with each batch, to catch a device that goes wrong in the middle of a run."""
        vectors = unit(self._run(batch, self._reference.pixels[:1]))
        if not np.isfinite(vectors).all():
            raise WrongVectorsError("it returned NaN")
        if not agree(vectors[-1:], self._reference.image_vectors[:1]):
            raise WrongVectorsError("its vectors differ from the reference")
        return vectors[:-1]

    def _run(self, *parts: np.ndarray) -> np.ndarray:
        staged = self._staging((sum(map(len, parts)), *parts[0].shape[1:]))
        np.concatenate(parts, out=staged.numpy())
        with torch.inference_mode():
            pixels = self._to_device(staged)
            with self._computing:
                inputs = (pixels * self._gain + self._offset).permute(0, 3, 1, 2).to(self._dtype)
                vectors = self._network.get_image_features(inputs).pooler_output
            return vectors.float().cpu().numpy()

    def _staging(self, shape: tuple[int, ...]) -> torch.Tensor:
        return torch.empty(shape, dtype=torch.uint8, pin_memory=self.device in ("cuda", "xpu"))

    def _to_device(self, value: Any) -> Any:
        return value.to(self.device, non_blocking=self.device in ("cuda", "xpu"))
