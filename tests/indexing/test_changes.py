"""What a scan makes of files that change, move, vanish and come back."""

import errno
import os
import shutil
import time
from datetime import datetime
from types import SimpleNamespace

import pytest
from media.specimens import video
from PIL import Image
from samples import photo, picture, user_tags

from photosearch import PhotosearchError
from photosearch.indexing.scan import listing
from photosearch.indexing.stages import pipeline
from photosearch.records import Folder, IndexReport


def listed(library, query=""):
    return sorted(match.path.name for match in library.search(query, limit=None))


def test_a_second_run_embeds_only_what_is_new_or_changed(library, pictures):
    for colour in ("red", "green", "blue"):
        photo(pictures / f"{colour}.jpg", colour)
    assert library.index(pictures) == IndexReport(embedded=3)
    revision = library.revision()
    assert library.index() == IndexReport()
    assert library.revision() == revision
    photo(pictures / "new.jpg", "yellow")
    photo(pictures / "red.jpg", "black")
    os.utime(pictures / "blue.jpg")
    assert library.index() == IndexReport(embedded=2)
    assert listed(library, "black") == ["red.jpg"]
    assert "red.jpg" not in [each.path.name for each in library.search("red", literal=True)]


def test_a_deleted_photo_leaves_the_results_and_comes_back_with_its_tag(library, pictures):
    red, _ = photo(pictures / "red.jpg"), photo(pictures / "blue.jpg", "blue")
    library.index(pictures)
    library.tags.add("mine", [red])
    content = red.read_bytes()
    red.unlink()
    assert library.index() == IndexReport(missing=1)
    assert listed(library) == ["blue.jpg"]
    assert library.index() == IndexReport()
    (pictures / "again.jpg").write_bytes(content)
    assert library.index().embedded == 0
    assert user_tags(library, pictures / "again.jpg") == ["mine"]


def test_what_is_missing_for_thirty_days_is_erased_but_for_its_tags(library, pictures, monkeypatch):
    red, _ = photo(pictures / "red.jpg"), photo(pictures / "blue.jpg", "blue")
    library.index(pictures)
    library.tags.add("mine", [red])
    red.unlink()
    library.index()
    later = time.time() + 31 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    library.index()
    assert library.status().missing == 0
    photo(red)
    assert library.index().embedded == 1
    assert user_tags(library, red) == ["mine"]


@pytest.mark.parametrize("move", [os.rename, lambda old, new: (shutil.copytree(old, new), shutil.rmtree(old))])
def test_a_moved_folder_costs_no_model_pass_and_keeps_its_tags(library, pictures, move):
    for seed in range(3):
        photo(pictures / "2019" / "trip" / f"{seed}.jpg", seed=seed)
    library.index(pictures)
    library.tags.add("mine", [pictures / "2019/trip/1.jpg"])
    move(pictures / "2019", pictures / "Old")
    assert library.index() == IndexReport(moved=3)
    assert user_tags(library, pictures / "Old/trip/1.jpg") == ["mine"]
    assert [match.also for match in library.search("")] == [[], [], []]
    assert library.status().missing == 0


def test_a_renamed_file_is_not_even_read(library, pictures):
    photo(pictures / "a.jpg")
    library.index(pictures)
    (pictures / "a.jpg").rename(pictures / "IMG_20190304_101112.jpg")
    indexer = library.indexer()
    indexer.scan([pictures])
    assert library.pending() == 0
    assert [(match.taken_at[:10], match.date_source) for match in library.search("")] == [("2019-03-04", "name")]


@pytest.mark.parametrize("leaves", ["nothing", "an empty folder", "only litter"])
def test_an_unplugged_folder_stays_searchable(library, pictures, tmp_path, leaves):
    red = photo(pictures / "deep" / "red.jpg")
    library.index(pictures)
    library.tags.add("mine", [red])
    pictures.rename(tmp_path / "away")
    if leaves != "nothing":
        pictures.mkdir()
    if leaves == "only litter":
        (pictures / ".DS_Store").touch()
    assert not library.search("red")[0].online
    assert library.index(pictures) == IndexReport()
    assert library.forget_missing() == 0
    (match,) = library.search("red")
    assert (match.path, match.online, library.status().folders) == (red, False, [Folder(pictures, False)])
    assert library.thumbnail(match).size[0] > 0
    shutil.rmtree(pictures, ignore_errors=True)
    (tmp_path / "away").rename(pictures)
    assert library.index() == IndexReport()
    assert library.search("red")[0].online
    assert user_tags(library, red) == ["mine"]


@pytest.mark.parametrize("leaves", ["nothing", "an empty folder", "a stray file"])
def test_an_unmounted_drive_below_a_folder_is_offline(library, pictures, tmp_path, mounts, leaves):
    photo(pictures / "blue.jpg", "blue")
    photo(pictures / "nas" / "2019" / "red.jpg")
    mounts[pictures / "nas"] = "nfs", "nas:/photos"
    library.index(pictures)
    del mounts[pictures / "nas"]
    (pictures / "nas").rename(tmp_path / "away")
    if leaves != "nothing":
        (pictures / "nas").mkdir()
    if leaves == "a stray file":
        (pictures / "nas" / "backup.log").touch()
    assert library.index() == IndexReport()
    assert [match.online for match in library.search("red")] == [False]
    assert library.status().folders == [Folder(pictures, True), Folder(pictures / "nas", False)]


def test_a_drive_is_recognised_on_another_mount_point(library, tmp_path, mounts):
    old, new = tmp_path / "media" / "DISK", tmp_path / "media" / "DISK1"
    photo(old / "Photos" / "red.jpg")
    mounts[old] = "ext4", "/dev/sdb1"
    library.index(old / "Photos")
    old.rename(new)
    mounts[new] = mounts.pop(old)
    assert library.index().embedded == 0
    assert library.status().folders == [Folder(new / "Photos", True)]
    assert [(match.path, match.also) for match in library.search("red")] == [(new / "Photos/red.jpg", [])]


@pytest.mark.parametrize("given", ["itself", "its parent"])
def test_a_library_folder_that_moved_is_recognised_when_indexed(library, pictures, tmp_path, given):
    photo(pictures / "a" / "red.jpg")
    library.index(pictures)
    (tmp_path / "new").mkdir()
    moved = pictures.rename(tmp_path / "new" / "Photos")
    folder = moved if given == "itself" else moved.parent
    assert library.index(folder).embedded == 0
    assert library.status().folders == [Folder(folder, True)]
    assert [(match.path, match.also) for match in library.search("red")] == [(moved / "a/red.jpg", [])]


def test_a_backup_is_not_taken_for_the_unplugged_drive(library, pictures, tmp_path):
    red = photo(pictures / "red.jpg")
    library.index(pictures)
    time.sleep(0.02)  # for a ctime of its own
    backup = shutil.copytree(pictures, tmp_path / "backup")
    pictures.rename(tmp_path / "away")
    assert library.index(backup).embedded == 0
    assert [(match.path, match.also) for match in library.search("red")] == [(backup / "red.jpg", [red])]


@pytest.mark.parametrize("indexed_already", [False, True])
def test_relocate_follows_a_copied_folder(library, pictures, tmp_path, indexed_already):
    red = photo(pictures / "a" / "red.jpg")
    library.index(pictures)
    library.tags.add("mine", [red])
    new = shutil.copytree(pictures, tmp_path / "new")
    shutil.rmtree(pictures)
    if indexed_already:
        library.index(new)
    with pytest.raises(PhotosearchError, match="does not hold the photos"):
        library.relocate(pictures, tmp_path / "typo")
    library.relocate(pictures, new)
    assert [(m.path, m.also, m.online) for m in library.search("tag:mine")] == [(new / "a/red.jpg", [], True)]
    assert library.index().embedded == 0
    assert library.status().folders == [Folder(new, True)]


@pytest.mark.parametrize("order", [1, -1])
def test_nested_folders_hold_each_file_once(library, pictures, order):
    photo(pictures / "red.jpg")
    photo(pictures / "inner" / "blue.jpg", "blue")
    assert sum(library.index(folder).embedded for folder in [pictures, pictures / "inner"][::order]) == 2
    assert [match.also for match in library.search("")] == [[], []]
    photo(pictures / "inner" / "green.jpg", "green")
    assert library.index(pictures).embedded == 1


def test_an_unreadable_directory_is_offline_and_listed(library, pictures, monkeypatch):
    photo(pictures / "locked" / "red.jpg")
    library.index(pictures)
    scandir = os.scandir

    def refuse(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        assert library.index() == IndexReport()
    assert listed(library) == ["red.jpg"]
    assert [(p.path, "Permission denied" in p.reason) for p in library.status().problems] == [
        (pictures / "locked", True)
    ]
    library.index()
    assert library.status().problems == []


@pytest.mark.parametrize("preallocated", [False, True])
def test_a_half_written_file_is_read_again_though_its_mtime_is_put_back(library, pictures, preallocated):
    path = photo(pictures / "red.jpg", size=(800, 600))
    whole, status = path.read_bytes(), path.stat()
    path.write_bytes(whole[: len(whole) // 2].ljust(len(whole) * preallocated, b"\0"))
    os.utime(path, ns=(0, status.st_mtime_ns))
    library.index(pictures)
    path.write_bytes(whole)
    os.utime(path, ns=(0, status.st_mtime_ns))
    assert library.index() == IndexReport(embedded=1)
    assert (listed(library, "red"), library.status().problems) == (["red.jpg"], [])


def test_an_edit_in_place_changes_the_picture_and_keeps_the_tags(library, pictures):
    path = photo(pictures / "a.jpg")
    library.index(pictures)
    library.tags.add("mine", [path])
    exif = Image.Exif()
    exif[0x0112] = 6
    picture().save(path, exif=exif)
    library.index()
    turned = library.info(path)
    assert (turned.width, turned.height) == (64, 96)
    assert library.thumbnail(turned).height > library.thumbnail(turned).width
    path.write_bytes(b"half")
    library.index()
    photo(path, "blue")
    library.index()
    assert (listed(library, "blue"), user_tags(library, path)) == (["a.jpg"], ["mine"])


@pytest.mark.parametrize(("seed", "kept"), [(1, []), (0, ["mine"])], ids=["reused name", "corrected date"])
def test_tags_do_not_pass_to_another_photo_of_the_same_name(library, pictures, seed, kept):
    path = photo(pictures / "DSC_0001.JPG", taken="2019:01:01 10:00:00")
    library.index(pictures)
    library.tags.add("mine", [path])
    photo(path, seed=seed, taken="2024:06:01 10:00:00")
    library.index()
    assert user_tags(library, path) == kept


def test_links_are_followed_once_and_never_in_circles(library, pictures, tmp_path):
    photo(pictures / "a" / "red.jpg")
    photo(tmp_path / "beside.jpg", "yellow")
    photo(tmp_path / "nas" / "blue.jpg", "blue")
    for link, target in {
        "dangling.jpg": "nowhere.jpg", "a/up": "..", "above": "..", "twice": "a", "nas": "../nas",
        "../nas/back": "../Pictures", "../nas/self": ".", "loop.jpg": "loop.jpg",
    }.items():  # fmt: skip
        (pictures / link).symlink_to(target)
    os.mkfifo(pictures / "pipe.jpg")
    assert library.index(pictures) == IndexReport(embedded=2)
    assert [(match.path, match.also) for match in library.search("blue")] == [(pictures / "nas/blue.jpg", [])]
    (tmp_path / "nas").rename(tmp_path / "away")
    assert library.index() == IndexReport()
    (pictures / "nas").unlink()
    assert library.index() == IndexReport(missing=1)


def test_litter_is_skipped_by_default_and_the_list_can_be_changed(library, pictures, home):
    litter = ["._IMG_1.JPG", "@eaDir/a.jpg", "#recycle/b.jpg", ".thumbnails/c.png", "Previews.lrdata/d.jpg"]
    own = ["Private/e.jpg", "Work/Scans/f.jpg", "[old]/g.jpg", "Trip/h.png"]
    for seed, name in enumerate([*litter, *own, "Scans/kept.jpg"]):
        photo(pictures / name, seed=seed)
    config = (home / "config.toml").read_text()
    (home / "config.toml").write_text(config + f"ignore = ['private/', 'Work/Scans', '[old]', '{pictures}/Trip/*.png']")
    library.index(pictures)
    assert (listed(library), library.status().ignored) == (["kept.jpg"], 9)
    (home / "config.toml").write_text(config + "default_ignore = []")
    library.index()
    assert len(listed(library)) == 10


def test_cloud_placeholders_are_counted_and_stay_searchable(library, pictures):
    red = photo(pictures / "red.jpg")
    library.index(pictures)
    content = red.read_bytes()
    red.unlink()
    for name in (".red.jpg.icloud", ".never.jpg.icloud"):
        (pictures / name).write_bytes(b"bplist")
    assert library.index() == IndexReport()
    assert (library.status().in_cloud, [match.online for match in library.search("red")]) == (2, [False])
    red.write_bytes(content)
    assert library.index() == IndexReport()
    assert library.search("red")[0].online


@pytest.mark.parametrize(
    ("status", "expected"),
    [({"st_file_attributes": 0x400020}, True), ({"st_flags": 0x40000000}, True), ({"st_file_attributes": 0x20}, False)],
)
def test_onedrive_and_icloud_placeholders_are_seen_from_stat(status, expected):
    assert listing.is_placeholder(SimpleNamespace(**status)) is expected


def test_a_placeholder_is_never_opened(library, pictures, monkeypatch):
    photo(pictures / "red.jpg")
    monkeypatch.setattr(listing, "_HAS_PLACEHOLDERS", True)
    monkeypatch.setattr(listing, "is_placeholder", lambda status: True)
    assert library.index(pictures) == IndexReport()
    assert (library.status().in_cloud, library.pending()) == (1, 0)


def test_originals_and_their_folders_are_unchanged(library, pictures):
    red = photo(pictures / "a" / "red.jpg")
    (pictures / "junk.jpg").write_text("junk")

    def state():
        paths = [pictures, *pictures.rglob("*")]
        return {p: (p.is_file() and p.read_bytes(), p.stat().st_mtime_ns, p.stat().st_ctime_ns) for p in paths}

    before = state()
    library.index(pictures)
    library.tags.add("mine", [red])
    library.search(f"like:{red}")
    library.forget(pictures, purge=True)
    assert state() == before


@pytest.mark.parametrize("moved", ["Trip", "Trip/red.jpg"])
@pytest.mark.parametrize("one_by_one", [False, True])
def test_a_folder_that_was_emptied_into_another_stays_in_the_library(library, pictures, tmp_path, moved, one_by_one):
    inbox = tmp_path / "Inbox"
    photo(inbox / "Trip" / "red.jpg")
    photo(pictures / "blue.jpg", "blue")
    library.index(inbox, pictures)
    time.sleep(0.02)  # a rename gives a file a new ctime
    (inbox / moved).rename(pictures / (inbox / moved).name)
    shutil.rmtree(inbox / "Trip", ignore_errors=True)
    if one_by_one:
        library.index(pictures)
    library.index()
    assert [match.also for match in library.search("red")] == [[]]
    assert library.status().folders == [Folder(inbox, True), Folder(pictures, True)]
    photo(inbox / "green.jpg", "green")
    assert library.index() == IndexReport(embedded=1)


def test_a_share_that_answers_only_with_errors_stops_no_other_folder(library, pictures, tmp_path, monkeypatch):
    share = photo(tmp_path / "nas" / "red.jpg").parent
    library.index(share, pictures)
    photo(pictures / "blue.jpg", "blue")

    def stale(real):
        def call(path, *arguments, **options):
            if str(path).startswith(str(share)):
                raise OSError(errno.ESTALE, "Stale file handle")
            return real(path, *arguments, **options)

        return call

    for name in ("stat", "lstat", "scandir"):
        monkeypatch.setattr(os, name, stale(getattr(os, name)))
    assert library.index() == IndexReport(embedded=1)
    assert library.index(share) == IndexReport()
    assert not library.info(share / "red.jpg").online
    with pytest.raises(PhotosearchError, match="is not in the library"):
        library.info(share / "other.jpg")
    assert library.forget(share / "red.jpg") == 1


def test_files_that_went_offline_before_they_were_read_are_counted(library, pictures, tmp_path):
    library.index(pictures)
    photo(pictures / "red.jpg")
    library.indexer().scan([pictures])
    pictures.rename(tmp_path / "away")
    library.index()
    assert (library.status().pending, library.status().offline) == (0, 1)


def test_tags_follow_an_edit_that_was_also_copied_before_the_next_scan(library, pictures, monkeypatch):
    monkeypatch.setattr(pipeline, "_WRITE_FILES", 1)
    edited = photo(pictures / "a.jpg")
    library.index(pictures)
    library.tags.add("mine", [edited])
    os.utime(photo(edited, "blue"), (0, 1e9))
    for seed in range(2, 60):
        os.utime(photo(pictures / f"{seed}.jpg", seed=seed), (0, 1.1e9))
    shutil.copy(edited, pictures / "backup.jpg")
    library.index()
    assert user_tags(library, edited) == ["mine"]


@pytest.mark.parametrize(("name", "is_the_drive"), [("DISK1", True), ("BACKUP", False)])
def test_a_backup_is_not_taken_for_its_source_where_files_have_no_ctime(library, tmp_path, mounts, name, is_the_drive):
    old, new = tmp_path / "media" / "DISK", tmp_path / "media" / name
    photo(old / "red.jpg")
    mounts[old] = "exfat", "/dev/sdb1"
    library.index(old)
    time_ns = photo(new / "red.jpg").stat().st_mtime_ns
    library._db.run("update files set mtime_ns = ?, ctime_ns = ?", [time_ns, time_ns])  # as on exFAT
    shutil.rmtree(old)
    mounts[new] = mounts.pop(old)
    library.index()
    assert library.status().folders == [Folder(new, True) if is_the_drive else Folder(old, False)]


def test_a_folder_is_not_relocated_into_itself(library, pictures, tmp_path):
    library.index(photo(pictures / "red.jpg").parent)
    moved = shutil.copytree(pictures, tmp_path / "disk" / pictures.relative_to(pictures.anchor))
    with pytest.raises(PhotosearchError, match="lie inside each other"):
        library.relocate(pictures.anchor, tmp_path / "disk")
    library.relocate(pictures, moved)
    assert library.roots() == [moved]


@pytest.mark.parametrize("way", ["Pictures/link", "nas"])
def test_a_linked_folder_stays_when_a_part_of_it_is_added(library, pictures, tmp_path, way):
    photo(tmp_path / "nas" / "2018" / "red.jpg")
    (pictures / "link").symlink_to(tmp_path / "nas")
    library.index(pictures)
    photo(tmp_path / "nas" / "2019" / "blue.jpg", "blue")
    assert library.index(tmp_path / way / "2019") == IndexReport(embedded=1)
    assert library.index() == IndexReport()
    assert [match.also for match in library.search("")] == [[], []]


def test_a_new_file_that_reuses_an_inode_is_read(library, pictures):
    old, new = pictures / "a.tif", pictures / "b.tif"
    picture("red").save(old)
    photo(pictures / "other.jpg", "green")
    library.index(pictures)
    library.tags.add("mine", [old])
    status = old.stat()
    time.sleep(0.02)
    old.unlink()
    picture("blue", 1).save(new)
    os.utime(new, ns=(status.st_atime_ns, status.st_mtime_ns))
    library._db.run("update files set inode = ? where name = ?", [new.stat().st_ino, b"a.tif"])  # if it was not reused
    assert new.stat().st_size == status.st_size
    assert library.index() == IndexReport(embedded=1, missing=1)
    assert (listed(library, "blue"), user_tags(library, new), library.duplicates()) == (["b.tif"], [], [])


@pytest.mark.parametrize("also", ["nothing", "a rename", "a copy"])
def test_a_video_whose_dates_change_is_read_again(library, pictures, also):
    path = pictures / "clip.mp4"
    video(path, [picture("red"), picture("blue")] * 3)
    padding = (3 << 20).to_bytes(4) + b"free" + bytes((3 << 20) - 8)
    data = path.read_bytes()
    moov = data.index(b"moov") - 4
    data = bytearray(data[:moov] + padding + data[moov:] + padding)  # its dates lie between the sampled blocks

    def date(year):
        for box in (b"mvhd", b"tkhd", b"mdhd"):
            seconds = int((datetime(year, 6, 1) - datetime(1904, 1, 1)).total_seconds())
            data[data.index(box) + 8 : data.index(box) + 16] = seconds.to_bytes(4) * 2
        path.write_bytes(data)

    date(2015)
    if also == "a copy":
        shutil.copy(path, pictures / "copy.mp4")
    library.index(pictures)
    library.tags.add("mine", [path])
    date(2021)
    if also == "a rename":
        path = path.rename(pictures / "renamed.mp4")
    library.index()
    assert (library.info(path).taken_at[:4], user_tags(library, path)) == ("2021", ["mine"])
    assert also != "a copy" or library.info(pictures / "copy.mp4").taken_at[:4] == "2015"
