"""The first download of a model, into the standard Hugging Face cache."""

from __future__ import annotations

import errno
import logging
import shutil
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import HfFileMetadata, constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers, tqdm

from photosearch.errors import ModelError
from photosearch.model.checkpoint import (
    CONFIG,
    PROCESSOR,
    VOCABULARY,
    WEIGHTS,
    Checkpoint,
    hub_folder,
    in_hub_cache,
    sha256,
)
from photosearch.records import Reporter
from photosearch.settings import DEFAULT_MODEL

_TOKENIZER_EXTRAS = ("merges.txt", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")


def download_checkpoint(name: str, revision: str | None, reporter: Reporter) -> Checkpoint:
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return _Download(name, revision, reporter).run()
    except ModelError:
        raise
    except Exception as error:  # the hub's, its HTTP client's and the system's share no other base
        raise ModelError(f"Cannot download the model {name}: {_explain(error, name)}") from error


def _explain(error: Exception, name: str) -> str:
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set. Unset it for one run, or give --model a folder that holds the model."
    if isinstance(error, errors.GatedRepoError):
        return "it is gated. Accept its terms on its Hugging Face page, and set HF_TOKEN."
    if isinstance(error, errors.HFValidationError) or _is_refusal(error):
        return (
            f"there is no such folder, and {constants.ENDPOINT} has no transformers model of that name. "
            f"Check the spelling (the default is {DEFAULT_MODEL}); for a private model, set HF_TOKEN."
        )
    if isinstance(error, OSError) and error.errno:
        return f"{error.strerror} in {hub_folder(name)}. Make room there, or set HF_HOME to another folder."
    cause = str(error).strip().partition("\n")[0] or type(error).__name__
    return (
        f"{constants.ENDPOINT} cannot be reached ({cause}). Check the network and run the command again; it resumes. "
        "Or set HF_ENDPOINT to a mirror, or give --model a folder that holds the model."
    )


def _is_refusal(error: Exception) -> bool:
    """The hub and its mirrors have three ways to say that they have no such thing."""
    return isinstance(error, errors.HfHubHTTPError) and error.response.status_code in (401, 403, 404)


class _Download:
    def __init__(self, name: str, revision: str | None, reporter: Reporter) -> None:
        self.name, self.revision, self.reporter = name, revision, reporter
        self.blobs = hub_folder(name) / "blobs"
        self.done = self.total = 0

    def run(self) -> Checkpoint:
        get_hf_file_metadata(self._url(CONFIG))  # fails at once with no network, where a download retries for long
        # The small config comes first, so that a model of another kind is refused before its weights are fetched.
        self.revision = self._link(CONFIG).parent.name
        checkpoint = in_hub_cache(self.name, self.revision)
        checkpoint.check_family()
        wanted = {file: found for file in (*VOCABULARY, *_TOKENIZER_EXTRAS, *PROCESSOR) if (found := self._ask(file))}
        weights = next((file for file in WEIGHTS if self._ask(file)), None)
        if not (weights and wanted.keys() & PROCESSOR and wanted.keys() & VOCABULARY):
            raise ModelError(
                f"{self.name} lacks weights, a tokenizer or an image processor in transformers' format. "
                f"Choose another model with --model, such as {DEFAULT_MODEL}."
            )
        # The weights come last, so a checkpoint that has them has the rest.
        for file in checkpoint.shards(self._link(weights)) if weights.endswith(".json") else [weights]:
            wanted[file] = get_hf_file_metadata(self._url(file))
        self._fetch_all({file: found for file, found in wanted.items() if not (checkpoint.folder / file).exists()})
        return checkpoint

    def _fetch_all(self, wanted: dict[str, HfFileMetadata]) -> None:
        self.total = sum(found.size or 0 for found in wanted.values())
        self.reporter.note(
            f"Downloading the model {self.name} ({self.total / 1e6:,.0f} MB) from {constants.ENDPOINT}. "
            "This happens once; nothing else uses the network."
        )
        with FileLock(self.blobs.parent / "photosearch.lock"):
            for file, found in wanted.items():
                blob = self.blobs / Path(found.etag or file).name
                self._fetch(file, blob, found)
                if not self._link(file).is_symlink():  # where there are no links, as on Windows, it was copied
                    blob.unlink(missing_ok=True)

    def _fetch(self, file: str, blob: Path, found: HfFileMetadata) -> None:
        """Puts a file where `hf_hub_download` finds it: that function itself starts afresh after an interruption."""
        size = found.size or 0
        if blob.exists():
            self._advance(size)
            return
        part = blob.with_name(blob.name + ".incomplete")
        with part.open("ab") as stream:
            if (have := stream.tell()) > size:
                have = stream.seek(stream.truncate(0))
            if shutil.disk_usage(self.blobs).free < size - have:
                raise OSError(errno.ENOSPC, f"{(size - have) / 1e6:,.0f} MB of free space are needed")
            self._advance(have)
            http_get(
                self._url(file),
                stream,
                resume_size=have,
                expected_size=found.size,
                headers={**build_hf_headers(), "Accept-Encoding": "identity"},
                tqdm_class=partial(_Progress, advance=self._advance),  # type: ignore[arg-type]
            )
        if len(blob.name) == 64 and sha256(part) != blob.name:
            part.unlink()
            raise ModelError(f"{file} of {self.name} arrived damaged. Run the command again to download it afresh.")
        part.replace(blob)

    def _advance(self, count: int) -> None:
        self.done += count
        self.reporter.progress("Downloading", self.done, self.total, unit="bytes")

    def _url(self, file: str) -> str:
        return hf_hub_url(self.name, file, revision=self.revision)

    def _ask(self, file: str) -> HfFileMetadata | None:
        try:
            return get_hf_file_metadata(self._url(file))
        except errors.HfHubHTTPError as error:
            if _is_refusal(error):
                return None
            raise

    def _link(self, file: str) -> Path:
        silent = partial(_Progress, advance=lambda count: None)
        try:
            return Path(hf_hub_download(self.name, file, revision=self.revision, tqdm_class=silent))  # type: ignore[call-overload]
        except errors.LocalEntryNotFoundError as error:
            raise error.__cause__ or error from None


class _Progress(tqdm):
    """Stands in for the hub's progress bar."""

    def __init__(self, advance: Any, **options: Any) -> None:
        super().__init__(disable=True)
        self.update = advance
