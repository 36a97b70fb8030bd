"""Turns a cosine into evidence that a photo shows what a text names.

Some photos score high on every text, so each photo has its own *bar*: halfway between its average score on the
background words and its best scores on them. The *evidence* for a text is how far its score clears that bar, in the
model's logits. It depends only on the photo, the text and the model, so it means the same in every library.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from photosearch.catalog.vectors import ROUGH
from photosearch.model.encoders import TextEncoder
from photosearch.model.store import Model
from photosearch.model.vectors import unit
from photosearch.records import SILENT, Reporter
from photosearch.relevance.background import (
    BACKDROPS,
    WordVectors,
    embed_labels,
    entries,
    load_sample,
    load_words,
    signature,
)
from photosearch.relevance.vocabulary import SHORT, Label, word_count

_REVISION = 1  # raise it when the method `background` changes
_BEST = 3  # how many of a photo's best scores are averaged
_PULL = 1 / 3  # how far `broadened` moves a text towards its nearest background words
_KINDRED, _SYNONYMS = 15.0, 40.0  # softmax sharpness: the first lets related words count, the second only synonyms
_TRANSLATION = 0.6  # a word with this relatedness to a background word means about the same
_SUBJECT_WORD, _SUBJECT_WORDS = 0.55, 0.7  # the relatedness from which a word, or several, name a subject
# Groups of the vocabulary.
_THINGS = ("general", "animal", "bird", "food", "drink", "vehicle", "object")
_SETTINGS = ("nature", "place", "sport", "activity", "event")
_ROWS = 2048  # photos at a time, to bound the memory
_MOST_RECENT = 1000
_PROMPTS = 64  # texts embedded between two reports of progress


@dataclass(frozen=True)
class Phrase:
    """The words of a query, as the model sees them."""

    vector: np.ndarray
    sentence: float = 0  # 0 for a subject of one or two words, 1 for a description of five or more
    distinct: float = 0  # about 0.1 for a word with a few close synonyms and no look-alikes; 0 or less for gibberish
    familiar: float = 1  # its relatedness to the nearest background word
    backdrop: bool = False  # whether it means one of BACKDROPS, such as the sky, in any language
    is_subject: bool = True  # whether it is close to a background word, and so something that the model knows


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def evidence_of(cosines: np.ndarray, background: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """`cosines` has the photos along its last axis, and `background` holds their bars."""
    evidence = cosines - background[:, 0]
    evidence *= scale
    return evidence


def _distinctness(related: np.ndarray) -> float:
    """How far a text's 10 nearest background words stand out from its 50 nearest."""
    related = np.sort(related)
    return float(np.clip(related[-10:].mean() - 1.5 * related[-50:].mean(), -0.03, 0.15))


class Calibration:
    """Cheap to make. The background words are embedded on first use, and kept in the model's cache folder.

    A rough one has only a sample of them. It gives the model's own order and a loose cut-off, and must not give tags.
    """

    def __init__(
        self, model: Model, encoder: Callable[[], TextEncoder], reporter: Reporter = SILENT, *, is_rough: bool = False
    ) -> None:
        self.scale, self.is_rough = np.array(model.logit_scale, np.float32), is_rough
        self._model, self._encoder, self._reporter = model, encoder, reporter
        self._words: WordVectors | None = None
        self._lock = threading.Lock()
        self._recent: dict[str, Phrase] = {}

    @property
    def version(self) -> str:
        """Changes whenever the photos' stored bars must be computed again."""
        return f"{_REVISION}-{signature()}" + ROUGH * self.is_rough

    @property
    def words(self) -> WordVectors:
        with self._lock:
            self._words = self._words or (load_sample if self.is_rough else load_words)(self._model, self._encode)
            return self._words

    def background(self, vectors: np.ndarray) -> np.ndarray:
        """The bar of each photo vector, as a cosine, n x 1. The catalog stores it with the vector."""
        bars = np.empty((len(vectors), 1), np.float32)
        for start in range(0, len(vectors), _ROWS):
            cosines = vectors[start : start + _ROWS] @ self.words.vectors.T
            best = np.partition(cosines, -_BEST, axis=1)[:, -_BEST:]
            bars[start : start + _ROWS, 0] = (best.mean(axis=1) + cosines.mean(axis=1)) / 2
        return bars

    def evidence(self, cosines: np.ndarray, background: np.ndarray) -> np.ndarray:
        return evidence_of(cosines, background, self.scale)

    def phrases(self, texts: Sequence[str]) -> list[Phrase]:
        """Recent texts are not embedded again: names recur, and so do the words while a filter is being typed."""
        if len(recent := self._recent) > _MOST_RECENT:
            recent = self._recent = {}
        if new := [text for text in dict.fromkeys(texts) if text not in recent]:
            recent.update(zip(new, self._embedded(new), strict=True))
        return [recent[text] for text in texts]

    def _embedded(self, texts: Sequence[str]) -> list[Phrase]:
        known, phrases = self.words, []
        for text, vector in zip(texts, self._encoder().encode(texts), strict=True):
            words = word_count(text)
            sentence = min(max((words - 2) / 3, 0), 1)
            if self.is_rough:
                phrases.append(Phrase(vector, sentence))
                continue
            if words <= SHORT:
                # An average of several prompts finds more than a bare word, but each prompt costs a run of the model.
                # So shift the vector in the way that averaging shifted the nearest background words.
                weights = softmax(self.scale * (known.bare @ vector))
                vector = unit(vector + weights @ known.vectors - weights @ known.bare)
            related = self.relatedness(vector)
            # A foreign word scores lower than its English synonym, so move it there. Longer texts would lose detail.
            if words < 2:
                vector = unit(self.broadened(vector, _SYNONYMS))
            backdrop = words <= SHORT and related[-len(BACKDROPS) :].max() > max(related.max() - 0.05, 0.5)
            distinct, familiar = _distinctness(related), float(related.max())
            if words < 2 and familiar >= _TRANSLATION:  # a translation is as distinct as the word that it translates
                distinct = max(distinct, _distinctness(known.topics @ known.topics[related.argmax()]))
            is_subject = familiar >= (_SUBJECT_WORD if words < 2 else _SUBJECT_WORDS)
            phrases.append(Phrase(vector, sentence, distinct, familiar, bool(backdrop), is_subject))
        return phrases

    def relatedness(self, vectors: np.ndarray) -> np.ndarray:
        """How close text vectors are to each background word: about 0.4 for two animals, and 0.8 for synonyms."""
        return unit(vectors - self.words.centre) @ self.words.topics.T

    def broadened(self, vectors: np.ndarray, sharpness: float = _KINDRED) -> np.ndarray:
        """Moves text vectors towards their nearest background words, so that they match synonyms and subtypes too."""
        if self.is_rough:
            return vectors
        return vectors + _PULL * (softmax(sharpness * self.relatedness(vectors)) @ self.words.vectors - vectors)

    def nearest_subject(self, vector: np.ndarray) -> np.ndarray:
        """A blend of the background words that are closest to a text."""
        return unit(softmax(_SYNONYMS * self.relatedness(vector)) @ self.words.vectors)

    def is_thing(self, vector: np.ndarray) -> bool:
        """Whether a text names an animal, a food or an object, and not a place, an occasion or something unknown."""
        related, groups = self.relatedness(vector), np.array([label.group for label in entries()])
        things, settings = (related[np.isin(groups, some)].mean() for some in (_THINGS, _SETTINGS))
        return bool(related.max() >= _SUBJECT_WORD and things > settings)

    def kinship(self, a: np.ndarray, b: np.ndarray) -> float:
        """The relatedness of two text vectors, from 0 to 1."""
        return max(float(unit(a - self.words.centre) @ unit(b - self.words.centre)), 0)

    def describe(self, pictures: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
        """A blend of background words that says what these pictures have in common. It is not of unit length.

        Words that also fit many `others`, such as the room in which the thing stands, count for less.
        """
        fit = self.scale * (self.words.vectors @ pictures.mean(axis=0))
        if others is not None and len(others):
            usual = self.evidence(self.words.vectors @ others.T, self.background(others))
            fit -= usual.mean(axis=1) / 2 + usual.std(axis=1)
        return softmax(2 * fit) @ self.words.vectors

    def embed(self, labels: Sequence[Label]) -> np.ndarray:
        """For each label, the average vector of its prompts."""
        return embed_labels(labels, self.words, self._model, self._encode)

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        encoder, batches = self._encoder(), []
        for start in range(0, len(texts), _PROMPTS):
            batches.append(encoder.encode(texts[start : start + _PROMPTS]))
            if len(texts) > _PROMPTS:
                self._reporter.progress("Learning words", min(start + _PROMPTS, len(texts)), len(texts), "prompts")
        return np.concatenate(batches)
