"""The program that converts a checkpoint, so that it can run without torch and transformers. `store` starts it."""

import contextlib
import errno
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import openvino
import transformers
from filelock import FileLock
from PIL import Image

from photosearch.errors import ModelError
from photosearch.model import graphs, store
from photosearch.model.checkpoint import Checkpoint
from photosearch.model.int8_layers import measuring_spreads
from photosearch.model.preprocess import Preprocess
from photosearch.model.tokenizer import Tokenizer, TokenRules
from photosearch.model.torch_encoders import TorchText, load_network, load_part
from photosearch.model.vectors import PROBE_STRIP, PROBE_TEXTS, Probes, are_unit, unit

_FLAT_COLOURS = ((255, 255, 255), (20, 20, 24), (60, 120, 220), (240, 200, 60))
_AWKWARD_TEXTS = (
    *PROBE_TEXTS, "", "it's 12:30 - hot-dog & fries?!", "crème brûlée à l’école", "Straße İstanbul ﬁsh",
    "кошка на диване", "東京タワー 강아지", "قطة कुत्ता แมว", "🎂 🐕",
    "IMG_2041.jpg 2019", "a very long sentence " * 40,
)  # fmt: skip


def convert(checkpoint: Checkpoint, target: Path) -> None:
    """The folder `target` appears complete or not at all."""
    draft = target.with_name("converting")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # The lock is taken here and not in the parent process, which may be killed while this one runs on.
        with FileLock(target.with_name("convert.lock")):
            if store.read_conversion(target):
                return
            for stale in (draft, *target.parent.glob("converted-*")):
                shutil.rmtree(stale, ignore_errors=True)
            draft.mkdir()
            try:
                store.write_manifest(draft, _write_files(checkpoint, draft))
                draft.rename(target)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise ModelError(
            f"Cannot write the prepared model to {target.parent}: {error.strerror or error}. "
            "Free some space there, or set PHOTOSEARCH_CACHE to another folder."
        ) from error


def _write_files(checkpoint: Checkpoint, folder: Path) -> store.Conversion:
    network = load_network(checkpoint)
    # OpenVINO does not report a failed write, so check for room first. A weight takes up to two bytes.
    needed = 2 * network.num_parameters() + 20_000_000
    if shutil.disk_usage(folder).free < needed:
        raise OSError(errno.ENOSPC, f"{needed / 1e6:,.0f} MB of free space are needed")

    processor = load_part(transformers.AutoImageProcessor, checkpoint, backend="pil")
    preprocess = _preprocess(processor, network.config.vision_config.image_size)
    gain, offset = _normalisation(processor)
    pictures = [Image.fromarray(part) for part in np.hsplit(np.asarray(Image.open(PROBE_STRIP).convert("RGB")), 4)]
    inputs = processor(pictures, return_tensors="pt")["pixel_values"]
    # Our own resizing must give the pixels that the checkpoint's image processor gives.
    pixels = np.stack([preprocess.fit(picture) for picture in pictures]) if preprocess else np.empty(0)
    expected = (inputs.permute(0, 2, 3, 1).numpy() - offset) / gain
    if not (preprocess and pixels.shape == expected.shape and np.abs(pixels - expected).mean() < 0.5):
        raise ModelError(
            f"The image processor of {checkpoint.name} does more than resize and crop to the model's square input. "
            "Correct its preprocessor_config.json, or choose another model with --model."
        )

    text, tokens = TorchText(checkpoint, network), None
    with measuring_spreads(network) as spreads:
        image_vectors = unit(network.get_image_features(inputs).pooler_output.numpy())
        probes = Probes(pixels, image_vectors, text.encode(PROBE_TEXTS))
        # The flat areas of screenshots and documents excite other channels than photos do.
        flat, colours = inputs.clone(), inputs.new_tensor(np.array(_FLAT_COLOURS) * gain + offset)
        flat[..., flat.shape[-1] // 2 :] = colours[:, :, None, None]
        network.get_image_features(flat)
    if not (are_unit(probes.image_vectors) and are_unit(probes.text_vectors)):
        raise checkpoint.damaged(checkpoint.folder, "its weights give NaN or zeros")
    probes.write(folder)

    with _or_leave_to_torch():
        _save(graphs.image_graph(network, gain, offset, {}), folder / store.IMAGE_GRAPH)
        _save(graphs.image_graph(network, gain, offset, spreads), folder / store.FAST_IMAGE_GRAPH)
    with _or_leave_to_torch():
        _save(graphs.text_graph(network, {}), folder / store.TEXT_GRAPH)
        with (folder / store.TOKEN_TABLE).open("wb") as file:
            file.writelines(rows.half().numpy().tobytes() for rows in graphs.token_table(network).split(8192))
        tokens = _token_rules(checkpoint, text, folder)
        if not text.causal:  # CLIP needs no padding, so its few tokens are quicker than a graph of a fixed length
            _save(graphs.text_graph(network, spreads), folder / store.FAST_TEXT_GRAPH)
    dim, scale = probes.image_vectors.shape[1], network.logit_scale.exp().item()
    bias = float(getattr(network, "logit_bias", 0))
    return store.Conversion(dim, scale, bias, preprocess, gain.tolist(), offset.tolist(), tokens)


@contextlib.contextmanager
def _or_leave_to_torch() -> Iterator[None]:
    """`graphs` reads transformers' inner modules, which any release may change. Without a graph, torch is used."""
    try:
        yield
    except (OSError, MemoryError):  # these may pass, so they must not leave a slow conversion in the cache for good
        raise
    except Exception:
        return


def _preprocess(processor: Any, size: int) -> Preprocess | None:
    shorter = processor.size.get("shortest_edge")
    resized = shorter or processor.size.get("height") or 0
    return Preprocess(size, resized, not shorter, int(processor.resample)) if resized >= size else None


def _normalisation(processor: Any) -> tuple[np.ndarray, np.ndarray]:
    """The gain and offset of each channel."""
    mean, std = (processor.image_mean, processor.image_std) if processor.do_normalize else (0, 1)
    scale = np.ones(3) / np.asarray(std)
    return scale * (processor.rescale_factor if processor.do_rescale else 1), -scale * np.asarray(mean)


def _save(graph: openvino.Model, path: Path) -> None:
    try:
        openvino.save_model(graph, path, compress_to_fp16=False)
        openvino.Core().read_model(path)
    except RuntimeError as error:
        raise OSError(errno.ENOSPC, f"{path.name} could not be written in full") from error


def _token_rules(checkpoint: Checkpoint, text: TorchText, folder: Path) -> TokenRules | None:
    """Saves the tokenizer that loads fastest among those that give the same ids as transformers', if there is one."""
    expected = [text.ids(sample) for sample in _AWKWARD_TEXTS]
    *before, end = text.tokenizer("")["input_ids"]
    pad = None if text.causal else text.tokenizer.pad_token_id
    candidates = [("tokenizer.model", path.read_bytes) for path in sorted(checkpoint.folder.glob("*.model"))]
    if backend := getattr(text.tokenizer, "backend_tokenizer", None):
        candidates.append(("tokenizer.json", lambda: backend.to_str().encode()))
    for file, content in candidates:
        (folder / file).write_bytes(content())
        for strip_punctuation in (False, True):  # SigLIP 1 strips it
            rules = TokenRules(file, strip_punctuation, before, [end], text.length, pad)
            with contextlib.suppress(RuntimeError):  # a `.model` file that is not sentencepiece's
                if list(map(Tokenizer(folder, rules).ids, _AWKWARD_TEXTS)) == expected:
                    return rules
        (folder / file).unlink()
    return None


if __name__ == "__main__":
    name, revision, source, target = sys.argv[1:]
    try:
        convert(Checkpoint(name, revision or None, Path(source)), Path(target))
    except ModelError as error:
        print(error)  # the parent process raises it again
