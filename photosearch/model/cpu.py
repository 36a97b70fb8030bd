"""The converted towers, run by OpenVINO on the CPU."""

from __future__ import annotations

import contextlib
import itertools
import os
import queue
import threading
import weakref
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import openvino

from photosearch.model.conversion import IMAGE_GRAPH, TEXT_GRAPH, TOKEN_TABLE
from photosearch.model.reference import PROBE_TEXTS, Reference, agree, unit
from photosearch.model.tokens import Tokenizer
from photosearch.records import Reporter

# Activations in int8, with a scale for each group of 128 values; or else in fp32, which any CPU gets right.
GROUP_SIZES = (128, 0)
_MOST_LANES = 12  # each has its own working memory; further cores are shared among them
_TEXT_BATCH = 8
Tower = TypeVar("Tower", "CpuImages", "CpuText")


class CpuImages:
    device = "cpu"
    batch_size = 4

    def __init__(self, folder: Path, group_size: int, cores: int) -> None:
        self.lanes = min(cores, _MOST_LANES)
        self._folder = folder
        compiled = _compile(folder / IMAGE_GRAPH, group_size, NUM_STREAMS=self.lanes, INFERENCE_NUM_THREADS=cores)
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for _ in range(self.lanes):
            self._idle.put(compiled.create_infer_request())

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        request = self._idle.get()
        try:
            starts = range(0, len(pixels), self.batch_size)
            return np.concatenate([_infer(request, pixels[start : start + self.batch_size]) for start in starts])
        finally:
            self._idle.put(request)

    def is_right(self) -> bool:
        reference = Reference.read(self._folder)
        return agree(self.encode(reference.pixels), reference.image_vectors)


class CpuText:
    def __init__(self, folder: Path, group_size: int, tokenizer: Callable[[], Tokenizer]) -> None:
        compiled = _compile(folder / TEXT_GRAPH, group_size, PERFORMANCE_HINT="LATENCY")
        self._request = compiled.create_infer_request()
        self._width = compiled.input().partial_shape[2].get_length()
        self._dim = compiled.output().partial_shape[1].get_length()
        self._folder, self._tokenizer, self._lock = folder, tokenizer(), threading.Lock()
        self._table = (folder / TOKEN_TABLE).open("rb", buffering=0)
        weakref.finalize(self, self._table.close)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        ids = [self._tokenizer.ids(text) for text in texts]
        vectors = np.empty((len(ids), self._dim), np.float32)
        order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
        for _, alike in itertools.groupby(order, key=lambda row: len(ids[row])):
            while rows := list(itertools.islice(alike, _TEXT_BATCH)):
                with self._lock:  # a batch at a time, so that a query can pass a long list of prompts
                    vectors[rows] = _infer(self._request, self._embed(np.array([ids[row] for row in rows])))
        return vectors

    def is_right(self) -> bool:
        return agree(self.encode(PROBE_TEXTS), Reference.read(self._folder).text_vectors)

    def _embed(self, ids: np.ndarray) -> np.ndarray:
        """Reads just these rows: a memory map would keep the pages around each one resident."""
        tokens = sorted(set(ids.ravel().tolist()))
        rows = np.empty((len(tokens), self._width), np.float16)
        for row, token in zip(rows, tokens, strict=True):
            self._table.seek(token * row.nbytes)
            self._table.readinto(row.data)
        return rows.astype(np.float32)[np.searchsorted(tokens, ids)]


def first_that_is_right(build: Callable[[int], Tower], folder: Path, graph: str, reporter: Reporter) -> Tower | None:
    """The fastest precision that matches the reference on this machine. Only a pass is remembered."""
    for group_size in GROUP_SIZES:
        passed = folder / f"{graph}.{group_size}.{_machine()}.passed"
        with contextlib.suppress(RuntimeError):  # OpenVINO cannot run it here
            tower = build(group_size)
            if passed.exists() or tower.is_right():
                with contextlib.suppress(OSError):
                    passed.touch()
                if group_size != GROUP_SIZES[0]:
                    reporter.note("The int8 path gives wrong vectors on this CPU, so the slower fp32 one is used.")
                return tower
    return None


def _machine() -> str:
    """Changes with anything that could change which kernels run."""
    features = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    limits = [os.environ.get(f"{prefix}_MAX_CPU_ISA") for prefix in ("ONEDNN", "DNNL", "OV_CPU")]
    return f"{zlib.crc32(ascii((openvino.__version__, features, limits)).encode()):08x}"


def _compile(path: Path, group_size: int, **threading: str | int) -> Any:
    options = {
        "INFERENCE_PRECISION_HINT": "f32",
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": group_size,
        "ENABLE_CPU_PINNING": "NO",  # the decoders, and the user's own programs, share these cores
        **threading,
    }
    return openvino.Core().compile_model(path, "CPU", {key: str(value) for key, value in options.items()})


def _infer(request: Any, batch: np.ndarray) -> np.ndarray:
    request.start_async([batch])
    request.wait()
    return unit(request.get_output_tensor().data)
