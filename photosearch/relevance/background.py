"""The background words, against which any text is measured: the default tags, and other things that photos show."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from photosearch.model.store import Model
from photosearch.model.vectors import unit
from photosearch.relevance.parameters import FITTED
from photosearch.relevance.vocabulary import DEFAULT_FILE, Label, default_vocabulary, filled

PEOPLE = ("person", "people", "man", "woman", "boy", "girl", "toddler", "face")
PRIMATES = ("monkey", "ape", "gorilla", "chimpanzee", "orangutan", "baboon", "macaque", "gibbon", "lemur", "primate")
# These are in many photos but are seldom the subject, so even a photo that clearly shows one scores low for it.
BACKDROPS = (
    "sky", "clouds", "trees", "grass", "leaves", "water", "ocean", "sand", "rocks", "wall", "road", "night", "fence",
    "building", "floor", "carpet", "door", "window", "curtains", "furniture", "table", "dining table", "desk",
    "counter", "chair", "sofa", "pillow", "shelf", "bookshelf", "books", "cabinet", "lamp", "mirror", "television",
    "bottle", "houseplant", "potted plant", "person", "people", "man", "woman",
)  # fmt: skip
_WORDS_FILE = Path(__file__).with_name("background.txt")
# In a snapshot a thing is seldom alone or in good light, so these prompts find more than the bare word does.
_TEMPLATES = (
    "a bad photo of a {}.",
    "a scene with {}s, among other things",
    "something on a {}",
    "someone next to a {}",
)
_SAMPLED = 16  # until a model has embedded all the words, one in this many stands in for the others

Encode = Callable[[Sequence[str]], np.ndarray]


@dataclass(frozen=True)
class WordVectors:
    """One model's vectors for the background words. The first three arrays have a row for each of `entries()`."""

    bare: np.ndarray  # the word alone
    vectors: np.ndarray  # the average of the word's prompts
    topics: np.ndarray  # `vectors` less `centre`, so that unrelated words have a cosine near 0
    projection: np.ndarray  # the linear map from `bare` to `vectors`, both centred
    bare_centre: np.ndarray
    centre: np.ndarray  # the mean of `vectors`: the part that all texts have in common

    @classmethod
    def of(cls, bare: np.ndarray, vectors: np.ndarray, ridge: float) -> Self:
        bare_centre, centre = bare.mean(axis=0), vectors.mean(axis=0)
        spread = (bare - bare_centre).astype(np.float64)
        projection = np.linalg.solve(spread.T @ spread + ridge * np.eye(len(centre)), spread.T @ (vectors - centre))
        return cls(bare, vectors, unit(vectors - centre), projection.astype(np.float32), bare_centre, centre)

    def relatedness(self, texts: np.ndarray) -> np.ndarray:
        """Texts x words. The projection drops what English words do not vary in, above all a text's language."""
        return unit((texts - self.bare_centre) @ self.projection) @ self.topics.T

    def topic(self, vectors: np.ndarray) -> np.ndarray:
        """What is particular to a blend of `vectors`, as a unit vector."""
        return unit(vectors - self.centre)


@cache
def entries() -> tuple[Label, ...]:
    """The default labels come first. Each entry has one text, its bare words."""
    lines = _WORDS_FILE.read_text(encoding="utf-8").splitlines()
    words = [word for line in lines if line and not line.startswith("#") for word in line.split(", ")]
    taken = {label.texts[0] for label in default_vocabulary()}
    extra = [word for word in dict.fromkeys([*PEOPLE, *PRIMATES, *words, *BACKDROPS]) if word not in taken]
    return default_vocabulary() + tuple(map(Label, extra))


@cache
def among(words: tuple[str, ...]) -> np.ndarray:
    """A mask of the entries that are one of these words."""
    return np.array([entry.texts[0] in words for entry in entries()])


@cache
def signature() -> str:
    """A hash of the two word files, comments included. When it changes, every library is calibrated again."""
    files = [path.read_text(encoding="utf-8") for path in (DEFAULT_FILE, _WORDS_FILE)]
    return _digest([*files, *PEOPLE, *PRIMATES, *BACKDROPS, *_TEMPLATES])


def _digest(texts: Sequence[str]) -> str:
    return hashlib.blake2b(ascii(list(texts)).encode(), digest_size=10).hexdigest()


def shipped_file(model: Model) -> Path:
    """It exists for the default model, and holds what `embed_words` gives. `scripts/make_word_vectors.py` makes it."""
    return Path(__file__).with_name(f"words-{model.fingerprint}-{signature()}.npy")


def _cached_file(model: Model, kind: str) -> Path:
    return model.folder / "relevance" / f"{kind}-{signature()}-{FITTED.projection_ridge}.npy"


def are_words_ready(model: Model) -> bool:
    """Whether `load_words` needs no text model."""
    return _cached_file(model, "bank").exists() or shipped_file(model).exists()


def embed_words(encode: Encode) -> np.ndarray:
    """The rows of `WordVectors.bare`, and then those of `vectors`."""
    prompts = [text for entry in entries() for text in filled(("{}", *_TEMPLATES), entry.texts[0])]
    encoded = encode(prompts).reshape(len(entries()), 1 + len(_TEMPLATES), -1)
    return np.concatenate([encoded[:, 0], unit(encoded[:, 1:].mean(axis=1))])


def load_words(model: Model, encode: Encode) -> WordVectors:
    def make() -> np.ndarray:
        shipped = _read(shipped_file(model))
        return embed_words(encode) if shipped is None else unit(shipped.astype(np.float32))

    return _cached(_cached_file(model, "bank"), make)


def load_sample(model: Model, encode: Encode) -> WordVectors:
    """A stand-in that takes a fiftieth of the time. Each bare word of a sample fills the rows of those after it."""

    def make() -> np.ndarray:
        sample = encode([label.texts[0] for label in entries()[::_SAMPLED]])
        return np.tile(sample.repeat(_SAMPLED, axis=0)[: len(entries())], (2, 1))

    return _cached(_cached_file(model, "sample"), make)


def _cached(path: Path, make: Callable[[], np.ndarray]) -> WordVectors:
    rows = _read(path)
    if rows is None:
        bare, vectors = np.split(make(), 2)
        words = WordVectors.of(bare, vectors, FITTED.projection_ridge)
        _write(path, rows := np.vstack([*vars(words).values()]))
    bare, vectors, topics, projection = np.split(rows[:-2], np.arange(1, 4) * len(entries()))
    return WordVectors(bare, vectors, topics, projection, rows[-2], rows[-1])


def embed_labels(labels: Sequence[Label], words: WordVectors, model: Model, encode: Encode) -> np.ndarray:
    """For each label, the average of its texts. Those that are not background words are cached under their hash."""
    known = {entry.texts: vector for entry, vector in zip(entries(), words.bare, strict=True)}
    missing = {}
    for label in labels:
        if label.texts not in known:
            path = model.folder / "relevance" / "labels" / f"{_digest(label.texts)}.npy"
            if (vector := _read(path)) is None:
                missing[label] = path
            else:
                known[label.texts] = vector
    if missing:
        for (label, path), vector in zip(missing.items(), _averaged(list(missing), encode), strict=True):
            known[label.texts] = vector
            _write(path, vector)
    return np.array([known[label.texts] for label in labels], np.float32).reshape(len(labels), len(words.centre))


def _averaged(labels: Sequence[Label], encode: Encode) -> np.ndarray:
    encoded = encode([text for label in labels for text in label.texts])
    starts = np.cumsum([0, *(len(label.texts) for label in labels[:-1])])
    return unit(np.add.reduceat(encoded, starts))


def _read(path: Path) -> np.ndarray | None:
    try:
        return np.load(path)
    except (OSError, ValueError, EOFError):
        return None


def _write(path: Path, array: np.ndarray) -> None:
    """Writes atomically. Failure is ignored, since a missing cache file only costs time."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            np.save(draft, array)
            os.replace(draft, path)
