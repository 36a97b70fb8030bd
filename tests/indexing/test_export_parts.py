"""Facts that lie in another part of an export, or in a list of many files."""

import json
import os
import random
import shutil
from contextlib import closing
from itertools import product

import pytest
from samples import photo, saved, scene, user_tags

from photosearch.records import IndexReport

LISBON = {"latitude": 38.72, "longitude": -9.14}
HEADER = "imgName,fileChecksum,favorite,hidden,deleted,originalCreationDate,viewCount,importDate"
JULY = '"Sunday July 15,2018 12:00 PM GMT"'


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def record(path, **facts):
    return write(path, json.dumps({"photoTakenTime": {"timestamp": "1562500000"}, "geoData": LISBON} | facts))


def details(path, *rows):
    """Each row is a name, with the flags that are set."""
    lines = [
        ",".join(
            [name, "AbC=", *("yes" if flag in flags else "no" for flag in HEADER.split(",")[2:5]), JULY, "0", JULY]
        )
        for name, *flags in map(str.split, rows)
    ]
    return write(path, "\n".join([HEADER, *lines]))


def found(library, query=""):
    return sorted(match.path.name for match in library.search(query, limit=None))


@pytest.mark.parametrize(
    ("one", "other", "inside", "album_file"),
    [
        ("Takeout", "Takeout 2", "Google Photos/Trip", "metadata.json"),
        ("Takeout", "Takeout (1)", "Google Fotos/Reise", "Metadaten.json"),
        ("takeout-20240101T1Z-001/Takeout", "takeout-20240101T1Z-002/Takeout", "Google フォト/旅", "メタデータ.json"),
        ("disk 1", "more/disk 2", "Google\xa0Photos/Été", "métadonnées.json"),
        ("Takeout", "Takeout-2", "Google Photos/Chinese takeout", "metadata.json"),
    ],
)
def test_a_photo_gets_its_record_and_its_album_from_other_parts(library, pictures, one, other, inside, album_file):
    path = photo(pictures / one / inside / "a.jpg")
    record(pictures / other / inside / "a.jpg.supplemental-metadata.json", description="Tram")
    write(pictures / "Takeout 9" / inside / album_file, json.dumps({"title": "Holiday"}))
    library.index(pictures)
    assert found(library, "date:2019-07-07 place:Lisbon album:Holiday") == ["a.jpg"]
    assert library.info(path).caption == "Tram" and not library.status().problems


@pytest.mark.parametrize("seed", range(4))
def test_neither_the_order_of_the_parts_matters_nor_how_they_are_given(library, pictures, tmp_path, seed):
    chance, parts = random.Random(seed), [f"Takeout {number}" for number in range(4)]
    for number in range(10):
        one, other = (tmp_path / chance.choice(parts) / "Google Photos" / f"Album {number % 2}" for _ in range(2))
        photo(one / f"{number}.jpg", seed=number)
        record(other / f"{number}.jpg.json", description=f"{number}.jpg")
    embedded = 0
    for part in chance.sample(parts, len(parts)):
        (tmp_path / part).mkdir(exist_ok=True)
        unpacked = (tmp_path / part).rename(pictures / part)
        embedded += library.index(unpacked if seed % 2 else pictures).embedded
    assert embedded == 10 and all(match.caption == match.path.name for match in library.search("", limit=None))


def test_a_record_in_another_part_is_followed_as_it_changes_and_goes(library, pictures):
    path = photo(pictures / "Takeout/Google Photos/x/a.jpg")
    sidecar = record(pictures / "Takeout 2/Google Photos/x/a.jpg.json", description="one")
    library.index(pictures)
    record(sidecar, description="another")
    assert library.index() == IndexReport(0, 0, 0, 0) and library.info(path).caption == "another"
    shutil.rmtree(pictures / "Takeout 2")
    library.index()
    assert library.info(path).caption is None


def test_a_part_that_is_offline_keeps_its_say(library, pictures, tmp_path):
    path = photo(pictures / "Takeout/Google Photos/x/a.jpg")
    record(tmp_path / "drive/Takeout/Google Photos/x/a.jpg.json", description="kept")
    library.index(pictures, tmp_path / "drive")
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    photo(path.with_name("b.jpg"), "blue")
    library.index()
    assert library.info(path).caption == "kept"


def test_no_photo_gets_the_record_of_a_namesake(library, pictures):
    def at(export, part, name):
        return pictures / f"takeout-{export}T000000Z-00{part}/Takeout/Google Photos" / name

    photo(at(20240101, 1, "x/taken.jpg"), seed=1)
    record(at(20240101, 1, "x/taken.jpg.json"), description="its own")
    photo(at(20240101, 2, "x/taken.jpg"), seed=2)
    photo(at(20240101, 1, "x/album.jpg"), seed=3)
    record(at(20240101, 2, "y/album.jpg.json"), description="of another album")
    photo(at(20240101, 1, "x/export.jpg"), seed=4)
    record(at(20250505, 2, "x/export.jpg.json"), description="of another export")
    photo(pictures / "Mine/x/plain.jpg", seed=5)
    record(pictures / "Hers/x/plain.jpg.json", description="of no export")
    library.index(pictures)
    assert {match.path: match.caption for match in library.search("") if match.caption} == {
        at(20240101, 1, "x/taken.jpg"): "its own"
    }


def test_an_edit_in_another_part_is_stacked_and_a_trashed_photo_is_ignored(library, pictures):
    one, two, three = (pictures / f"Takeout {number}/Google Fotos/x" for number in range(3))
    original, edit = photo(one / "a.jpg"), photo(two / "a-bearbeitet.jpg", "green")
    photo(one / "b.jpg", "blue")
    record(three / "a.jpg.json")
    record(three / "b.jpg.json", trashed=True)
    library.index(pictures)
    assert [(match.path, match.also) for match in library.search("")] == [(original, [edit])]


def test_a_malformed_record_is_named_and_costs_only_its_own_facts(library, pictures):
    one, other = pictures / "Takeout/Google Photos/x", pictures / "Takeout 2/Google Photos/x"
    photo(one / "a.jpg")
    photo(one / "b.jpg", "blue")
    broken = write(other / "a.jpg.json", "{")
    record(other / "b.jpg.json")
    library.index(pictures)
    (problem,) = library.status().problems
    assert str(broken) in problem.reason and "not valid JSON" in problem.reason
    assert found(library) == ["a.jpg", "b.jpg"] and found(library, "place:Lisbon") == ["b.jpg"]


def test_apples_list_gives_dates_and_favourites_and_keeps_hidden_photos_out(library, pictures):
    for seed, name in enumerate(["plain.jpg", "liked.jpg", "hidden.jpg", "hidden-edited.jpg", "deleted.jpg"]):
        photo(pictures / name, seed=seed)
    photo(pictures / "dated.jpg", "blue", taken="2001:02:03 04:05:06")
    details(pictures / "Photo Details.csv", "plain.jpg", "dated.jpg", "hidden.jpg hidden")
    details(pictures / "Photo Details-1.csv", "LIKED.JPG favorite", "deleted.jpg deleted")
    assert library.index(pictures).embedded == 3
    assert found(library, "date:2018-07") == ["liked.jpg", "plain.jpg"] and found(library, "date:2001") == ["dated.jpg"]
    assert found(library, "is:favourite") == ["liked.jpg"] and not library.status().problems


def test_a_list_that_comes_later_in_another_part_counts(library, pictures):
    one, other = (pictures / f"iCloud-bilder Del {number} av 2" for number in (1, 2))
    photo(one / "Photos/a.jpg")
    hidden = photo(one / "Photos/b.jpg", "blue")
    photo(one / "Recently Deleted/c.jpg", "green")
    library.index(one)
    library.tags.add("mine", [hidden])
    listed = details(other / "Photos/Photo Details-3.csv", "a.jpg favorite", "b.jpg hidden")
    library.index(other)
    assert found(library) == found(library, "is:favourite date:2018") == ["a.jpg"]
    assert library._db.value("select count(*) from thumbnails") == 1
    details(listed, "a.jpg", "b.jpg")
    library.index()
    assert user_tags(library, hidden) == ["mine"] and not found(library, "is:favourite")


def test_each_part_keeps_its_own_row_for_a_reused_name(library, pictures):
    one, other = (pictures / f"iCloud Photos Part {number} of 2/Photos" for number in (1, 2))
    shown = photo(one / "IMG_1.JPG")
    photo(other / "IMG_1.JPG", "blue")
    details(one / "Photo Details.csv", "IMG_1.JPG")
    details(other / "Photo Details.csv", "IMG_1.JPG hidden")
    library.index(pictures)
    assert [match.path for match in library.search("")] == [shown]


def test_a_malformed_list_is_named_and_costs_only_its_own_facts(library, pictures):
    photo(pictures / "a.jpg")
    photo(pictures / "b.jpg", "blue")
    broken = write(pictures / "Photo Details.csv", "\0\1junk")
    details(pictures / "Photo Details-1.csv", "b.jpg favorite")
    for _ in range(2):
        library.index(pictures)
        assert [problem.path for problem in library.status().problems] == [broken]
    assert found(library) == ["a.jpg", "b.jpg"] and found(library, "is:favourite") == ["b.jpg"]
    broken.unlink()
    library.index()
    assert not library.status().problems


@pytest.mark.parametrize("spoil", [lambda text: text.encode("utf-16"), lambda text: text[:-82].encode()])
def test_a_faulty_list_warns_of_hidden_photos_and_lets_in_none_that_it_hid(library, pictures, spoil):
    photo(pictures / "a.jpg")
    photo(pictures / "b.jpg", "blue")
    listed = details(pictures / "Photo Details.csv", "a.jpg", "b.jpg hidden")
    library.index(pictures)
    listed.write_bytes(spoil(listed.read_text()))
    library.index()
    (problem,) = library.status().problems
    assert found(library) == ["a.jpg"] and problem.path == listed and "hidden or deleted may be" in problem.reason
    details(listed, "a.jpg", "b.jpg")
    library.index()
    assert found(library) == ["a.jpg", "b.jpg"] and not library.status().problems


def test_the_edit_of_a_hidden_photo_stays_out_in_any_part(library, pictures):
    one, other = (pictures / f"iCloud Photos Part {number} of 2/Photos" for number in (1, 2))
    photo(one / "IMG_0001.JPG")
    photo(other / "IMG_E0001.JPG", "blue")
    details(one / "Photo Details.csv", "IMG_0001.JPG hidden")
    assert library.index(pictures).embedded == 0 and not library.status().problems


@pytest.mark.parametrize("part", [1, 2])
def test_a_photo_that_is_left_out_for_a_hidden_namesake_is_named(library, pictures, part):
    first = photo(pictures / "iCloud Photos Part 1/a.jpg")
    second = photo(pictures / f"iCloud Photos Part {part}/a(1).jpg", "blue")
    details(first.with_name("Photo Details.csv"), "a.jpg", "a.jpg hidden")
    assert library.index(pictures).embedded == 0
    assert {problem.path for problem in library.status().problems} == {first, second}
    second.rename(second.with_name("a sky.jpg"))
    library.index()
    assert found(library) == ["a sky.jpg"] and [problem.path for problem in library.status().problems] == [first]


def test_a_tag_does_not_pass_to_another_picture_in_the_same_place_of_a_later_export(library, pictures):
    one, other = (pictures / f"Takeout {number}/Google Photos/x" for number in (1, 2))
    record(one / "a.jpg.json")
    for seed in (0, 2):
        original = saved(scene(seed), one / "a.jpg")
        saved(scene(seed + 1), other / "a-edited.jpg")
        library.index(pictures)
        library.tags.add(f"export {seed}", [original])
    assert user_tags(library, original) == ["export 2"]


LONG = "Screenshot_2019-07-07-10-11-12-345_com.android"
RECORDS = {
    "a.jpg": "a.jpg.supplemental-metadata.json", "a(1).jpg": "a.jpg.supplemental-metadata(1).json",
    "b.jpg": "b.jpg.json", "b.mov": "b.mov.json", "c.heic": "c.heic.json", "c.mp4": "c.heic.json",
    "d.jpg": "d.jpg.json", "d.png": "d.png.json", "d-edited.png": "d.png.json",
    f"{LONG}s.jpg": f"{LONG}.json", f"{LONG}s(1).jpg": f"{LONG}(1).json",
}  # fmt: skip


def test_files_with_like_names_get_their_own_records_however_they_are_split(library, pictures):
    chance = random.Random(0)
    library.index(pictures)
    for album, name in product(range(30), sorted({*RECORDS, *RECORDS.values(), "metadata.json"})):
        write(pictures / f"Takeout {chance.randrange(3)}/Google Photos/{album}" / name, "{}")
    with closing(library.indexer()) as indexer:
        indexer.scan([pictures])
    for name, sidecars in library._db.rows("select cast(name as text), sidecar_names from files"):
        assert list(map(os.path.basename, json.loads(sidecars))) == [RECORDS[name], "metadata.json"]
