import os
import struct
import subprocess
import sys
import zlib
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from media.specimens import distance, encoded, exif, photo, read, scene, segment, shown, stored
from PIL import Image, ImageCms, ImageDraw

from photosearch.errors import MediaError
from photosearch.media import heif
from photosearch.media.decode import decode, decode_frame
from photosearch.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")

FORMS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "HEIF", "AVIF", "JXL"]
TAGGED = [form for form in FORMS if form not in ("GIF", "BMP")]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("form", TAGGED)
def test_a_picture_is_turned_exactly_once(form, orientation):
    decoded = read(encoded(stored(photo(), orientation), form, exif=exif({274: orientation})))
    assert (decoded.width, decoded.height) == (192, 128)
    assert distance(decoded.frames[0].image, photo()) < 4
    assert not decoded.frames[0].image.getexif()


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_a_jpeg_packed_into_jpeg_xl_is_turned_exactly_once(tmp_path, orientation):
    (tmp_path / "a.jpg").write_bytes(encoded(stored(photo(), orientation), exif=exif({274: orientation})))
    with Image.open(tmp_path / "a.jpg") as jpeg:
        assert distance(shown(encoded(jpeg, "JXL", lossless_jpeg=True)), photo()) < 4


@pytest.mark.parametrize("name", ["a.HEIC", "a.png", "a.CR2", "a.mov"])
@pytest.mark.parametrize("form", FORMS)
def test_a_file_is_read_by_its_content(form, name):
    decoded = read(encoded(photo(), form), name=name)
    assert (decoded.kind, decoded.frames[0].image.mode) == ("photo", "RGB")
    assert distance(decoded.frames[0].image, photo()) < 4


@pytest.mark.parametrize("form", ["JPEG", "PNG", "GIF"])
@pytest.mark.parametrize("size", [(1500, 1000), (447, 900), (2000, 230), (100, 60), (1, 1)])
def test_the_short_side_is_between_once_and_twice_what_was_asked(form, size):
    image = shown(encoded(Image.new("RGB", size, "teal"), form), 224)
    assert min(224, *size) <= min(image.size) < 448
    assert image.width / image.height == pytest.approx(size[0] / size[1], rel=0.01)


def test_fine_stripes_reduce_to_grey():
    stripes = Image.fromarray(np.tile(np.array([0, 255], np.uint8), (1024, 512))).convert("P")
    assert np.ptp(np.asarray(shown(encoded(stripes, "PNG"), 128))) < 8


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
@pytest.mark.parametrize("size", [(16320, 12240), (30000, 10000)])
def test_a_huge_jpeg_is_read_in_little_memory(tmp_path, size):
    # A flat picture's blocks are all coded alike, so a row of them can be repeated under a taller header.
    row = encoded(Image.new("L", (size[0], 8), 128))
    frame, scan = row.index(b"\xff\xc0") + 5, row.index(b"\xff\xda") + 10
    blocks = b"\x28\xa2\x8a" * (size[0] * size[1] // 256)
    (tmp_path / "a.jpg").write_bytes(
        row[:frame] + struct.pack(">H", size[1]) + row[frame + 2 : scan] + blocks + row[-2:]
    )
    script = (
        "import sys, pathlib; from photosearch.media.decode import decode; from photosearch.settings import Settings;"
        "d = decode(pathlib.Path(sys.argv[1]), 224, Settings());"
        "print(d.width, d.height, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    *found, kilobytes = map(int, subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.jpg"]).split())
    assert tuple(found) == size
    assert kilobytes < 120_000


@pytest.mark.parametrize("form", FORMS)
def test_a_picture_over_the_limit_is_refused_with_the_setting_to_raise(form):
    data = encoded(Image.new("RGB", (1304, 801)), form, **{"AVIF": {"speed": 10}, "JXL": {"effort": 1}}.get(form, {}))
    with pytest.raises(MediaError, match=r"1304 x 801.*max_megapixels"):
        read(data, max_megapixels=1)


def test_a_file_over_the_limit_is_refused_with_the_setting_to_raise():
    with pytest.raises(MediaError, match="max_file_mb"):
        read(encoded(photo()) + bytes(1 << 20), max_file_mb=1)


@pytest.mark.parametrize(
    ("form", "dtype", "white"),
    [("PNG", "<u2", 65535), ("TIFF", "<u2", 65535), ("TIFF", ">u2", 65535), ("TIFF", "<u2", 4095),
     ("TIFF", "<i4", 65535), ("TIFF", "<f4", 1), ("TIFF", "<f4", 255)],
)  # fmt: skip
def test_deep_grey_looks_like_its_8_bit_copy(form, dtype, white):
    grey = photo().convert("L")
    assert distance(shown(encoded(Image.fromarray((np.asarray(grey) / 255 * white).astype(dtype)), form)), grey) < 1


@pytest.mark.parametrize(
    ("form", "mode"), [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("JPEG", "L"), ("PNG", "P"), ("PNG", "1"), ("TIFF", "LAB")]
)
def test_other_modes_look_like_their_plain_copy(form, mode):
    image = photo().convert(mode)
    assert distance(shown(encoded(image, form)), image) < 2


def art(ink, ground):
    image = Image.new("RGBA", (192, 128), ground)
    ImageDraw.Draw(image).rectangle((32, 32, 95, 95), fill=ink)
    return image


@pytest.mark.parametrize(
    ("form", "mode"),
    [("PNG", "RGBA"), ("PNG", "LA"), ("PNG", "P"), ("GIF", "RGBA"), ("WEBP", "RGBA"), ("TIFF", "RGBA"),
     ("HEIF", "RGBA"), ("AVIF", "RGBA"), ("JXL", "RGBA")],
)  # fmt: skip
def test_black_art_on_a_transparent_ground_lies_on_white(form, mode):
    assert distance(shown(encoded(art("black", (0, 0, 0, 0)).convert(mode), form)), art("black", "white")) < 2


def test_white_art_on_a_transparent_ground_stays_visible():
    assert distance(shown(encoded(art("white", (0, 0, 0, 0)), "PNG")), art("white", "black")) < 2


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_a_colour_profile_is_applied(form):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    reversed_photo = Image.merge("RGB", photo().split()[::-1])
    assert distance(shown(encoded(reversed_photo, form, icc_profile=swapped)), photo()) < 3


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_a_grey_card_in_hdr_is_grey(transfer):
    signal = 0.38  # 26 nits in either curve (ITU-R BT.2408), which is level 100 in sRGB
    codes = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9, "full_range_flag": 1}
    data = encoded(Image.new("RGB", (64, 64), (round(signal * 255),) * 3), "HEIF", save_nclx_profile=True, **codes)
    assert all(98 <= level <= 103 for level in shown(data).getpixel((9, 9)))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiled_heic_looks_the_same_through_either_decoder(orientation):
    data = encoded(stored(photo((320, 200)), orientation), "HEIF", tile_size=128, exif=exif({274: orientation}))
    assert distance(shown(data, 48), Image.open(BytesIO(data))) < 1.5
    assert distance(shown(data, 48), photo()) < 4
    if orientation in (1, 3, 6, 8):
        assert heif.decode_grid(heif.Items(data), (320, 200), 48).size == (80, 50)


def test_a_heic_thumbnail_serves_only_if_it_is_large_enough():
    data = encoded(photo((600, 400)), "HEIF", thumbnails=[240])
    assert shown(data, 150).size == (240, 160)
    assert shown(data, 170).size == (300, 200)
    assert (read(data, 150).width, read(data, 150).height) == (600, 400)


def with_preview(image, preview, kind=0x010002):
    data = bytearray(encoded(image, "MPO", save_all=True, append_images=[preview]))
    entry = data.index(struct.pack("<II", 0x030000, data.rindex(b"\xff\xd8\xff"))) + 16
    data[entry : entry + 4] = struct.pack("<I", kind)
    return bytes(data)


@pytest.mark.parametrize(
    ("size", "kind", "side", "used"),
    [((300, 200), 0x010002, 100, True), ((300, 200), 0x010002, 224, False), ((320, 240), 0x010002, 100, False),
     ((300, 200), 0x020002, 100, False), ((300, 200), 0, 100, False)],
)  # fmt: skip
def test_a_camera_preview_serves_only_if_it_is_a_large_enough_copy(size, kind, side, used):
    image = shown(with_preview(photo((900, 600)), scene(1, size), kind), side)
    assert distance(image, scene(1) if used else photo()) < 4


@pytest.mark.parametrize(
    ("data", "reason"),
    [(b"", "empty"), (b"<html>404</html>", "known format"), (b"%!PS-Adobe-3.0 EPSF-3.0\n", "known format")],
)
def test_junk_is_refused_with_a_reason(data, reason):
    with pytest.raises(MediaError, match=reason):
        read(data)


@pytest.mark.parametrize(
    ("marker", "body"),
    [(0xE1, b"Exif\0\0II*\0\xff\xff\xff\x7f"), (0xE1, b"Exif\0\0junk"), (0xE1, b"http://ns.adobe.com/xap/1.0/\0<x"),
     (0xE2, b"ICC_PROFILE\0\1\1junk"), (0xE2, b"ICC_PROFILE\0"), (0xE2, b"MPF\0junk"), (0xE0, b"JFIF"),
     (0xEE, b"Adobe"), (0xED, b"Photoshop 3.0\x008BIM\4\4"),
     (0xED, b"Photoshop 3.0\x008BIM\4\4\0\0\0\0\0\5junk!")],
)  # fmt: skip
def test_broken_metadata_does_not_fail_a_jpeg(marker, body):
    assert distance(shown(segment(encoded(photo()), marker, body)), photo()) < 3


@pytest.mark.parametrize("checksum", [zlib.crc32, len])
@pytest.mark.parametrize("chunk", [b"eXIfjunk", b"iCCPx\0\7junk", b"zTXtx\0\7junk", b"pHYs", b"tEXtxmp\0junk"])
def test_broken_metadata_does_not_fail_a_png(chunk, checksum):
    data = encoded(photo(), "PNG")
    broken = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", checksum(chunk))
    assert distance(shown(data[:33] + broken + data[33:]), photo()) < 1


@pytest.mark.parametrize("form", FORMS)
def test_damage_gives_a_picture_or_a_reason(form):
    sound = encoded(photo((48, 32)), form, exif=exif({271: "Acme", 274: 6}, {36867: "2019:03:04 10:11:12"}))

    @settings(derandomize=True, max_examples=40, deadline=None, database=None)
    @given(st.integers(0, min(len(sound), 700) - 1), st.binary(min_size=1, max_size=4))
    def check(at, junk):
        try:
            assert read(sound[:at] + junk + sound[at + len(junk) :], max_megapixels=1).frames[0].image.mode == "RGB"
        except MediaError as error:
            assert str(error)

    check()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf_8_is_read(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.jpg")
    path.write_bytes(encoded(photo()))
    assert distance(decode_frame(path, 64, Settings(), at=3), photo()) < 3


def test_a_file_that_cannot_be_opened_is_not_blamed_for_its_content(tmp_path):
    with pytest.raises(FileNotFoundError):
        decode(tmp_path / "gone.jpg", 64, Settings())
