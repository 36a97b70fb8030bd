"""The one table of filters, such as `date:2019`. The parser, the search, the help and completion all read it.

Every search command imports this module, so the readers of dates and places load only when they are needed.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from photosearch.catalog import albums, files, full_text, names, people, tagged_files, tags, texts
from photosearch.errors import QueryError
from photosearch.records import KINDS
from photosearch.user_text import fold

if TYPE_CHECKING:
    from numpy import ndarray

    from photosearch.catalog.database import Database
    from photosearch.query.lexicon import Lexicon
    from photosearch.query.parsed import Days, Filter

# Each opening quote, with the marks that close it.
QUOTES = {'"': '"”', "“": '”"“', "”": '”"', "„": '“”"', "＂": "＂", "「": "」", "«": "»", "'": "'", "‘": "’'"}

_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600}

FileTest = Callable[[files.ResultFile], bool]


class Context(NamedTuple):
    """What the meaning of a query depends on."""

    lexicon: Lexicon
    today: date
    cwd: Path


class Photos(Protocol):
    """What a filter's `mask` is given. A mask is an array of booleans, indexed by photo id."""

    db: Database
    lexicon: Lexicon
    columns: dict[str, ndarray]  # those of `catalog.snapshot`, indexed likewise

    def among(self, photo_ids: Sequence[int]) -> ndarray: ...
    def results_of(self, photo_ids: Sequence[int]) -> ndarray: ...
    def with_value(self, column: str, values: Sequence[int]) -> ndarray: ...
    def taken_on(self, days: Days) -> ndarray: ...


def _first_word(candidates: list[str], context: Context) -> str:
    return candidates[0].rstrip(",;") or candidates[0]


@dataclass(frozen=True)
class FilterKind:
    name: str
    example: str  # a value
    help: str
    # The photos that have one value. None for `like:` and `saved:`, which the parser turns into parts of the query.
    mask: Callable[[Photos, Any], ndarray] | None
    # From the typed value to one or more, of which a photo must have any. It raises QueryError for nonsense.
    read: Callable[[str, Context], tuple[Any, ...]] = lambda text, context: (text,)
    shows_values: bool = False  # whether it is shown with what `read` gave, and not as it was typed
    # In place of `read`, for a filter that is shown in its own way or that stands for several.
    read_whole: Callable[[str, Context, bool], list[Filter]] | None = None
    # Picks the value that was meant from `hot`, `hot dog`, `hot dog stand`, where it has no quotes.
    unquoted: Callable[[list[str], Context], str] = _first_word
    needs_quotes: Literal["always", "among others", "never"] = "never"  # where a shell has removed them
    choices: Callable[[Lexicon], Iterable[str]] = lambda lexicon: ()  # for completion
    # For a filter that is about files: whether one file of a photo in the mask has the value. None if all do.
    file_test: Callable[[Lexicon, Any], FileTest | None] = lambda lexicon, value: None


def quote(value: str) -> str:
    """`value` as it must be typed after a filter's name. A quote inside is doubled; a backslash is not special."""
    if value.isascii() and value.replace("_", "").isalnum():
        return value
    return '"' + value.replace('"', '""') + '"'


def read_filters(name: str, text: str, context: Context, *, negated: bool = False) -> list[Filter]:
    from photosearch.query.parsed import Filter

    kind = FILTERS[name]
    if kind.read_whole:
        return kind.read_whole(text, context, negated)
    values = kind.read(text, context)
    shown = ",".join(values) if kind.shows_values else text
    return [Filter(name, values, "not " * negated + label(name, shown), negated)]


def label(name: str, value: str) -> str:
    return f"{name}:{quote(value) if ' ' in value else value}"


def place_filter(text: str, lexicon: Lexicon, *, negated: bool = False) -> Filter:
    from photosearch.query.parsed import Filter

    shown = lexicon.place(fold(text))
    towns = [] if shown else lexicon.places_in_short(text)
    shown = shown or " or ".join(towns) or f"place:{text}"
    return Filter("place", tuple(map(fold, towns or [text])), "not " * negated + shown, negated)


# Where a value without quotes ends


def _longest(is_known: Callable[[str, Context], object]) -> Callable[[list[str], Context], str]:
    """The longest candidate that names something. If none does, the first word is taken, for the error message."""

    def pick(candidates: list[str], context: Context) -> str:
        forms = (form for each in reversed(candidates) for form in dict.fromkeys((each, each.rstrip(",;"))))
        return next((form for form in forms if is_known(form, context)), candidates[0])

    return pick


def _while_found(find: Callable[[Lexicon, str], object]) -> Callable[[list[str], Context], str]:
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


def _unquoted_place(candidates: list[str], context: Context) -> str:
    def is_place(text: str, context: Context) -> bool:
        return all(context.lexicon.place(fold(part)) for part in text.split(","))

    capitalised = [candidates[0], *takewhile(lambda each: each.split()[-1].istitle(), candidates[1:])]
    return found if is_place(found := _longest(is_place)(candidates, context), context) else capitalised[-1]


def _unquoted_picture(candidates: list[str], context: Context) -> str:
    with_extension = next((each for each in candidates if os.path.splitext(each)[1]), candidates[0])
    return found if _is_picture(found := _longest(_is_picture)(candidates, context), context) else with_extension


# Reading values


def _days(text: str, today: date) -> Days:
    from photosearch.query.chinese import is_chinese, read_chinese_date
    from photosearch.query.dates import read_date_value

    return (is_chinese(text) and read_chinese_date(text, today)) or read_date_value(fold(text), today)


def _is_date(text: str, context: Context) -> bool:
    try:
        return bool(_days(text, context.today))
    except QueryError:
        return False


def _read_date(text: str, context: Context, negated: bool) -> list[Filter]:
    from photosearch.query.dates import date_filter

    return [date_filter((_days(text, context.today),), negated=negated)]


def _read_place(text: str, context: Context, negated: bool) -> list[Filter]:
    """`Paris, France`, as results show it, means both places at once."""
    parts = [text] if context.lexicon.place(fold(text)) else [part.strip() for part in text.split(",") if fold(part)]
    return [place_filter(part, context.lexicon, negated=negated) for part in parts[: 1 if negated else None] or [text]]


def _read_ratings(text: str, context: Context) -> tuple[int, ...]:
    match = re.fullmatch(r"([0-5])|(?=.*\d)([0-5]?)\.\.([0-5]?)", fold(text))
    stars = match and range(int(match[1] or match[2] or 0), int(match[1] or match[3] or 5) + 1)
    if not stars:
        raise QueryError(f"rating:{text} is not a rating from 0 to 5. Write rating:5, rating:4.. or rating:1..3.")
    return tuple(stars)


def _one_of(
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


def _read_length(text: str, context: Context) -> tuple[tuple[int, int]]:
    time = r"(\d{1,6})(s|m|min|h)?"
    if match := re.fullmatch(rf"(?=.*\d)(?:{time})?(\.\.)?(?:{time})?", fold(text), re.ASCII):
        low, high = (
            int(n) * _SECONDS[unit or "s"] if n else None for n, unit in (match.group(1, 2), match.group(4, 5))
        )
        ends = low or 0, (2**31 - 1 if high is None else high) if match[3] else low or 0
        if ends[0] <= ends[1] and (match[3] or high is None):
            return (ends,)
    raise QueryError(f"length:{text} is not a range of seconds. Write length:60.., length:..10 or length:1m..5m.")


def _is_person(text: str, context: Context) -> bool:
    """Whether the text is a run of whole words of someone's name, so that `person:Emma at home` ends after Emma."""
    return any(f" {fold(text)} " in f" {fold(name)} " for name in context.lexicon.people(text))


def _read_person(text: str, context: Context) -> tuple[str, ...]:
    lexicon, remedy = context.lexicon, "`photosearch people` lists those who are named in your photos."
    if (
        text.isdecimal()
        and len(text) < 20
        and not people.find(lexicon.db, text)
        and people.exists(lexicon.db, int(text))
    ):
        return (people.name_of(lexicon.db, int(text)) or text,)
    return tuple(lexicon.people(text)) or _known_name("person", text, lexicon.known.people.names, "person", remedy)


def _read_folder(text: str, context: Context) -> tuple[str]:
    is_path = re.match(r"~|\.\.?([/\\]|$)", text) and not os.path.expanduser(text).startswith("~")
    return (str(_path(text, context)) if is_path else text,)


def _path(text: str, context: Context) -> Path:
    return Path(os.path.abspath(context.cwd / os.path.expanduser(text)))


def _is_picture(text: str, context: Context) -> bool:
    return os.path.isfile(path := _path(text, context)) or context.lexicon.indexed(path)


def _read_picture(text: str, context: Context) -> tuple[Path]:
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


def _read_tag(text: str, context: Context) -> tuple[str]:
    remedy = f"`photosearch tags` lists them, and `photosearch tags define {quote(text)}` makes one."
    return _known_name("tag", text, context.lexicon.tag_names(), "tag", remedy)


def _read_saved(text: str, context: Context) -> tuple[str]:
    return _known_name("saved", text, context.lexicon.saved(), "saved search", "`photosearch saved` lists them.")


def _longest_of(known: Callable[[Lexicon], Iterable[str]]) -> Callable[[list[str], Context], str]:
    def pick(candidates: list[str], context: Context) -> str:
        folded = set(map(fold, known(context.lexicon)))
        return _longest(lambda text, _: fold(text) in folded)(candidates, context)

    return pick


# Tests of single files


def _in_folder(lexicon: Lexicon, text: str) -> FileTest:
    directories = set(lexicon.directories(text))
    return lambda file: file.directory_id in directories


def _has_name(lexicon: Lexicon, text: str) -> FileTest:
    folded = fold(text)
    return lambda file: folded in fold(os.fsdecode(file.name))


def _has_tag(lexicon: Lexicon, name: str) -> FileTest | None:
    if not (alone := tagged_files.alone_with(lexicon.db, tag_id := tags.find(lexicon.db, name) or 0)):
        return None
    whole, own = set(tags.photos_with(lexicon.db, tag_id)), {file_id for _, file_id in alone}
    return lambda file: file.result_id in whole or file.id in own


def _has_words(lexicon: Lexicon, words: Sequence[str]) -> FileTest:
    from photosearch.query.name_keys import forms

    return lambda file: all(any(form in fold(os.fsdecode(file.name)) for form in forms(word)) for word in words)


# Masks


def _with_words(column: Literal["name", "title"]) -> Callable[[Photos, Sequence[str]], ndarray]:
    def mask(photos: Photos, words: Sequence[str]) -> ndarray:
        from photosearch.query.name_keys import forms

        return photos.results_of(full_text.with_words(photos.db, column, [forms(word) for word in words]))

    return mask


def _with_person(photos: Photos, name: str) -> ndarray:
    id = people.find(photos.db, name) or (int(name) if name.isdecimal() else 0)
    return photos.among(people.photos(photos.db, id))


def _in_albums(photos: Photos, text: str) -> ndarray:
    named = [name for name in photos.lexicon.known.albums.names if fold(text) in fold(name)]
    return photos.among([id for name in named for id in albums.photos(photos.db, name)])


_HAS: dict[str, Callable[[Photos], ndarray]] = {
    "place": lambda photos: photos.columns["traits"] & 1 << list(names.TRAITS).index("located") != 0,
    "people": lambda photos: photos.among(people.photos_with_anyone(photos.db)),
    "text": lambda photos: photos.results_of(texts.photos_with_text(photos.db)),
}
_IS = [trait for trait in names.TRAITS if trait != "located"]
_IS_SYNONYMS = {"favorite": "favourite", "portrait": "vertical", "landscape": "horizontal", "pano": "panorama"}
_HAS_SYNONYMS = {"location": "place", "gp": "place", "person": "people", "face": "people"}

_TABLE = (
    FilterKind(
        "date", "2019-03..2019-06", "a day, month, year or range",
        lambda photos, days: photos.taken_on(days),
        read_whole=_read_date, unquoted=_longest(_is_date),
    ),
    FilterKind(
        "place", "Tokyo", "a town, region or country",
        lambda photos, name: photos.with_value("place", [id for id, _ in names.places_named(photos.db, name)]),
        read_whole=_read_place, unquoted=_unquoted_place, choices=lambda lexicon: names.place_names(lexicon.db),
    ),
    FilterKind(
        "person", "Emma", "a person, or the id of a group of faces", _with_person,
        read=_read_person, shows_values=True, unquoted=_longest(_is_person),
        choices=lambda lexicon: (person.name or "" for person in people.named(lexicon.db)),
    ),
    FilterKind(
        "camera", "iphone", "part of the camera's name",
        lambda photos, text: photos.with_value("camera", photos.lexicon.cameras(text)),
        unquoted=_while_found(lambda lexicon, text: lexicon.cameras(text)), needs_quotes="among others",
        choices=lambda lexicon: sorted(names.cameras(lexicon.db).values()),
    ),
    FilterKind(
        "tag", "dog", "a tag",
        lambda photos, name: photos.among(tags.results_with(photos.db, name)),
        read=_read_tag, shows_values=True,
        unquoted=_longest_of(lambda lexicon: lexicon.tag_names()), file_test=_has_tag,
        choices=lambda lexicon: (each.name for each in tags.counts(lexicon.db)),
    ),
    FilterKind(
        "folder", "Holidays", "part of the folder's path",
        lambda photos, text: photos.results_of(photos.lexicon.photos_in_folder(text)),
        read=_read_folder, unquoted=_while_found(lambda lexicon, text: lexicon.directories(text)),
        needs_quotes="among others", file_test=_in_folder,
        choices=lambda lexicon: lexicon.known.folder_choices(),
    ),
    FilterKind(
        "album", "Wedding", "part of the album's name", _in_albums,
        unquoted=_while_found(lambda lexicon, text: any(text in fold(name) for name in lexicon.known.albums.names)),
        needs_quotes="among others", choices=lambda lexicon: lexicon.known.albums.names,
    ),
    FilterKind(
        "title", "regatta", "part of the title",
        lambda photos, text: photos.results_of(full_text.titled(photos.db, text)),
        unquoted=_while_found(lambda lexicon, text: full_text.titled(lexicon.db, text)), needs_quotes="among others",
    ),
    FilterKind(
        "name", "IMG_20", "part of the file's name",
        lambda photos, text: photos.results_of(photos.lexicon.photos_named(text)),
        unquoted=_while_found(lambda lexicon, text: lexicon.photos_named(text)), needs_quotes="among others",
        file_test=_has_name,
    ),
    FilterKind(
        "type", "video", "photo, video, raw or screenshot",
        lambda photos, kind: photos.columns["kinds"] & 1 << KINDS.index(kind) != 0,
        read=_one_of("type", "type", KINDS, {}), shows_values=True, choices=lambda lexicon: KINDS,
    ),
    FilterKind(
        "rating", "4..", "stars, or a range of them",
        lambda photos, stars: photos.columns["rating"] == stars,
        read=_read_ratings,
    ),
    FilterKind(
        "is", "favourite", "favourite, vertical, horizontal, panorama or live",
        lambda photos, trait: photos.columns["traits"] & 1 << list(names.TRAITS).index(trait) != 0,
        read=_one_of("is", "property", _IS, _IS_SYNONYMS), shows_values=True, choices=lambda lexicon: _IS,
    ),
    FilterKind(
        "has", "place", "place, people or text",
        lambda photos, what: _HAS[what](photos),
        read=_one_of("has", "property", _HAS, _HAS_SYNONYMS), shows_values=True, choices=lambda lexicon: _HAS,
    ),
    FilterKind(
        "length", "60..", "seconds of video, as a range",
        lambda photos, ends: (photos.columns["seconds"] >= ends[0]) & (photos.columns["seconds"] <= ends[1]),
        read=_read_length,
    ),
    FilterKind(
        "text", "invoice", "exact text in the picture, caption or name",
        lambda photos, text: photos.results_of(photos.lexicon.photos_containing(text)),
        needs_quotes="always",
    ),
    FilterKind("like", "photo.jpg", "like an example picture", None, read=_read_picture, unquoted=_unquoted_picture),
    FilterKind(
        "saved", "NAME", "a saved search", None,
        read=_read_saved, unquoted=_longest_of(lambda lexicon: lexicon.saved()),
        choices=lambda lexicon: lexicon.saved(),
    ),
)  # fmt: skip
FILTERS = {kind.name: kind for kind in _TABLE}

# What the names in a sentence become. These match whole words, and cannot be typed.
_UNTYPED = (
    FilterKind(
        "directories", "", "", lambda photos, ids: photos.results_of(files.photos_in_directories(photos.db, ids)),
        file_test=lambda lexicon, ids: lambda file: file.directory_id in ids,
    ),
    FilterKind("whole album", "", "", lambda photos, name: photos.among(albums.photos(photos.db, name))),
    FilterKind("name words", "", "", _with_words("name"), file_test=_has_words),
    FilterKind("title words", "", "", _with_words("title")),
    FilterKind("caption", "", "", lambda photos, text: photos.results_of(full_text.captioned(photos.db, text))),
)  # fmt: skip
UNTYPED = {kind.name: kind for kind in _UNTYPED}
