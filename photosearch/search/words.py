"""Writes query strings: from shell arguments, and from values that must parse back exactly."""

from __future__ import annotations

from collections.abc import Sequence

FILTER_NAMES = ("date", "place", "camera", "tag", "folder", "name", "type", "rating", "text", "like", "saved")
# Each opening quote, with the marks that close it.
QUOTES = {'"': '"”', "“": '”"“', "”": '”"', "„": '“”"', "＂": "＂", "「": "」", "«": "»", "'": "'", "‘": "’'"}


def quote(value: str) -> str:
    """`value` as a filter's value. A quote inside is doubled; a backslash is an ordinary character."""
    if value.isascii() and value.replace("_", "").isalnum():
        return value
    return '"' + value.replace('"', '""') + '"'


def join_arguments(args: Sequence[str]) -> str:
    """One query from shell arguments, with the quotes that the shell ate put back where only they can tell."""
    return " ".join(_requoted(argument, alone=len(args) == 1) for argument in args)


def _requoted(argument: str, *, alone: bool) -> str:
    words = argument.split()
    if len(words) < 2 or any(_is_syntax(word) for word in words[1:]):
        return argument
    name = _filter_name(argument)
    # The parser finds the end of any other value by asking the library or the file system. A lone
    # `folder:Trips beach` or `-people beach` may be a whole query, so that is left to the parser too.
    if name == "text" or (name in ("camera", "folder", "name") and not alone):
        start = argument.replace("：", ":").index(":") + 1
    elif not name and not alone and argument[0] == "-" and argument[1].isalpha():
        start = 1
    else:
        return argument
    value = argument[start:]
    return argument if not value.strip() or value[0] in QUOTES else argument[:start] + quote(value)


def _filter_name(text: str) -> str:
    name, colon, _ = text.removeprefix("-").replace("：", ":").partition(":")
    return name.lower() if colon and name.lower() in FILTER_NAMES else ""


def _is_syntax(word: str) -> bool:
    return word == "+" or (word[0] == "-" and word[1:2].isalpha()) or bool(_filter_name(word) and word[-1] != ":")
