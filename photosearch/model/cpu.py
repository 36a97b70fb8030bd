"""The converted towers, on the CPU."""

from __future__ import annotations

import itertools
import threading
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from photosearch.model.conversion import FAST_IMAGE_GRAPH, IMAGE_GRAPH, TEXT_GRAPH, TOKEN_TABLE
from photosearch.model.reference import PROBE_TEXTS, Reference, agree
from photosearch.model.runtime import CPU_FEATURES, Network, Precision, compile_first_right, has_bf16
from photosearch.model.tokens import Tokenizer
from photosearch.records import Reporter

_MOST_LANES = 8  # each has its own working memory; further cores are shared among them
_TEXT_BATCH = 4


class CpuImages:
    device = "cpu"
    batch_size = 4

    def __init__(self, network: Network) -> None:
        self._network, self.lanes = network, network.lanes

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        starts = range(0, len(pixels), self.batch_size)
        return np.concatenate([self._network.run(pixels[start : start + self.batch_size]) for start in starts])


class CpuText:
    def __init__(self, network: Network, folder: Path, tokenizer: Tokenizer) -> None:
        self._network, self._tokenizer, self._lock = network, tokenizer, threading.Lock()
        self._table = (folder / TOKEN_TABLE).open("rb", buffering=0)
        weakref.finalize(self, self._table.close)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        ids = [self._tokenizer.ids(text) for text in texts]
        vectors = np.empty((len(ids), self._network.dim), np.float32)
        order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
        for _, alike in itertools.groupby(order, key=lambda row: len(ids[row])):
            while rows := list(itertools.islice(alike, _TEXT_BATCH)):
                vectors[rows] = self._network.run(self._embed(np.array([ids[row] for row in rows])))
        return vectors

    def _embed(self, ids: np.ndarray) -> np.ndarray:
        """Reads just these rows: a memory map would keep the pages around each one resident."""
        tokens = sorted(set(ids.ravel().tolist()))
        rows = np.empty((len(tokens), self._network.input_width), np.float16)
        with self._lock:
            for row, token in zip(rows, tokens, strict=True):
                self._table.seek(token * row.nbytes)
                self._table.readinto(row.data)
        return rows.astype(np.float32)[np.searchsorted(tokens, ids)]


def open_images(folder: Path, cores: int, reporter: Reporter) -> CpuImages | None:
    """None if no precision is right on this machine."""

    def is_right(network: Network) -> bool:
        reference = Reference.read(folder)
        return agree(CpuImages(network).encode(reference.pixels), reference.image_vectors)

    precisions = [Precision(IMAGE_GRAPH, "f32", 128), Precision(IMAGE_GRAPH, "f32", 0)]
    if CPU_FEATURES.get("AVX2"):  # x86 has the kernels that this graph is shaped for
        floats = ("bf16", "f32") if has_bf16() else ("f32",)
        precisions[:0] = [Precision(FAST_IMAGE_GRAPH, kind, 128) for kind in floats]
    threads = {"NUM_STREAMS": str(min(cores, _MOST_LANES)), "INFERENCE_NUM_THREADS": str(cores)}
    network = _compile(folder, precisions, threads, is_right, reporter)
    return CpuImages(network) if network else None


def open_text(folder: Path, tokenizer: Callable[[], Tokenizer], reporter: Reporter) -> CpuText | None:
    """None if no precision is right on this machine. `tokenizer` waits for one that is still loading."""

    def is_right(network: Network) -> bool:
        return agree(CpuText(network, folder, tokenizer()).encode(PROBE_TEXTS), Reference.read(folder).text_vectors)

    precisions = [Precision(TEXT_GRAPH, "f32", 128), Precision(TEXT_GRAPH, "f32", 0)]
    network = _compile(folder, precisions, {"PERFORMANCE_HINT": "LATENCY"}, is_right, reporter)
    return CpuText(network, folder, tokenizer()) if network else None


def _compile(
    folder: Path,
    precisions: list[Precision],
    threads: dict[str, str],
    check: Callable[[Network], bool],
    reporter: Reporter,
) -> Network | None:
    network = compile_first_right(folder, precisions, threads, check)
    if network and network.precision != precisions[0]:
        reporter.note("The fastest precision is not exact enough for this model on this CPU, so a slower one is used.")
    return network
