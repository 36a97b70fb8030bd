"""Tags learned from the user's examples: taught from scratch, or a zero-shot tag with corrections."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.errors import PhotosearchError
from photosearch.relevance.calibration import Calibration
from photosearch.relevance.labels import NO_GROUP, Detectors, Rules, guarded_rules, rules_for
from photosearch.relevance.vocabulary import Label

MAX_EXAMPLES = 250  # of examples, and of counter-examples; if there are more, an evenly spaced selection is used
MAX_SAMPLE = 1000

# A tag taught from scratch.
_THRESHOLD = 2.0  # in logits of evidence
_LEVEL_SHARE = 0.32  # this fraction of the examples' own evidence is added to the threshold
_LOOK = 5.0  # the logits that a photo gains by looking like the examples and not like the rest of the library
_SHRINK = 1.5  # the ridge in `_discriminant`, as a multiple of the library's mean variance
_OTHER_SHARE = 0.6  # a photo with less than this fraction of the examples' evidence shows another subject
# The examples are contrasted with photos of other subjects, plus this fraction as many of the same subject. With more,
# a subject that is common in the library would drop out of the description.
_ALIKE = 0.08

# Corrections. Anchors are photos of the library that keep their margins, so that a correction stays local.
_IN, _OUT = 1.0, -1.5  # the margins that examples and counter-examples are moved to
_REACH = 0.6  # how far a correction spreads, as a fraction of the distance between two unrelated photos
_SURE_IN, _SURE_OUT = 1.5, -2.5  # only a photo with a margin beyond these can be an anchor
_MOST_ANCHORS = 100
_EXAMPLE_GIVE, _ANCHOR_GIVE = 0.05, 1.0  # how loosely an example and an anchor are held to their target margins


@dataclass(frozen=True)
class LearnedTag:
    """One learned tag, valid for one model. Near each of `points`, a nudge is added to the margin of its rule."""

    rules: Rules
    points: np.ndarray
    nudges: np.ndarray
    reach: np.ndarray

    def assign(self, matrix: Matrix, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that get the tag, and their confidences in 0..1."""

        def nudges(photos: np.ndarray) -> np.ndarray:
            return self.nudges @ _closeness(self.points, photos, self.reach)

        tagged, _, confidences = self.rules.assign(matrix, rows, nudges)
        return tagged, confidences

    def to_bytes(self) -> bytes:
        rules, buffer = self.rules, io.BytesIO()
        parts = [*vars(rules.tags).values(), *vars(rules.rivals).values()]
        np.savez(buffer, *parts, rules.scale, rules.primates, rules.people, self.points, self.nudges, self.reach)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data)) as file:
            *parts, scale, primates, people, points, nudges, reach = file.values()
        return cls(Rules(scale, Detectors(*parts[:3]), Detectors(*parts[3:]), primates, people), points, nudges, reach)


def learn(
    calibration: Calibration, positives: np.ndarray, negatives: np.ndarray, label: Label | None, sample: np.ndarray
) -> LearnedTag:
    """Learns a tag from the examples alone, or, given a `label`, corrects that zero-shot tag with them.

    All arrays are unit vectors, n x dim, and may be empty. `sample` is up to MAX_SAMPLE photos of the library.
    """
    positives, negatives = _at_most(positives, MAX_EXAMPLES), _at_most(negatives, MAX_EXAMPLES)
    sample = _at_most(sample, MAX_SAMPLE)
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

    # Anchor sure photos that are far from all examples, so that one correction cannot flip a whole subject.
    anchors = sample[_closeness(examples, sample, reach).max(axis=0, initial=0) < 0.5] if len(examples) else examples
    sure = _margins(calibration, rules, anchors)
    order = np.argsort(-sure)
    anchors = anchors[order[(sure[order] > _SURE_IN) | (sure[order] < _SURE_OUT)][:_MOST_ANCHORS]]
    points = np.vstack([examples, anchors])
    give = np.r_[np.full(len(examples), _EXAMPLE_GIVE), np.full(len(anchors), _ANCHOR_GIVE)]
    moves = np.r_[wanted - margins, np.zeros(len(anchors))]
    nudges = np.linalg.solve(_closeness(points, points, reach) + np.diag(give), moves)
    return LearnedTag(rules, points, nudges.astype(np.float32), reach)


def _taught(
    calibration: Calibration, positives: np.ndarray, sample: np.ndarray, negatives: np.ndarray
) -> tuple[Rules, np.ndarray]:
    """A rule from the model's own description of the examples, plus what sets them apart from the library.

    Also returns the photos of `sample` that show other subjects.
    """

    def evidence(photos: np.ndarray, vector: np.ndarray) -> np.ndarray:
        return calibration.evidence(photos @ vector, calibration.background(photos))

    plain = calibration.describe(positives)
    level = evidence(positives, plain).mean()
    is_other = evidence(sample, plain) < min(level - 1, _OTHER_SHARE * level)
    sample, alike = sample[is_other], sample[~is_other]
    vector = calibration.describe(positives, np.vstack([sample, _at_most(alike, int(_ALIKE * len(sample)))]))
    look, centre = _discriminant(positives, np.vstack([sample, negatives]))
    threshold = _THRESHOLD + _LEVEL_SHARE * evidence(positives, vector).mean() + _LOOK * look @ centre
    vector = vector + _LOOK * look / calibration.scale
    tag = Detectors(np.array([vector], np.float32), np.array([threshold], np.float32), np.array([NO_GROUP]))
    return guarded_rules(calibration, tag, rivals=tag[np.zeros(1, bool)], named=[False]), sample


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
    """The median of 1 - cosine between photos. The floor is for a library of one photo or one scene."""
    distances = 1 - sample @ sample.T
    return max(float(np.median(distances)) if len(sample) else 0, 0.25)


def _at_most(vectors: np.ndarray, limit: int) -> np.ndarray:
    return vectors[np.linspace(0, len(vectors) - 1, min(len(vectors), limit)).round().astype(int)]
