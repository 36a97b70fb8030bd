"""The metadata inside a still: EXIF, XMP and IPTC. A broken part is passed over, and the rest is kept."""

import re
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, timedelta
from io import BytesIO
from typing import Any

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from photosearch.errors import MediaError
from photosearch.media import devices, fields
from photosearch.media.keywords import read_keywords
from photosearch.media.xmp import Packet
from photosearch.records import Metadata

Tags = Mapping[int, Any]

_APPLE_NOTE = b"Apple iOS\0"
_APPLE_CONTENT_ID = 0x11
_SCANNED = (b"\1", b"\2", 1, 2)  # values of FileSource: film, and a print
_SCREENSHOT_TOOL = re.compile(r"screenshot|greenshot|spectacle|flameshot|snipping|sharex|snagit", re.IGNORECASE)


def read_embedded(image: Image.Image) -> Metadata:
    """The metadata inside a picture that Pillow has opened."""
    exif = exif_of(image)
    xmp = image.info.get("xmp") or tag_value(exif, Base.XMLPacket)
    stated = read_tags(exif, directory(exif, IFD.Exif), directory(exif, IFD.GPSInfo), xmp, _iptc(image))
    texts = {re.sub(r"^exif:|\W", "", str(key).lower()): value for key, value in image.info.items()}
    png_text = Metadata(
        created=fields.time(texts.get("createdate") or texts.get("datetimedigitized")),
        caption=fields.caption(texts.get("description")),
        title=fields.title(texts.get("title")),
        screenshot=bool(_SCREENSHOT_TOOL.search(str(texts.get("software", "")))),
    )
    return fields.merge(stated, fields.dated(texts.get("datetimeoriginal") or texts.get("creationtime")), png_text)


def read_tags(main: Tags, photo: Tags, gps: Tags, xmp: object = None, iptc: Metadata | None = None) -> Metadata:
    """Combines EXIF's main, photo and GPS directories, an XMP packet and IPTC into one record."""

    def tag(number: int) -> Any:  # some writers, and TIFF/EP, put a photo's tags in the main directory
        return tag_value(photo, number) or tag_value(main, number)

    zone, make, model = tag(Base.OffsetTimeOriginal), _decoded(tag(Base.Make)), _decoded(tag(Base.Model))
    camera, description = fields.camera(make, model), _decoded(tag(Base.ImageDescription))
    if fields.text(description) in (camera, fields.text(make), fields.text(model)):
        description = ""
    title, subject, comment = (_windows(tag(number)) for number in (Base.XPTitle, Base.XPSubject, Base.XPComment))
    capture = Metadata(
        created=fields.time(_decoded(tag(Base.DateTimeDigitized)), tag(Base.OffsetTimeDigitized) or zone),
        camera=camera,
        subsecond=(fields.text(_decoded(tag(Base.SubsecTimeOriginal))) or "")[:2].rstrip("0") or None,
        lens=fields.lens(_decoded(tag(Base.LensModel))),
        content_id=_content_id(tag(Base.MakerNote)),
    )
    words = Metadata(
        rating=fields.rating(tag_value(main, Base.Rating)),
        caption=fields.caption(description, title, comment),
        title=fields.title(title),
        notes=fields.notes(title, subject, comment),
        keywords=read_keywords(_windows(tag(Base.XPKeywords)).split(";"), camera),
        screenshot=fields.says_screenshot(description, _decoded(tag(Base.UserComment)).rstrip("\0 ")[-10:]),
    )
    # EXIF's modification time says when the picture was made only if a device wrote the file.
    changed = Metadata(created=fields.time(_decoded(tag(Base.DateTime))) if camera else None)
    stated, created = read_xmp(xmp, camera)
    original = fields.dated(_decoded(tag(Base.DateTimeOriginal)), zone)
    found = fields.merge(
        original, capture, _position(gps), _gps_time(gps), stated, iptc or Metadata(), words, created, changed
    )
    is_scan = tag(Base.FileSource) in _SCANNED or devices.is_scanner(found.camera, _decoded(tag(Base.Software)))
    is_shot = not is_scan and (devices.is_camera(found.camera) or bool(tag(Base.ExposureTime) or tag(Base.FNumber)))
    return _with_capture_time(found, is_scan, is_shot)


def _with_capture_time(found: Metadata, is_scan: bool, is_shot: bool) -> Metadata:
    """A camera makes its file at the moment of capture. A scanner may give the time of the scan as that moment."""
    if is_shot:
        return replace(fields.merge(found, Metadata(clock=found.created)), created=None)
    is_one_time = found.clock and found.created and fields.wall(found.clock) == fields.wall(found.created)
    if is_scan and is_one_time and found.clock and found.clock.year >= fields.FIRST_DIGITAL_YEAR:
        return replace(found, clock=None, precision=None, created=found.clock)
    return found


def read_xmp(xmp: object, camera: str | None = None) -> tuple[Metadata, Metadata]:
    """An embedded XMP packet's metadata and, apart from that, its creation date."""
    if isinstance(xmp, str | bytes):
        with suppress(MediaError):
            packet = Packet(xmp.encode(errors="replace") if isinstance(xmp, str) else xmp)
            return replace(packet.metadata(camera), orientation=None), packet.creation()
    return Metadata(), Metadata()


def exif_of(image: Image.Image) -> Image.Exif:
    with suppress(Exception):
        return image.getexif()
    return Image.Exif()


def orientation_of(image: Image.Image) -> int | None:
    value = tag_value(exif_of(image), Base.Orientation)
    return int(value) if value in range(1, 9) else None


def tiff_tags(data: bytes) -> Image.Exif:
    """The main directory of TIFF-shaped bytes, whatever number a RAW format puts in place of TIFF's 42."""
    exif = Image.Exif()
    if data[:2] in (b"II", b"MM"):
        with suppress(Exception):
            magic = b"II*\0" if data[:2] == b"II" else b"MM\0*"
            exif.load_from_fp(BytesIO(data if data.startswith(magic) else magic + data[4:]))
    return exif


def directory(exif: Image.Exif, pointer: int) -> Tags:
    with suppress(Exception):
        return exif.get_ifd(pointer)
    return {}


def tag_value(tags: Tags, number: int) -> Any:
    with suppress(Exception):  # Pillow unpacks a tag when it is first read
        return tags.get(number)
    return None


def _decoded(value: object) -> str:
    """EXIF and IPTC text, which tools write in UTF-8 or, if they are older, in Windows' Latin-1, and rarely declare."""
    if isinstance(value, str):
        value = value.encode("latin-1", "replace")  # back to the bytes that Pillow decoded
    if not isinstance(value, bytes):
        return ""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("cp1252", "replace")


def _windows(value: object) -> str:
    return value.decode("utf-16-le", "ignore") if isinstance(value, bytes) else ""


def _numbers(value: Any) -> list[float]:
    first, *rest = (float(part) for part in (value if isinstance(value, tuple) else (value,)))
    return [first, *(part if part == part else 0.0 for part in rest)]  # unused seconds are often written as 0/0


def _position(gps: Tags) -> Metadata:
    with suppress(Exception):
        lat = fields.degrees(_numbers(gps[GPS.GPSLatitude]), _decoded(gps.get(GPS.GPSLatitudeRef)))
        lon = fields.degrees(_numbers(gps[GPS.GPSLongitude]), _decoded(gps.get(GPS.GPSLongitudeRef)))
        return fields.position(lat, lon)
    return Metadata()


def _gps_time(gps: Tags) -> Metadata:
    with suppress(Exception):
        hours, minutes, seconds = _numbers(gps[GPS.GPSTimeStamp])
        if day := fields.time(gps[GPS.GPSDateStamp]):
            since = timedelta(hours=hours, minutes=minutes, seconds=int(seconds))
            return Metadata(instant=day.replace(tzinfo=UTC) + since)
    return Metadata()


def _content_id(note: object) -> str | None:
    """Apple's maker note is a big-endian directory behind a 14-byte header, with offsets from the note's start."""
    if not isinstance(note, bytes) or not note.startswith(_APPLE_NOTE):
        return None
    with suppress(struct.error):
        for index in range(int.from_bytes(note[14:16])):
            number, _, length, start = struct.unpack_from(">HHII", note, 16 + 12 * index)
            if number == _APPLE_CONTENT_ID:
                return fields.text(_decoded(note[start : start + length]))
    return None


def _iptc(image: Image.Image) -> Metadata | None:
    records: Any = None
    with suppress(Exception):
        records = IptcImagePlugin.getiptcinfo(image)  # type: ignore[arg-type]
    if not records:
        return None

    def texts(dataset: int) -> list[str]:
        value = records.get((2, dataset))
        return [_decoded(item) for item in (value if isinstance(value, list) else [value])]

    spot, city, region, country, code = (texts(dataset)[0] for dataset in (92, 90, 95, 101, 100))
    stated = Metadata(
        created=fields.time(f"{texts(62)[0]} {texts(63)[0]}"),
        typed_place=fields.typed_place(spot, city, region, country or code),
        caption=fields.caption(*texts(120)),
        title=fields.title(*texts(5), *texts(105)),
        notes=fields.notes(*texts(5), *texts(105)),
        keywords=read_keywords(texts(25)),
    )
    return fields.merge(fields.dated(f"{texts(55)[0]} {texts(60)[0]}"), stated)
