"""A place that was typed into a photo is found as typed, and by what it clearly means."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photosearch.places.lookup import named
from photosearch.user_text import fold


@pytest.mark.parametrize(
    ("typed", "label", "names", "zone"),
    [
        (("", "München", "Bayern", "Deutschland"), "Munich, Germany", "munich bavaria europe", "Europe/Berlin"),
        (("", "Lisboa", "", "PT"), "Lisbon, Portugal", "lisbon portugal", "Europe/Lisbon"),
        (("", "東京", "", "日本"), "Tokyo, Japan", "tokyo japan", "Asia/Tokyo"),
        (("", "Paris", "", ""), "Paris, France", "france", "Europe/Paris"),
        (("", "Paris", "TX", "USA"), "Paris, Texas, United States", "texas", "America/Chicago"),
        (("", "Sóller", "", "España"), "Sóller, Spain", "mallorca", "Europe/Madrid"),
        (("", "Edinburgh", "", "Scotland"), "Edinburgh, United Kingdom", "scotland uk", "Europe/London"),
        (("", "Tbilisi", "", "Georgia"), "Tbilisi, Georgia", "asia", "Asia/Tbilisi"),
        (("", "Borgo Inventato", "", "ITA"), "Borgo Inventato, Italy", "italy", "Europe/Rome"),
        (("", "Springfield", "", "US"), "Springfield, United States", "springfield", ""),
        (("Gardasee", "", "", "it"), "Lake Garda, Italy", "garda gardasee", "Europe/Rome"),
        (("", "Lyon, France", "", ""), "Lyon, France", "lyon france europe", "Europe/Paris"),
        (("Forum, Rome, Italy", "", "", ""), "Rome, Italy", "forum rome lazio", "Europe/Rome"),
        (("", "Los Angeles, CA", "", ""), "Los Angeles, California, United States", "usa", "America/Los_Angeles"),
        (("Inventato, Ruritania", "", "", ""), "Inventato, Ruritania", "inventato ruritania", ""),
        (("", "Perth", "WA", ""), "Perth", "perth", ""),
        (("", "Paris", "", "Ruritania"), "Paris, Ruritania", "paris ruritania", ""),
    ],
)
def test_a_typed_place_gets_the_names_of_what_it_means(typed, label, names, zone):
    place = named(*typed)
    assert (place.label, place.timezone) == (label, zone)
    assert set(names.split()) <= set(dict(place.names))


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (("", "Paris", "Texas", ""), "france"),
        (("", "Paris", "", "Ruritania"), "france"),
        (("", "Springfield", "", "US"), "illinois"),
        (("Home", "", "", "US"), "washington"),
        (("", "Portland", "OR", "US"), "or"),
        (("", "Delhi", "", "IN"), "in"),
    ],
)
def test_nothing_is_guessed_and_a_code_is_no_word(typed, name):
    assert name not in dict(named(*typed).names)


def test_blank_parts_are_no_place():
    assert named(None, " ", "", "\0") is None


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.tuples(*[st.text(max_size=12) | st.sampled_from(['"', "%", "US", "Rome", "Bavaria", "#de", "-"])] * 4))
def test_any_text_gives_a_labelled_place_that_its_town_finds(typed):
    place = named(*typed)
    assert bool(place and place.label) == any(map(fold, typed))
    assert not fold(typed[1]) or fold(typed[1]) in dict(place.names)
