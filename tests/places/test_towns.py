"""Positions get the names that people use, offline."""

import json
import math
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from zoneinfo import ZoneInfo

import pytest

from photosearch.media.describe import zone_of
from photosearch.places import gazetteer
from photosearch.places.gazetteer import open_gazetteer
from photosearch.places.lookup import locate
from photosearch.settings import cache_dir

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
        (NEW_YORK, "New York City, New York, United States"),
        ((40.67, -73.97), "New York City, New York, United States"),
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
    assert zone_of(locate(*position)) is None


def test_the_date_line_is_no_edge():
    assert locate(-16.8, -179.99).label == locate(-16.8, 179.99).label


@pytest.mark.parametrize(("position", "zone"), [(TOKYO, "Asia/Tokyo"), (YOSEMITE, "America/Los_Angeles")])
def test_a_position_has_a_time_zone(position, zone):
    assert ZoneInfo(locate(*position).timezone).key == locate(*position).timezone == zone


def test_many_threads_get_the_same_answers():
    positions = [(48.7 + n / 1000, 2.2 + n / 700) for n in range(300)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda position: locate(*position), positions)) == [locate(*one) for one in positions]


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """A cache of one town, and a list that grows by one with each build."""
    builds = []
    row = json.dumps(["town", 1.0, 2.0, 3, "OZ", "", "UTC", "Emerald City", "[]"]).encode()
    monkeypatch.setenv("PHOTOSEARCH_CACHE", str(tmp_path / "cache #1 50%"))
    monkeypatch.setattr(gazetteer, "_read_geonames", lambda: builds.append(1) or row)
    return builds


def the_town(opened=None):
    opened = opened or open_gazetteer()
    return opened.details(opened.near(1, 2, 5)[0].row).named.name


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"Emerald", b"Emerold")]
)
def test_the_cache_is_built_once_and_again_if_damaged(builds, damage):
    assert (the_town(), the_town(), len(builds)) == ("Emerald City", "Emerald City", 1)
    (path,) = cache_dir().glob("*.db")
    path.write_bytes(damage(path.read_bytes()))
    assert (the_town(), len(builds)) == ("Emerald City", 2)


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted")
def test_the_cache_may_be_deleted_while_it_is_open(builds):
    opened = open_gazetteer()
    shutil.rmtree(cache_dir())
    assert the_town(opened) == the_town() == "Emerald City"


def test_the_cache_of_an_older_version_is_removed(builds):
    cache_dir().mkdir()
    (cache_dir() / "places-1-3.0.2.bin").touch()
    open_gazetteer()
    assert not list(cache_dir().glob("*.bin"))


def test_those_who_need_the_cache_at_once_share_one_build(builds):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(the_town, [None] * 4)) == {"Emerald City"}
    assert len(builds) == 1


def test_places_work_where_no_cache_can_be_written(builds):
    cache_dir().touch()
    assert the_town() == "Emerald City"


def test_places_work_when_the_disk_fills_during_the_build(builds, monkeypatch):
    def connect(path, real=sqlite3.connect, **options):
        db = real(path, **options)
        if path != ":memory:":
            db.execute("pragma max_page_count = 3")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect)
        assert the_town() == "Emerald City"
    assert not list(cache_dir().glob("*.checksum"))
    assert the_town() == "Emerald City"


def test_importing_places_or_the_parser_loads_nothing_heavy():
    heavy = {"numpy", "babel", "shapely", "tzfpy"}
    code = f"import sys, photosearch.places.lookup, photosearch.query.parser; print({heavy} & {{*sys.modules}})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"
