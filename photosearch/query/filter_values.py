"""Reads the value of a filter as it was typed: where it ends if it has no quotes, and what it means.

Every search command imports this module, so the readers of dates and places load only when they are needed.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from photosearch.catalog import people
from photosearch.errors import QueryError
from photosearch.user_text import fold

if TYPE_CHECKING:
    from photosearch.query.lexicon import Lexicon
    from photosearch.query.parsed import Days, Filter

# Each opening quote, with the marks that close it.
QUOTES = {'"': '"”', "“": '”"“', "”": '”"', "„": '“”"', "＂": "＂", "「": "」", "«": "»", "'": "'", "‘": "’'"}

_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600}


class Context(NamedTuple):
    """What the meaning of a query depends on."""

    lexicon: Lexicon
    today: date
    cwd: Path


def quote(value: str) -> str:
    """`value` as it must be typed after a filter's name. A quote inside is doubled; a backslash is not special."""
    if value.isascii() and value.replace("_", "").isalnum():
        return value
    return '"' + value.replace('"', '""') + '"'


def label(name: str, value: str) -> str:
    return f"{name}:{quote(value) if ' ' in value else value}"


def place_filter(text: str, lexicon: Lexicon, *, negated: bool = False) -> Filter:
    from photosearch.query.parsed import Filter
    from photosearch.query.place_words import places_for

    found = places_for(text, lexicon)
    shown = " or ".join(dict.fromkeys(name for _, name in found)) or f"place:{text}"
    names = tuple(dict.fromkeys(name for name, _ in found)) or (fold(text),)
    return Filter("place", names, "not " * negated + shown, negated)


# Where a value without quotes ends


def first_word(candidates: list[str], context: Context) -> str:
    return candidates[0].rstrip(",;") or candidates[0]


def longest_known(is_known: Callable[[str, Context], object]) -> Callable[[list[str], Context], str]:
    """The longest candidate that names something. If none does, the first word is taken, for the error message."""

    def pick(candidates: list[str], context: Context) -> str:
        forms = (form for each in reversed(candidates) for form in dict.fromkeys((each, each.rstrip(",;"))))
        return next((form for form in forms if is_known(form, context)), candidates[0])

    return pick


def while_found(find: Callable[[Lexicon, str], object]) -> Callable[[list[str], Context], str]:
    """For filters that match part of a name: takes more words as long as something still has them all."""

    def pick(candidates: list[str], context: Context) -> str:
        from photosearch.query.periods import year_of
        from photosearch.query.sentence import JOINTS

        longest, lexicon = candidates[0], context.lexicon
        for value in candidates[1:]:
            *before, word = value.split()
            # `camera:iphone 12` is one name even if no photo has it; `camera:iphone 2019` is two filters.
            is_name = word.isalnum() and word.isascii() and (word[0].isupper() or word[0].isdecimal())
            is_name = is_name and before == longest.split() and not (year_of(word) or lexicon.place(fold(word)))
            if not (is_name or find(lexicon, fold(os.path.expanduser(value)))):
                break
            if word.lower() not in JOINTS and word.lower() not in ("a", "the", "of", "-", "+"):
                longest = value
        return longest.rstrip(",;") or longest

    return pick


def unquoted_place(candidates: list[str], context: Context) -> str:
    def is_place(text: str, context: Context) -> bool:
        return all(context.lexicon.place(fold(part)) for part in text.split(","))

    capitalised = [candidates[0], *takewhile(lambda each: each.split()[-1].istitle(), candidates[1:])]
    return found if is_place(found := longest_known(is_place)(candidates, context), context) else capitalised[-1]


def unquoted_picture(candidates: list[str], context: Context) -> str:
    with_extension = next((each for each in candidates if os.path.splitext(each)[1]), candidates[0])
    return found if _is_picture(found := longest_known(_is_picture)(candidates, context), context) else with_extension


# Reading values


def _days(text: str, today: date) -> Days:
    from photosearch.query.chinese import is_chinese, read_chinese_date
    from photosearch.query.dates import read_date_value

    return (is_chinese(text) and read_chinese_date(text, today)) or read_date_value(fold(text), today)


def is_date(text: str, context: Context) -> bool:
    try:
        return bool(_days(text, context.today))
    except QueryError:
        return False


def read_date(text: str, context: Context, negated: bool) -> list[Filter]:
    from photosearch.query.dates import date_filter

    return [date_filter((_days(text, context.today),), negated=negated)]


def read_place(text: str, context: Context, negated: bool) -> list[Filter]:
    """`Paris, France`, as results show it, means both places at once."""
    parts = [text] if context.lexicon.place(fold(text)) else [part.strip() for part in text.split(",") if fold(part)]
    return [place_filter(part, context.lexicon, negated=negated) for part in parts[: 1 if negated else None] or [text]]


def read_ratings(text: str, context: Context) -> tuple[int, ...]:
    match = re.fullmatch(r"([0-5])|(?=.*\d)([0-5]?)\.\.([0-5]?)", fold(text))
    stars = match and range(int(match[1] or match[2] or 0), int(match[1] or match[3] or 5) + 1)
    if not stars:
        raise QueryError(f"rating:{text} is not a rating from 0 to 5. Write rating:5, rating:4.. or rating:1..3.")
    return tuple(stars)


def one_of(
    name: str, noun: str, known: Iterable[str], synonyms: Mapping[str, str]
) -> Callable[[str, Context], tuple[str, ...]]:
    def read(text: str, context: Context) -> tuple[str, ...]:
        typed = (value.strip() for value in re.split("[,|]", fold(text)))
        values = tuple(
            next((form for form in (value, value.removesuffix("s")) if form in known), "")
            or synonyms.get(value.removesuffix("s"), "")
            for value in typed
        )
        if not all(values):
            raise QueryError(f"{name}:{text} is not a {noun}. Write one of {', '.join(f'{name}:{k}' for k in known)}.")
        return values

    return read


def read_length(text: str, context: Context) -> tuple[tuple[int, int]]:
    time = r"(\d{1,6})(s|m|min|h)?"
    if match := re.fullmatch(rf"(?=.*\d)(?:{time})?(\.\.)?(?:{time})?", fold(text), re.ASCII):
        low, high = (
            int(n) * _SECONDS[unit or "s"] if n else None for n, unit in (match.group(1, 2), match.group(4, 5))
        )
        ends = low or 0, (2**31 - 1 if high is None else high) if match[3] else low or 0
        if ends[0] <= ends[1] and (match[3] or high is None):
            return (ends,)
    raise QueryError(f"length:{text} is not a range of seconds. Write length:60.., length:..10 or length:1m..5m.")


def is_person(text: str, context: Context) -> bool:
    """Whether the text is a run of whole words of someone's name, so that `person:Emma at home` ends after Emma."""
    return any(f" {fold(text)} " in f" {fold(name)} " for name in context.lexicon.people(text))


def read_person(text: str, context: Context) -> tuple[str, ...]:
    lexicon, remedy = context.lexicon, "`photosearch people` lists those who are named in your photos."
    if (
        text.isdecimal()
        and len(text) < 20
        and not people.find(lexicon.db, text)
        and people.exists(lexicon.db, int(text))
    ):
        return (people.name_of(lexicon.db, int(text)) or text,)
    return tuple(lexicon.people(text)) or _known_name("person", text, lexicon.known.people.names, "person", remedy)


def read_folder(text: str, context: Context) -> tuple[str]:
    is_path = re.match(r"~|\.\.?([/\\]|$)", text) and not os.path.expanduser(text).startswith("~")
    return (str(_path(text, context)) if is_path else text,)


def _path(text: str, context: Context) -> Path:
    return Path(os.path.abspath(context.cwd / os.path.expanduser(text)))


def _is_picture(text: str, context: Context) -> bool:
    return os.path.isfile(path := _path(text, context)) or context.lexicon.indexed(path)


def read_picture(text: str, context: Context) -> tuple[Path]:
    path = _path(text, context)
    if _is_picture(text, context):
        return (path,)
    if os.path.isdir(path):
        raise QueryError(f"like:{text} is a folder. Name one picture in it, or search it with folder:{quote(text)}.")
    raise QueryError(f"like:{text}: there is no file {path}. Check the path, and put quotes round one with spaces.")


def _known_name(name: str, text: str, known: Iterable[str], what: str, remedy: str) -> tuple[str]:
    """The tag or saved search that `text` names, as the library spells it."""
    by_folded = {fold(each): each for each in sorted(known, key=lambda each: each == text)}
    if fold(text) in by_folded:
        return (by_folded[fold(text)],)
    from difflib import get_close_matches

    longer = [folded for folded in by_folded if fold(text) in folded.split()]
    close = list(dict.fromkeys(get_close_matches(fold(text), by_folded) + longer))[:3]
    hint = f" Did you mean {' or '.join(f'{name}:{quote(by_folded[match])}' for match in close)}?" if close else ""
    raise QueryError(f"{name}:{text}: there is no such {what}.{hint} {remedy}")


def read_tag(text: str, context: Context) -> tuple[str]:
    remedy = f"`photosearch tags` lists them, and `photosearch tags define {quote(text)}` makes one."
    return _known_name("tag", text, context.lexicon.tag_names(), "tag", remedy)


def read_saved(text: str, context: Context) -> tuple[str]:
    return _known_name("saved", text, context.lexicon.saved(), "saved search", "`photosearch saved` lists them.")


def longest_of(known: Callable[[Lexicon], Iterable[str]]) -> Callable[[list[str], Context], str]:
    def pick(candidates: list[str], context: Context) -> str:
        folded = set(map(fold, known(context.lexicon)))
        return longest_known(lambda text, _: fold(text) in folded)(candidates, context)

    return pick
