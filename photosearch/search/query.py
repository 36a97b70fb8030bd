"""A parsed query, and what the parser may ask of the library."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal, Protocol

Field = Literal["date", "place", "camera", "tag", "folder", "name", "type", "rating", "text"]


@dataclass(frozen=True)
class Part:
    """Something that the photos should show: words, an example picture, or both."""

    words: str = ""
    like: tuple[Path, ...] = ()
    weight: float = 1.0


@dataclass(frozen=True)
class Days:
    """Local days of capture. Both ends count; None is open."""

    first: date | None = None
    last: date | None = None
    yearly: bool = False  # only month and day count (`in March`), and the span may wrap over New Year


@dataclass(frozen=True)
class Filter:
    """Holds if any of its values does."""

    field: Field
    # date: Days. rating: int. type: a Kind. place: a folded name. Others: the text as typed.
    values: tuple[Days | int | str, ...]
    label: str  # how it is shown: `Lisbon`, `2019-03-01..2019-03-31`, `not type:screenshot`
    negated: bool = False


@dataclass(frozen=True)
class Query:
    parts: tuple[Part, ...] = ()
    excluded: tuple[str, ...] = ()
    filters: tuple[Filter, ...] = ()  # all must hold
    understood: tuple[str, ...] = ()


class Lexicon(Protocol):
    """The names that this library knows."""

    def place(self, folded_name: str) -> str | None:
        """The name to show (`Munich` for `munchen`), if the library has photos there."""

    def tag_names(self) -> list[str]: ...

    def saved(self) -> dict[str, str]:
        """Saved searches by name."""

    def has(self, field: Field, folded_text: str) -> bool:
        """Whether a camera, folder, name or text filter could find this. It tells where `folder:My Trip` ends."""

    def indexed(self, path: Path) -> bool:
        """Whether the library knows this file, so that `like:` works while its drive is unplugged."""
