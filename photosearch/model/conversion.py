"""A converted model on disk: its files, and the manifest that vouches for them."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import xxhash

from photosearch.model.preprocess import Preprocess

FOLDER = "converted-2"  # a new number whenever the files change
IMAGE_GRAPH = "image.xml"
FAST_IMAGE_GRAPH = "image-fast.xml"  # with most activations in int8 too, one scale a token
TEXT_GRAPH = "text.xml"
TOKEN_TABLE = "tokens.f16"  # one float16 row a token
REFERENCE = "reference.npz"  # the probe pictures, and what transformers makes of the probes in fp32
_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class TokenRules:
    """How a text becomes the token ids that the checkpoint's own tokenizer gives."""

    file: str  # tokenizer.model for sentencepiece, or tokenizer.json
    strip_punctuation: bool
    before: list[int]
    after: list[int]
    length: int
    pad: int | None  # None for a causal tower, which needs no padding


@dataclass(frozen=True)
class Conversion:
    dim: int
    logit_scale: float
    logit_bias: float
    preprocess: Preprocess
    gain: list[float]  # the network's input is pixel * gain + offset, by channel
    offset: list[float]
    tokens: TokenRules | None  # None where only transformers can tokenize for this model

    def seal(self, folder: Path) -> None:
        """Flushes the files in `folder` to the disk, and writes their manifest."""
        files = {}
        for path in folder.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
            files[path.name] = (path.stat().st_size, path.stat().st_mtime_ns, _digest(path))
        body = json.dumps({"conversion": asdict(self), "files": files}).encode()
        (folder / _MANIFEST).write_bytes(body + b"\n" + xxhash.xxh3_64_hexdigest(body).encode())


def read_conversion(folder: Path) -> Conversion | None:
    """None if it is absent or damaged."""
    try:
        body, check = (folder / _MANIFEST).read_bytes().split(b"\n")
        if check.decode() != xxhash.xxh3_64_hexdigest(body):
            return None
        manifest = json.loads(body)
        if not all(_is_intact(folder / name, *facts) for name, facts in manifest["files"].items()):
            return None
    except (OSError, ValueError):
        return None
    fields: dict[str, Any] = manifest["conversion"]
    fields["preprocess"] = Preprocess(**fields["preprocess"])
    fields["tokens"] = fields["tokens"] and TokenRules(**fields["tokens"])
    return Conversion(**fields)


def _is_intact(path: Path, size: int, mtime_ns: int, digest: str) -> bool:
    stat = path.stat()
    if stat.st_size != size or (stat.st_mtime_ns != mtime_ns and _digest(path) != digest):
        return False
    if stat.st_mtime_ns != mtime_ns and os.access(path, os.W_OK):
        os.utime(path, ns=(mtime_ns, mtime_ns))  # it was only copied: spare the next reader the hashing
    return True


def _digest(path: Path) -> str:
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
