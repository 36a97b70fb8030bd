"""Tags learned from the user's examples: taught from scratch, or a zero-shot tag with corrections."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Self

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.errors import PhotosearchError
from photosearch.relevance.background import entries
from photosearch.relevance.calibration import Calibration, over_bar, sigmoid
from photosearch.relevance.colours import SharedColour
from photosearch.relevance.cutoff import NEAR
from photosearch.relevance.labels import NO_GROUP, Detectors, Rules, confidence, guarded_rules, rules_for
from photosearch.relevance.likeness import Likeness
from photosearch.relevance.vocabulary import Label

MAX_EXAMPLES = 250  # of examples, and of counter-examples; if there are more, an evenly spaced selection is used
MAX_SAMPLE = 1000
_MOST_OF_A_KIND = 30  # in the sample; a pet that fills the library would otherwise count as what photos usually show
_PEOPLE = 0.4  # examples show people if a word for people gets this share of the logits of their own description
_STEPS = 100


@dataclass(frozen=True)
class LearnedTag:
    """One learned tag, valid for one model. `nudges` is added to the margin of its rule."""

    rules: Rules
    colour: SharedColour
    centre: np.ndarray  # of the library
    nudge: np.ndarray  # a direction from there
    answers: np.ndarray  # for each photo that the user said yes or no to, the direction of likeness to it
    pulls: np.ndarray  # what a likeness of 1 to it adds
    overrides: np.ndarray  # what it adds further where the pull is not enough

    @classmethod
    def of(cls, rules: Rules, colour: SharedColour, centre: np.ndarray, nudge: np.ndarray) -> Self:
        return cls(rules, colour, centre, nudge, np.zeros((0, len(centre)), np.float32), *np.zeros((2, 0), np.float32))

    def nudges(self, photos: np.ndarray) -> np.ndarray:
        spread = photos - self.centre
        alike = np.clip(spread @ self.answers.T, 0, 1)
        local = self.overrides * np.square(alike)  # squared, so that it reaches little but other shots of that scene
        return spread @ self.nudge + alike @ self.pulls + local.max(axis=1, initial=0) + local.min(axis=1, initial=0)

    def assign(self, matrix: Matrix, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that get the tag, and their confidences in 0..1."""
        tagged, _, confidences = self.rules.assign(matrix, rows, self.nudges)
        coloured = self.colour.margins(matrix.vectors(tagged))
        return tagged[coloured > 0], np.minimum(confidences, confidence(coloured))[coloured > 0]

    def to_bytes(self) -> bytes:
        np.savez(buffer := io.BytesIO(), **dict(_arrays(self)))  # type: ignore[arg-type]
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data)) as file:
            return _assembled(cls, file)


def _arrays(record: Any, prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """The arrays in a dataclass and in those inside it, by names such as `rules.tags.vectors`."""
    for name, value in vars(record).items():
        yield from _arrays(value, f"{prefix}{name}.") if is_dataclass(value) else [(prefix + name, value)]


def _assembled(kind: Any, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Any:
    parts = ((each.type, prefix + each.name) for each in fields(kind))
    return kind(*(_assembled(of, arrays, f"{name}.") if is_dataclass(of) else arrays[name] for of, name in parts))


class Lesson:
    """What some examples have in common, and how that sets them apart from a sample of the library."""

    def __init__(self, calibration: Calibration, examples: np.ndarray, sample: np.ndarray) -> None:
        self.description = calibration.describe(examples)
        own, theirs, probes = (
            over_bar(photos @ self.description, calibration.background(photos), calibration.scale)
            for photos in (examples, sample, calibration.probes)
        )
        # The library's other photos of this kind are counter-examples: what they share with the examples counts less.
        self.level = float(own.mean())
        least = self.level / 2 + NEAR  # a photo with over half of the examples' logits is of their kind
        is_kin = theirs > least
        kin = sample[is_kin & ((sample @ examples.T).max(axis=1) < 1 - 1e-3)]
        self.kin = kin[np.argsort(kin @ examples.mean(axis=0))[:_MOST_OF_A_KIND]]
        strangers = calibration.probes[probes <= max(least, probes.min())]
        self.likeness = Likeness(np.vstack([strangers, sample[~is_kin], self.kin]), calibration.parameters)
        directions = self.likeness.directions(examples)
        self.direction = directions.mean(axis=0)
        # How like each other the examples are: about 0.15 for a kind of thing, and 0.7 for one individual.
        pairs = directions @ (examples - self.likeness.centre).T
        # Fewer than three pairs say little about that, so the missing ones count as halfway between the two.
        known = [*pairs[np.triu_indices(len(examples), 1)]]
        self.tightness = max(float(np.mean(known + [0.5] * (3 - len(known)))), 0)


def learn(
    calibration: Calibration, positives: np.ndarray, negatives: np.ndarray, label: Label | None, sample: np.ndarray
) -> LearnedTag:
    """Learns a tag from the examples alone, or, given a `label`, corrects that zero-shot tag with them.

    All arrays are unit vectors, n x dim, and may be empty. `sample` is up to MAX_SAMPLE photos of the library.
    """
    positives, negatives = _at_most(positives, MAX_EXAMPLES), _at_most(negatives, MAX_EXAMPLES)
    sample = _at_most(sample, MAX_SAMPLE)
    if label:
        likeness = Likeness(np.vstack([calibration.probes, sample]), calibration.parameters)
        tag = LearnedTag.of(rules_for(calibration, [label]), SharedColour.none(), likeness.centre, 0 * likeness.centre)
    elif len(positives):
        lesson = Lesson(calibration, positives, sample)
        tag, likeness = _taught(calibration, lesson, positives, negatives), lesson.likeness
    else:
        raise PhotosearchError("A tag cannot be learned from counter-examples alone. Give a photo that shows it.")
    return _corrected(calibration, tag, likeness, positives, negatives) if len(positives) + len(negatives) else tag


def _taught(calibration: Calibration, lesson: Lesson, examples: np.ndarray, negatives: np.ndarray) -> LearnedTag:
    fitted, words = calibration.parameters, calibration.words
    threshold = fitted.taught + fitted.taught_tightness * lesson.tightness
    tag = Detectors(lesson.description[None], np.array([threshold], np.float32), np.array([NO_GROUP]))
    rules = guarded_rules(calibration, tag, rivals=tag[np.zeros(1, bool)], named=[False])
    subject = entries()[int((words.topics @ words.topic(lesson.description)).argmax())].texts[0]
    nudge = np.float32(-fitted.taught_likeness) * lesson.direction
    colour = SharedColour.none()  # for people it would go by their skin, or by what they happen to wear
    if np.median(rules.people_evidence(examples, calibration.background(examples))) < _PEOPLE * lesson.level:
        colour = SharedColour.of(calibration, subject, examples, np.vstack([lesson.kin, negatives]))
    return LearnedTag.of(rules, colour, lesson.likeness.centre, nudge)


def _corrected(
    calibration: Calibration, tag: LearnedTag, likeness: Likeness, positives: np.ndarray, negatives: np.ndarray
) -> LearnedTag:
    """Each photo that the tag gets wrong pulls the photos that look like it towards the user's answer.

    This is a logistic regression on the answers, which starts from the tag's own margins.
    """
    photos, answers = np.vstack([positives, negatives]), np.repeat([1.0, 0.0], [len(positives), len(negatives)])
    (margins,) = tag.rules.margins(photos, calibration.background(photos), tag.nudges(photos))
    directions, strength = likeness.directions(photos), calibration.parameters.correction
    reach, pulls = strength * np.clip((photos - likeness.centre) @ directions.T, 0, 1), np.zeros(len(photos))
    # Newton's method. The sigmoid's slope is at most a quarter, so with that in its place a step never overshoots.
    step = np.linalg.inv(reach / 4 + np.eye(len(photos)))
    for _ in range(_STEPS):
        pulls += step @ (answers - sigmoid(margins + reach @ pulls) - pulls)
    # An answer that goes against a sure verdict moves the tag little, so it becomes an exception.
    margins = margins + reach @ pulls
    overrides = np.where((margins > 0) == answers, 0, -2 * (margins + np.sign(margins)))
    pulls, overrides = np.array([strength * pulls, overrides], np.float32)
    return replace(tag, answers=directions, pulls=pulls, overrides=overrides)


def _at_most(vectors: np.ndarray, limit: int) -> np.ndarray:
    return vectors if len(vectors) <= limit else vectors[np.linspace(0, len(vectors) - 1, limit).round().astype(int)]
