"""Writes all that the encoders need to run a checkpoint without torch and transformers."""

from __future__ import annotations

import contextlib
import errno
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import openvino
import torch
from PIL import Image
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from photosearch.errors import ModelError
from photosearch.model import graphs
from photosearch.model.checkpoint import Checkpoint
from photosearch.model.conversion import FAST_IMAGE_GRAPH, IMAGE_GRAPH, TEXT_GRAPH, TOKEN_TABLE, Conversion, TokenRules
from photosearch.model.original import OriginalText, load_network, reading
from photosearch.model.preprocess import Preprocess
from photosearch.model.reference import PROBE_STRIP, PROBE_TEXTS, Reference, unit
from photosearch.model.tokens import Tokenizer

_AWKWARD_TEXTS = (
    *PROBE_TEXTS, "", "it's 12:30 - hot-dog & fries?!", "crème brûlée à l’école", "Straße İstanbul ﬁsh",
    "кошка на диване", "東京タワー 강아지", "قطة कुत्ता แมว", "🎂 🐕",
    "IMG_2041.jpg 2019", "a very long sentence " * 40,
)  # fmt: skip


def export(checkpoint: Checkpoint, folder: Path) -> Conversion:
    network = load_network(checkpoint)
    table = network.text_model.embeddings.token_embedding.weight
    # OpenVINO does not report a failed write, so make sure of the room first.
    stored = [*network.parameters(), *network.vision_model.parameters(), table]  # a byte each; these two, twice
    needed = int(1.1 * sum(weight.numel() for weight in stored)) + 20_000_000
    if shutil.disk_usage(folder).free < needed:
        raise OSError(errno.ENOSPC, f"{needed / 1e6:,.0f} MB of free space are needed")

    with reading(checkpoint) as options:
        processor = AutoImageProcessor.from_pretrained(checkpoint.folder, backend="pil", **options)
    preprocess = _preprocess(processor, network.config.vision_config.image_size)
    gain, offset = _normalisation(processor)
    pictures = _probe_pictures()
    inputs = processor(pictures, return_tensors="pt")["pixel_values"]
    pixels = np.stack([preprocess.fit(picture) for picture in pictures]) if preprocess else None
    if preprocess is None or pixels is None or not _same(pixels, inputs.permute(0, 2, 3, 1).numpy(), gain, offset):
        raise ModelError(
            f"The image processor of {checkpoint.name} does more than resize and crop to the model's square input. "
            "Mend its preprocessor_config.json, or choose another model with --model."
        )

    text = OriginalText(checkpoint, network)
    spreads = _watch_spreads(network.vision_model.encoder)
    image_vectors = unit(network.get_image_features(inputs).pooler_output.numpy())
    reference = Reference(pixels, image_vectors, text.encode(PROBE_TEXTS))
    if not (np.isfinite(image_vectors).all() and np.isfinite(reference.text_vectors).all()):
        raise checkpoint.damaged(checkpoint.folder, "its weights give NaN")
    reference.write(folder)

    with contextlib.suppress(graphs.UnknownLayerError):  # with no graph, torch serves
        _save(graphs.image_graph(network, gain, offset, {}), folder / IMAGE_GRAPH)
        _save(graphs.image_graph(network, gain, offset, spreads), folder / FAST_IMAGE_GRAPH)
        _save(graphs.text_graph(network), folder / TEXT_GRAPH)
    with (folder / TOKEN_TABLE).open("wb") as file:
        for rows in table.split(8192):
            file.write(rows.to(torch.float16).numpy().tobytes())
    return Conversion(
        dim=image_vectors.shape[1],
        logit_scale=network.logit_scale.exp().item(),
        logit_bias=float(getattr(network, "logit_bias", 0)),
        preprocess=preprocess,
        gain=gain.tolist(),
        offset=offset.tolist(),
        tokens=_token_rules(checkpoint, text, folder),
    )


def _probe_pictures() -> list[Image.Image]:
    strip = Image.open(PROBE_STRIP).convert("RGB")
    width = strip.width // 4
    return [strip.crop((left, 0, left + width, strip.height)) for left in range(0, strip.width, width)]


def _watch_spreads(encoder: Any) -> graphs.Spreads:
    """Filled by the next pass through `encoder`."""
    spreads = {}

    def record(linear: Any, inputs: tuple[torch.Tensor]) -> None:
        tokens = inputs[0].flatten(0, 1)
        spreads[linear] = (tokens / tokens.abs().amax(1, keepdim=True)).pow(4).nanmean(0).pow(0.25).numpy()

    for module in encoder.modules():
        if isinstance(module, torch.nn.Linear):
            module.register_forward_pre_hook(record)
    return spreads


def _preprocess(processor: Any, size: int) -> Preprocess | None:
    shorter = processor.size.get("shortest_edge")
    resized = shorter or processor.size.get("height") or 0
    return Preprocess(size, resized, not shorter, int(processor.resample)) if resized >= size else None


def _normalisation(processor: Any) -> tuple[np.ndarray, np.ndarray]:
    mean, std = (processor.image_mean, processor.image_std) if processor.do_normalize else (0, 1)
    scale = np.ones(3) / np.asarray(std)
    return scale * (processor.rescale_factor if processor.do_rescale else 1), -scale * np.asarray(mean)


def _same(pixels: np.ndarray, inputs: np.ndarray, gain: np.ndarray, offset: np.ndarray) -> bool:
    return pixels.shape == inputs.shape and np.abs((inputs - offset) / gain - pixels).mean() < 0.5


def _save(graph: openvino.Model, path: Path) -> None:
    try:
        openvino.save_model(graph, path, compress_to_fp16=False)
        openvino.Core().read_model(path)
    except RuntimeError as error:
        raise OSError(errno.ENOSPC, f"{path.name} could not be written in full") from error


def _token_rules(checkpoint: Checkpoint, text: OriginalText, folder: Path) -> TokenRules | None:
    """The quickest tokenizer to load among those that agree with transformers'."""
    expected = [text.ids(sample) for sample in _AWKWARD_TEXTS]
    frame = list(text.tokenizer("")["input_ids"])
    before, after = frame[:-1], frame[-1:]
    pad = None if text.causal else text.tokenizer.pad_token_id
    candidates = [("tokenizer.model", path.read_bytes) for path in sorted(checkpoint.folder.glob("*.model"))]
    if backend := getattr(text.tokenizer, "backend_tokenizer", None):
        candidates.append(("tokenizer.json", lambda: backend.to_str().encode()))
    for file, content in candidates:
        (folder / file).write_bytes(content())
        for strip_punctuation in (False, True):  # SigLIP 1 strips it
            rules = TokenRules(file, strip_punctuation, before, after, text.length, pad)
            with contextlib.suppress(RuntimeError):  # not a sentencepiece file after all
                if list(map(Tokenizer(folder, rules).ids, _AWKWARD_TEXTS)) == expected:
                    return rules
        (folder / file).unlink()
    return None
