"""Where a library lives, and its `config.toml`."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import platformdirs

from photosearch.errors import PhotosearchError

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
DEVICES = ("auto", "cpu", "cuda", "xpu", "mps")
GRAPHICS = ("auto", "kitty", "sixel", "blocks")
# The libraries of iPhoto and Aperture, and their folders of previews, thumbnails and cut-out faces.
_OLD_BUNDLES = ("*.*photolibrary", "*.aplibrary", "*.migratedaplibrary", "iPhoto Library")
_PREVIEW_FOLDERS = ("Previews", "Thumbnails", "Data", "Data.noindex", "Database", "resources", "iPod Photo Cache")
DEFAULT_IGNORE = (
    ".*", "@eaDir", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "$RECYCLE.BIN", "__MACOSX",
    "System Volume Information", "lost+found", "*.lrdata", "node_modules", "iCloud*/Recently Deleted",
    *(f"{bundle}/{name}" for bundle in _OLD_BUNDLES for name in _PREVIEW_FOLDERS),
)  # fmt: skip
_CHOICES = {"device": DEVICES, "graphics": GRAPHICS}


@dataclass(frozen=True)
class Settings:
    """The keys of `config.toml`, with their defaults."""

    model: str = ""  # empty: the one that the library remembers, at first the default
    device: str = "auto"
    ignore: tuple[str, ...] = ()
    default_ignore: tuple[str, ...] = DEFAULT_IGNORE
    ocr: bool = True
    max_megapixels: int = 500
    max_file_mb: int = 2048  # of a still; a video is never read whole
    decode_seconds: int = 120
    poll_minutes: int = 60
    graphics: str = "auto"


def default_home() -> Path:
    return Path(os.environ.get("PHOTOSEARCH_HOME") or platformdirs.user_data_dir("photosearch", appauthor=False))


def cache_dir() -> Path:
    """Converted models and other things that all libraries share. It can be deleted at any moment."""
    return Path(os.environ.get("PHOTOSEARCH_CACHE") or platformdirs.user_cache_dir("photosearch", appauthor=False))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file that the user may have typed."""
    import tomllib

    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise PhotosearchError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise PhotosearchError(
            f"{path}: {error}. Mend that line; text goes in quotes, and a Windows path in 'single quotes'."
        ) from None


def load_settings(home: Path) -> Settings:
    path = home / "config.toml"
    if not path.exists():
        return Settings()
    return Settings(**{key: _checked(path, key, value) for key, value in read_toml(path).items()})


def _checked(path: Path, key: str, value: Any) -> Any:
    defaults = {field.name: field.default for field in fields(Settings)}
    if key not in defaults:
        raise PhotosearchError(f"{path}: unknown key {key!r}. The keys are: {', '.join(defaults)}.")
    default = defaults[key]
    if key in _CHOICES:
        right, wanted = value in _CHOICES[key], "one of " + ", ".join(f'"{choice}"' for choice in _CHOICES[key])
    elif isinstance(default, tuple):
        right = isinstance(value, list) and all(isinstance(item, str) and item.strip() for item in value)
        wanted = 'a list of patterns, such as ["Private", "*.tmp"]'
    elif isinstance(default, bool):
        right, wanted = isinstance(value, bool), "true or false"
    elif isinstance(default, int):
        right, wanted = type(value) is int and value > 0, "a whole number above 0"
    else:
        right, wanted = isinstance(value, str), "text in quotes"
    if not right:
        raise PhotosearchError(f"{path}: {key} must be {wanted}, not {value!r}.")
    for text in value if isinstance(value, list) else [value]:
        if isinstance(text, str) and any(character < " " or character == "\x7f" for character in text):
            raise PhotosearchError(
                f'{path}: {key} has a control character in {text!r}. In "double quotes" a backslash starts an escape, '
                "such as \\t for a tab. Put a Windows path in 'single quotes', or write it with forward slashes."
            )
    return tuple(value) if isinstance(value, list) else value
