"""Searches find photos by their areas, show the name that was typed, and leave everyday words alone."""

from datetime import date
from pathlib import Path

import pytest
from made_up_catalog import Catalog
from samples import photo

from photosearch.places.lookup import locate, named
from photosearch.query.lexicon import Lexicon
from photosearch.query.parsed import Role
from photosearch.query.parser import parse

POSITIONS = {
    "mallorca": (39.85, 3.13), "maui": (20.76, -155.99), "tahoe": (38.96, -119.94), "yosemite": (37.745, -119.59),
    "glacier": (48.70, -113.72), "tower": (48.8584, 2.2945), "bear": (34.245, -116.94), "jeju": (33.25, 126.56),
    "garda": (45.88, 10.84),
}  # fmt: skip
# Olympic, White Sands, Joshua Tree and Komodo National Parks, and Lake Louise.
NAMESAKES = [(47.8, -123.6), (32.78, -106.2), (33.87, -115.9), (-8.55, 119.47), (51.413, -116.23)]
TYPED = [("Living room", "Borgo Inventato", None, "IT"), (None, "Portland", "OR", "US"), ("Garden", None, None, None)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    made = Catalog(tmp_path_factory.mktemp("catalog"))
    for place in [*(locate(*at) for at in [*POSITIONS.values(), *NAMESAKES]), *(named(*typed) for typed in TYPED)]:
        made.add(place=place)
    yield lambda text: parse(text, Lexicon(made.db, Path.cwd()), today=date(2027, 1, 2), cwd=Path.cwd())
    made.db.close()


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ("mallorca", "Mallorca"),
        ("gardasee", "Gardasee"),
        ("sunset on maui", "sunset · Maui"),
        ("tahoe", "Lake Tahoe"),
        ("skiing at lake tahoe", "skiing · Lake Tahoe"),
        ("goats in glacier national park", "goats · Glacier National Park"),
        ("kids at the eiffel tower", "kids · Eiffel Tower"),
        ("cake in borgo inventato", "cake · Borgo Inventato"),
        ("camping in joshua tree", "camping · Joshua Tree National Park"),
        ("place:glacier", "Glacier National Park"),
        ('place:"living room"', "Living room"),
        ("place:ES", "Spain"),
        ("place:ita", "Italy"),
        ('place:"Portland, OR"', "Portland · Oregon"),
        ('place:"Stateline, Nevada, United States"', "Stateline · Nevada · United States"),
    ],
)
def test_the_name_shown_is_the_one_typed(read, text, understood):
    assert " · ".join(read(text).understood) == understood


@pytest.mark.parametrize(
    "text",
    ["glacier", "big bear", "cat in the living room", "dog in the garden", "es", "eiffel tower at night",
     "olympic stadium", "louise swimming", "white sands beach", "joshua tree at night", "hawaiian shirt",
     "komodo dragon"],
)  # fmt: skip
def test_everyday_words_stay_words(read, text):
    assert read(text).understood == (text,)


def test_a_sight_finds_both_the_photos_of_it_and_those_taken_there(read):
    query = read("eiffel tower")
    assert (query.understood, dict(query.others)[Role.HINT].understood) == (("eiffel tower",), ("Eiffel Tower",))


def test_indexed_photos_are_found_by_area_and_on_their_side_of_a_border(library, pictures):
    positions = POSITIONS | {"canada": (42.3149, -83.0364), "michigan": (42.9990, -82.4280)}
    for seed, position in enumerate(positions.values()):
        photo(pictures / f"{seed}.jpg", seed=seed, gps=position)
    library.index(pictures)
    for name in ("mallorca", "maui", "tahoe", "yosemite", "jeju", "canada", "michigan"):
        assert [hit.path.stem for hit in library.search(name)] == [str(list(positions).index(name))]
