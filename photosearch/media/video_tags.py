"""What a video's container says: the tags that FFmpeg reads, and the makers' own boxes, which it passes over."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from typing import BinaryIO

from PIL.ExifTags import IFD

from photosearch.media import devices, fields
from photosearch.media.embedded import directory, read_tags, read_xmp, tiff_tags
from photosearch.media.keywords import read_keywords
from photosearch.media.video_stream import VideoStream
from photosearch.records import Metadata

_ISO_6709 = re.compile(r"([-+]\d+(?:\.\d*)?)([-+]\d+(?:\.\d*)?)")
# Behind its label and a count, AVCHD has records of a tag and four bytes: zone, year and month; day and time.
_AVCHD_TIME = re.compile(rb"MDPM.(?:.{5})*?\x18.(...)\x19(....)", re.DOTALL)
_TECHNICAL_TAGS = ("handler_name", "encoder", "firmware", "software", "original_format", "compatible_brands")
_MAKERS_BOXES = (b"CNTH", b"PANA", b"NCDT", b"MVTG", b"TAGS", b"PENT", b"OLYM")  # with EXIF, or strings as in EXIF
_MOST_BOXES, _MOST_BYTES = 64, 200_000


def read_video_tags(video: VideoStream, demuxer: str) -> Metadata:
    raw_tags = {**video.stream.metadata, **video.container.metadata}
    tags = {key.lower().removeprefix("com.apple.quicktime."): value for key, value in raw_tags.items()}
    boxes = _makers_boxes(video.file) if "mov" in demuxer or "mp4" in demuxer else {}
    dated = tags.get("date", "")
    clock = fields.time(tags.get("creationdate")) or (fields.time(dated) if len(dated) > len("2019") else None)
    instant = fields.time(tags.get("creation_time"))
    make = tags.get("make") or tags.get("com.android.manufacturer")
    camera = fields.camera(make, tags.get("model") or tags.get("com.android.model"))
    maker = None if make else _maker(video, tags, boxes)
    if demuxer == "mpegts":
        clock = _camcorder_clock(video)
    elif instant and demuxer == "avi":  # in AVI, cameras write local time and not UTC
        clock, instant = clock or fields.wall(instant), None
    elif (instant and (zone := fields.offset(tags.get("com.samsung.android.utc_offset")))) or (
        instant and maker == "GoPro" and (zone := _gopro_zone(instant, tags, boxes.get(b"GPMF", b"")))
    ):
        clock = clock or instant.astimezone(zone)
    own = Metadata(
        clock=clock,
        instant=instant if instant and instant.tzinfo else None,
        camera=camera if make else None,
        lens=fields.lens(tags.get("camera.lens_model")),
        typed_place=fields.typed_place(tags.get("location.name")),
        caption=fields.caption(tags.get("description"), tags.get("title")),
        title=fields.title(tags.get("title")),
        keywords=read_keywords(re.split("[,;]", tags.get("keywords", "")), camera),
        content_id=fields.text(tags.get("content.identifier")),
    )
    place = _ISO_6709.match(tags.get("location.iso6709") or tags.get("location") or "")
    position = fields.position(float(place[1]), float(place[2])) if place else Metadata()
    model = re.search(rb"MINFc.{3}([ -~]+)", boxes.get(b"GPMF", b""), re.DOTALL)
    guessed = Metadata(camera=fields.camera(maker, model[1].decode() if model else camera))
    found = fields.merge(own, position, read_xmp(tags.get("xmp"))[0], *map(_from_box, boxes.items()), guessed)
    # A camera's clock beside the same time labelled UTC says nothing about its zone.
    is_mislabelled = found.clock and not own.clock and fields.offset_between(found.clock, found.instant) == UTC
    return replace(found, instant=None) if is_mislabelled else found


def _maker(video: VideoStream, tags: dict[str, str], boxes: dict[bytes, bytes]) -> str | None:
    """For the many cameras that leave out the tag for it. A comment is the user's, unless it starts in capitals."""
    if b"GPMF" in boxes:
        return "GoPro"
    sources = (tags, *(stream.metadata for stream in video.container.streams))
    texts = [source.get(key, "") for source in sources for key in _TECHNICAL_TAGS]
    texts += re.findall(r"^[A-Z]{3,}\b", tags.get("comment", ""))
    texts += [boxes.get(name, b"")[:200].decode("latin-1") for name in (b"\xa9fmt", b"\xa9inf", *_MAKERS_BOXES)]
    return devices.maker_in(" ".join([tags.get("model", ""), *texts]))


def _gopro_zone(stamp: datetime, tags: dict[str, str], settings: bytes) -> timezone | None:
    """Newer models write true UTC. They state their zone in minutes, and their timecode is the time of day."""
    with suppress(ValueError):
        if match := re.search(rb"TZONs\x02\x00\x01(..)", settings, re.DOTALL):
            return timezone(timedelta(minutes=int.from_bytes(match[1], signed=True)))
        time_of_day = datetime.strptime(tags.get("timecode", "")[:8], "%H:%M:%S").time()
        if re.match(r"H2[2-9]", tags.get("firmware", "")):
            clock = datetime.combine(stamp.date(), time_of_day)
            days = round((clock - fields.wall(stamp) - timedelta(hours=1, minutes=30)) / timedelta(days=1))
            return fields.offset_between(clock - timedelta(days=days), stamp)
    return None


def _from_box(box: tuple[bytes, bytes]) -> Metadata:
    """Still cameras keep their clock time in a box of their own: as EXIF, in EXIF's spelling, or as Sony's XML."""
    name, data = box
    if name == b"meta":
        created = re.search(rb'<CreationDate value="([ -~]+?)"', data)
        device = re.search(rb'<Device manufacturer="([ -~]+?)" modelName="([ -~]+?)"', data)
        camera = fields.camera(device[1].decode(), device[2].decode()) if device else None
        return Metadata(clock=fields.time(created and created[1].decode()), camera=camera)
    if name not in _MAKERS_BOXES:
        return Metadata()
    main = tiff_tags(data.partition(b"Exif\0\0")[2])
    exif = read_tags(main, directory(main, IFD.Exif), directory(main, IFD.GPSInfo))
    written = re.search(rb"\d{4}:\d\d:\d\d \d\d:\d\d:\d\d", data)
    clock = exif.clock or fields.time(written and written[0].decode())
    return Metadata(clock=clock, lat=exif.lat, lon=exif.lon, camera=exif.camera, lens=exif.lens)


def _makers_boxes(file: BinaryIO) -> dict[bytes, bytes]:
    """The start of each box in `moov/udta`, and of the file's own `meta`. FFmpeg's place in the file is kept."""
    resume, found = file.tell(), {}
    top = _boxes(file, 0, file.seek(0, 2))
    user_data = _boxes(file, *_boxes(file, *top.get(b"moov", (0, 0))).get(b"udta", (0, 0)))
    for name, (start, end) in (user_data | {b"meta": top.get(b"meta", (0, 0))}).items():
        file.seek(start)
        found[name] = file.read(min(end - start, _MOST_BYTES))
    file.seek(resume)
    return found


def _boxes(file: BinaryIO, start: int, end: int) -> dict[bytes, tuple[int, int]]:
    """Where the body of each box starts and ends. Unlike `media.boxes`, it reads only their headers."""
    found: dict[bytes, tuple[int, int]] = {}
    for _ in range(_MOST_BOXES):
        if start + 8 > end:
            break
        file.seek(start)
        head = file.read(16)
        size, header = int.from_bytes(head[:4]), 8
        if size == 1:
            size, header = int.from_bytes(head[8:]), 16
        if size < header:
            break
        found.setdefault(head[4:8], (start + header, min(start + size, end)))
        start += size
    return {name: (start, max(start, end)) for name, (start, end) in found.items()}


def _camcorder_clock(video: VideoStream) -> datetime | None:
    """An MTS file has no tags; its time is in decimal digits inside the first frame's header."""
    header = bytes(next(video.packets(0), b""))[:4096].replace(b"\0\0\3", b"\0\0")  # without H.264's escapes
    match = _AVCHD_TIME.search(header)
    return fields.time(f"{match[1].hex()}{match[2][:1].hex()} {match[2][1:].hex()}") if match else None
