"""A position is in the country, state, island, lake or park whose outline holds it, whichever town is nearest."""

from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photosearch.places.lookup import locate


@pytest.mark.parametrize(
    ("position", "end", "zone"),
    [
        ((42.3149, -83.0364), "Windsor, Canada", "America/Toronto"),
        ((42.2085, -83.0981), "LaSalle, Canada", "America/Toronto"),
        ((42.9990, -82.4280), "Port Huron, Michigan, United States", "America/Detroit"),
        ((32.5360, -117.1000), "Mexico", "America/Tijuana"),
        ((32.5450, -117.1100), "California, United States", "America/Los_Angeles"),
        ((65.8350, 24.1250), "Sweden", "Europe/Stockholm"),
        ((65.8480, 24.1450), "Finland", "Europe/Helsinki"),
        ((42.4640, 1.9810), "Spain", "Europe/Madrid"),  # Llívia, which France surrounds
        ((21.0300, 105.8500), "Hanoi, Vietnam", "Asia/Bangkok"),
        ((42.6600, 21.1600), "Kosovo", "Europe/Belgrade"),
        ((43.2000, 7.6000), "France", "Europe/Paris"),  # a boat beyond its waters
        ((23.0000, 10.0000), "Algeria", "Africa/Algiers"),  # no town within 150 km
        ((-77.8500, 166.6700), "Antarctica", "Antarctica/McMurdo"),
    ],
)
def test_the_country_and_the_time_zone_follow_borders(position, end, zone):
    assert locate(*position).label.endswith(end)
    assert locate(*position).timezone == zone


@pytest.mark.parametrize(
    ("position", "state"),
    [
        ((37.005, -109.05), "Utah"), ((37.005, -109.04), "Colorado"), ((36.995, -109.05), "Arizona"),
        ((36.995, -109.04), "New Mexico"), ((39.10, -94.615), "Kansas"), ((39.10, -94.60), "Missouri"),
    ],
)  # fmt: skip
def test_a_place_in_the_united_states_shows_the_state_that_it_is_in(position, state):
    assert locate(*position).label.endswith(f", {state}, United States")


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("mallorca", (39.85, 3.13), (40.00, 3.84)),
        ("majorca", (39.57, 2.65), (38.98, 1.30)),
        ("maui", (20.76, -155.99), (20.83, -156.92)),
        ("tenerife", (28.05, -16.72), (28.09, -17.11)),
        ("vancouver island", (48.94, -125.55), (49.28, -123.12)),
        ("santorini", (36.46, 25.375), (36.72, 25.28)),
        ("tahoe", (39.17, -120.14), (39.53, -119.81)),
        ("bodensee", (47.55, 9.68), (47.38, 8.54)),
        ("lake como", (45.987, 9.26), (45.88, 8.54)),
        ("yellowstone", (44.46, -110.83), (43.48, -110.76)),
        ("yosemite", (37.51, -119.60), (37.33, -119.65)),
        ("eiffel tower", (48.8584, 2.2945), (48.8606, 2.3376)),
        ("alps", (46.02, 7.75), (47.56, 7.59)),
        ("cornwall", (50.20, -5.48), (50.72, -3.53)),
        ("quintana roo", (20.21, -87.46), (20.97, -89.62)),
    ],
)
def test_an_area_names_what_lies_in_it_and_nothing_else(name, inside, outside):
    assert name in dict(locate(*inside).names)
    assert name not in dict(locate(*outside).names)


def test_far_from_a_town_the_label_is_the_lake_or_the_park():
    assert locate(39.09, -120.04).label == "Lake Tahoe, California, United States"
    assert locate(44.46, -110.83).label == "Yellowstone National Park, Wyoming, United States"


def test_places_with_other_names_have_other_keys():
    tower, nearby = locate(48.8584, 2.2945), locate(48.8640, 2.2800)
    assert tower.label == nearby.label and tower.key != nearby.key


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.floats(-90, 90), st.floats(-180, 180))
def test_any_position_has_no_place_or_one_that_its_label_finds(lat, lon):
    if place := locate(lat, lon):
        assert ZoneInfo(place.timezone)
        assert place.label.rpartition(", ")[2] in ", ".join(shown for _, shown in place.names)
