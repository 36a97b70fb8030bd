"""The full-text indexes of file names, titles, captions and the text in pictures, by trigram and by word."""

import re
from collections.abc import Sequence
from typing import Literal

from photosearch.catalog.database import Database
from photosearch.user_text import fold

Column = Literal["name", "title", "caption", "text"]
Forms = tuple[str, ...]  # the ways to write one word, such as its singular and its plural
_SHORTEST_INDEXED = 3  # the index holds trigrams
_PADDING = "\n\n"  # so that every character starts a trigram
_SHORTEST_JOINED = 7  # a shorter word turns up across spaces by chance: `ikea` in `like a`
_TELLING = 7  # a word of this many letters is seldom part of another by chance
_UNSPACED = "[\u0e00-\u0eff\u3040-\u9fff]"  # compiled on first use, since that takes a millisecond
_GAPS = re.compile(r"[\s\-\u2010]")
_COMPOUND = re.compile(r"\b\w+(?:[-\u2010'’]\w+)+")


def store(db: Database, photo_id: int, column: Column, lines: Sequence[str]) -> None:
    folded = ("\n" if column == "name" else " ").join(filter(None, map(fold, lines)))
    padded = folded and (f" {folded} " if column == "text" else folded) + _PADDING
    table = f"{column}s" if column in ("name", "title") else "words"
    if padded == (db.value(f"select {column} from {table} where rowid = ?", [photo_id]) or ""):
        return
    _put(db, table, photo_id, {column: padded} | ({"joined": _GAPS.sub("", folded)} if column == "text" else {}))
    if table == "words":
        _put(db, "whole_words", photo_id, {column: _spaced(" ".join([_fused(folded), *_COMPOUND.findall(folded)]))})


def _put(db: Database, table: str, photo_id: int, values: dict[str, str]) -> None:
    parameters = [*values.values(), photo_id]
    if not db.run(f"update {table} set {', '.join(f'{name} = ?' for name in values)} where rowid = ?", parameters):
        db.run(f"insert into {table} ({', '.join(values)}, rowid) values ({'?, ' * len(values)}?)", parameters)


def named(db: Database, phrase: str) -> list[int]:
    """The photos that have the phrase in a file's name, also as part of a word."""
    if len(folded := fold(phrase)) < _SHORTEST_INDEXED:
        return _with_trigram_starting(db, "name_trigrams", folded)
    return db.column("select rowid from names where names match ?", [_quoted(folded)])


def titled(db: Database, phrase: str) -> list[int]:
    """The photos that have the phrase in their title, also as part of a word."""
    return db.column("select rowid from titles where instr(title, ?)", [fold(phrase)])


def with_words(db: Database, column: Literal["name", "title"], words: Sequence[Forms], limit: int = -1) -> list[int]:
    """The photos whose file names, or whose title, have each word in one of its forms. Those hold no punctuation.

    Long words may be run together with others, as in `QuillonRegatta.jpg`.
    """
    indexed = [forms for forms in words if min(map(len, forms)) >= _SHORTEST_INDEXED]
    wanted = " AND ".join(f"({' OR '.join(map(_quoted, forms))})" for forms in indexed)
    if not wanted:
        return []
    if len(indexed) == len(words) and sum(len(forms[0]) for forms in words) >= _TELLING + 3 * (len(words) - 1):
        return db.column(f"select rowid from {column}s where {column}s match ? limit ?", [wanted, limit])
    tests = " and ".join("(" + " or ".join([f"' ' || {column} glob ?"] * len(forms)) + ")" for forms in words)
    return db.column(
        f"select rowid from {column}s where {column}s match ? and {tests} limit ?",
        [wanted, *(_alone(form) for forms in words for form in forms), limit],
    )


def _alone(word: str) -> str:
    """A GLOB pattern for a number with no digit beside it, or a word with no letter beside it."""
    edge = "[^0-9]" if word.isdecimal() else "[^a-zα-ωа-я]"
    return f"*{edge}{word}{edge}*"


def captioned(db: Database, phrase: str) -> list[int]:
    """The photos whose caption or title has this folded phrase as whole words."""
    return db.column(
        "select rowid from whole_words where whole_words match ?", [f"caption: {_quoted(_spaced(phrase))}"]
    )


def containing(db: Database, phrase: str) -> list[int]:
    """Like `named`, but also in captions and in the text in pictures, where spaces may be missing or extra."""
    if len(folded := fold(phrase)) < _SHORTEST_INDEXED:
        return named(db, phrase) + _with_trigram_starting(db, "word_trigrams", folded)
    forms = [f"{{caption text}}: {_quoted(folded)}"]
    if len(joined := _GAPS.sub("", folded)) >= _SHORTEST_INDEXED:
        if len(joined) >= _SHORTEST_JOINED or re.search(_UNSPACED, joined):
            forms.append(f"joined: {_quoted(joined)}")
        else:
            split = (f" {joined[:at]}{gap}{joined[at:]} " for at in range(1, len(joined)) for gap in " -")
            forms += (f"text: {_quoted(form)}" for form in (joined, *split))
    return named(db, phrase) + db.column("select rowid from words where words match ?", [" OR ".join(forms)])


def _with_trigram_starting(db: Database, table: str, start: str) -> list[int]:
    return db.column(
        f"""select distinct doc from {table} where term >= :s and term <= :s || char(1114111, 1114111)
        and col != 'joined'""",
        {"s": start},
    )


def with_all(db: Database, phrases: Sequence[str], limit: int = -1) -> list[int]:
    """The photos whose text or caption has each of these folded phrases as whole words, singular or plural."""
    wanted = " AND ".join(f"({' OR '.join(_quoted(_spaced(form)) for form in _forms(each))})" for each in phrases)
    return db.column("select rowid from whole_words where whole_words match ? limit ?", [wanted, limit])


def _forms(phrase: str) -> set[str]:
    fused = _fused(phrase)
    return {phrase, fused, fused[:-1] if fused.endswith("s") else fused + "s"} if len(fused) > 2 else {phrase}


def _fused(text: str) -> str:
    """`wi-fi` becomes `wifi`."""
    return _COMPOUND.sub(lambda compound: re.sub(r"\W", "", compound[0]), text)


def _spaced(text: str) -> str:
    """In scripts that have no spaces, each character counts as a word."""
    return text if text.isascii() else re.sub(_UNSPACED, r" \g<0> ", text)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
