import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from media.specimens import bag, encoded, exif, photo, read, segment, xmp
from PIL import Image
from PIL.TiffImagePlugin import IFDRational

from photosearch.media import fields

NAN = IFDRational(0, 0)


def metadata(form="JPEG", **options):
    return read(encoded(photo((48, 32)), form, **options)).metadata


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF", "JXL"])
def test_every_format_gives_its_exif(form):
    gps = {1: "S", 2: (33.0, 30.0, 0.0), 3: "E", 4: (151.0, 15.0, 0.0)}
    shot = {36867: "2019:01:01 00:15:00", 36881: "+11:00", 42036: "50mm f/1.8"}
    found = metadata(form, exif=exif({271: "Apple", 272: "iPhone XS"}, shot, gps))
    assert found.clock.isoformat() == "2019-01-01T00:15:00+11:00"
    assert (found.lat, found.lon, found.camera, found.lens) == (-33.5, 151.25, "Apple iPhone XS", "50mm f/1.8")


@pytest.mark.parametrize("form", ["JPEG", "WEBP", "HEIF", "AVIF"])
def test_embedded_xmp_is_read(form):
    found = metadata(form, xmp=xmp(bag("dc:subject", "Výlet") + bag("dc:description", "Tea"), 'xmp:Rating="4"') + b"\0")
    assert (found.keywords, found.caption, found.rating) == (("Výlet",), "Tea", 4)


@pytest.mark.parametrize(
    ("gps", "position"),
    [
        ({1: "S", 2: (10.0, 30.0, 0.0), 3: "W", 4: (20.0, 15.0, 0.0)}, (-10.5, -20.25)),
        ({1: "s", 2: (0.0, 30.0, 0.0), 3: "West", 4: (0.0, 15.0, 0.0)}, (-0.5, -0.25)),
        ({1: "N", 2: (10.0, 30.0, NAN), 3: "E", 4: (0.0, 0.0, 0.0)}, (10.5, 0)),
        ({2: 10.5, 4: 20.25}, (10.5, 20.25)),
        ({1: "N", 2: (0.0, 0.0, 0.0), 3: "E", 4: (0.0, 0.0, 0.0)}, (None, None)),
        ({1: "N", 2: (NAN, NAN, NAN), 3: "E", 4: (NAN, NAN, NAN)}, (None, None)),
        ({1: "N", 2: (95.0, 0.0, 0.0), 3: "E", 4: (9.0, 0.0, 0.0)}, (None, None)),
        ({1: "N", 2: (45.0, 0.0, 0.0)}, (None, None)),
    ],
)
def test_gps_has_its_signs_and_no_fix_is_no_place(gps, position):
    found = metadata(exif=exif(gps=gps))
    assert (found.lat, found.lon) == position


@pytest.mark.parametrize(
    "date", ["0000:00:00 00:00:00", "    :  :     :  :  ", "", "1970:01:01 00:00:00", "2019:13:45"]
)
def test_an_unset_date_is_no_date(date):
    assert metadata(exif=exif({306: "2024:01:01 10:00:00"}, {36867: date})).clock is None


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2019:03:04 10:11:12\0", "2019-03-04T10:11:12"),
        ("2019/03/04 10:11", "2019-03-04T10:11:00"),
        ("2019-03-04T10:11:12.177Z", "2019-03-04T10:11:12+00:00"),
        ("2019-03-04T10:11:12-0330", "2019-03-04T10:11:12-03:30"),
        ("2019:03:04 10:11:12.526GMT+02:00", "2019-03-04T10:11:12+02:00"),
        ("20190304 101112+0100", "2019-03-04T10:11:12+01:00"),
        ("2019:03:04 24:11:12", "2019-03-04T00:11:12"),
        ("1962-05", "1962-05-01T00:00:00"),
    ],
)
def test_times_are_read_as_tools_spell_them(written, meant):
    assert fields.time(written).isoformat() == meant


@settings(derandomize=True, database=None)
@given(st.text("0123456789:-+ TZ./", max_size=30) | st.from_regex(r"\d{4}:\d\d:\d\d \d\d:\d\d:\d\d[-+]\d\d:\d\d"))
def test_any_text_is_a_usable_time_or_none(text):
    found = fields.time(text)
    assert found is None or found.isoformat()[:4] == f"{found.year}"


@pytest.mark.parametrize(
    ("make", "model", "camera"),
    [
        ("Canon", "Canon EOS 7D", "Canon EOS 7D"),
        ("NIKON CORPORATION", "NIKON D800E", "NIKON D800E"),
        ("OLYMPUS IMAGING CORP.  ", "E-M5   ", "OLYMPUS E-M5"),
        ("EASTMAN KODAK COMPANY", "KODAK DX4900", "KODAK DX4900"),
        ("", "ILCE-7M3", "ILCE-7M3"),
        ("  ", "", None),
    ],
)
def test_the_make_is_said_once(make, model, camera):
    assert metadata(exif=exif({271: make, 272: model})).camera == camera


@pytest.mark.parametrize("text", ["OLYMPUS DIGITAL CAMERA   ", "SONY DSC", "     ", "dav", "default", "DCIM\\100GOPRO"])
def test_camera_boilerplate_is_no_caption(text):
    assert metadata(exif=exif({270: text})).caption is None


@pytest.mark.parametrize(
    ("text", "encoding"), [("Café", "utf-8"), ("Café", "cp1252"), ("生日", "utf-8"), ("My new digital camera", "ascii")]
)
def test_captions_and_keywords_keep_their_letters(text, encoding):
    assert metadata(exif=exif({270: text.encode(encoding)})).caption == text
    records = [(25, text.encode(encoding)), (25, b"two"), (55, b"19990102"), (120, text.encode(encoding))]
    iptc = b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value for number, value in records)
    data = segment(encoded(photo()), 0xED, b"Photoshop 3.0\x008BIM\4\4\0\0" + struct.pack(">I", len(iptc)) + iptc)
    found = read(data).metadata
    assert (found.keywords, found.caption, found.clock.year) == ((text, "two"), text, 1999)


def test_windows_keywords_join_the_others():
    tags = exif({40094: "Beach;海\0".encode("utf-16-le"), 18246: 5})
    found = metadata(exif=tags, xmp=xmp(bag("dc:subject", "beach", "sun")))
    assert (found.keywords, found.rating) == (("beach", "sun", "海"), 5)


def test_a_live_photo_has_its_content_id():
    note = b"Apple iOS\0\0\1MM" + struct.pack(">HHHIII", 1, 0x11, 2, 8, 32, 0) + b"ABC-123\0"
    assert metadata(exif=exif(shot={37500: note})).content_id == "ABC-123"


@pytest.mark.parametrize(
    ("form", "size", "options", "screenshot"),
    [
        ("PNG", (750, 1334), {}, True),
        ("PNG", (1366, 768), {}, True),
        ("PNG", (1366, 768), {"exif": exif({271: "Canon"})}, False),
        ("JPEG", (1366, 768), {}, False),
        ("PNG", (800, 600), {}, False),
        ("JPEG", (80, 60), {"exif": exif(shot={37510: b"ASCII\0\0\0Screenshot"})}, True),
        ("JPEG", (80, 60), {"xmp": xmp(bag("exif:UserComment", "Screenshot"))}, True),
    ],
)
def test_screenshots_are_recognised(form, size, options, screenshot):
    assert read(encoded(Image.new("RGB", size), form, **options)).metadata.screenshot is screenshot
