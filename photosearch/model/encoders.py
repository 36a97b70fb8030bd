"""Opens the fastest encoder that gives right vectors on this machine."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Protocol

from photosearch.errors import ModelError
from photosearch.model.conversion import FOLDER
from photosearch.model.store import Model, converted, locate
from photosearch.model.tokens import Tokenizer
from photosearch.records import SILENT, Reporter
from photosearch.settings import usable_cores

if TYPE_CHECKING:
    import numpy as np

_TORCH_SERVES = "The converted {} model does not match the original on this computer, so torch runs it, more slowly."


class TextEncoder(Protocol):
    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, float32, n x dim. Thread-safe."""


class ImageEncoder(Protocol):
    @property
    def device(self) -> str: ...

    @property
    def batch_size(self) -> int: ...

    @property
    def lanes(self) -> int:
        """How many threads may usefully call `encode` at once."""

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        """From uint8, n x height x width x 3, to unit vectors, float32, n x dim. Thread-safe."""


def open_text_encoder(model: Model, reporter: Reporter = SILENT) -> TextEncoder:
    folder, rules = model.folder / FOLDER, converted(model, reporter).tokens
    if rules:
        with ThreadPoolExecutor(1) as loader:
            tokenizer = loader.submit(Tokenizer, folder, rules)  # while OpenVINO and the network load
            from photosearch.model.cpu import open_text

            if tower := open_text(folder, tokenizer.result, reporter):
                return tower
    from photosearch.model.original import OriginalText, load_network

    reporter.note(_TORCH_SERVES.format("text"))
    checkpoint, _ = locate(model.name, model.revision, model.fingerprint)
    return OriginalText(checkpoint, load_network(checkpoint))


def open_image_encoder(
    model: Model, device: str = "auto", reporter: Reporter = SILENT, jobs: int | None = None
) -> ImageEncoder:
    from photosearch.model.devices import choose_device

    device = choose_device(device).name
    if device == "cpu":
        return _on_cpu(model, reporter, jobs)
    return _Supervised(
        device, lambda: _in_torch(model, device, reporter), lambda: _on_cpu(model, reporter, jobs), reporter
    )


def _on_cpu(model: Model, reporter: Reporter, jobs: int | None) -> ImageEncoder:
    from photosearch.model.cpu import open_images

    converted(model, reporter)
    cores = usable_cores()
    if tower := open_images(model.folder / FOLDER, min(cores, jobs or cores), reporter):
        return tower
    reporter.note(_TORCH_SERVES.format("image"))
    try:
        return _in_torch(model, "cpu", reporter)
    except RuntimeError as error:
        raise ModelError(f"torch cannot run {model.name} on this CPU: {error}. Install torch again.") from error


def _in_torch(model: Model, device: str, reporter: Reporter) -> ImageEncoder:
    from photosearch.model.accelerator import TorchImages
    from photosearch.model.original import load_network
    from photosearch.model.reference import Reference

    conversion = converted(model, reporter)
    checkpoint, _ = locate(model.name, model.revision, model.fingerprint)
    return TorchImages(load_network(checkpoint), conversion, Reference.read(model.folder / FOLDER), device)


class _Supervised:
    """An accelerator, from which the CPU takes over at its first fault."""

    def __init__(
        self, device: str, fast: Callable[[], ImageEncoder], spare: Callable[[], ImageEncoder], reporter: Reporter
    ) -> None:
        self._wanted, self._spare, self._reporter, self._lock = device, spare, reporter, threading.Lock()
        try:
            self._current = fast()
        except Exception as error:  # drivers and torch backends raise every kind
            self._take_over(error)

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
                if self._current is encoder:
                    self._take_over(error)
        return self._current.encode(pixels)

    def _take_over(self, error: Exception) -> None:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        self._reporter.note(f"The {self._wanted} device failed: {cause}. The CPU takes over.")
        self._current = self._spare()
