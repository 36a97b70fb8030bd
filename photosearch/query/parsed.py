"""A query as the parser has understood it."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any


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
    """One filter of a query. A photo passes if it has any of the values."""

    field: str  # a name in `filters.FILTERS`
    values: tuple[Any, ...]  # as that filter's `read` gives them
    label: str  # how it is shown: `Lisbon`, `2019-03-01..2019-03-31`, `not type:screenshot`
    negated: bool = False


@dataclass(frozen=True)
class Query:
    parts: tuple[Part, ...] = ()
    excluded: tuple[str, ...] = ()
    filters: tuple[Filter, ...] = ()  # all must hold
    understood: tuple[str, ...] = ()
