"""A mount point is not a drive: cards, disks and shares take turns at one, and none is taken for another."""

import os
import shutil
import time

import pytest
from samples import photo, picture, run, saved, user_tags

from photosearch import PhotosearchError
from photosearch.records import Folder, IndexReport


class Slot:
    """A mount point, and the drives that can go into it."""

    def __init__(self, point, mounts, type):
        self.point, self._mounts, self._type, self._inside = point, mounts, type, None
        self._shelf = point.parents[1] / "shelf"

    def drive(self, name):
        return self._shelf / name

    def insert(self, name):
        if self._inside:
            self.point.rename(self.drive(self._inside))
            self._mounts.pop(self.point, None)
        self.point.parent.mkdir(exist_ok=True)
        if name:
            self.drive(name).rename(self.point)
            if self._type:
                self._mounts[self.point] = self._type, f"//nas/{name}" if self._type == "cifs" else "/dev/sdz1"
        self._inside = name


@pytest.fixture(params=["ext4", "vfat", "exfat", "cifs", None])
def slot(request, tmp_path, mounts):
    """Two drives with one file name in common. With no type, they are plain folders that take turns."""
    slot = Slot(tmp_path / "media" / "DISK", mounts, request.param)
    for seed, (name, colour) in enumerate([("one", "red"), ("two", "blue")]):
        photo(slot.drive(name) / "DCIM" / "DSC_0001.JPG", colour, seed)
        photo(slot.drive(name) / "DCIM" / f"{name}.JPG", colour, seed + 2)
        time.sleep(0.01)
    return slot


def online(library, query):
    return [match.online for match in library.search(query)]


def as_format_1(library):
    library._db.run("update directories set drive = null, inode = null")


@pytest.mark.parametrize("given", ["the mount point", "a folder on it", "the folder above"])
@pytest.mark.parametrize("is_old", [False, True], ids=["", "format 1"])
def test_drives_that_take_turns_are_each_offline_while_the_other_is_in(library, slot, monkeypatch, given, is_old):
    if given == "the folder above" and not slot._type:
        slot._type = "ext4"  # a plain folder that is replaced below a library folder is just deleted
    shared = slot.point / "DCIM" / "DSC_0001.JPG"
    slot.insert("one")
    library.index({"the mount point": slot.point, "a folder on it": shared.parent}.get(given, slot.point.parent))
    library.tags.add("mine", [shared])
    if is_old:
        as_format_1(library)
    slot.insert("two")
    assert online(library, "red") == [False, False]
    assert library.index() == IndexReport(embedded=2)
    assert (online(library, "red"), online(library, "blue"), user_tags(library, shared)) == (
        [False, False], [True, True], [],
    )  # fmt: skip
    assert [(each.files, library.status().missing) for each in library.status().other_drives] == [(2, 0)]
    later = time.time() + 31 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert (library.index(), library.forget_missing()) == (IndexReport(), 0)
    slot.insert("one")
    assert (online(library, "red"), user_tags(library, shared)) == ([True, True], ["mine"])
    assert library.index() == IndexReport()
    assert (online(library, "red"), online(library, "blue")) == ([True, True], [False, False])


@pytest.mark.parametrize("is_old", [False, True], ids=["", "format 1"])
def test_the_same_drive_is_known_though_its_files_were_renamed_deleted_and_added(library, slot, is_old):
    photo(slot.drive("one") / "DCIM" / "third.JPG", seed=8)
    slot.insert("one")
    library.index(slot.point)
    if is_old:
        as_format_1(library)
    (slot.point / "DCIM" / "one.JPG").unlink()
    photo((slot.point / "DCIM").rename(slot.point / "Trip") / "new.JPG", seed=9)
    assert library.index() == IndexReport(embedded=1, moved=2, missing=1)
    assert library.status().other_drives == []


def test_a_card_is_known_after_its_times_shift_with_the_time_zone(library, tmp_path, mounts):
    mounts[card := tmp_path / "CARD"] = "vfat", "/dev/sdz1"
    paths = [photo(card / f"{seed}.jpg", seed=seed) for seed in range(4)]
    library.index(card)
    paths.pop().unlink()
    for path in paths:
        os.utime(path, (0, path.stat().st_mtime + 3600))
    assert online(library, "red").count(True) == 3
    assert library.index() == IndexReport(missing=1)


@pytest.mark.parametrize("type", ["ext4", "cifs"])
def test_a_backup_that_lacks_some_photos_is_not_taken_for_its_source(library, tmp_path, mounts, type):
    slot = Slot(tmp_path / "media" / "DISK", mounts, type)
    for seed in range(5):
        photo(slot.drive("source") / f"{seed}.jpg", seed=seed)
    time.sleep(0.02)
    (shutil.copytree(slot.drive("source"), slot.drive("backup")) / "0.jpg").unlink()
    slot.insert("source")
    library.index(slot.point)
    slot.insert("backup")
    assert library.index() == IndexReport()
    assert sorted((match.online, match.also) for match in library.search("red")) == [(False, [])] + [(True, [])] * 4


def test_a_disk_that_was_restored_whole_takes_the_place_of_the_old_one(library, pictures, tmp_path):
    photo(pictures / "a.jpg")
    photo(pictures / "b.jpg", seed=1)
    library.index(pictures)
    shutil.copytree(pictures.rename(tmp_path / "old"), pictures, copy_function=shutil.copy)
    assert (library.index(), library.status().other_drives) == (IndexReport(), [])


def test_a_displaced_drive_is_found_on_the_next_mount_point(library, slot, mounts):
    if not slot._type:
        slot._type = "ext4"
    for name in ("one", "two"):
        slot.insert(name)
        library.index(slot.point)
    beside = slot.drive("one").rename(slot.point.with_name("DISK1"))
    mounts[beside] = slot._type, "//nas/one"
    assert library.index() == IndexReport()
    assert library.status().folders == [Folder(slot.point, True), Folder(beside, True)]
    assert online(library, "") == [True] * 4


@pytest.mark.parametrize("scanned", [False, True])
def test_nothing_of_one_card_is_done_to_the_file_of_another(library, slot, tmp_path, scanned):
    shared = slot.point / "DCIM" / "DSC_0001.JPG"
    slot.insert("one")
    library.index(slot.point)
    library.tags.add("first", [shared])
    slot.insert("two")
    if scanned:
        library.index()
    done = library.tags.export_xmp()
    assert (done.written, done.offline, list(slot.point.rglob("*.xmp"))) == ([], 1, [])
    assert library.copy_to(library.search("tag:first"), tmp_path / "out").paths == []
    library.tags.add("second", [shared])
    library.index()
    assert user_tags(library, shared) == ["second"]
    slot.insert("one")
    assert [path.read_text().count("first") > 0 for path in library.tags.export_xmp().written] == [True]
    assert user_tags(library, shared) == ["first"]


def test_no_sidecar_goes_beside_another_picture_of_the_same_size_and_time(library, pictures):
    path = saved(picture("red"), pictures / "a.bmp")
    library.index(pictures)
    library.tags.add("mine", [path])
    mtime_ns = saved(picture("blue", 1), path).stat().st_mtime_ns
    library._db.run("update files set mtime_ns = ?, ctime_ns = ?", [mtime_ns, path.stat().st_ctime_ns])
    if path.stat().st_ctime_ns != mtime_ns:  # on a card the two are equal
        os.utime(path)
    assert library.tags.export_xmp().written == []


def test_forgetting_a_file_on_one_card_leaves_its_namesake_on_the_other(library, slot):
    shared = slot.point / "DCIM" / "DSC_0001.JPG"
    for name in ("one", "two"):
        slot.insert(name)
        library.index(slot.point)
    assert library.forget(shared) == 1
    for name, counts in [("one", (2, 1)), ("two", (2, 1))]:
        slot.insert(name)
        assert library.index() == IndexReport()
        assert (len(library.search("red")), len(library.search("blue"))) == counts


def test_a_path_forgotten_in_format_1_stays_out_on_whichever_card_it_was(library, slot):
    slot.insert("one")
    library.index(slot.point)
    library.forget(slot.point / "DCIM" / "DSC_0001.JPG")
    library._db.run("delete from forgotten_marks")
    library._db.run("update forgotten set marked_mtime_ns = null")
    for name in ("two", "one"):
        slot.insert(name)
        library.index()
    assert [match.path.name for match in library.search("red")] == ["one.JPG"]


def test_a_drive_that_will_not_come_back_can_be_forgotten_alone(library, slot):
    for name in ("one", "two"):
        slot.insert(name)
        library.index(slot.point)
    assert library.forget(slot.point, offline=True) == 2
    assert (library.index(), online(library, ""), library.status().other_drives) == (IndexReport(), [True, True], [])
    with pytest.raises(PhotosearchError, match=r"Nothing in .* is offline"):
        library.forget(slot.point, offline=True)


def test_a_relocated_photo_takes_the_date_of_its_new_folder(library, pictures):
    photo(pictures / "scan.jpg")
    library.index(pictures)
    library.relocate(pictures, new := pictures.rename(pictures.with_name("1975")))
    assert library.info(new / "scan.jpg").taken_at == "1975"


def test_relocate_gives_up_nothing_that_the_new_folder_lacks(library, pictures, tmp_path):
    paths = [photo(pictures / "a" / f"{seed}.jpg", seed=seed) for seed in range(10)]
    library.index(pictures)
    library.tags.add("mine", paths[:3])
    (new := tmp_path / "new" / "a").mkdir(parents=True)
    shutil.copy(paths[0], new)
    photo(new / "1.jpg", "blue", 1)  # an edit of it
    photo(new / "2.jpg", "green", 77)  # another picture
    pictures.rename(tmp_path / "away")
    library.index()
    assert "lacks 9 files" in run("relocate", pictures, new.parent).stderr
    library.index()
    assert (library.status().missing, library.status().photos) == (0, 12)
    assert [user_tags(library, new / f"{seed}.jpg") for seed in range(3)] == [["mine"], ["mine"], []]
    (tmp_path / "away").rename(pictures)
    assert library.index().embedded == 0
    assert online(library, "") == [True] * 12
