import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from media.specimens import bag, xmp

from photosearch.errors import MediaError
from photosearch.media.formats import is_sidecar, kind_of
from photosearch.media.sidecars import MAX_SIDECAR_MB, is_loose_edit, match_sidecars, read_sidecars, stack_stem
from photosearch.records import Metadata

LONG = "Screenshot_20190304-101112_Samsung Internet Beta"


@pytest.fixture
def read(tmp_path):
    def read(data, name="a.xmp"):
        (tmp_path / name).write_bytes(data)
        found = read_sidecars([tmp_path / name])
        if found.problem:
            raise MediaError(found.problem)
        return found.metadata

    return read


def takeout(**more):
    return json.dumps({"title": "a.jpg", "photoTakenTime": {"timestamp": "1449418710"}, **more}).encode()


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.JPG", "photo"),
        ("a.b.Heic", "photo"),
        ("a.CR3", "raw"),
        ("a.MTS", "video"),
        ("jpg", None),
        ("a.jpg.xmp", None),
    ],
)
def test_the_extension_gives_the_kind_in_any_case(name, kind):
    assert kind_of(name) == kind
    assert is_sidecar(name) == name.endswith("xmp")


@pytest.mark.parametrize(
    "pairs",
    [
        {"a.jpg": "a.jpg.xmp", "a.cr2": "a.CR2.XMP"},
        {"a.JPG": "a.xmp", "a.NEF": "a.xmp", "a.mov": None, "b.mov": "b.xmp", "ab.jpg": None},
        {"a.jpg": "a.jpg.xmp", "A.jpg": "A.jpg.xmp", "a.png": None},
        {"a.jpg": "a.jpg.json", "a.png": "a.png.supplemental-metadata.json", "a.gif": None, "b.jpg": "b.json"},
        {"a.jpg": "a.jpg.json", "a(1).jpg": "a.jpg(1).json", "a(2).jpg": None, "a(3).jpg": "a(3).jpg.json"},
        {"a.jpg": "a.jpg.supplemental-metadata.json", "a(1).jpg": "a.jpg.supplemental-metadata(1).json"},
        {"a.jpg": "a.jpg.json", "a-edited.jpg": "a.jpg.json", "a-bearbeitet.jpg": "a.jpg.json"},
        {"a-edited.jpg": "a.jpg.json", "a(1)-edited.jpg": "a.jpg(1).json", "a-edited(1).jpg": "a.jpg(1).json"},
        {"a.HEIC": "a.HEIC.json", "a-edited.jpg": "a.HEIC.json", "a.MP4": "a.HEIC.json", "a.png": None},
        {"a.HEIC": "a.HEIC.json", "a.MOV": "a.MOV.json", "a(1).HEIC": "a.HEIC(1).json", "a(1).MP4": "a.HEIC(1).json"},
        {"cafe\u0301.jpg": "caf\xe9.jpg.json", "caf\udce9\n.jpg": "caf\udce9\n.jpg.json"},
        {f"{LONG[:47]}.jpg": f"{LONG[:46]}.json", f"{LONG[:47]}(1).jpg": f"{LONG[:46]}(1).json"},
    ],
)
def test_each_file_gets_its_own_sidecar(pairs):
    names = [*pairs, *set(filter(None, pairs.values())), "print-subscriptions.json", "notes.txt"]
    assert match_sidecars(names) == {name: (sidecar,) for name, sidecar in pairs.items() if sidecar}


@pytest.mark.parametrize("length", range(18, 49))
def test_a_takeout_name_is_matched_wherever_it_was_cut(length):
    stem = LONG[:length]
    cut = f"{stem}.jpg.supplemental-metadata"[:46]
    pairs = {f"{stem}.jpg": f"{cut}.json", f"{stem}(1).jpg": f"{cut}(1).json", f"{stem}-edited.jpg": f"{cut}.json"}
    assert match_sidecars({*pairs, *pairs.values()}) == {name: (sidecar,) for name, sidecar in pairs.items()}


def test_the_most_specific_sidecar_comes_first_and_holds(tmp_path):
    files = {
        "a.jpg.json": takeout(description="Google's"),
        "a.xmp": xmp(bag("dc:subject", "one") + bag("dc:description", "mine"), 'xmp:Rating="1"'),
        "a.jpg.xmp": xmp(bag("dc:subject", "two"), 'xmp:Rating="5"'),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    found = read_sidecars([tmp_path / name for name in match_sidecars(["a.jpg", *files])["a.jpg"]]).metadata
    assert (found.rating, found.caption, found.keywords, found.instant.year) == (5, "mine", ("two", "one"), 2015)


@settings(derandomize=True, database=None)
@given(
    st.lists(
        st.lists(st.sampled_from(["a", ".", ".jpg", ".mov", ".json", ".xmp", "(1)", "-edited", ".s"])).map("".join)
    )
)
def test_matching_does_not_depend_on_the_order_of_names(names):
    found = match_sidecars(names)
    assert found == match_sidecars(reversed(names))
    assert all(kind_of(name) and all(map(is_sidecar, sidecars)) for name, sidecars in found.items())


@pytest.mark.parametrize(
    ("name", "stem", "edited"),
    [
        ("IMG_7943.HEIC", "img_7943", False),
        ("IMG_7943_HEVC.MOV", "img_7943", False),
        ("IMG_E7943.JPG", "img_7943", True),
        ("a.b-edited.jpg", "a.b", True),
        ("a-modifie\u0301(1).jpg", "a(1)", True),
        ("a-編集済み.jpg", "a", True),
        ("a_edited.jpg", "a", True),
        ("a-adjusted.jpg", "a", True),
        ("a-Enhanced-NR-Edit-2.tif", "a", True),
        ("a (edited).jpg", "a", True),
        ("a(1).jpg", "a(1)", False),
        ("2020-01-02.jpg", "2020-01-02", False),
        ("credit.jpg", "credit", False),
        ("edited.jpg", "edited", False),
        ("PXL_1.RAW-01.MP.COVER.jpg", "pxl_1", False),
        ("PXL_1.RAW-02.ORIGINAL.dng", "pxl_1", False),
    ],
)
def test_the_files_of_one_shot_share_a_stem(name, stem, edited):
    assert stack_stem(name) == (stem, edited) and not is_loose_edit(name)


@pytest.mark.parametrize("ending", ["~2", "~2~3", "-01", " copy", " - Copy", "_v2", " edit", "-edited~2"])
def test_an_ending_that_other_pictures_have_too_is_loose_and_borrows_no_sidecar(ending):
    name = f"IMG_7943{ending}.jpg"
    assert stack_stem(name) == ("img_7943", True) and is_loose_edit(name)
    assert name not in match_sidecars([name, "IMG_7943.jpg", "IMG_7943.jpg.json"])


def test_takeout_gives_time_place_and_description(read):
    nowhere, berlin = {"latitude": 0.0, "longitude": 0.0}, {"latitude": 52.5, "longitude": 13.4}
    found = read(takeout(description="Tea\ntime \ud83d", geoData=nowhere, geoDataExif=berlin), "a.json")
    assert found.instant.isoformat() == "2015-12-06T16:18:30+00:00"
    assert (found.clock, found.lat, found.lon, found.caption) == (None, 52.5, 13.4, "Tea time")
    assert read(takeout(geoData=nowhere), "a.json").lat is None


@pytest.mark.parametrize(
    "data",
    [
        b"[1]",
        b'{"description": "x"}',
        b'{"photoTakenTime": 3, "geoData": []}',
        b'{"photoTakenTime": {"timestamp": "0"}}',
    ],
)
def test_a_json_that_is_not_takeouts_is_empty(read, data):
    assert read(data, "a.json") == Metadata()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json", takeout()[:-5]),
        ("a.json", b""),
        ("a.xmp", xmp()[:200]),
        ("a.xmp", b'<!DOCTYPE x [<!ENTITY a "b">]><x>&a;</x>'),
        ("a.xmp", b'<?xml version="1.0" encoding="nonsense"?><x/>'),
    ],
)
def test_a_malformed_sidecar_is_named(read, name, data):
    with pytest.raises(MediaError, match=name):
        read(data, name)


def test_a_huge_sidecar_is_refused(read):
    with pytest.raises(MediaError, match="limit"):
        read(xmp().ljust(MAX_SIDECAR_MB * 1_000_000 + 1))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sidecar_reads_the_same_as_an_editor_saves_it(read, encoding):
    text = xmp(bag("dc:subject", "Schöne &amp; Wiese")).decode().replace("\n", "\r\n") + "\r\n"
    assert read(text.encode(encoding)).keywords == ("Schöne & Wiese",)
    assert read(takeout(description="Tee").decode().encode(encoding), "a.json").caption == "Tee"


@pytest.mark.parametrize(
    ("body", "keywords"),
    [
        (
            bag("lr:hierarchicalSubject", "Animals|Dogs|Rex") + bag("digiKam:TagsList", "Places/Rome"),
            ("Rex", "Dogs", "Animals", "Rome", "Places"),
        ),
        (bag("dc:subject", "AC/DC", "Rex", "rex", " ") + bag("digiKam:TagsList", "AC/DC"), ("AC/DC", "Rex")),
        (
            bag("dc:subject", "darktable", "nef", "Rex") + bag("lr:hierarchicalSubject", "darktable|format|nef"),
            ("Rex",),
        ),
        (
            bag("dc:subject", "Dog", "Rex", "cat", "old")
            + bag("photosearch:AutoTags", "dog", "cat")
            + bag("photosearch:UserTags", "Rex", "cat"),
            ("Rex", "cat", "old"),
        ),
    ],
)
def test_keywords_are_what_a_person_gave(read, body, keywords):
    assert read(xmp(body)).keywords == keywords


@pytest.mark.parametrize(
    ("attributes", "position"),
    [
        ('exif:GPSLatitude="33,30.0S" exif:GPSLongitude="70,45,0W"', (-33.5, -70.75)),
        ('exif:GPSLatitude="33.5" exif:GPSLatitudeRef="S" exif:GPSLongitude="-70.75"', (-33.5, -70.75)),
        ('exif:GPSLatitude="0,0.0N" exif:GPSLongitude="0,0.0E"', (None, None)),
        ('exif:GPSLatitude="33,30.0S" exif:GPSLongitude=""', (None, None)),
    ],
)
def test_xmp_positions_have_their_signs(read, attributes, position):
    found = read(xmp(attributes=attributes))
    assert (found.lat, found.lon) == position
