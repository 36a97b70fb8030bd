"""The place that somebody typed into a photo's metadata, in any language.

It is found by each part as typed, known or not, and by all the names of what those parts clearly mean.
"""

from collections.abc import Iterator, Sequence

from photosearch.places.atlas import Area, Atlas
from photosearch.places.borders import only_zone_of
from photosearch.places.gazetteer import Gazetteer, TownDetails
from photosearch.places.naming import Named, place_of, shown_region
from photosearch.places.spellings import code_name, spellings
from photosearch.records import Place
from photosearch.user_text import fold

_KEY_START = "typed:"  # the catalog tells typed places by this
_OUTWEIGHS = 4  # a name means the largest town that bears it, if that has so many times the people of the next
_LONGEST_CODE = 3
_LONGEST_PART = 200  # characters


def typed_place(gazetteer: Gazetteer, atlas: Atlas, *typed: str) -> Place | None:
    """`typed` is the spot, the city, the region and the country, of which any may be blank."""
    parts = [part[:_LONGEST_PART] if fold(part) else "" for part in typed]
    if not any(parts):
        return None
    spot, city, region, country = next(
        (each for each in _readings(*parts) if _resolved(gazetteer, atlas, *each[1:])[2]), parts
    )
    code, regions, town = _resolved(gazetteer, atlas, city, region, country)
    region_code = town.region if town else _only(regions)
    typed_country = "" if code else country
    code = code or region_code.partition(".")[0]

    areas = _around(atlas, town) if town else []
    areas += [area for part in (spot, "" if town else city, region) for area in _areas_named(atlas, part, code)]
    known_regions, known_country = gazetteer.areas(region_code), gazetteer.areas(code)
    meant = [*([town.named] if town else []), *(area.named for area in areas), *known_regions, *known_country]

    # As names, codes such as `OR` and `IN` would be taken for places in every sentence.
    is_region_code = _is_code(region)
    as_typed = [_as_typed(part, meant) for part in (city, spot, "" if is_region_code else region, typed_country)]
    own = [part for part in as_typed if part.name]
    shown = known_regions[0].name if known_regions else region
    coded = [Named(shown, {code_name(region): shown})] if is_region_code else []
    first = own or known_regions or coded
    label = [*first[:1], *shown_region(code, known_regions), *(known_country or as_typed[-1:])[:1]]
    zone = town.zone if town else only_zone_of(code)
    pieces = [_as_typed(each, meant) for part in parts[:2] for each in (part, *_pieces(part)) if not _is_code(each)]
    return place_of([part for part in label if part.name], [*meant, *own, *coded, *pieces], zone, _KEY_START)


def _readings(spot: str, city: str, region: str, country: str) -> Iterator[Sequence[str]]:
    """The ways to spread an address that was typed into one field, such as `Forum, Rome, Italy`, over all four."""
    if region or country or len(pieces := _pieces(city or spot)) < 2:
        return
    if len(pieces) > 2:
        yield (spot if city else ", ".join(pieces[:-3])), *pieces[-3:]
    first = spot if city else ", ".join(pieces[:-2])
    yield first, pieces[-2], "", pieces[-1]
    yield first, pieces[-2], pieces[-1], ""


def _pieces(text: str) -> list[str]:
    return [piece.strip() for piece in text.split(",") if fold(piece)]


def _is_code(text: str) -> bool:
    return len(text) <= _LONGEST_CODE and text.isascii() and (text.isupper() or len(text) == 2)


def _resolved(
    gazetteer: Gazetteer, atlas: Atlas, city: str, region: str, country: str
) -> tuple[str, set[str], TownDetails | None]:
    """The code of the country, those of the regions, and the town that these names mean."""
    code = _country_code(gazetteer, country)
    # What is typed as the country may be a part of one, as Scotland is.
    regions = _region_codes(gazetteer, atlas, region if code or not country else country, code)
    # Where neither is known, the town may well be one that the gazetteer lacks.
    is_known = code or regions or not (region or country)
    town = _town(gazetteer, city, code, regions) if is_known else None
    # Other countries have codes too. `Perth, WA` and `Milano, MI` are not in the United States.
    is_abroad = not (town or country) and _is_code(region) and _town(gazetteer, city, "", set())
    return code, set() if is_abroad else regions, town


def _country_code(gazetteer: Gazetteer, country: str) -> str:
    for name in _keys(country):
        if codes := [code for code in gazetteer.area_codes(name) if "." not in code]:
            return _only(set(codes))  # a continent's name leads to all its countries
    return ""


def _region_codes(gazetteer: Gazetteer, atlas: Atlas, region: str, country: str) -> set[str]:
    """Such as `DE.02`. Without a country, a name may fit regions in several."""
    codes = {code for name in _keys(region) for code in gazetteer.area_codes(name) if "." in code}
    codes |= {area.region_code for area in atlas.named(fold(region)) if area.region}
    return {code for code in codes if code.startswith(country)}


def _town(gazetteer: Gazetteer, city: str, country: str, regions: set[str]) -> TownDetails | None:
    """None if the name is unknown there, or could well mean another town."""
    for name in sorted(spellings(city), key=len, reverse=True):
        countries = {region.partition(".")[0] for region in regions} or {country}
        towns = [town for each in sorted(countries) for town in gazetteer.towns_named(name, each)]
        towns = [town for town in towns if town.region in regions or not regions]
        if towns:
            first, *others = sorted(towns, key=lambda town: town.population, reverse=True)
            return None if others and first.population < _OUTWEIGHS * others[0].population else first
    return None


def _around(atlas: Atlas, town: TownDetails) -> list[Area]:
    """A town lies on its island and in its province, but only some of it at a sight or by a lake."""
    areas = [area for area in atlas.at(town.lat, town.lon) if not area.is_landmark]
    return [area for area in areas if area.kind != "state" or area.region_code == town.region]


def _areas_named(atlas: Atlas, name: str, country: str) -> list[Area]:
    """The one island, lake, park, sight or state of this name, if there is just one."""
    areas = [area for area in atlas.named(fold(name)) if area.kind != "state" or area.country == country]
    return areas if len({area.named.name for area in areas}) == 1 else []


def _as_typed(text: str, meant: Sequence[Named]) -> Named:
    """It is shown under the name of what it means, if that is known."""
    names = spellings(text)
    shown = next((part.names[name] for part in meant for name in sorted(names) if name in part.names), text)
    return Named(shown, dict.fromkeys(names, shown))


def _keys(text: str) -> list[str]:
    """What to look a country or a region up by: `US` is a code before it is a name."""
    return [code_name(text), *sorted(spellings(text))] if text else []


def _only(codes: set[str]) -> str:
    return next(iter(codes)) if len(codes) == 1 else ""
