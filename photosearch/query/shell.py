"""Joins shell arguments into one query, putting back the quotes that the shell has removed."""

from __future__ import annotations

from collections.abc import Sequence

from photosearch.query.filters import FILTERS, QUOTES, quote


def join_arguments(args: Sequence[str]) -> str:
    return " ".join(_requoted(argument, alone=len(args) == 1) for argument in args)


def _requoted(argument: str, *, alone: bool) -> str:
    words = argument.split()
    if len(words) < 2 or any(_is_syntax(word) for word in words[1:]):
        return argument
    name = _filter_name(argument)
    # The parser can find where most values end by asking the library. It needs the quotes only for the others. A
    # single argument such as `folder:Trips beach` may be a whole query, so it is left as it is.
    if name and (
        FILTERS[name].needs_quotes == "always" or (FILTERS[name].needs_quotes == "among others" and not alone)
    ):
        start = argument.replace("：", ":").index(":") + 1
    elif not name and not alone and argument[0] == "-" and argument[1].isalpha():
        start = 1
    else:
        return argument
    value = argument[start:]
    return argument if not value.strip() or value[0] in QUOTES else argument[:start] + quote(value)


def _filter_name(text: str) -> str:
    name, colon, _ = text.removeprefix("-").replace("：", ":").partition(":")
    return name.lower() if colon and name.lower() in FILTERS else ""


def _is_syntax(word: str) -> bool:
    return word == "+" or (word[0] == "-" and word[1:2].isalpha()) or bool(_filter_name(word) and word[-1] != ":")
