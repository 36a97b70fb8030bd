"""Finds a model, and has it downloaded and converted where needed. Light to import."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from photosearch.errors import ModelError
from photosearch.model.conversion import FOLDER, Conversion, read_conversion
from photosearch.model.preprocess import Preprocess
from photosearch.records import SILENT, Reporter
from photosearch.settings import cache_dir

if TYPE_CHECKING:
    from photosearch.model.checkpoint import Checkpoint


@dataclass(frozen=True)
class Model:
    name: str  # a hub id, or an absolute folder
    revision: str | None  # the hub commit
    fingerprint: str  # of the weights and the preprocessing, by content
    dim: int
    logit_scale: float  # already exponentiated
    logit_bias: float
    preprocess: Preprocess
    folder: Path  # in the cache; anything derived from this model may be kept here


def load_model(
    name: str,
    *,
    revision: str | None = None,
    fingerprint: str | None = None,
    download: bool = False,
    reporter: Reporter = SILENT,
) -> Model:
    """The model, ready to be opened. With a `fingerprint`, it is that very model or a ModelError."""
    conversion = read_conversion(_folder(fingerprint) / FOLDER) if fingerprint else None
    if not (fingerprint and conversion):
        checkpoint, fingerprint = locate(name, revision, fingerprint, download, reporter)
        name, revision = checkpoint.name, checkpoint.revision
        target = _folder(fingerprint) / FOLDER
        conversion = read_conversion(target) or _convert(checkpoint, target, reporter)
    facts = conversion.dim, conversion.logit_scale, conversion.logit_bias, conversion.preprocess
    return Model(name, revision, fingerprint, *facts, _folder(fingerprint))


def converted(model: Model, reporter: Reporter) -> Conversion:
    """The model's conversion, made again if the cache has lost it."""
    if conversion := read_conversion(model.folder / FOLDER):
        return conversion
    checkpoint, _ = locate(model.name, model.revision, model.fingerprint)
    return _convert(checkpoint, model.folder / FOLDER, reporter)


def locate(
    name: str, revision: str | None, fingerprint: str | None, download: bool = False, reporter: Reporter = SILENT
) -> tuple[Checkpoint, str]:
    """The original checkpoint and its fingerprint."""
    from photosearch.model.checkpoint import find

    try:
        checkpoint = find(name, revision)
        if not checkpoint and not download:
            raise ModelError(f"The model {name} is not on this computer. Run `photosearch index` to download it.")
        if not checkpoint:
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


def _folder(fingerprint: str) -> Path:
    return cache_dir().absolute() / "models" / fingerprint


def _convert(checkpoint: Checkpoint, target: Path, reporter: Reporter) -> Conversion:
    """Runs in a process of its own, so that the caller never imports torch and gets the memory back."""
    import subprocess

    reporter.note(f"Preparing the model {checkpoint.name} for this computer. This happens once, in about a minute.")
    arguments = [checkpoint.name, checkpoint.revision or "", str(checkpoint.folder), str(target)]
    child = subprocess.run(
        [sys.executable, "-P", "-m", "photosearch.model.convert", *arguments],
        env={**os.environ, "HF_HUB_OFFLINE": "1", "PYTHONIOENCODING": "utf-8:replace"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if conversion := read_conversion(target):
        return conversion
    cause = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
    raise ModelError(
        child.stdout.strip().rpartition("\n")[2]
        or f"Preparing the model {checkpoint.name} stopped ({cause}). "
        f"Free some memory, and some space in {cache_dir()}, then run the command again."
    )
