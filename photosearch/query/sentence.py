"""The free words of a query, from which dates, names and exclusions are taken out."""

import re
from collections.abc import Iterable
from copy import copy

from photosearch.records import Kind
from photosearch.user_text import fold

GAP = "\0"  # stands where something was taken out
_TOKEN = re.compile(r"\w+(?:(?:\.\.|[-'’./:&]|(?<=\d),(?=\d{3}\b))\w+)*|\.\.|\S")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NOT = word_set("isnt arent wasnt werent dont doesnt didnt")
_NEGATIONS = (
    "anywhere but", "anywhere except", "everywhere but", "everywhere except", "other than", "outside of",
    "not", "except", "excluding", "outside", "away",
)  # fmt: skip
# Words that start a new phrase, so that what stands before them is complete.
JOINTS = word_set(
    "in on at by near with without from to during before after since until till between under over above below "
    "behind beside inside outside into onto across along around through against next for and or but nor not no "
    "except excluding while when where that which who is are was were has have as taken last this yesterday today "
    "und oder mit am im vom von aus bei beim nach auf et ou avec dans en au aux sur de du con y del desde "
    "indoors outdoors"
)
PHOTO_NOUNS = word_set("photo photos picture pictures pic pics image images foto fotos bilder")
DETERMINERS = word_set(
    "the my our his her their der die das dem den mein meine meinem unser unsere "
    "le la les mon ma mes nos el los las mi mis"
)
_LOOSE_ENDS = word_set(
    "in on at from of with and or but taken shot during the & , ; : - – — . ( ) 、 。 "
    "und mit am im vom von aus et avec en au aux de du con y del"
)
_FILLER = (
    _LOOSE_ENDS
    | PHOTO_NOUNS
    | DETERMINERS
    | word_set(
        "shots all any me show find everything anything i we took a some ! ? ¿ alle des toutes todas "
        "照片 图片 相片 所有照片 我的照片 和 与 跟 的 在"
    )
)
_NOUNS_IN_ING = word_set(
    "building ceiling painting drawing clothing writing icing frosting topping dressing railing lighting wedding "
    "earring string spring swing thing lightning pudding dumpling duckling evening morning scaffolding bedding"
)


def is_verb(word: str) -> bool:
    """`riding`, but not `building`."""
    return len(word) > 4 and word.endswith("ing") and word not in _NOUNS_IN_ING


class Sentence:
    """Folded words and punctuation marks. Out of range, a word is empty; once taken, it is a GAP."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(_TOKEN.finditer(text))
        folded = (GAP if token[0] == GAP else fold(token[0]).replace("’", "'") for token in self._tokens)
        self._words = ["not" if word.replace("'", "") in _NOT else word for word in folded]

    def __len__(self) -> int:
        return len(self._words)

    def __getitem__(self, at: int) -> str:
        return self._words[at] if 0 <= at < len(self._words) else ""

    def typed(self, start: int, end: int) -> str:
        return self._text[self._tokens[start].start() : self._tokens[end - 1].end()]

    def after(self, at: int, phrase: str) -> int | None:
        """Where `phrase` ends, if it stands at `at`. Apostrophes do not count."""
        words = phrase.split()
        return at + len(words) if all(self[at + n].replace("'", "") == w for n, w in enumerate(words)) else None

    def is_word(self, at: int) -> bool:
        return self[at][:1].isalnum()

    def breaks_at(self, at: int) -> bool:
        """Whether the phrase before `at` is complete, rather than describing the word there."""
        return not self.is_word(at) or self[at] in JOINTS

    def only_filler(self, start: int, end: int) -> bool:
        """Whether these words name no subject, as in `all my photos of`."""
        return all(word == GAP or word in _FILLER for word in self._words[start:end])

    def has_any(self, parts: Iterable[str]) -> bool:
        """Whether any word has one of these in it."""
        return any(part in word for part in parts for word in self._words)

    def search(self, pattern: str) -> tuple[int, int, re.Match[str]] | None:
        """The first run of words that matches, when they are written with one space between them."""
        text = " ".join(self._words)
        if not (match := re.search(rf"(?<![^ ])(?:{pattern})(?![^ ])", text)):
            return None
        return text.count(" ", 0, match.start()), text.count(" ", 0, match.end()) + 1, match

    def copy(self) -> "Sentence":
        other = copy(self)
        other._words = self._words[:]
        return other

    def take(self, start: int, end: int) -> None:
        self._words[start:end] = [GAP] * (end - start)

    def take_clause(self, start: int, end: int) -> bool:
        """Takes a date or a name, with any `not` before it. Says whether there was one."""
        lengths = ((phrase, phrase.count(" ") + 1) for phrase in _NEGATIONS)
        negation = next((length for phrase, length in lengths if self.after(start - length, phrase)), 0)
        # `outside in Leeds` and `away in Leeds` are in Leeds.
        if self[start - 1] in ("outside", "away") and self[start] in JOINTS - {"from"}:
            negation = 0
        self.take(start - negation, end)
        return bool(negation)

    def rest(self) -> str:
        """What was not taken, as it was typed."""
        if GAP not in self._words:
            return self._text.strip()
        runs = []
        start = 0
        for gap in (at for at, word in enumerate([*self._words, GAP]) if word == GAP):
            end = gap
            while start < end and gap < len(self) and self[end - 1] in _LOOSE_ENDS:
                end -= 1
            while 0 < start < end and self[start] in _LOOSE_ENDS and not self.is_word(start):
                start += 1
            if any(self[at] not in "!?" for at in range(start, end)):
                runs.append(self.typed(start, end))
            start = gap + 1
        return " ".join(runs)

    def subject(self) -> str:
        """What is left for the model: nothing, if what was taken leaves only words such as `my photos`."""
        return "" if GAP in self._words and self.only_filler(0, len(self)) else self.rest()


_OF = word_set("of von de di van")
# `screenshot of a map` is left to the model, which also finds one that has lost its name and size.
_KINDS: dict[str, Kind] = {"video": "video", "videos": "video", "视频": "video", "screenshots": "screenshot"}
_ALTERNATIVES = re.compile(r"\w+(?:, \w+)*,?(?: or \w+)+", re.IGNORECASE)
_IDIOMS = ("trick or treat", "trick or treating")


def take_medium(words: Sentence) -> Kind | None:
    """Takes `photos of my`, which would make a short query look long. Returns the kind asked for, if any."""
    for at in range(len(words)):
        kind = _KINDS.get(words[at])
        if not (kind or words[at] in PHOTO_NOUNS):
            continue
        is_first, is_last = words.only_filler(0, at), words.only_filler(at + 1, len(words))
        is_plural, is_mixed = words[at].endswith("s"), words[at - 2] in PHOTO_NOUNS  # `photos and videos of`
        if is_first and not is_last and (words[at + 1] in _OF or (is_plural and words[at + 1] == "with")):
            words.take(0, at + 2 + (words[at + 2] in ("my", "our")))
        elif is_first and is_plural and at + 1 == len(words):
            words.take(0, at + 1)  # `all my photos`
        elif kind and is_first and (is_last or (is_plural and words[at + 1] in JOINTS - {"and", "or"})):
            words.take(0, at + 1)
        elif kind and is_plural and is_last and words.only_filler(0, at - 1) and not is_verb(words[at - 1]):
            words.take(at, at + 1)  # `cat videos`
        else:
            continue
        return None if is_mixed else kind
    return None


def take_last_medium(words: Sentence) -> Kind | None:
    """Takes the noun that a name or a property has left behind, as in `favourite dog photos` and `emma videos`."""
    at = next((at for at in reversed(range(len(words))) if words.is_word(at)), 0)
    kind = _KINDS.get(words[at])
    if not (kind or words[at] in PHOTO_NOUNS) or GAP not in (words[0], words[at - 1]):
        return None
    words.take(at, at + 1)
    return kind


def alternatives(words: str) -> list[str]:
    """`dog or cat` is two subjects. The model would look for both in one picture."""
    if _ALTERNATIVES.fullmatch(words) and words.lower() not in _IDIOMS:
        return re.split(r",? or |, ", words, flags=re.IGNORECASE)
    return [words]
