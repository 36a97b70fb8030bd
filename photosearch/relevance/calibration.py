"""The one calibration: does this photo show that?

A photo's *bar* lies halfway between its average score on a background vocabulary and its best scores there.
The *evidence* for a text is how far its score clears that bar, in the model's own logits. It depends on the
photo, the text and the model alone, and so means the same in every library and with every model.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from photosearch.records import SILENT, Reporter
from photosearch.relevance.bank import BACKDROPS, Bank, embed_labels, load_bank, signature, unit
from photosearch.relevance.rules import evidence_of
from photosearch.relevance.vocabulary import SHORT, Label, word_count

if TYPE_CHECKING:
    from photosearch.model.encoders import TextEncoder
    from photosearch.model.store import Model

_REVISION = 1  # raise it when `background` changes
_BEST = 3  # how many of a photo's best scores are averaged
_LEAN = 1 / 3  # of the way from a text to its nearest entries of the bank
_KINDRED, _SYNONYMS = 15.0, 40.0  # how sharply the nearest are preferred
_TRANSLATION = 0.6  # a word this related to an entry of the bank means about the same
_ROWS = 2048  # at a time, to bound the memory
_PROMPTS = 64  # between two reports of progress


@dataclass(frozen=True)
class Phrase:
    """The words of a query, as the model sees them."""

    vector: np.ndarray
    sentence: float = 0  # 0 for a subject of one or two words, 1 for a description of five or more
    distinct: float = 0  # about 0.1 for a word with a few close synonyms and no look-alikes; 0 or less for gibberish
    familiar: float = 1  # the relatedness of the nearest entry of the bank
    backdrop: bool = False  # such as the sky, in any language


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def _distinctness(related: np.ndarray) -> float:
    related = np.sort(related)
    return float(np.clip(related[-10:].mean() - 1.5 * related[-50:].mean(), -0.03, 0.15))


class Calibration:
    """Cheap to make. The background vocabulary is embedded on first use, and kept in the model's cache folder."""

    def __init__(self, model: Model, encoder: Callable[[], TextEncoder], reporter: Reporter = SILENT) -> None:
        self.scale = np.array(model.logit_scale, np.float32)
        self._folder = model.folder / "relevance"
        self._encoder, self._reporter = encoder, reporter
        self._bank: Bank | None = None
        self._lock = threading.Lock()

    @property
    def version(self) -> str:
        """Changes whenever stored backgrounds must be made again."""
        return f"{_REVISION}-{signature()}"

    @property
    def bank(self) -> Bank:
        with self._lock:
            self._bank = self._bank or load_bank(self._folder, self._encode)
            return self._bank

    def background(self, vectors: np.ndarray) -> np.ndarray:
        """What to store with each vector, n x 1: its bar, as a cosine."""
        bars = np.empty((len(vectors), 1), np.float32)
        for start in range(0, len(vectors), _ROWS):
            cosines = vectors[start : start + _ROWS] @ self.bank.vectors.T
            best = np.partition(cosines, -_BEST, axis=1)[:, -_BEST:]
            bars[start : start + _ROWS, 0] = (best.mean(axis=1) + cosines.mean(axis=1)) / 2
        return bars

    def evidence(self, cosines: np.ndarray, background: np.ndarray) -> np.ndarray:
        """From the cosines of texts with photos, the photos along the last axis."""
        return evidence_of(cosines, background, self.scale)

    def phrases(self, texts: Sequence[str]) -> list[Phrase]:
        """One pass of the text tower for each."""
        if not texts:
            return []
        bank, phrases = self.bank, []
        for text, vector in zip(texts, self._encoder().encode(texts), strict=True):
            words = word_count(text)
            if words <= SHORT:
                # Averaged prompts beat a bare word, but each costs a pass. Borrow their effect from the nearest words.
                weights = softmax(self.scale * (bank.bare @ vector))
                vector = unit(vector + weights @ bank.vectors - weights @ bank.bare)
            related = self.relatedness(vector)
            if words < 2:  # a foreign word scores lower than the English one. Longer texts would lose their details
                vector = unit(self.broadened(vector, _SYNONYMS))
            backdrop = words <= SHORT and related[-len(BACKDROPS) :].max() > max(related.max() - 0.05, 0.5)
            distinct, familiar = _distinctness(related), float(related.max())
            if words < 2 and familiar >= _TRANSLATION:  # a translation is as distinct as the word that it translates
                distinct = max(distinct, _distinctness(bank.topics @ bank.topics[related.argmax()]))
            sentence = min(max((words - 2) / 3, 0), 1)
            phrases.append(Phrase(vector, sentence, distinct, familiar, bool(backdrop)))
        return phrases

    def relatedness(self, vectors: np.ndarray) -> np.ndarray:
        """Of text vectors to each entry of the bank: about 0.4 for two animals, and 0.8 for synonyms."""
        return unit(vectors - self.bank.centre) @ self.bank.topics.T

    def broadened(self, vectors: np.ndarray, sharpness: float = _KINDRED) -> np.ndarray:
        """Text vectors leaning on their nearest entries of the bank, which add synonyms and kinds."""
        return vectors + _LEAN * (softmax(sharpness * self.relatedness(vectors)) @ self.bank.vectors - vectors)

    def kinship(self, a: np.ndarray, b: np.ndarray) -> float:
        """The relatedness of two text vectors, from 0 to 1."""
        return max(float(unit(a - self.bank.centre) @ unit(b - self.bank.centre)), 0)

    def describe(self, pictures: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
        """A blend of the bank's texts that says what these pictures have in common. Not of unit length.

        Texts that also fit many `others`, such as the room in which the thing stands, count for less.
        """
        fit = self.scale * (self.bank.vectors @ pictures.mean(axis=0))
        if others is not None and len(others):
            usual = self.evidence(self.bank.vectors @ others.T, self.background(others))
            fit -= usual.mean(axis=1) / 2 + usual.std(axis=1)
        return softmax(2 * fit) @ self.bank.vectors

    def embed(self, labels: Sequence[Label]) -> np.ndarray:
        """The average of each label's prompts."""
        return embed_labels(labels, self.bank, self._folder, self._encode)

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        encoder, batches = self._encoder(), []
        for start in range(0, len(texts), _PROMPTS):
            batches.append(encoder.encode(texts[start : start + _PROMPTS]))
            if len(texts) > _PROMPTS:
                self._reporter.progress("Learning words", min(start + _PROMPTS, len(texts)), len(texts), "prompts")
        return np.concatenate(batches)
