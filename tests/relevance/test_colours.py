import numpy as np

from photosearch.relevance.colours import SharedColour


def passing(world, examples, others):
    colour = SharedColour.of(world.calibration, "thing", world.vectors[examples], world.vectors[others])
    return np.flatnonzero(colour.margins(world.vectors) > 0).tolist()


def test_examples_of_one_colour_rule_out_the_other_colours_of_their_kind(world):
    assert passing(world, world.of("black")[:3], world.rows) == world.of("black")


def test_one_odd_example_among_many_changes_nothing(world):
    assert passing(world, world.of("black") + world.of("white")[:1], world.rows) == world.of("black")


def test_examples_of_several_colours_or_only_one_example_rule_out_nothing(world):
    assert passing(world, [0, 8, 16, 24, 1], world.rows) == passing(world, [0], world.rows) == world.rows.tolist()


def test_a_colour_that_the_whole_kind_has_means_nothing(world):
    assert passing(world, world.of("yellow")[:5], world.of("yellow") * 3) == world.rows.tolist()
