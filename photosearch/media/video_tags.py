"""What a video says of itself."""

from __future__ import annotations

import re
from datetime import datetime

from photosearch.media import fields
from photosearch.media.embedded import read_xmp
from photosearch.media.reel import Reel
from photosearch.records import Metadata

_ISO_6709 = re.compile(r"([-+]\d+(?:\.\d*)?)([-+]\d+(?:\.\d*)?)")
# Behind its label and a count, AVCHD has records of a tag and four bytes: zone, year and month; day and time.
_AVCHD_TIME = re.compile(rb"MDPM.(?:.{5})*?\x18.(...)\x19(....)", re.DOTALL)


def read_video_tags(reel: Reel, demuxer: str) -> Metadata:
    raw_tags = {**reel.stream.metadata, **reel.container.metadata}
    tags = {key.lower().removeprefix("com.apple.quicktime."): value for key, value in raw_tags.items()}
    dated = tags.get("date", "")
    clock = fields.time(tags.get("creationdate")) or (fields.time(dated) if len(dated) > len("2019") else None)
    instant = fields.time(tags.get("creation_time"))
    if demuxer == "mpegts":
        clock = _camcorder_clock(reel)
    elif instant and demuxer == "avi":  # cameras write their own clock there
        clock, instant = clock or fields.wall(instant), None
    elif instant and (zone := fields.offset(tags.get("com.samsung.android.utc_offset"))):
        clock = clock or instant.astimezone(zone)
    own = Metadata(
        clock=clock,
        instant=instant if instant and instant.tzinfo else None,
        camera=fields.camera(
            tags.get("make") or tags.get("com.android.manufacturer"), tags.get("model") or tags.get("com.android.model")
        ),
        lens=fields.lens(tags.get("camera.lens_model")),
        caption=fields.caption(tags.get("description"), tags.get("title")),
        keywords=fields.keywords(re.split("[,;]", tags.get("keywords", ""))),
        content_id=fields.text(tags.get("content.identifier")),
    )
    place = _ISO_6709.match(tags.get("location.iso6709") or tags.get("location") or "")
    position = fields.position(float(place[1]), float(place[2])) if place else Metadata()
    return fields.merge(own, position, read_xmp(tags.get("xmp"))[0])


def _camcorder_clock(reel: Reel) -> datetime | None:
    """An MTS file has no tags; its time is in decimal digits inside the first frame's header."""
    header = bytes(next(reel.packets(0), b""))[:4096].replace(b"\0\0\3", b"\0\0")  # without H.264's escapes
    match = _AVCHD_TIME.search(header)
    return fields.time(f"{match[1].hex()}{match[2][:1].hex()} {match[2][1:].hex()}") if match else None
