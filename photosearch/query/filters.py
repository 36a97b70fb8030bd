"""The one table of filters, such as `date:2019`. The parser, the search, the help and completion all read it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

from photosearch.catalog import albums, files, full_text, names, people, tagged_files, tags, texts
from photosearch.query import filter_values as typed
from photosearch.query.filter_values import Context, label
from photosearch.records import KINDS
from photosearch.user_text import fold

if TYPE_CHECKING:
    from numpy import ndarray

    from photosearch.catalog.database import Database
    from photosearch.query.lexicon import Lexicon
    from photosearch.query.parsed import Days, Filter

FileTest = Callable[[files.ResultFile], bool]


class Photos(Protocol):
    """What a filter's `mask` is given. A mask is an array of booleans, indexed by photo id."""

    db: Database
    lexicon: Lexicon
    columns: dict[str, ndarray]  # those of `catalog.snapshot`, indexed likewise

    def among(self, photo_ids: Sequence[int]) -> ndarray: ...
    def results_of(self, photo_ids: Sequence[int]) -> ndarray: ...
    def with_value(self, column: str, values: Sequence[int]) -> ndarray: ...
    def taken_on(self, days: Days) -> ndarray: ...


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
    unquoted: Callable[[list[str], Context], str] = typed.first_word
    needs_quotes: Literal["always", "among others", "never"] = "never"  # where a shell has removed them
    choices: Callable[[Lexicon], Iterable[str]] = lambda lexicon: ()  # for completion
    # For a filter that is about files: whether one file of a photo in the mask has the value. None if all do.
    file_test: Callable[[Lexicon, Any], FileTest | None] = lambda lexicon, value: None


def read_filters(name: str, text: str, context: Context, *, negated: bool = False) -> list[Filter]:
    from photosearch.query.parsed import Filter

    kind = FILTERS[name]
    if kind.read_whole:
        return kind.read_whole(text, context, negated)
    values = kind.read(text, context)
    shown = ",".join(values) if kind.shows_values else text
    return [Filter(name, values, "not " * negated + label(name, shown), negated)]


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


def _albums_with(lexicon: Lexicon, text: str) -> list[str]:
    return [name for name in lexicon.known.albums.names if fold(text) in fold(name)]


def _in_albums(photos: Photos, text: str) -> ndarray:
    return photos.among([id for name in _albums_with(photos.lexicon, text) for id in albums.photos(photos.db, name)])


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
        read_whole=typed.read_date, unquoted=typed.longest_known(typed.is_date),
    ),
    FilterKind(
        "place", "Tokyo", "a town, region or country",
        lambda photos, name: photos.with_value("place", [id for id, _ in names.places_named(photos.db, name)]),
        read_whole=typed.read_place, unquoted=typed.unquoted_place,
        choices=lambda lexicon: names.place_names(lexicon.db),
    ),
    FilterKind(
        "person", "Emma", "a person, or the id of a group of faces", _with_person,
        read=typed.read_person, shows_values=True, unquoted=typed.longest_known(typed.is_person),
        choices=lambda lexicon: (person.name or "" for person in people.named(lexicon.db)),
    ),
    FilterKind(
        "camera", "iphone", "part of the camera's name",
        lambda photos, text: photos.with_value("camera", photos.lexicon.cameras(text)),
        unquoted=typed.while_found(lambda lexicon, text: lexicon.cameras(text)), needs_quotes="among others",
        choices=lambda lexicon: sorted(names.cameras(lexicon.db).values()),
    ),
    FilterKind(
        "tag", "dog", "a tag",
        lambda photos, name: photos.among(tags.results_with(photos.db, name)),
        read=typed.read_tag, shows_values=True,
        unquoted=typed.longest_of(lambda lexicon: lexicon.tag_names()), file_test=_has_tag,
        choices=lambda lexicon: (each.name for each in tags.counts(lexicon.db)),
    ),
    FilterKind(
        "folder", "Holidays", "part of the folder's path",
        lambda photos, text: photos.results_of(photos.lexicon.photos_in_folder(text)),
        read=typed.read_folder, unquoted=typed.while_found(lambda lexicon, text: lexicon.directories(text)),
        needs_quotes="among others", file_test=_in_folder,
        choices=lambda lexicon: lexicon.known.folder_choices(),
    ),
    FilterKind(
        "album", "Wedding", "part of the album's name", _in_albums,
        unquoted=typed.while_found(_albums_with),
        needs_quotes="among others", choices=lambda lexicon: lexicon.known.albums.names,
    ),
    FilterKind(
        "title", "regatta", "part of the title",
        lambda photos, text: photos.results_of(full_text.titled(photos.db, text)),
        unquoted=typed.while_found(lambda lexicon, text: full_text.titled(lexicon.db, text)),
        needs_quotes="among others",
    ),
    FilterKind(
        "name", "IMG_20", "part of the file's name",
        lambda photos, text: photos.results_of(photos.lexicon.photos_named(text)),
        unquoted=typed.while_found(lambda lexicon, text: lexicon.photos_named(text)), needs_quotes="among others",
        file_test=_has_name,
    ),
    FilterKind(
        "type", "video", "photo, video, raw or screenshot",
        lambda photos, kind: photos.columns["kinds"] & 1 << KINDS.index(kind) != 0,
        read=typed.one_of("type", "type", KINDS, {}), shows_values=True, choices=lambda lexicon: KINDS,
    ),
    FilterKind(
        "rating", "4..", "stars, or a range of them",
        lambda photos, stars: photos.columns["rating"] == stars,
        read=typed.read_ratings,
    ),
    FilterKind(
        "is", "favourite", "favourite, vertical, horizontal, panorama or live",
        lambda photos, trait: photos.columns["traits"] & 1 << list(names.TRAITS).index(trait) != 0,
        read=typed.one_of("is", "property", _IS, _IS_SYNONYMS), shows_values=True, choices=lambda lexicon: _IS,
    ),
    FilterKind(
        "has", "place", "place, people or text",
        lambda photos, what: _HAS[what](photos),
        read=typed.one_of("has", "property", _HAS, _HAS_SYNONYMS), shows_values=True, choices=lambda lexicon: _HAS,
    ),
    FilterKind(
        "length", "60..", "seconds of video, as a range",
        lambda photos, ends: (photos.columns["seconds"] >= ends[0]) & (photos.columns["seconds"] <= ends[1]),
        read=typed.read_length,
    ),
    FilterKind(
        "text", "invoice", "exact text in the picture, caption or name",
        lambda photos, text: photos.results_of(photos.lexicon.photos_containing(text)),
        needs_quotes="always",
    ),
    FilterKind("like", "photo.jpg", "like an example picture", None, read=typed.read_picture,
        unquoted=typed.unquoted_picture),
    FilterKind(
        "saved", "NAME", "a saved search", None,
        read=typed.read_saved, unquoted=typed.longest_of(lambda lexicon: lexicon.saved()),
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
