"""The limits on what is decoded: the sizes in the user's settings, and the memory that a worker has been granted."""

from photosearch.errors import MediaError
from photosearch.settings import Settings

_granted: float = float("inf")  # bytes for the job that this process is doing


class NeedsMemory(BaseException):
    """Asks for the job to be run again with so many bytes. It is no Exception, so that no decoder swallows it."""


def grant_memory(size: int) -> None:
    global _granted
    _granted = size


def reserve_memory(size: int) -> None:
    """Call it with an estimate, in bytes, before a step that needs much memory."""
    if size > _granted:
        raise NeedsMemory(size)


def check_file_size(size: int, settings: Settings) -> None:
    if size > settings.max_file_mb << 20:
        raise MediaError(f"the file is over the limit of {settings.max_file_mb} MB; raise max_file_mb in config.toml")
    reserve_memory(size)


def check_size(size: tuple[int, int], settings: Settings) -> None:
    if size[0] * size[1] > settings.max_megapixels * 1_000_000:
        raise MediaError(
            f"{size[0]} x {size[1]} pixels is over the limit of {settings.max_megapixels} megapixels; "
            "raise max_megapixels in config.toml to read it"
        )
