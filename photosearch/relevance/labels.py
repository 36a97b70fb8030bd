"""Zero-shot tags. A photo's tags depend on its vector, the label and the model: never on the rest of the library."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.relevance.bank import PEOPLE, PRIMATES, entries
from photosearch.relevance.calibration import Calibration
from photosearch.relevance.rules import NO_GROUP, Lines, Rules, batches, confidence
from photosearch.relevance.vocabulary import Label, default_vocabulary, is_common

# Groups of look-alikes. A label in one must do as well as the best default label in it: a bus is no tram.
RIVAL_GROUPS = ("animal", "bird", "food", "drink", "vehicle", "place", "sport", "activity", "event", "document")

# In logits of evidence.
_THRESHOLD = 2.38
_RARE = 1.5  # more for a vocabulary's uncommon labels: hundreds of them each get a chance to be wrong
_FAMILIAR = 3.0  # a word that the bank lacks, such as a foreign one, scores lower on its own photos
_BROAD = 4.0  # and so does a word with many near neighbours

_PRIMATE = re.compile(rf"\b({'|'.join(PRIMATES)}|chimp|bonobo|mandrill|marmoset|simian)s?\b", re.IGNORECASE)


class LabelScorer:
    """Embeds the labels when it is made; their vectors are cached on disk by the text of their prompts."""

    def __init__(self, calibration: Calibration, labels: Sequence[Label]) -> None:
        self.labels = tuple(labels)
        self._rules = rules_for(calibration, self.labels)

    def assign(
        self, matrix: Matrix, rows: np.ndarray, only: Collection[str] | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The tags that pass, as parallel arrays: rows of the matrix, indices into `labels`, confidences in 0..1.

        `only` restricts the work to the labels of these names, and does not change their outcome.
        """
        chosen = np.flatnonzero([only is None or label.name in only for label in self.labels])
        rules = self._rules if only is None else self._rules.only(chosen)
        found = [(rows[:0], chosen[:0], np.empty(0, np.float32))]
        for some, photos, background in batches(matrix, rows):
            margins = rules.margins(photos, background)
            label, photo = np.nonzero(margins > 0)
            found.append((some[photo], chosen[label], confidence(margins[label, photo])))
        tagged, labels, confidences = map(np.concatenate, zip(*found, strict=True))
        return tagged, labels, confidences


def rules_for(calibration: Calibration, labels: Sequence[Label]) -> Rules:
    groups = {label.group for label in labels}.intersection(RIVAL_GROUPS)
    rivals = [label for label in default_vocabulary() if label.group in groups]
    named = [any(map(_PRIMATE.search, (label.name, *label.prompts))) for label in labels]
    return guarded(calibration, _lines(calibration, labels), _lines(calibration, rivals), np.array(named, bool))


def guarded(calibration: Calibration, tags: Lines, rivals: Lines, named: np.ndarray) -> Rules:
    """Rules that keep primate tags off people: the `named` ones, and those that lie next to such a word."""
    names = np.array([entry.name for entry in entries()])
    nearest = np.argpartition(calibration.relatedness(tags.vectors), -2, axis=1)[:, -2:]
    primates = named | np.isin(names[nearest], PRIMATES).any(axis=1)
    return Rules(calibration.scale, tags, rivals, primates, calibration.bank.vectors[np.isin(names, PEOPLE)])


def _lines(calibration: Calibration, labels: Sequence[Label]) -> Lines:
    vectors = calibration.embed(labels)
    related = np.sort(calibration.relatedness(vectors), axis=1)
    thresholds = _THRESHOLD + _FAMILIAR * (related[:, -1] - 0.9) - _BROAD * (related[:, -10:].mean(axis=1) - 0.5)
    thresholds += [_RARE if label.group and not is_common(label) else 0 for label in labels]
    groups = [RIVAL_GROUPS.index(label.group) if label.group in RIVAL_GROUPS else NO_GROUP for label in labels]
    return Lines(calibration.broadened(vectors), thresholds, np.array(groups, int))
