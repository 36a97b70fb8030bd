"""One photo is one result, with what its files and sidecars say."""

import json
import shutil
from datetime import datetime

import av
import pytest
from samples import photo, picture

from photosearch.catalog import census, files
from photosearch.catalog.photos import Content, Copy
from photosearch.indexing.scan import stacks
from photosearch.indexing.stages import intake
from photosearch.records import Metadata

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="{}">
<dc:subject><rdf:Bag><rdf:li>{}</rdf:li></rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"""


def clip(path, created, colour="red"):
    with av.open(str(path), "w") as container:
        container.metadata["creation_time"] = created
        stream = container.add_stream("mpeg4", rate=5, width=96, height=64)
        for _ in range(10):
            container.mux(stream.encode(av.VideoFrame.from_image(picture(colour))))
        container.mux(stream.encode())
    return path


def results(library):
    return sorted([match.path.name, *(path.name for path in match.also)] for match in library.search("", limit=None))


def test_identical_copies_are_embedded_once(library, pictures):
    red = photo(pictures / "red.jpg")
    for number in range(60):
        shutil.copy(red, pictures / f"red copy {number}.jpg")
    assert library.index(pictures).embedded == 1
    (match,) = library.search("red")
    assert (match.path, len(match.also), library.status().stacked) == (red, 60, 60)


def test_copies_of_a_broken_file_each_get_their_reason(library, pictures):
    for number in range(5):
        (pictures / f"{number}.jpg").write_text("junk")
    assert library.index(pictures).failed == 5
    assert (len(library.status().problems), library.pending()) == (5, 0)


def test_videos_that_differ_only_between_the_sampled_blocks_are_not_copies(library, pictures):
    start = clip(pictures / "a.mp4", "2020-01-01T00:00:00Z").read_bytes()
    padding = (8 + 2**23).to_bytes(4) + b"free" + bytes(2**23)
    for name, mark in (("a.mp4", b"a"), ("copy.mp4", b"a"), ("other.mp4", b"b")):
        (pictures / name).write_bytes(start + padding[:300_000] + mark + padding[300_001:])
    library.index(pictures)
    assert results(library) == [["a.mp4", "copy.mp4"], ["other.mp4"]]


@pytest.mark.parametrize(
    ("created", "expected"),
    [
        ("2019-05-01T08:00:01Z", [["IMG_0001.JPG", "IMG_0001.MOV"]]),
        ("2024-05-01T08:00:01Z", [["IMG_0001.JPG"], ["IMG_0001.MOV"]]),
    ],
)
def test_a_clip_is_stacked_only_if_its_time_agrees(library, pictures, created, expected):
    photo(pictures / "IMG_0001.JPG", taken="2019:05:01 10:00:00")
    clip(pictures / "IMG_0001.MOV", created)
    library.index(pictures)
    assert results(library) == expected


def test_a_tag_on_any_file_of_a_stack_outlives_the_others(library, pictures):
    edited = photo(pictures / "a-edited.jpg", seed=1)
    library.index(pictures)
    library.tags.add("first", [edited])
    original = photo(pictures / "a.jpg")
    library.index()
    library.tags.add("second", [original])
    assert results(library) == [["a.jpg", "a-edited.jpg"]]
    assert [match.path for match in library.search("tag:first name:edited")] == [pictures / "a-edited.jpg"]
    original.unlink()
    library.index()
    assert [match.path for match in library.search("tag:first tag:second")] == [edited]


def member(name, media, clock=None, content_id=None, subsecond=None):
    content = Content(media, 1, 1, 2.0, Metadata(clock=clock, content_id=content_id, subsecond=subsecond), b"", None)
    copy = Copy(1, "/p", name, b"a", 0, Metadata())
    return stacks._Member(0, content, [copy], stacks._described(content, copy))


NOON, LATER = datetime(2020, 1, 1, 12), datetime(2023, 1, 1, 12)


@pytest.mark.parametrize(
    ("a", "b", "together"),
    [
        (("a.jpg", "photo", NOON), ("a.cr2", "raw", NOON), True),
        (("a.jpg", "photo"), ("a.cr2", "raw", NOON), True),
        (("a.jpg", "photo", LATER), ("a.cr2", "raw", NOON), False),
        (("a.jpg", "photo", NOON), ("a.png", "photo", NOON), False),
        (("a.jpg", "photo", NOON), ("a_edited.jpg", "photo"), True),
        (("a.jpg", "photo", NOON), ("a-adjusted.jpg", "photo", NOON), True),
        (("a.jpg", "photo", NOON), ("a-adjusted.jpg", "photo", LATER), False),
        (("a.jpg", "photo", NOON), ("a~2.jpg", "photo", NOON), True),
        (("a~3.jpg", "photo", NOON), ("a~2.jpg", "photo", NOON), True),
        (("a.jpg", "photo", NOON), ("a~2.jpg", "photo", NOON.replace(second=1)), False),
        (("a.jpg", "photo", NOON), ("a~2.jpg", "photo"), False),
        (("a_120000.jpg", "photo", NOON, None, "1"), ("a_120000-01.jpg", "photo", NOON, None, "35"), False),
        (("a_120000.jpg", "photo", NOON, None, "1"), ("a_120000-01.jpg", "photo", NOON), True),
        (("a.heic", "photo", None, "x"), ("b.mov", "video", None, "x"), True),
        (("a.heic", "photo", NOON, "x"), ("a.mov", "video", NOON, "y"), False),
        (("a.heic", "photo"), ("a.mov", "video"), False),
    ],
)
def test_what_belongs_together(a, b, together):
    assert stacks._belong_together(member(*a), member(*b)) is together


def test_a_sidecar_is_followed_as_it_comes_changes_breaks_and_goes(library, pictures):
    path, sidecar = photo(pictures / "a.jpg"), pictures / "a.jpg.xmp"
    library.index(pictures)

    def seen():
        assert library.index().embedded == 0
        found = library.info(path)
        return found.rating, [tag.name for tag in found.tags if tag.source == "file"], len(library.status().problems)

    sidecar.write_text(XMP.format(3, "Grandma"))
    assert seen() == (3, ["Grandma"], 0)
    sidecar.write_text(XMP.format(5, "Grandpa"))
    assert seen() == (5, ["Grandpa"], 0)
    sidecar.write_text("<x:xmp")
    assert seen() == (None, [], 1)
    sidecar.unlink()
    assert seen() == (None, [], 0)


def test_each_takeout_photo_gets_its_own_local_time_place_and_caption(library, pictures):
    for seed, (name, sidecar, lat, lon) in enumerate(
        [("a.jpg", "a.jpg.supplemental-metadata.json", 35.68, 139.69), ("a(1).jpg", "a.jpg(1).json", 40.71, -74.0)]
    ):
        photo(pictures / name, seed=seed)
        record = {
            "title": "a.jpg", "description": f"caption {seed}", "photoTakenTime": {"timestamp": "1577221200"},
            "geoData": {"latitude": lat, "longitude": lon},
        }  # fmt: skip
        (pictures / sidecar).write_text(json.dumps(record))
    library.index(pictures)
    found = [library.info(pictures / name) for name in ("a.jpg", "a(1).jpg")]
    assert [(each.taken_at, each.place.split(",")[0], each.caption) for each in found] == [
        ("2019-12-25T06:00:00+09:00", "Tokyo", "caption 0"),
        ("2019-12-24T16:00:00-05:00", "New York City", "caption 1"),
    ]


def test_an_id_that_many_pictures_share_stacks_none(library, pictures):
    library.index(pictures)
    db, shown = library._db, []
    for number in range(stacks.photos.MOST_WITH_ONE_ID + 2):
        content = Content(("photo", "video")[number % 2], 1, 1, 2.0, Metadata(content_id="0000"), b"", None)
        with db.writing(durable=False):
            photo_id = stacks.photos.store(db, bytes([number]), content, [])
            files.put(db, 1, f"{number}.jpg", str(number), files.Stat(1, 1, 1), 0, "indexed", photo_id)
            stacks.restack(db, [photo_id])
        shown.append(census.count_photos(db))
    assert (shown[1], shown[-2:]) == (1, [len(shown) - 1, len(shown)])


def test_copies_of_a_broken_file_are_not_decoded_one_by_one(library, pictures, monkeypatch):
    for number in range(100):
        (pictures / f"{number}.jpg").touch()
    looks, look = [], intake.Intake._prepare
    monkeypatch.setattr(intake.Intake, "_prepare", lambda *arguments: looks.append(1) or look(*arguments))
    assert (library.index(pictures).failed, len(library.status().problems), len(looks)) == (100, 100, 1)
