"""Which rows match a query, and how well."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.relevance.calibration import Calibration, Phrase
from photosearch.relevance.cutoff import exclusion_threshold, likeness, match_threshold
from photosearch.search.query import Query

# In logits of evidence.
_ENOUGH = 6.0  # in a blend one part counts for at most this, so a copy of the example cannot drown the words
_COMPROMISE = 3.0  # a photo that matches only some parts of a blend is shown if it is this close to the best
_SUSPICION = 3.0  # a photo that comes this close to being excluded is moved down


@dataclass(frozen=True)
class Ranked:
    """Parallel arrays, unsorted."""

    rows: np.ndarray
    merit: np.ndarray  # what to sort by
    scores: np.ndarray  # the cosine that users see
    good: np.ndarray  # passes the cut-off and is not excluded


@dataclass(frozen=True)
class _Term:
    """Words, or an example picture together with the model's own description of it."""

    weight: float
    phrase: Phrase
    picture: np.ndarray | None = None

    @property
    def vector(self) -> np.ndarray:
        return self.phrase.vector if self.picture is None else self.picture


def rank(
    query: Query,
    examples: Mapping[Path, np.ndarray],
    matrix: Matrix,
    allowed: np.ndarray,
    calibration: Calibration,
    weak: bool,
) -> Ranked:
    """The allowed rows that pass the cut-off and are not excluded; with `weak`, all allowed rows."""
    if not allowed.any() or not (query.parts or query.excluded):
        rows = np.flatnonzero(allowed)
        nothing = np.zeros(len(rows), np.float32)
        return Ranked(rows, nothing, nothing, np.ones(len(rows), bool))
    terms = _terms(query, examples, calibration)
    phrases = [term.phrase for term in terms] + calibration.phrases(query.excluded)
    pictures = [term.picture for term in terms if term.picture is not None]
    cosines = matrix.cosines(np.stack([phrase.vector for phrase in phrases] + pictures))
    evidence = calibration.evidence(cosines[: len(phrases)], matrix.background)

    own = iter(cosines[len(phrases) :])
    shown = [cosines[number] if term.picture is None else next(own) for number, term in enumerate(terms)]
    judged = [_judge(*each, allowed) for each in zip(terms, shown, evidence, strict=False)]
    if not terms:
        good = allowed
        scores = merit = np.zeros(len(matrix), np.float32)
    elif len(terms) == 1:
        good = judged[0][1]
        scores = merit = shown[0]
    else:
        weights = np.array([term.weight for term in terms], np.float32)
        length = float(np.linalg.norm(weights @ np.stack([term.vector for term in terms])))
        scores = weights / max(length, 1e-6) @ np.stack(shown)
        merit, good = _blend(terms, judged, allowed)
        merit /= calibration.scale

    rows = np.flatnonzero(allowed if weak else good)
    merit, good = merit[rows], good[rows]
    for unwanted in evidence[len(terms) :]:
        excess = unwanted[rows] - np.float32(exclusion_threshold(unwanted[(unwanted > 0) & allowed]))
        good &= excess < 0
        merit -= np.maximum(excess + _SUSPICION, 0) / calibration.scale
    kept = slice(None) if weak else good
    return Ranked(rows[kept], merit[kept], scores[rows[kept]], good[kept])


def _terms(query: Query, examples: Mapping[Path, np.ndarray], calibration: Calibration) -> list[_Term]:
    """The weights add up to 1. Within a part, the words weigh as much as all its pictures together."""
    phrases = iter(calibration.phrases([part.words for part in query.parts if part.words]))
    total, terms = sum(part.weight for part in query.parts), []
    for part in query.parts:
        weight = part.weight / total / (2 if part.words and part.like else 1)
        if part.words:
            terms.append(_Term(weight, next(phrases)))
        for path in part.like:
            description = Phrase(calibration.describe(examples[path][None]), sentence=0, distinct=0)
            terms.append(_Term(weight / len(part.like), description, examples[path]))
    return terms


def _judge(
    term: _Term, cosines: np.ndarray, evidence: np.ndarray, allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The evidence for this term in each row, and whether the row matches it."""
    above = evidence[(evidence > 0) & allowed]
    matches = evidence > match_threshold(above, int(np.count_nonzero(allowed)), term.phrase)
    if term.picture is not None:
        # Likeness is relative to the library. Where most photos are alike, the description still finds them all.
        evidence = likeness(cosines)
        matches |= evidence > 0
    return evidence, matches & allowed


def _blend(
    terms: list[_Term], judged: list[tuple[np.ndarray, np.ndarray]], allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The merit of each row, and whether it matches."""
    merit, some = np.zeros(len(allowed), np.float32), np.zeros(len(allowed), bool)
    for term, (evidence, matches) in zip(terms, judged, strict=True):
        merit += np.float32(term.weight * _ENOUGH) * np.tanh(evidence / _ENOUGH)
        some |= matches
    best = merit.max(where=some, initial=-np.inf)
    return merit, some & (merit > min(best - _COMPROMISE, 1))
