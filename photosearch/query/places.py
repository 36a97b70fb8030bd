"""Place filters: the places that a sentence means as places."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from photosearch.query.lexicon import Lexicon
from photosearch.query.parsed import Filter
from photosearch.query.sentence import GAP, Sentence, is_verb, word_set
from photosearch.user_text import fold

_LONGEST_NAME = 6
_LONGEST_LIST = 20
_LEADS = word_set("in at near from around outside over across visiting")
_JOURNEYS = word_set("trip trips travel travels visit holiday holidays vacation journey honeymoon")
_VIEWS = word_set("streets street skyline view views coast beaches center centre")
# Everyday words that after `in` nearly always mean the place.
_LIKELY_PLACES = word_set("turkey china nice chile jordan split cologne phoenix guinea chad reunion la cork us")


@cache
def _everyday_words() -> frozenset[str]:
    return word_set(Path(__file__).with_name("everyday_words.txt").read_text(encoding="utf-8"))


def is_everyday(name: str) -> bool:
    """Whether a place's name is more often plain words: `orange`, `the rocks`."""
    return fold(name).removeprefix("the ") in _everyday_words()


def place_filter(names: Sequence[str], lexicon: Lexicon, *, negated: bool = False) -> Filter:
    """A filter for photos taken at any of these places."""
    label = " or ".join(lexicon.place(fold(name)) or f"place:{name}" for name in names)
    return Filter("place", tuple(map(fold, names)), "not " * negated + label, negated)


def take_led_places(words: Sentence, lexicon: Lexicon) -> list[Filter]:
    """`in Lisbon`, `trip to Japan`, `near Paris, France`."""
    filters = []
    for at in range(len(words)):
        journey = words[at - 1] in _JOURNEYS and words[at] in ("to", "in")
        view = words[at] == "of" and words[at - 1] in _VIEWS
        if not (journey or view or words[at] in _LEADS) or words[at - 1] == "made":
            continue
        start = at + 1
        found = _names(words, start, lexicon)
        if not found and words[start] in ("the", "downtown", "central"):
            start += 1
            found = _names(words, start, lexicon)
        if not found:
            continue
        groups, end = found
        name = groups[0][0]
        if not (words.breaks_at(end) or is_verb(words[end])):
            continue
        if is_everyday(name) and not (journey or len(groups) > 1 or _stands_out(words, start, name)):
            continue
        if start > at + 1 and name.islower() and all(map(is_everyday, name.split())) and name != "us":
            continue  # `in the city park`
        # `our trip to Lisbon` asks for all that was taken there, not for pictures of a trip.
        negated = words.take_clause(at - (journey and words.only_filler(0, at - 1)), end)
        filters += [place_filter(names, lexicon, negated=negated) for names in groups[: 1 if negated else None]]
    return filters


def take_bare_places(words: Sentence, lexicon: Lexicon, *, dated: bool) -> list[Filter]:
    """A name that is the whole subject, or that is set apart: `sunset, Lisbon`, `sunset Lisbon 2019`."""
    for at in range(len(words)):
        opens = words.only_filler(0, at) and words[at - 1] != "a"
        apart = words[at - 1] in (",", GAP)
        beside_date = dated and not words.breaks_at(at - 1) and words[at - 1] not in ("of", "a", "an", "the")
        if not (opens or apart or beside_date) or not (found := _names(words, at, lexicon)):
            continue
        groups, end = found
        if not (((opens or apart) and words.only_filler(end, len(words))) or (dated and words[end] == GAP)):
            continue
        name = groups[0][0]
        stressed = dated and name.istitle() and fold(name) in _LIKELY_PLACES
        if not is_everyday(name) or len(groups) > 1 or stressed or name in ("US", "LA"):
            words.take(at, end)
            return [place_filter(names, lexicon) for names in groups]
    return []


def _stands_out(words: Sentence, at: int, name: str) -> bool:
    """Whether an everyday word is meant as a name here: `in Bath` and `in turkey`, but not `in orange`."""
    lead = words.typed(at - 1, at)
    if name.lower() == "us":
        return words[at - 1] == "the"
    if words[at - 1] == "the":
        return False
    # A capital letter is no evidence If All Words Have One.
    return (name[0].isupper() and (lead.islower() or at == 1)) or (
        fold(name) in _LIKELY_PLACES and words[at - 1] in ("in", "from", "visiting")
    )


def _names(words: Sentence, at: int, lexicon: Lexicon) -> tuple[list[list[str]], int] | None:
    """The names at `at` and their end, in groups that must all hold: `Paris or Lyon, France` makes two."""
    end = _name_end(words, at, lexicon)
    if not end:
        return None
    groups = [[words.typed(at, end)]]
    for _ in range(_LONGEST_LIST):
        either = words[end] in ("or", "and")
        start = end + (either or words[end] == ",")
        more = _name_end(words, start, lexicon)
        if not more or not words.breaks_at(more):
            return groups, end
        name = words.typed(start, more)
        if is_everyday(name) and name.islower() and name not in _LIKELY_PLACES:
            return groups, end
        if start == end and is_everyday(groups[0][0]):
            return groups, end
        if either and len(groups) > 1:  # the commas were those of a list
            groups = [[name for names in groups for name in names]]
        if either:
            groups[-1].append(name)
        else:
            groups.append([name])
        end = more
    return groups, end


def _name_end(words: Sentence, at: int, lexicon: Lexicon) -> int | None:
    if not words.is_word(at):
        return None
    limit = next((end for end in range(at, at + _LONGEST_NAME) if words[end] in ("", GAP)), at + _LONGEST_NAME)
    return next((end for end in range(limit, at, -1) if lexicon.place(fold(words.typed(at, end)))), None)
