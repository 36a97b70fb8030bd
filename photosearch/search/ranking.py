"""Which rows match a query, and how well."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.relevance.calibration import Calibration, unit
from photosearch.search.query import Query


@dataclass(frozen=True)
class Ranked:
    """Parallel arrays, unsorted."""

    rows: np.ndarray
    merit: np.ndarray  # what to sort by
    scores: np.ndarray  # the cosine that users see
    good: np.ndarray  # passes the cut-off and is not excluded


def rank(
    query: Query,
    examples: Mapping[Path, np.ndarray],
    matrix: Matrix,
    allowed: np.ndarray,
    calibration: Calibration,
    weak: bool,
) -> Ranked:
    """The allowed rows that pass the cut-off and are not excluded; with `weak`, all allowed rows."""
    good, scores = allowed.copy(), np.zeros(len(matrix), np.float32)
    floor = (matrix.background[:, 0] - 3) / calibration.model.logit_scale
    wanted = [part.weight * calibration.encode([part.words])[0] for part in query.parts if part.words]
    wanted += [part.weight * examples[path] for part in query.parts for path in part.like]
    if wanted:
        scores = matrix.cosines(unit(np.sum(wanted, axis=0, keepdims=True)))[0]
        good &= scores > floor
    if query.excluded:
        good &= (matrix.cosines(calibration.encode(query.excluded)) < floor).all(axis=0)
    rows = np.flatnonzero(allowed if weak else good)
    return Ranked(rows, scores[rows], scores[rows], good[rows])
