"""Names the place at a latitude and longitude, offline."""

import json
from functools import cache
from operator import attrgetter

from photosearch.places.gazetteer import CITY, Town, open_gazetteer
from photosearch.records import Place
from photosearch.user_text import fold

_SEARCH_KM = (2, 8, 45, 150)  # the search widens until it finds a town, so that a dense area costs few rows
_OUTSKIRTS_KM = 45  # where there is a town this near, no farther one counts, however large
_km, _radii, _population = map(attrgetter, ("km", "radii", "population"))
_gazetteer = cache(open_gazetteer)


def locate(lat: float, lon: float) -> Place | None:
    """None far from any town, and at 0, 0, which is what a camera with no GPS fix writes."""
    if not (near := _towns_near(lat, lon)):
        return None
    gazetteer, chosen = _gazetteer(), _towns_to_name(near)
    towns, main = [gazetteer.details(town) for town in dict.fromkeys(chosen)], chosen[0]
    region, country = gazetteer.areas(f"{main.country}.{main.region}"), gazetteer.areas(main.country)
    # Where a town and its region or country share a name, the town's spelling is the one shown.
    names = {name: one["name"] for one in reversed(towns + region + country) for name in json.loads(one["names"])}
    label = ", ".join(dict.fromkeys((towns[0]["name"], country[0]["name"])))
    return Place("-".join(town["id"] for town in towns), label, _zone(near), tuple(sorted(names.items())))


def zone_at(lat: float, lon: float) -> str | None:
    """The IANA time zone of the nearest town."""
    near = _towns_near(lat, lon)
    return _zone(near) if near else None


def _zone(near: list[Town]) -> str:
    return _gazetteer().details(min(near, key=_km))["timezone"]


def _towns_near(lat: float, lon: float) -> list[Town]:
    """The nearest towns, and those that cover this position."""
    if abs(lat) <= 90 and abs(lon) <= 180 and max(abs(lat), abs(lon)) >= 1e-4:
        for km in _SEARCH_KM:
            towns = _gazetteer().near(lat, lon, km)
            if any(town.km <= km for town in towns):
                return [town for town in towns if town.km <= max(km, _OUTSKIRTS_KM)]
    return []


def _towns_to_name(near: list[Town]) -> list[Town]:
    """First the town that people would name, then the others under which a search should find this position."""
    nearest = min(near, key=_km)
    near = [town for town in near if town.country == nearest.country]
    inside = [town for town in near if town.radii <= 1 and town.region in (nearest.region, "")]
    # The nearest centre is often that of a district or suburb: the Eiffel Tower is in Paris, not in Vanves.
    main = max([nearest, *inside], key=_population)
    boroughs = [town for town in inside if town != main and town.population >= CITY / 2 and town.radii <= 0.55]
    cities = [town for town in near if town.population >= max(CITY, 4 * main.population) and town.radii <= 2]
    return [main, nearest, *sorted(boroughs, key=_radii)[:1], *sorted(cities, key=_population, reverse=True)[:1]]


def named(spot: str | None, city: str | None, region: str | None, country: str | None) -> Place | None:
    """The place that someone typed, from the most exact part to the widest. None if all are blank."""
    parts = [" ".join(part.split()) for part in (spot, city, region, country) if part and fold(part)]
    if not parts:
        return None
    names = {fold(part): part for part in parts}
    return Place("typed:" + "|".join(names), ", ".join(names.values()), "", tuple(sorted(names.items())))
