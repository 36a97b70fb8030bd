"""Rewrites a German, French or Spanish date as the English words that `periods` reads.

Each word is first replaced by its English one, which gives a gloss: `l'été dernier` becomes `the summer previous`.
REWRITES then turn the gloss into `last summer`.
"""

import re
import unicodedata
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import NamedTuple

from photosearch.query import foreign_date_words as vocabulary
from photosearch.query.periods import APOSTROPHES, Form, Period, short_year
from photosearch.query.sentence import Sentence, word_set
from photosearch.query.spans import FIXED_HOLIDAYS, MONTHS, SEASONS, WEEKDAYS

_MOST_WORDS = 20  # enough for `desde el 3 de marzo del año 2019 hasta el 5 de abril del año 2020`
_MARKS = word_set(". , - – ° º")
# A phrase made only of these and of numbers is left to the English reader.
_ALSO_ENGLISH = word_set("a an in six weekend , - –").union(MONTHS, SEASONS)
# A gloss with none of these and no number cannot be a date.
_DATE_WORDS = word_set("today yesterday tonight last past previous this ago ago_or_before since").union(
    MONTHS, SEASONS, (name.replace(" ", "_") for name in (*FIXED_HOLIDAYS, "easter", "easter sunday", "holy week"))
)
_JOINTS = vocabulary.GERMAN_JOINTS | vocabulary.FRENCH_JOINTS | vocabulary.SPANISH_JOINTS
_MEASURES = word_set("m km meter metern metres metros euro euros uhr")

_MONTH = "(?:january|february|march|april|may|june|july|august|september|october|november|december)"
_UNIT = "(?:day|week|month|year)s?"
_PART = r"(?:early|mid|late|\w+_half_of)"
# They are applied in this order, and compiled only when a query first needs them.
REWRITES = (
    # Numbers: `3. März`, `03/04/2019` with the day first, `les années 90`, `im Jahr 2019`.
    (rf"(\b\d\d?|{_MONTH}) [.°] ", r"\1 "),
    (r"\b(\d\d?)[-./](0?\d|1[012])[-./](\d{4})\b", r"\3-\2-\1"),
    (r"\.\.", " to "),
    (r"\byears ((?:\d\d)?\d0)(?<!2000)(?<!20[1-9]0)\b|\b(?<=the )years (20\d0)\b", r"\1\2s"),
    (r"(\d0s) years", r"\1"),
    # Word order: `l'été dernier`, `les 3 derniers mois`, `vor 3 Jahren`, `depuis 3 ans`.
    (r"\b(?!(?:the|this|in|of|to|from|during|since|until|before|after|and|or|early|mid|late) )"
     r"((?:\d\d? (?:of )?)?[a-z_]+) previous", r"last \1"),
    (r"(?:this )?(?:\b(\d+ ))?(?:previous|past) (?=\d+ |\w+s\b)", r"past \1"),
    (r"previous", "last"),
    (rf"^since (?:ago )?((?:\d+|a) {_UNIT})", r"past \1"),
    (rf"\bago(?:_or_before)? ((?:\d+|a) {_UNIT})\b", r"\1 ago"),
    (r"ago_or_before", "before"),
    (r"starting", "since"),
    # Small words that English does without, or chooses differently.
    (r"\bthe ", ""),
    (rf"(?:{'|'.join(WEEKDAYS)}) (?:, )?(?=\d\d? (?:of )?{_MONTH})", ""),
    (r"\b(years? \d{4}$|years? \d{4} |(?:\d\d)?\d0s\b)", r"the \1"),
    (r"the years", "the year"),
    (rf"^(?:to |in )?month (?:of )?(?={_MONTH})", "in "),
    (rf"\bmonth (?:of )?(?={_MONTH})|\bday (?=\d\d? (?:of )?{_MONTH})", ""),
    (r"(?<= )from\b", "of"),
    (rf"\b(before|after|since|{_PART}) of ", r"\1 "),
    (r"^(?:of|from) (?=before|after)", ""),
    (r"^of ", "from "),
    (r"^to |^in (?=christmas|new_year|valentines|halloween)", "at "),
    (r"^((?:in|on) .*) to ", r"\1 at "),
    # Ranges: `du 3 au 5 mars`, `juin-juillet 2019`.
    (r"^between (?=\d\d? and \d)(\d\d?) and", r"from \1 to"),
    (rf"(?<!\S)(\d\d?) (?:to|until|-|–) (\d\d? (?:of )?{_MONTH})", r"\1-\2"),
    (rf"({_MONTH}) (?={_MONTH})", r"\1 to "),
    (r"_", " "),
)  # fmt: skip


class Phrase(NamedTuple):
    """Words of a sentence that may be a date."""

    start: int
    end: int
    language: str
    gloss: tuple[str, ...]
    english: str
    abbreviated: bool  # whether it holds the short name of a month


class _Dictionary(NamedTuple):
    english: dict[tuple[str, ...], str]
    pieces: frozenset[str]  # every word of every phrase
    abbreviations: frozenset[str]


def phrases_at(words: Sentence, at: int, today: date) -> Iterator[Phrase]:
    """The ways to put the words from `at` into English, the longest first."""
    if not _leads_to_foreign_word(words, at):
        return
    found = [phrase for language in vocabulary.LANGUAGES for phrase in _glosses(words, at, language, today)]
    for phrase in sorted(found, key=lambda phrase: -phrase.end):
        english = " ".join(phrase.gloss)
        for pattern, replacement in _compiled_rewrites():
            english = pattern.sub(replacement, english)
        # With no year, these languages put the day first, so `mars 2` is none. `Die letzten Jahre` says too little.
        if not re.search(rf"{_MONTH} \d\d?(?!\S| (?:of |, )?\d{{4}})|[lp]ast {_UNIT}(?<=s)\b", english):
            yield phrase._replace(english=english)


def value_in_english(value: str, today: date) -> str:
    """The English for the whole of `value`, or else `value` itself."""
    words = Sentence(value)
    longest = next(phrases_at(words, 0, today), None)
    return longest.english if longest and longest.end == len(words) else value


def after_lookalike(words: Sentence, at: int) -> int | None:
    """Where a name such as `Chiang Mai` ends, if one starts at `at`."""
    return next(filter(None, (words.after(at, name) for name in _lookalikes().get(words[at], ()))), None)


def is_meant(words: Sentence, phrase: Phrase, period: Period, today: date) -> bool:
    """Distinguishes `vor 2019` from `vor 2000 Zuschauern`, and `à Noël` from `sapin de Noël`."""
    start, end, gloss = phrase.start, phrase.end, phrase.gloss
    following = _pieces(words[end])[0]
    complete = words.breaks_at(end) or following in _JOINTS
    lead = phrase.english.split()[0]
    numbered = any(word[0].isdecimal() for word in gloss)
    if phrase.abbreviated and not numbered:
        return False
    if words[start - 1] in vocabulary.WITH and gloss[0] not in ("in", "on", "of", "from"):
        return False  # `avec Avril 2019`
    if gloss[0] == "the" and (gloss[1] in MONTHS or (period.form is Form.YEAR and gloss[1][0].isdecimal())):
        return False  # the article belongs to something else, as in `LA 2019`
    if period.form is Form.SURE:
        return _is_sure(words, phrase, complete, following)
    if period.form is Form.YEAR:
        year = period.span.last.year
        return complete or (1900 < year <= today.year and year % 50 != 0 and following not in _MEASURES)
    alone = words.only_filler(0, start) and words.only_filler(end, len(words))
    if period.form is Form.DECADE:
        return alone or (complete and lead not in ("the", "early", "mid", "late"))
    if period.form is Form.DAY:
        if not gloss[0][0].isdecimal():
            return complete or numbered
        return words[start][0].isdecimal() and (not words.is_word(end) or following in _JOINTS)
    if period.form is Form.MONTH:
        return _is_month(words, phrase, complete, alone)
    if period.form is Form.HOLIDAY:
        describes = gloss[0] == "of" or words.typed(start, end).lower() == "a halloween"
        return complete and not describes and lead in ("on", "at", "during", "from", "between", "since")
    return period.form is Form.FEAST and lead == "since"


def _is_sure(words: Sentence, phrase: Phrase, complete: bool, following: str) -> bool:
    start, end, gloss = phrase.start, phrase.end, phrase.gloss
    if words[start] == "hier" and end == start + 1:
        return complete and not _may_be_german(words, start)
    if gloss in (("today",), ("yesterday",)):
        # `Ayer` and `Hoy` are also places.
        is_name = start > 0 and words.typed(start, end).istitle() and phrase.language == "es"
        opens_name = not complete and words.typed(end, end + 1).istitle() and phrase.language == "es"
        return not (is_name or opens_name or words[start - 1] in ("of", "in", "at", "to"))
    if gloss == ("ago", "a", "day"):
        return not words.is_word(end)  # `hace un día soleado` is about the weather
    if {"last", "past", "previous"} & set(gloss[-2:]):
        # `La dernière semaine des vacances` counts from some other time than now.
        counts_from_elsewhere = gloss[-1] != "previous" and following in ("de", "du", "des", "d'", "del", "der")
        was_last = words.after(start, "a ete") or words.after(start - 1, "a ete")
        return not (counts_from_elsewhere or was_last or words[start - 1] in vocabulary.BEFORE_A_NOUN)
    return True


def _is_month(words: Sentence, phrase: Phrase, complete: bool, alone: bool) -> bool:
    """For a month, or a range of months, with no year."""
    start, gloss = phrase.start, phrase.gloss
    if "month" in gloss or sum(word in MONTHS for word in gloss) > 1:
        return complete
    if gloss[0] == "of":  # `fotos de julio`, but neither `fotos de Julio` nor `flores de mayo`
        is_name = words.typed(phrase.end - 1, phrase.end).istitle()
        return complete and not is_name and (start == 0 or words[start - 1] in vocabulary.PHOTOS)
    if len(gloss) == 1:
        return alone and words[start] not in vocabulary.MONTHS_THAT_ARE_NAMES
    return words[start] in ("im", "en") or (complete and gloss[0] not in ("on", "to", "around"))


def _may_be_german(words: Sentence, hier: int) -> bool:
    """`Hier` is yesterday in French, and here in German, whose nouns have capitals."""
    others = [at for at in range(len(words)) if at != hier and words.is_word(at)]
    pieces = {_pieces(words[at])[0] for at in others}
    if pieces & vocabulary.GERMAN_JOINTS:
        return True
    is_french = pieces & vocabulary.FRENCH_JOINTS or "photos" in pieces
    return not is_french and any(words.typed(at, at + 1).istitle() for at in others)


def _leads_to_foreign_word(words: Sentence, start: int) -> bool:
    """A quick test, so that an English query builds no dictionary and compiles no pattern."""
    for at in range(start, start + _MOST_WORDS):
        if words[at] == ".":
            return at > start and words[at + 1] != ""
        if words[at] in APOSTROPHES or words[at] in _MARKS:
            continue
        for piece in _pieces(words[at]):
            if piece not in _ALSO_ENGLISH and not (piece and _number_or_mark(piece) == piece):
                return piece in _all_pieces() or bool(_number_or_mark(piece))
    return False


def _glosses(words: Sentence, start: int, language: str, today: date) -> Iterator[Phrase]:
    """A phrase, with no English yet, for each word at which a date in this language could end."""
    dictionary = _dictionary(language)
    pieces, ends = _known_pieces(words, start, dictionary, today)
    gloss: list[str] = []
    at = 0
    is_foreign = has_date = abbreviated = False
    while at < len(pieces):
        sizes = range(min(len(pieces) - at, 6), 0, -1)
        size = next((size for size in sizes if tuple(pieces[at : at + size]) in dictionary.english), 1)
        typed = tuple(pieces[at : at + size])
        english = dictionary.english.get(typed) or _number_or_mark(typed[0])
        if not english:
            return
        gloss += english.split()
        at += size
        is_foreign |= any(piece not in _ALSO_ENGLISH and piece != english for piece in typed) or english == "."
        has_date |= any(word in _DATE_WORDS or word[0].isdecimal() for word in english.split())
        abbreviated |= size == 1 and typed[0] in dictionary.abbreviations
        can_end = gloss[-1] not in ("the", "of", "to", "in", "on", "and", "or", *_MARKS)
        if is_foreign and has_date and can_end and at in ends:
            yield Phrase(start, ends[at], language, tuple(gloss), "", abbreviated)


def _known_pieces(words: Sentence, at: int, dictionary: _Dictionary, today: date) -> tuple[list[str], dict[int, int]]:
    """The pieces up to the first word that is no part of any date. For a count of pieces, also where its words end."""
    pieces: list[str] = []
    ends = {}
    limit = at + _MOST_WORDS
    while at < limit and not (pieces and words[at + 1] == "mar" and after_lookalike(words, at)):
        year = short_year(words, at, today)
        more = [str(year)] if year else _pieces(words[at])
        if not all(piece in dictionary.pieces or _number_or_mark(piece) for piece in more):
            break
        pieces += more
        at += 2 if year else 1
        ends[len(pieces)] = at
    return pieces, ends


def _pieces(word: str) -> list[str]:
    """`l'été`, `mi-juillet` and `3.März` are each one word of a sentence, but several of a date."""
    if word.isalnum() or word.upper() == word:
        return [word]
    return word.replace("'", "' ").replace("-", " ").replace(".", " . ").split()


def _number_or_mark(piece: str) -> str:
    """`1er` is `1` and `90ern` is `90s`. Empty for a piece that is neither a number nor a mark."""
    if not piece[:1].isdecimal():
        return piece if piece in _MARKS else ""
    number = piece.rstrip("abcdefghijklmnopqrstuvwxyz")
    ending = piece[len(number) :]
    if not ending:
        return "" if number.strip("0123456789-./") else number
    if ending in ("er", "ern") and len(number) > 1:
        return f"{number}s"
    return number if len(number) <= 2 and ending in ("er", "e", "eme", "o", "ro", "ero", "ten") else ""


@cache
def _dictionary(language: str) -> _Dictionary:
    english, abbreviations = {}, set()
    for meaning, row in vocabulary.LANGUAGES[language].items():
        for short, phrases in enumerate(_folded(row).split("; ")):
            for phrase in phrases.split(", "):
                english[tuple(phrase.split())] = meaning
                if short:
                    abbreviations.add(phrase)
    return _Dictionary(english, frozenset(piece for key in english for piece in key), frozenset(abbreviations))


@cache
def _all_pieces() -> frozenset[str]:
    rows = " ".join(row for table in vocabulary.LANGUAGES.values() for row in table.values())
    return word_set(_folded(rows).replace(",", "").replace(";", ""))


def _folded(row: str) -> str:
    """A row of the tables, with spaces between its pieces. For Latin letters this equals `fold`, and is far quicker."""
    plain = unicodedata.normalize("NFKD", row.casefold()).encode("ascii", "ignore").decode()
    return plain.replace("'", "' ").replace("-", " ")


@cache
def _lookalikes() -> dict[str, list[str]]:
    by_first_word: dict[str, list[str]] = {}
    for name in vocabulary.NOT_DATES:
        by_first_word.setdefault(name.split()[0], []).append(name)
    return by_first_word


@cache
def _compiled_rewrites() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in REWRITES]
