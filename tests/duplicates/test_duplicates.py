import json
import os
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from media.specimens import dng, video
from pages import page
from PIL import ExifTags, Image
from skimage import data

from photosearch.catalog import texts
from photosearch.catalog.vectors import invalidate_snapshots
from photosearch.cli.duplicates import duplicates
from photosearch.duplicates.candidates import near_hashes

CAT, COFFEE = Image.fromarray(data.chelsea()), Image.fromarray(data.coffee())
RECEIPT = ["Corner Shop", "Milk 1.20", "Bread 2.10", "Apples 3.40", "Card 1234"]


@pytest.fixture
def groups(library, pictures):
    def found(index=True):
        if index:
            library.index(pictures)
        return [(group.exact, [path.name for path in group.paths]) for group in library.duplicates()]

    return found


def taken(clock):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2020:05:05 {clock}"
    return exif


def test_an_empty_library_has_no_duplicates(library):
    assert library.duplicates() == []


def test_copies_are_grouped_best_first_and_no_byte_is_counted_twice(library, pictures, groups):
    CAT.save(pictures / "cat.jpg", quality=95, exif=taken("10:00:00"))
    shutil.copy(pictures / "cat.jpg", pictures / "cat copy.jpg")
    CAT.save(pictures / "converted.png")
    CAT.reduce(2).save(pictures / "a small one.jpg", quality=40)
    COFFEE.save(pictures / "coffee.jpg")
    assert groups() == [(False, ["cat.jpg", "converted.png", "a small one.jpg"]), (True, ["cat.jpg", "cat copy.jpg"])]
    spare = sum((pictures / name).stat().st_size for name in ("cat copy.jpg", "converted.png", "a small one.jpg"))
    assert sum(group.wasted for group in library.duplicates()) == spare
    printed = json.loads(CliRunner().invoke(duplicates, ["--json"]).stdout)
    assert printed[1]["exact"] and printed[1]["paths"] == [str(pictures / "cat.jpg"), str(pictures / "cat copy.jpg")]
    assert "Near-copies" in CliRunner().invoke(duplicates).stdout


@pytest.mark.parametrize("suffix", ["jpg", "webp"])
def test_a_small_blocky_copy_is_found_whatever_the_model_makes_of_it(library, pictures, groups, suffix):
    COFFEE.save(pictures / "coffee.jpg", quality=95)
    COFFEE.resize((150, 100)).save(pictures / f"small.{suffix}", quality=60)
    library.index(pictures)
    with library._db.writing():
        library._db.run("update vectors set vector = zeroblob(length(vector))")
        invalidate_snapshots(library._db)
    assert groups(index=False) == [(False, ["coffee.jpg", f"small.{suffix}"])]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_is_never_a_spare_copy(pictures, groups, link):
    CAT.save(pictures / "original.jpg")
    link(pictures / "original.jpg", pictures / "link to original.jpg")
    assert groups() == []
    shutil.copy(pictures / "original.jpg", pictures / "second.jpg")
    assert groups() == [(True, ["original.jpg", "second.jpg"])]
    (pictures / "second.jpg").unlink()
    link(pictures / "original.jpg", pictures / "second.jpg")
    assert groups(index=False) == []


def test_a_file_deleted_since_the_scan_vouches_for_no_other(pictures, groups):
    CAT.save(pictures / "a.jpg")
    shutil.copy(pictures / "a.jpg", pictures / "b.jpg")
    assert groups()
    (pictures / "a.jpg").unlink()
    assert groups(index=False) == []


def test_offline_photos_are_compared_by_what_is_stored(pictures, groups):
    CAT.save(pictures / "a.jpg")
    CAT.reduce(2).save(pictures / "b.jpg")
    online = groups()
    pictures.rename(pictures.with_name("away"))
    assert groups(index=False) == online == [(False, ["a.jpg", "b.jpg"])]


def test_a_stack_and_a_raw_twin_elsewhere_are_not_duplicates(library, pictures, groups):
    (pictures / "raw").mkdir()
    CAT.save(pictures / "IMG_1.jpg")
    CAT.save(pictures / "IMG_1-edited.jpg", quality=50)
    (pictures / "raw" / "IMG_1.dng").write_bytes(dng(CAT, preview=(pictures / "IMG_1.jpg").read_bytes()))
    assert groups() == [] and library.status().photos == 2


@pytest.mark.parametrize(
    ("other", "clock", "quality"),
    [(CAT, "10:00:01", 50), (CAT.point(lambda level: level + 1), "10:00:00", 90), (CAT.rotate(2), None, 90)],
    ids=["a second later", "the same second", "the hand moved"],
)
def test_shots_of_a_burst_are_not_duplicates(pictures, groups, other, clock, quality):
    CAT.save(pictures / "a.jpg", exif=taken("10:00:00"), quality=90)
    other.save(pictures / "b.jpg", exif=taken(clock) if clock else b"", quality=quality)
    assert groups() == []


def test_a_copy_without_a_date_does_not_join_two_shots(pictures, groups):
    CAT.save(pictures / "a.jpg", exif=taken("10:00:00"))
    CAT.save(pictures / "b.jpg", exif=taken("10:00:01"))
    CAT.reduce(2).save(pictures / "small.jpg")
    assert groups() in ([(False, ["a.jpg", "small.jpg"])], [(False, ["b.jpg", "small.jpg"])])


@pytest.mark.parametrize("name", ["Screenshot {}.png", "receipt {}.jpg"])
def test_pages_that_differ_in_one_figure_are_not_duplicates(pictures, groups, name):
    for number in (1, 2, 3):
        sheet = page(*RECEIPT, f"Total {number}.70", size=(600, 1200))
        sheet.save(pictures / name.format(number))
    sheet.reduce(2).save(pictures / "shared.jpg", quality=60)
    assert groups() == [(False, [name.format(3), "shared.jpg"])]


@pytest.mark.parametrize(("total", "count"), [("6.70", 1), ("8.70", 0)])
def test_offline_pages_are_told_apart_by_their_text(library, pictures, groups, total, count):
    page(*RECEIPT).save(pictures / "a.png")
    page(*RECEIPT).reduce(2).save(pictures / "b.png")
    groups()
    with library._db.writing():
        for name, line in (("a.png", "6.70"), ("b.png", total)):
            texts.store(library._db, library.info(pictures / name).id, 1, [*RECEIPT, line], [])
    pictures.rename(pictures.with_name("away"))
    assert len(groups(index=False)) == count


def test_blank_pictures_are_not_near_copies(pictures, groups):
    for side in (100, 200, 300):
        Image.new("RGB", (side, side)).save(pictures / f"{side}.jpg")
    assert groups() == []


def test_videos_are_near_copies_only_if_all_their_scenes_agree(pictures, groups):
    cat, coffee = CAT.resize((320, 240)), COFFEE.resize((320, 240))
    video(pictures / "a.mp4", [cat, cat, coffee], seconds=4, gop=5)
    video(pictures / "small.mp4", [image.reduce(2) for image in (cat, cat, coffee)], seconds=4, gop=5)
    video(pictures / "other end.mp4", [cat, cat, coffee.rotate(180)], seconds=4, gop=5)
    assert groups() == [(False, ["a.mp4", "small.mp4"])]


def test_near_hashes_are_found_among_thousands_of_equal_ones_in_few_pairs():
    random = np.random.default_rng(0)
    bits = random.integers(2, size=(20_000, 256), dtype=np.uint8)
    bits[10_000:15_000] = bits[10_000]
    bits[500:1000] = bits[:500] ^ (random.random((500, 256)) < 18 / 256)
    pairs, _ = near_hashes(np.packbits(bits, axis=1))
    assert {(row, row + 500) for row in range(500)} <= set(map(tuple, pairs.tolist()))
    assert len(pairs) < 64 * 5000 + 500
