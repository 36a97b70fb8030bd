"""Naming, correcting, merging and hiding, through `Library.people`."""

import pytest
from toy_faces import photo

from photosearch import PhotosearchError
from photosearch.records import Person

BOTH = ["emma-tom10", "emma-tom11", "emma-tom12"]
EMMA, TOM = [*BOTH, *(f"emma{n}" for n in range(6))], [*BOTH, *(f"tom{n}" for n in range(6, 10))]


def listed(library, **options):
    return [(each.name, each.count) for each in library.people(**options)]


def test_faces_are_off_until_they_are_enabled(library, pictures, toy_models):
    paths = [photo(pictures / f"{n}.jpg", "emma", look=n) for n in range(3)]
    library.index(pictures)
    assert not library._db.value("select count(*) from faces")
    assert "faces" not in [stage.name for stage in library.status().stages]
    with pytest.raises(PhotosearchError, match="people enable"):
        library.people.name("Emma", paths)
    library.people.enable()
    assert listed(library) == [(None, 3)]
    assert not any(stage.due for stage in library.status().stages)


def test_groups_keep_their_ids_as_photos_arrive(family, pictures, found):
    emma, tom, grandpa = family.people()
    assert listed(family) == [(None, 9), (None, 7), (None, 3)]
    assert found(f"person:{tom.id}") == TOM
    for look in range(20, 30):
        photo(pictures / f"later{look}.jpg", "grandpa", look=look)
    family.index()
    assert [(each.id, each.count) for each in family.people()] == [(grandpa.id, 13), (emma.id, 9), (tom.id, 7)]


def test_a_person_is_found_from_one_photo_and_is_a_word_in_a_query(family, pictures, found):
    family.people.name("Emma", [pictures / "emma0.jpg"])
    family.people.name_groups("Tom", [tom := family.people()[1].id])
    assert listed(family) == [("Emma", 9), ("Tom", 7), (None, 3)]
    assert found("person:emma") == EMMA and found(f"person:{tom}") == TOM
    assert found("person:emma person:tom") == BOTH
    assert len(found("has:people")) == 17 and found("-has:people") == ["nobody17"]
    assert family.info(pictures / "emma0.jpg").people == [Person("Emma", "user")]
    assert family.info(pictures / "emma-tom10.jpg").people == [Person("Emma", "auto"), Person("Tom", "user")]
    family.people.rename("Emma", "Ingrid")
    family.people.rename("Tom", "Lars")  # no file has these names
    assert found("ingrid") == EMMA and found("ingrid and lars") == BOTH
    assert found("ingrid without lars") == EMMA[3:]
    photo(pictures / "new.jpg", "emma", look=25)
    family.index()
    assert "new" in found("ingrid")


def test_the_shared_face_is_named_and_an_unclear_one_is_asked_about(family, pictures, found):
    both = [pictures / f"{name}.jpg" for name in BOTH]
    for unclear in (both[:1], both):
        with pytest.raises(PhotosearchError, match=r"2 faces: 1 \(15% from the left.*--face N"):
            family.people.name("Tom", unclear)
    with pytest.raises(PhotosearchError, match=r"No face was found.*--face 0"):
        family.people.name("Tom", [pictures / "tom6.jpg", pictures / "nobody17.jpg"])
    with pytest.raises(PhotosearchError, match="one of those numbers"):
        family.people.name("Tom", both[:1], face=3)
    with pytest.raises(PhotosearchError, match=r"emma0.jpg is unlike the others"):
        family.people.name("Tom", [pictures / "tom6.jpg", pictures / "emma0.jpg", pictures / "tom7.jpg"])
    assert family.people.names() == []
    family.people.undo(family.people.name("Tom", [both[0], pictures / "tom6.jpg"]))
    family.people.name("Tom", both[:1], face=2)
    assert found("person:tom") == TOM
    family.people.name("Emma", both)  # of the two whom these share, one has a name by now
    assert found("person:emma") == EMMA
    family.people.name("Emma", [pictures / "nobody17.jpg"], face=0)
    assert found("person:emma") == [*EMMA, "nobody17"]


@pytest.mark.parametrize("name", ["", " ", "7", "a\x1b[2Jb", "x" * 201])
def test_a_name_that_cannot_serve_is_refused(family, pictures, name):
    with pytest.raises(PhotosearchError, match="name"):
        family.people.name(name, [pictures / "emma0.jpg"])


def test_one_removal_holds_for_good_and_leaves_the_rest(family, pictures, found):
    family.people.name("Emma", [pictures / "emma0.jpg"])
    family.people.remove("Emma", [pictures / "emma3.jpg"])
    family.people.name("Emma", [pictures / "emma4.jpg"])
    photo(pictures / "new.jpg", "emma", look=25)
    family.index()
    assert found("person:emma") == sorted({*EMMA, "new"} - {"emma3"})


@pytest.fixture
def sisters(library, pictures, toy_models):
    """They look so alike that they are one group."""
    paths = {who: [photo(pictures / f"{who}{n:02}.jpg", who, look=n) for n in range(14)] for who in ("anna", "bea")}
    library.index(pictures)
    library.people.enable()
    assert listed(library) == [(None, 28)]
    return paths


@pytest.mark.parametrize("as_a_group", [False, True])
@pytest.mark.parametrize("by_naming", [False, True])
def test_a_few_corrections_tell_two_sisters_apart(library, pictures, sisters, found, as_a_group, by_naming):
    if as_a_group:
        library.people.name_groups("Anna", [library.people()[0].id])
    else:
        library.people.name("Anna", sisters["anna"][:3])
    for path in sisters["bea"][:3]:
        library.people.name("Bea", [path]) if by_naming else library.people.remove("Anna", [path])
    if not by_naming:
        assert listed(library) == [("Anna", 14), (None, 14)]
        library.people.name_groups("Bea", [library.people()[1].id])
    for who in sisters:
        sisters[who].append(photo(pictures / f"{who}20.jpg", who, look=20))
    library.index()
    for who, paths in sisters.items():
        assert found(f"person:{who}") == [path.stem for path in paths]


def test_sisters_who_are_seen_together_are_never_one_group(library, pictures, toy_models):
    for look in range(12):
        photo(pictures / f"{look}.jpg", *[("anna", "bea"), ("anna",), ("bea",)][look % 3], look=look)
    library.index(pictures)
    library.people.enable()
    assert listed(library) == [(None, 8), (None, 8)]
    library.people.name_groups("Anna", [library.people()[0].id])
    assert library.people.suggest(library.people()[1].id) is None


def test_a_wrong_merge_is_mended_by_two_removals(family, pictures, found):
    family.people.name_groups("Tom", [each.id for each in family.people()[1:]])
    assert len(found("person:tom")) == 10
    family.people.remove("Tom", [pictures / "grandpa13.jpg", pictures / "grandpa14.jpg"])
    assert found("person:tom") == TOM
    assert listed(family) == [("Tom", 7), (None, 9), (None, 3)]


def test_renaming_merges_and_hiding_leaves_search_alone(family, pictures, found):
    family.people.name("Tom", [pictures / "tom6.jpg"])
    family.people.name("Opa", [pictures / "grandpa13.jpg"])
    family.people.rename("opa", "TOM")
    assert listed(family) == [("Tom", 10), (None, 9)]
    family.people.hide("Tom", emma := family.people()[1].id)
    photo(pictures / "new.jpg", "emma", look=25)
    family.index()
    assert listed(family) == [] and listed(family, hidden=True) == [("Tom", 10), (None, 10)]
    assert family.filter_choices("person") == [] and family.facets(family.rank("", None).ids).people == []
    assert len(found("person:tom")) == 10 and family.info(pictures / "emma0.jpg").people == []
    family.people.unhide("Tom", emma)
    assert listed(family) == [("Tom", 10), (None, 10)]


def test_each_change_can_be_undone(family, pictures):
    def state():
        people = {match.path.name: match.people for match in family.search("", None)}
        return people, family.people(), family.people(hidden=True)

    emma, tom, grandpa = (each.id for each in family.people())
    changes = [
        lambda people: people.name_groups("Emma", [emma]),
        lambda people: people.name("Tom", [pictures / "tom6.jpg"]),
        lambda people: people.hide(grandpa),
        lambda people: people.reject("Tom", people.faces("Tom", doubtful=True)[0]),
        lambda people: people.confirm("Tom", people.faces("Tom", doubtful=True)[0]),
        lambda people: people.name_groups("Opa", [grandpa]),
        lambda people: people.rename("Emma", "Em"),
        lambda people: people.rename("Opa", "Tom"),
        lambda people: people.hide("Tom"),
    ]
    history = [(state(), change(family.people)) for change in changes]
    with pytest.raises(PhotosearchError, match="cannot be undone"):
        family.people.undo(history[6][1]._replace(added=history[5][1].added))
    for before, token in reversed(history):
        assert state() != before
        family.people.undo(token)
        assert state() == before
    assert [each.id for each in family.people()] == [emma, tom, grandpa]


def test_a_review_offers_only_unchecked_faces_the_least_certain_first(family, pictures):
    family.people.name("Emma", [pictures / "emma0.jpg", pictures / "emma1.jpg"])
    doubtful = family.people.faces("Emma", doubtful=True)
    assert len(doubtful) == 7 and doubtful == sorted(doubtful, key=lambda face: face.likeness)
    assert family.people.picture(doubtful[0]).getpixel((48, 48))[0] > 240
