"""The first signal: which rows show what a query asks for, and how well."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.query.parsed import Query
from photosearch.relevance.calibration import Calibration, Phrase, over_bar
from photosearch.relevance.cutoff import NEAR, exclusion_margins, margins
from photosearch.relevance.likeness import like_margins
from photosearch.relevance.parameters import Parameters

_RESCORED = 128  # so many of the best are scored again exactly, since the scan has only 8 bits
_ROUNDING = 0.003  # the most by which that changes the difference of two cosines
_CLEAR = 5  # in the order, being clear of an excluded thing counts so many times as much as matching well


@dataclass(frozen=True)
class Embedded:
    """The words and example pictures of a query, as the model sees them."""

    phrases: Mapping[str, Phrase]
    examples: Mapping[Path, np.ndarray]


@dataclass(frozen=True)
class Ranked:
    """Parallel arrays, in the order of the rows."""

    rows: np.ndarray
    merit: np.ndarray  # what to sort by
    scores: np.ndarray  # the cosine that users see
    good: np.ndarray  # passes the cut-off and is not excluded
    clear: np.ndarray  # is not excluded
    near: np.ndarray  # is not excluded, and passes the cut-off or nearly does

    def only(self, kept: np.ndarray | slice) -> Ranked:
        return Ranked(*(column[kept] for column in vars(self).values()))


@dataclass(frozen=True)
class _Term:
    """Words, or an example picture."""

    weight: float
    vector: np.ndarray  # its cosine with a photo is the score
    detector: np.ndarray  # for a picture, the words that describe it
    phrase: Phrase | None = None


def rank(
    query: Query,
    embedded: Embedded,
    matrix: Matrix,
    allowed: np.ndarray,
    calibration: Calibration,
    wanted: np.ndarray,
    unrounded: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Ranked:
    """Judges the allowed rows, and gives those that pass the cut-off, nearly pass it, or are `wanted` anyway.

    `unrounded` gives the stored vectors of some rows, by which the best are scored again.
    """
    if not allowed.any() or not (query.parts or query.excluded):
        rows = np.flatnonzero(allowed)
        nothing = np.zeros(len(rows), np.float32)
        return Ranked(rows, nothing, nothing, *np.ones((3, len(rows)), bool))
    terms, fitted, scale = _terms(query, embedded, calibration), calibration.parameters, calibration.scale
    excluded = [embedded.phrases[text] for text in query.excluded]
    detectors = [term.detector for term in terms] + [phrase.detector for phrase in excluded]
    cosines = matrix.cosines(np.stack([term.vector for term in terms] + detectors))
    own, logits = cosines[: len(terms)], over_bar(cosines[len(terms) :], matrix.background, scale)
    evidence = [
        each - np.float32(term.phrase.need) if term.phrase else like_margins(shown, each, fitted)
        for term, shown, each in zip(terms, own, logits, strict=False)
    ]
    passed = [
        margins(each, allowed, term.phrase, fitted) if term.phrase else each
        for term, each in zip(terms, evidence, strict=True)
    ]

    # From here on, only the rows that can be in the answer are touched. Of parts joined by ` + `, any may match.
    best = reduce(np.maximum, passed) if terms else np.ones(len(allowed), np.float32)
    is_plain = len(terms) == 1 and bool(terms[0].phrase)
    handicaps = matrix.background[:, 0] * np.float32(fitted.order_bar * is_plain)
    if is_found := is_plain and best.max(where=allowed, initial=0) > 0:
        rough = own[0] - handicaps
        wanted = wanted | (allowed & (rough > rough.max(where=allowed, initial=-1) - _ROUNDING))
    rows = np.flatnonzero(((best > -NEAR) & allowed) | wanted)
    margin, scores = best[rows], _scores(terms, own, rows, unrounded)
    merit = scores - handicaps[rows]
    if is_found:
        margin[merit.argmax()] = margin.max()  # the cut-off never hides the photo that would have come first
    if len(terms) > 1 or (terms and excluded):
        merit = sum(term.weight * _log_chance(each[rows], fitted) for term, each in zip(terms, evidence, strict=True))
        merit = merit / scale
        if len(query.parts) == 1 < len(terms):  # words and a picture must both match, or else come closest to that
            closest = (merit - merit.max(where=margin > 0, initial=-np.inf)) * scale + NEAR
            margin = np.minimum(margin, np.maximum(reduce(np.minimum, passed)[rows], closest))
    clear = np.ones(len(rows), bool)
    for phrase, unwanted in zip(excluded, logits[len(terms) :], strict=True):
        related = sum(
            np.maximum(each[rows] + np.float32(fitted.need), 0) * calibration.confusion(term.detector, phrase.detector)
            for term, each in zip(terms, evidence, strict=True)
        )
        excess = exclusion_margins(unwanted[rows], phrase, related, fitted)
        clear &= excess < 0
        merit = merit + _CLEAR * _log_chance(-excess, fitted) / scale
    return Ranked(rows, merit, scores, (margin > 0) & clear, clear, (margin > -NEAR) & clear)


def _log_chance(evidence: np.ndarray, fitted: Parameters) -> np.ndarray:
    """These add up over the parts of a query. They level off at 0, so a copy of the example cannot drown the words."""
    soft = np.float32(fitted.softness)
    return -soft * np.logaddexp(0, -evidence / soft)


def _terms(query: Query, embedded: Embedded, calibration: Calibration) -> list[_Term]:
    """The weights add up to 1. Within a part, the words weigh as much as all its pictures together."""
    total, terms = sum(part.weight for part in query.parts), []
    for part in query.parts:
        weight = part.weight / total / (2 if part.words and part.like else 1)
        if part.words:
            phrase = embedded.phrases[part.words]
            terms.append(_Term(weight, phrase.vector, phrase.detector, phrase))
        for picture in map(embedded.examples.__getitem__, part.like):
            terms.append(_Term(weight / len(part.like), picture, calibration.describe(picture[None])))
    return terms


def _scores(
    terms: list[_Term],
    cosines: np.ndarray,
    rows: np.ndarray,
    unrounded: Callable[[np.ndarray], np.ndarray] | None,
) -> np.ndarray:
    """The cosines of these rows with the weighted sum of the terms' vectors."""
    scores = np.zeros(len(rows), np.float32)
    if not terms or not len(rows):
        return scores
    wanted = np.sum([term.weight * term.vector for term in terms], axis=0)
    length = max(float(np.linalg.norm(wanted)), 1e-6)
    for term, each in zip(terms, cosines, strict=True):
        scores += each[rows] * np.float32(term.weight / length)
    if unrounded:
        count = min(_RESCORED, len(rows))
        best = np.argpartition(scores, -count)[-count:]
        scores[best] = unrounded(rows[best]) @ wanted / length
    return scores
