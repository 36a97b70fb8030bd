"""Runs a checkpoint with transformers and torch: on a GPU, as the CPU's last resort, and as the reference."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers

from photosearch.errors import ModelError
from photosearch.model.checkpoint import Checkpoint
from photosearch.model.store import Model
from photosearch.model.tokenizer import tidy
from photosearch.model.vectors import Probes, agree, are_unit, unit
from photosearch.records import Reporter

_quiet_lock = threading.Lock()


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """transformers' warnings and progress bars are set for the whole process, so they are put back afterwards."""
    with _quiet_lock, contextlib.ExitStack() as restore:
        logger = transformers.logging.get_logger()
        restore.callback(logger.setLevel, logger.level)
        logger.setLevel(transformers.logging.ERROR)
        hook = transformers.logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
        restore.callback(transformers.logging.set_tqdm_hook, hook)
        yield


def load_part(auto_class: Any, checkpoint: Checkpoint, **options: Any) -> Any:
    """A `from_pretrained` that uses no network, runs none of the checkpoint's code, and explains a failure."""
    try:
        with _quietly():
            return auto_class.from_pretrained(
                checkpoint.folder, local_files_only=True, trust_remote_code=False, **options
            )
    except MemoryError:
        raise
    except ImportError as error:
        needs = " ".join(str(error).split()).partition(". ")[0]
        raise ModelError(f"The model {checkpoint.name} needs another package: {needs}. Install it with pip.") from error
    except Exception as error:  # each file format has its own errors
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise checkpoint.damaged(checkpoint.folder, f"transformers cannot load it ({cause})") from error


def load_network(checkpoint: Checkpoint) -> Any:
    options = {"dtype": torch.float32, "use_kernels": False}  # by default it may fetch and run code from the hub
    network, report = load_part(transformers.AutoModel, checkpoint, output_loading_info=True, **options)
    if missing := sorted(report["missing_keys"]):  # transformers has filled them with random numbers
        raise checkpoint.damaged(checkpoint.folder, f"its weights lack {missing[0]}")
    return network.eval().requires_grad_(False)


class TorchText:
    """On the CPU, in fp32."""

    def __init__(self, checkpoint: Checkpoint, network: Any) -> None:
        self.tokenizer = load_part(transformers.AutoTokenizer, checkpoint)
        self._network, self._lock = network, threading.Lock()
        self.length: int = network.config.text_config.max_position_embeddings
        self.causal: bool = network.config.model_type == "clip"

    def ids(self, text: str) -> list[int]:
        # SigLIP takes its vector from the last position, so the text must be padded just as in training.
        padding = False if self.causal else "max_length"
        options = {"max_length": self.length, "truncation": True, "padding_side": "right", "split_special_tokens": True}
        return list(self.tokenizer(tidy(text), padding=padding, **options)["input_ids"])

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        with self._lock:  # the tokenizer stores the options of a call in itself, so it is not thread-safe
            ids = [self.ids(text) for text in texts or [""]]
        rows = [self._network.get_text_features(torch.tensor([row])).pooler_output for row in ids]
        return unit(torch.cat(rows).numpy())[: len(texts)]


class TorchImages:
    """In fp16 on a GPU, and in fp32 on the CPU. Raises RuntimeError if the device gives wrong vectors."""

    def __init__(self, model: Model, device: str, reporter: Reporter) -> None:
        self.device, self._is_pinned = device, device in ("cuda", "xpu")
        # With two lanes, one batch is copied to the GPU while the other is computed.
        self.batch_size, self.lanes, self._dtype = (8, 1, torch.float32) if device == "cpu" else (63, 2, torch.float16)
        self._probes, self._computing = Probes.read(model.converted(reporter)), threading.Lock()
        network = load_network(model.checkpoint())
        network.text_model = None  # frees its memory
        self._network = self._to_device(network.to(self._dtype))
        self._gain, self._offset = (self._to_device(torch.tensor(values)) for values in (model.gain, model.offset))
        if not agree(self.encode(self._probes.pixels), self._probes.image_vectors):
            raise RuntimeError("its vectors differ from the reference")

    def encode(self, pixels: np.ndarray) -> np.ndarray:
        done: list[np.ndarray] = []
        while len(pixels):
            batch = pixels[: self.batch_size]
            try:
                done.append(self._checked(batch))
                pixels = pixels[len(batch) :]
            except RuntimeError as error:  # when MPS runs out of memory, it raises a plain RuntimeError
                if len(batch) == 1 or not (isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)):
                    raise
                self.batch_size = min(self.batch_size, len(batch) // 2)
        return np.concatenate(done)

    def _checked(self, batch: np.ndarray) -> np.ndarray:
        """Adds a probe picture to each batch, to catch a device that goes wrong in the middle of a run."""
        vectors = unit(self._run(batch, self._probes.pixels[:1]))
        if not are_unit(vectors):
            raise RuntimeError("it returned NaN or zeros")
        if not agree(vectors[-1:], self._probes.image_vectors[:1]):
            raise RuntimeError("its vectors differ from the reference")
        return vectors[:-1]

    def _run(self, *parts: np.ndarray) -> np.ndarray:
        staged = torch.empty((sum(map(len, parts)), *parts[0].shape[1:]), dtype=torch.uint8, pin_memory=self._is_pinned)
        np.concatenate(parts, out=staged.numpy())
        with torch.inference_mode():
            pixels = self._to_device(staged)
            with self._computing:
                inputs = (pixels * self._gain + self._offset).permute(0, 3, 1, 2).to(self._dtype)
                vectors = self._network.get_image_features(inputs).pooler_output
            return vectors.float().cpu().numpy()

    def _to_device(self, value: Any) -> Any:
        return value.to(self.device, non_blocking=self._is_pinned)
