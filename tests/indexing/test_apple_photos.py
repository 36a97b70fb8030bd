"""A Photos library is indexed as its database says, and is never written to."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from photos_bundle import RELEASES, Bundle
from samples import everything_in, photo, run, user_tags

from photosearch import Library
from photosearch.errors import PhotosearchError
from photosearch.indexing.scan import linking, reconcile
from photosearch.indexing.scan.ignoring import IgnoreRules
from photosearch.media.apple_photos import assets, layout, opening
from photosearch.records import IndexReport

OUT = [{"ZHIDDEN": 1}, {"ZTRASHEDSTATE": 1}]


@pytest.fixture
def bundle(pictures):
    made = Bundle(pictures / "Photos Library.photoslibrary")
    yield made
    made.quit()


def found(library, query=""):
    return {match.path for match in library.search(query, limit=None)}


def rows(library, table):
    return library._db.value(f"select count(*) from {table}")


def all_of(top):
    """Each path below it, with its times and bytes. Another process reads those, or SQLite would lose its locks."""
    stats = {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in (top, *top.rglob("*"))}
    return stats, everything_in(top)


@pytest.mark.parametrize("release", RELEASES)
def test_all_that_photos_knows_is_searchable(library, pictures, release):
    bundle = Bundle(pictures / "a.photoslibrary", release)
    other = bundle.add("IMG_0001.JPG", "blue")
    asset = bundle.add(
        "IMG_2242.JPG", taken="1999-12-31T23:30:00+01:00", ZFAVORITE=1, ZLATITUDE=38.72, ZLONGITUDE=-9.14
    )
    bundle.describe(asset, "Living Wall", "Ferns at the garden", "botany", "Farmers Market", "Orla Byrne")
    bundle.describe(other)
    library.index(pictures)
    assert found(library) == {asset.original, other.original} and not library.status().problems
    queries = ["name:IMG_2242", 'album:"Farmers Market"', "tag:botany", 'person:"Orla Byrne"', "is:favourite"]
    for query in [*queries, "date:1999", "place:Lisbon", '"Living Wall"', '"ferns at the garden"']:
        assert found(library, query) == {asset.original}, query
    assert library.info(asset.original).taken_at == "1999-12-31T23:30:00+01:00"
    bundle.quit()


def test_a_change_in_photos_costs_no_model_pass_and_no_change_costs_no_reading(library, pictures, bundle, monkeypatch):
    asset = bundle.add("a.jpg")
    bundle.describe(asset, album="Rome")
    library.index(pictures)
    bundle.db.execute("update ZGENERICALBUM set ZTRASHEDSTATE = 1")
    bundle.describe(asset, title="Forum", album="Italy")
    assert library.index() == IndexReport(0, 0, 0, 0)
    assert (library.info(asset.original).albums, library.info(asset.original).title) == (["Italy"], "Forum")
    monkeypatch.delattr(assets, "read_assets")
    assert library.index() == IndexReport(0, 0, 0, 0)


@pytest.mark.parametrize("out", OUT)
@pytest.mark.parametrize("inside", ["..", ".", "originals", "originals/2", "resources", "resources/derivatives/3"])
def test_hidden_and_deleted_photos_never_enter(library, bundle, out, inside):
    shown, hidden, in_cloud = bundle.add("a.jpg"), bundle.add("b.jpg", **out), bundle.add("c.jpg", in_cloud=True, **out)
    photo(hidden.edit, "green")
    photo(in_cloud.original.with_name("not in the database.jpeg"), "blue")
    expected = {shown.original} if inside in ("..", ".", "originals") else set()
    assert library.index(bundle.path / inside).embedded == len(expected) == rows(library, "thumbnails")
    assert found(library) == expected and not library.status().pending


@pytest.mark.parametrize("out", OUT)
@pytest.mark.parametrize("inside", [".", "originals"])
def test_a_photo_leaves_when_it_is_hidden_and_its_tags_return_with_it(library, home, bundle, out, inside):
    stays, asset = bundle.add("a.jpg", "blue"), bundle.add("diary.jpg")
    bundle.describe(asset, caption="zanzibar", album="quokkas", keyword="wombat", person="Xerxes")
    library.index(bundle.path / inside)
    library.tags.add("mine", [asset.original])
    thumbnail = library._db.value("select image from thumbnails where photo_id = ?", [library.info(asset.original).id])
    bundle.set(asset, **out)
    library.index()
    assert found(library) == {stays.original} and rows(library, "thumbnails") == 1
    left = everything_in(home)
    assert not [
        trace for trace in (thumbnail, b"zanzibar", b"quokkas", b"wombat", b"Xerxes", b"diary") if trace in left
    ]
    bundle.set(asset, **dict.fromkeys(out, 0))
    library.index()
    assert found(library, "tag:mine") == found(library, "album:quokkas") == {asset.original}


def test_a_photo_that_is_deleted_for_good_is_erased_at_once(library, pictures, bundle):
    stays, asset = bundle.add("a.jpg", "blue"), bundle.add("b.jpg")
    library.index(pictures)
    bundle.delete_for_good(asset)
    for path in (asset.original, asset.preview, asset.small_preview):
        path.unlink()
    library.index()
    assert found(library) == {stays.original} and rows(library, "thumbnails") == 1


def test_a_copy_outside_stays_when_the_photo_is_hidden(library, pictures, bundle):
    asset = bundle.add("a.jpg")
    bundle.describe(asset, caption="private")
    copy = shutil.copyfile(asset.original, pictures / "copy.jpg")
    library.index(pictures)
    bundle.set(asset, ZHIDDEN=1)
    library.index()
    (match,) = library.search("")
    assert (match.path, match.also, match.caption) == (copy, [], None)


def test_its_files_are_neither_spare_copies_nor_kept_ones_and_nothing_is_copied_into_it(library, pictures, bundle):
    (pictures / "Mine").mkdir()
    for name in ("a.jpg", "b.jpg"):
        shutil.copyfile(bundle.add(name).original, pictures / "Mine" / name)
    library.index(pictures)
    assert len(groups := library.duplicates()) == 2 and not library.folder_copies(groups)
    assert not [*library.spare_files(), *library.spare_files(bundle.path)]
    with pytest.raises(PhotosearchError, match="another folder"):
        library.copy_to(library.search(""), bundle.path / "originals")


def test_the_spare_frames_of_a_hidden_burst_stay_out(library, pictures, bundle):
    chosen = bundle.add("a.jpg", ZAVALANCHEUUID="x")
    spare = bundle.add("b.jpg", ZAVALANCHEUUID="x", ZVISIBILITYSTATE=2)
    library.index(pictures)
    assert found(library) == {chosen.original, spare.original}
    bundle.set(chosen, ZHIDDEN=1)
    library.index()
    assert not found(library)


def test_tags_stay_as_the_original_comes_and_goes(library, pictures, bundle):
    asset = bundle.add("a.jpg", in_cloud=True)
    library.index(pictures)
    assert found(library, "name:a.jpg date:2020-07-05") == {asset.preview}
    library.tags.add("first", [asset.preview])
    bundle.download(asset, "blue")  # whatever its pixels
    library.index()
    assert [(match.path, match.also) for match in library.search("tag:first")] == [(asset.original, [])]
    library.tags.add("second", [asset.original])
    library.tags.remove("first", [asset.original])
    asset.original.unlink()
    assert library.index().missing == library.status().missing == 0
    assert found(library) == {asset.preview} and user_tags(library, asset.preview) == ["second"]
    asset.preview.unlink()
    library.index()
    assert found(library, "tag:second") == {asset.small_preview}


def test_tags_return_though_the_original_has_left_while_it_was_hidden(library, pictures, bundle):
    asset = bundle.add("a.jpg")
    library.index(pictures)
    library.tags.add("mine", [asset.original])
    bundle.set(asset, ZHIDDEN=1)
    library.index()
    shutil.rmtree(bundle.path / "originals")
    library.index()
    assert not found(library)
    bundle.set(asset, ZHIDDEN=0)
    library.index()
    assert found(library, "tag:mine") == {asset.preview}


def test_a_photo_with_no_file_at_all_is_counted_in_a_problem(library, pictures, bundle):
    for asset in (bundle.add("a.jpg", in_cloud=True), bundle.add("b.jpg", in_cloud=True, ZSAVEDASSETTYPE=4)):
        asset.preview.unlink()
        asset.small_preview.unlink()
    library.index(pictures)
    (problem,) = library.status().problems
    assert problem.path == bundle.path and "no preview was found for 1 photo" in problem.reason


def test_an_edit_is_stacked_with_its_original(library, pictures, bundle):
    asset = bundle.add("a.jpg")
    library.index(pictures)
    library.tags.add("mine", [asset.original])
    photo(asset.edit, "green", size=(40, 40))
    library.index()
    assert [(match.path, match.also) for match in library.search("")] == [(asset.original, [asset.edit])]
    assert found(library, "name:a.jpg") == {asset.original} and not found(library, "-name:a.jpg")
    asset.original.unlink()
    library.index()
    assert found(library) == found(library, "tag:mine") == {asset.edit}


def test_forgetting_an_original_does_not_let_its_preview_in(library, pictures, bundle):
    stays, asset = bundle.add("a.jpg", "blue"), bundle.add("b.jpg")
    library.index(pictures)
    library.forget(asset.original)
    asset.original.unlink()
    library.index()
    assert found(library) == {stays.original}


def test_forgetting_a_file_in_a_copy_of_the_library_leaves_the_first_one_alone(library, pictures, bundle):
    asset = bundle.add("a.jpg")
    bundle.quit()
    copy = shutil.copytree(bundle.path, pictures / "Old.photoslibrary")
    library.index(pictures)
    library.forget(copy / asset.original.relative_to(bundle.path))
    bundle.open()
    bundle.set(asset, ZFAVORITE=1)
    library.index()
    assert [(match.path, match.also) for match in library.search("is:favourite")] == [(asset.original, [])]


def test_originals_that_the_user_keeps_out_are_no_problem(library, pictures, bundle):
    asset = bundle.add("a.jpg")
    library.index(pictures)
    library.forget(bundle.path / "originals")
    bundle.set(asset, ZFAVORITE=1)
    library.index()
    assert not found(library) and not library.status().problems


def test_an_original_of_an_unknown_format_is_indexed_from_its_preview(library, pictures, bundle):
    asset = bundle.add("a.pdf")
    asset.original.rename(asset.original.with_suffix(".pdf"))
    library.index(pictures)
    assert found(library, "name:a.pdf") == {asset.preview}


def test_its_folders_may_be_links_to_another_drive(library, pictures, bundle, tmp_path):
    asset = bundle.add("a.jpg")
    bundle.add("b.jpg", ZHIDDEN=1)
    for name in ("originals", "resources"):
        (bundle.path / name).symlink_to((bundle.path / name).rename(tmp_path / name))
    assert library.index(pictures).embedded == 1
    library.tags.add("mine", [asset.original])
    library.tags.export_xmp()
    assert found(library, "name:a.jpg") == {asset.original} and not list(tmp_path.rglob("*.xmp"))


def test_hiding_erases_an_original_that_left_before_the_library_was_moved(library, pictures, bundle):
    asset = bundle.add("a.jpg")
    library.index(pictures)
    asset.original.unlink()
    library.index()
    bundle.quit()
    bundle.database = bundle.path.rename(pictures / "Moved.photoslibrary") / "database" / "Photos.sqlite"
    library.index()
    bundle.open()
    bundle.set(asset, ZHIDDEN=1)
    library.index()
    assert rows(library, "thumbnails") == 0


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_backup_has_the_tags_of_an_original_that_came_later(library, home, pictures, bundle, tmp_path, is_indexed):
    asset = bundle.add("a.jpg", in_cloud=True)
    library.index(pictures)
    library.tags.add("mine", [asset.preview])
    library.backup(tmp_path / "backup")
    bundle.download(asset, "blue")
    (tmp_path / "new").mkdir()
    shutil.copy(home / "config.toml", tmp_path / "new")
    with Library.open(tmp_path / "new") as new:
        if is_indexed:
            new.index(pictures)
        new.restore(tmp_path / "backup")
        new.index()
        assert found(new, "tag:mine") == {asset.original}


def test_naming_a_hidden_file_says_why_it_is_not_there(library, pictures, bundle):
    asset = bundle.add("a.jpg", ZHIDDEN=1)
    library.index(pictures)
    with pytest.raises(PhotosearchError, match="hidden or deleted in Apple Photos"):
        library.info(asset.original)


def test_a_library_that_is_renamed_keeps_all_even_without_its_ending(library, pictures, bundle):
    asset = bundle.add("a.jpg")
    bundle.add("b.jpg", ZHIDDEN=1)
    bundle.quit()
    library.index(pictures)
    library.tags.add("mine", [asset.original])
    moved = bundle.path.rename(pictures / "Backup")
    assert library.index() == IndexReport(0, 1, 0, 0) and not library.status().problems
    assert found(library) == found(library, "tag:mine name:a.jpg") == {moved / asset.original.relative_to(bundle.path)}


def test_a_library_that_took_the_bundle_for_a_plain_folder_is_put_right(library, pictures, bundle, monkeypatch):
    shown, hidden, in_cloud = bundle.add("a.jpg"), bundle.add("b.jpg", ZHIDDEN=1), bundle.add("c.jpg", in_cloud=True)
    with monkeypatch.context() as patch:
        patch.setattr(layout, "locate", lambda *_, **__: None)
        patch.setattr(reconcile, "IgnoreRules", lambda _: IgnoreRules(["*.photoslibrary/resources"]))
        library.index(pictures)
    assert found(library) == {shown.original, hidden.original}
    library.tags.add("mine", [shown.original])
    with library._db.writing():
        library._db.run("update directories set signature = null")  # as the upgrade does
    assert library.index().embedded == 1 and rows(library, "thumbnails") == 2
    assert found(library) == {shown.original, in_cloud.preview}
    assert found(library, "tag:mine name:a.jpg") == {shown.original}


def test_a_scan_that_is_killed_before_it_reads_the_database_lets_nothing_in(library, pictures, bundle, monkeypatch):
    bundle.add("a.jpg", ZHIDDEN=1)
    with monkeypatch.context() as patch, pytest.raises(AttributeError):
        patch.delattr(linking.facts, "due")
        library.index(pictures)
    assert library.index().embedded == 0


@pytest.mark.parametrize("photos", ["is open", "was killed", "has quit"])
def test_not_a_byte_is_written_and_the_log_is_read(library, pictures, bundle, photos):
    asset, hidden = bundle.add("a.jpg"), bundle.add("b.jpg")
    bundle.db.execute("pragma wal_checkpoint(truncate)")
    bundle.set(hidden, ZHIDDEN=1)
    top = bundle.path
    if photos == "was killed":
        subprocess.run(["cp", "-r", top, top := pictures / "copy.photoslibrary"], check=True)
    if photos == "has quit":
        bundle.quit()
    before = all_of(top)
    run("index", top)
    (path,) = found(library)
    run("tags", "add", "mine", path)
    done = subprocess.run([sys.executable, "-m", "photosearch", "tags", "export-xmp"], capture_output=True, text=True)
    assert "1 photo in it got no sidecar" in done.stderr
    assert path.name == asset.original.name and all_of(top) == before


def test_beside_photos_the_database_is_read_in_place(bundle):
    asset = bundle.add("a.jpg")
    bundle.add("b.jpg", ZHIDDEN=1)
    before = all_of(bundle.path)[1]
    script = f"""from pathlib import Path
from photosearch.media.apple_photos import assets, opening
opening._can_share, opening._run_on_copy = lambda path: True, None
print(*assets.read_assets(Path({str(bundle.path)!r}), check_all=True).shown)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [asset.original.stem]
    assert all_of(bundle.path)[1] == before


def test_a_write_during_the_reading_makes_it_start_again(bundle):
    asset = bundle.add("a.jpg")
    bundle.quit()

    def read(connection):
        (hidden,) = connection.execute("select ZHIDDEN from ZASSET").fetchone()
        if not hidden:
            bundle.open()
            bundle.set(asset, ZHIDDEN=1)
        return hidden

    assert opening.read_database(bundle.path, read) == 1


def changed(statement):
    def change(bundle):
        with closing(sqlite3.connect(bundle.database, isolation_level=None)) as db:
            db.execute(statement)

    return change


def of_a_later_macos(bundle):
    bundle.open()
    bundle.set_version(990_000_000)
    bundle.quit()


def with_a_zeroed_page(bundle):
    with open(bundle.database, "r+b") as file:
        file.seek(2 * 4096)
        file.write(bytes(4096))


FAULTS = [
    (of_a_later_macos, "does not know (model 990000000)"),
    (changed("alter table ZASSET rename column ZHIDDEN to ZCONCEALED"), "does not know"),
    (with_a_zeroed_page, "damaged"),
    (lambda bundle: os.truncate(bundle.database, 9000), "damaged"),
    (lambda bundle: os.truncate(bundle.database, 0), "damaged"),
    (lambda bundle: bundle.database.write_text("junk" * 999), "damaged"),
    (lambda bundle: bundle.database.with_name("Photos.sqlite-wal").write_text("junk" * 999), "damaged"),
    (lambda bundle: bundle.database.unlink(), "has no database/Photos.sqlite"),
]


@pytest.mark.parametrize(("spoil", "words"), FAULTS)
def test_an_unknown_or_damaged_database_is_named_and_lets_nothing_in(library, pictures, bundle, spoil, words):
    asset, outside = bundle.add("a.jpg"), photo(pictures / "outside.jpg", "blue")
    bundle.quit()
    sound = bundle.database.read_bytes()
    spoil(bundle)
    for _ in range(2):
        library.index(pictures)
        (problem,) = library.status().problems
        assert found(library) == {outside} and problem.path == bundle.path and words in problem.reason
    bundle.database.with_name("Photos.sqlite-wal").unlink(missing_ok=True)
    bundle.database.write_bytes(sound)
    library.index()
    assert found(library) == {outside, asset.original} and not library.status().problems


def test_later_damage_keeps_what_is_indexed_and_adds_nothing(library, pictures, bundle):
    known = bundle.add("a.jpg")
    library.index(pictures)
    bundle.add("b.jpg")
    bundle.quit()
    bundle.database.write_text("junk" * 999)
    assert f"{bundle.path}: nothing new is taken" in run("index").stderr
    assert found(library, "name:a.jpg") == found(library) == {known.original}


@pytest.mark.parametrize("denied", ["folder", "database"])
def test_a_denial_names_the_setting_and_is_tried_again(library, pictures, bundle, monkeypatch, denied):
    asset = bundle.add("a.jpg")
    target, name = (reconcile, "list_directory") if denied == "folder" else (assets, "read_database")
    allowed = getattr(target, name)

    def deny(path, *rest):
        if str(path) == str(bundle.path):
            raise PermissionError(1, "Operation not permitted")
        return allowed(path, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(target, name, deny)
        library.index(pictures)
    (problem,) = library.status().problems
    assert problem.path == bundle.path and not found(library)
    assert "Full Disk Access" in problem.reason and f"daemon, add {os.path.realpath(sys.executable)}" in problem.reason
    library.index()
    assert found(library) == {asset.original} and not library.status().problems


@pytest.mark.parametrize("name", ["iPhoto Library.photolibrary", "Old.migratedphotolibrary", "Work.aplibrary"])
def test_of_iphoto_and_aperture_only_the_originals_count_and_get_no_sidecar(library, pictures, name):
    original = photo(pictures / name / "Masters" / "2012" / "a.jpg")
    for seed, folder in enumerate(("Previews", "Thumbnails", "Database/Faces"), 1):
        photo(pictures / name / folder / "2012" / "a.jpg", seed=seed)
    library.index(pictures)
    library.tags.add("mine", [original])
    library.tags.export_xmp()
    assert found(library) == {original} and not list(pictures.rglob("*.xmp"))
