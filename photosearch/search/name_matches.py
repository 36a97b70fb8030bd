"""The third signal: names. These tests settle what the parser could not, by asking what the photos show."""

from dataclasses import replace

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.query.parsed import Query
from photosearch.query.word_lists import is_everyday
from photosearch.relevance.calibration import Calibration, Phrase
from photosearch.relevance.cutoff import faint
from photosearch.user_text import fold

_VISIBLE = 0.5  # words that are less distinct than this name nothing to see: `long` has 0.3, and `angry` 0.6
_AGREEING = 0.25  # the share of a folder's photos that must show the thing that it is named after


def show_the_word(
    photos: Matrix, name: Phrase, calibration: Calibration, *, is_place: bool, is_all: bool
) -> np.ndarray:
    """Which photos show what a name means as a plain word: the flower for Rose, and nothing for Max.

    If the name `is_all` that was asked for, a faint sign will do, since the cut-off judges that same word.
    """
    fitted, own = calibration.parameters, calibration.evidence(photos, name)
    if is_place or name.is_subject:
        return own > (faint(fitted) if is_all and not is_place else fitted.match)
    # The model takes `grandma rose` for a kind of pizza, but a pizza shows neither a grandmother nor a rose.
    nearest = calibration.evidence(photos, replace(name, detector=name.subject, need=fitted.need))
    return (own > fitted.need) | ((np.minimum(own, nearest) > fitted.match) & (name.distinct >= _VISIBLE))


def is_misnomer(photos: Matrix, phrase: Phrase, calibration: Calibration) -> bool:
    """Whether a folder is named after a thing that its photos do not show, as an `Apple` full of phone backups is.

    One that is named after a place or an occasion, such as `Beach` or `Wedding`, may show anything.
    """
    if not (len(photos) and calibration.is_thing(phrase)):
        return False
    showing = np.count_nonzero(calibration.evidence(photos, phrase) > calibration.parameters.match)
    # One photo may show it by chance, so the others decide.
    return bool(showing - 1 < _AGREEING * (len(photos) - 1))


def says_nothing(query: Query, calibration: Calibration) -> bool:
    """Whether the words beside a query's names are only talk, such as the `ages ago` of `rome ages ago`."""
    if not query.is_named or query.excluded or len(query.parts) != 1 or query.parts[0].like:
        return False
    if any(one.field == "person" and one not in query.filters for _, other in query.others for one in other.filters):
        return False  # someone's name is among them
    if not all(map(is_everyday, fold(query.words).split())):
        return False
    [phrase] = calibration.phrases([query.words])
    return not phrase.is_subject and phrase.distinct < _VISIBLE
