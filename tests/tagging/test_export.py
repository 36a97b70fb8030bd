"""`export-xmp` adds tags to sidecars, and disturbs nothing else."""

import os
import subprocess
import sys
from xml.etree.ElementTree import canonicalize

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import photo

from photosearch import Library
from photosearch.errors import PhotosearchError
from photosearch.media.xmp import DC, DIGIKAM, LIGHTROOM, PHOTOSEARCH, Packet
from photosearch.tagging import export
from photosearch.tagging.sidecar import EMPTY, Sidecar
from photosearch.user_text import fold

DARKTABLE = """<?xml version="1.0" encoding="UTF-8"?>
<!-- kept by hand -->
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="XMP Core 4.4.0-Exiv2">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:darktable="http://darktable.sf.net/"
    xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
    xmlns:digiKam="http://www.digikam.org/ns/1.0/" xmp:Rating="4" xmp:Label="one&#xA;two">
   <darktable:history><rdf:Seq>
     <rdf:li darktable:operation="exposure" darktable:params="gz12eJxjYGBgYAFiCQYY"/>
   </rdf:Seq></darktable:history>
   <!-- keywords -->
   <dc:subject><rdf:Bag><rdf:li>Places</rdf:li><rdf:li>Zürich</rdf:li></rdf:Bag></dc:subject>
   <lr:hierarchicalSubject><rdf:Bag><rdf:li>Places|Zürich</rdf:li></rdf:Bag></lr:hierarchicalSubject>
   <digiKam:TagsList><rdf:Seq><rdf:li>Places/Zürich</rdf:li></rdf:Seq></digiKam:TagsList>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
""".encode()
BARE = f'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:d="{DC}">%s</r:RDF>'


def subject(path):
    return Packet(path.read_bytes()).all(DC, "subject")


def tags_of(library, path):
    return {tag.name: tag.source for tag in library.info(path).tags}


def canonical(data):
    return canonicalize(data.decode(), with_comments=True, strip_text=True)


@pytest.fixture
def edited(library, pictures):
    """A red photo with the tag `mine`, and its sidecar from a photo editor."""
    path, sidecar = photo(pictures / "a.jpg"), pictures / "a.jpg.xmp"
    sidecar.write_bytes(DARKTABLE)
    library.index(pictures)
    library.tags.add("mine", [path])
    return path, sidecar


def test_export_keeps_all_else_and_a_second_one_changes_nothing(library, edited, pictures):
    path, sidecar = edited
    sidecar.chmod(0o640)
    before, mode = (path.read_bytes(), path.stat().st_mtime_ns), sidecar.stat().st_mode
    assert library.tags.export_xmp(dry_run=True).written == [sidecar]
    assert sidecar.read_bytes() == DARKTABLE
    assert library.tags.export_xmp().written == [sidecar]
    packet, written = Packet(sidecar.read_bytes()), sidecar.stat()
    assert packet.all(DC, "subject") == ["Places", "Zürich", "mine"]
    assert packet.all(LIGHTROOM, "hierarchicalSubject") == ["Places|Zürich", "mine"]
    assert packet.all(DIGIKAM, "TagsList") == ["Places/Zürich", "mine"]
    for _ in range(2):
        again = library.tags.export_xmp()
        assert (again.written, again.unchanged, sidecar.stat().st_mtime_ns) == ([], 1, written.st_mtime_ns)
        library.index()
    library.tags.remove("mine", [path])
    library.tags.export_xmp()
    assert canonical(sidecar.read_bytes()) == canonical(DARKTABLE)
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    assert (sidecar.stat().st_mode, sorted(os.listdir(pictures))) == (mode, ["a.jpg", "a.jpg.xmp"])


def test_a_keyword_that_another_program_wrote_is_never_removed(library, edited):
    path, sidecar = edited
    library.tags.add("zürich", [path])
    library.tags.export_xmp()
    library.tags.remove("zürich", [path])
    library.tags.export_xmp()
    assert subject(sidecar) == ["Places", "Zürich", "mine"]


def test_auto_tags_go_out_only_when_asked_and_never_come_back_as_keywords(library, edited):
    path, sidecar = edited
    library.tags.define("warm", prompts=["red"])
    library.tags.export_xmp()
    assert "warm" not in subject(sidecar)
    library.tags.export_xmp(auto=True)
    assert Packet(sidecar.read_bytes()).all(PHOTOSEARCH, "AutoTags") == ["warm"]
    assert library.tags.export_xmp().written == []
    library.index()
    assert tags_of(library, path)["warm"] == "auto"
    library.tags.define("warm", prompts=["blue"])
    library.tags.export_xmp()
    assert "warm" not in subject(sidecar)


def test_exported_tags_can_still_be_renamed_and_dropped(library, edited):
    path, sidecar = edited
    library.tags.add("old", [path])
    library.tags.export_xmp()
    library.tags.rename("old", "new")
    library.tags.drop("mine")
    library.index()
    assert tags_of(library, path) == {"new": "user", "Places": "file", "Zürich": "file"}
    library.tags.export_xmp()
    assert subject(sidecar) == ["Places", "Zürich", "new"]


def test_an_exported_tag_is_not_half_undone(library, edited):
    path, sidecar = edited
    token = library.tags.add("oops", [path])
    library.tags.export_xmp()
    with pytest.raises(PhotosearchError, match="Remove the tag"):
        library.tags.undo(token)
    library.tags.undo(library.tags.add("later", [path]))
    library.tags.remove("oops", [path])
    library.tags.export_xmp()
    assert subject(sidecar) == ["Places", "Zürich", "mine"]


def test_a_name_that_was_renamed_away_can_be_used_again(library, edited, pictures):
    other = photo(pictures / "b.jpg", "blue")
    library.index()
    library.tags.rename("mine", "ours")
    library.tags.add("mine", [other])
    library.tags.export_xmp()
    library.index()
    assert tags_of(library, other) == {"mine": "user"}


def test_a_new_library_reads_exported_tags_and_its_export_keeps_them(library, edited, pictures, tmp_path, tiny_model):
    path, sidecar = edited
    library.tags.export_xmp()
    with Library.open(tmp_path / "second") as second:
        second.index(pictures, model=tiny_model, ocr=False)
        assert tags_of(second, path)["mine"] == "file"
        assert second.tags.export_xmp().written == []
    assert "mine" in subject(sidecar)


@pytest.mark.parametrize(
    ("photos", "sidecars", "expected"),
    [
        (["a.jpg"], [], "a.jpg.xmp"),
        (["a.jpg"], ["a.XMP"], "a.XMP"),
        (["a.jpg"], ["a.xmp", "a.jpg.xmp"], "a.jpg.xmp"),
        (["a.jpg", "b.jpg"], ["b.xmp"], "a.xmp"),
        (["a.jpg", "a.png"], ["a.xmp"], "a.jpg.xmp"),
        (["a.jpg", "a-edited.jpg"], [], "a.jpg.xmp"),
        (["a.jpg", "a-edited.jpg"], ["a-edited.xmp"], "a-edited.xmp"),
    ],
)
def test_a_photo_gets_one_sidecar_under_the_name_in_use(library, pictures, photos, sidecars, expected):
    for seed, name in enumerate(photos):
        photo(pictures / name, seed=seed)
    for name in sidecars:
        (pictures / name).write_bytes(DARKTABLE)
    library.index(pictures)
    library.tags.add("mine", [pictures / "a.jpg"])
    assert library.tags.export_xmp().written == [pictures / expected]
    assert "mine" in subject(pictures / expected)


@pytest.mark.parametrize(
    "content",
    [b"", DARKTABLE[:300], b"<html/>", b'<!DOCTYPE a [<!ENTITY e "x">]>' + (BARE % "&e;").encode()],
    ids=["empty", "cut off", "other XML", "entities"],
)
def test_a_malformed_sidecar_is_named_and_left_alone(library, edited, pictures, content):
    other = photo(pictures / "b.jpg", "blue")
    library.index()
    library.tags.add("mine", [other])
    edited[1].write_bytes(content)
    done = library.tags.export_xmp()
    assert [(problem.path, "XMP" in problem.reason) for problem in done.problems] == [(edited[1], True)]
    assert (edited[1].read_bytes(), done.written) == (content, [pictures / "b.jpg.xmp"])


@pytest.mark.skipif(sys.platform == "win32", reason="a folder has no such mode there")
def test_a_read_only_folder_or_sidecar_is_named_and_left_alone(library, edited, pictures):
    for path, reason in ((pictures, "its folder is read-only"), (edited[1], "it is read-only")):
        path.chmod(0o555)
        (problem,) = library.tags.export_xmp().problems
        path.chmod(0o755)
        assert reason in problem.reason
        assert edited[1].read_bytes() == DARKTABLE


def test_a_failed_write_leaves_the_old_sidecar_whole(library, edited, pictures, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in library.tags.export_xmp().problems[0].reason
    assert (edited[1].read_bytes(), len(os.listdir(pictures))) == (DARKTABLE, 2)


def test_a_query_limits_the_export_and_offline_photos_are_counted(library, album, pictures):
    library.tags.add("mine", [album["red0"], album["red1"], album["blue0"]])
    album["red1"].unlink()
    done = library.tags.export_xmp("name:red")
    assert (done.written, done.offline) == ([pictures / "red0.jpg.xmp"], 1)


@pytest.mark.parametrize(
    ("data", "kept"),
    [
        (BARE % "", []),
        (BARE % '<r:Description xmlns:o="Old Tool 1.0" o:a="b"><!-- c --></r:Description>', []),
        (BARE % '<r:Description d:subject="one"/>', ["one"]),
        (BARE % "<r:Description/><r:Description><d:subject>one</d:subject></r:Description>", ["one"]),
        (BARE % "<r:Description><d:subject><r:Seq/></d:subject></r:Description>", []),
        (DARKTABLE.decode().replace("UTF-8", "UTF-16").encode("utf-16"), ["Places", "Zürich"]),
        (DARKTABLE.decode().replace("UTF-8", "ISO-8859-1").encode("latin-1"), ["Places", "Zürich"]),
        (b"\xef\xbb\xbf" + DARKTABLE.replace(b"\n", b"\r\n") + b"\0\0", ["Places", "Zürich"]),
    ],
    ids=["no description", "sloppy", "attribute", "plain text", "empty list", "UTF-16", "Latin-1", "BOM and padding"],
)
def test_sidecars_as_programs_write_them_take_a_tag(data, kept):
    sidecar = Sidecar(data if isinstance(data, bytes) else data.encode())
    sidecar.set_tags(["猫"], [])
    assert Packet(sidecar.to_bytes()).all(DC, "subject") == [*kept, "猫"]


NAMES = st.lists(st.text("ab/|<&'\"]>é猫", min_size=1, max_size=5), max_size=4, unique_by=fold)


@given(st.sampled_from([EMPTY, DARKTABLE]), NAMES, NAMES)
def test_any_names_are_read_back_as_written(data, first, second):
    theirs = set(Packet(data).metadata().keywords)
    for names in (first, second):
        sidecar = Sidecar(data)
        sidecar.set_tags(names[::2], names[1::2])
        data = sidecar.to_bytes()
        assert set(Packet(data).metadata().keywords) == theirs | set(names[::2])
        again = Sidecar(data)
        again.set_tags(names[::2], names[1::2])
        assert not again.is_changed


@pytest.mark.parametrize("query", ["", "name:nothing"])
def test_the_next_export_removes_the_draft_of_a_killed_one(library, edited, pictures, query):
    script = "import os, photosearch; os.replace = lambda *_: os._exit(0); photosearch.Library.open().tags.export_xmp()"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(list(pictures.glob(".*.tmp"))) == 1
    (theirs := pictures / ".photosearch-notes.tmp").touch()
    library.tags.export_xmp(query)
    assert list(pictures.glob(".*.tmp")) == [theirs]


def test_names_with_many_dots_are_not_all_compared_with_each_other(library, pictures, monkeypatch):
    paths = [photo(pictures / f"2019.05.21 {seed:05}.jpg", seed=seed) for seed in range(30)]
    library.index(pictures)
    library.tags.add("mine", paths)
    looked_at, match = [], export.match_sidecars
    monkeypatch.setattr(export, "match_sidecars", lambda names: looked_at.extend(names) or match(names))
    assert len(library.tags.export_xmp().written) == library.tags.export_xmp().unchanged == 30
    assert len(looked_at) < 10 * len(paths)
