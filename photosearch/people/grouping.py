"""Sorts faces into groups as they arrive, knowing no names. It would rather split one person than join two.

This is average linkage: two clusters join if the mean cosine between their faces is high enough. That mean is the dot
product of the clusters' mean vectors, so a new face is compared with each cluster once. A face that joins none is still
shown with a cluster whose centre it is near, but does not count towards that centre.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from photosearch.catalog.faces import FaceTable, Packed
from photosearch.model.vectors import unit

# `benchmarks/faces.py fit` shows how the three cosines were chosen.
LINK = 0.4  # the mean cosine from which two large clusters join
CAUTION = 0.12  # how much more two single faces need; it shrinks with the root of the number of pairs
NEAR = 0.5  # the cosine with a centre from which a loose face belongs to it
SOLID = 3  # a smaller cluster has no centre that can be trusted
# Two clusters are two people if this share of the smaller one's photos shows both. If they are as alike as one
# person's faces, it takes a larger share, since a mirror or a collage also shows someone twice.
_TOGETHER, _ALIKE, _TOGETHER_IF_ALIKE = 0.1, 0.56, 0.4
_BATCH, _TILE = 2048, 2048  # faces that arrive at once, and clusters that they are compared with at once


def members_of(labels: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each positive label, with the positions that have it."""
    rows = np.flatnonzero(labels > 0)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    starts = np.flatnonzero(np.diff(labels[rows], prepend=0)).tolist()
    for label, start, end in zip(labels[rows[starts]].tolist(), starts, [*starts[1:], len(rows)], strict=False):
        yield label, rows[start:end]


def nearest(vectors: Packed, rows: np.ndarray, others: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Those of `rows` whose vectors have a cosine of `least` with any of `others`, and the position of the best."""
    best, step = np.full(len(rows), -1), max(1, _BATCH * _TILE // max(len(others), _TILE // 2))
    for start in range(0, len(rows) if len(others) else 0, step):
        cosines = vectors[rows[start : start + step]] @ others.T
        close = np.flatnonzero(cosines.max(axis=1) >= least)
        best[start + close] = cosines[close].argmax(axis=1)
    return rows[best >= 0], best[best >= 0]


class Grouping:
    """Each cluster is known by the row of one of its faces, its root."""

    def __init__(self, faces: FaceTable) -> None:
        self._faces, count = faces, len(faces.ids)
        self._roots = np.arange(count)
        # A single face is its own mean. A larger cluster has a slot in `_means`, whose unused part takes no memory.
        self._slots, self._means, self._used = (
            np.full(count, -1),
            np.empty((count, faces.vectors[:0].shape[1]), "f4"),
            0,
        )
        self._sizes = (faces.clusters >= 0).astype(np.int64)  # 0 if it is no root, or has not arrived yet
        self._ids, self._is_changed = np.zeros(count, np.int64), np.zeros(count, bool)
        self._members: dict[int, np.ndarray] = {}
        self._photos: dict[int, set[int]] = {}
        for id, rows in members_of(faces.clusters):
            root = int(rows[0])
            self._members[root], self._roots[rows], self._sizes[rows] = rows, root, 0
            self._ids[root], self._sizes[root] = id, len(rows)
            self._set_mean(root, faces.vectors[rows].sum(axis=0) / len(rows))
        self._seniority = self._sizes * (self._ids > 0)  # when two groups join, the one that was larger keeps its id

    def run(self, progress: Callable[[int, int], object] = lambda done, total: None) -> tuple[np.ndarray, np.ndarray]:
        """Each face's cluster and group. New ones are numbered from -1 downwards, the largest first."""
        arriving = np.flatnonzero(self._faces.clusters < 0)
        for start in range(0, len(arriving), _BATCH):
            progress(start, len(arriving))
            todo, apart = arriving[start : start + _BATCH], defaultdict[int, set[int]](set)
            self._sizes[todo], self._is_changed[todo] = 1, True
            while len(todo):
                todo = self._join_nearest(todo, apart)
        progress(len(arriving), len(arriving))
        while ((above := self._roots[self._roots]) != self._roots).any():
            self._roots = above
        new = np.flatnonzero((self._sizes > 1) & (self._ids == 0))
        self._ids[new[np.argsort(-self._sizes[new], kind="stable")]] = -1 - np.arange(len(new))
        return self._ids[self._roots], self._groups()

    def _join_nearest(self, todo: np.ndarray, apart: dict[int, set[int]]) -> np.ndarray:
        """Joins each of these clusters with its nearest, the closest pairs first. Returns those to look at again."""
        partners, cosines = self._partners(todo, apart)
        order, again = np.argsort(-cosines, kind="stable")[: np.count_nonzero(cosines >= LINK)], set()
        for one, other, cosine in zip(
            todo[order].tolist(), partners[order].tolist(), cosines[order].tolist(), strict=True
        ):
            if (one := self._root(one)) == (other := self._root(other)):
                continue
            now = float(self._mean(one) @ self._mean(other))
            is_close = now >= LINK + CAUTION / int(self._sizes[one] * self._sizes[other]) ** 0.5
            if now < cosine - 0.05 or (
                not is_close and abs(now - cosine) > 0.001
            ):  # one of the two has grown meanwhile
                again.add(one)
            elif is_close and self._are_seen_together(one, other, now):
                apart[one].add(other)
                again.add(one)
            elif is_close:
                again.add(self._join(one, other))
        return np.array(sorted({self._root(each) for each in again}), np.int64)

    def _partners(self, todo: np.ndarray, apart: dict[int, set[int]]) -> tuple[np.ndarray, np.ndarray]:
        """The nearest other cluster for each of these, and their mean cosine."""
        roots, wanted = np.flatnonzero(self._sizes), self._means_of(todo)
        pairs = [(at, other) for at, one in enumerate(todo.tolist()) for other in (one, *apart.get(one, ()))]
        living = np.array([pair for pair in pairs if self._sizes[pair[1]]])
        barred_rows, barred = living[:, 0], np.searchsorted(roots, living[:, 1])
        partners, best, each = np.zeros(len(todo), np.int64), np.full(len(todo), -1, np.float32), np.arange(len(todo))
        for start in range(0, len(roots), _TILE):
            cosines = wanted @ self._means_of(roots[start : start + _TILE]).T
            is_here = (barred >= start) & (barred < start + _TILE)
            cosines[barred_rows[is_here], barred[is_here] - start] = -1
            at = cosines.argmax(axis=1)
            is_better = (found := cosines[each, at]) > best
            partners[is_better], best[is_better] = roots[start + at[is_better]], found[is_better]
        return partners, best

    def _mean(self, root: int) -> np.ndarray:
        return self._means[slot] if (slot := self._slots[root]) >= 0 else self._faces.vectors[root]

    def _means_of(self, roots: np.ndarray) -> np.ndarray:
        means, slots = self._faces.vectors[roots], self._slots[roots]
        means[slots >= 0] = self._means[slots[slots >= 0]]
        return means

    def _set_mean(self, root: int, mean: np.ndarray) -> None:
        if self._slots[root] < 0:
            self._slots[root], self._used = self._used, self._used + 1
        self._means[self._slots[root]] = mean

    def _root(self, row: int) -> int:
        while (above := int(self._roots[row])) != row:
            row = above
        return row

    def _photos_of(self, root: int) -> set[int]:
        if root not in self._photos:
            self._photos[root] = set(self._faces.photos[self._members.pop(root, [root])].tolist())
        return self._photos[root]

    def _are_seen_together(self, one: int, other: int, cosine: float) -> bool:
        ones, others = self._photos_of(one), self._photos_of(other)
        share = _TOGETHER if cosine < _ALIKE else _TOGETHER_IF_ALIKE
        return len(ones & others) >= share * min(len(ones), len(others))

    def _join(self, *pair: int) -> int:
        small, large = sorted(pair, key=self._sizes.__getitem__)
        share = int(self._sizes[small]) / int(self._sizes[small] + self._sizes[large])
        self._set_mean(large, share * self._mean(small) + (1 - share) * self._mean(large))
        self._sizes[large], self._sizes[small] = self._sizes[large] + self._sizes[small], 0
        self._roots[small], self._is_changed[large] = large, True
        self._photos[large] |= self._photos.pop(small)
        if (self._seniority[small], -self._ids[small]) > (self._seniority[large], -self._ids[large]):
            self._ids[large], self._seniority[large] = self._ids[small], self._seniority[small]
        return large

    def _groups(self) -> np.ndarray:
        """Loose faces are shown with the nearest centre. Only those that a change may concern are compared again."""
        faces, solid = self._faces, np.flatnonzero(self._sizes >= SOLID)
        centres, is_changed = unit(self._means_of(solid)), self._is_changed[solid]
        groups, loose = self._ids[self._roots], np.flatnonzero(self._sizes[self._roots] < SOLID)
        is_settled = np.isin(faces.groups[loose], self._ids[solid[~is_changed]])
        groups[loose[is_settled]] = faces.groups[loose[is_settled]]
        is_new = self._is_changed[self._roots[loose]]
        concerned = np.append(loose[is_new], nearest(faces.vectors, loose[~is_new], centres[is_changed], NEAR)[0])
        rows, best = nearest(faces.vectors, concerned, centres, NEAR)
        for row, root in zip(rows.tolist(), solid[best].tolist(), strict=True):
            if faces.photos[row] not in self._photos_of(root):
                groups[row] = self._ids[root]
        return groups
