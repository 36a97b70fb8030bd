"""Faces are biometric data: what is erased leaves no byte behind, and no backup ever holds any."""

import pytest
from people.specimens import examples, who
from samples import everything_in
from toy_faces import photo

from photosearch import Library
from photosearch.records import Reporter


def traces(library, photo_ids=None):
    """Pieces of each face's vector and picture, short enough to lie within one page of the database."""
    rows = library._db.rows("select photo_id, vector, image from faces join face_pictures on face_id = id")
    chosen = [row[1:] for row in rows if photo_ids is None or row[0] in photo_ids]
    others = b"".join(blob for row in rows if row[1:] not in chosen for blob in row[1:])
    pieces = [blob[at : at + 24] for row in chosen for blob in row for at in (len(blob) // 2, len(blob) * 3 // 4)]
    return [piece for piece in pieces if piece not in others]


def left(pieces, data):
    return sum(piece in data for piece in pieces)


def test_disable_erases_every_face_and_enable_brings_the_names_back(family, pictures, home, tmp_path, found):
    family.people.name("Emma", [pictures / "emma0.jpg"])
    family.people.remove("Emma", [pictures / "emma3.jpg"])
    family.people.hide(family.people()[-1].id)
    family.backup(backup := tmp_path / "backup")
    pieces, before = traces(family), found("person:emma")
    assert left(pieces, everything_in(home)) > 70
    assert not left(pieces, backup.read_bytes() + (home / "user-data.db").read_bytes())
    family.people.disable()
    assert not left(pieces, everything_in(home))
    assert (found("has:people"), family.people(hidden=True)) == (["emma0"], [])
    photo(pictures / "tom20.jpg", "tom", look=20)
    family.index()
    assert not traces(family)
    family.people.enable()
    assert (found("person:emma"), examples(family)) == (before, {"emma0": {"Emma": 0}})


@pytest.mark.parametrize("how", ["forget", "purge", "missing"])
def test_forgetting_erases_faces_and_what_was_recognised_by_them(library, pictures, toy_models, home, how):
    secret = photo(pictures / "Private" / "secret.jpg", "emma", "tom")
    others = [photo(pictures / f"{look}.jpg", "emma", look=look) for look in (1, 2)]
    library.index(pictures)
    library.people.enable()
    library.people.name("Zuleika", [secret], face=1)
    assert who(library, others[0]) == {"Zuleika": "auto"}
    pieces = traces(library, [library.info(secret).id])
    assert left(pieces, everything_in(home)) >= 6
    if how == "missing":
        secret.unlink()
        library.index()
        assert who(library, others[0]) == {"Zuleika": "auto"}
        library.forget_missing()
        photo(secret, "emma", "tom")
    else:
        library.forget(secret.parent, purge=how == "purge")
    data = everything_in(home)
    assert not left(pieces, data) and (b"zuleika" in data.lower()) == (how != "purge")
    assert (who(library, others[0]), [(each.name, each.count) for each in library.people()]) == ({}, [(None, 2)])
    library.index(secret.parent)
    assert who(library, others[0]) == ({} if how == "purge" else {"Zuleika": "auto"})


def test_disable_stops_an_index_that_is_finding_faces(library, pictures, toy_models, home):
    class Disabling(Reporter):
        def __init__(self):
            self.pieces, self.done = [], 0

        def progress(self, stage, done, total, unit="photos"):
            if stage == "Finding faces":
                self.done = done
                if done >= 2 and not self.pieces:
                    self.pieces = traces(library)
                    library.people.disable()

    library.people.enable()
    for look in range(12):
        photo(pictures / f"{look}.jpg", "emma", look=look)
    with Library.open(home, reporter=(reporter := Disabling())) as indexing:
        indexing.index(pictures, jobs=1)
    assert reporter.pieces and not left(reporter.pieces, everything_in(home))
    assert not traces(library) and reporter.done < 5
    library.people.enable()
    assert [each.count for each in library.people()] == [12]


def test_disable_names_a_damaged_database_that_was_set_aside(home, library):
    notes = []
    (aside := home / "library.db.damaged-1").touch()
    library._reporter = type("Listener", (Reporter,), {"note": staticmethod(notes.append)})()
    library.people.disable()
    assert len(notes) == 1 and str(aside) in notes[0]
