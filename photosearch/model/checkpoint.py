"""A transformers checkpoint on disk: where it is, whether it is intact, and its fingerprint."""

import contextlib
import hashlib
import json
import os
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photosearch.errors import ModelError
from photosearch.settings import DEFAULT_MODEL, cache_dir

# A checkpoint needs one file from each of these three lists. If it has several, the first is used.
WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
PROCESSOR = ("preprocessor_config.json", "processor_config.json")
VOCABULARY = ("tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json")
CONFIG = "config.json"


@dataclass(frozen=True)
class Checkpoint:
    name: str  # a Hugging Face name, or an absolute folder
    revision: str | None  # the commit on Hugging Face
    folder: Path

    def files(self) -> list[Path]:
        """The files that define the model, whether they exist or not."""
        files = []
        for names in ((CONFIG,), PROCESSOR, VOCABULARY, WEIGHTS):
            path = next((self.folder / name for name in names if (self.folder / name).exists()), self.folder / names[0])
            files.append(path)
        return files + [self.folder / shard for shard in self.shards(files[-1])]

    def missing(self) -> list[str]:
        return [path.name for path in self.files() if not path.exists()]

    def shards(self, weights: Path) -> list[str]:
        if weights.suffix != ".json":
            return []
        return sorted({Path(shard).name for shard in self._json(weights).get("weight_map", {}).values()})

    def check_family(self) -> None:
        kind = self._json(self.folder / CONFIG).get("model_type")
        if kind == "siglip2":
            raise ModelError(
                f"{self.name} is a NaFlex model, whose input has no fixed size. "
                f"Choose a fixed-resolution one with --model, such as {DEFAULT_MODEL}."
            )
        if kind not in ("clip", "siglip"):
            raise ModelError(
                f"{self.name} is not a CLIP or SigLIP model in transformers' format (its model_type is {kind!r}). "
                f"Choose one with --model, such as {DEFAULT_MODEL}."
            )

    def fingerprint(self) -> str:
        """A hash of the files' content. It is cached, and computed again only when a file's `stat` has changed."""
        files = self.files()
        stats = [(path, (stat := path.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path in files]
        memo = cache_dir() / "fingerprints" / _short_hash(ascii(stats))
        with contextlib.suppress(OSError, ValueError):
            fingerprint, check = memo.read_text(encoding="ascii").split()
            if check == _short_hash(fingerprint):
                return fingerprint
        self.check_family()
        fingerprint = _short_hash(" ".join(self._digest(path) for path in files))
        with contextlib.suppress(OSError):
            memo.parent.mkdir(parents=True, exist_ok=True)
            memo.write_text(f"{fingerprint} {_short_hash(fingerprint)}", encoding="ascii")
        return fingerprint

    def damaged(self, path: Path, how: str) -> ModelError:
        if self.revision is None:
            remedy = "Copy or save the model again."
        else:
            target = path.resolve() if path.is_file() else self.folder.parents[1]
            remedy = f"Delete {target}, then run `photosearch index` while online to download it again."
        return ModelError(f"The model {self.name} is damaged: {how}. {remedy}")

    def _digest(self, path: Path) -> str:
        if _is_cut_off(path):
            raise self.damaged(path, f"{path.name} is cut off")
        digest = sha256(path)
        # In the hub's cache, a large file links to a blob named after its SHA-256. Later links use other hashes.
        blob = path.readlink().name if path.is_symlink() else ""
        if self.revision and re.fullmatch("[0-9a-f]{64}", blob) and blob != digest:
            raise self.damaged(path, f"{path.name} does not match its checksum")
        return digest

    def _json(self, path: Path) -> dict[str, Any]:
        with contextlib.suppress(ValueError):
            if isinstance(content := json.loads(path.read_bytes()), dict):
                return content
        raise self.damaged(path, f"{path.name} is not valid JSON")


def find(name: str, revision: str | None) -> Checkpoint | None:
    """The checkpoint in a folder or in the hub's cache, or None if it has yet to be downloaded. Sends no request."""
    folder = Path(os.path.expanduser(name))
    if name and os.path.isdir(folder) and (folder.is_absolute() or not revision):
        folder = folder.resolve()
        checkpoint = Checkpoint(str(folder), None, folder)
        if (folder / CONFIG).exists():
            checkpoint.check_family()
        if missing := checkpoint.missing():
            raise ModelError(
                f"{folder} is not a complete model: it lacks {', '.join(missing)}. "
                "Save the model, its tokenizer and its image processor there with save_pretrained()."
            )
        return checkpoint
    if os.path.isabs(name) and not os.path.lexists(folder):
        raise ModelError(
            f"The model's folder {folder} is not there. Plug in its drive, or run `photosearch index --model` "
            f"with its new place or with another model, such as {DEFAULT_MODEL}."
        )
    if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name, re.ASCII) or os.path.isfile(folder):
        raise ModelError(
            f"The model {name!r} is neither a folder nor a Hugging Face name. "
            f"Give --model the folder that holds its config.json, or a name such as {DEFAULT_MODEL}."
        )
    repository = in_hub_cache(name)
    try:
        revision = revision or (repository / "refs/main").read_text("ascii").strip()
    except (FileNotFoundError, UnicodeDecodeError):
        return None
    checkpoint = Checkpoint(name, revision, repository / "snapshots" / revision)
    return None if checkpoint.missing() else checkpoint


def in_hub_cache(name: str) -> Path:
    """A repository's folder, by the cache's documented layout. Importing the hub's look-up would slow every rescan."""
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, "models--" + name.replace("/", "--"))


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _is_cut_off(path: Path) -> bool:
    if path.suffix == ".safetensors":
        from safetensors import SafetensorError, safe_open

        try:
            with safe_open(path, "numpy"):
                return False
        except SafetensorError:
            return True
    with path.open("rb") as file:
        return path.suffix == ".bin" and file.read(2) in (b"PK", b"") and not zipfile.is_zipfile(file)
