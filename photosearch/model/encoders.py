"""Opens the fastest encoder that gives correct vectors on this machine. OpenVINO and torch load only when needed."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np

from photosearch.errors import ModelError
from photosearch.model.store import Model
from photosearch.model.tokenizer import Tokenizer
from photosearch.records import SILENT, Reporter
from photosearch.settings import usable_cores

_TORCH_SERVES = "The converted {} model does not match the original on this computer, so torch runs it, more slowly."


class TextEncoder(Protocol):
    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, float32, n x dim. Thread-safe."""


class ImageEncoder(Protocol):
    device: str
    batch_size: int
    lanes: int  # how many threads may usefully call `encode` at once

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        """From uint8, n x height x width x 3, to unit vectors, float32, n x dim. Thread-safe."""


def open_text_encoder(model: Model, reporter: Reporter = SILENT) -> TextEncoder:
    folder = model.converted(reporter)
    if model.tokens:
        with ThreadPoolExecutor(1) as loader:
            tokenizer = loader.submit(Tokenizer, folder, model.tokens)  # it loads while OpenVINO and the network do
            from photosearch.model.openvino_encoders import open_text

            if encoder := open_text(folder, tokenizer.result, reporter):
                return encoder
    from photosearch.model.torch_encoders import TorchText, load_network

    reporter.note(_TORCH_SERVES.format("text"))
    checkpoint = model.checkpoint()
    return TorchText(checkpoint, load_network(checkpoint))


def open_image_encoder(
    model: Model, device: str = "auto", reporter: Reporter = SILENT, jobs: int | None = None
) -> ImageEncoder:
    from photosearch.model.devices import choose_device

    device = choose_device(device).name
    return _on_cpu(model, reporter, jobs) if device == "cpu" else _GpuWithFallback(model, device, reporter, jobs)


def _on_cpu(model: Model, reporter: Reporter, jobs: int | None) -> ImageEncoder:
    from photosearch.model.openvino_encoders import open_images

    if encoder := open_images(model.converted(reporter), min(usable_cores(), jobs or usable_cores()), reporter):
        return encoder
    reporter.note(_TORCH_SERVES.format("image"))
    try:
        return _in_torch(model, "cpu", reporter)
    except RuntimeError as error:
        raise ModelError(f"torch cannot run {model.name} on this CPU: {error}. Install torch again.") from error


def _in_torch(model: Model, device: str, reporter: Reporter) -> ImageEncoder:
    from photosearch.model.torch_encoders import TorchImages

    return TorchImages(model, device, reporter)


class _GpuWithFallback:
    """An image encoder on a GPU. At its first fault, the CPU takes over for good."""

    def __init__(self, model: Model, device: str, reporter: Reporter, jobs: int | None) -> None:
        self._model, self._gpu, self._reporter, self._jobs = model, device, reporter, jobs
        self._lock = threading.Lock()
        try:
            self._current = _in_torch(model, device, reporter)
        except Exception as error:  # drivers and torch backends raise every kind
            self._switch_to_cpu(error)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._current, name)

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        encoder = self._current
        try:
            return encoder.encode(pixels)
        except Exception as error:
            if encoder.device == "cpu":
                raise
            with self._lock:
                if self._current is encoder:  # or else another thread has switched already
                    self._switch_to_cpu(error)
        return self._current.encode(pixels)

    def _switch_to_cpu(self, error: Exception) -> None:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        self._reporter.note(f"The {self._gpu} device failed: {cause}. The CPU takes over.")
        self._current = _on_cpu(self._model, self._reporter, self._jobs)
