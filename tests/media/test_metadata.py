import struct
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from media.specimens import bag, distance, encoded, exif, photo, read, segment, stored, xmp
from PIL import Image, PngImagePlugin
from PIL.TiffImagePlugin import IFDRational

from photosearch.media import fields
from photosearch.media.decode import decode
from photosearch.settings import Settings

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
        ("20190304101112", "2019-03-04T10:11:12"),
        ("20190304T101112Z", "2019-03-04T10:11:12+00:00"),
        ("2019:03:04:10:11:12", "2019-03-04T10:11:12"),
        ("2019:3:4 9:11:12", "2019-03-04T09:11:12"),
        ("2019-03-04 1:11:12 PM", "2019-03-04T13:11:12"),
        ("Mon, 04 Mar 2019 10:11:12 GMT", "2019-03-04T10:11:12+00:00"),
        ("4 Mar 2019 10:11:12 -0800", "2019-03-04T10:11:12-08:00"),
        ("Monday, 04-Mar-19 10:11:12 GMT", "2019-03-04T10:11:12+00:00"),
        ("2019年3月4日 10時11分12秒", "2019-03-04T10:11:12"),
        ("Mon Mar  4 10:11:12 2019", "2019-03-04T10:11:12"),
        ("Mon 04 Mar 2019 01:11:12 PM CET", "2019-03-04T13:11:12+01:00"),
        ("March 4, 2019 10:11 AM", "2019-03-04T10:11:00"),
        ("04.03.2019 10:11:12", "2019-03-04T10:11:12"),
        ("3/25/2019 10:11 PM", "2019-03-25T22:11:00"),
        ("1962-05-06", "1962-05-06"),
        ("1962-05", "1962-05"),
        ("1962", "1962"),
        ("1980", "1980"),
        ("19620000 ", "1962"),
        ("1962:05:00 00:00:00", "1962-05"),
        ("1962:05:     :  :  ", "1962-05"),
        ("1962 May 6", "1962-05-06"),
    ],
)
def test_times_are_read_as_tools_spell_them(written, meant):
    assert fields.date(written).iso == meant


@settings(derandomize=True, database=None)
@given(st.text("0123456789:-+ TZ./MarP", max_size=30) | st.from_regex(r"\d{4}:\d\d:\d\d \d\d:\d\d:\d\d[-+]\d\d:\d\d"))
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


@pytest.mark.parametrize(
    "text",
    ["OLYMPUS DIGITAL CAMERA   ", "SONY DSC", "     ", "dav", "default", "DCIM\\100GOPRO", "Type=N, Mode=P, DE=None",
     "0.9.142", "filter: 0; fileterIntensity: 0.0; filterMask: 0; module: photo;", "DSC_0001.JPG", '{"iso": 100}',
     "Maker:S,Date:2017-8-23,Ver:6,Lens:Kan03,Act:Lar02,E-ve", "KODAK Digital Still Camera", "Processed with VSCO",
     "CREATOR: gd-jpeg v1.0 (using IJG JPEG v62), quality = 90", "oplus_1024", "IMG_20190304_101112"],
)  # fmt: skip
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


def windows(text):
    return f"{text}\0".encode("utf-16-le")


def iptc(*records):
    body = b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(text)) + text.encode() for number, text in records)
    block = b"Photoshop 3.0\x008BIM\4\4\0\0" + struct.pack(">I", len(body)) + body
    return read(segment(encoded(photo()), 0xED, block)).metadata


def test_a_drones_own_strings_are_no_keywords_and_no_caption():
    tags = {271: "DJI", 40094: windows("v01.09.1759;1.3.0;v1.0.0;N;Coast"), 40092: windows("Type=N, Mode=P, DE=None")}
    found = metadata(exif=exif(tags), xmp=xmp(bag("dc:subject", "v01.09.1759", "single")))
    assert (found.keywords, found.caption, found.notes) == (("Coast",), None, ())
    found = metadata(exif=exif({40094: windows("FW 1.2.3;Coast"), 40092: windows("Type=N")}))
    assert (found.keywords, found.caption) == (("Coast",), None)


@pytest.mark.parametrize(
    "text", ["E=mc2", "Left: Ann, middle: Bo, right: Cy", "4.7.1987", "2019.03.04", "1987", "pano"]
)
def test_a_persons_words_are_not_taken_for_a_cameras(text):
    assert metadata(exif=exif({270: text})).caption == text
    assert text in iptc((25, text), (25, "other")).keywords


@pytest.mark.parametrize(
    "body",
    [
        bag("dc:subject", "People/Cousins/Orla"),
        bag("dc:subject", "People|Cousins|Orla"),
        bag("dc:subject", "People &gt; Cousins &gt; Orla"),
        bag("dc:subject", "People\\Cousins\\Orla"),
        bag("dc:subject", "People:Cousins:Orla"),
        bag("dc:subject", "People.Cousins.Orla"),
        bag("dc:subject", "Orla &lt; Cousins &lt; People"),
        bag("dc:subject", "People; Cousins; Orla"),
        bag("dc:subject", "People, Cousins, Orla"),
        bag("dc:subject", "Orla") + bag("lr:hierarchicalSubject", "People|Cousins|Orla"),
        bag("digiKam:TagsList", "People/Cousins/Orla"),
        '<m:LastKeywordXMP xmlns:m="http://ns.microsoft.com/photo/1.0/">People/Cousins/Orla</m:LastKeywordXMP>',
        '<m:CatalogSets xmlns:m="http://ns.iview-multimedia.com/mediapro/1.0/">People|Cousins|Orla</m:CatalogSets>',
        """<a:categories xmlns:a="http://ns.acdsee.com/iptc/1.0/"><![CDATA[<Categories><Category Assigned="0">People
        <Category Assigned="0">Cousins<Category Assigned="1">Orla</Category></Category></Category></Categories>]]>
        </a:categories>""",
        """<k:Keywords xmlns:k="http://www.metadataworkinggroup.com/schemas/keywords/" rdf:parseType="Resource">
        <k:Hierarchy><rdf:Bag><rdf:li><rdf:Description k:Keyword="People"><k:Children><rdf:Bag><rdf:li>
        <rdf:Description k:Keyword="Cousins"><k:Children><rdf:Bag><rdf:li k:Keyword="Orla"/></rdf:Bag></k:Children>
        </rdf:Description></rdf:li></rdf:Bag></k:Children></rdf:Description></rdf:li></rdf:Bag></k:Hierarchy></k:Keywords>""",
    ],
)
def test_every_level_of_a_keyword_counts(body):
    assert set(metadata(xmp=xmp(body)).keywords) - {"People/Cousins/Orla"} >= {"People", "Cousins", "Orla"}


def test_only_a_path_is_split():
    words = (
        "AC/DC",
        "f/2.8",
        "24/7",
        "https://example.org/abc",
        "Paris, Texas",
        "Rome: day one",
        "geo:lat=4",
        "St.Louis",
    )
    assert iptc(*((25, word) for word in words)).keywords == words
    assert iptc((25, "People/Orla")).keywords == ("People/Orla", "Orla", "People")
    assert iptc((25, "Portland, Oregon, USA")).keywords == ("Portland, Oregon, USA", "Portland", "Oregon", "USA")
    assert "London" in iptc((25, "UK/London")).keywords
    exported = xmp(bag("dc:subject", "food/drink", "v1.2") + bag("photosearch:UserTags", "food/drink", "v1.2"))
    assert metadata(xmp=exported).keywords == ("food/drink", "v1.2")


def test_a_typed_place_is_read_from_iptc_and_from_each_form_of_xmp():
    assert iptc((90, "Rome"), (100, "ITA")).typed_place == ("", "Rome", "", "ITA")
    old = xmp(attributes='photoshop:City="Rome" photoshop:State="Lazio" photoshop:Country="Italy"')
    assert metadata(xmp=old).typed_place == ("", "Rome", "Lazio", "Italy")
    shown = """<e:LocationShown xmlns:e="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"><rdf:Bag>
        <rdf:li e:Sublocation="Forum" e:City="Rome"/><rdf:li e:CountryName="France"/></rdf:Bag></e:LocationShown>"""
    assert metadata(xmp=xmp(shown, 'photoshop:City="Unknown"')).typed_place == ("Forum", "Rome", "", "")


@pytest.mark.parametrize(
    ("main", "shot", "is_capture"),
    [
        ({}, {}, False),
        ({271: "EPSON", 272: "Perfection V600"}, {36867: "2024:03:01 09:00:00"}, False),
        ({271: "Canon", 272: "CanoScan LiDE 400"}, {}, False),
        ({271: "Canon", 272: "MG5300 series"}, {}, False),
        ({271: "Nikon", 272: "LS-50"}, {36867: "2024:03:01 09:00:00"}, False),
        ({271: "Acme", 305: "VueScan 9"}, {36867: "2024:03:01 09:00:00"}, False),
        ({271: "Acme"}, {36867: "2024:03:01 09:00:00", 41728: b"\2"}, False),
        ({271: "EPSON", 272: "Perfection V600"}, {36867: "1987:07:04 12:00:00"}, True),
        ({271: "Canon", 272: "Canon EOS 7D"}, {}, True),
        ({271: "Acme"}, {33434: 0.01}, True),
        ({271: "Kodak", 272: "Picture Saver PS50"}, {}, False),
        ({271: "RICOH", 272: "MP C3004"}, {}, False),
        ({271: "SAMSUNG", 272: "GT-S5830"}, {36867: "2024:03:01 09:00:00"}, True),
        ({271: "EPSON"}, {36867: "1987:07:04 12:00:00", 36868: "1987:07:04 12:00:00"}, True),
    ],
)
def test_a_scanners_time_is_not_the_time_of_capture(main, shot, is_capture):
    found = metadata(exif=exif(main, {36868: "2024:03:01 09:00:00", **shot}))
    assert bool(found.clock) is is_capture
    assert is_capture or found.created.year == 2024


@pytest.mark.parametrize(("written", "subsecond"), [("105", "1"), ("10", "1"), ("045", "04"), ("000", None)])
def test_decimals_of_a_second_are_alike_however_many_are_written(written, subsecond):
    assert metadata(exif=exif(shot={37521: written})).subsecond == subsecond


def test_a_png_has_its_creation_time():
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Creation Time", "Mon, 04 Mar 2019 10:11:12 +0100")
    assert metadata("PNG", pnginfo=texts).clock.isoformat() == "2019-03-04T10:11:12+01:00"


@pytest.mark.parametrize("name", ["GPSTimeStamp", "GPSDateTime"])
def test_the_gps_time_in_xmp_is_read(name):
    found = metadata(xmp=xmp(attributes=f'exif:{name}="2019-03-04T10:11:12Z"'))
    assert found.fallback.isoformat() == "2019-03-04T10:11:12+00:00"


@pytest.mark.parametrize("form", ["JPEG", "TIFF", "HEIF", "AVIF", "PNG"])
@pytest.mark.parametrize(("own", "turn"), [(1, 6), (6, 6), (6, 1), (8, 3), (3, 5), (7, 2)])
def test_a_turn_takes_the_place_of_the_files_own(form, own, turn):
    data = encoded(stored(photo(), turn), form, exif=exif({274: own}))
    found = decode(Path("a"), 64, Settings(), data, turn)
    assert distance(found.frames[0].image, photo()) < 5
    assert (found.width, found.height, found.orientation) == (192, 128, turn)
    assert found.metadata.orientation == read(data, side=0).metadata.orientation == own
