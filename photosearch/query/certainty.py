"""Judges whether words that are a name in the library are meant as that name here.

`Rose at the beach` is a person, `a red rose` is a flower, and `rose` alone may be either.
"""

import re
from enum import IntEnum

from photosearch.query.lexicon import Lexicon
from photosearch.query.mentions import KIN, Mention
from photosearch.query.name_keys import subjects
from photosearch.query.place_words import is_plain_words
from photosearch.query.sentence import DETERMINERS, GAP, PHOTO_NOUNS, Sentence, is_verb, word_set
from photosearch.query.word_lists import is_everyday, is_everyday_place, is_sight
from photosearch.user_text import fold


class Certainty(IntEnum):
    NONE = 0  # just words
    POSSIBLE = 1  # words, and the photos that bear the name are added
    LIKELY = 2  # a filter, and the photos in which the model sees the words are added
    SURE = 3  # a filter
    NEVER = 4  # as the least that a reading asks for: it takes no name as a filter


JOURNEYS = word_set(
    "trip trips travel travels visit holiday holidays vacation vacations journey honeymoon weekend getaway tour stay "
    "day days week time roadtrip daytrip break "
    "urlaub reise ferien wochenende voyage vacances week-end sejour viaje vacaciones"
)
# These follow the name of a journey, as in `ski trip`, and so say nothing of their own.
TRIPS = JOURNEYS - word_set("honeymoon day days week time stay break")
_LEADS = word_set("in at near from around over across visiting aus bei nach en au aux dans desde")
SOURCE_NOUNS = word_set("folder album tag")
_VIEWS = word_set("streets street skyline view views coast beaches center centre")
# Everyday words that after `in` nearly always mean the place.
_LIKELY_PLACES = word_set("turkey china nice chile jordan split cologne phoenix guinea chad reunion la cork us")
_INDEFINITE = word_set(
    "a an some two three four five several many another one "
    "ein eine einer einem einen zwei drei un une deux trois una dos"
)
_PERSONAL = re.compile(r"['’_]s\b|&")
_ORDINAL = re.compile(r"\d(st|nd|rd|th)\b", re.IGNORECASE)
_POSSESSIVES = word_set("my our mein meine meinem unser unsere mon ma mes nos mi mis")
# No name describes these, as Sandy describes a beach. So the name before one of them is a person.
_OCCASIONS = word_set(
    "birthday bday wedding party graduation christmas xmas easter halloween selfie selfies together alone"
)
_DESCRIPTION = 4  # with this many other words that say something, the query describes a scene
DEVICES = word_set("camera phone dslr drone")
_CAMERA_NOUNS = PHOTO_NOUNS | word_set("shots videos video clips footage camera")


def lead_of(words: Sentence, start: int) -> int | None:
    """Where the words start that mark what follows as a place: `in the`, `trip to`, `à`."""
    at = start - 1 - (words[start - 1] in ("the", "our", "my", "downtown", "central"))
    word, before = words[at], words[at - 1]
    is_heading = word in ("to", "a") and (before in JOURNEYS or before in ("go", "went", "been", GAP))
    is_view = word == "of" and before in _VIEWS
    is_french = word == "a" and (
        words.typed(at, at + 1).lower() != "a" or (at > 0 and not (words.breaks_at(at - 1) or is_verb(before)))
    )
    return at if (word in _LEADS and before != "made") or is_heading or is_view or is_french else None


def as_place(
    words: Sentence, mention: Mention, lexicon: Lexicon, *, is_led: bool, is_dated: bool, is_listed: bool
) -> Certainty:
    """`is_listed`: another place stands right beside it, as in `Bath, England`."""
    start, end = mention.start, mention.end
    name = words.typed(start, end)
    closes = words.breaks_at(end) or is_verb(words[end]) or is_listed or words[end] in PHOTO_NOUNS
    is_alone = words.only_filler(0, start) and words.only_filler(end, len(words)) and words[start - 1] != "a"
    if is_plain_words(name, lexicon):
        if is_listed and (name[0].isupper() or fold(name) in _LIKELY_PLACES):
            return Certainty.SURE
        if is_led and closes and stands_out(words, start, name):
            return Certainty.SURE
        is_journey = words[end] in JOURNEYS - {"day", "time"} and fold(name) in _LIKELY_PLACES
        is_stressed = is_dated and name.istitle() and fold(name) in _LIKELY_PLACES
        if is_journey or (is_alone and (is_stressed or name in ("US", "LA"))):
            return Certainty.SURE
        return Certainty.POSSIBLE if is_alone else Certainty.NONE
    if name.islower() and words[start - 1] == "the" and all(map(is_everyday_place, name.split())):
        return Certainty.NONE  # `in the city park`
    is_led |= words[start - 1] in ("outside", "but", "than")
    if is_sight(name) and not (is_led and closes):
        return Certainty.NONE if _is_described(words, start) else Certainty.POSSIBLE
    if (is_led and closes) or is_alone or is_listed or words[end] in JOURNEYS:
        return Certainty.SURE
    if words[start - 1] == "in" or _is_described(words, start) or _is_description(words, mention):
        return Certainty.NONE  # `made in China`, `a boston terrier`
    return Certainty.SURE if words[start - 1] == "," or (is_dated and words[end] == GAP) else Certainty.LIKELY


def stands_out(words: Sentence, at: int, name: str) -> bool:
    """Whether an everyday word is meant as a name here: `in Bath` and `in turkey`, but not `in orange`."""
    if name.lower() == "us":
        return words[at - 1] == "the"
    if words[at - 1] in DETERMINERS or at == 0:
        return False
    if words[at - 1] == "to":
        return True
    # A capital letter is no evidence If All Words Have One.
    is_capital = name[0].isupper() and (words.typed(at - 1, at).islower() or at == 1)
    return is_capital or (fold(name) in _LIKELY_PLACES and words[at - 1] in ("in", "from", "visiting"))


def as_camera(words: Sentence, mention: Mention) -> int | None:
    """Where the words start that say that a camera is meant: `taken with my iphone`, `canon photos`."""
    start = mention.start
    at = start - 1 - (words[start - 1] in ("my", "our", "the", "a", "an", "his", "her", "meinem", "dem", "mon", "mi"))
    at -= words[at] in ("old", "new")
    at -= words[at] in ("my", "our", "the")
    if words[at] in ("with", "on", "by", "using", "from", "mit", "avec", "con"):
        if words[at - 1] in ("taken", "shot", "made", "filmed", "recorded", "captured"):
            return at - 1
        if words[at - 1] in _CAMERA_NOUNS or words.only_filler(0, at) or words[at] == "from":
            return at
    ends_in_noun = words.only_filler(0, start) and words[len(words) - 1] in _CAMERA_NOUNS - DEVICES - {"photo", "video"}
    return start if words[mention.end] in _CAMERA_NOUNS or ends_in_noun else None


def as_name(words: Sentence, mention: Mention, lexicon: Lexicon) -> Certainty:
    """For all but places, and cameras that are marked as such."""
    start, end = mention.start, mention.end
    typed = subjects(mention.words)
    is_word = all(map(is_everyday, typed))
    if words[start - 1] in ("a", "an", "its") and len(mention.words) == 1 and words.typed(start, end).islower():
        return Certainty.NONE
    if mention.means("person") and (not is_word or words[start - 1] in KIN or (len(typed) > 1 and typed[0] in KIN)):
        return Certainty.SURE
    if words[end] in SOURCE_NOUNS and mention.means(words[end]):
        return Certainty.SURE
    if _is_described(words, start):
        return Certainty.NONE
    # Whoever has named a person Mum means no other, except perhaps in `mum and baby elephant`.
    is_paired = words[end] == "and" or words[start - 1] in ("and", "with")
    if mention.means("person") and typed and typed[0] in KIN and not (is_paired or _is_description(words, mention)):
        return Certainty.SURE
    if mention.means("folder", "album") and _is_occasion(words, mention, lexicon):
        return Certainty.SURE
    has_article = words[start - 1] in DETERMINERS
    opens = words.breaks_at(start - 1) or words[start - 1] in PHOTO_NOUNS or words[start - 1] == "of"
    closes = words.breaks_at(end) or is_verb(words[end]) or words[end] in PHOTO_NOUNS or words[end - 1].endswith("'s")
    is_long = _is_description(words, mention)
    is_someone = any(
        each.source == "person" or (each.source == "tag" and (each.name[0].isupper() or lexicon.is_taught(each.name)))
        for each in mention.known
    )
    is_caption = is_long and words[0] in _INDEFINITE and words.typed(start, end).islower()
    if is_word and is_caption:
        return Certainty.NONE
    is_mine = words[start - 1] in _POSSESSIVES or (words[start - 2] in _POSSESSIVES and closes)  # `my dog biscuit`
    is_mine |= words[start - 1] in ("her", "his", "their") and words[start] in KIN
    if is_someone and (opens or is_mine or not is_word):
        if closes or not is_word or words[end] in _OCCASIONS:
            return Certainty.LIKELY
        # Before a noun the word may describe it, as in `sandy beach`.
        return Certainty.NONE if is_long else Certainty.POSSIBLE
    is_phrase = (opens or has_article) and closes
    if not is_word or (len(typed) > 1 and mention.means("folder", "album", "tag", "person", "camera")):
        is_meant = not is_long or (is_phrase and (mention.is_whole or not is_word))
        return Certainty.LIKELY if is_meant else Certainty.NONE
    # Before another noun, a word stands only for a name that it is the point of: `wedding cake`, but not `old car`.
    is_point = mention.is_whole or len(typed) > 1 or any(subjects(each.words)[-1:] == typed for each in mention.known)
    is_point |= not has_article and any(each.source == "camera" and each.words[0] in typed for each in mention.known)
    is_the_person = has_article and all(each.source == "person" for each in mention.known)
    return Certainty.POSSIBLE if (is_phrase or is_point) and not (is_long or is_the_person) else Certainty.NONE


def in_company(certainty: Certainty, partner: Certainty) -> Certainty:
    """For a person who is listed with another, as Tom is in `emma and tom`."""
    return Certainty(certainty + 1) if Certainty.POSSIBLE <= certainty < partner else certainty


def narrows(words: Sentence, mention: Mention) -> bool:
    """Whether the word says where, when or who, as in `cake at the wedding` and `pizza grace`, and not what kind."""
    start, end = mention.start, mention.end
    lead = words[start - 1 - (words[start - 1] in DETERMINERS)]
    is_after_subject = mention.means("person", "tag") and words.is_word(start - 1)
    is_last = words.breaks_at(end) and (is_after_subject or lead in ("at", "from", "during"))
    return is_last or words[start] in JOURNEYS or (mention.means("camera") and words.is_word(end))


def _is_occasion(words: Sentence, mention: Mention, lexicon: Lexicon) -> bool:
    """Whether words can only be a name, as `Max's birthday`, `dad's 60th` and `ski trip` can, and `red car` cannot."""
    typed = subjects(mention.words)
    if words[mention.end] in TRIPS and words.breaks_at(mention.end + 1):
        return True
    if len(mention.words) > len(typed) and _ORDINAL.search(words.typed(mention.start, mention.end)):
        return True
    is_personal = all(_PERSONAL.search(each.name) for each in mention.known)
    has_name = any(not is_everyday(word) or lexicon.people(word) for word in typed)
    return len(typed) > 1 and (is_personal or has_name or not JOURNEYS.isdisjoint(typed))


def _is_described(words: Sentence, at: int) -> bool:
    """Whether the phrase opens with a word such as `a`, after which no name comes: `a red rose`."""
    while not (words.breaks_at(at - 1) or words[at - 1] in DETERMINERS or is_verb(words[at - 1])):
        if words[at - 1] in _INDEFINITE:
            return True
        at -= 1
    return False


def _is_description(words: Sentence, mention: Mention) -> bool:
    """Whether the query describes a scene, as a caption does, so that its everyday words are about that."""
    others = [at for at in range(len(words)) if not mention.start <= at < mention.end]
    telling = sum(not (words.breaks_at(at) or words.only_filler(at, at + 1) or words[at] == "an") for at in others)
    return telling >= _DESCRIPTION or (words[0] in _INDEFINITE and telling > 1)
