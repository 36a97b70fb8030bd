"""Positions get the names that people use, offline."""

import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from zoneinfo import ZoneInfo

import pytest

from photosearch.places import gazetteer
from photosearch.places.gazetteer import Area, Town, open_gazetteer, pack
from photosearch.places.lookup import locate, zone_at

MUNICH, TOKYO, NEW_YORK = (48.137, 11.575), (35.6586, 139.7454), (40.758, -73.9855)
VERSAILLES, YOSEMITE, LONDON = (48.8049, 2.1204), (37.87, -119.36), (51.5007, -0.1246)


@pytest.mark.parametrize(
    ("position", "label"),
    [
        ((48.8584, 2.2945), "Paris, France"),
        ((-33.852, 151.218), "Sydney, Australia"),
        ((-22.9519, -43.2105), "Rio de Janeiro, Brazil"),
        ((41.0086, 28.9802), "Istanbul, Turkey"),
        (TOKYO, "Tokyo, Japan"),
        (NEW_YORK, "New York City, United States"),
        ((40.67, -73.97), "New York City, United States"),
        (VERSAILLES, "Versailles, France"),
        ((35.45, 139.63), "Yokohama, Japan"),
        ((48.573, 7.815), "Kehl, Germany"),  # Strasbourg is across the river
        ((1.29, 103.85), "Singapore"),
    ],
)
def test_the_label_is_what_people_would_say(position, label):
    assert locate(*position).label == label


@pytest.mark.parametrize(
    ("position", "name", "shown"),
    [
        (MUNICH, "munchen", "Munich"),
        (MUNICH, "munich", "Munich"),
        (MUNICH, "bayern", "Bavaria"),
        (MUNICH, "deutschland", "Germany"),
        (MUNICH, "europe", "Europe"),
        (TOKYO, "东京", "Tokyo"),
        (TOKYO, "東京", "Tokyo"),
        (TOKYO, "日本", "Japan"),
        (NEW_YORK, "new york", "New York City"),
        (NEW_YORK, "nyc", "New York City"),
        (NEW_YORK, "usa", "United States"),
        ((40.67, -73.97), "brooklyn", "Brooklyn"),
        ((41.89, 12.49), "罗马", "Rome"),
        (LONDON, "uk", "United Kingdom"),
        (LONDON, "england", "England"),
        (VERSAILLES, "paris", "Paris"),
        (YOSEMITE, "california", "California"),
    ],
)
def test_a_place_is_found_under_its_other_names(position, name, shown):
    assert dict(locate(*position).names)[name] == shown


@pytest.mark.parametrize(
    ("position", "name"), [((42.3601, -71.0589), "bos"), ((53.48, -2.24), "man"), ((48.573, 7.815), "strasbourg")]
)
def test_airport_codes_and_cities_over_the_border_are_not_names(position, name):
    assert name not in dict(locate(*position).names)


@pytest.mark.parametrize("position", [(0, 0), (30, -40), (90, 0), (91, 0), (0, 181), (math.nan, 1), (1, math.inf)])
def test_no_fix_and_the_open_sea_are_no_place(position):
    assert locate(*position) is None
    assert zone_at(*position) is None


def test_the_date_line_is_no_edge():
    assert locate(-16.8, -179.99) == locate(-16.8, 179.99) is not None


@pytest.mark.parametrize(("position", "zone"), [(TOKYO, "Asia/Tokyo"), (YOSEMITE, "America/Los_Angeles")])
def test_a_position_has_a_time_zone(position, zone):
    assert ZoneInfo(zone_at(*position)).key == locate(*position).timezone == zone


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """A cache of one town, and the list of times that it was built."""
    builds = []
    data = pack([(1.0, 2.0, 3, Town("Oz", ["oz"], "1", "UTC", "OZ", ""))], {"OZ": [Area("Land", ["land"])]})
    monkeypatch.setenv("PHOTOSEARCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(gazetteer, "_build", lambda: builds.append(1) or data)
    return builds


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:20] + b"?" + data[21:]]
)
def test_the_cache_is_built_once_and_again_if_damaged(builds, tmp_path, damage):
    open_gazetteer()
    open_gazetteer()
    assert len(builds) == 1
    (path,) = tmp_path.glob("cache/*.bin")
    path.write_bytes(damage(path.read_bytes()))
    assert open_gazetteer().town(0).name == "Oz"
    assert len(builds) == 2


def test_those_who_need_the_cache_at_once_share_one_build(builds):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: open_gazetteer().town(0).name, range(4))) == {"Oz"}
    assert len(builds) == 1


def test_places_work_where_no_cache_can_be_written(builds, tmp_path):
    (tmp_path / "cache").touch()
    assert open_gazetteer().town(0).name == "Oz"


def test_importing_places_or_the_parser_loads_nothing_heavy():
    code = "import sys, photosearch.places.lookup, photosearch.query.parser; print({'numpy', 'babel'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"
