"""Photoshop files, TIFFs of any depth and layout, and known formats under the extensions of 360-degree cameras."""

import struct
from contextlib import suppress
from io import BytesIO

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from media.specimens import bag, distance, encoded, exif, photo, read, scene, shown, stored, video, xmp
from PIL import ImageCms

from photosearch.errors import MediaError
from photosearch.records import IndexReport

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")

LEVELS = np.asarray(photo()) / 255
COLOUR_MODES = {"L": 1, "RGB": 3, "CMYK": 4, "LAB": 9}


def tiff(samples, **options):
    file = BytesIO()
    tifffile.imwrite(file, samples, **{"photometric": "rgb", "rowsperstrip": 50, **options})
    return file.getvalue()


def deep(levels, kind):
    return (levels if kind[0] == "f" else levels * np.iinfo(kind).max).astype(kind)


def psd(image, bits=8, packed=False, version=1, resources=()):
    """With an empty mask after the picture's own channels."""
    levels = np.stack([np.asarray(band) for band in image.split()] + [np.zeros(image.size[::-1])]) / 255
    levels = 1 - levels if image.mode == "CMYK" else levels
    samples = {8: (levels * 255).round().astype("u1"), 16: (levels * 65535).astype(">u2")}.get(bits)
    samples = (levels**2.2).astype(">f4") if samples is None else samples
    rows, table = [row.tobytes() for plane in samples for row in plane], b""
    if packed:
        runs = ([row[at : at + 128] for at in range(0, len(row), 128)] for row in rows)
        rows = [b"".join(bytes([len(run) - 1]) + run for run in row) for row in runs]
        table = b"".join(len(row).to_bytes(2 * version) for row in rows)
    listed = b"".join(struct.pack(">4sH2xI", b"8BIM", n, len(b)) + b + bytes(len(b) % 2) for n, b in resources)
    header = struct.pack(">H6xHIIHH", version, len(samples), image.height, image.width, bits, COLOUR_MODES[image.mode])
    sections = bytes(4) + len(listed).to_bytes(4) + listed + (6).to_bytes(4 * version) + bytes(6)
    return b"8BPS" + header + sections + int(packed).to_bytes(2) + table + b"".join(rows)


@pytest.mark.parametrize(
    "options",
    [{}, {"compression": "zlib"}, {"tile": (48, 80)}, {"byteorder": ">", "compression": "zlib"}, {"bigtiff": True}],
)
@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("kind", ["f2", "f4", "f8", "u1", "u2", "i2"])
def test_a_tiff_of_any_depth_and_layout_shows_its_picture(kind, planar, options):
    samples = deep(np.moveaxis(LEVELS, 2, 0) if planar else LEVELS, kind)
    predictor = kind[0] != "f" and "compression" in options
    data = tiff(samples, planarconfig="separate" if planar else "contig", predictor=predictor, **options)
    assert distance(shown(data), photo()) < 2


def test_a_float_tiff_with_photoshops_predictor():
    by_byte = LEVELS.astype(">f4").view("u1").reshape(128, -1, 4).transpose(0, 2, 1).reshape(128, -1, 3)
    differences = np.diff(by_byte, axis=1, prepend=np.uint8(0)).reshape(128, 192, 12).view("<f4")
    # tifffile needs another package for this predictor, so it writes the tag under a spare number.
    data = tiff(differences, compression="zlib", byteorder="<", extratags=[(316, "H", 1, 3, True)])
    data = data.replace(struct.pack("<HHI", 316, 3, 1), struct.pack("<HHI", 317, 3, 1))
    assert distance(shown(data), photo()) < 2


@pytest.mark.parametrize(("white", "highlight"), [(1, 900), (255, 255), (65535, 65535)])
def test_the_white_of_a_float_tiff_is_found_despite_highlights_and_gaps(white, highlight):
    samples = (LEVELS * white).astype("f4")
    samples[0, :3] = np.array([np.nan, np.inf, highlight])[:, None]
    assert distance(shown(tiff(samples)), photo()) < 2


def test_a_float_tiff_is_turned_and_keeps_its_metadata():
    tags = [(274, "H", 1, 6, True), (271, "s", 0, "Canon", True), (272, "s", 0, "EOS R6", True)]
    decoded = read(tiff(deep(np.asarray(stored(photo(), 6)) / 255, "f4"), extratags=tags), name="a.tif")
    assert (decoded.width, decoded.height, decoded.metadata.camera) == (192, 128, "Canon EOS R6")
    assert distance(decoded.frames[0].image, photo()) < 2


def test_a_tiff_with_transparency_and_a_saved_selection():
    samples = np.dstack([LEVELS, np.ones((128, 192)), np.zeros((128, 192))])
    samples[:64, :, 3] = 0
    image = shown(tiff(deep(samples, "u2"), extrasamples=[2, 0]), side=128)
    assert image.getpixel((9, 9)) == (255, 255, 255) and image.getpixel((9, 99)) == photo().getpixel((9, 99))


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize(
    ("bits", "packed", "version"), [(8, False, 1), (8, True, 1), (16, False, 1), (16, True, 2), (32, False, 2)]
)
def test_a_photoshop_file_shows_its_flattened_picture(mode, bits, packed, version):
    decoded = read(psd(photo().convert(mode), bits, packed, version))
    assert distance(decoded.frames[0].image, photo().convert(mode)) < 2
    assert (decoded.width, decoded.height, decoded.warning) == (192, 128, None)


def test_lab_colours():
    lab = ImageCms.profileToProfile(photo(), *map(ImageCms.createProfile, ("sRGB", "LAB")), outputMode="LAB")
    light, a, b = (np.asarray(band).astype(int) for band in lab.split())
    samples = np.dstack([light * 257, (a - 128) * 256, (b - 128) * 256]).astype("u2")
    assert distance(shown(psd(lab)), photo()) < 3
    assert distance(shown(tiff(samples, photometric="cielab")), photo()) < 3


def test_a_photoshop_file_keeps_its_metadata():
    resources = [(1058, exif({271: "Canon", 272: "EOS R6"})[6:]), (1060, xmp(bag("dc:subject", "cat")))]
    metadata = read(psd(photo(), resources=resources)).metadata
    assert (metadata.camera, metadata.keywords) == ("Canon EOS R6", ("cat",))


@pytest.mark.parametrize("packed", [False, True])
def test_a_cut_off_photoshop_file_says_so(packed):
    data = psd(photo(), packed=packed)
    assert "cut off" in read(data[: len(data) * 2 // 3]).warning


def test_a_photoshop_file_with_no_flattened_picture_is_refused_with_the_remedy():
    with pytest.raises(MediaError, match="Maximize Compatibility"):
        read(psd(photo(), resources=[(1057, b"\0\0\0\1\0")]))


@pytest.mark.parametrize("data", [psd(photo((1300, 800))), tiff(np.zeros((800, 1300, 3), "f2"))], ids=["psd", "tiff"])
def test_the_pixel_limit_holds(data):
    with pytest.raises(MediaError, match="max_megapixels"):
        read(data, max_megapixels=1)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.booleans(), st.dictionaries(st.integers(4, 250), st.integers(0, 255), max_size=3))
def test_a_damaged_header_gives_a_picture_or_a_reason(is_psd, changes):
    data = bytearray(psd(photo((24, 16)), packed=True) if is_psd else tiff(LEVELS[:16, :24].astype("f4")))
    for at, value in changes.items():
        data[at] = value
    with suppress(MediaError):
        assert read(bytes(data), max_megapixels=1).frames[0].image.mode == "RGB"


def test_they_are_all_indexed(library, pictures):
    trailer = bytes(range(256)) * 9 + b"8db42d694ccc418790edff439fe026bf"  # Insta360 appends its sensors' readings
    (pictures / "a.insp").write_bytes(encoded(photo()) + trailer)
    video(pictures / "b.mp4", [scene(1), scene(2)])
    (pictures / "b.INSV").write_bytes((pictures / "b.mp4").read_bytes() + trailer)
    (pictures / "b.mp4").unlink()
    (pictures / "c.psd").write_bytes(psd(scene(3), 16))
    (pictures / "d.tif").write_bytes(tiff(LEVELS.astype("f4")))
    assert (library.index(pictures), library.status().problems) == (IndexReport(embedded=4), [])
    assert library.info(pictures / "b.INSV").kind == "video"
