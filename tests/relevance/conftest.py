import pytest
from colour_world import world_of


@pytest.fixture
def world(tiny_model):
    return world_of(tiny_model)
