"""A query as the parser has understood it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import Enum, auto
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
    """One filter of a query. A photo passes if it has any of the values, or passes one of `also`."""

    field: str  # a name in `filters.FILTERS` or `filters.UNTYPED`
    values: tuple[Any, ...]  # as that filter's `read` gives them
    label: str  # how it is shown: `Lisbon`, `2019-03-01..2019-03-31`, `not type:screenshot`
    negated: bool = False
    also: tuple[Filter, ...] = ()  # `italy` is a place, and also a folder whose photos have no position

    @property
    def is_given(self) -> bool:
        """Whether it asks for a name that someone put on single photos, and not on a folder of them."""
        return self.field in ("person", "tag")


def negated(filter: Filter) -> Filter:
    return replace(filter, label=f"not {filter.label.replace(' or ', ' nor ')}", negated=True)


def either(filters: Sequence[Filter]) -> Filter:
    first, *more = [each for one in filters for each in (replace(one, also=()), *one.also)]
    return replace(first, label=" or ".join(one.label for one in filters if one.label), also=tuple(more))


class Role(Enum):
    """How another reading of the same words joins the main one."""

    NAME = auto()  # all the words are one name, such as a folder's: its photos come first
    HINT = auto()  # an everyday word is a name too: the photos that bear it are added, and move up
    PLAIN = auto()  # a name may be just a word: it adds the photos in which the model sees that word
    FALLBACK = auto()  # the same, but only if the main reading finds nothing
    WRITTEN = auto()  # it adds the photos that have all the words written in them


@dataclass(frozen=True)
class Query:
    parts: tuple[Part, ...] = ()
    excluded: tuple[str, ...] = ()
    filters: tuple[Filter, ...] = ()  # all must hold
    others: tuple[tuple[Role, Query], ...] = ()  # further readings, where a word may or may not be a name
    is_named: bool = False  # whether words of the sentence were read as a person, a place or another name
    doubted: tuple[str, ...] = ()  # names that this reading takes as words, which its photos should then show
    newest_first: bool = False
    notes: tuple[str, ...] = ()

    @property
    def words(self) -> str:
        return " ".join(part.words for part in self.parts if part.words)

    @property
    def leaves_out(self) -> bool:
        return bool(self.excluded) or any(one.negated for one in self.filters)

    @property
    def understood(self) -> tuple[str, ...]:
        """The parts and exclusions, and then the filters, as they are shown."""
        shown = []
        for part in self.parts:
            first, *more = [part.words] * bool(part.words) + [f"like:{path.name}" for path in part.like]
            shown += [first if part.weight == 1 else f"{part.weight:g}:{first}", *more]
        return (*shown, *(f"without {thing}" for thing in self.excluded), *(one.label for one in self.filters))
