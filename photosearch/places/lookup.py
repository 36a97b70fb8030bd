"""Names the place at a latitude and longitude, offline."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from photosearch.records import Place

if TYPE_CHECKING:
    from photosearch.places.gazetteer import Gazetteer, Nearby

_SETTLED_KM = 45.0  # past the outskirts of the largest city
_FARTHEST_KM = 150.0
_LARGE = 100_000


def locate(lat: float, lon: float) -> Place | None:
    """None for 0, 0, which is what a camera with no fix writes, and far from any town."""
    near = _around(lat, lon)
    if near is None:
        return None
    towns = [_gazetteer().town(row) for row in dict.fromkeys(_rows(near))]
    areas = _gazetteer().areas(towns[0])
    # Where a city and its region or country share a name, the city's spelling is the one shown.
    names = {name: one.name for one in (*reversed(areas), *reversed(towns)) for name in one.names}
    label = ", ".join(dict.fromkeys((towns[0].name, _gazetteer().country(towns[0]).name)))
    return Place("-".join(town.id for town in towns), label, _zone(near), tuple(sorted(names.items())))


def zone_at(lat: float, lon: float) -> str | None:
    """The IANA time zone of the nearest town."""
    near = _around(lat, lon)
    return None if near is None else _zone(near)


@cache
def _gazetteer() -> Gazetteer:
    from photosearch.places.gazetteer import open_gazetteer

    return open_gazetteer()


def _around(lat: float, lon: float) -> Nearby | None:
    if not (abs(lat) <= 90 and abs(lon) <= 180) or (abs(lat) < 1e-4 and abs(lon) < 1e-4):
        return None
    return _gazetteer().within(lat, lon, _SETTLED_KM) or _gazetteer().within(lat, lon, _FARTHEST_KM)


def _zone(near: Nearby) -> str:
    return _gazetteer().town(int(near.rows[near.km.argmin()])).timezone


def _rows(near: Nearby) -> list[int]:
    """The town that people would name, then the others that a search should find this spot under."""
    nearest = near.km.argmin()
    size = near.population
    # Distance as a share of the town's own radius, about 3 km for 10,000 people and 12 km for two million.
    reach = near.km / (0.33 * (size + 1.0) ** 0.25)
    same_country = near.country == near.country[nearest]
    within = same_country & ((near.region == near.region[nearest]) | (near.region == 0)) & (reach <= 1)
    # The nearest centre is often that of a district or suburb: the Eiffel Tower is not `in Vanves`.
    named = (size * within).argmax() if (size * within).max() > size[nearest] else nearest
    chosen = [named, nearest]
    boroughs = within & (size >= _LARGE / 2) & (reach <= 0.55)
    boroughs[named] = False
    if boroughs.any():
        chosen.append((reach + ~boroughs).argmin())
    cities = same_country & (size >= max(_LARGE, 4 * size[named])) & (reach <= 2)
    if cities.any():
        chosen.append((size * cities).argmax())
    return [int(near.rows[index]) for index in chosen]
