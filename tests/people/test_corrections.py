"""Corrections that are repeated, overruled, or made beside other changes."""

import pytest
from people.specimens import mwg, sidecar_of, who
from samples import everything_in
from toy_faces import box, photo

from photosearch import Library, PhotosearchError
from photosearch.records import Reporter


@pytest.fixture
def shots(library, pictures, toy_models):
    """Makes photos of these people, and brings the library up to date."""

    def make(*people, count, first=0):
        name = "-".join(people)
        paths = [photo(pictures / f"{name}{n}.jpg", *people, look=n) for n in range(first, first + count)]
        library.index(pictures)
        library.people.enable()
        return paths

    return make


@pytest.fixture
def burst(library, pictures, shots):
    """Five photos in which Emma looks just the same, among eight others. Her group is named."""
    paths = [photo(pictures / f"burst{n}.jpg", "emma", look=20, scenery=9000 + n) for n in range(5)]
    shots("emma", count=8)
    library.people.name_groups("Emma", [library.people()[0].id])
    return paths


def test_faces_that_were_pushed_away_come_back_when_the_correction_is_overruled(library, burst):
    people = library.people
    for _ in range(2):
        people.remove("Emma", burst[:1])
        assert people.count("Emma") == 8
    people.name("Emma", burst[:1])
    assert people.count("Emma") == 13
    people.name("Emmy", burst[:1])
    assert (people.count("Emma"), people.count("Emmy")) == (8, 5)
    people.rename("Emmy", "Emma")
    assert people.count("Emma") == 13


@pytest.mark.parametrize("removed", [2, 3])
def test_naming_another_look_keeps_a_person_who_was_removed_from_some_photos(library, shots, removed):
    adult, baby = shots("emma", count=10), shots("rose", count=3)
    library.people.name("Emma", adult[:1])
    library.people.remove("Emma", adult[-removed:])
    library.people.name("Emma", baby[:1])
    assert library.people.count("Emma") == 13 - removed


def test_a_face_that_is_gone_cannot_be_confirmed(library, shots):
    shots("emma", count=3)
    (face,) = library.people.faces(library.people()[0].id, 1)
    library.people.disable()
    with pytest.raises(PhotosearchError, match="no longer"):
        library.people.confirm("Emma", face)


def test_a_look_alike_that_another_program_named_stays(library, burst):
    sidecar_of(burst[1]).write_bytes(mwg(Emma=box(0)))
    library.index()
    library.people.remove("Emma", burst[:1])
    assert ["Emma" in who(library, path) for path in burst] == [False, True, False, False, False]


def test_correcting_one_face_leaves_the_person_in_the_photo_as_the_other(library, shots):
    emma, (both,) = shots("emma", count=4), shots("emma", "tom", count=1, first=9)
    library.people.name("Emma", emma)
    library.people.name("Emma", [both], face=2)
    library.people.name("Tom", [both], face=2)
    assert who(library, both) == {"Emma": "auto", "Tom": "user"}


def test_a_name_without_a_face_does_not_take_a_sisters(library, shots):
    anna, bea = shots("anna", count=10), shots("bea", count=10)
    shots("anna", "bea", count=5, first=12)
    library.people.name("Anna", anna)
    library.people.name("Bea", bea[:3])
    library.people.name("Anna", bea[3:], face=0)
    assert [who(library, path) for path in bea[3:]] == [{"Anna": "user", "Bea": "auto"}] * 7


def test_naming_a_hidden_group_does_not_overrule_a_removal(library, shots):
    emma, rose = shots("emma", count=4), shots("rose", count=5)
    library.people.name("Emma", emma[:1])
    library.people.remove("Emma", rose[:1])
    library.people.hide(group := library.people()[1].id)
    library.people.name_groups("Emma", [group])
    assert library.people.count("Emma") == 8 and not who(library, rose[0])


@pytest.mark.parametrize("files_used_it", [False, True])
def test_a_name_that_was_given_by_mistake_is_free_for_its_real_owner(library, shots, files_used_it):
    tom = shots("tom", count=4)
    if files_used_it:
        sidecar_of(tom[0]).write_bytes(mwg(Emma=box(0)))
        library.index()
    else:
        library.people.name("Emma", tom[:1])
    library.people.rename("Emma", "Tom")
    emma = shots("emma", count=4)
    library.people.name("Emma", emma[:1])
    path = tom[1] if files_used_it else emma[1]
    sidecar_of(path).write_bytes(mwg(Emma=box(0)))
    library.index()
    assert who(library, path) == {"Tom" if files_used_it else "Emma": "file"}


def test_a_correction_made_while_faces_are_being_grouped_splits_nobody(library, pictures, shots, home):
    emma = shots("emma", count=6)
    library.people.name_groups("Emma", [library.people()[0].id])
    for look in range(6, 10):
        photo(pictures / f"later{look}.jpg", "emma", look=look)

    class Meddler(Reporter):
        def progress(self, stage, done, total, unit=""):
            if stage == "Grouping" and not done:
                library.people.remove("Emma", emma[:1])

    with Library.open(home, reporter=Meddler()) as indexing:
        indexing.index()
    assert [(each.name, each.count) for each in library.people()] == [("Emma", 9)]


def test_a_merge_can_be_undone_though_the_person_was_exported_before(library, shots):
    library.people.name("Emma", shots("emma", count=3))
    library.people.name("Tom", shots("tom", count=3))
    library.tags.export_xmp()
    library.people.undo(library.people.rename("Tom", "Emma"))
    assert [(each.name, each.count) for each in library.people()] == [("Emma", 3), ("Tom", 3)]


def test_a_purge_erases_a_person_who_was_renamed_and_hidden(library, shots, home):
    (path,), _ = shots("emma", count=1), shots("tom", count=1)
    library.people.name("Zuleika", [path])
    library.people.rename("Zuleika", "Zuleika Dobson")
    library.people.hide("Zuleika Dobson")
    library.forget(path, purge=True)
    assert b"zuleika" not in everything_in(home).lower()
