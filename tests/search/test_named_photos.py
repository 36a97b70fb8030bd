"""Names that people gave their photos, from the files to the results."""

import json
import os
import shutil

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from media.specimens import video
from samples import everything_in, photo, picture, run

from photosearch.indexing.stages import MetadataStage
from photosearch.query.filter_values import quote
from photosearch.records import Person
from photosearch.user_text import fold

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/", "rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "MP": "http://ns.microsoft.com/photo/1.2/", "RI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "Reg": "http://ns.microsoft.com/photo/1.2/t/Region#", "ext": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
}  # fmt: skip
STRUCT = 'rdf:parseType="Resource"'


def packet(body):
    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return f"<rdf:RDF {declared}><rdf:Description>{body}</rdf:Description></rdf:RDF>".encode()


def regions(*items):
    return f"<rs:Regions {STRUCT}><rs:RegionList><rdf:Bag>{''.join(items)}</rdf:Bag></rs:RegionList></rs:Regions>"


def takeout(path, *people, **more):
    record = {"photoTakenTime": {"timestamp": "1500000000"}, "people": [{"name": name} for name in people], **more}
    path.with_name(f"{path.name}.json").write_text(json.dumps(record))


def found(library, query, **options):
    return [match.path.stem for match in library.search(query, None, **options)]


BOB = {
    "MWG, as attributes": regions('<rdf:li><rdf:Description rs:Name="Uncle Bob" rs:Type="Face"/></rdf:li>'),
    "MWG, as elements, beside regions that are no one": regions(
        f"<rdf:li {STRUCT}><rs:Name>Uncle Bob</rs:Name></rdf:li>",
        '<rdf:li rs:Name="Rex" rs:Type="Pet"/><rdf:li rs:Name="AF" rs:Type="Focus"/><rdf:li rs:Name="Unknown"/>',
    ),
    "Microsoft": f"<MP:RegionInfo {STRUCT}><RI:Regions><rdf:Bag><rdf:li Reg:PersonDisplayName='Uncle Bob'/>"
    "</rdf:Bag></RI:Regions></MP:RegionInfo>",
    "IPTC": "<ext:PersonInImage><rdf:Bag><rdf:li>Uncle  Bob</rdf:li><rdf:li/></rdf:Bag></ext:PersonInImage>",
}


@pytest.mark.parametrize("body", BOB.values(), ids=BOB)
def test_people_are_read_from_files_and_sidecars(library, pictures, body):
    picture(seed=1).save(pictures / "inside.jpg", xmp=packet(body))
    photo(pictures / "beside.jpg", seed=2).with_suffix(".xmp").write_bytes(packet(body))
    photo(pictures / "nobody.jpg", seed=3)
    library.index(pictures)
    assert library.info(pictures / "inside.jpg").people == [Person("Uncle Bob", "file")]
    assert [(person.name, person.count) for person in library.people()] == [("Uncle Bob", 2)]
    for query in ("uncle bob", "bob", "person:bob", "has:people"):
        assert sorted(found(library, query)) == ["beside", "inside"]


@pytest.fixture
def family(library, pictures):
    for seed, (name, colour) in enumerate(
        {
            "2019 Zanzibar trip/a": "red", "2019 Zanzibar trip/b": "blue", "Red/c": "red", "Red/d": "green",
            "DCIM/e": "red", "DCIM/f": "blue", "DCIM/g": "green", "DCIM/h": "yellow", "DCIM/quillon regatta": "white",
            "Album_1/i": "black",
        }.items()
    ):  # fmt: skip
        photo(pictures / f"{name}.jpg", colour, seed, taken=f"{2000 + seed}:01:01 10:00:00")
    takeout(pictures / "DCIM/e.jpg", "Emma Stone", favorited=True)
    takeout(pictures / "DCIM/f.jpg", "Emma Stone", "Blue")
    takeout(pictures / "DCIM/h.jpg", "Blue")
    takeout(pictures / "Album_1/i.jpg")
    (pictures / "Album_1/metadata.json").write_text('{"title": "Lofoten: the best?"}')
    (pictures / "DCIM/g.xmp").write_bytes(
        packet("<dc:title>The Quillon Regatta</dc:title><dc:description>Hi</dc:description>")
    )
    library.index(pictures)
    return library


def test_a_name_narrows_what_the_model_looks_at(family):
    assert found(family, "zanzibar trip") == ["b", "a"]
    assert found(family, "blue on the zanzibar trip") == ["b"]
    assert found(family, "emma in red") == ["e"]
    assert sorted(found(family, "red without emma")) == ["a", "c", "d"]
    assert sorted(found(family, "regatta quillon")) == ["g", "quillon regatta"]
    assert found(family, "lofoten") == found(family, "album:lofoten") == ["i"]
    assert found(family, "favourites") == ["e"]


def test_a_name_that_leaves_nothing_is_said_so(family):
    ranking = family.rank("emma in green")
    assert (len(ranking.ids), ranking.filters) == (0, ('person:"Emma Stone"',))
    assert ranking.notes == ('Nothing matches “green” in the 2 photos with person:"Emma Stone".',)
    ranking = family.rank("green in tokyo")
    assert (len(ranking.ids), ranking.notes) == (0, ("No photo is known to be from Tokyo.",))


def test_an_everyday_name_hides_nothing_that_the_model_sees(family):
    red = found(family, "red")
    assert (red[0], sorted(red[1:3]), red[3:]) == ("c", ["a", "e"], ["d"])
    blue = found(family, "blue")
    assert (sorted(blue[:2]), blue[2:]) == (["f", "h"], ["b"])
    assert sorted(found(family, "a blue thing")) == ["b", "f"]
    assert sorted(found(family, "red", literal=True)) == ["a", "c", "e"]


def test_a_person_with_no_match_is_still_named_beside_what_shows_the_word(family):
    ranking = family.rank("blue in green")
    assert ranking.filters == ("person:Blue",)
    assert ranking.notes == ("Nothing matches “green” in the 2 photos with person:Blue.",)


def test_a_folder_that_most_photos_lie_under_means_nothing(family, pictures):
    assert len(found(family, "dcim")) == 5
    photo(pictures / "DCIM/j.jpg", seed=20)
    family.index()
    assert family.rank("dcim").understood == ("dcim",)


def test_the_file_that_is_named_lies_in_the_folder(family, pictures):
    shutil.copyfile(pictures / "DCIM/f.jpg", pictures / "2019 Zanzibar trip/longer name.jpg")
    family.index()
    assert "longer name" in found(family, "zanzibar") and "f" in found(family, "emma")
    folders = {os.path.basename(each.name): each.count for each in family.facets(family.rank("", None).ids).folders}
    assert folders == {"Pictures": 10, "DCIM": 5, "2019 Zanzibar trip": 3, "Red": 2, "Album_1": 1}


def test_a_taught_tag_is_a_name(family, pictures):
    family.tags.teach("Mochi", [pictures / "Red/c.jpg", pictures / "DCIM/e.jpg"])
    assert sorted(found(family, "mochi")) == sorted(found(family, "tag:Mochi")) == ["a", "c", "e"]


def test_the_commands_show_people_and_filters(family, pictures):
    assert [(each["name"], each["count"]) for each in json.loads(run("people", "--json").stdout)] == [
        ("Blue", 2),
        ("Emma Stone", 2),
    ]
    done = run("search", "emma", "in", "red", "--json")
    assert done.stderr == 'red · [person:"Emma Stone"]\n'
    assert json.loads(done.stdout)[0]["people"] == [{"name": "Emma Stone", "source": "file"}]


def test_names_follow_their_files_and_are_erased_with_them(family, pictures):
    takeout(pictures / "DCIM/e.jpg", "Xanthippe")
    family.index()
    assert (found(family, "xanthippe"), found(family, "emma")) == (["e"], ["f"])
    family.forget(pictures / "DCIM", pictures / "Album_1")
    assert family.people() == []
    assert [word for word in (b"xanthippe", b"lofoten", b"regatta") if word in everything_in(family.home).lower()] == []


def test_an_old_library_gains_people_with_no_model_pass(family):
    with family._db.writing():
        family._db.run("delete from people")
        family._db.run("update files set sidecar_metadata = null")
        family._db.run("update stage_runs set version = 1 where stage = ?", [MetadataStage.name])
    assert family.index().embedded == 0
    assert sorted(found(family, "emma")) == ["e", "f"]


def test_properties(library, pictures):
    photo(pictures / "tall.jpg", size=(64, 96), gps=(38.7, -9.1))
    photo(pictures / "wide.jpg", size=(300, 64)).with_suffix(".xmp").write_bytes(packet("<xmp:Rating>4</xmp:Rating>"))
    photo(pictures / "Screenshot.jpg", size=(40, 120))
    photo(pictures / "live.jpg", seed=1, size=(64, 64), taken="2020:01:01 10:00:00", offset="+00:00")
    video(pictures / "live.mov", [picture(seed=1)], tags={"creation_time": "2020-01-01T10:00:00Z"})
    video(pictures / "film.mp4", [picture("blue")], seconds=61, fps=1)
    library.index(pictures)
    wanted = {
        "vertical photos": ["Screenshot", "tall"], "panoramas": ["wide"], "is:favourite": ["wide"],
        "has:place": ["tall"], "live photos": ["live"], "long videos": ["film"], "length:..59": [],
        "is:horizontal -type:video": ["wide"], "vertical photos without location": ["Screenshot"],
    }  # fmt: skip
    assert {query: sorted(found(library, query)) for query in wanted} == wanted


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from([*"\"'-+*%_~.[(é ", "tag:", "red", "not ", "2019", " OR ", "bob"]), min_size=1).map(
        "".join
    )
)
@example("~")
@example("a -red + tag:x")
def test_no_name_is_read_as_syntax(family, pictures, name):
    name = " ".join(name.split()).rstrip(".")[:80]
    if not fold(name) or name[0] == "." or os.name == "nt":
        return
    takeout(photo(pictures / name / "odd.png", "white", 99), name)
    family.index()
    try:
        if any(map(str.isalpha, name)):
            assert found(family, f"person:{quote(name)}") == ["odd"]
        (choice,) = [each for each in family.filter_choices("folder") if name in (each, os.path.basename(each))]
        assert "odd" in found(family, f"folder:{quote(choice)}")
        assert found(family, "zanzibar trip") == ["b", "a"]
    finally:
        shutil.rmtree(pictures / name)


def test_a_file_with_an_ordinal_in_its_name_is_found_among_its_copies(library, pictures):
    shutil.copyfile(photo(pictures / "first quillon.jpg"), pictures / "copy.jpg")
    library.index(pictures)
    assert found(library, "first quillon") == ["first quillon"]
