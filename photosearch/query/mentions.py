"""Finds the stretches of a sentence that are names in the library, and settles which of two that overlap is meant."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from photosearch.query.known_names import Known
from photosearch.query.lexicon import Lexicon
from photosearch.query.name_keys import is_date_word, key, name_words, subjects
from photosearch.query.sentence import GAP, JOINTS, Sentence, word_set
from photosearch.query.word_lists import is_everyday
from photosearch.user_text import fold

KIN = word_set(
    "uncle aunt auntie aunty grandma grandpa granny grandad granddad grandmother grandfather nana cousin sister "
    "brother son daughter niece nephew wife husband friend mum mom dad mr mrs ms dr oma opa onkel tante oncle tio tia"
)
_LONGEST = 8  # words and marks
_MOST_STARTS = 60  # names are looked for only so far into a sentence, since each word takes a few look-ups
_INSIDE = word_set("and & + - / . ' ’ of the de la le du des del y et und von")  # a name may run on over these


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    words: tuple[str, ...]  # as `name_words` gives them
    known: tuple[Known, ...]  # all that it may mean

    def means(self, *sources: str) -> bool:
        return any(each.source in sources for each in self.known)

    @property
    def is_whole(self) -> bool:
        return any(each.is_whole for each in self.known)


def find_mentions(words: Sentence, lexicon: Lexicon) -> list[Mention]:
    """In order, and not overlapping. Titles and file names get only the words that nothing else has claimed."""

    def groups(start: int, end: int, wanted: tuple[str, ...]) -> list[Known]:
        return _fitting(lexicon.known.having(wanted), wanted, words, end)

    found = _best_cover([*_places(words, lexicon), *_growing(words, groups)])
    left = words.copy()
    for mention in found:
        left.take(mention.start, mention.end)
    found += _best_cover(list(_growing(left, lambda start, end, wanted: lexicon.files_named(wanted))))
    return sorted(found, key=lambda mention: mention.start)


def _starts(words: Sentence) -> Iterator[int]:
    return filter(words.is_word, range(min(len(words), _MOST_STARTS)))


def _places(words: Sentence, lexicon: Lexicon) -> Iterator[Mention]:
    """A place has many names, each of which must be typed in full and in order; a town's own may be cut short."""
    for start in _starts(words):
        for end in range(start + 1, start + _LONGEST):
            if words[end - 1] in ("", GAP, ","):
                break
            typed = words.typed(start, end)
            if shown := lexicon.place(fold(typed).removesuffix("'s").removesuffix("’s")):
                towns, wanted = [shown], name_words(typed)
            elif end - start <= 3 and all(
                name_words(words[at]) and not words.breaks_at(at) for at in range(start, end)
            ):
                towns, wanted = lexicon.places_in_short(typed), name_words(typed)
            else:
                continue
            if towns and wanted:
                names = [typed.removesuffix("'s").removesuffix("’s")] if shown else towns
                yield Mention(start, end, wanted, tuple(Known("place", name, wanted, True) for name in names))


def _growing(words: Sentence, look_up: Callable[[int, int, tuple[str, ...]], list[Known]]) -> Iterator[Mention]:
    """Each run of words that some name has all of. No run crosses a word such as `at`, which relates two things."""
    for start in _starts(words):
        if not name_words(words[start]) or words[start] in JOINTS:
            continue
        for end in range(start + 1, start + _LONGEST + 1):
            if words[end - 1] in _INSIDE:
                continue
            if words.breaks_at(end - 1) or not name_words(words[end - 1]):
                break
            wanted = name_words(words.typed(start, end))
            if not subjects(wanted):
                continue
            if known := look_up(start, end, wanted):
                yield Mention(start, end, wanted, tuple(known))
            elif end > start + 2:  # a longer run could only fit if one of these words was too little for a person
                break


def _fitting(found: list[Known], wanted: Sequence[str], words: Sentence, end: int) -> list[Known]:
    """Leaves out the names that these words are too small a part of."""
    fitting = []
    for each in found:
        if each.source == "person":
            is_exact = set(wanted) <= set(each.words)
            # `emmas birthday` is a possessive, but `roses` are flowers, and Andreas is not Andrea.
            if not (is_exact or (not words.breaks_at(end) and not any(map(is_everyday, wanted)))):
                continue
            first = next((word for word in each.words if word not in KIN), "")
            # A first name is enough, and so is a surname unless it is a word, like White.
            if first in wanted or each.is_whole or wanted[0] in KIN or not all(map(is_everyday, wanted)):
                fitting.append(each._replace(is_whole=True))
        elif each.source == "tag":
            if each.is_whole or not all(map(is_everyday, wanted)):  # `emma` for `Emma Stone`, not `dog` for `hot dog`
                fitting.append(each._replace(is_whole=True))
        elif each.is_whole or not (all(map(is_date_word, wanted)) or _is_other_word(wanted, each)):
            fitting.append(each)
    return fitting


def _is_other_word(wanted: Sequence[str], known: Known) -> bool:
    """A plural finds a word that is in lower case: `weddings` finds `Our wedding`, but `roses` no `Grandma Rose`."""
    is_plural = len(wanted) == 1 and wanted[0].endswith("s") and wanted[0] not in known.words
    return is_plural and not re.search(rf"\b{re.escape(key(wanted[0]))}", known.name)


def _best_cover(mentions: list[Mention]) -> list[Mention]:
    """Covers the most words; then with the fewest names that are only partly typed; then with the fewest names."""
    by_span: dict[tuple[int, int], Mention] = {}
    for one in mentions:
        same = by_span.get((one.start, one.end))
        by_span[one.start, one.end] = Mention(one.start, one.end, one.words, (*same.known, *one.known)) if same else one

    def worth(cover: list[Mention]) -> tuple[int, int, int]:
        return sum(len(one.words) for one in cover), -sum(not one.is_whole for one in cover), -len(cover)

    best: list[list[Mention]] = [[]]  # for each position, the best cover of the words before it
    for end in range(1, max((one.end for one in mentions), default=0) + 1):
        ending = ([*best[one.start], one] for one in by_span.values() if one.end == end)
        best.append(max([best[-1], *ending], key=worth))
    return best[-1]
