"""Turns a cosine into evidence that a photo shows what a text names.

Some photos score high on every text, so each photo has its own *bar*: a soft maximum of its scores for the background
words. Some texts score high on every photo that shows them, so each text has its own *need*. *Evidence* is the score
less both, in the model's logits. It depends only on the photo, the text and the model, and not on the library.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from photosearch.catalog.matrix import Matrix
from photosearch.catalog.vectors import ROUGH
from photosearch.model.encoders import TextEncoder
from photosearch.model.store import Model
from photosearch.model.vectors import Probes, unit
from photosearch.records import SILENT, Reporter
from photosearch.relevance.background import (
    BACKDROPS,
    WordVectors,
    among,
    embed_labels,
    entries,
    load_sample,
    load_words,
    signature,
)
from photosearch.relevance.parameters import FITTED, Parameters
from photosearch.relevance.vocabulary import Label, word_count

# Groups of the vocabulary.
_THINGS = ("general", "animal", "bird", "food", "drink", "vehicle", "object")
_SETTINGS = ("nature", "place", "sport", "activity", "event")
_ROWS = 2048  # photos at a time, to bound the memory
_MOST_RECENT = 1000
_PROMPTS = 64  # texts embedded between two reports of progress


_SENTENCE = 5  # a text of more words is treated like one of this many


@dataclass(frozen=True)
class Phrase:
    """A text, as the model sees it."""

    vector: np.ndarray  # the model's own; its cosine with a photo is the score that users see
    detector: np.ndarray  # the vector that best tells whether a photo shows it
    subject: np.ndarray  # a blend of the background words that are nearest to it
    familiar: float  # from 0 to 1: whether it is short, and means one of them
    extra_words: float  # how many it has beyond the first
    generic: float  # how much closer than a background word it is to what all texts share
    backdrop: float  # from 0 to 1: whether it means one of BACKDROPS, in any language
    distinct: float  # high if a few background words stand out as its kin, and 0 for gibberish
    need: float

    @property
    def is_subject(self) -> bool:
        """Whether it means a background word, and so something that the model surely knows."""
        return self.familiar > 0.5


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def over_bar(cosines: np.ndarray, background: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """In logits. `cosines` has the photos along its last axis, and `background` holds their bars."""
    logits = cosines - background[:, 0]
    logits *= scale
    return logits


class Calibration:
    """Cheap to make. The background words are embedded on first use, and kept in the model's cache folder.

    A rough one has only a sample of them. It gives the model's own order and a loose cut-off, and must not give tags.
    """

    def __init__(
        self,
        model: Model,
        encoder: Callable[[], TextEncoder],
        reporter: Reporter = SILENT,
        *,
        is_rough: bool = False,
        parameters: Parameters = FITTED,
        words: WordVectors | None = None,
    ) -> None:
        self.scale, self.is_rough, self.parameters = np.array(model.logit_scale, np.float32), is_rough, parameters
        self._model, self._encoder, self._reporter, self._words = model, encoder, reporter, words
        self._lock = threading.Lock()
        self._recent: dict[str, Phrase] = {}

    @property
    def version(self) -> str:
        """Changes whenever the photos' stored bars and tags must be computed again."""
        return f"{self.parameters.digest}-{signature()}" + ROUGH * self.is_rough

    @property
    def words(self) -> WordVectors:
        with self._lock:
            self._words = self._words or (load_sample if self.is_rough else load_words)(self._model, self._encode)
            return self._words

    @cached_property
    def probes(self) -> np.ndarray:
        """The vectors of a few unrelated photos, which stand in for a library that has none."""
        return Probes.read(self._model.converted()).image_vectors

    def background(self, vectors: np.ndarray) -> np.ndarray:
        """The bar of each photo vector, as a cosine, n x 1. The catalog stores it with the vector."""
        bars, soft = np.empty((len(vectors), 1), np.float32), np.float32(self.parameters.softness) / self.scale
        for start in range(0, len(vectors), _ROWS):
            cosines = vectors[start : start + _ROWS] @ self.words.vectors.T
            best = cosines.max(axis=1, keepdims=True)
            shares = np.exp((cosines - best) / soft).mean(axis=1, keepdims=True)
            bars[start : start + _ROWS] = best + soft * np.log(shares)
        return bars

    def evidence(self, photos: Matrix, phrase: Phrase) -> np.ndarray:
        (cosines,) = photos.cosines(phrase.detector[None])
        return over_bar(cosines, photos.background, self.scale) - np.float32(phrase.need)

    def tag_need(self, phrase: Phrase) -> float:
        """A tag cannot look at the library's other photos, as a search does, so it goes by how plain its word is."""
        return phrase.need + self.parameters.tag_generic * phrase.generic

    def phrases(self, texts: Sequence[str]) -> list[Phrase]:
        """Recent texts are not embedded again: names recur, and so do the words while a filter is being typed."""
        if len(recent := self._recent) > _MOST_RECENT:
            recent = self._recent = {}
        if new := [text for text in dict.fromkeys(texts) if text not in recent]:
            recent.update(zip(new, self._read(self._encoder().encode(new), [*map(word_count, new)]), strict=True))
        return [recent[text] for text in texts]

    def label_phrases(self, labels: Sequence[Label]) -> list[Phrase]:
        return self._read(self.embed(labels), [min(map(word_count, label.texts)) for label in labels])

    def _read(self, vectors: np.ndarray, lengths: Sequence[float]) -> list[Phrase]:
        """A text that means a background word, in any language, is replaced by that word's prompts.

        Any other keeps its vector, shifted as the prompts shift its nearest words. Neither costs a run of the model.
        """
        known, fitted, extra = self.words, self.parameters, np.clip(lengths, 1, _SENTENCE) - 1
        related = known.relatedness(vectors)
        nearest, kin = related.max(axis=1), softmax(fitted.sharpness * related)
        brevity = 1 - extra / (_SENTENCE - 1)
        familiar = sigmoid(fitted.sharpness * (nearest - fitted.familiar)) * brevity * (not self.is_rough)
        lean = sigmoid(fitted.sharpness * (nearest - fitted.familiar - fitted.familiar_per_word * extra))
        lean *= not self.is_rough
        subjects = kin @ known.vectors
        own = unit(vectors + subjects - kin @ known.bare)
        detectors = (own + lean[:, None] * (subjects - own)).astype(np.float32)
        generic = brevity * self.scale * ((detectors - known.centre) @ known.centre)
        backdrop = familiar * kin[:, among(BACKDROPS)].sum(axis=1)
        # The logarithm of the kurtosis, which is 3 for numbers that are spread by chance.
        distinct = np.log((related**4).mean(axis=1) / np.maximum((related**2).mean(axis=1), 1e-9) ** 2 / 3 + 1e-9)
        need = fitted.need + fitted.need_backdrop * backdrop
        traits = np.column_stack([familiar, extra, generic, backdrop, distinct, need]).tolist()
        return [
            Phrase(*arrays, *numbers) for *arrays, numbers in zip(vectors, detectors, subjects, traits, strict=True)
        ]

    def is_thing(self, phrase: Phrase) -> bool:
        """Whether a text names an animal, a food or an object, and not a place, an occasion or something unknown."""
        related, groups = self.words.relatedness(phrase.vector), np.array([label.group for label in entries()])
        things, settings = (related[np.isin(groups, some)].max() for some in (_THINGS, _SETTINGS))
        return bool(things > max(settings, self.parameters.familiar))

    def kinship(self, a: np.ndarray, b: np.ndarray) -> float:
        """The relatedness of two detectors, from 0 to 1."""
        return max(float(self.words.topic(a) @ self.words.topic(b)), 0)

    def confusion(self, a: np.ndarray, b: np.ndarray) -> float:
        """How easily one is taken for the other: little if they are unrelated, and not at all if they are the same."""
        return (kinship := self.kinship(a, b)) * (1 - kinship)

    def describe(self, pictures: np.ndarray) -> np.ndarray:
        """A blend of background words that says what these pictures have in common. It is not of unit length."""
        fit = self.scale * (self.words.vectors @ pictures.mean(axis=0))
        return softmax(np.float32(self.parameters.softness) * fit) @ self.words.vectors

    def embed(self, labels: Sequence[Label]) -> np.ndarray:
        """For each label, the average vector of its texts."""
        return embed_labels(labels, self.words, self._model, self._encode)

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        encoder, batches = self._encoder(), []
        for start in range(0, len(texts), _PROMPTS):
            batches.append(encoder.encode(texts[start : start + _PROMPTS]))
            if len(texts) > _PROMPTS:
                self._reporter.progress("Learning words", min(start + _PROMPTS, len(texts)), len(texts), "prompts")
        return np.concatenate(batches)
