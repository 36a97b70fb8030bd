"""Tags learned from the user's examples: taught from scratch, or a zero-shot tag with corrections."""

from __future__ import annotations

import io
from dataclasses import dataclass

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.errors import PhotosearchError
from photosearch.relevance.calibration import Calibration
from photosearch.relevance.labels import guarded, rules_for
from photosearch.relevance.rules import NO_GROUP, Lines, Rules, batches, confidence
from photosearch.relevance.vocabulary import Label

MAX_EXAMPLES = 250  # of each kind; of more, an even spread is used
MAX_SAMPLE = 1000

# A taught tag, in logits of evidence.
_THRESHOLD = 2.0
_LEVEL_SHARE = 0.32  # of the examples' own evidence for their description
_LOOK = 5.0  # for looking like the examples, against looking like the rest of the library
_SHRINK = 1.5  # in the mean variance of the library's directions
_OTHER_SHARE = 0.6  # of the examples' evidence; a photo with less is of another subject
_ALIKE = 0.08  # photos of the same subject for each other one, at most: a common subject must keep its name

# Corrections.
_IN, _OUT = 1.0, -1.5  # the margins that examples and counter-examples are moved to
_REACH = 0.6  # of a correction, as a share of the distance between two unrelated photos
_SURE_IN, _SURE_OUT, _ANCHORS = 1.5, -2.5, 100
_EXAMPLE_GIVE, _ANCHOR_GIVE = 0.05, 1.0  # how far each may end from where it should


@dataclass(frozen=True)
class Concept:
    """One tag's rule, and nudges to it that fade with the distance from each of some photos. Holds for one model."""

    rules: Rules
    points: np.ndarray
    nudges: np.ndarray
    reach: np.ndarray

    def assign(self, matrix: Matrix, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that get the tag, and their confidences in 0..1."""
        found = [(rows[:0], np.empty(0, np.float32))]
        for some, photos, background in batches(matrix, rows):
            nudges = self.nudges @ _closeness(self.points, photos, self.reach)
            margins = self.rules.margins(photos, background, nudges)[0]
            found.append((some[margins > 0], confidence(margins[margins > 0])))
        tagged, confidences = map(np.concatenate, zip(*found, strict=True))
        return tagged, confidences

    def to_bytes(self) -> bytes:
        rules, buffer = self.rules, io.BytesIO()
        lines = [*vars(rules.tags).values(), *vars(rules.rivals).values()]
        np.savez(buffer, *lines, rules.scale, rules.primates, rules.people, self.points, self.nudges, self.reach)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Concept:
        with np.load(io.BytesIO(data)) as file:
            *lines, scale, primates, people, points, nudges, reach = file.values()
        return cls(Rules(scale, Lines(*lines[:3]), Lines(*lines[3:]), primates, people), points, nudges, reach)


def learn(
    calibration: Calibration, positives: np.ndarray, negatives: np.ndarray, label: Label | None, sample: np.ndarray
) -> Concept:
    """With no `label`, a tag from the examples alone; with one, that zero-shot tag with corrections.

    All arrays are unit vectors, n x dim, and may be empty. `sample` is of the library; up to MAX_SAMPLE rows help.
    """
    positives, negatives = _spread(positives, MAX_EXAMPLES), _spread(negatives, MAX_EXAMPLES)
    sample = _spread(sample, MAX_SAMPLE)
    if label is None and not len(positives):
        raise PhotosearchError("A tag cannot be learned from counter-examples alone. Give a photo that shows it.")
    if label:
        rules = rules_for(calibration, [label])
    else:
        rules, sample = _taught(calibration, positives, sample, negatives)
    examples = np.vstack([positives, negatives])
    margins = _margins(calibration, rules, examples)
    wanted = np.r_[np.maximum(margins[: len(positives)], _IN), np.minimum(margins[len(positives) :], _OUT)]
    reach = np.array(_REACH * _usual_distance(sample), np.float32)

    # Photos on which the rule is sure ask for no nudge, so that one correction cannot move a whole subject.
    anchors = sample[_closeness(examples, sample, reach).max(axis=0, initial=0) < 0.5] if len(examples) else examples
    sure = _margins(calibration, rules, anchors)
    order = np.argsort(-sure)
    anchors = anchors[order[(sure[order] > _SURE_IN) | (sure[order] < _SURE_OUT)][:_ANCHORS]]
    points = np.vstack([examples, anchors])
    give = np.r_[np.full(len(examples), _EXAMPLE_GIVE), np.full(len(anchors), _ANCHOR_GIVE)]
    moves = np.r_[wanted - margins, np.zeros(len(anchors))]
    nudges = np.linalg.solve(_closeness(points, points, reach) + np.diag(give), moves)
    return Concept(rules, points, nudges.astype(np.float32), reach)


def _taught(
    calibration: Calibration, positives: np.ndarray, sample: np.ndarray, negatives: np.ndarray
) -> tuple[Rules, np.ndarray]:
    """The model's own description of the examples, plus the look that sets them apart from the library.

    Also gives the part of the sample that is of other subjects.
    """

    def evidence(photos: np.ndarray, vector: np.ndarray) -> np.ndarray:
        return calibration.evidence(photos @ vector, calibration.background(photos))

    plain = calibration.describe(positives)
    level = evidence(positives, plain).mean()
    is_other = evidence(sample, plain) < min(level - 1, _OTHER_SHARE * level)
    sample, alike = sample[is_other], sample[~is_other]
    vector = calibration.describe(positives, np.vstack([sample, _spread(alike, int(_ALIKE * len(sample)))]))
    look, centre = _discriminant(positives, np.vstack([sample, negatives]))
    threshold = _THRESHOLD + _LEVEL_SHARE * evidence(positives, vector).mean() + _LOOK * look @ centre
    line = Lines(
        np.array([vector + _LOOK * look / calibration.scale], np.float32),
        np.array([threshold], np.float32),
        np.array([NO_GROUP]),
    )
    none = np.zeros(1, bool)
    return guarded(calibration, line, rivals=line[none], named=none), sample


def _discriminant(positives: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A direction and an origin that put the rest at 0 and the positives at 1, on average."""
    centre = rest.sum(axis=0) / max(len(rest), 1)
    spread, step = rest - centre, positives.mean(axis=0) - centre
    # Directions in which the library varies anyway count for less.
    gram = spread @ spread.T
    gram[np.diag_indices_from(gram)] += _SHRINK * np.trace(gram) / len(step) + 1e-4
    direction = step - spread.T @ np.linalg.solve(gram, spread @ step)
    return direction / max(direction @ step, 1e-4), centre


def _margins(calibration: Calibration, rules: Rules, photos: np.ndarray) -> np.ndarray:
    return rules.margins(photos, calibration.background(photos))[0]


def _closeness(examples: np.ndarray, photos: np.ndarray, reach: np.ndarray) -> np.ndarray:
    return np.exp(-np.square((1 - examples @ photos.T) / reach))


def _usual_distance(sample: np.ndarray) -> float:
    """Between two photos of the library, as 1 - cosine; kept sane for a library of one photo or one scene."""
    distances = 1 - sample @ sample.T
    return max(float(np.median(distances)) if len(sample) else 0, 0.25)


def _spread(vectors: np.ndarray, limit: int) -> np.ndarray:
    return vectors[np.linspace(0, len(vectors) - 1, min(len(vectors), limit)).round().astype(int)]
