"""Find any photo on your own computer by describing it."""

from typing import TYPE_CHECKING, Any

from photosearch import telemetry
from photosearch.errors import PhotosearchError

if TYPE_CHECKING:
    from photosearch.library import Library

__all__ = ["Library", "PhotosearchError"]
__version__ = "0.4.0"

telemetry.switch_off()


def __getattr__(name: str) -> Any:
    if name == "Library":
        from photosearch.library import Library

        return Library
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
