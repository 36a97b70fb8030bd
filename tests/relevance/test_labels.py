import numpy as np
import pytest
from samples import COLOURS

from photosearch.model.vectors import unit
from photosearch.relevance.labels import NO_GROUP, Detectors, Rules, rules_for
from photosearch.relevance.vocabulary import Label, default_vocabulary

LABELS = [Label(colour) for colour in COLOURS]


def tags(world, labels, rows, matrix=None):
    found = zip(*rules_for(world.calibration, labels).assign(matrix or world.matrix, np.array(rows, int)), strict=True)
    return {(int(row), labels[label].name): round(float(sure), 3) for row, label, sure in found}


def test_each_picture_gets_its_own_colour_and_no_other(world):
    found = tags(world, LABELS, world.rows)
    assert found.keys() == set(enumerate(world.colours))
    assert all(0.5 < confidence <= 1 for confidence in found.values())


def test_prompts_define_a_tag_whatever_its_name(world):
    labels = [Label("blue", "", ("a photo of a red thing",)), Label("giraffe")]
    assert tags(world, labels, world.rows).keys() == {(row, "blue") for row in world.of("red")}


def test_a_tag_depends_on_no_other_photo_and_no_other_label(world):
    alone = tags(world, LABELS[:1], [0], world.matrix_of(world.vectors[:1]))
    assert alone == tags(world, [*default_vocabulary(), *LABELS], [0]) != {}


def test_no_rows_or_no_labels_give_no_tags(world):
    assert tags(world, LABELS, []) == tags(world, [], world.rows) == {}


@pytest.mark.parametrize(
    ("label", "guarded"),
    [(Label("Gorillas"), True), (Label("x", "", ("a red chimp",)), True), (Label("red grapes"), False)],
)
def test_primate_labels_are_known_by_their_words(world, label, guarded):
    assert rules_for(world.calibration, [label]).primates.tolist() == [guarded]


def passing(photos, groups, primates, nudges=0):
    """Two tags along the first two axes; the third axis means people."""
    axes = np.eye(3, dtype=np.float32)
    lines = Detectors(axes[:2], np.full(2, 2.0), np.array(groups))
    rules = Rules(np.array(20.0), lines, lines[lines.groups != NO_GROUP], np.array(primates), axes[2:])
    photos = unit(np.array(photos, np.float32))
    return (rules.margins(photos, np.full((len(photos), 1), 0.3), nudges) > 0).T.tolist()


def test_of_two_look_alikes_only_the_better_is_given():
    assert passing([[1, 0.9, 0]], [0, 0], [False, False]) == [[True, False]]
    assert passing([[1, 0.9, 0]], [NO_GROUP, NO_GROUP], [False, False]) == [[True, True]]


@pytest.mark.parametrize("nudges", [0, 100])
def test_a_hint_of_a_person_rules_out_a_primate_tag_even_after_corrections(nudges):
    found = passing([[1, 1, 0], [1, 1, 0.5]], [NO_GROUP, NO_GROUP], [True, False], nudges)
    assert found == [[True, True], [False, True]]
