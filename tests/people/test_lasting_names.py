"""Names are the user's data: they follow edits, moves and stacks, and outlive the faces and the database."""

import random
import shutil
from contextlib import suppress
from itertools import product

import pytest
import toy_faces
from media.specimens import dng, encoded, video
from people.specimens import everyone, examples, in_image, who
from PIL import ImageDraw
from toy_faces import photo, picture

from photosearch import Library, PhotosearchError
from photosearch.indexing.stages.faces import FaceStage


def overwrite(path, image):
    image.save(draft := path.with_name("draft.jpg"), quality=97, subsampling=0)
    draft.replace(path)


def test_names_follow_edits_and_moves_and_never_pass_to_another_face(library, pictures, toy_models):
    cast = {"saved": ("emma", "tom"), "shifted": ("bob", "rose"), "cut": ("ines", "otto"), "moved": ("uma", "vera")}
    paths = {stem: photo(pictures / f"{stem}.jpg", *people) for stem, people in cast.items()}
    alone = {people[1]: photo(pictures / f"{people[1]}.jpg", people[1], look=1) for people in cast.values()}
    ines, reused = photo(pictures / "ines.jpg", "ines", look=1), photo(pictures / "reused.jpg", "walt")
    library.index(pictures)
    library.people.enable()
    for stem, people in cast.items():
        library.people.name(people[1].title(), [paths[stem]], face=2)
    library.people.name("Walt", [reused])
    library.people.remove("Tom", [refused := alone["tom"]])

    marked = picture("tom", look=1)
    ImageDraw.Draw(marked).line((0, 300, 480, 300), "black")
    overwrite(refused, marked)
    overwrite(paths["saved"], picture(*cast["saved"]))
    overwrite(paths["shifted"], picture(*cast["shifted"]).crop((150, 0, 480, 320)))
    without = picture(*cast["cut"])
    without.paste((90, 90, 90), (185, 60, 260, 135))
    overwrite(paths["cut"], without)
    overwrite(reused, picture("grandpa", look=5))
    (pictures / "Trip").mkdir()
    paths["moved"].rename(pictures / "Trip" / "moved.jpg")
    library.index()
    assert examples(library) == {"saved": {"Tom": 1}, "shifted": {"Rose": 0}, "moved": {"Vera": 1}}
    assert who(library, paths["cut"]) == {"Otto": "user"}
    assert [who(library, path) for path in (ines, reused, refused)] == [{}, {}, {}]
    assert [who(library, alone[each]) for each in ("rose", "vera")] == [{"Rose": "auto"}, {"Vera": "auto"}]


def test_names_stay_with_a_stack_when_another_file_comes_to_stand_for_it(library, pictures, toy_models):
    image = picture("emma", "tom")
    (raw := pictures / "shot.dng").write_bytes(dng(image, preview=encoded(image, quality=98, subsampling=0)))
    original = photo(pictures / "a.jpg", "bob", "rose")
    picture("bob", "rose").crop((150, 0, 480, 320)).save(edit := pictures / "a-edited.jpg", quality=98, subsampling=0)
    library.index(pictures)
    library.people.enable()
    library.people.name("Tom", [raw], face=2)
    library.people.name("Rose", [original], face=2)
    twin = photo(pictures / "shot.jpg", "emma", "tom")
    original.unlink()
    library.index()
    assert sorted(match.path for match in library.search("")) == [edit, twin]
    assert examples(library) == {"shot": {"Tom": 1}, "a-edited": {"Rose": 0}}
    library.people.remove("Tom", [twin])
    library.people.name("Emma", [twin], face=1)
    twin.unlink()
    library.index()
    assert (who(library, raw), examples(library)["shot"]) == ({"Emma": "user"}, {"Emma": 0})


def test_a_video_has_each_of_its_people_once_and_can_be_named(library, pictures, toy_models):
    frames = [picture("emma"), picture("emma", "tom", look=1), picture("tom", look=2), picture()]
    clip = video(pictures / "clip.mp4", frames, seconds=3)
    tom = photo(pictures / "tom.jpg", "tom", look=3)
    library.index(pictures)
    library.people.enable()
    assert library._db.value("select count(*) from faces where at is not null") == 2
    library.people.name("Tom", [tom])
    assert who(library, clip) == {"Tom": "auto"}
    library.people.name("Tom", [clip])
    before = examples(library)
    library.people.disable()
    library.people.enable()
    assert examples(library) == before and set(before) == {"clip", "tom"}


@pytest.fixture
def said(family, pictures):
    """The family, with every kind of thing that a user can say of people."""
    people, (_, tom, grandpa) = family.people, (each.id for each in family.people())
    photo(pictures / "filed.jpg", "rose", xmp=in_image("Rosie"))
    family.index()
    people.name("Em", [pictures / "emma0.jpg"])
    people.rename("Em", "Emma")
    people.remove("Emma", [pictures / "emma3.jpg"])
    people.name_groups("Tom", [tom])
    people.name("Thomas", [pictures / "nobody17.jpg"], face=0)
    people.rename("Thomas", "Tom")
    people.rename("Rosie", "Rose")
    people.name("Walt", [pictures / "walt16.jpg"])
    people.hide("Walt", grandpa)
    assert everyone(family)[1:] == ([("Emma", 8), ("Tom", 8), ("Rose", 1)], [("Walt", 1), (None, 3)])
    return family


def test_names_survive_a_new_face_model(said, monkeypatch):
    before = everyone(said), examples(said)
    monkeypatch.setattr("photosearch.catalog.faces.VERSION", FaceStage.version + 1)
    monkeypatch.setattr(FaceStage, "version", FaceStage.version + 1)
    monkeypatch.setattr("photosearch.indexing.stages.face_jobs.find_faces", toy_faces.find_faces_anew)
    assert said.index().embedded == 0
    assert said._db.column("select distinct version from faces") == [FaceStage.version]
    assert (everyone(said), examples(said)) == before


def test_names_survive_a_damaged_database(said, home):
    before = everyone(said), examples(said)
    said.close()
    (home / "library.db").write_bytes(b"junk" * 5000)
    with Library.open(home, repair=True) as mended:
        mended.restore()
        mended.index()
        assert (everyone(mended), examples(mended)) == before


def test_backups_carry_names_forward_and_never_back(said, pictures, tmp_path):
    old, new = tmp_path / "old.backup", tmp_path / "new.backup"
    said.backup(old)
    with Library.open(tmp_path / "other") as other:
        other.restore(old)
        other.index(ocr=False)
        assert everyone(other) == everyone(said)

        people = said.people
        people.rename("Emma", "Emmy")
        people.name("Emmy", [pictures / "emma3.jpg"])
        people.remove("Tom", [pictures / "nobody17.jpg"])
        people.unhide(people(hidden=True)[1].id)
        people.rename("Walt", "Tom")
        people.name_groups("Emma", [people()[-1].id])  # the old name, for someone else
        people.rename("Rose", "Rosie")
        people.hide("Rosie")
        later = everyone(said)
        assert later[1:] == ([("Emmy", 9), ("Tom", 8), ("Emma", 3)], [("Rosie", 1)])
        said.backup(new)
        for library, files in ((said, (old, new, old)), (other, (new, new, old, new))):
            for file in files:
                library.restore(file)
                assert everyone(library) == later

        people.disable()
        said.restore(new)
        assert not people.is_enabled
        said.backup(new)
        other.restore(new)
        assert not other.people.is_enabled and not other._db.value("select count(*) from faces")
        assert everyone(other) == everyone(said)


NAMES = ("Ann", "Ben", "Cy", "Di")
# Each has the changes before the first backup, and those before the second. A number stands for a photo.
SWAPPED = "name Ann 2, name Ben 3", "rename Ben Di, rename Ann Ben, rename Di Ann"
REUSED = "rename Ben Ann, name Ben 1", "rename Ben Ann, name Ben 1, rename Ben Di"


def any_changes(seed):
    choose = random.Random(seed).choice

    def change():
        action, one = choose(["name", "name", "rename", "rename", "remove", "hide", "unhide"]), choose(NAMES)
        return f"{action} {one} {choose(NAMES) if action == 'rename' else '' if 'hide' in action else choose('0123')}"

    return [", ".join(change() for _ in range(count)) for count in (8, 5)]


def test_after_any_changes_backups_in_any_order_give_the_latest_state(library, pictures, home, tmp_path):
    paths = {str(n): photo(pictures / f"{n}.jpg", look=n, xmp=in_image(*NAMES[n:2])) for n in range(4)}
    library.index(pictures)
    library.close()

    def make(changes, people):
        for action, *words in map(str.split, changes.split(", ")):
            with suppress(PhotosearchError):  # there is no such person
                getattr(people, action)(*map(paths.get, words, words), **{"face": 0} if action == "name" else {})

    for number, (earlier, later) in enumerate([SWAPPED, REUSED, *map(any_changes, range(15))]):
        homes = [shutil.copytree(home, tmp_path / f"{number}{name}") for name in "abc"]
        with Library.open(homes[0]) as first, Library.open(homes[1]) as behind, Library.open(homes[2]) as blank:
            make(earlier, first.people)
            first.backup(old := tmp_path / f"{number}.old")
            behind.restore(old)
            make(later, first.people)
            first.backup(new := tmp_path / f"{number}.new")
            latest = everyone(first)
            for each, file in product((first, behind, blank), (new, old)):
                each.restore(file)
                assert everyone(each) == latest, (earlier, later)
