"""The labels that photos are tagged with: the default ones, and the user's `vocabulary.toml`."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from photosearch.errors import PhotosearchError
from photosearch.settings import read_toml
from photosearch.user_text import fold

DEFAULT_FILE = Path(__file__).with_name("vocabulary.toml")
MAX_LABELS = 20_000
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]")


@dataclass(frozen=True)
class Label:
    """A zero-shot tag."""

    name: str
    group: str = ""
    prompts: tuple[str, ...] = ()

    @property
    def texts(self) -> tuple[str, ...]:
        """What the model reads; the label's vector is their average."""
        return self.prompts or (self.name,)


def word_count(text: str) -> float:
    """In scripts that are written with no spaces, a word has about two characters."""
    spaced, characters = _UNSPACED.subn(" ", text)
    return len(spaced.split()) + characters / 2


def filled(templates: tuple[str, ...], words: str) -> tuple[str, ...]:
    return tuple(template.replace("{}", words) for template in templates)


@cache
def default_vocabulary() -> tuple[Label, ...]:
    return tuple(_labels(DEFAULT_FILE, _defaults()["groups"]))


def is_common(label: Label) -> bool:
    return label.name in _defaults()["common"]


def is_writing(label: Label) -> bool:
    return label.group == "document" or label.name in _defaults()["writing"]


def load_vocabulary(home: Path) -> tuple[Label, ...]:
    """The default labels, changed by `home/vocabulary.toml` if there is one. Of two with one name, the later wins."""
    path = home / "vocabulary.toml"
    if not path.exists():
        return default_vocabulary()
    table = _table(path, "the file", read_toml(path), ("replace", "remove", "groups"))
    replace = table.get("replace", False)
    if not isinstance(replace, bool):
        raise PhotosearchError(f"{path}: replace must be true or false, not {replace!r}.")
    removed = {fold(name) for name in _texts(path, "remove", table.get("remove", []))}
    if unknown := removed - {fold(name) for label in default_vocabulary() for name in (label.name, label.group)}:
        raise PhotosearchError(
            f"{path}: {min(unknown)!r} in remove is not a default label or group. Check its spelling."
        )
    kept = [] if replace else [x for x in default_vocabulary() if not removed & {fold(x.name), fold(x.group)}]
    added = _labels(path, table.get("groups", {}))
    if len(added) > MAX_LABELS:
        raise PhotosearchError(f"{path} has {len(added):,} labels. Keep at most {MAX_LABELS:,}.")
    return tuple({fold(label.name): label for label in kept + added}.values())


@cache
def _defaults() -> dict[str, Any]:
    return read_toml(DEFAULT_FILE)


def _labels(path: Path, groups: Any) -> list[Label]:
    labels = []
    for group, value in _table(path, "groups", groups).items():
        key = f"groups.{group}"
        table = {"labels": None} | _table(path, key, value, ("prompts", "labels"))
        templates = _texts(path, f"{key}.prompts", table.get("prompts", ["{}"]))
        if not templates or not all("{}" in template for template in templates):
            raise PhotosearchError(f'{path}: each of {key}.prompts needs {{}} for the label, as in "a photo of {{}}."')
        for entry in _texts(path, f"{key}.labels", table["labels"]):
            name, _, words = (" ".join(part.split()) for part in entry.partition("="))
            if not name:
                raise PhotosearchError(f'{path}: {entry!r} in {key}.labels has no name. Write "name = words".')
            labels.append(Label(name, group, filled(templates, words or name)))
    return labels


def _table(path: Path, key: str, value: Any, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise PhotosearchError(f'{path}: {key} must be a table, such as [groups.pets] with labels = ["ferret"].')
    if keys and (unknown := value.keys() - set(keys)):
        raise PhotosearchError(f"{path}: unknown key {min(unknown)!r} in {key}. The keys are: {', '.join(keys)}.")
    return value


def _texts(path: Path, key: str, value: Any) -> tuple[str, ...]:
    if not (isinstance(value, list) and all(isinstance(item, str) and item.strip() for item in value)):
        raise PhotosearchError(f'{path}: {key} must be a list of texts, none empty, such as ["one", "two"].')
    return tuple(value)
