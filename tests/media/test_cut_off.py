"""A still whose file ends early gives what is left of it, with a warning if pixels are missing."""

import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from media.specimens import distance, encoded, exif, photo, read, scene, segment, shown
from PIL import Image, ImageFile

from photosearch.errors import MediaError
from photosearch.records import IndexReport

JPEGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0, "optimize": True}]
IN_PART = [("JPEG", options) for options in JPEGS] + [(form, {}) for form in ("PNG", "GIF", "BMP", "TIFF")]
IN_PART += [("HEIF", {"tile_size": 64})]
ALL_OR_NOTHING = [(form, {}) for form in ("WEBP", "HEIF", "AVIF", "JXL")]


@pytest.mark.parametrize("padding", [0, 5000])
@pytest.mark.parametrize("lost", [1, 2])
@pytest.mark.parametrize("options", JPEGS)
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(options, lost, padding):
    data = encoded(photo(), **options)
    decoded = read(data[:-lost] + bytes(padding))
    assert (decoded.frames[0].image, decoded.warning) == (shown(data), None)


@pytest.mark.parametrize("share", [0.7, 0.95])
@pytest.mark.parametrize(("form", "options"), IN_PART)
def test_a_still_that_lacks_its_last_rows_keeps_the_others_and_says_so(form, options, share):
    data = encoded(photo(), form, **options)
    decoded = read(data[: int(len(data) * share)], side=128)
    kept = (0, 96, 192, 128) if form == "BMP" else (0, 0, 192, 32)  # a BMP starts with its bottom row
    assert distance(decoded.frames[0].image.crop(kept), photo().crop(kept)) < 6
    assert (decoded.width, decoded.height) == (192, 128)
    assert "cut off" in decoded.warning
    assert not ImageFile.LOAD_TRUNCATED_IMAGES


@pytest.mark.parametrize(("form", "options"), IN_PART + ALL_OR_NOTHING)
def test_a_still_with_next_to_nothing_left_is_refused(form, options):
    data = encoded(photo(), form, **options)
    with pytest.raises(MediaError, match=r"cut off|damaged"):
        read(data[: len(data) // 25])


@pytest.mark.parametrize(("form", "options"), ALL_OR_NOTHING)
def test_a_format_that_cannot_be_read_in_part_is_refused(form, options):
    data = encoded(photo(), form, **options)
    with pytest.raises(MediaError, match=r"cut off|damaged"):
        read(data[: int(len(data) * 0.9)])


def test_zeros_after_a_half_written_jpeg_are_not_taken_for_its_picture():
    data = segment(encoded(photo()), 0xE1, b"Exif\0\0" + encoded(scene(1, (16, 16))))
    assert read(data + bytes(5000)).warning is None
    decoded = read(data[:-2000] + bytes(50_000))
    assert decoded.frames[0].image == shown(data[:-2000]) and "cut off" in decoded.warning


def test_a_cut_off_jpeg_keeps_its_metadata_and_is_turned():
    decoded = read(encoded(photo(), exif=exif({274: 6, 271: "Canon", 272: "EOS R6"}))[:-500])
    assert (decoded.width, decoded.height, decoded.metadata.camera) == (128, 192, "Canon EOS R6")


def test_a_png_that_is_damaged_in_the_middle_is_not_called_cut_off():
    data = encoded(photo(), "PNG")
    with pytest.raises(MediaError, match="damaged"):
        read(data[:9000] + b"\xff" * 400 + data[9400:])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(IN_PART[:-1]), st.floats(0, 0.99))
def test_wherever_a_file_ends_no_pixel_is_lost_without_a_word(kind, share):
    data = encoded(photo((96, 64)), kind[0], **kind[1])
    with suppress(MediaError):
        decoded = read(data[: int(len(data) * share)])
        assert decoded.warning or decoded.frames[0].image == shown(data)


def test_a_jpeg_that_ends_just_before_a_restart_marker_says_so():
    data = encoded(photo((96, 192)), restart_marker_rows=1)
    ends = [found.start() for found in re.finditer(rb"\xff[\xd0-\xd7]", data)]
    assert len(ends) > 8 and all(read(data[:end]).warning for end in ends[1:])


@pytest.mark.parametrize("options", JPEGS)
def test_the_loss_of_the_last_few_bytes_of_the_picture_is_noticed(options):
    data = encoded(photo((48, 48)), **options)
    for lost in range(3, 30):
        decoded = read(data[:-lost])
        assert decoded.warning or decoded.frames[0].image == shown(data)


def test_a_progressive_jpeg_may_end_anywhere_after_its_first_scan():
    data = encoded(photo((48, 32)), progressive=True)
    second = data.index(b"\xff\xc4", data.index(b"\xff\xda"))
    assert all(read(data[:end]).warning for end in range(second, len(data) - 8))


def test_cut_off_photos_are_indexed_and_only_a_loss_is_reported(library, pictures):
    (pictures / "no end.jpg").write_bytes(encoded(photo())[:-2])
    (pictures / "last rows.jpg").write_bytes(encoded(photo().transpose(Image.Transpose.FLIP_LEFT_RIGHT))[:-600])
    assert library.index(pictures) == IndexReport(embedded=2)
    (problem,) = library.status().problems
    assert problem.path.name == "last rows.jpg" and "part of the picture is missing" in problem.reason
