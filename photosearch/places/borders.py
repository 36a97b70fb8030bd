"""The country, state and time zone that a position lies in.

The outlines of time zones follow national borders to about 100 m, far closer than those of states do. So the zone
decides the country, and the state is the nearest one of that country.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

from photosearch.places.atlas import Area, Atlas

_ALSO_IN = {"Asia/Bangkok": "VN", "Europe/Belgrade": "XK"}  # these cover north Vietnam and Kosovo too
_ANTARCTIC = -60  # the latitude at which it starts
_BLUR = 0.02  # degrees by which the outline of a state may be off
_OFFSHORE = 0.5  # degrees; a boat, or an islet that the atlas lacks, belongs to a state that is this near


class Territory(NamedTuple):
    country: str  # its ISO code
    zones: list[str]  # two where people keep different times, as in Xinjiang
    states: list[Area]  # the nearest first; more than one where the position may be on either side of their border


def territory_at(atlas: Atlas, lat: float, lon: float) -> Territory | None:
    """None on the high seas."""
    import tzfpy

    country_of = _countries_by_zone()
    if lat < _ANTARCTIC:  # its stations keep the time of the countries that supply them
        return Territory("AQ", tzfpy.get_tzs(lon, lat) or ["UTC"], [])
    if not (zones := [zone for zone in tzfpy.get_tzs(lon, lat) if zone in country_of]):
        return None
    countries = [country_of[zone] for zone in zones] + [_ALSO_IN[zone] for zone in zones if zone in _ALSO_IN]
    for degrees in (_BLUR, _OFFSHORE):
        if states := [state for state in atlas.states_near(lat, lon, degrees) if state.country in countries]:
            first, *others = states
            is_sure = first.is_exact or degrees == _OFFSHORE
            others = [] if is_sure else [state for state in others if state.country == first.country]
            return Territory(first.country, zones, [first, *others])
    return Territory(countries[0], zones, [])


def only_zone_of(country: str) -> str:
    """Empty if it has several."""
    zones = [zone for zone, its_country in _countries_by_zone().items() if its_country == country]
    return zones[0] if len(zones) == 1 else ""


@cache
def _countries_by_zone() -> dict[str, str]:
    lines = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8").splitlines()
    return {fields[2]: fields[0] for fields in (line.split("\t") for line in lines if not line.startswith("#"))}
