"""What a sentence asks to leave out: `without people`, `with no cars or buses`, `not at the beach`."""

from typing import NamedTuple

from photosearch.query.sentence import Sentence, is_verb, word_set

_ARTICLES = word_set("a an the any some his her their my our")
_QUOTING = word_set("says say saying said reads reading stating written labeled labelled marked")
_NOTICES = word_set("sign signs signage zone area symbol notice sticker entry longer more matter way")
# `without a shirt` goes to the model whole: as an exclusion it fails, since a bare chest also scores for `shirt`.
_BARE = word_set("shirt shirts shoes clothes pants hands hair teeth leaves makeup sleeves")
_PEOPLE = word_set("one anyone anybody")
_TAILS = ("in it", "on it", "in them", "on them", "in sight", "in the background", "in the picture", "around", "on")
_WHERE = word_set("at in on from near with by")
_TERSE = word_set("not ohne sans sin sem senza zonder bez без")
# In Portuguese `no` is `in the`, and in Spanish `not`.
_IBERIAN = word_set("um uma em com na de que el una está esta cachorro gato homem mulher menino menina")


class Excluded(NamedTuple):
    thing: str
    lead: str = ""  # such as the `in` of `not in Turkey`, which tells a place from a bird


def take_exclusions(words: Sentence) -> list[Excluded]:
    excluded = []
    for at in range(len(words)):
        if words[at] in _QUOTING and words[at + 1] in ("no", ",", ":", "'"):
            break
        start = _after_negation(words, at)
        things, end = _things(words, start) if start else ([], 0)
        if start and things:
            lead = words[start - 1] if words[start - 1] in _WHERE else ""
            tails = (words.after(end, tail) for tail in _TAILS)
            end = next((after for after in tails if after and words.breaks_at(after)), end)
            while words[at - 1] in ("with", "but", "and", "has", "have", "having", "wearing", "that", "is", "are"):
                at -= 1
            words.take(at, end)
            excluded += [Excluded(thing, lead) for thing in things]
    return excluded


def _after_negation(words: Sentence, at: int) -> int | None:
    if words[at] in ("not", "except", "excluding") and words[at + 1 + (words[at + 1] == "taken")] in _WHERE:
        return at + 2 + (words[at + 1] == "taken")
    if words[at] in ("without", "w/o", "excluding", "except", "neither"):
        return at + 1 + (words[at + 1] == "for")
    if words[at] == "not" and words[at - 1] in ("but", ","):
        return at + 1
    # These exclude only before the last word of a short query, since a long sentence has other uses for them.
    if words[at] in _TERSE and 0 < at <= 3 and words.is_word(at - 1) and words.only_filler(at + 2, len(words)):
        is_thing = words[at + 1].endswith("s") or words.typed(at, at + 1) == "NOT"  # unlike `page not found`
        return at + 1 if words[at] != "not" or is_thing else None
    if words[at] != "no" or words[at - 1] in _ARTICLES or words[at - 1] in ("is", "are", "sign", "'", '"'):
        return None
    return None if any(words[n] in _IBERIAN for n in range(len(words))) else at + 1


def _things(words: Sentence, at: int) -> tuple[list[str], int]:
    """The list of things at `at`, and where it ends."""
    things: list[str] = []
    sure, end = 0, at
    comma = False
    while found := _thing(words, at):
        thing, at = found
        things.append(thing)
        # What follows a comma is only in the list if an `or` or an `and` closes that.
        if not comma:
            sure, end = len(things), at
        at += words[at] == "," and words[at + 1] in ("or", "nor", "and")
        comma = words[at] == ","
        if not (comma or words[at] in ("or", "nor") or (words[at] == "and" and words[at + 1] not in _ARTICLES)):
            break
        at += 1
    return things[:sure], end


def _thing(words: Sentence, at: int) -> tuple[str, int] | None:
    at += words[at] in _ARTICLES
    # `without dining table` names a thing; `without looking` and `without wearing a hat` do not.
    is_compound = not words.breaks_at(at + 1) and words[at + 1] not in _ARTICLES
    if words.breaks_at(at) or (is_verb(words[at]) and not is_compound) or words[at].isdecimal():
        return None
    end = at + 1
    # `without a hat riding a bike` goes back to the subject; `without people walking` does not.
    while not (words.breaks_at(end) or words[end] in _ARTICLES or (is_verb(words[end]) and words.is_word(end + 1))):
        end += 1
    negation = words[at - 1]
    if words[end - 1] in _BARE or (words[at] in _BARE and is_verb(words[at + 1])):
        return None
    if negation == "no" and words[at - 2] != "with" and any(words[n] in _NOTICES for n in range(at, end)):
        return None
    return ("people" if words[at] in _PEOPLE and end == at + 1 else words.typed(at, end)), end
