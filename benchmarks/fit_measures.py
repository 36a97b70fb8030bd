"""Runs the product's own judging with some parameters, and counts what it gets right."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from fit_data import Data, Questions, Teaching
from quality import LARGE
from reference_vectors import Reference

from photosearch.catalog.matrix import Matrix
from photosearch.query.parsed import Part, Query
from photosearch.relevance.background import WordVectors, shipped_file
from photosearch.relevance.calibration import Calibration, Phrase, over_bar
from photosearch.relevance.examples import learn
from photosearch.relevance.parameters import Parameters
from photosearch.search.picture_matches import Embedded, Ranked, rank


@cache
def _words(reference: Reference, ridge: float) -> WordVectors:
    rows = np.load(shipped_file(reference.model)).astype(np.float32)
    return WordVectors.of(*np.split(rows / np.linalg.norm(rows, axis=1, keepdims=True), 2), ridge=ridge)


class Judge(Calibration):
    """The product's calibration, with these parameters and with vectors in fp32."""

    def __init__(self, reference: Reference, parameters: Parameters) -> None:
        words = _words(reference, parameters.projection_ridge)
        super().__init__(reference.model, lambda: reference, parameters=parameters, words=words)
        self.reference, self._matrices = reference, {}

    def embed(self, labels):
        return self.reference.encode([label.texts[0] for label in labels])

    def background(self, vectors: np.ndarray) -> np.ndarray:
        known = self._matrices.get(id(vectors))
        return known[1].background if known else super().background(vectors)

    def matrix(self, photos: np.ndarray) -> Matrix:
        if id(photos) not in self._matrices:
            self._matrices[id(photos)] = photos, Matrix.of(photos, self.background(photos))
        return self._matrices[id(photos)][1]

    def logits(self, questions: Questions) -> tuple[list[Phrase], np.ndarray]:
        """Over the bar, before a text's need is taken off."""
        phrases, photos = self.phrases(questions.texts), questions.photos
        cosines = np.array([phrase.detector for phrase in phrases]) @ photos.T
        return phrases, over_bar(cosines, self.matrix(photos).background, self.scale)

    def evidences(self, questions: Questions) -> tuple[list[Phrase], np.ndarray]:
        phrases, logits = self.logits(questions)
        return phrases, logits - np.array([[phrase.need] for phrase in phrases])

    def tag_margins(self, questions: Questions) -> np.ndarray:
        phrases, logits = self.logits(questions)
        return logits - np.array([[self.tag_need(phrase)] for phrase in phrases])

    def search(self, photos: np.ndarray, words: str, *excluded: str) -> Ranked:
        """All photos, in the library's order."""
        texts, everything = [words, *excluded], np.ones(len(photos), bool)
        embedded = Embedded(dict(zip(texts, self.phrases(texts), strict=True)), {})
        query, matrix = Query((Part(words),), excluded), self.matrix(photos)
        return rank(query, embedded, matrix, everything, self, everything, photos.__getitem__)

    def tagged(self, photos: np.ndarray, yes: Sequence[int], no: Sequence[int] = ()) -> np.ndarray:
        rows = np.arange(len(photos))
        tag = learn(self, photos[list(yes)], photos[list(no)], None, photos)
        return np.isin(rows, tag.assign(self.matrix(photos), rows)[0])


def tally(found: np.ndarray, right: np.ndarray, wrong: np.ndarray) -> Counter[str]:
    return Counter(right=int((found & right).sum()), wrong=int((found & wrong).sum()), due=int(right.sum()))


def precision(counts: Counter[str]) -> float:
    return counts["right"] / max(counts["right"] + counts["wrong"], 1)


def recall(counts: Counter[str]) -> float:
    return counts["right"] / counts["due"]


def f1(counts: Counter[str]) -> float:
    return 2 * counts["right"] / (counts["right"] + counts["wrong"] + counts["due"])


def average_precision(key: np.ndarray, right: np.ndarray, wrong: np.ndarray) -> float:
    order = np.argsort(-key, kind="stable")
    hits = right[order][(right | wrong)[order]]
    return float((np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits].mean())


def searched(judge: Judge, questions: Questions, folds: Sequence[int]) -> Counter[str]:
    """Also counts how the order compares with that of the bare cosine."""
    counts: Counter[str] = Counter()
    for index in np.flatnonzero(np.isin(questions.folds, folds)):
        right, wrong = questions.right[index], questions.wrong[index]
        found = judge.search(questions.photos, questions.texts[index])
        counts.update(tally(found.good, right, wrong), asked=1, silent=int(not found.good.any()))
        for name, key in (("ours", found.merit + 10 * (found.good | found.near)), ("bare", found.scores)):
            if right.any():
                counts.update(
                    {f"first {name}": int(right[key.argmax()]), f"ap {name}": average_precision(key, right, wrong)}
                )
        if right[np.argsort(-found.merit)[:10]].any():
            counts.update(top=1, kept=int((found.good & right).any()))
    return counts


def defined(judge: Judge, questions: Questions, folds: Sequence[int]) -> Counter[str]:
    some = np.isin(questions.folds, folds)
    return tally(judge.tag_margins(questions)[some] > 0, questions.right[some], questions.wrong[some])


def taught(judge: Judge, data: Data, lessons: Sequence[Teaching], folds: Sequence[int]) -> Counter[str]:
    some = (each for each in lessons if each.fold in folds)
    return sum((tally(judge.tagged(data.taught_library, x.examples), x.right, x.wrong) for x in some), Counter())


def corrected(judge: Judge, data: Data, folds: Sequence[int], step: int = 1) -> dict[str, Counter[str]]:
    """Five mistakes in one half of the library are corrected. The other half shows what the tag has learned."""
    photos, counts = data.taught_library, {name: Counter() for name in ("before", "after", "all before", "all after")}
    for number, each in enumerate(data.kinds[::step]):
        if each.fold in folds:
            before, is_seen = judge.tagged(photos, each.examples), np.arange(len(photos)) % 2 == number % 2
            mistakes = np.flatnonzero(is_seen & np.where(before, each.wrong, each.right)).tolist()
            chosen = random.Random(number).sample(mistakes, min(5, len(mistakes)))
            yes, no = ([index for index in chosen if mask[index]] for mask in (each.right, each.wrong))
            after = judge.tagged(photos, each.examples + yes, no)
            after[yes], after[no] = True, False
            for name, found in (("before", before), ("after", after)):
                counts[name] += tally(found, each.right & ~is_seen, each.wrong & ~is_seen)
                counts[f"all {name}"] += tally(found, each.right, each.wrong)
    return counts


def exclusions(judge: Judge, data: Data, folds: Sequence[int]) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each A and B for which B is in 3 of the top 10 for A, while 5 photos show A and no B; and the matches for A."""
    questions = data.subjects("en")
    for a, fold in zip(questions.texts, questions.folds, strict=True):
        if fold in folds:
            found = judge.search(questions.photos, a)
            for b, boxes in data.boxes.items():
                if (boxes[top(found)] > 0).sum() >= 3 and ((data.boxes[a] >= LARGE) & (boxes == 0)).sum() >= 5:
                    yield a, b, found


def top(found: Ranked) -> np.ndarray:
    order = np.argsort(-found.merit)
    return order[found.good[order]][:10]


def excluded(judge: Judge, data: Data, folds: Sequence[int]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for a, b, before in exclusions(judge, data, folds):
        for when, rows in (("before", top(before)), ("after", top(judge.search(data.photos["coco"], a, b)))):
            shown = {f"{part} {when}": int((data.boxes[name][rows] > 0).sum()) for part, name in (("A", a), ("B", b))}
            counts.update(shown | {when: len(rows)})
    return counts
