"""Pairs of photos that may be one picture, found without comparing all with all."""

import numpy as np

from photosearch.catalog import duplicates
from photosearch.catalog.database import Database

_ROUNDS = 32
_NEIGHBOURS = 2
_MOST_BITS = 56  # of 256
_MOST_PARTNERS = 12


def candidate_pairs(db: Database) -> list[list[int]]:
    """Photo ids, the most alike first. The model has no say: to it, a small, blocky copy is another picture."""
    found, joined = duplicates.hashes(db)
    if len(found) < 2:
        return []
    pairs, bits = near_hashes(np.frombuffer(joined, np.uint8).reshape(len(found), -1))
    return np.array(found)[_few_each(pairs[np.argsort(bits, kind="stable")])].tolist()


def near_hashes(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows, and in how many bits they differ.

    Each round sorts by other bytes of the hash and compares only neighbours, so a thousand equal hashes cost no more
    than a thousand different ones. Two that differ in few bits are neighbours in some round.
    """
    count, words = len(hashes), hashes.view(np.uint64)
    random = np.random.default_rng(0)
    found = []
    for _ in range(_ROUNDS):
        keys = hashes.take(random.permutation(hashes.shape[1])[:8], axis=1).view(np.uint64).ravel()
        order = np.argsort(keys)
        ordered = words.take(order, axis=0)
        for step in range(1, _NEIGHBOURS + 1):
            near = np.flatnonzero(_differing(ordered[step:], ordered[:-step]) <= _MOST_BITS)
            one, other = order[near], order[near + step]
            found.append(np.minimum(one, other) * count + np.maximum(one, other))
    pairs = np.stack(np.divmod(np.unique(np.concatenate(found)), count), axis=1)
    return pairs, _differing(words[pairs[:, 0]], words[pairs[:, 1]])


def _differing(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", np.bitwise_count(one ^ other), dtype=np.int16)


def _few_each(pairs: np.ndarray) -> np.ndarray:
    """Keeps a pair if it is among the few closest pairs of either of its photos."""
    ends = pairs.ravel()
    order = np.argsort(ends, kind="stable")
    place = np.empty(len(ends), np.int64)
    place[order] = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order])
    return pairs[place.reshape(-1, 2).min(axis=1) < _MOST_PARTNERS]
