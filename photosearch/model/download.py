"""Has huggingface_hub download the files that a model needs, into the standard Hugging Face cache."""

import errno
import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import HfFileMetadata, constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url
from tqdm import tqdm

from photosearch.errors import ModelError
from photosearch.model.checkpoint import CONFIG, PROCESSOR, VOCABULARY, WEIGHTS, Checkpoint, sha256
from photosearch.model.face_files import FaceFile
from photosearch.records import Reporter
from photosearch.settings import DEFAULT_MODEL

_TOKENIZER_EXTRAS = ("merges.txt", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
_LONGEST_WAIT = 86_400  # seconds


def download_checkpoint(name: str, revision: str | None, reporter: Reporter) -> Checkpoint:
    unknown = (
        f"there is no such folder, and {constants.ENDPOINT} has no transformers model of that name. "
        f"Check the spelling (the default is {DEFAULT_MODEL}); for a private model, set HF_TOKEN."
    )
    with _explained(f"the model {name}", unknown):
        return _download(name, revision, reporter)


def download_face_files(files: Sequence[FaceFile], reporter: Reporter) -> None:
    total, names = sum(file.size for file in files), " and ".join(file.repository for file in files)
    reporter.note(f"Downloading {names} ({total / 1e6:,.1f} MB) from {constants.ENDPOINT}. This happens once.")
    for file in files:
        unknown = f"{constants.ENDPOINT} does not give it out. Get {file.name} elsewhere, and give --model its folder."
        with _explained(f"the face model {file.repository}", unknown):
            _head(file.repository, file.revision, file.name)  # fails at once offline
            for _ in range(2):  # the first may be a damaged file in the hub's cache
                if file.is_at(path := _fetch(file.repository, file.revision, file.name)):
                    break
                path.resolve().unlink()
            else:
                raise ModelError(f"{file.name} arrived damaged. Run the command again, or give --model its folder.")


@contextmanager
def _explained(what: str, unknown: str) -> Iterator[None]:
    """`unknown` is what to say if the hub does not have it."""
    logger = logging.getLogger("huggingface_hub")
    level, wait = logger.level, constants.HF_HUB_ETAG_TIMEOUT
    logger.setLevel(logging.ERROR)  # its warnings about retries would garble our progress line
    # Mirrors tell their users to set a timeout of decades, which is more than the system can wait on a socket.
    constants.HF_HUB_ETAG_TIMEOUT = min(wait, _LONGEST_WAIT)
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # the errors of the hub, its HTTP client and the system have no other common base
        raise ModelError(f"Cannot download {what}: {_explain(error, unknown)}") from error
    finally:
        logger.setLevel(level)
        constants.HF_HUB_ETAG_TIMEOUT = wait


def _download(name: str, revision: str | None, reporter: Reporter) -> Checkpoint:
    _head(name, revision, CONFIG)  # fails at once offline; a download would retry
    # The small config comes first, so that a model of another kind is refused before its weights are fetched.
    folder = _fetch(name, revision, CONFIG).parent
    checkpoint = Checkpoint(name, folder.name, folder)  # the folder is named after the commit, which pins the rest
    checkpoint.check_family()
    files = {file: found for file in (*VOCABULARY, *_TOKENIZER_EXTRAS, *PROCESSOR) if (found := _ask(checkpoint, file))}
    weights = next((file for file in WEIGHTS if _ask(checkpoint, file)), None)
    if not (weights and files.keys() & PROCESSOR and files.keys() & VOCABULARY):
        raise ModelError(
            f"{name} lacks weights, a tokenizer or an image processor in transformers' format. "
            f"Choose another model with --model, such as {DEFAULT_MODEL}."
        )
    # The weights come last, so that an interrupted download never looks complete.
    for file in checkpoint.shards(_fetch(name, folder.name, weights)) if weights.endswith(".json") else [weights]:
        files[file] = _head(name, folder.name, file)
    sizes = {file: found.size or 0 for file, found in files.items() if not (folder / file).exists()}
    done, total = 0, sum(sizes.values())
    if shutil.disk_usage(folder).free < total:
        raise OSError(errno.ENOSPC, f"{total / 1e6:,.0f} MB of free space are needed")
    reporter.note(
        f"Downloading the model {name} ({total / 1e6:,.0f} MB) from {constants.ENDPOINT}. "
        "This happens once; nothing uses the network unless you ask for a model."
    )

    def report(count: int) -> None:
        reporter.progress("Downloading", min(done + count, total), total, unit="bytes")

    for file, size in sizes.items():
        path, etag = _fetch(name, folder.name, file, report), files[file].etag or ""
        if len(etag) == 64 and sha256(path) != etag:  # a large file's ETag is its SHA-256, which the hub does not check
            path.resolve().unlink()
            raise ModelError(f"{file} of {name} arrived damaged. Run the command again to download it afresh.")
        report(size)
        done += size
    return checkpoint


def _fetch(name: str, revision: str | None, file: str, report: Callable[[int], None] = lambda count: None) -> Path:
    bars: list[tqdm] = []

    class HiddenBar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(disable=True)
            bars.append(self)

        def update(self, n: int = 1) -> None:
            self.n += n
            report(max(bar.n for bar in bars))  # a Xet download has two bars: bytes received, and bytes written

    try:
        return Path(hf_hub_download(name, file, revision=revision, tqdm_class=HiddenBar))
    except errors.LocalEntryNotFoundError as error:  # it only wraps the reason why the hub could not be asked
        raise error.__cause__ or error from None


def _head(name: str, revision: str | None, file: str) -> HfFileMetadata:
    return get_hf_file_metadata(hf_hub_url(name, file, revision=revision), timeout=constants.HF_HUB_ETAG_TIMEOUT)


def _ask(checkpoint: Checkpoint, file: str) -> HfFileMetadata | None:
    try:
        return _head(checkpoint.name, checkpoint.revision, file)
    except errors.HfHubHTTPError as error:
        if _is_not_found(error):
            return None
        raise


def _is_not_found(error: Exception) -> bool:
    """The hub and its mirrors answer a request for something absent with any of these codes."""
    return isinstance(error, errors.HfHubHTTPError) and error.response.status_code in (401, 403, 404)


def _explain(error: Exception, unknown: str) -> str:
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set. Unset it for one run, or give --model a folder that holds the model."
    if isinstance(error, errors.GatedRepoError):
        return "it is gated. Accept its terms on its Hugging Face page, and set HF_TOKEN."
    if isinstance(error, errors.HFValidationError) or _is_not_found(error):
        return unknown
    if isinstance(error, OSError) and error.errno:
        return f"{error.strerror} in {constants.HF_HUB_CACHE}. Make room there, or set HF_HOME to another folder."
    cause = str(error).strip().partition("\n")[0] or type(error).__name__
    return (
        f"{constants.ENDPOINT} cannot be reached ({cause}). Check the network and run the command again. "
        "Or set HF_ENDPOINT to a mirror, or give --model a folder that holds the model."
    )
