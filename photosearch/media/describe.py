"""Joins what a file, its sidecars and its names say, which may disagree, into what is shown of the picture."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from photosearch.media import fields
from photosearch.media.capture_time import Evidence, choose_time
from photosearch.media.screenshots import is_screenshot_name
from photosearch.records import Description, Metadata, Place

_FAVOURITE_STARS = 4
_PRECISIONS = ("second", "day", "month", "year")


def describe(
    own: Metadata,
    sidecar: Metadata,
    name: str,
    directory: str,
    mtime_ns: int,
    duration: float | None,
    place_of: Callable[[Metadata], Place | None],
) -> Description:
    """`place_of` is called only to find the time zone for a time that is known in UTC."""
    both = fields.merge(sidecar, own)
    taken = choose_time(Evidence(own, sidecar, name, directory, mtime_ns, duration, lambda: zone_of(place_of(both))))
    return Description(
        taken=taken,
        lat=both.lat,
        lon=both.lon,
        typed_place=both.typed_place,
        camera=own.camera or sidecar.camera,
        lens=both.lens,
        rating=both.rating,
        caption=both.caption,
        title=both.title,
        notes=both.notes,
        keywords=both.keywords,
        people=both.people,
        regions=both.regions,
        albums=both.albums,
        favourite=both.favourite or (both.rating or 0) >= _FAVOURITE_STARS,
        screenshot=both.screenshot or is_screenshot_name(name),
    )


def zone_of(place: Place | None) -> tzinfo | None:
    with suppress(ZoneInfoNotFoundError):
        return ZoneInfo(place.timezone) if place and place.timezone else None
    return None


def merged(descriptions: Sequence[Description]) -> Description:
    """For the files of one photo: the description with the most trusted date, with its gaps filled from the others."""
    if len(descriptions) == 1:
        return descriptions[0]
    ranked = sorted(
        descriptions,
        key=lambda about: (
            about.taken.rank,
            _PRECISIONS.index(about.taken.precision),
            about.taken.zone_source == "computer",
        ),
    )
    known: dict[str, Any] = {
        name: next((value for about in ranked if (value := getattr(about, name)) is not None), None)
        for name in ("lat", "lon", "typed_place", "camera", "lens", "rating", "caption", "title")
    }
    for name in (*fields.LISTS, "notes"):
        known[name] = tuple(dict.fromkeys(each for about in ranked for each in getattr(about, name)))
    known |= {flag: any(getattr(about, flag) for about in ranked) for flag in ("favourite", "screenshot")}
    known["regions"] = tuple(dict.fromkeys(each for about in descriptions for each in about.regions))
    return replace(ranked[0], **known)
