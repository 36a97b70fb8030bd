"""Runs a converted model on the CPU with OpenVINO, at the fastest precision that is correct on this machine."""

import contextlib
import io
import itertools
import os
import queue
import threading
import timeit
import weakref
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import openvino

from photosearch.model.store import FAST_IMAGE_GRAPH, FAST_TEXT_GRAPH, IMAGE_GRAPH, TEXT_GRAPH, TOKEN_TABLE
from photosearch.model.tokenizer import Tokenizer
from photosearch.model.vectors import PROBE_TEXTS, Probes, agree, unit
from photosearch.records import Reporter

_MOST_LANES = 8  # each lane has its own working memory, so further cores are shared among these
_BATCH = 4
_CLEARLY = 1.35  # how many times as fast a later precision must be to win, so that chance does not decide
_UNTOUCHED = 1_000_000_000  # the mtime given to a compiled blob, so that any later write to it shows
_SLOWER = "The fastest precision is not exact enough for this model on this CPU, so a slower one is used."


def _cpu_features() -> dict[str, bool]:
    """numpy's private table tells more CPUs apart than its public list, which lacks VNNI and BF16, for example."""
    with contextlib.suppress(AttributeError):
        return np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    public = np.show_config(mode="dicts")["SIMD Extensions"]
    return dict.fromkeys([*public.get("baseline", ()), *public.get("found", ())], True)


def has_bf16() -> bool:
    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def _apply_isa_limits() -> list[str | None]:
    """If the user limits oneDNN's instruction set, OpenVINO needs the same limit, or it picks kernels that fail."""
    limits = [os.environ.get(name) for name in ("OV_CPU_MAX_ISA", "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA")]
    if not limits[0] and any(limits):
        limits[0] = os.environ["OV_CPU_MAX_ISA"] = next(filter(None, limits))
        has_bf16()  # OpenVINO reads the variable once, at the first question about the CPU
        del os.environ["OV_CPU_MAX_ISA"]
    return limits


CPU_FEATURES, _ISA_LIMITS = _cpu_features(), _apply_isa_limits()


@dataclass(frozen=True)
class Precision:
    """Its repr goes into the name of the compiled blob, so renaming anything here makes every user compile again."""

    graph: str
    floats: str  # the type of everything that is not int8
    group_size: int  # how many activations share an int8 scale; 0 leaves them as floats
    fuses: bool = True  # whether runs of small steps get kernels of their own, which are made anew at each start

    def options(self) -> dict[str, str]:
        return {
            "INFERENCE_PRECISION_HINT": self.floats,
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": str(self.group_size),
            "ENABLE_CPU_PINNING": "NO",  # the decoders, and the user's own programs, share these cores
        } | ({} if self.fuses else {"SNIPPETS_MODE": "DISABLE"})

    def blob_path(self, folder: Path) -> Path:
        """The name changes with anything that could change which kernels run."""
        facts = self, openvino.__version__, CPU_FEATURES, _ISA_LIMITS
        return folder / f"{self.graph}.{zlib.crc32(ascii(facts).encode()):08x}.blob"


class Network:
    """A compiled graph, which `lanes` threads can run at once. With an image graph, it is an `ImageEncoder`."""

    device = "cpu"
    batch_size = _BATCH

    def __init__(self, compiled: Any, precision: Precision, blob: Any = None) -> None:
        self.compiled, self.precision = compiled, precision
        self.lanes = max(1, compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS"))
        self.input_width = compiled.input().partial_shape[-1].get_length()
        batch = compiled.input().partial_shape[0]
        self._fixed_batch = batch.get_length() if batch.is_static else 0
        self.dim = compiled.output().partial_shape[-1].get_length()
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for _ in range(self.lanes):
            self._idle.put(compiled.create_infer_request())
        self._blob = blob  # OpenVINO reads the weights from this memory map, but does not keep it alive

    def encode(self, inputs: np.ndarray) -> np.ndarray:
        size = self._fixed_batch or _BATCH
        return np.concatenate([self._run(inputs[start : start + size]) for start in range(0, len(inputs), size)])

    def _run(self, batch: np.ndarray) -> np.ndarray:
        request = self._idle.get()
        try:
            request.start_async([np.resize(batch, (self._fixed_batch or len(batch), *batch.shape[1:]))])
            request.wait()
            return unit(request.get_output_tensor().data[: len(batch)])
        finally:
            self._idle.put(request)


class OpenVinoText:
    def __init__(self, network: Network, folder: Path, tokenizer: Tokenizer) -> None:
        self._network, self._tokenizer, self._lock = network, tokenizer, threading.Lock()
        self._table = (folder / TOKEN_TABLE).open("rb", buffering=0)
        weakref.finalize(self, self._table.close)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        ids = [self._tokenizer.ids(text) for text in texts]
        vectors = np.empty((len(ids), self._network.dim), np.float32)
        order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
        for _, same_length in itertools.groupby(order, key=lambda row: len(ids[row])):
            while rows := list(itertools.islice(same_length, _BATCH)):
                vectors[rows] = self._network.encode(self._embed(np.array([ids[row] for row in rows])))
        return vectors

    def _embed(self, ids: np.ndarray) -> np.ndarray:
        """Reads just these tokens' rows of the table. A memory map would also keep their neighbours in memory."""
        tokens = sorted(set(ids.ravel().tolist()))
        rows = np.empty((len(tokens), self._network.input_width), np.float16)
        with self._lock:
            for row, token in zip(rows, tokens, strict=True):
                self._table.seek(token * row.nbytes)
                self._table.readinto(row.data)
        return rows.astype(np.float32)[np.searchsorted(tokens, ids)]


def open_images(folder: Path, cores: int, reporter: Reporter) -> Network | None:
    """None if no precision is correct on this machine."""

    def is_right(network: Network) -> bool:
        probes = Probes.read(folder)
        return agree(network.encode(probes.pixels), probes.image_vectors)

    floats = (("bf16", "f32") if has_bf16() else ("f32",)) if _is_x86() else ()
    fast = [Precision(FAST_IMAGE_GRAPH, kind, 128, fuses=False) for kind in floats]
    tiers = [[each] for each in (*fast, Precision(IMAGE_GRAPH, "f32", 128), Precision(IMAGE_GRAPH, "f32", 0))]
    threads = {"NUM_STREAMS": str(min(cores, _MOST_LANES)), "INFERENCE_NUM_THREADS": str(cores)}
    return _open_network(folder, tiers, threads, is_right, reporter)


def open_text(folder: Path, tokenizer: Callable[[], Tokenizer], reporter: Reporter) -> OpenVinoText | None:
    """None if no precision is correct on this machine. Calling `tokenizer` waits until it has loaded."""

    def is_right(network: Network) -> bool:
        return agree(OpenVinoText(network, folder, tokenizer()).encode(PROBE_TEXTS), Probes.read(folder).text_vectors)

    # With VNNI the two are as fast, and the first starts sooner. Without it the second is twice as fast.
    rivals = [Precision(graph, "f32", 128, fuses=False) for graph in (TEXT_GRAPH, *[FAST_TEXT_GRAPH] * _is_x86())]
    tiers = [rivals, [Precision(TEXT_GRAPH, "f32", 0)]]
    network = _open_network(folder, tiers, {"PERFORMANCE_HINT": "LATENCY"}, is_right, reporter)
    return OpenVinoText(network, folder, tokenizer()) if network else None


def _is_x86() -> bool:
    """The fast graphs are shaped for OpenVINO's kernels for AVX2 and later."""
    return bool(CPU_FEATURES.get("AVX2") or CPU_FEATURES.get("X86_V3"))


def _open_network(
    folder: Path, tiers: list[list[Precision]], threads: dict, is_right: Callable[[Network], bool], reporter: Reporter
) -> Network | None:
    """Loads the saved blob. If there is none, it saves the fastest that `is_right`, of the first tier that has one."""
    core = openvino.Core()

    def load(precision: Precision) -> Network | None:
        if (path := precision.blob_path(folder)).stat().st_mtime != _UNTOUCHED:
            return None
        blob = openvino.Tensor(np.memmap(path, mode="c"), shared_memory=True)
        return Network(core.import_model(blob, "CPU", precision.options() | threads), precision, blob)

    def build(precision: Precision) -> Network | None:
        network = Network(core.compile_model(folder / precision.graph, "CPU", precision.options() | threads), precision)
        return network if is_right(network) else None

    for attempt, tier in itertools.product((load, build), tiers):
        found: list[Network] = []
        for precision in tier:
            with contextlib.suppress(OSError, RuntimeError):  # there is no such file, or OpenVINO cannot run it here
                found += filter(None, [attempt(precision)])
        if found:
            network = _fastest(found, is_right)
            if attempt is build:
                _save_blob(network.compiled, network.precision.blob_path(folder))
            if tier != tiers[0]:
                reporter.note(_SLOWER)
            return network
    return None


def _fastest(networks: list[Network], work: Callable[[Network], object]) -> Network:
    """They take turns, and each one's best time counts, so that other programs disturb the choice little."""
    if len(networks) == 1:
        return networks[0]
    rounds = [[timeit.timeit(partial(work, network), number=1) for network in networks] for _ in range(4)]
    return networks[int(np.argmin(np.min(rounds, axis=0) * _CLEARLY ** np.arange(len(networks))))]


def _save_blob(compiled: Any, path: Path) -> None:
    """Replaces any other blob of this tower. On a full or read-only disk, the graph is compiled again next time."""
    draft = path.with_suffix(f".{os.urandom(4).hex()}.blob")
    with contextlib.suppress(OSError, RuntimeError):
        for stale in path.parent.glob(path.name.partition(".")[0].removesuffix("-fast") + "*.blob"):
            stale.unlink()
        content = io.BytesIO()
        compiled.export_model(content)
        try:
            with draft.open("wb") as file:
                file.write(content.getbuffer())
                file.flush()
                os.fsync(file.fileno())
            os.utime(draft, (_UNTOUCHED, _UNTOUCHED))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
