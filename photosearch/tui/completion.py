"""What the text typed so far could become. Each function gives pairs of a label and the whole new text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice

from photosearch.library import Library
from photosearch.query.filters import FILTERS, quote
from photosearch.user_text import fold, printable

Choice = tuple[str, str]
_MOST = 40
_FILTER = re.compile(r'(?:^|(?<=\s))-?(\w+):("?)([^":]*)$')
_LAST_WORD = re.compile(r"(?:^|(?<=[\s-]))[a-z]{2,}$")
_AFTER_IN = re.compile(r"\b(?:in|near) (\w[\w ]+)$")


class NameCompleter:
    """Some names, to be found by their start or by the start of a later word."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = [(name, fold(name)) for name in names]

    def starting(self, typed: str, *, any_word: bool = True) -> list[str]:
        start = fold(typed) + " " * typed.endswith(" ")
        found = [name for name, folded in self._names if folded.startswith(start)]
        if any_word:
            found += [name for name, folded in self._names if f" {start}" in folded and not folded.startswith(start)]
        return found[:_MOST]

    def choices(self, typed: str) -> list[Choice]:
        return [(name, name) for name in self.starting(typed)]


class FilterValues(dict[str, NameCompleter]):
    """What each filter can take, looked up when first needed."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def __missing__(self, name: str) -> NameCompleter:
        return self.setdefault(name, NameCompleter(self._library.filter_choices(name)))


def complete_query(text: str, values: Mapping[str, NameCompleter]) -> list[Choice]:
    if (found := _FILTER.search(text)) and found[1].lower() in FILTERS:
        name, typed = found[1].lower(), found[3]
        if not typed.startswith(" "):
            before = text[: found.start(2)]
            options = [(value, f"{before}{quote(value)} ") for value in values[name].starting(typed)]
            if options:
                return [] if [fold(value) for value, _ in options] == [fold(typed)] and not found[2] else options
    choices = []
    if found := _AFTER_IN.search(text):
        places = values["place"].starting(found[1], any_word=False)
        choices += [(place, f"{text[: found.start(1)]}{place} ") for place in places if fold(place) != fold(found[1])]
    if found := _LAST_WORD.search(text):
        choices += [(f"{name}:", f"{text[: found.start()]}{name}:") for name in FILTERS if name.startswith(found[0])]
    return choices


def complete_folder(text: str) -> list[Choice]:
    parent, start = os.path.split(text)
    with suppress(OSError, ValueError), os.scandir(os.path.expanduser(parent or ".")) as entries:
        names = sorted(
            entry.name
            for entry in islice(entries, 5000)
            if entry.name.casefold().startswith(start.casefold())
            and (start or not entry.name.startswith("."))
            and printable(entry.name) == entry.name
            and entry.is_dir()
        )
        return [(name, os.path.join(parent, name, "")) for name in names[:_MOST]]
    return []
