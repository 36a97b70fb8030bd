"""Grouping and recognition, on vectors alone."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_faces import WHO, vector

from photosearch.catalog.faces import FaceTable
from photosearch.model.vectors import unit
from photosearch.people import grouping
from photosearch.people.recognition import recognise
from photosearch.records import Claim


def table(vectors, groups=None, clusters=None, photos=None):
    ids = np.arange(len(vectors))
    groups = np.zeros_like(ids) if groups is None else np.array(groups)
    return FaceTable(ids, ids if photos is None else np.array(photos), clusters, groups, ids * 0, np.array(vectors))


def arrivals(vectors, steps, photos=None):
    """The groups after each arrival of so many faces."""
    clusters, groups, last, end = np.full(len(vectors), -1), np.zeros(len(vectors), int), 0, 0
    for step in steps:
        end += step
        found = grouping.Grouping(table(vectors[:end], groups[:end], clusters[:end], photos and photos[:end])).run()
        clusters[:end], groups[:end] = (np.where(ids < 0, last - ids, ids) for ids in found)
        last -= found[0].min(initial=0)
        yield groups[:end].copy()


@settings(max_examples=30)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=10), st.integers(1, 40), st.randoms())
def test_any_order_of_arrival_gives_the_true_groups_and_large_ones_keep_their_ids(counts, step, random):
    faces = [(who, look) for who, count in zip(WHO, counts, strict=False) for look in range(count)]
    random.shuffle(faces)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grouping, "_BATCH", 16)
        patch.setattr(grouping, "_TILE", 5)
        history = list(arrivals([vector(*face) for face in faces], [step] * (len(faces) // step + 1)))
    who, groups = np.array([who for who, _ in faces]), history[-1]
    together = (groups[:, None] == groups) & (groups > 0) | np.eye(len(who), dtype=bool)
    assert not (together & (who[:, None] != who)).any()
    is_common = (who[:, None] == who).sum(axis=1) > 2  # two faces alone must be more alike than some of these are
    assert (together == (who[:, None] == who))[is_common].all()
    for earlier in history:
        assert (earlier == groups[: len(earlier)])[earlier > 0].all()


def test_a_face_between_two_people_does_not_join_them():
    emma, tom = ([vector(who, look) for look in range(8)] for who in ("emma", "tom"))
    between = unit(unit(np.sum(emma, axis=0)) + unit(np.sum(tom, axis=0)))
    for order in ([between, *emma, *tom], [*emma, *tom, between]):
        *_, groups = arrivals(order, [1] * 17)
        assert sorted(np.unique(groups, return_counts=True)[1]) == [8, 9]


def test_someone_who_is_twice_in_a_collage_stays_one_group():
    vectors, photos = [vector("emma", look) for look in range(30)], [0, 0, 1, 1, *range(2, 28)]
    *_, groups = arrivals(vectors, [30], photos)
    assert np.bincount(groups).max() >= 28


def test_a_name_on_the_wrong_face_in_one_file_does_not_name_that_face_s_group():
    vectors = [vector(who, look) for who in ("emma", "tom") for look in range(80)]
    claims = np.array([(face, 1, Claim.FILE) for face in [*range(70), 100]])
    found = recognise(table(vectors, [1] * 80 + [2] * 80), claims, [])
    assert np.flatnonzero(found).tolist() == [*range(80), 100]


def test_a_stranger_in_a_group_is_named_alone():
    emma = [vector("emma", look) for look in range(20)]
    stranger = unit(0.55 * unit(np.sum(emma, axis=0)) + 0.83 * vector("tom", 0))
    claims = np.array([(0, 1, Claim.USER), (20, 2, Claim.USER)])
    assert recognise(table([*emma, stranger], [1] * 21), claims, []).tolist() == [1] * 20 + [2]


def test_old_corrections_hold_after_many_others():
    sisters = [vector(who, look) for who in ("anna", "bea") for look in range(60)]
    vectors = [*sisters, *unit(np.random.default_rng(0).normal(size=(600, 128)))]
    refused = [*range(60, 65), *range(120, 720)]
    claims = [(face, 1, Claim.USER) for face in range(3)] + [(face, 1, Claim.REFUSED) for face in refused]
    found = recognise(table(vectors, [1] * 120 + [0] * 600), np.array(claims), [(face, 1) for face in refused])
    assert np.flatnonzero(found).tolist() == list(range(60))


@settings(max_examples=40)
@given(st.data())
def test_whatever_is_said_a_decided_face_never_moves_and_nobody_is_in_a_photo_twice(data):
    faces = [(who, look) for who in ("anna", "bea", "tom") for look in range(8)]
    photos = data.draw(st.lists(st.integers(0, 15), min_size=24, max_size=24))
    said = data.draw(st.dictionaries(st.integers(0, 23), st.tuples(st.integers(1, 3), st.sampled_from(Claim))))
    claims = list({(photos[face], person): (face, person, kind) for face, (person, kind) in said.items()}.values())
    refusals = [(photos[face], person) for face, person, kind in claims if kind == Claim.REFUSED]
    known = table([vector(*face) for face in faces], [1] * 16 + [2] * 8, photos=photos)
    found = recognise(known, np.array(claims, int).reshape(-1, 3), refusals)
    assert all((found[face] == person) == (kind > 0) for face, person, kind in claims)
    pairs = [pair for pair in zip(photos, found.tolist(), strict=True) if pair[1]]
    assert len(set(pairs)) == len(pairs) and set(refusals).isdisjoint(pairs)
