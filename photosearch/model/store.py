"""The cache of converted models. Finds a model, and has it downloaded and converted if need be. Light to import."""

from __future__ import annotations

import json
import os
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import xxhash

from photosearch.errors import ModelError
from photosearch.model.preprocess import Preprocess
from photosearch.model.tokenizer import TokenRules
from photosearch.records import SILENT, Reporter
from photosearch.settings import cache_dir

if TYPE_CHECKING:
    from photosearch.model.checkpoint import Checkpoint

CONVERTED = "converted-3"  # the subfolder with the files below; give it a new number when their content changes
_EARLIER = "converted-2"  # slower, but it serves if the checkpoint is gone
IMAGE_GRAPH = "image.xml"
FAST_IMAGE_GRAPH = "image-fast.xml"
TEXT_GRAPH = "text.xml"
FAST_TEXT_GRAPH = "text-fast.xml"
TOKEN_TABLE = "tokens.f16"  # the token embeddings, as rows of float16
_MANIFEST = "manifest.json"  # the `Conversion` and each file's size, mtime and hash; then a checksum of that line


@dataclass(frozen=True)
class Conversion:
    """What the converter found out about a checkpoint."""

    dim: int
    logit_scale: float  # already exponentiated
    logit_bias: float
    preprocess: Preprocess
    gain: list[float]  # the network's input is pixel * gain + offset, for each channel
    offset: list[float]
    tokens: TokenRules | None  # None if only transformers can handle text for this model


@dataclass(frozen=True)
class Model(Conversion):
    name: str  # a Hugging Face name, or an absolute folder
    revision: str | None  # the commit on Hugging Face
    fingerprint: str  # a hash of the weights and the preprocessing
    folder: Path  # in the cache; anything derived from this model may be kept here

    def checkpoint(self) -> Checkpoint:
        return _locate(self.name, self.revision, self.fingerprint)[0]

    def converted(self, reporter: Reporter = SILENT) -> Path:
        """The folder of converted files, which are made again if the cache has lost them."""
        if kept := _kept(self.folder, self.name, self.revision):
            return kept[0]
        _convert(self.checkpoint(), self.folder / CONVERTED, reporter)
        return self.folder / CONVERTED


def load_model(
    name: str,
    *,
    revision: str | None = None,
    fingerprint: str | None = None,
    download: bool = False,
    reporter: Reporter = SILENT,
) -> Model:
    """The model, converted. If a `fingerprint` is given, a model with another one is a ModelError."""
    models = cache_dir().absolute() / "models"
    if fingerprint and (kept := _kept(models / fingerprint, name, revision)):
        conversion = kept[1]
    else:
        checkpoint, fingerprint = _locate(name, revision, fingerprint, download, reporter)
        name, revision, target = checkpoint.name, checkpoint.revision, models / fingerprint / CONVERTED
        conversion = read_conversion(target) or _convert(checkpoint, target, reporter)
    return Model(**vars(conversion), name=name, revision=revision, fingerprint=fingerprint, folder=models / fingerprint)


def _kept(folder: Path, name: str, revision: str | None) -> tuple[Path, Conversion] | None:
    """The conversion in the cache, unless it is an earlier one that can be replaced without a download."""
    if conversion := read_conversion(folder / CONVERTED):
        return folder / CONVERTED, conversion
    if conversion := read_conversion(folder / _EARLIER):
        try:
            _locate(name, revision, folder.name)
        except ModelError:
            return folder / _EARLIER, conversion
    return None


def _locate(
    name: str, revision: str | None, fingerprint: str | None, download: bool = False, reporter: Reporter = SILENT
) -> tuple[Checkpoint, str]:
    """The checkpoint and its fingerprint."""
    from photosearch.model.checkpoint import find

    try:
        if not (checkpoint := find(name, revision)):
            if not download:
                raise ModelError(f"The model {name} is not on this computer. Run `photosearch index` to download it.")
            from photosearch.model.download import download_checkpoint

            checkpoint = download_checkpoint(name, revision, reporter)
        found = checkpoint.fingerprint()
    except OSError as error:
        raise ModelError(f"Cannot read the model {name}: {error}. Check its permissions and its drive.") from error
    if fingerprint not in (None, found):
        raise ModelError(
            f"The model {name} has changed since the photos were indexed. Run `photosearch index` to embed them again."
        )
    return checkpoint, found


def _convert(checkpoint: Checkpoint, target: Path, reporter: Reporter) -> Conversion:
    """Runs the converter in a process of its own, so that the caller never imports torch and gets the memory back."""
    import subprocess

    reporter.note(f"Preparing the model {checkpoint.name} for this computer. This happens once.")
    arguments = [checkpoint.name, checkpoint.revision or "", str(checkpoint.folder), str(target)]
    command = [sys.executable, "-P", "-m", "photosearch.model.converter", *arguments]
    env = os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONIOENCODING": "utf-8:replace"}
    child = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if conversion := read_conversion(target):
        return conversion
    message, crash = (out.decode(errors="replace").strip().rpartition("\n")[2] for out in (child.stdout, child.stderr))
    raise ModelError(
        message
        or f"Preparing the model {checkpoint.name} stopped ({crash or f'exit status {child.returncode}'}). "
        f"Free some memory, and some space in {cache_dir()}, then run the command again."
    )


def write_manifest(folder: Path, conversion: Conversion) -> None:
    """Flushes the files in `folder` to the disk first, so that after a power cut the manifest is still true."""
    files = {}
    for path in folder.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
        files[path.name] = (path.stat().st_size, path.stat().st_mtime_ns, _digest(path))
    body = json.dumps({"conversion": asdict(conversion), "files": files}).encode()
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
    fields = manifest["conversion"]
    fields["preprocess"] = Preprocess(**fields["preprocess"])
    fields["tokens"] = fields["tokens"] and TokenRules(**fields["tokens"])
    return Conversion(**fields)


def _is_intact(path: Path, size: int, mtime_ns: int, digest: str) -> bool:
    stat = path.stat()
    if stat.st_size != size or (stat.st_mtime_ns != mtime_ns and _digest(path) != digest):
        return False
    if stat.st_mtime_ns != mtime_ns and os.access(path, os.W_OK):
        os.utime(path, ns=(mtime_ns, mtime_ns))  # it was only copied; with its old mtime it need not be hashed again
    return True


def _digest(path: Path) -> str:
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
