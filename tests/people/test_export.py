"""`export-xmp` writes names as regions that other programs read, and disturbs nothing of theirs."""

import json
import shutil
import subprocess
from xml.etree.ElementTree import canonicalize

import pytest
from hypothesis import given
from hypothesis import strategies as st
from media.specimens import dng, encoded, exif, stored, video
from people.specimens import examples, in_image, microsoft, mwg, sidecar_of, who
from toy_faces import box, photo, picture

from photosearch import Library, PhotosearchError
from photosearch.media.regions import as_stored
from photosearch.media.xmp import IPTC, Packet, area_of, parse, regions_of
from photosearch.records import Metadata
from photosearch.tagging.sidecar import EMPTY, Sidecar


def written(sidecar):
    """Its `PersonInImage`, and its regions in order."""
    data = sidecar.read_bytes()
    regions = [(name, pytest.approx(area_of(each), abs=0.01)) for name, each in regions_of(parse(data), "face")]
    return Packet(data).all(IPTC, "PersonInImage"), regions


def canonical(data):
    return canonicalize(data.decode(), with_comments=True, strip_text=True)


@pytest.fixture
def ready(library, pictures, toy_models):
    def ready():
        library.index(pictures)
        library.people.enable()

    return ready


@pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")
def test_exiftool_and_photosearch_read_each_others_regions(library, pictures, ready):
    path, sidecar = pictures / "a.jpg", pictures / "a.jpg.xmp"
    stored(picture("emma", "tom"), 6).save(path, quality=98, subsampling=0, exif=exif({274: 6}))
    area = "{X=0.3,Y=0.5375,W=0.2,H=0.1333,Unit=normalized}"
    theirs = f"{{AppliedToDimensions={{W=320,H=480,Unit=pixel}},RegionList=[{{Area={area},Name=Tom,Type=Face}}]}}"
    subprocess.run(["exiftool", "-q", f"-RegionInfo={theirs}", "-Rating=3", sidecar], check=True)
    alone = pictures / "b.jpg"
    stored(picture("emma", look=1), 6).save(alone, quality=98, subsampling=0, exif=exif({274: 6}))
    ready()
    assert examples(library) == {"a": {"Tom": 1}}
    library.people.name("Zoë", [path, alone])
    library.tags.export_xmp()
    command = ["exiftool", "-json", "-struct", "-validate", "-xmp:all", sidecar, sidecar_of(alone)]
    merged, new = json.loads(subprocess.check_output(command))
    tom, zoe = ({"X": 0.3, "Y": y, "W": 0.2, "H": 0.1333, "Unit": "normalized"} for y in (0.5375, 0.85))
    for read, areas in ((merged, {"Tom": tom, "Zoë": zoe}), (new, {"Zoë": zoe})):
        regions = [{"Area": pytest.approx(at, abs=0.005), "Name": name, "Type": "Face"} for name, at in areas.items()]
        size = {"W": 320, "H": 480, "Unit": "pixel"}
        assert read["RegionInfo"] == {"AppliedToDimensions": size, "RegionList": regions}
        assert (read["PersonInImage"], read["Validate"]) == (["Zoë"], "OK")
    assert merged["Rating"] == 3


def test_a_later_export_follows_each_change_and_keeps_what_others_wrote(library, pictures, ready):
    path = photo(pictures / "a.jpg", "emma", "tom", "bob")
    (sidecar := sidecar_of(path)).write_bytes(theirs := mwg(Bob=box(2)))
    ready()

    def exported():
        assert library.tags.export_xmp().written == [sidecar]
        assert library.tags.export_xmp().written == []
        library.index()
        again = library.tags.export_xmp()
        assert (again.written, again.unchanged) == ([], 1)
        return written(sidecar)

    for number, name in enumerate(("Emma", "Tom", "Bob"), 1):
        library.people.name(name, [path], face=number)
    library.people.rename("Bob", "Robert")
    assert exported() == (["Emma", "Tom"], [("Bob", box(2)), ("Emma", box(0)), ("Tom", box(1))])
    token = library.people.rename("Emma", "Em")
    assert exported() == (["Tom", "Em"], [("Bob", box(2)), ("Tom", box(1)), ("Em", box(0))])
    with pytest.raises(PhotosearchError, match="exported"):
        library.people.undo(token)
    library.people.name("Tom", [path], face=1)
    assert exported() == (["Tom"], [("Bob", box(2)), ("Tom", box(0))])
    library.people.rename("Tom", "Robert")
    assert exported() == ([], [("Bob", box(2))])
    assert who(library, path) == {"Robert": "user"}
    kept = Sidecar(sidecar.read_bytes())
    assert (kept.user_people, kept.other_people) == ({}, {"Bob"})
    assert canonical(sidecar.read_bytes()) == canonical(theirs)


def test_a_person_whom_the_sidecar_or_the_picture_names_is_neither_doubled_nor_hidden(library, pictures, ready):
    listed, windows = (photo(pictures / f"{n}.jpg", "emma", look=n) for n in range(2))
    sidecar_of(listed).write_bytes(in_image("EMMA"))
    sidecar_of(windows).write_bytes(microsoft(Emma=box(0)))
    embedded = photo(pictures / "2.jpg", "emma", "tom", "bob", look=2, xmp=mwg(Tom=box(1), Walt=box(2)))
    ready()
    library.people.rename("emma", "Emma")  # either spelling may have been read first
    library.people.name("Emma", [listed, windows, embedded])
    library.people.remove("Walt", [embedded])
    assert library.tags.export_xmp().written == [sidecar_of(embedded)]
    assert written(sidecar_of(embedded)) == (["Tom", "Emma"], [("Emma", box(0)), ("Tom", box(1))])
    assert library.tags.export_xmp().written == []
    library.people.remove("Emma", [embedded])
    library.tags.export_xmp()
    assert written(sidecar_of(embedded)) == (["Tom"], [("Tom", box(1))])


def test_recognised_names_go_out_only_when_asked_and_come_back_only_when_confirmed(library, pictures, ready):
    named, confirmed, guessed = (photo(pictures / f"{n}.jpg", "tom", "emma", look=n) for n in range(3))
    ready()
    library.people.name("Emma", [named], face=2)
    assert library.tags.export_xmp().written == [sidecar_of(named)]
    library.tags.export_xmp(auto=True)
    assert written(sidecar_of(guessed)) == (["Emma"], [("Emma", box(1))])
    assert Packet(sidecar_of(guessed).read_bytes()).metadata() == Metadata(exported=True)
    library.index()
    assert (who(library, guessed), examples(library)) == ({"Emma": "auto"}, {"0": {"Emma": 1}})
    assert library.tags.export_xmp().written == []
    library.people.name("Emma", [confirmed])
    library.people.disable()
    assert sorted(library.tags.export_xmp().written) == [sidecar_of(confirmed), sidecar_of(guessed)]
    assert written(sidecar_of(guessed)) == ([], [])
    stated = Packet(sidecar_of(confirmed).read_bytes()).metadata()
    assert (stated.people, stated.regions) == (("Emma",), (("Emma", pytest.approx(box(1), abs=0.01)),))


def test_a_new_library_gets_names_and_examples_back_and_its_export_keeps_them(library, pictures, ready, tmp_path):
    both, hidden_behind = photo(pictures / "both.jpg", "emma", "tom"), photo(pictures / "behind.jpg", "walt")
    other, clip = photo(pictures / "other.jpg", "tom", look=1), video(pictures / "clip.mp4", [picture("bob")])
    turned = stored(picture("rose", "ines"), 6)
    (raw := pictures / "shot.dng").write_bytes(dng(turned, 6, encoded(turned, quality=98)))
    turned.save(pictures / "shot.jpg", quality=98, subsampling=0, exif=exif({274: 6}))
    ready()
    library.people.name("Tom", [both], face=2)
    library.people.name("Emma", [hidden_behind], face=0)
    library.people.name("Bob", [clip])
    library.people.name("Ines", [raw], face=2)
    assert len(library.tags.export_xmp().written) == 4
    assert [written(sidecar_of(path)) for path in (hidden_behind, clip)] == [(["Emma"], []), (["Bob"], [])]
    assert written(next(pictures.glob("shot*.xmp"))) == (["Ines"], [("Ines", as_stored(box(1), 6))])
    with Library.open(tmp_path / "second") as second:
        second.index(pictures, model=library.settings.model, ocr=False)
        assert second.tags.export_xmp().written == []
        second.people.rename("Tom", "Thomas")
        second.people.remove("Bob", [clip])
        assert len(second.tags.export_xmp().written) == 2
        assert written(sidecar_of(both)) == (["Thomas"], [("Thomas", box(1))])
        assert written(sidecar_of(clip)) == ([], [])
        second.people.enable()
        assert examples(second) == {"both": {"Thomas": 1}, "shot": {"Ines": 1}}
        assert [who(second, path) for path in (other, hidden_behind)] == [{"Thomas": "auto"}, {"Emma": "file"}]


FACES = st.dictionaries(
    st.text("ab<&'\"é猫", min_size=1, max_size=3).map("N".__add__), st.none() | st.integers(0, 2).map(box), max_size=3
)
NESTED = mwg(Theirs=box(0)).replace(b' rdf:parseType="Resource">', b"><rdf:Description>")
NESTED = NESTED.replace(b"</m:Regions>", b"</rdf:Description></m:Regions>")


@given(st.sampled_from([EMPTY, mwg(Theirs=box(0)), NESTED, microsoft(Theirs=box(0)), in_image("Theirs")]), FACES, FACES)
def test_any_names_are_read_back_as_written_and_leave_no_trace(original, first, second):
    data, theirs = original, Packet(original).metadata().people
    for faces in (first, second, {}):
        sidecar = Sidecar(data)
        sidecar.set_people(faces, {}, (3, 2), Metadata())
        data = sidecar.to_bytes()
        assert set(Packet(data).metadata().people) == {*theirs, *faces}
        again = Sidecar(data)
        assert all(again.user_people[name] == pytest.approx(at, abs=1e-4) for name, at in faces.items() if at)
        again.set_people(faces, {}, (3, 2), Metadata())
        assert not again.is_changed
    assert canonical(data) == canonical(original)
