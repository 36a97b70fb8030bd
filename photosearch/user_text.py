"""Text from users and for users: how it is compared, how it is made safe to show, and how things are counted in it."""

import re
import unicodedata
from collections.abc import Sequence

from photosearch.errors import PhotosearchError

_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def fold(text: str) -> str:
    """`Café  Ｍünchen` becomes `cafe munchen`. Undecodable bytes and control characters become spaces."""
    if not (text.isascii() and text.isprintable()):
        parts = unicodedata.normalize("NFKD", text).casefold()
        kept = (c for c in parts if not "\u0300" <= c <= "\u036f")
        text = unicodedata.normalize("NFC", "".join(c if c.isprintable() else " " for c in kept))
    return " ".join(text.lower().split())


def printable(text: str) -> str:
    """For a terminal: control codes, direction overrides and undecodable bytes are spelled out."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1].replace("\\udc", "\\x"), text)


def checked_name(text: str, what: str = "tag's name", most: int = 200) -> str:
    """Text that the user typed, fit to be stored."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if _NOT_TEXT.search(text):
        raise PhotosearchError(f"The {what} {text!r} holds a control code or a byte that is not text. Type it again.")
    if not fold(text):
        raise PhotosearchError(f"The {what} is empty. Give a word or a few.")
    if len(text) > most:
        raise PhotosearchError(f"The {what} has {len(text):,} characters. Keep it to {most:,}.")
    return text


def first_and_more(items: Sequence[object]) -> str:
    """`a.jpg`, or `a.jpg and 12 more`."""
    return f"{items[0]}" + f" and {len(items) - 1:,} more" * (len(items) > 1)


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 photo`, `1,200 photos`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
