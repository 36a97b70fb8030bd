"""Turns what the user typed into a Query."""

import re
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from pathlib import Path

from photosearch.catalog import names
from photosearch.catalog.database import Database
from photosearch.errors import QueryError
from photosearch.media.formats import kind_of
from photosearch.query.chinese import is_chinese, take_chinese
from photosearch.query.dates import take_dates
from photosearch.query.exclusions import take_exclusions
from photosearch.query.filters import FILTERS, QUOTES, Context, quote, read_filters
from photosearch.query.lexicon import Lexicon
from photosearch.query.parsed import Filter, Part, Query
from photosearch.query.places import take_bare_places, take_led_places
from photosearch.query.sentence import GAP, Sentence, alternatives, take_medium
from photosearch.user_text import fold

MAX_LENGTH = 4000
MAX_PARTS = 32  # subjects, example pictures and exclusions; each takes a pass of the model and a score for each photo
MAX_FILTERS = 100
_MOST_WORDS = 24  # in a value with no quotes
_WORD = re.compile(r"[^\s，。；、！？]+")
_MOST_SAVED = 50  # saved searches that one query may draw in, however deeply
_FILTER = re.compile(r"([-－]?)(\w{2,20})[:：]")
_FILE_STEM = re.compile(r"[a-z]*(?:_|[a-z]-?\d{4})[\w-]*", re.IGNORECASE)  # IMG_0042, DSC01234


def parse(text: str, lexicon: Lexicon, *, today: date, cwd: Path, literal: bool = False) -> Query:
    """Raises only QueryError."""
    if len(text) > MAX_LENGTH:
        raise QueryError(f"The query has {len(text):,} characters. Shorten it to at most {MAX_LENGTH:,}.")
    if literal:
        words = _printable(text)
        return Query((Part(words),), understood=(words,)) if words else Query()
    reader = _Reader(Context(lexicon, today, cwd))
    parts = reader.read(text, inside=())
    excluded = tuple(dict.fromkeys(reader.excluded))
    filters = sorted(dict.fromkeys(reader.filters), key=lambda one: (one.field != "place", one.field != "date"))
    count = len(excluded) + sum(bool(part.words) + len(part.like) for part in parts)
    if count > MAX_PARTS:
        raise QueryError(f"The query has {count:,} subjects, examples and exclusions. Keep it to {MAX_PARTS}.")
    if len(filters) > MAX_FILTERS:
        raise QueryError(f"The query has {len(filters):,} filters. Keep it to {MAX_FILTERS}.")
    understood = (
        *(shown for part in parts for shown in _shown(part)),
        *(f"without {thing}" for thing in excluded),
        *(one.label for one in filters),
    )
    return Query(tuple(parts), excluded, tuple(filters), understood)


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
    def __init__(self, context: Context) -> None:
        self.context = context
        self.filters: list[Filter] = []
        self.excluded: list[str] = []
        self.paths: list[tuple[int, int, str]] = []  # where the text has a path, and that path made absolute
        self._saved_count = 0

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
                self._exclude(phrase)
            elif _mid_sentence(draft.text, text[end:]) and not self.context.lexicon.photos_containing(fold(phrase)):
                return None  # `a girl making a "peace sign" with her hand`: no photo holds it, so it is prose
            else:
                self.filters += read_filters("text", phrase, self.context)
            return end
        if negated and (word := re.compile(r"[^\W\d_][^\s,;，。；、]*").match(text, start)):
            self._exclude(word[0].rstrip(".!?)"))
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
        path = value
        if name == "like":
            draft.like += kind.read(value, self.context)
            path = str(draft.like[-1])
        elif name == "saved":
            draft.saved += self._saved(kind.read(value, self.context)[0], inside)
        else:
            self.filters += read_filters(name, value, self.context, negated=negated)
            path = str(self.filters[-1].values[0]) if name == "folder" else value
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

    def _exclude(self, thing: str) -> None:
        # The model cannot see whether a picture is a video, but the library knows.
        if fold(thing) in ("video", "videos", "screenshot", "screenshots"):
            self.filters += read_filters("type", thing, self.context, negated=True)
        elif words := _printable(thing):
            self.excluded.append(words)

    def _parts(self, draft: _Draft) -> list[Part]:
        words = self._words(draft.text)
        if len(draft.saved) == 1:  # extra words narrow a saved search; they are no alternative to it
            saved = draft.saved[0]
            return [Part(f"{saved.words} {words}".strip(), (*saved.like, *draft.like), draft.weight)]
        parts = [Part(part.words, part.like, part.weight * draft.weight) for part in draft.saved]
        if words or draft.like:
            parts += [Part(subject, tuple(draft.like), draft.weight) for subject in alternatives(words)]
        return parts

    def _words(self, text: str) -> str:
        """What is left for the model, once the dates, places and exclusions in `text` are collected."""
        lexicon, today = self.context.lexicon, self.context.today
        name = text.strip(GAP + " ")  # a file's name, typed with no `name:`
        if (kind_of(name) or _FILE_STEM.fullmatch(name)) and GAP not in name and lexicon.photos_named(fold(name)):
            self.filters += read_filters("name", name, self.context)
            return ""
        excluded: list[str] = []
        if is_chinese(text):
            text, filters, excluded = take_chinese(text, lexicon, today)
            self.filters += filters
        words = Sentence(text)
        dates = take_dates(words, today)
        self.filters += dates + take_led_places(words, lexicon)
        for thing in excluded + take_exclusions(words):
            self._exclude(thing)
        if kind := take_medium(words):
            self.filters += read_filters("type", kind, self.context)
        self.filters += take_bare_places(words, lexicon, dated=bool(dates))
        taken = any(words[at] == GAP for at in range(len(words)))
        return "" if taken and words.only_filler(0, len(words)) else _printable(words.rest())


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


def _printable(words: str) -> str:
    return " ".join("".join(" " if c < " " or "\ud800" <= c <= "\udfff" else c for c in words).split())


def _shown(part: Part) -> list[str]:
    shown = [part.words] * bool(part.words) + [f"like:{path.name}" for path in part.like]
    return shown if part.weight == 1 else [f"{part.weight:g}:{shown[0]}", *shown[1:]]
