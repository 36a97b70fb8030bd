"""What cameras keep beside the usual tags of a video."""

import struct

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from media.specimens import box, exif, scene, video

from photosearch.media.decode import decode
from photosearch.settings import Settings

STAMP = "2019-11-18T15:45:32"
HERO = box(b"GPMF", b"MINFc\1\0\x0cHERO12 Black\0")


def read(path, user_data=b"", after=b"", handler=None, **tags):
    def prepare(stream):
        stream.metadata.update({"handler_name": handler} if handler else {})

    data = video(path, [scene(0)], 0.2, tags={"creation_time": STAMP + "Z", **tags}, prepare=prepare).read_bytes()
    for name in (b"moov", b"udta"):  # each is the last box of the one around it
        at = data.rindex(name) - 4
        data = data[:at] + struct.pack(">I", int.from_bytes(data[at : at + 4]) + len(user_data)) + data[at + 4 :]
    path.write_bytes(data + user_data + after)
    return decode(path, 16, Settings()).metadata


@pytest.mark.parametrize(
    ("options", "camera", "clock"),
    [
        ({"handler": "GoPro AVC"}, "GoPro", None),
        ({"handler": "DJI.AVC"}, "DJI", None),
        ({"handler": "Ambarella AVC"}, "Ambarella", None),
        ({"user_data": box(b"\xa9fmt", b"\0\6\0\0NVT-IM")}, "Novatek", None),
        ({"comment": "Like a GoPro", "title": "DJI"}, None, None),
        ({"user_data": HERO}, "GoPro HERO12 Black", None),
        ({"user_data": box(b"GPMF", b"TZONs\2\0\1" + struct.pack(">h", -480))}, "GoPro", "2019-11-18T07:45:32-08:00"),
        ({"user_data": box(b"NCDT", b"NIKON\0" + b"2019:11:18 16:45:32\0")}, "Nikon", "2019-11-18T16:45:32"),
        (
            {"user_data": box(b"CNTH", exif({271: "Canon", 272: "Canon EOS R6"}, {36867: "2019:11:18 15:45:32"}))},
            "Canon EOS R6", STAMP,
        ),
        (
            {"after": box(b"meta", b'<CreationDate value="2019-11-18T16:45:32+01:00"/>'
                b'<Device manufacturer="Sony" modelName="ILCE-7M3"/>')},
            "Sony ILCE-7M3", "2019-11-18T16:45:32+01:00",
        ),
    ],
)  # fmt: skip
def test_a_camera_and_its_clock_are_found_without_the_usual_tags(tmp_path, options, camera, clock):
    found = read(tmp_path / "a.mp4", **options)
    assert (found.camera, found.clock and found.clock.isoformat()) == (camera, clock)
    assert (found.instant is None) == (clock == STAMP)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([b"GPMF", b"CNTH", b"NCDT"]), st.sampled_from([b"Exif\0\0II*\0", b"TZONs\2\0\1"]), st.binary())
def test_a_broken_box_costs_nothing_else(tmp_path, name, start, rest):
    assert read(tmp_path / "a.mp4", box(name, start + rest)).instant.isoformat() == STAMP + "+00:00"
