import numpy as np
import pytest
from media.specimens import box, distance, dng, encoded, exif, photo, read, scene, shown, stored

from photosearch.errors import MediaError
from photosearch.media.raw import read_raw_metadata

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")

SHOT = {36867: "2019:03:04 10:11:12", 36881: "+09:00"}
GPS = {1: "S", 2: (33.0, 30.0, 0.0), 3: "W", 4: (70.0, 45.0, 0.0)}
FACTS = ("2019-03-04T10:11:12+09:00", "Acme R1", -33.5, -70.75)


def facts(metadata):
    return metadata.clock.isoformat(), metadata.camera, metadata.lat, metadata.lon


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
@pytest.mark.parametrize("tags", ["none", "no orientation", "its own orientation"])
def test_a_preview_is_turned_exactly_once(orientation, tags):
    options = {
        "no orientation": {"exif": exif({271: "Acme"})},
        "its own orientation": {"exif": exif({274: orientation})},
    }
    preview = encoded(stored(photo(), orientation), **options.get(tags, {}))
    decoded = read(dng(stored(scene(1, (384, 256)), orientation), orientation, preview), name="a.dng")
    assert (decoded.kind, decoded.width, decoded.height) == ("raw", 384, 256)
    assert distance(decoded.frames[0].image, photo()) < 3


def test_a_preview_that_is_stored_upright_is_not_turned():
    assert distance(shown(dng(stored(scene(1, (384, 256)), 6), 6, encoded(photo()))), photo()) < 3


@pytest.mark.parametrize("orientation", range(1, 9))
def test_sensor_data_is_turned_exactly_once(orientation):
    upright = shown(dng(photo((384, 256))))
    assert distance(shown(dng(stored(photo((384, 256)), orientation), orientation)), upright) < 3
    assert correlation(upright, photo()) > 0.95


def correlation(one, other):
    return np.corrcoef(*(np.asarray(image.resize((24, 24))).ravel() for image in (one, other)))[0, 1]


@pytest.mark.parametrize("size", [(60, 40), (192, 144)], ids=["too small", "letterboxed"])
def test_a_preview_that_will_not_do_gives_way_to_the_sensor_data(size):
    sensor = photo((384, 256))
    assert distance(shown(dng(sensor, preview=encoded(scene(1, size)))), shown(dng(sensor))) < 1


@pytest.mark.parametrize("name", ["a.dng", "a.NEF", "a.tif", "a.jpg"])
def test_a_raw_is_known_by_its_content_and_has_its_metadata(name):
    decoded = read(dng(photo(), preview=encoded(photo())), name=name)
    assert (decoded.kind, facts(decoded.metadata)) == ("raw", FACTS)


@pytest.mark.parametrize("magic", [b"II*\0", b"IIRO", b"IIU\0"], ids=["CR2, NEF, ARW", "ORF", "RW2"])
def test_tiff_based_formats_give_their_metadata(magic):
    assert facts(read_raw_metadata(magic + dng(photo())[4:])) == FACTS


def test_a_tiff_from_a_camera_is_not_taken_for_raw():
    assert read(encoded(photo(), "TIFF", exif=exif({271: "Acme"}, SHOT)), name="a.tif").kind == "photo"


def test_a_cr3_gives_its_metadata():
    parts = {b"CMT1": {271: "Acme", 272: "R1"}, b"CMT2": SHOT, b"CMT4": GPS}
    canon = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
    canon += b"".join(box(name, exif(tags)[6:]) for name, tags in parts.items())
    assert facts(read_raw_metadata(box(b"ftyp", b"crx \0\0\0\1") + box(b"moov", box(b"uuid", canon)))) == FACTS


@pytest.mark.parametrize("data", [b"junk" * 500, dng(photo())[:9000]], ids=["junk", "cut off"])
def test_a_bad_raw_is_refused_with_a_reason(data):
    with pytest.raises(MediaError, match="damaged"):
        read(data, name="a.dng")
