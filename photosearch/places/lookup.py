"""Names the place at a latitude and longitude, or the one that somebody typed. All of it is offline."""

from functools import cache, lru_cache
from operator import attrgetter

from photosearch.places.atlas import Atlas
from photosearch.places.borders import Territory, territory_at
from photosearch.places.gazetteer import CITY, Town, open_gazetteer
from photosearch.places.naming import place_of, shown_region
from photosearch.places.typed import typed_place
from photosearch.records import Place

_SEARCH_KM = (2, 8, 45, 150)  # the search widens until it finds a town, so that a dense area costs few rows
_OUTSKIRTS_KM = 45  # where there is a town this near, no farther one counts, however large
_COUNTRYSIDE = 2  # so many radii away from every town, a park or a lake says more than a town does
_km, _radii, _population = map(attrgetter, ("km", "radii", "population"))
_gazetteer, _atlas = cache(open_gazetteer), cache(Atlas)


def locate(lat: float, lon: float) -> Place | None:
    """None far out at sea, and at 0, 0, which is what a camera with no GPS fix writes."""
    if not (territory := _territory(lat, lon)):
        return None
    exact = next((state.region for state in territory.states if state.is_exact), "")
    near = _towns_near(lat, lon, territory.country, exact)
    region = exact or _region(territory, near)
    states = [state for state in territory.states if state.region in (region, "")]
    areas = [area for area in _atlas().at(lat, lon) if area.kind != "state"]
    is_in_the_country = all(town.radii > _COUNTRYSIDE for town in near)
    landmark = next((area.row for area in areas if area.is_landmark and is_in_the_country), None)
    towns = tuple(dict.fromkeys(town.row for town in _towns_to_name(near))) if near else ()
    rows = tuple(area.row for area in (*areas, *states[:1]))
    return _place(landmark, towns, rows, territory.country, region, _zone(territory, near))


@lru_cache(maxsize=4096)
def named(spot: str | None, city: str | None, region: str | None, country: str | None) -> Place | None:
    """The place that someone typed, from the most exact part to the widest. None if all are blank."""
    return typed_place(
        _gazetteer(), _atlas(), *(" ".join((part or "").split()) for part in (spot, city, region, country))
    )


def _territory(lat: float, lon: float) -> Territory | None:
    if not (abs(lat) <= 90 and abs(lon) <= 180 and max(abs(lat), abs(lon)) >= 1e-4):
        return None
    if territory := territory_at(_atlas(), lat, lon):
        return territory
    # Beyond a country's waters, a boat belongs to the nearest town.
    nearest = min(_towns_near(lat, lon), key=_km, default=None)
    return nearest and Territory(nearest.country, [_gazetteer().details(nearest.row).zone], [])


def _zone(territory: Territory, near: list[Town]) -> str:
    if len(territory.zones) > 1 and near:
        zone = _gazetteer().details(min(near, key=_km).row).zone
        return zone if zone in territory.zones else territory.zones[0]
    return territory.zones[0]


def _region(territory: Territory, near: list[Town]) -> str:
    """By the outlines of states. They are rough, so the nearest town decides within it and close to a border."""
    outlined, nearest = [state.region for state in territory.states], min(near, key=_km, default=None)
    if nearest and (nearest.radii <= 1 or nearest.region in outlined or not any(outlined[:1])):
        return nearest.region
    return outlined[0] if outlined else ""


def _towns_near(lat: float, lon: float, country: str = "", region: str = "") -> list[Town]:
    """The nearest towns, and those that cover this position; only those of this country and region, if given."""
    for km in _SEARCH_KM:
        towns = [
            town
            for town in _gazetteer().near(lat, lon, km)
            if country in ("", town.country) and region in ("", town.region)
        ]
        if any(town.km <= km for town in towns):
            return [town for town in towns if town.km <= max(km, _OUTSKIRTS_KM)]
    return []


def _towns_to_name(near: list[Town]) -> list[Town]:
    """First the town that people would name, then the others under which a search should find this position."""
    nearest = min(near, key=_km)
    inside = [town for town in near if town.radii <= 1 and town.region in (nearest.region, "")]
    # The nearest centre is often that of a district or suburb: the Eiffel Tower is in Paris, not in Vanves.
    main = max([nearest, *inside], key=_population)
    boroughs = [town for town in inside if town != main and town.population >= CITY / 2 and town.radii <= 0.55]
    cities = [town for town in near if town.population >= max(CITY, 4 * main.population) and town.radii <= 2]
    return [main, nearest, *sorted(boroughs, key=_radii)[:1], *sorted(cities, key=_population, reverse=True)[:1]]


@lru_cache(maxsize=1024)
def _place(
    landmark: int | None, town_rows: tuple[int, ...], area_rows: tuple[int, ...], code: str, region: str, zone: str
) -> Place:
    """Photos come in runs from one place, and its hundreds of names take longer to gather than it takes to find."""
    gazetteer, atlas = _gazetteer(), _atlas()
    towns = [gazetteer.details(row).named for row in town_rows]
    areas = [atlas.area(row) for row in area_rows]
    features = [area.named for area in areas if area.kind != "state"]
    regions = gazetteer.areas(f"{code}.{region}") + [area.named for area in areas if area.kind == "state"]
    country = gazetteer.areas(code)
    first = [atlas.area(landmark).named] if landmark else towns or regions
    label = [*first[:1], *shown_region(code, regions), *country[:1]]
    return place_of(label, [*features, *towns, *regions, *country], zone)
