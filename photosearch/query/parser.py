"""Turns what the user typed into a Query."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice
from pathlib import Path

from photosearch.catalog import names
from photosearch.catalog.database import Database
from photosearch.errors import QueryError
from photosearch.query.certainty import Certainty
from photosearch.query.chinese import is_chinese
from photosearch.query.filter_values import QUOTES, Context, quote
from photosearch.query.filters import FILTERS, read_filters
from photosearch.query.free_words import FreeWords, printable_words
from photosearch.query.lexicon import Lexicon
from photosearch.query.names import whole_name
from photosearch.query.parsed import Part, Query, Role, either
from photosearch.query.sentence import GAP, alternatives
from photosearch.user_text import fold

MAX_LENGTH = 4000
MAX_PARTS = 32  # subjects, example pictures and exclusions; each takes a pass of the model and a score for each photo
MAX_FILTERS = 100
_MOST_WORDS = 24  # in a value with no quotes
_WORD = re.compile(r"[^\s，。；、！？]+")
_MOST_SAVED = 50  # saved searches that one query may draw in, however deeply
_NOT = re.compile(r"\b(?:not|without|except) $", re.IGNORECASE)
_FILTER = re.compile(r"([-－]?)(\w{2,20})[:：]")


def parse(text: str, lexicon: Lexicon, *, today: date, cwd: Path, literal: bool = False) -> Query:
    """Raises only QueryError."""
    if len(text) > MAX_LENGTH:
        raise QueryError(f"The query has {len(text):,} characters. Shorten it to at most {MAX_LENGTH:,}.")
    if literal:
        words = printable_words(text)
        return Query((Part(words),)) if words else Query()
    context = Context(lexicon, today, cwd)
    try:
        main = _Reader(context)
        query = main.query(text)
    except QueryError:
        if whole := whole_name(text, lexicon, exactly=True):  # a folder may be called `date: unknown`
            return Query(filters=(whole,), is_named=True)
        raise
    others = tuple(_other_readings(text, query, main))
    if (named := dict(others).get(Role.NAME)) and query.leaves_out and not named.leaves_out:
        return named  # `No kids weekend`, which would otherwise be joined by all the photos that it is not
    return replace(query, others=others)


def _other_readings(text: str, query: Query, main: "_Reader") -> Iterator[tuple[Role, Query]]:
    """Where a word may or may not be a name, the text is read again with more, or fewer, names taken as filters."""
    context, met = main.context, main.free.names

    def reading(least: Certainty, *, as_one_name: bool = False) -> Query:
        return _Reader(context, least, as_one_name).query(text)

    if not main.has_filter_syntax and (named := whole_name(text, context.lexicon, exactly=True)):
        if (len(text.split()) > 1 or not (query.parts or query.is_named)) and query.filters != (named,):
            yield Role.NAME, Query(filters=(named,), is_named=True)
    elif main.free.has_whole_name and (whole := reading(Certainty.LIKELY, as_one_name=True)).filters != query.filters:
        yield Role.NAME, whole
    if any(name.certainty is Certainty.POSSIBLE for name in met):
        yield Role.HINT, reading(Certainty.POSSIBLE)
    if likely := [name for name in met if name.certainty is Certainty.LIKELY]:
        yield Role.FALLBACK if all(name.is_place for name in likely) else Role.PLAIN, reading(Certainty.SURE)
    elif any(name.certainty is Certainty.SURE and not name.is_place and name.filter.field != "camera" for name in met):
        yield Role.WRITTEN, reading(Certainty.NEVER)


def save_search(db: Database, name: str, query: str) -> None:
    """Saves the text, so that `last month` stays current. Its paths are made absolute."""
    name, query, cwd = " ".join(name.split()), query.strip(), Path.cwd()
    if not name or not query:
        raise QueryError('A saved search needs a name and a query: `photosearch saved add pets "dog or cat"`.')
    reader = _Reader(Context(lexicon := Lexicon(db, cwd), date.today(), cwd))
    reader.read(query, inside=())
    for start, end, path in reversed(reader.paths):
        query = query[:start] + quote(path) + query[end:]
    with db.writing():
        names.save_search(db, name, query)
        # Parsed by its name, so that a search that leads back to itself is refused too.
        parse(f"saved:{quote(name)}", lexicon, today=date.today(), cwd=cwd)


@dataclass
class _Draft:
    """One side of a ` + `, while it is read."""

    text: str = ""
    like: list[Path] = field(default_factory=list)
    saved: list[Part] = field(default_factory=list)
    weight: float = 1.0


class _Reader:
    """Reads the syntax of a query: filters, quotes, `-word` and ` + `. `FreeWords` reads what lies between."""

    def __init__(self, context: Context, least: Certainty = Certainty.LIKELY, as_one_name: bool = False) -> None:
        self.context = context
        self.free = FreeWords(context, least, as_one_name)
        self.filters = self.free.filters
        self.has_filter_syntax = False
        self.paths: list[tuple[int, int, str]] = []  # where the text has a path, and that path made absolute
        self._saved_count = 0

    def query(self, text: str) -> Query:
        parts, free = self.read(text, inside=()), self.free
        excluded = tuple(dict.fromkeys(free.excluded))
        filters = sorted(dict.fromkeys(self.filters), key=lambda one: (one.field != "place", one.field != "date"))
        count = len(excluded) + sum(bool(part.words) + len(part.like) for part in parts)
        if count > MAX_PARTS:
            raise QueryError(f"The query has {count:,} subjects, examples and exclusions. Keep it to {MAX_PARTS}.")
        if len(filters) > MAX_FILTERS:
            raise QueryError(f"The query has {len(filters):,} filters. Keep it to {MAX_FILTERS}.")
        return Query(
            tuple(parts), excluded, tuple(filters), (), free.is_named, tuple(free.doubted), free.newest_first,
            tuple(free.notes),
        )  # fmt: skip

    def read(self, text: str, inside: tuple[str, ...]) -> list[Part]:
        """The parts of `text`; filters and exclusions are collected. `inside` names the saved searches around it."""
        if not (text.isascii() and text.isprintable()):
            # The surrogates that stay are the undecodable bytes of a file name.
            text = "".join(" " if c == GAP or "\ud800" <= c < "\udc80" or "\udcff" < c < "\ue000" else c for c in text)
        drafts = [_Draft()]
        weighted = any(_is_plus(text, at) for at, character in enumerate(text) if character in "+＋")
        at = _weight(text, 0, drafts[-1]) if weighted else 0
        fresh = True
        while at < len(text):
            if _is_plus(text, at):
                drafts.append(_Draft())
                at = _weight(text, at + 1, drafts[-1])
                fresh = True
            elif (fresh or _may_start(text, at)) and (end := self._syntax(text, at, drafts[-1], inside)):
                drafts[-1].text += GAP
                at, fresh = end, False
            else:
                drafts[-1].text += text[at]
                at, fresh = at + 1, False
        return [part for draft in drafts for part in self._parts(draft)]

    def _syntax(self, text: str, at: int, draft: _Draft, inside: tuple[str, ...]) -> int | None:
        """Reads the filter, phrase or `-word` at `at`, if one is there, and says where it ends."""
        if (match := _FILTER.match(text, at)) and fold(match[2]) in FILTERS:
            return self._filter(match, draft, inside)
        negated = text[at] in "-－" and not text[at - 1 : at].isalnum()
        start = at + negated
        # A single quote in a sentence is an apostrophe. In Chinese, no space tells an opening quote from a closing one.
        closing = is_chinese(text[at - 1 : at]) and sum(map(draft.text.count, '"“”')) % 2
        quoted = _quoted(text, start) if negated or not (closing or text[at] in "'‘") else None
        if quoted and any(map(str.isalnum, quoted[0])) and not quoted[0][0].isspace():
            phrase, end = quoted
            if negated:
                self.free.exclude(phrase)
            elif _mid_sentence(draft.text, text[end:]) and not self.context.lexicon.photos_containing(fold(phrase)):
                return None  # `a girl making a "peace sign" with her hand`: no photo holds it, so it is prose
            else:
                self.filters += read_filters("text", phrase, self.context)
            return end
        if negated and (word := re.compile(r"[^\W\d_][^\s,;，。；、]*").match(text, start)):
            self.free.exclude(word[0].rstrip(".!?)"))
            return word.end()
        return None

    def _filter(self, match: re.Match[str], draft: _Draft, inside: tuple[str, ...]) -> int | None:
        text, start, negated, name = match.string, match.end(), bool(match[1]), fold(match[2])
        kind, rest = FILTERS[name], text[start:]
        if quoted := _quoted(text, start):
            value, end = quoted
        elif rest[:1].strip():
            # A quote that is not closed yet runs to the end.
            candidates = [rest[: word.end()] for word in islice(_WORD.finditer(rest), _MOST_WORDS)] or [rest]
            value = rest[1:].strip() if rest[0] in '"“' else kind.unquoted(candidates, self.context)
            end = len(text) if rest[0] in '"“' else start + len(value)
        elif rest.strip() and draft.text.strip(GAP + " ") and not negated:
            return None  # `my favourite place: the beach`
        else:
            value, end = "", start
        if not fold(value):
            raise QueryError(f"{name}: needs a value right after the colon, as in {name}:{kind.example}.")
        if negated and not kind.mask:
            raise QueryError(f"-{name}:{value} cannot be excluded. Exclude a word or a filter, as in -dog or -tag:dog.")
        path, self.has_filter_syntax = value, True
        if name == "like":
            draft.like += kind.read(value, self.context)
            path = str(draft.like[-1])
        elif name == "saved":
            draft.saved += self._saved(kind.read(value, self.context)[0], inside)
        else:
            if not negated and (word := _NOT.search(draft.text[-12:])):
                draft.text, negated = draft.text[: -len(word[0])], True
            found = read_filters(name, value, self.context, negated=negated)
            path = str(found[0].values[0]) if name == "folder" else value
            is_alternative = draft.text.lower().endswith(f"{GAP} or ") and len(found) == 1 and not negated
            if is_alternative and self.filters and not self.filters[-1].negated:
                draft.text, found = draft.text[:-4], [either([self.filters.pop(), *found])]
            self.filters += found
        if path != value and not inside and not value.startswith("~"):
            self.paths.append((start, end, path))
        return end

    def _saved(self, name: str, inside: tuple[str, ...]) -> list[Part]:
        self._saved_count += 1
        if name in inside:
            raise QueryError(f"saved:{name} refers to itself. Save it again without saved:{name}.")
        if self._saved_count > _MOST_SAVED:
            raise QueryError(f"saved:{name} is one too many. A query may draw on {_MOST_SAVED} saved searches.")
        try:
            return self.read(self.context.lexicon.saved()[name], (*inside, name))
        except QueryError as error:
            raise QueryError(f"In saved:{name}: {error}") from None

    def _parts(self, draft: _Draft) -> list[Part]:
        words = self.free.read(draft.text)
        if len(draft.saved) == 1:  # extra words narrow a saved search; they are no alternative to it
            saved = draft.saved[0]
            return [Part(f"{saved.words} {words}".strip(), (*saved.like, *draft.like), draft.weight)]
        parts = [Part(part.words, part.like, part.weight * draft.weight) for part in draft.saved]
        if words or draft.like:
            parts += [Part(subject, tuple(draft.like), draft.weight) for subject in alternatives(words)]
        return parts


def _is_plus(text: str, at: int) -> bool:
    return text[at] in "+＋" and text[at - 1 : at].isspace() and text[at + 1 : at + 2].isspace()


def _weight(text: str, at: int, draft: _Draft) -> int:
    """Reads the `2:` that may open a part, and says where it ends. `16:9` is no weight."""
    match = re.compile(r"\s*(-?(?:\d+\.?\d*|\.\d+))[:：](?!\d)\s*").match(text, at)
    if not match:
        return at
    draft.weight = float(match[1])
    if not 0.001 <= draft.weight <= 1000:
        raise QueryError(f"The weight {match[1]}: must be from 0.001 to 1000. To leave something out, write -word.")
    return match.end()


def _may_start(text: str, at: int) -> bool:
    """Whether syntax can start here: after a space or a bracket, or anywhere in Chinese. Not in `t-shirt` or `12"`."""
    before = text[at - 1]
    return before.isspace() or before in "(" or "、" <= before <= "鿿" or before in "，；：！？（"


def _mid_sentence(before: str, after: str) -> bool:
    """Whether a quoted phrase stands in the middle of a sentence, and not just beside a keyword or two."""
    following = after.lstrip()
    long = len(before.split()) >= 3 or (is_chinese(before) and len(before) >= 5)
    return long and before.rstrip()[-1].isalnum() and following[:1].isalpha() and not _FILTER.match(following)


def _quoted(text: str, at: int) -> tuple[str, int] | None:
    """The value in the quotes that open at `at`, and where they end."""
    closers = QUOTES.get(text[at : at + 1])
    if not closers:
        return None
    # Straight quotes close with a curly one only if nothing else closes them, so that `quote` can write any value.
    for closer in closers:
        value, end = "", at + 1
        while (close := text.find(closer, end)) >= 0:
            following = text[close + 1 : close + 2]
            value += text[end:close]
            if following != closer and not (following.isascii() and following.isalnum()):
                return value, close + 1
            value, end = value + closer, close + 1 + (following == closer)
    return None
