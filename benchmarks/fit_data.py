"""The labelled questions that `fit.py` learns from: texts, photos, and which photos are right for which text."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
from quality import CAPTIONS, LARGE, lines, read
from reference_vectors import Reference

FOLDS = 4
COLOURS = "black|white|brown|red|blue|yellow|green|pink|orange"
# Subjects of Flickr's captions, each with the other words that may mean it. A photo lacks one if none of those is used.
MENTIONED = {
    "dog": "puppy|puppies|greyhound", "child": "children|kid|boy|girl|toddler|baby", "boy": "", "girl": "",
    "woman": "women|lady|ladies|girl", "beach": "shore|sand", "snow": "snowy|snowboarder|skier", "ball": "",
    "water": "ocean|lake|pool|river|wave|stream|surf|beach", "grass": "grassy|field|lawn|yard", "mountain": "",
    "bike": "bicycle|biker|cyclist|motorcycle|bicyclist", "street": "road|sidewalk|city", "field": "", "pool": "",
    "crowd": "group|people|audience", "rock": "rocky|cliff|boulder", "soccer": "", "hat": "", "park": "",
    "ocean": "sea|wave|beach|surf", "building": "", "skateboard": "",
}  # fmt: skip


@dataclass(frozen=True)
class Questions:
    """Texts that are asked of one library. The masks are texts x photos; what is in neither is ignored."""

    texts: list[str]
    photos: np.ndarray
    right: np.ndarray
    wrong: np.ndarray

    @property
    def folds(self) -> np.ndarray:
        """A subject and its translations are in one fold, so that they are never on both sides."""
        return np.arange(len(self.texts)) % FOLDS

    def in_doubt(self, scores: np.ndarray) -> np.ndarray:
        """The right photos, and the wrong ones among the best fifth for each text. The others never matter."""
        return self.right | (self.wrong & (scores > np.quantile(scores, 0.8, axis=1, keepdims=True)))


@dataclass(frozen=True)
class Teaching:
    """One tag, taught from some photos of `Data.taught_library`. The masks leave those examples out."""

    fold: int
    examples: list[int]
    right: np.ndarray
    wrong: np.ndarray


class Data:
    def __init__(self, folder: Path, reference: Reference) -> None:
        self._folder = folder
        self._paths = {
            name: sorted((folder / name).rglob("*.jpg")) for name in ("coco", "flickr", "imagenet", "individuals")
        }
        self.photos = {name: reference.pictures(paths) for name, paths in self._paths.items()}
        labels = read(folder / "coco" / "labels.json")
        self._translations = {row[0]: row for row in (line.split("\t") for line in lines("subject_translations.tsv"))}
        self.boxes = {
            name: np.array([labels[path.name].get(name, 0) for path in self._paths["coco"]])
            for name in self._translations
        }
        said = read(folder / "flickr" / "captions.en.json")
        self._said = [[caption.lower() for caption in said[path.name]] for path in self._paths["flickr"]]
        self.taught_library = np.vstack([self.photos["coco"], self.photos["individuals"]])

    def classes(self, least: int = 5) -> list[str]:
        return [name for name, boxes in self.boxes.items() if name != "person" and (boxes >= LARGE).sum() >= least]

    def subjects(self, language: str) -> Questions:
        column, boxes = ("en", "de", "fr", "zh").index(language), np.array([self.boxes[x] for x in self.classes()])
        texts = [self._translations[name][column] for name in self.classes()]
        return Questions(texts, self.photos["coco"], boxes >= LARGE, boxes == 0)

    def _mentions(self, pattern: str) -> np.ndarray:
        """For each Flickr photo, how many of its five captions use these words."""
        return np.array([sum(bool(re.search(rf"\b({pattern})s?\b", text)) for text in some) for some in self._said])

    def _mentioned(self, texts: Sequence[str], hints: Sequence[str]) -> Questions:
        right, wrong = [self._mentions(text) >= 2 for text in texts], [self._mentions(hint) == 0 for hint in hints]
        return Questions(list(texts), self.photos["flickr"], np.array(right), np.array(wrong))

    @cached_property
    def scenes(self) -> Questions:
        """People and surroundings, which COCO's classes leave out."""
        return self._mentioned([*MENTIONED], [f"{word}|{others}".strip("|") for word, others in MENTIONED.items()])

    @cached_property
    def coloured(self) -> Questions:
        """Such as `black dog`, for which a brown dog is wrong."""
        pattern = rf"\b(?:{COLOURS}) (?!and|in|is|with)\w+"
        used = (Counter(found for text in some for found in set(re.findall(pattern, text))) for some in self._said)
        texts = sorted({text for counts in used for text, count in counts.items() if count >= 2})
        return self._mentioned(texts, [text.split()[0] for text in texts])

    @cached_property
    def species(self) -> Questions:
        names = read(self._folder / "imagenet" / "names.json")
        right = np.eye(len(names), dtype=bool)
        return Questions([names[path.name] for path in self._paths["imagenet"]], self.photos["imagenet"], right, ~right)

    @cached_property
    def captions(self) -> list[Questions]:
        """The first caption of every second photo. Other photos may fit it too, but count as wrong."""
        found = []
        for name, language in CAPTIONS:
            pairs = [*read(self._folder / name / f"captions.{language}.json").items()][::2]
            right = np.array([[path.name == photo for path in self._paths[name]] for photo, _ in pairs])
            found.append(Questions([texts[0] for _, texts in pairs], self.photos[name], right, ~right))
        return found

    @cached_property
    def absent(self) -> Questions:
        """In COCO and Flickr together, so those that a Flickr caption mentions are left out."""
        texts = [
            x for x in lines("absent_subjects.txt") + lines("absent_subjects_unseen.txt") if not self._mentions(x).any()
        ]
        photos = np.vstack([self.photos["coco"], self.photos["flickr"]])
        right = np.zeros((len(texts), len(photos)), bool)
        return Questions(texts, photos, right, ~right)

    @cached_property
    def gibberish(self) -> Questions:
        right = np.zeros((len(texts := lines("gibberish.txt")), len(self.photos["coco"])), bool)
        return Questions(texts, self.photos["coco"], right, ~right)

    def absent_from(self, name: str) -> Questions:
        count = len(self.photos[name])
        return replace(
            self.absent,
            photos=self.photos[name],
            right=self.absent.right[:, :count],
            wrong=self.absent.wrong[:, :count],
        )

    @cached_property
    def individuals(self) -> list[Teaching]:
        """Five choices of three photos for each subject."""
        who, draw = (
            np.array([""] * len(self.photos["coco"]) + [path.parent.name for path in self._paths["individuals"]]),
            random.Random(0),
        )
        return [
            _teaching(number, list(examples), who == name, who != name)
            for number, name in enumerate(sorted(set(who) - {""}))
            for examples in draw.sample([*combinations(np.flatnonzero(who == name).tolist(), 3)], 5)
        ]

    @cached_property
    def kinds(self) -> list[Teaching]:
        """Eight choices of five photos for each class that has twelve."""
        draw, unlabelled = random.Random(0), np.full(len(self.photos["individuals"]), np.nan)
        boxes = [np.r_[self.boxes[name], unlabelled] for name in self.classes(12)]
        return [
            _teaching(number, draw.sample(np.flatnonzero(each >= LARGE).tolist(), 5), each >= LARGE, each == 0)
            for number, each in enumerate(boxes)
            for _ in range(8)
        ]


def _teaching(subject: int, examples: list[int], right: np.ndarray, wrong: np.ndarray) -> Teaching:
    return Teaching(subject % FOLDS, examples, right & ~np.isin(np.arange(len(right)), examples), wrong)
