"""The user's word follows a picture through edits, and never jumps to another picture."""

import os
import shutil
import time

import pytest
from pages import page
from PIL import ExifTags, Image, ImageDraw, ImageEnhance, ImageOps
from samples import saved, scene, user_tags
from skimage import data

CAT, COFFEE = Image.fromarray(data.chelsea()), Image.fromarray(data.coffee())


def captioned(image):
    image = image.copy()
    ImageDraw.Draw(image).rectangle((0, image.height * 0.8, *image.size), "black")
    return image


EDITS = {
    "turned": lambda image: image.rotate(90, expand=True),
    "cropped": lambda image: image.crop((120, 40, 380, 240)),
    "straightened": lambda image: ImageOps.crop(image.rotate(5, Image.Resampling.BICUBIC), 30),
    "mirrored and grey": lambda image: ImageOps.mirror(image).convert("L"),
    "brighter and smaller": lambda image: ImageEnhance.Brightness(image).enhance(1.4).reduce(2),
    "captioned": captioned,
}


def taken(clock):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2020:05:05 {clock}"
    return exif


def replace(image, path, **options):
    """As most editors save: to a new file, which then takes the name."""
    return saved(image, path.with_name("draft" + path.suffix), **options).replace(path)


@pytest.fixture
def tagged(library, pictures):
    path = saved(CAT, pictures / "Trip" / "a.jpg")
    saved(scene(), pictures / "Trip" / "other.jpg")
    library.index(pictures)
    library.tags.add("mine", [path])
    return path


@pytest.mark.parametrize("edit", EDITS)
def test_a_tag_follows_each_kind_of_edit(library, tagged, edit):
    replace(EDITS[edit](CAT), tagged)
    library.index()
    assert user_tags(library, tagged) == ["mine"]


@pytest.mark.parametrize("scan_between", [False, True])
@pytest.mark.parametrize("rename_folder", [False, True])
def test_a_tag_follows_an_edit_that_was_indexed_elsewhere_first(library, pictures, tagged, scan_between, rename_folder):
    copy = saved(EDITS["cropped"](CAT), pictures / "Edits" / "b.jpg")
    library.index()
    library.tags.add("later", [tagged])
    assert user_tags(library, copy) == []
    if scan_between:
        tagged.unlink()
        library.index()
    copy.replace(tagged)
    folder = tagged.parent.rename(pictures / "Renamed") if rename_folder else tagged.parent
    library.index()
    assert user_tags(library, folder / "a.jpg") == ["later", "mine"]


@pytest.mark.parametrize("save", [saved, replace])
@pytest.mark.parametrize("has_backup", [False, True])
def test_a_tag_follows_an_edit_whose_folder_is_renamed_before_the_scan(library, pictures, tagged, save, has_backup):
    if has_backup:
        shutil.copy(tagged, pictures / "backup.jpg")
        library.index()
    os.utime(save(EDITS["turned"](CAT), tagged), (0, 1e9))
    renamed = tagged.parent.rename(pictures / "Renamed")
    library.index()
    assert user_tags(library, renamed / "a.jpg") == ["mine"]


@pytest.mark.parametrize("scan_between", [False, True])
def test_a_tag_follows_a_version_saved_under_another_name_once_the_original_is_gone(
    library, pictures, tagged, scan_between
):
    converted = saved(EDITS["cropped"](CAT), pictures / "Finished" / "cat.png")
    unrelated = saved(COFFEE, pictures / "Finished" / "coffee.png")
    if scan_between:
        library.index()
    tagged.unlink()
    library.index()
    assert (user_tags(library, converted), user_tags(library, unrelated)) == (["mine"], [])


def test_the_latest_word_holds_when_an_edit_is_reverted(library, tagged):
    original = tagged.read_bytes()
    saved(EDITS["turned"](CAT), tagged)
    library.index()
    library.tags.add("since", [tagged])
    library.tags.remove("mine", [tagged])
    tagged.write_bytes(original)
    assert library.index().embedded == 0
    assert user_tags(library, tagged) == ["since"]


def test_a_file_can_be_tagged_between_its_edit_and_the_scan(library, tagged):
    library.tags.add("since", [saved(EDITS["turned"](CAT), tagged)])
    library.index()
    assert user_tags(library, tagged) == ["mine", "since"]


LETTER = [f"{word} and so on, line {number}" for number, word in enumerate(["Dear", "we", "regret", "to", "say"] * 2)]


@pytest.mark.parametrize(
    ("first", "second"),
    [(CAT, COFFEE), (page(*LETTER, letters=18), page(*[line[::-1] for line in LETTER], letters=18))],
    ids=["photos", "pages"],
)
def test_another_picture_under_the_same_name_gets_no_tag(library, pictures, first, second):
    path = saved(first, pictures / "scan.png")
    library.index(pictures)
    library.tags.add("mine", [path])
    saved(second, path)
    library.index()
    assert user_tags(library, path) == []


def test_a_tag_does_not_pass_from_a_deleted_near_copy_to_the_photo_that_was_kept(library, pictures):
    small, kept = saved(CAT.reduce(2), pictures / "small.jpg"), saved(CAT, pictures / "a" / "kept.jpg")
    library.index(pictures)
    library.tags.add("to delete", [small])
    small.unlink()
    moved = kept.parent.rename(pictures / "b")
    library.index()
    assert user_tags(library, moved / "kept.jpg") == []


@pytest.mark.parametrize("second", ["10:00:00", "10:00:01"])
def test_a_tag_does_not_pass_to_the_next_frame_of_a_renumbered_burst(library, pictures, second):
    moved = CAT.copy()
    moved.paste(CAT.crop((100, 60, 220, 180)), (108, 66))
    first, other = saved(CAT, pictures / "1.jpg", exif=taken("10:00:00")), pictures / "2.jpg"
    saved(moved, other, exif=taken(second))
    library.index(pictures)
    library.tags.add("blinked", [first])
    other.replace(first)
    library.index()
    assert user_tags(library, first) == []


@pytest.mark.parametrize("where", ["Edits/b.jpg", "Trip/b.jpg"])
def test_a_dated_edit_of_the_same_size_is_not_taken_for_a_burst(library, pictures, where):
    path = saved(CAT, pictures / "Trip" / "a.jpg", exif=taken("10:00:00"))
    shutil.copy(path, pictures / "backup.jpg")
    library.index(pictures)
    library.tags.add("mine", [path])
    time.sleep(0.02)  # the clock of a file system is coarse
    edit = saved(captioned(CAT), pictures / where, exif=taken("10:00:00"))
    library.index()
    edit.replace(path)
    library.index()
    assert user_tags(library, path) == ["mine"]


@pytest.mark.parametrize(
    ("between", "then", "tags"),
    [(EDITS["cropped"](CAT), CAT, ["mine", "since"]), (CAT.reduce(2), captioned(CAT), ["mine", "since"]),
     (COFFEE, COFFEE.reduce(2), ["since"]), (COFFEE, CAT, ["mine"])],
    ids=["reverted", "edited again", "another picture, edited", "another picture, taken away"],
)  # fmt: skip
def test_a_tag_on_a_version_that_no_scan_saw_follows_its_picture(library, tagged, between, then, tags):
    library.tags.add("since", [saved(between, tagged)])
    saved(then, tagged)
    library.index()
    assert user_tags(library, tagged) == tags


@pytest.mark.parametrize("keeps_mtime", [False, True])
@pytest.mark.parametrize("has_backup", [False, True])
def test_a_tag_follows_an_edit_that_is_moved_before_the_scan(library, pictures, tagged, keeps_mtime, has_backup):
    if has_backup:
        shutil.copy(tagged, pictures / "backup.jpg")
    library.index()
    moved = saved(EDITS["turned"](CAT), pictures / "Moved" / tagged.name)
    if keeps_mtime:
        os.utime(moved, (0, int(tagged.stat().st_mtime)))
    tagged.unlink()
    library.index()
    assert user_tags(library, moved) == ["mine"]


def test_a_version_saved_elsewhere_gets_only_what_was_said_before_that(library, pictures, tagged):
    time.sleep(0.02)
    new = saved(EDITS["turned"](CAT), pictures / "new.jpg")
    library.index()
    library.tags.add("to delete", [tagged])
    tagged.unlink()
    library.index()
    assert user_tags(library, new) == ["mine"]


def test_the_time_of_an_unset_clock_does_not_make_two_pictures_one(library, pictures):
    library.index(saved(CAT, path := pictures / "a.jpg", exif=taken("00:00:00")).parent)
    library.tags.add("mine", [path])
    saved(COFFEE, path, exif=taken("00:00:00"))
    library.index()
    assert user_tags(library, path) == []


def test_a_file_that_is_overwritten_unnoticeably_is_read_though_its_folder_is_renamed(library, pictures):
    path = saved(CAT.resize((90, 60)), pictures / "Old" / "a.tif")
    library.index(pictures)
    library.tags.add("mine", [path])
    before = path.stat()
    os.utime(saved(COFFEE.resize((90, 60)), path), ns=(0, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    renamed = path.parent.rename(pictures / "New")
    assert (library.index().embedded, user_tags(library, renamed / "a.tif")) == (1, [])
