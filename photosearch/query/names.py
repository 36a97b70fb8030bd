"""Turns the names in a sentence into filters: people, tags, folders, albums, titles, file names, places and cameras."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from photosearch.query.certainty import (
    DEVICES,
    JOURNEYS,
    SOURCE_NOUNS,
    TRIPS,
    Certainty,
    as_camera,
    as_name,
    as_place,
    in_company,
    lead_of,
    narrows,
    stands_out,
)
from photosearch.query.filter_values import label
from photosearch.query.known_names import Known
from photosearch.query.lexicon import Lexicon
from photosearch.query.mentions import KIN, Mention, find_mentions
from photosearch.query.name_keys import name_words, subjects
from photosearch.query.parsed import Filter, either
from photosearch.query.place_words import shown_place
from photosearch.query.sentence import DETERMINERS, Sentence, is_verb, word_set
from photosearch.query.word_lists import is_everyday, is_everyday_place, is_major_place, is_minor_place
from photosearch.user_text import fold

_LEADS = word_set("in at on of from with for during and tagged")
_FEASTS = word_set("party birthday bday celebration")
_KINDS_OF_JOURNEY = word_set("a road day city mini long short first last family school work business")
_AREAS = "national park, state park, city, town, village, island, area, region, county, state, province"
_MOST_SHOWN = 2
_LONGEST_NAME = 20  # words


@dataclass(frozen=True)
class Name:
    """The words from `start` to `end`, with those that lead up to them, and the filter that they would be."""

    start: int
    end: int
    text: str  # the name alone, as it was typed
    filter: Filter
    certainty: Certainty
    is_place: bool = False
    narrows: bool = False  # see `certainty.narrows`


def read_names(words: Sentence, lexicon: Lexicon, *, is_dated: bool) -> list[Name]:
    """In order. It takes nothing out of the sentence, since that depends on the reading."""
    mentions = find_mentions(words, lexicon)
    # In `safari trip`, the second word is not the folder `Trips`.
    ends = {mention.end for mention in mentions if not mention.means("person", "tag")}
    mentions = [one for one in mentions if not (one.start in ends and set(one.words) <= TRIPS | _FEASTS)]
    names: list[Name] = []
    for mention in mentions:
        before = names[-1] if names else None
        others = (other for other in mentions if other is not mention and other.means("place"))
        is_listed = any(_joint(words, *sorted((other, mention), key=lambda m: m.start)) is not None for other in others)
        name = _place(words, mention, lexicon, is_dated, is_listed) or _other(words, mention, lexicon)
        if name and not (before and before.end >= name.end):
            while names and names[-1].start >= name.start:  # `holiday in Spain`: the place has taken that word
                names.pop()
            names.append(name)
    # In `cats from the honeymoon`, the folder `Cats` is not meant.
    if any(name.narrows for name in names):
        names = [one for one in names if one.narrows or one.certainty is not Certainty.POSSIBLE or one.filter.is_given]
    return _with_lists_joined(words, _with_company(words, names))


def _with_company(words: Sentence, names: list[Name]) -> list[Name]:
    """A name is more surely a person if it stands in a list with one who is sure."""
    names = list(names)
    for one, other in [*pairwise(range(len(names))), *pairwise(reversed(range(len(names))))]:
        first, second = names[min(one, other)], names[max(one, other)]
        is_listed = _joint(words, first, second) or (
            first.end == second.start and words[second.start] in ("and", "with")
        )
        if is_listed and first.filter.field == second.filter.field == "person":
            partner = Certainty.SURE if fold(names[one].text) in KIN else names[one].certainty
            names[other] = replace(names[other], certainty=in_company(names[other].certainty, partner))
    return names


def _joint(words: Sentence, first: Mention | Name, second: Mention | Name) -> str | None:
    """What stands between two neighbours of a list: `or`, `and`, a comma or nothing. None if they are no such thing."""
    between = [words[at] for at in range(first.end, second.start)]
    if len(between) > 2 or not set(between) <= {",", "or", "and", "&", "oder", "und", "ou", "et", "y"}:
        return None
    return {"oder": "or", "ou": "or", "&": "and", "und": "and", "et": "and", "y": "and"}.get(
        last := "".join(between[-1:]), last
    )


def _place(words: Sentence, mention: Mention, lexicon: Lexicon, is_dated: bool, is_listed: bool) -> Name | None:
    if not mention.means("place"):
        return None
    lead = lead_of(words, mention.start)
    if lead is None and mention.means("person") and words[mention.start - 1] in ("with", "and"):
        return None
    certainty = as_place(words, mention, lexicon, is_led=lead is not None, is_dated=is_dated, is_listed=is_listed)
    if not certainty:
        return None
    known = [each for each in mention.known if each.source != "camera" and (lead is None or each.source != "person")]
    if certainty < Certainty.SURE and any(each.source == "person" for each in known):
        certainty = max(certainty, as_name(words, mention, lexicon))
    start, end = mention.start if lead is None else lead, mention.end
    after_area = max(words.after(end, noun) or 0 for noun in _AREAS.split(", "))
    if after_area and words.breaks_at(after_area):
        end, certainty = after_area, Certainty.SURE
    # In another language too, a place stands for the folders that are named after it.
    if (shown := name_words(lexicon.place(fold(known[0].name)) or "")) and shown != mention.words:
        known += [each for each in lexicon.known.having(shown) if each.source in ("folder", "album")]
    # `our trip to Lisbon` asks for all that was taken there, not for pictures of a trip.
    if certainty is Certainty.SURE:
        end += words[end] in JOURNEYS
        if words[start - 1] in JOURNEYS or words.after(start - 2, "day out"):
            start -= 1
            while words[start - 1] in _KINDS_OF_JOURNEY:
                start -= 1
    return Name(
        start,
        end,
        words.typed(mention.start, mention.end),
        any_of(known, mention.words, lexicon),
        certainty,
        is_place=True,
    )


def _other(words: Sentence, mention: Mention, lexicon: Lexicon) -> Name | None:
    known = [each for each in mention.known if each.source != "place"]
    cameras = [each for each in known if each.source == "camera"]
    if cameras and (start := as_camera(words, mention)) is not None:
        return Name(
            start,
            mention.end + (words[mention.end] in DEVICES),
            words.typed(mention.start, mention.end),
            any_of(cameras, mention.words, lexicon),
            Certainty.SURE,
        )
    # `emma` means her photos, and not all those in `Emma's 5th birthday`.
    if any(each.is_whole and each.source in ("person", "tag") for each in known) and (
        not all(map(is_everyday, mention.words)) or any(each.source == "person" for each in known)
    ):
        known = [each for each in known if each.is_whole]
    if not known or not (certainty := as_name(words, replace(mention, known=tuple(known)), lexicon)):
        return None
    start = mention.start
    start -= words[start - 1] in KIN and any(each.source != "folder" for each in known)
    start -= words[start - 1] in DETERMINERS
    start -= words[start - 1] in _LEADS
    is_event = any(each.source in ("folder", "album") for each in known) and certainty > Certainty.POSSIBLE
    end = mention.end + (words[mention.end] in SOURCE_NOUNS)
    while is_event and words[end] in JOURNEYS | _FEASTS:
        end += 1
    text, filter = words.typed(mention.start, mention.end), any_of(known, mention.words, lexicon)
    return Name(start, end, text, filter, certainty, narrows=narrows(words, mention))


def _with_lists_joined(words: Sentence, names: list[Name]) -> list[Name]:
    """`Emma or Tom` and `Paris and Rome` are one filter each. `Emma and Tom` and `Paris, France` stay two."""
    joined: list[Name] = []
    is_open = False  # whether commas further left belong to a list that an `or` closes
    for name in reversed(names):
        after = joined[-1] if joined else None
        joint = after and _joint(words, name, after)
        is_open = joint == "or" or (joint == "," and is_open)
        is_open |= bool(after and joint == "and" and name.is_place and after.is_place)
        if after and is_open:
            both = either([name.filter, after.filter])
            certainty = min(name.certainty, after.certainty)
            joined[-1] = Name(name.start, after.end, name.text, both, certainty, name.is_place and after.is_place)
        else:
            joined.append(name)
    return joined[::-1]


def any_of(known: Sequence[Known], words: tuple[str, ...], lexicon: Lexicon) -> Filter:
    """The filter for the photos that bear any of these names, or have the words in their own title or file name."""
    sources = {each.source for each in known}
    if sources != {"camera"} and not sources & {"title", "name"}:
        known = [*known, *lexicon.files_named(words)]
    filters = []
    for source in ("place", "person", "tag", "folder", "album", "camera", "title", "name"):
        if not (found := list(dict.fromkeys(each.name for each in known if each.source == source))):
            continue
        shown = [shown_place(name, lexicon) or name if source == "place" else label(source, name) for name in found]
        text = " or ".join(shown[:_MOST_SHOWN] + [f"{len(shown) - _MOST_SHOWN:,} more"] * (len(shown) > _MOST_SHOWN))
        match source:
            case "place":
                filters.append(Filter(source, tuple(map(fold, found)), text))
            case "folder":
                filters.append(Filter("directories", (lexicon.known.below(tuple(found)),), text))
            case "album":
                filters.append(Filter("whole album", tuple(found), text))
            case "title" | "name":
                filters.append(Filter(f"{source} words", (words,), text))
            case "tag":  # one filter each, since a tag may be on one file of a photo
                filters += [Filter(source, (name,), text * (not number)) for number, name in enumerate(found)]
            case _:
                filters.append(Filter(source, tuple(found), text))
    if sources & {"person", "tag", "folder", "album"} and not all(map(is_everyday, subjects(words))):
        filters.append(Filter("caption", (" ".join(words),), ""))
    return either(filters)


def whole_name(text: str, lexicon: Lexicon, *, exactly: bool) -> Filter | None:
    """The filter for what is called just this, even if it reads like a date or an exclusion: `Christmas 2019`."""
    words = name_words(text)
    if not subjects(words) or len(words) > _LONGEST_NAME:
        return None
    known = [each for each in lexicon.known.having(words) if each.is_whole and each.source != "camera"]
    if exactly or len(words) == 1:
        known = [each for each in known if fold(each.name) == fold(text)]
    elif not known:
        known = lexicon.files_named(words)
    return any_of(known, words, lexicon) if known else None


def dated_names(words: Sentence, lexicon: Lexicon) -> list[Name]:
    """The folders and albums whose whole names are typed with their year, which the reader of dates would take."""
    found = []
    for mention in find_mentions(words, lexicon) if words.has_any(("19", "20")) else ():
        known = [each for each in mention.known if each.is_whole and each.source in ("folder", "album")]
        if known and any(map(str.isdecimal, mention.words)):
            start = mention.start - (words[mention.start - 1] in _LEADS)
            found.append(Name(start, mention.end, "", any_of(known, mention.words, lexicon), Certainty.SURE))
    return found


def unknown_place(words: Sentence, names: Sequence[Name], lexicon: Lexicon) -> Name | None:
    """A well-known place that the library has no photo from."""
    left = words.copy()
    for name in names:
        if name.certainty > Certainty.POSSIBLE:
            left.take(name.start, name.end)
    for start in filter(left.is_word, range(min(len(left), 60))):
        lead = lead_of(left, start)
        for end in range(start + 3, start, -1):
            if not all(map(left.is_word, range(start, end))):
                continue
            typed = left.typed(start, end)
            is_led = lead is not None and (left.breaks_at(end) or is_verb(left[end]))
            is_journey = left[end] in JOURNEYS and left.breaks_at(end + 1)
            is_plain = all(is_everyday(left[at]) for at in range(start, end))
            if is_everyday_place(typed):
                is_place = is_led and stands_out(left, start, typed) and is_major_place(typed)
            elif is_led or is_journey:
                is_place = is_major_place(typed) or (not is_plain and is_minor_place(typed))
            else:
                is_place = len(left) <= 4 and not (is_plain and end == start + 1) and is_major_place(typed)
            if is_place:
                if lexicon.place(fold(typed)):
                    return None
                shown = typed.title() if typed.islower() else typed
                first = start if lead is None else lead - (left[lead - 1] in JOURNEYS)
                certainty = Certainty.LIKELY if is_led or is_journey else Certainty.NONE
                place = Filter("place", (fold(typed),), shown)
                return Name(first, end + is_journey, typed, place, certainty, is_place=True)
    return None
