"""What each auto tag is made from (the vocabulary, and the user's changes to it), and which photos get it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from photosearch.catalog import tag_rules
from photosearch.catalog.auto_tags import Frames, Verdict
from photosearch.catalog.database import Database
from photosearch.catalog.tag_rules import Learned
from photosearch.relevance.calibration import Calibration
from photosearch.relevance.examples import LearnedTag, learn
from photosearch.relevance.labels import confidence, rules_for
from photosearch.relevance.vocabulary import Label, default_vocabulary, is_writing, load_vocabulary
from photosearch.user_text import fold


@dataclass(frozen=True)
class Recipe:
    """One way to get a tag. After a merge, a tag has several."""

    tag: str
    label: Label | None  # None: from the examples alone


def recipes(db: Database) -> list[Recipe]:
    owners = tag_rules.label_owners(db)
    built_in = [
        Recipe(tag, label) for label in load_vocabulary(db.home) if (tag := owners.get(fold(label.name), label.name))
    ]
    return built_in + [
        Recipe(each.tag, None if each.words is None else Label(each.words, prompts=each.prompts))
        for each in tag_rules.definitions(db)
    ]


class Judge:
    """Decides which tags photos get: by what was learned from examples, or else by the tag's labels."""

    def __init__(self, calibration: Calibration, recipes: Sequence[Recipe], learned: Sequence[Learned]) -> None:
        corrected = {fold(each.tag) for each in learned}
        plain = [(each.tag, each.label) for each in recipes if each.label and fold(each.tag) not in corrected]
        labels = [label for _, label in plain]
        self._rules = rules_for(calibration, labels) if labels else None
        self._concepts = [LearnedTag.from_bytes(each.concept) for each in learned]
        self._tags = [tag for tag, _ in plain] + [each.tag for each in learned]
        self._on_text = np.array(_rest_on_text(calibration, labels) + [each.rests_on_text for each in learned], bool)

    def verdicts(self, frames: Frames | None) -> list[Verdict]:
        if frames is None or not len(frames.rows) or not self._tags:
            return []
        rows, tags, confidences = map(np.concatenate, zip(*self._hits(frames), strict=True))
        keep = ~frames.masked[rows] & (self._on_text[tags] | self._hold_without_text(frames, rows, tags))
        photos, tags, confidences = self._over_frames(frames, rows[keep], tags[keep], confidences[keep])
        return list(zip(photos.tolist(), (self._tags[tag] for tag in tags), confidences.tolist(), strict=True))

    def _hits(self, frames: Frames) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        if self._rules:
            yield self._rules.assign(frames.matrix, frames.rows)
        for tag, concept in enumerate(self._concepts, len(self._tags) - len(self._concepts)):
            rows, confidences = concept.assign(frames.matrix, frames.rows)
            yield rows, np.full(len(rows), tag), confidences

    def _hold_without_text(self, frames: Frames, rows: np.ndarray, tags: np.ndarray) -> np.ndarray:
        """For each hit, whether it still holds when the picture's text is painted over."""
        masked = frames.rows[frames.masked[frames.rows]]
        both = np.concatenate([rows, masked])
        moments = np.nan_to_num(frames.at[both], nan=-1).view(np.uint32)
        _, frame = np.unique(frames.photo[both].astype(np.int64) << 32 | moments, return_inverse=True)
        frame, with_text = np.split(frame, [len(rows)])
        pairs = frame * len(self._tags) + tags
        return ~np.isin(frame, with_text) | np.isin(pairs, pairs[frames.masked[rows]])

    def _over_frames(
        self, frames: Frames, rows: np.ndarray, tags: np.ndarray, confidences: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A video is judged by the mean odds of its frames: the more it has, the surer a single one must be."""
        pairs, pair = np.unique(frames.photo[rows].astype(np.int64) * len(self._tags) + tags, return_inverse=True)
        photos, tags = np.divmod(pairs, len(self._tags))
        lengths = np.bincount(frames.photo[frames.rows[~frames.masked[frames.rows]]])[photos]
        odds = np.bincount(pair, confidences / np.maximum(1 - confidences, 1e-6)) / lengths
        means = odds / (1 + odds)
        passed = (lengths == 1) | (means >= confidence(np.zeros(1)))
        return photos[passed], tags[passed], means[passed]


def learned_from(
    calibration: Calibration, recipe: Recipe, positives: np.ndarray, negatives: np.ndarray, sample: np.ndarray
) -> Learned:
    concept = learn(calibration, positives, negatives, recipe.label, sample)
    if recipe.label:
        (on_text,) = _rest_on_text(calibration, [recipe.label])
    else:
        (on_text,) = _near_text(calibration.words.topic(concept.rules.tags.vectors) @ calibration.words.topics.T)
    return Learned(recipe.tag, concept.to_bytes(), on_text)


def _rest_on_text(calibration: Calibration, labels: Sequence[Label]) -> list[bool]:
    """Whether each label may be judged by written text. A user's label follows the nearest default label."""
    groups = {label.group for label in default_vocabulary()}
    others = [label for label in labels if label.group not in groups]
    near = dict(zip(others, _near_text(calibration.words.relatedness(calibration.embed(others))), strict=True))
    return [near.get(label, is_writing(label)) for label in labels]


def _near_text(relatedness: np.ndarray) -> list[bool]:
    defaults = default_vocabulary()  # the background starts with these
    nearest = relatedness[:, : len(defaults)].argmax(axis=1)
    return [is_writing(defaults[index]) for index in nearest]
