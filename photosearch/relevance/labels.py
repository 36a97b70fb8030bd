"""Zero-shot tags. A photo's tags depend on its vector, the label and the model: never on the rest of the library."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.relevance.background import PEOPLE, PRIMATES, among
from photosearch.relevance.calibration import Calibration, over_bar, sigmoid
from photosearch.relevance.vocabulary import Label, default_vocabulary, is_common

# Groups of look-alikes. A label must do as well as the best default label of its group, so a bus is not tagged `tram`.
RIVAL_GROUPS = ("animal", "bird", "food", "drink", "vehicle", "place", "sport", "activity", "event", "document")
NO_GROUP = -1
_ROWS = 512  # photos at a time: few enough to stay in the CPU's cache

_TIE = 0.01  # a default label is among its own rivals, so a tie must pass
_HINT = 0.5  # logits over the bar, far less than a tag needs: a hint of a person rules out a primate tag
_PRIMATE = re.compile(rf"\b({'|'.join(PRIMATES)}|chimp|bonobo|mandrill|marmoset|simian)s?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Detectors:
    """Parallel arrays, a row for each tag. A photo passes if its evidence for the vector is above the threshold."""

    vectors: np.ndarray
    thresholds: np.ndarray
    groups: np.ndarray  # indices into RIVAL_GROUPS, or NO_GROUP

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(self.vectors[chosen], self.thresholds[chosen], self.groups[chosen])


@dataclass(frozen=True)
class Rules:
    """Tags as plain arrays: all that it takes to tag a photo's vector without the model."""

    scale: np.ndarray  # the model's logit scale
    tags: Detectors
    rivals: Detectors  # a tag must do as well as the best rival of its group
    primates: np.ndarray  # which tags name an ape or a monkey
    people: np.ndarray  # vectors of words for people

    def people_evidence(self, photos: np.ndarray, background: np.ndarray) -> np.ndarray:
        return over_bar(self.people @ photos.T, background, self.scale).max(axis=0)

    def margins(self, photos: np.ndarray, background: np.ndarray, nudges: np.ndarray | float = 0) -> np.ndarray:
        """Tags x photos: by how many logits each tag passes (above 0) or fails, after `nudges` are added."""

        def evidence(vectors: np.ndarray) -> np.ndarray:
            return over_bar(vectors @ photos.T, background, self.scale)

        margins = evidence(self.tags.vectors) - self.tags.thresholds[:, None]
        rivals = evidence(self.rivals.vectors) - self.rivals.thresholds[:, None]
        for group in np.unique(self.rivals.groups):  # a tag that a rival beats fails by at least that much
            members = self.tags.groups == group
            own = margins[members]
            lead = own - rivals[self.rivals.groups == group].max(axis=0) + _TIE
            margins[members] = np.where(lead < 0, np.minimum(own, lead), own)
        margins += nudges
        if self.primates.any():
            hints = _HINT - self.people_evidence(photos, background)
            margins[np.ix_(self.primates, hints < 0)] = hints[hints < 0]
        return margins

    def assign(
        self, matrix: Matrix, rows: np.ndarray, nudges: Callable[[np.ndarray], np.ndarray] | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The tags that pass, as parallel arrays: rows of the matrix, indices of tags, and confidences in 0..1."""
        found = [(rows[:0], np.empty(0, np.intp), np.empty(0, np.float32))]
        for start in range(0, len(rows), _ROWS):
            some = rows[start : start + _ROWS]
            photos = matrix.vectors(some)
            margins = self.margins(photos, matrix.background[some], nudges(photos) if nudges else 0)
            tag, photo = np.nonzero(margins > 0)
            found.append((some[photo], tag, confidence(margins[tag, photo])))
        tagged, tags, confidences = map(np.concatenate, zip(*found, strict=True))
        return tagged, tags, confidences


def confidence(margins: np.ndarray) -> np.ndarray:
    """From 0 to 1. A tag that only just passes is right about two times in three."""
    return sigmoid(margins + np.log(2)).astype(np.float32)


def rules_for(calibration: Calibration, labels: Sequence[Label]) -> Rules:
    """It embeds the labels; their vectors are cached on disk by the text of their prompts."""
    groups = {label.group for label in labels}.intersection(RIVAL_GROUPS)
    rivals = [label for label in default_vocabulary() if label.group in groups]
    named = [any(map(_PRIMATE.search, (label.name, *label.prompts))) for label in labels]
    return guarded_rules(calibration, _detectors(calibration, labels), _detectors(calibration, rivals), named)


def guarded_rules(calibration: Calibration, tags: Detectors, rivals: Detectors, named: list[bool]) -> Rules:
    """Rules that keep primate tags off people. Those are the tags marked in `named`, and any close to PRIMATES."""
    words = calibration.words
    nearest = np.argpartition(words.topic(tags.vectors) @ words.topics.T, -2, axis=1)[:, -2:]
    primates = np.array(named, bool) | among(PRIMATES)[nearest].any(axis=1)
    return Rules(calibration.scale, tags, rivals, primates, words.vectors[among(PEOPLE)])


def _detectors(calibration: Calibration, labels: Sequence[Label]) -> Detectors:
    phrases = calibration.label_phrases(labels)
    vectors = np.array([phrase.detector for phrase in phrases], np.float32).reshape(-1, len(calibration.words.centre))
    rarity = np.array([0 if not label.group else -1 if is_common(label) else 1 for label in labels])
    thresholds = np.array([*map(calibration.tag_need, phrases)]) + calibration.parameters.rare_label * rarity
    groups = [RIVAL_GROUPS.index(label.group) if label.group in RIVAL_GROUPS else NO_GROUP for label in labels]
    return Detectors(vectors, thresholds, np.array(groups, int))
