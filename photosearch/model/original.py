"""The checkpoint as transformers runs it. This defines what every faster path must compute."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers

from photosearch.errors import ModelError
from photosearch.model.checkpoint import Checkpoint
from photosearch.model.reference import unit
from photosearch.model.tokens import tidy


@contextlib.contextmanager
def reading(checkpoint: Checkpoint) -> Iterator[dict[str, Any]]:
    """Gives the options for a quiet, local `from_pretrained`, and names the damage if that fails."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield {"local_files_only": True, "trust_remote_code": False}
    except MemoryError:
        raise
    except ImportError as error:
        needs = " ".join(str(error).split()).partition(". ")[0]
        raise ModelError(f"The model {checkpoint.name} needs another package: {needs}. Install it with pip.") from error
    except Exception as error:  # each file format has its own errors
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise checkpoint.damaged(checkpoint.folder, f"transformers cannot load it ({cause})") from error


def load_network(checkpoint: Checkpoint) -> Any:
    with reading(checkpoint) as options:
        network, report = transformers.AutoModel.from_pretrained(
            checkpoint.folder, dtype=torch.float32, output_loading_info=True, **options
        )
    if missing := sorted(report["missing_keys"]):  # transformers would fill them with random numbers
        raise checkpoint.damaged(checkpoint.folder, f"its weights lack {missing[0]}")
    return network.eval().requires_grad_(False)


class OriginalText:
    """The text tower in torch, in fp32."""

    def __init__(self, checkpoint: Checkpoint, network: Any) -> None:
        with reading(checkpoint) as options:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder, **options)
        self.network, self._lock = network, threading.Lock()
        self.length: int = network.config.text_config.max_position_embeddings
        self.causal: bool = network.config.model_type == "clip"

    def ids(self, text: str) -> list[int]:
        # SigLIP reads its answer at the last position, so it must be padded just as in training.
        padding = False if self.causal else "max_length"
        options = {"max_length": self.length, "truncation": True, "padding_side": "right", "split_special_tokens": True}
        return list(self.tokenizer(tidy(text), padding=padding, **options)["input_ids"])

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        with self._lock:  # a tokenizer keeps its options as state
            ids = [self.ids(text) for text in texts or [""]]
        rows = [self.network.get_text_features(torch.tensor([row])).pooler_output for row in ids]
        return unit(torch.cat(rows).numpy())[: len(texts)]
