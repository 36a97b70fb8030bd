"""The first signal: which rows show what a query asks for, and how well."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.query.parsed import Query
from photosearch.relevance.calibration import Calibration, Phrase
from photosearch.relevance.cutoff import exclusion_threshold, likeness, match_threshold, reviewed_matches

_RESCORED = 128  # so many of the best are scored again exactly, since the scan has only 8 bits
_LEAK = 0.3  # the share of the subject's evidence that shows up as evidence for a closely related thing

# In logits of evidence.
_ENOUGH = 6.0  # in a blend one part counts for at most this, so a copy of the example cannot drown the words
_COMPROMISE = 3.0  # a photo that matches the words or the picture alone is shown if it is this close to the best
_SUSPICION = 6.0  # a photo that comes this close to being excluded is moved down
_SUSPICION_WEIGHT = 3.0  # being clear of the excluded thing counts for more than a better match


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

    def only(self, kept: np.ndarray | slice) -> Ranked:
        return Ranked(*(column[kept] for column in vars(self).values()))


@dataclass(frozen=True)
class _Term:
    """Words, or an example picture together with the model's own description of it."""

    weight: float
    phrase: Phrase
    picture: np.ndarray | None = None

    @property
    def vector(self) -> np.ndarray:
        return self.phrase.vector if self.picture is None else self.picture


@dataclass(frozen=True)
class _Verdict:
    """How well each row matches one term."""

    evidence: np.ndarray
    matches: np.ndarray


def rank(
    query: Query,
    embedded: Embedded,
    matrix: Matrix,
    allowed: np.ndarray,
    calibration: Calibration,
    wanted: np.ndarray,
    unrounded: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Ranked:
    """Judges the allowed rows, and gives those that pass the cut-off or are `wanted` whatever they show.

    `unrounded` gives the stored vectors of some rows, by which the best are scored again.
    """
    if not allowed.any() or not (query.parts or query.excluded):
        rows = np.flatnonzero(allowed)
        nothing = np.zeros(len(rows), np.float32)
        return Ranked(rows, nothing, nothing, np.ones(len(rows), bool), np.ones(len(rows), bool))
    terms = _terms(query, embedded, calibration)
    things = [embedded.phrases[text] for text in query.excluded]
    excluded = [replace(thing, vector=calibration.broadened(thing.vector)) for thing in things]
    phrases = [term.phrase for term in terms] + excluded
    pictures = [term.picture for term in terms if term.picture is not None]
    cosines = matrix.cosines(np.stack([phrase.vector for phrase in phrases] + pictures))
    evidence = calibration.evidence(cosines[: len(phrases)], matrix.background)
    of_pictures = iter(cosines[len(phrases) :])
    shown = [cosines[number] if term.picture is None else next(of_pictures) for number, term in enumerate(terms)]
    verdicts = [_judge(term, shown[number], evidence[number], matrix, allowed) for number, term in enumerate(terms)]

    # From here on, only the rows that can be in the answer are touched.
    good = reduce(np.logical_or, [verdict.matches for verdict in verdicts] or [allowed])
    rows = np.flatnonzero(good | wanted)
    good, scores = good[rows], _scores(terms, shown, rows, unrounded)
    merit = scores.copy()
    if len(terms) > 1:
        merit = _blend(terms, verdicts, rows)
        if len(query.parts) == 1:  # words and a picture must both match; of parts joined by ` + `, any may
            good &= merit > min(merit.max(where=good, initial=-np.inf) - _COMPROMISE, 1)
        merit /= calibration.scale
    matches, clear = rows[good] if terms else rows[:0], np.ones(len(rows), bool)
    for phrase, unwanted in zip(excluded, evidence[len(terms) :], strict=True):
        threshold = exclusion_threshold(unwanted[(unwanted > 0) & allowed], phrase, unwanted[matches])
        excess = unwanted[rows] - np.float32(threshold)
        for term, own in zip(terms, evidence, strict=False):  # a plain dog is a little like a cat
            excess -= np.maximum(own[rows], 0) * np.float32(
                _LEAK * calibration.kinship(term.phrase.vector, phrase.vector)
            )
        clear &= excess < 0
        merit -= np.maximum(excess + _SUSPICION, 0) * (_SUSPICION_WEIGHT / calibration.scale)
    return Ranked(rows, merit, scores, good & clear, clear)


def _terms(query: Query, embedded: Embedded, calibration: Calibration) -> list[_Term]:
    """The weights add up to 1. Within a part, the words weigh as much as all its pictures together."""
    total, terms = sum(part.weight for part in query.parts), []
    for part in query.parts:
        weight = part.weight / total / (2 if part.words and part.like else 1)
        if part.words:
            terms.append(_Term(weight, embedded.phrases[part.words]))
        for path in part.like:
            description = Phrase(calibration.describe(embedded.examples[path][None]))
            terms.append(_Term(weight / len(part.like), description, embedded.examples[path]))
    return terms


def _judge(term: _Term, cosines: np.ndarray, evidence: np.ndarray, matrix: Matrix, allowed: np.ndarray) -> _Verdict:
    above = evidence[(evidence > 0) & allowed]
    threshold = match_threshold(above, int(np.count_nonzero(allowed)), term.phrase)
    if term.picture is None and not term.phrase.sentence:
        return _Verdict(evidence, reviewed_matches(matrix, evidence, threshold, allowed))
    matches = evidence > threshold
    if term.picture is not None:
        # Similarity to the picture alone confuses subject with style, so the model's description of it counts too.
        evidence = (evidence + likeness(cosines)) / 2
        matches |= evidence > 0
    return _Verdict(evidence, matches & allowed)


def _scores(
    terms: list[_Term],
    cosines: list[np.ndarray],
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


def _blend(terms: list[_Term], verdicts: list[_Verdict], rows: np.ndarray) -> np.ndarray:
    merit = np.zeros(len(rows), np.float32)
    for term, verdict in zip(terms, verdicts, strict=True):
        merit += np.float32(term.weight * _ENOUGH) * np.tanh(verdict.evidence[rows] / _ENOUGH)
    return merit
