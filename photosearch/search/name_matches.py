"""The third signal: names. These tests settle what the parser could not, by asking what the photos show."""

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.query.parsed import Query
from photosearch.query.word_lists import is_everyday
from photosearch.relevance.calibration import Calibration, Phrase
from photosearch.user_text import fold

_KNOWN = 0.5  # the relatedness to a background word from which the model knows a word: `rose` has 0.66, `max` 0.29
_VISIBLE = 0.42  # below this, everyday words name nothing to see: `long` has 0.34, and `angry` 0.44
_AGREEING = 0.25  # the share of a folder's photos that must show the thing that it is named after
# In logits of evidence.
_FAINT, _PLAUSIBLE, _PLAIN = -1.0, 0.0, 1.0
_LANDMARK = 1.5  # for a photo to look like a place
_UNMISTAKABLE = 8.0  # for a photo to show something that is unlike all background words


def show_the_word(
    photos: Matrix, name: Phrase, calibration: Calibration, *, is_place: bool, is_all: bool
) -> np.ndarray:
    """Which photos show what a name means as a plain word: the flower for Rose, and nothing for Max.

    If the name `is_all` that was asked for, a faint sign will do, since the cut-off judges that same word.
    """
    vectors = np.stack([name.vector, calibration.nearest_subject(name.vector)])
    own, nearest = calibration.evidence(photos.cosines(vectors), photos.background)
    if is_place:
        return own > _LANDMARK
    if name.is_subject:
        return own > (_FAINT if is_all else _PLAIN)
    # The model takes `grandma rose` for a kind of pizza, but a pizza shows neither a grandmother nor a rose.
    return (own > _UNMISTAKABLE) | ((own > _PLAUSIBLE) & (nearest > _PLAUSIBLE) & (name.familiar >= _KNOWN))


def is_misnomer(photos: Matrix, phrase: Phrase, calibration: Calibration) -> bool:
    """Whether a folder is named after a thing that its photos do not show, as an `Apple` full of phone backups is.

    One that is named after a place or an occasion, such as `Beach` or `Wedding`, may show anything.
    """
    if not (len(photos) and calibration.is_thing(phrase.vector)):
        return False
    (evidence,) = calibration.evidence(photos.cosines(phrase.vector[None]), photos.background)
    # One photo may show it by chance, so the others decide.
    return bool(np.count_nonzero(evidence > _PLAUSIBLE) - 1 < _AGREEING * (len(photos) - 1))


def says_nothing(query: Query, calibration: Calibration) -> bool:
    """Whether the words beside a query's names are only talk, such as the `ages ago` of `rome ages ago`."""
    if not query.is_named or query.excluded or len(query.parts) != 1 or query.parts[0].like:
        return False
    if any(one.field == "person" and one not in query.filters for _, other in query.others for one in other.filters):
        return False  # someone's name is among them
    is_plain = all(map(is_everyday, fold(query.words).split()))
    return is_plain and calibration.phrases([query.words])[0].familiar < _VISIBLE
