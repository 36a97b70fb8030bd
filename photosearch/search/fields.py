"""The value after a filter's name: where it ends, and whether it makes sense."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from itertools import islice, takewhile
from pathlib import Path

from photosearch.errors import QueryError
from photosearch.folding import fold
from photosearch.records import KINDS
from photosearch.search.chinese import is_chinese, read_chinese_date
from photosearch.search.dates import date_filter, read_date_value
from photosearch.search.locations import place_filter
from photosearch.search.periods import year_of
from photosearch.search.query import Days, Field, Filter, Lexicon
from photosearch.search.sentence import JOINTS
from photosearch.search.words import quote

_MOST_WORDS = 24  # in a value with no quotes
_WORD = re.compile(r"[^\s，。；、！？]+")


@dataclass(frozen=True)
class Context:
    lexicon: Lexicon
    today: date
    cwd: Path


def bare_value(name: str, rest: str, context: Context) -> str:
    """The start of `rest` that is the value. With no quotes to tell, it is the longest that names something."""
    values = [rest[: word.end()] for word in islice(_WORD.finditer(rest), _MOST_WORDS)] or [rest]
    lexicon = context.lexicon
    if name in ("camera", "folder", "name"):
        return _longest_held(_as_field(name), values, lexicon)
    known: Callable[[str], object]
    if name == "like":
        known = lambda value: _picture(value, context)  # noqa: E731
    elif name in ("tag", "saved"):
        names = set(map(fold, lexicon.tag_names() if name == "tag" else lexicon.saved()))
        known = lambda value: fold(value) in names  # noqa: E731
    elif name == "place":
        known = lambda value: all(lexicon.place(fold(part)) for part in value.split(","))  # noqa: E731
    elif name == "date":
        known = lambda value: _is_date(value, context.today)  # noqa: E731
    else:
        return values[0].rstrip(",;") or values[0]
    for value in reversed(values):
        for trimmed in dict.fromkeys((value, value.rstrip(",;"))):
            if known(trimmed):
                return trimmed
    # Nothing has such a name. Guess how far it goes, for the message.
    if name == "like":
        return next((value for value in values if os.path.splitext(value)[1]), values[0])
    if name == "place":
        return [values[0], *takewhile(lambda value: value.split()[-1].istitle(), values[1:])][-1]
    return values[0]


def read_filters(name: str, value: str, context: Context, *, negated: bool) -> list[Filter]:
    lexicon = context.lexicon
    if name == "date":
        return [date_filter((_days(value, context.today),), negated=negated)]
    if name == "place":
        # `Paris, France`, as results show it, is both places at once.
        names = [value] if lexicon.place(fold(value)) else [part.strip() for part in value.split(",") if fold(part)]
        return [place_filter([part], lexicon, negated=negated) for part in names[: 1 if negated else None] or [value]]
    values: tuple[int | str, ...] = (value,)
    if name == "tag":
        value = known_name("tag", value, lexicon.tag_names())
        values = (value,)
    elif name == "type":
        values = _kinds(value)
        value = ",".join(map(str, values))
    elif name == "rating":
        values = _ratings(value)
    elif name == "folder" and re.match(r"~|\.\.?([/\\]|$)", value):
        expanded = os.path.expanduser(value)
        values = (value if expanded.startswith("~") else os.path.normpath(context.cwd / expanded),)
    shown = quote(value) if " " in value else value
    return [Filter(_as_field(name), values, f"{'not ' * negated}{name}:{shown}", negated)]


def read_picture(value: str, context: Context) -> Path:
    if path := _picture(value, context):
        return path
    path = _path(value, context)
    if os.path.isdir(path):
        raise QueryError(f"like:{value} is a folder. Name one picture in it, or search it with folder:{quote(value)}.")
    raise QueryError(f"like:{value}: there is no file {path}. Check the path, and put quotes round one with spaces.")


def known_name(name: str, value: str, names: Iterable[str]) -> str:
    """The tag or saved search that `value` names, as the library spells it."""
    names = list(names)
    by_folded = {fold(known): known for known in names}
    if value in names:
        return value
    if fold(value) in by_folded:
        return by_folded[fold(value)]
    from difflib import get_close_matches

    longer = [folded for folded in by_folded if fold(value) in folded.split()]
    close = list(dict.fromkeys(get_close_matches(fold(value), by_folded) + longer))[:3]
    hint = f" Did you mean {' or '.join(f'{name}:{quote(by_folded[match])}' for match in close)}?" if close else ""
    if name == "tag":
        raise QueryError(
            f"tag:{value}: there is no such tag.{hint} `photosearch tags` lists them, "
            f"and `photosearch tags define {quote(value)}` makes one."
        )
    raise QueryError(f"saved:{value}: there is no such saved search.{hint} `photosearch saved` lists them.")


def _as_field(name: str) -> Field:
    fields: tuple[Field, ...] = ("camera", "tag", "folder", "name", "type", "rating", "text")
    return next(field for field in fields if field == name)


def _longest_held(field: Field, values: list[str], lexicon: Lexicon) -> str:
    longest = values[0]
    for value in values[1:]:
        word = value.split()[-1]
        # `camera:iphone 12` is one name even if no photo has it; `camera:iphone 2019` is two filters.
        named = word.isalnum() and word.isascii() and (word[0].isupper() or word[0].isdecimal())
        named = named and value.split()[:-1] == longest.split() and not (year_of(word) or lexicon.place(fold(word)))
        if not (named or lexicon.has(field, fold(os.path.expanduser(value)))):
            break
        if word.lower() not in JOINTS and word.lower() not in ("a", "the", "of", "-", "+"):
            longest = value
    return longest.rstrip(",;") or longest


def _path(value: str, context: Context) -> Path:
    return Path(os.path.abspath(context.cwd / os.path.expanduser(value)))


def _picture(value: str, context: Context) -> Path | None:
    path = _path(value, context)
    return path if os.path.isfile(path) or context.lexicon.indexed(path) else None


def _days(value: str, today: date) -> Days:
    return (is_chinese(value) and read_chinese_date(value, today)) or read_date_value(fold(value), today)


def _is_date(value: str, today: date) -> bool:
    try:
        return bool(_days(value, today))
    except QueryError:
        return False


def _kinds(value: str) -> tuple[str, ...]:
    kinds = tuple(kind.strip().removesuffix("s") for kind in re.split("[,|]", fold(value)))
    if not all(kind in KINDS for kind in kinds):
        raise QueryError(f"type:{value} is not a type. Write one of {', '.join(f'type:{kind}' for kind in KINDS)}.")
    return kinds


def _ratings(value: str) -> tuple[int, ...]:
    match = re.fullmatch(r"([0-5])|(?=.*\d)([0-5]?)\.\.([0-5]?)", fold(value))
    stars = match and range(int(match[1] or match[2] or 0), int(match[1] or match[3] or 5) + 1)
    if not stars:
        raise QueryError(f"rating:{value} is not a rating from 0 to 5. Write rating:5, rating:4.. or rating:1..3.")
    return tuple(stars)
