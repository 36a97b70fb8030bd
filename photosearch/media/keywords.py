"""Keywords as photo tools write them: in lists, and as paths in a tree, of which every level counts."""

import re
from collections.abc import Container, Iterable, Iterator

from photosearch.media import fields
from photosearch.media.machine_text import is_machine_keyword

_LONGEST_LIST = 10_000
_MOST_IN_A_NAME = 4  # parts between commas; up to so many, the whole stays a keyword too: `Portland, Oregon, USA`
_LEVELS = re.compile(r"\s*(?:\||->|::|[/\\<>›»→])\s*| : |(?<=[^\W\d_]):(?=[^\W\d_])")
_DOTTED = re.compile(r"[A-Z][^.]+[^\W\d_](?:\.[A-Z][^.]+){2,}")  # `People.Cousins.Orla`, and not `St.Louis`
_WORD = re.compile(r"[^\W\d_]{3}|[\u3040-\ud7a3]")
_BOOKKEEPING = ("darktable", "_Digikam_Internal_Tags_")  # trees such as `darktable|format|nef`


def read_keywords(values: Iterable[object], camera: str | None = None, whole: Container[str] = ()) -> tuple[str, ...]:
    """From a field with no stated separators. Words in `whole` are known to be the user's, and stay as they are."""
    texts = [text for value in values if (text := fields.text(value, _LONGEST_LIST))]
    words: list[str] = []
    for text in texts:
        if text in whole:
            words.append(text)
            continue
        listed = [word for word in map(str.strip, re.split("[;；]", text)) if word]
        if len(texts) == len(listed) == 1 and "=" not in text:  # among others, it is one name: `Paris, Texas`
            parts = [word for word in map(str.strip, re.split("[,，、]", text)) if word]
            listed = parts if len(parts) > _MOST_IN_A_NAME else [*listed, *parts]
        words += (each for word in listed if not is_machine_keyword(word, camera) for each in _with_levels(word))
    return fields.keywords(words)


def _with_levels(word: str) -> Iterator[str]:
    """The word as it was written stays too, since `either/or` is no path. `AC/DC`, `f/2.8` and `24/7` are not split."""
    levels = [level for level in (word.split(".") if _DOTTED.fullmatch(word) else _LEVELS.split(word)) if level]
    if len(levels) > 1 and is_bookkeeping(levels):
        return
    if "|" not in word:
        yield word
    has_words = len(levels) > 1 and _WORD.search(word if len(levels[0]) > 1 else levels[0])
    if (has_words and "://" not in word and "=" not in word) or "|" in word:
        yield from reversed(levels)


def is_bookkeeping(path: list[str]) -> bool:
    return path[0] in _BOOKKEEPING
