"""What is known of a word beyond this library. `scripts/make_word_lists.py` makes all lists but `everyday_places`."""

from bisect import bisect_right
from functools import cache
from pathlib import Path

from photosearch.user_text import fold


def is_everyday(word: str) -> bool:
    """Whether a folded word is often just a word: `rose`, `max` and `beach`, but not `emma`."""
    return _has("everyday_words", word)


def is_everyday_place(name: str) -> bool:
    """Whether a place's name is more often plain words: `orange`, `the rocks`."""
    return _has("everyday_places", fold(name).removeprefix("the "))


def is_sight(name: str) -> bool:
    """Whether it can be seen from outside its place, as the Matterhorn and the Eiffel Tower can."""
    return _has("sight_places", fold(name))


def is_major_place(name: str) -> bool:
    """A country, a region or a large city."""
    return _has("major_places", fold(name))


def is_minor_place(name: str) -> bool:
    return _has("minor_places", fold(name))


def _has(name: str, entry: str) -> bool:
    lines, wanted = _lines(name), entry.replace(" ", "_").encode(errors="replace")
    return wanted in lines[bisect_right(lines, wanted, key=lambda line: line.partition(b" ")[0]) - 1].split()


@cache
def _lines(name: str) -> list[bytes]:
    """The lists are sorted. Finding a few words' lines is far quicker than building a set of all the words."""
    return Path(__file__).with_name(f"{name}.txt").read_bytes().splitlines()
