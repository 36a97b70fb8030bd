"""The words round a subject that the model should not read: `photos of my`, `videos`, `or`."""

from __future__ import annotations

import re

from photosearch.records import Kind
from photosearch.search.sentence import JOINTS, Sentence, is_verb, word_set

_PHOTOS = word_set("photo photos picture pictures pic pics image images foto fotos bilder")
_OF = word_set("of von de di van")
# `screenshot of a map` is left to the model, which also finds one that has lost its name and size.
_KINDS: dict[str, Kind] = {"video": "video", "videos": "video", "视频": "video", "screenshots": "screenshot"}
_ALTERNATIVES = re.compile(r"\w+(?:, \w+)*,?(?: or \w+)+", re.IGNORECASE)
_IDIOMS = ("trick or treat", "trick or treating")


def take_medium(words: Sentence) -> Kind | None:
    """Takes `photos of my`, which would pass a subject off as a description. Says which kind was asked for, if any."""
    for at in range(len(words)):
        kind = _KINDS.get(words[at])
        if not (kind or words[at] in _PHOTOS):
            continue
        is_first, is_last = words.only_filler(0, at), words.only_filler(at + 1, len(words))
        is_plural, is_mixed = words[at].endswith("s"), words[at - 2] in _PHOTOS  # `photos and videos of`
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


def alternatives(words: str) -> list[str]:
    """`dog or cat` is two subjects. The model would look for both in one picture."""
    if _ALTERNATIVES.fullmatch(words) and words.lower() not in _IDIOMS:
        return re.split(r",? or |, ", words, flags=re.IGNORECASE)
    return [words]
