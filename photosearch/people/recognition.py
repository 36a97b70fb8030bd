"""Decides whose each face is, from the groups and the claims alone. So it does not matter what was said first.

1. A group belongs to the person who has the most examples in it.
2. A loose face belongs to the person whose faces it is near.
3. Refused faces, and other people's examples, take their look-alikes with them.
4. A face that the user or a file has named keeps that name, and nobody is in one photo twice.
"""

from collections import defaultdict

import numpy as np

from photosearch.catalog.faces import FaceTable
from photosearch.model.vectors import unit
from photosearch.people.grouping import NEAR, SOLID, members_of, nearest
from photosearch.people.look_alikes import look_alikes
from photosearch.records import Claim

MOST_EXAMPLES = 200  # of one person, for a comparison with each of another's faces
_SLIPS = 0.02  # up to this share of the names in files may be on the wrong face


def fit_of(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For one person's faces: the cosine of each with the centre of its group, or of all if that is too small."""
    fit = vectors @ unit(vectors.sum(axis=0))
    for _, rows in members_of(groups):
        if len(rows) >= SOLID:
            fit[rows] = (some := vectors[rows]) @ unit(some.sum(axis=0))
    return fit


def recognise(faces: FaceTable, claims: np.ndarray, refusals: list[tuple[int, int]]) -> np.ndarray:
    """The person for each face, or 0. `claims` has rows of face, person and kind; `refusals` of photo and person."""
    claims = claims[np.isin(claims[:, 0], faces.ids)]
    rows, (named, kinds) = np.searchsorted(faces.ids, claims[:, 0]), np.zeros((2, len(faces.ids)), np.int64)
    is_example = claims[:, 2] > 0
    named[rows[is_example]], kinds[rows[is_example]] = claims[is_example, 1:].T
    if not named.any():
        return named
    refused = {id: rows[at] for id, at in members_of(claims[:, 1] * (claims[:, 2] == Claim.REFUSED))}
    people = _by_group(faces, named, kinds, refused)
    _add_loose(faces, people, named)
    for id, own in list(members_of(people)):
        _correct(faces, people, named, kinds, id, own, refused.get(id, own[:0]))
    people = np.where(named > 0, named, people)
    is_pushed = claims[:, 2] == Claim.PUSHED
    people[rows[is_pushed][people[rows[is_pushed]] == claims[is_pushed, 1]]] = 0
    pairs = faces.photos << 32 | people
    people[np.isin(pairs, [photo_id << 32 | id for photo_id, id in refusals])] = 0
    _once_a_photo(faces, people, named)
    return people


def _by_group(faces: FaceTable, named: np.ndarray, kinds: np.ndarray, refused: dict[int, np.ndarray]) -> np.ndarray:
    people, totals = np.zeros_like(named), np.bincount(named)
    for group, rows in members_of(faces.groups * np.isin(faces.groups, faces.groups[named > 0])):
        ids, votes = np.unique(named[rows][named[rows] > 0], return_counts=True)
        if len(ids) > 1:  # a typical face counts for more than one at the edge
            fit = faces.vectors[rows] @ faces.vectors[rows].mean(axis=0)
            best = int(np.argmax([fit[named[rows] == id].sum() for id in ids]))
        else:
            best = 0
        id = int(ids[best])
        against = np.count_nonzero(faces.groups[refused.get(id, rows[:0])] == group)
        is_users = (kinds[rows][named[rows] == id] != Claim.FILE).any()
        if is_users or votes[best] > max(against, _SLIPS * min(totals[id], len(rows))):
            people[rows] = id
    return people


def _add_loose(faces: FaceTable, people: np.ndarray, named: np.ndarray) -> None:
    own = dict(members_of(np.where(named > 0, named, people)))
    centres = unit(np.array([faces.vectors[rows[:: len(rows) // 1000 + 1]].sum(axis=0) for rows in own.values()]))
    _, places, sizes = np.unique(faces.groups, return_inverse=True, return_counts=True)
    loose = np.flatnonzero((people == 0) & (named == 0) & ((faces.groups == 0) | (sizes[places] < SOLID)))
    rows, best = nearest(faces.vectors, loose, centres, NEAR)
    people[rows] = np.array(list(own))[best]


def _correct(
    faces: FaceTable,
    people: np.ndarray,
    named: np.ndarray,
    kinds: np.ndarray,
    id: int,
    own: np.ndarray,
    refused: np.ndarray,
) -> None:
    """Takes faces from this person, and gives them to whoever else is named among them, or to nobody."""
    rivals = defaultdict[int, list[int]](list)
    others = own[(named[own] > 0) & (named[own] != id)]
    for row in others[np.argsort(-kinds[others], kind="stable")].tolist():
        if len(examples := rivals[int(named[row])]) < MOST_EXAMPLES:
            examples.append(row)
    if len(refused):
        rivals[0] = refused.tolist()
    for rival, examples in rivals.items():
        own = own[(people[own] == id) & ~np.isin(own, [*examples, *others])]
        vectors, is_certain = faces.vectors[own], kinds[own] >= Claim.FILE
        goes = look_alikes(vectors, fit_of(vectors, faces.groups[own]), is_certain, faces.vectors[examples])
        people[own[goes]] = rival


def _once_a_photo(faces: FaceTable, people: np.ndarray, named: np.ndarray) -> None:
    """Of two faces in one photo that are taken for the same person, the named or else the nearer one stays."""
    _, places, counts = np.unique(faces.photos << 32 | people, return_inverse=True, return_counts=True)
    for id, rows in members_of(people * (counts[places] > 1)):
        centre = faces.vectors[np.flatnonzero(named == id)[:MOST_EXAMPLES]].sum(axis=0)
        rows = rows[np.lexsort((-faces.vectors[rows] @ centre, named[rows] == 0, faces.photos[rows]))]
        people[rows[1:][np.diff(faces.photos[rows]) == 0]] = 0
