"""The background vocabulary as one model sees it: the default tags, and other things that photos show."""

from __future__ import annotations

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from photosearch.relevance.vocabulary import DEFAULT_FILE, TEMPLATES, Label, default_vocabulary, filled

PEOPLE = ("person", "people", "man", "woman", "boy", "girl", "toddler", "face")
PRIMATES = ("monkey", "ape", "gorilla", "chimpanzee", "orangutan", "baboon", "macaque", "gibbon", "lemur", "primate")
# In many photos and the subject of few, so that even a plain case scores low.
BACKDROPS = ("sky", "clouds", "trees", "grass", "leaves", "water", "ocean", "sand", "rocks", "wall", "road", "night")
_WORDS_FILE = Path(__file__).with_name("background.txt")
_TEMPLATES = TEMPLATES[:3]  # fewer than a tag gets: the first index waits for all of these

Encode = Callable[[Sequence[str]], np.ndarray]


@dataclass(frozen=True)
class Bank:
    """Parallel rows, one for each of `entries()`."""

    bare: np.ndarray  # of the words alone
    vectors: np.ndarray  # of all the entry's prompts, averaged
    topics: np.ndarray  # `vectors` without what all texts share, so that unrelated ones have a cosine near 0
    centre: np.ndarray  # what all texts share


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


@cache
def entries() -> tuple[Label, ...]:
    """The default labels come first, the backdrops last. The first prompt of each entry is its bare words."""
    lines = _WORDS_FILE.read_text(encoding="utf-8").splitlines()
    words = [word for line in lines if line and not line.startswith("#") for word in line.split(", ")]
    extra = [word for word in dict.fromkeys([*PEOPLE, *PRIMATES, *words]) if word not in BACKDROPS] + [*BACKDROPS]
    return default_vocabulary() + tuple(Label(word, "", filled(_TEMPLATES, word)) for word in extra)


@cache
def signature() -> str:
    """Changes with the entries, and is quicker than parsing them."""
    files = [path.read_text(encoding="utf-8") for path in (DEFAULT_FILE, _WORDS_FILE)]
    return _digest([*files, *PEOPLE, *PRIMATES, *BACKDROPS, *_TEMPLATES])


def _digest(texts: Sequence[str]) -> str:
    return hashlib.blake2b(ascii(list(texts)).encode(), digest_size=10).hexdigest()


def load_bank(folder: Path, encode: Encode) -> Bank:
    path = folder / f"bank-{signature()}.npy"
    rows = _read(path)
    if rows is None:
        bare, vectors = _embedded(entries(), encode)
        centre = vectors.mean(axis=0, keepdims=True)
        rows = np.concatenate([bare, vectors, unit(vectors - centre), centre])
        _write(path, rows)
    bare, vectors, topics = np.split(rows[:-1], 3)
    return Bank(bare, vectors, topics, rows[-1])


def embed_labels(labels: Sequence[Label], bank: Bank, folder: Path, encode: Encode) -> np.ndarray:
    """One vector a label. Those that the bank lacks are cached under a hash of their prompts."""
    known = {entry.texts: vector for entry, vector in zip(entries(), bank.vectors, strict=True)}
    missing = {}
    for label in labels:
        if label.texts not in known:
            path = folder / "labels" / f"{_digest(label.texts)}.npy"
            if (vector := _read(path)) is None:
                missing[label] = path
            else:
                known[label.texts] = vector
    if missing:
        for (label, path), vector in zip(missing.items(), _embedded(list(missing), encode)[1], strict=True):
            known[label.texts] = vector
            _write(path, vector)
    return np.array([known[label.texts] for label in labels], np.float32).reshape(len(labels), len(bank.centre))


def _embedded(labels: Sequence[Label], encode: Encode) -> tuple[np.ndarray, np.ndarray]:
    """The first prompt of each label, and the average of its prompts."""
    encoded = encode([text for label in labels for text in label.texts])
    starts = np.cumsum([0, *(len(label.texts) for label in labels[:-1])])
    return encoded[starts], unit(np.add.reduceat(encoded, starts))


def _read(path: Path) -> np.ndarray | None:
    try:
        return np.load(path)
    except (OSError, ValueError, EOFError):
        return None


def _write(path: Path, array: np.ndarray) -> None:
    """Atomically. A cache that cannot be written only costs time."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            np.save(draft, array)
            os.replace(draft, path)
