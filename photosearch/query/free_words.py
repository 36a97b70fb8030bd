"""Reads the free words of a query, step by step: each takes out what it knows, and the rest is for the model."""

import re

from photosearch.media.formats import kind_of
from photosearch.query.certainty import JOURNEYS, Certainty
from photosearch.query.chinese import is_chinese, set_names_apart, take_chinese
from photosearch.query.dates import take_dates
from photosearch.query.exclusions import take_exclusions
from photosearch.query.filter_values import Context
from photosearch.query.filters import read_filters
from photosearch.query.framing import take_framing
from photosearch.query.names import Name, dated_names, read_names, unknown_place, whole_name
from photosearch.query.parsed import Filter, negated
from photosearch.query.properties import take_properties, take_recency
from photosearch.query.sentence import DETERMINERS, GAP, JOINTS, Sentence, take_last_medium, take_medium, word_set
from photosearch.query.word_lists import is_everyday
from photosearch.user_text import fold

_FILE_STEM = re.compile(r"[a-z]*(?:_|[a-z]-?\d{4})[\w-]*", re.IGNORECASE)  # IMG_0042, DSC01234
# Beside a name these say nothing that the model could see: pronouns, words about the photo itself, and praise.
_VAGUE = JOURNEYS | word_set(
    "it them him he she they us we his there here was were be been being containing contain contains featuring showing "
    "including tagged appears appear folder album memories memory stuff things moments snaps snapshots shot "
    "first last little cute nice lovely good great best beautiful sweet funny lots"
)
_LINKS = JOINTS - {"outside", "inside", "indoors", "outdoors"}
_COMPANY = word_set("together both only just zusammen ensemble juntos")


class FreeWords:
    """Collects the filters and exclusions of one reading. A name becomes a filter if it is at `least` this certain."""

    def __init__(self, context: Context, least: Certainty, as_one_name: bool) -> None:
        self._context, self._lexicon, self._least, self._as_one_name = context, context.lexicon, least, as_one_name
        self.filters: list[Filter] = []
        self.excluded: list[str] = []
        self.notes: list[str] = []
        self.doubted: list[str] = []
        self.names: list[Name] = []  # all that were met, whether or not they became filters
        self.is_named = self.has_whole_name = self.newest_first = False

    def read(self, text: str) -> str:
        """Returns what is left for the model."""
        name = text.strip(GAP + " ")  # a file's name, typed with no `name:`
        is_file = (kind_of(name) or _FILE_STEM.fullmatch(name)) and GAP not in name
        if is_file and self._lexicon.photos_named(fold(name)):
            self.filters += read_filters("name", name, self._context)
            return ""
        if is_chinese(text):
            text, filters, excluded = take_chinese(text, self._lexicon, self._context.today)
            self.filters += filters
            for thing in excluded:
                self.exclude(thing)
            text = set_names_apart(text, self._lexicon)
        words = Sentence(text)
        take_framing(words)
        if self._take_whole_name(name, words.rest()):
            return ""
        for dated in dated_names(words, self._lexicon):
            self.has_whole_name = True
            if self._as_one_name:
                self._take(words, dated)
        for field, value, is_negated in take_properties(words):
            self.filters += read_filters(field, value, self._context, negated=is_negated)
        self.filters += (dates := take_dates(words, self._context.today))
        self.newest_first |= take_recency(words)
        for thing, lead in take_exclusions(words):
            self.exclude(thing, lead)
        kind = take_medium(words)
        names = read_names(words, self._lexicon, is_dated=bool(dates))
        is_named = self._take_names(words, names)
        if kind := take_last_medium(words) or kind:
            self.filters += read_filters("type", kind, self._context)
        kept = {fold(name.text) for name in names}
        return printable_words(_bare(words, _VAGUE - kept) if is_named else words.subject())

    def _take_whole_name(self, *texts: str) -> bool:
        for text in dict.fromkeys(texts):
            if len(text.split()) > 1 and (named := whole_name(text, self._lexicon, exactly=False)):
                self.has_whole_name = True
                if self._as_one_name:
                    self.filters.append(named)
                    self.is_named = True
                return self._as_one_name
        return False

    def _take_names(self, words: Sentence, names: list[Name]) -> bool:
        if unknown := unknown_place(words, names, self._lexicon):
            self.notes.append(f"No photo is known to be from {unknown.filter.label}.")
            names = [*(name for name in names if name.end <= unknown.start or name.start >= unknown.end), unknown]
            if self._least > unknown.certainty > Certainty.NONE:  # a photo that has no position may still show it
                self.filters += read_filters("has", "place", self._context, negated=True)
        self.names += names
        self.doubted += [name.text for name in names if self._least > name.certainty is Certainty.LIKELY]
        if self._least is Certainty.LIKELY:
            self.doubted += [name.text for name in names if name.narrows and name.certainty is Certainty.POSSIBLE]
        taken = [name for name in names if name.certainty >= self._least]
        for name in taken:
            self._take(words, name)
        return self.is_named

    def _take(self, words: Sentence, name: Name) -> None:
        is_negated = words.take_clause(name.start, name.end)
        self.filters.append(negated(name.filter) if is_negated else name.filter)
        self.is_named = True

    def exclude(self, thing: str, lead: str = "") -> None:
        # The model cannot see whether a picture is a video, or who is in it, but the library knows.
        if fold(thing) in ("video", "videos", "screenshot", "screenshots"):
            self.filters += read_filters("type", thing, self._context, negated=True)
            return
        words = Sentence(f"{lead} {thing}")
        names = read_names(words, self._lexicon, is_dated=False)
        for name in names:
            words.take(name.start, name.end)
        if len(names) == 1 and not words.subject():
            (name,) = names
            if name.certainty > Certainty.POSSIBLE or lead or name.filter.is_given:
                self.filters.append(negated(name.filter))
                is_word = name.filter.field != "person" and all(map(is_everyday, fold(thing).split()))
                if name.certainty is Certainty.SURE or not is_word or lead == "from":
                    return
        if thing := printable_words(thing):
            self.excluded.append(thing)


def _bare(words: Sentence, vague: frozenset[str]) -> str:
    """`emma at the beach` leaves `beach`, and `weekend with emma` nothing."""
    for at in range(len(words)):
        if words[at] in _COMPANY and GAP in (words[at - 1], words[at + 1]):
            words.take(at, at + 1)
        elif words[at] in ("road", "family") and words[at + 1] in JOURNEYS:
            words.take(at, at + 2)
    rest = Sentence(words.subject())
    start = next((at for at in range(len(rest)) if rest[at] not in _LINKS | DETERMINERS | {"a", "an"}), len(rest))
    if all(rest[at] in vague or rest.only_filler(at, at + 1) or rest[at] in _LINKS for at in range(start, len(rest))):
        return ""
    return rest.typed(start if len(rest) - start <= 2 or rest[0] == "and" else 0, len(rest))


def printable_words(words: str) -> str:
    return " ".join("".join(" " if c < " " or "\ud800" <= c <= "\udfff" else c for c in words).split())
