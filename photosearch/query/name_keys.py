"""Reduces a name, or what was typed for it, to the words that have to agree."""

import re
from collections.abc import Iterable

from photosearch.query.sentence import PHOTO_NOUNS, word_set
from photosearch.query.spans import MONTHS
from photosearch.user_text import fold

# These may be typed or left out: `Tom & Sarah's wedding photos` is `tom sarah wedding`.
CONNECTING = PHOTO_NOUNS | word_set(
    "a an the and of in on at to for with from my our und der die das von im am mit et le la les de du des en y el del"
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_NUMBERS = {word: str(number) for number, word in enumerate(_ORDINALS.split(), 1)}
# Letters that Unicode does not take apart, and that people type without their stroke.
PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"}
_SHORT_FORMS = {"birthday": "bday", "christmas": "xmas"}
_POSSESSIVE = re.compile(r"(?<=[^\W_])['’`_]s(?![^\W_])")  # Takeout writes `_` for an apostrophe
_WORD = re.compile(r"\d+(?:st|nd|rd|th)(?![a-z])|\d+|[^\s\d!-/:-@\[-`{-~\u2000-\u206f\u3000-\u303f«»¡¿·]+")
_ELIDED = re.compile(r"\b[dlDL]['’](?=\w)")
_HUMP = re.compile(r"(?<=[A-Za-z][a-z])(?=[A-Z][a-z])")


def name_words(text: str) -> tuple[str, ...]:
    """`Zoë's 5th birthday` gives `zoe`, `5` and `birthday`."""
    text = _POSSESSIVE.sub("", _ELIDED.sub("", plain(fold(text))))
    words = _WORD.findall(text.replace("'", "").replace("’", ""))
    return tuple(word.rstrip("stndrh") if word[0].isdecimal() else word for word in words if word not in CONNECTING)


def plain(folded: str) -> str:
    if not folded.isascii():
        for letter, typed in PLAIN_LETTERS.items():
            folded = folded.replace(letter, typed)
    for word, short in _SHORT_FORMS.items():
        folded = folded.replace(short, word)
    return folded


def key(word: str) -> str:
    """Equal for a singular and its plural, and for a possessive that was typed with no apostrophe."""
    if len(word) < 4 or word[-1] != "s" or word[-2] == "s":
        return _NUMBERS.get(word, word)
    if word.endswith("ies") and len(word) > 5:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("ches", "shes", "xes", "sses")) else word[:-1]


def forms(word: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((word, key(word), key(word) + "s", _SHORT_FORMS.get(word, word))))


def spellings(name: str) -> list[tuple[str, ...]]:
    """The words of a name, and other ways to split it: `Italy Trip` for `ItalyTrip`, and `dAzur` for `d'Azur`."""
    return [
        name_words(each) for each in dict.fromkeys((name, _HUMP.sub(" ", name), _ELIDED.sub(lambda m: m[0][0], name)))
    ]


def is_date_word(word: str) -> bool:
    return word.isdecimal() or word in MONTHS


def subjects(words: Iterable[str]) -> list[str]:
    """The words that say what a name is about. Dates and numbers need not be typed, unless it has nothing else."""
    words = list(words)
    return [word for word in words if not is_date_word(word)] or [word for word in words if not word.isdecimal()]
