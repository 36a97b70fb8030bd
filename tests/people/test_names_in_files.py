"""A library that was named in another program needs no second naming."""

import random
import sqlite3
from contextlib import closing

import pytest
from media.specimens import STORED, encoded, exif, stored, xmp
from people.specimens import examples, in_image, microsoft, mwg, sidecar_of, who
from PIL import Image, ImageOps
from toy_faces import box, photo, picture

from photosearch import Library
from photosearch.media.regions import as_stored, upright


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_turns_as_pillow_turns_the_picture(orientation):
    def marked(image):
        left, top, right, bottom = image.getbbox()
        return left / image.width, top / image.height, (right - left) / image.width, (bottom - top) / image.height

    numbers = random.Random(orientation)
    for _ in range(50):
        image = Image.new("L", (numbers.randint(2, 60), numbers.randint(2, 60)))
        (left, right), (top, bottom) = (sorted(numbers.sample(range(side + 1), 2)) for side in image.size)
        image.paste(255, (left, top, right, bottom))
        image.getexif()[274] = orientation
        shown = ImageOps.exif_transpose(image)
        assert upright(marked(image), orientation) == pytest.approx(marked(shown))
        assert as_stored(marked(shown), orientation) == pytest.approx(marked(image))


def test_regions_become_examples_in_any_form_and_orientation(library, pictures, toy_models):
    """With three faces, a region that is mirrored by mistake lands on another one."""
    for turn in (1, *STORED):
        image = picture("emma", "tom", "grandpa", look=turn)
        for number, form in enumerate((mwg, microsoft)):
            names = form(Emma=as_stored(box(0), turn), Tom=as_stored(box(1), turn))
            is_embedded, path = (turn + number) % 2, pictures / f"{form.__name__}{turn}.jpg"
            tags = {"exif": exif({274: turn}), "xmp": names if is_embedded else b""}
            stored(image, turn).save(path, quality=98 - number, subsampling=0, **tags)
            if not is_embedded:
                sidecar_of(path).write_bytes(names)
    names = mwg(Emma=as_stored(box(0), 6), Tom=as_stored(box(1), 6))
    turned = stored(picture("emma", "tom", look=9), 6)
    heic = encoded(turned, "HEIF", exif=exif({274: 6}), xmp=names, quality=95, chroma=444)
    assert b"irot" in heic
    (pictures / "phone.heic").write_bytes(heic)
    turned.save(pictures / "upright.jpg", quality=98, exif=exif({274: 6}), xmp=microsoft(Emma=box(0), Tom=box(1)))
    unnamed = photo(pictures / "unnamed.jpg", "tom", "emma", look=10)
    library.index(pictures)
    library.people.enable()
    named = [path.stem for path in pictures.iterdir() if path != unnamed and path.suffix != ".xmp"]
    assert examples(library) == {stem: {"Emma": 0, "Tom": 1} for stem in named}
    assert who(library, unnamed) == {"Emma": "auto", "Tom": "auto"}


def test_a_named_face_turns_with_its_picture(library, pictures, toy_models):
    path = pictures / "sideways.jpg"
    stored(picture("emma", "tom", "bob"), 6).save(path, quality=98, subsampling=0)
    alone = photo(pictures / "alone.jpg", "emma", look=1)
    library.index(pictures)
    library.people.enable()
    library.people.name("Emma", [path, alone])
    turn = 'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"'
    sidecar_of(path).write_bytes(xmp(attributes=turn))
    assert library.index().embedded == 1
    assert examples(library) == {"sideways": {"Emma": 0}, "alone": {"Emma": 0}}
    boxes = library._db.rows("select x, y, w, h from user_people where photo_id = ?", [library.info(path).id])
    assert boxes == [pytest.approx(box(0), abs=0.01)]


def test_a_name_without_a_region_is_an_example_only_if_it_has_one_face_to_itself(library, pictures, toy_models):
    photo(pictures / "one.jpg", "emma", xmp=in_image("Emma"))
    photo(pictures / "two faces.jpg", "tom", "bob", xmp=in_image("Tom"))
    photo(pictures / "two names.jpg", "rose", xmp=in_image("Rose", "Ines"))
    photo(pictures / "elsewhere.jpg", "otto", xmp=mwg(Uma=box(2)))
    others = {each: photo(pictures / f"{each}.jpg", each, look=1) for each in ("emma", "tom", "bob", "rose", "otto")}
    library.index(pictures)
    library.people.enable()
    assert examples(library) == {"one": {"Emma": 0}}
    assert [who(library, path) for path in others.values()] == [{"Emma": "auto"}, {}, {}, {}, {}]
    assert who(library, pictures / "two faces.jpg") == {"Tom": "file"}


def test_a_changed_sidecar_is_followed_and_a_renamed_name_stays_renamed(library, pictures, toy_models, found):
    both = photo(pictures / "both.jpg", "emma", "tom")
    for each in ("emma", "tom"):
        photo(pictures / f"{each}.jpg", each, look=1)
    sidecar_of(both).write_bytes(mwg(Kim=box(0)))
    library.index(pictures)
    library.people.enable()
    assert found("person:kim") == ["both", "emma"]
    library.people.rename("Kim", "Kimberly")
    sidecar_of(both).write_bytes(mwg(Kim=box(1)) + b"\n")
    later = photo(pictures / "later.jpg", xmp=in_image("Kim"))
    library.index()
    assert (library.people.names(), found("person:kimberly")) == (["Kimberly"], ["both", "later", "tom"])
    assert who(library, later) == {"Kimberly": "file"}
    sidecar_of(both).unlink()
    library.index()
    assert found("person:kimberly") == ["later"]


def test_the_regions_of_a_cropped_edit_are_not_laid_over_its_original(library, pictures, toy_models):
    original = photo(pictures / "a.jpg", "emma", "tom")
    cropped = picture("emma", "tom").crop((150, 0, 480, 320))
    cropped.save(pictures / "a-edited.jpg", quality=98, xmp=mwg(Tom=(40 / 330, 0.2, 64 / 330, 0.2)))
    library.index(pictures)
    library.people.enable()
    assert (who(library, original), examples(library)) == ({"Tom": "file"}, {})


def test_a_library_of_format_3_gains_regions_with_no_model_pass(library, pictures, toy_models):
    photo(pictures / "embedded.jpg", "emma", "tom", xmp=mwg(Emma=box(0)))
    sidecar_of(photo(pictures / "beside.jpg", "emma", "tom", look=1)).write_bytes(mwg(Tom=box(1)))
    library.index(pictures)
    library.close()
    _back_to_format_3(library.home)
    with Library.open(library.home) as opened:
        assert opened.index().embedded == 0
        opened.people.enable()
        assert examples(opened) == {"embedded": {"Emma": 0}, "beside": {"Tom": 1}}


def _back_to_format_3(home):
    (home / "user-data.db").unlink()
    tables = "face_claims", "face_pictures", "faces", "unclaimed", "user_people", "person_aliases", "hidden_people"
    steps = [
        "drop view photo_people",
        *(f"drop trigger file_people_{event}" for event in ("inserted", "updated", "deleted")),
        *(f"drop table {table}" for table in tables),
        *(f"alter table file_people drop column {column}" for column in "xywh"),
        "alter table photos drop column orientation",
        "update photos set metadata = json_remove(metadata, '$.regions')",
        "update files set sidecar_metadata = json_remove(sidecar_metadata, '$.regions')",
        "delete from _sqlite_migrations where name like '0004%'",
        "pragma user_version = 3",
    ]
    with closing(sqlite3.connect(home / "library.db")) as db:
        db.executescript(";".join(steps))
