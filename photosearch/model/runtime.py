"""OpenVINO: compiles a graph at the fastest precision that is right on this machine, and keeps the result."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import queue
import sys
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from photosearch.model.reference import unit

CPU_FEATURES: Mapping[str, bool] = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
_ISA_LIMITS = ("OV_CPU_MAX_ISA", "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA")
_UNTOUCHED = 1_000_000_000  # the mtime given to a compiled file, so that any later write to it shows


def _import_openvino() -> Any:
    """Without its converter, which would add half again to the import. That loads when someone calls it."""
    converter = "openvino.tools.ovc"
    if "openvino" in sys.modules:
        return importlib.import_module("openvino")
    sys.modules[converter] = None  # type: ignore[assignment]
    try:
        module: Any = importlib.import_module("openvino")
    finally:
        del sys.modules[converter]
    module.convert_model = lambda *args, **options: importlib.import_module(converter).convert_model(*args, **options)
    return module


def _share_isa_limit() -> None:
    """OpenVINO crashes if it picks a kernel that a limit on oneDNN, inside it, forbids."""
    if limit := next(filter(None, map(os.environ.get, _ISA_LIMITS)), None):
        os.environ["OV_CPU_MAX_ISA"] = limit


_share_isa_limit()
openvino = _import_openvino()


@dataclass(frozen=True)
class Precision:
    graph: str
    floats: str  # the type of all that is not int8
    group_size: int  # activations that share an int8 scale; 0 leaves them as floats


class Network:
    """A compiled graph, which `lanes` threads can run at once."""

    def __init__(self, compiled: Any, precision: Precision, blob: Any = None) -> None:
        self.precision = precision
        self.lanes = max(1, compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS"))
        self.input_width, self.dim = (
            end.partial_shape[-1].get_length() for end in (compiled.input(), compiled.output())
        )
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for _ in range(self.lanes):
            self._idle.put(compiled.create_infer_request())
        self._blob = blob  # OpenVINO reads the weights from this map, but does not keep it open

    def run(self, batch: np.ndarray) -> np.ndarray:
        """Unit vectors."""
        request = self._idle.get()
        try:
            request.start_async([batch])
            request.wait()
            return unit(request.get_output_tensor().data)
        finally:
            self._idle.put(request)


def has_bf16() -> bool:
    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def compile_first_right(
    folder: Path, precisions: Sequence[Precision], threads: Mapping[str, str], is_right: Callable[[Network], bool]
) -> Network | None:
    """Only a graph that has passed the check is kept, so its file is also the verdict."""
    core = openvino.Core()
    for precision in precisions:
        kept = _kept_path(folder, precision)
        with contextlib.suppress(OSError, RuntimeError):
            if kept.stat().st_mtime == _UNTOUCHED:
                blob = openvino.Tensor(np.memmap(kept, mode="c"), shared_memory=True)
                return Network(core.import_model(blob, "CPU", _options(precision, threads)), precision, blob)
    for precision in precisions:
        with contextlib.suppress(RuntimeError):  # OpenVINO cannot run it here
            compiled = core.compile_model(folder / precision.graph, "CPU", _options(precision, threads))
            if is_right(network := Network(compiled, precision)):
                _keep(compiled, _kept_path(folder, precision))
                return network
    return None


def _options(precision: Precision, threads: Mapping[str, str]) -> dict[str, str]:
    return {
        "INFERENCE_PRECISION_HINT": precision.floats,
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": str(precision.group_size),
        "ENABLE_CPU_PINNING": "NO",  # the decoders, and the user's own programs, share these cores
        **threads,
    }


def _kept_path(folder: Path, precision: Precision) -> Path:
    """The name changes with anything that could change which kernels run."""
    facts = precision, openvino.__version__, CPU_FEATURES, [os.environ.get(name) for name in _ISA_LIMITS]
    return folder / f"{precision.graph}.{zlib.crc32(ascii(facts).encode()):08x}.blob"


def _keep(compiled: Any, path: Path) -> None:
    """Replaces what was kept of this graph. On a full or read-only disk, it is compiled again next time."""
    draft = path.with_suffix(f".{os.urandom(4).hex()}.blob")
    with contextlib.suppress(OSError, RuntimeError):
        for stale in path.parent.glob(path.name.partition(".")[0] + ".*.blob"):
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
