"""When and where a photo was taken, as the library shows it."""

import random
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone

import pytest
from media.specimens import bag, distance, dng, exif, stored, video, xmp
from samples import everything_in, photo, picture, run, saved, scene

from photosearch import Library
from photosearch.catalog import files, folders, photos, timeline
from photosearch.indexing.scan.stacks import restack
from photosearch.records import Metadata
from photosearch.tui.detail_screen import describe
from photosearch.tui.grid.listing import search

ROME, ALSO_ROME, TOKYO = (41.8902, 12.4922), (41.9009, 12.4833), (35.68, 139.69)
pytestmark = pytest.mark.usefixtures("in_utc")


def found(library, query):
    return sorted(match.path.name for match in library.search(query, limit=None))


def clip(path, created, handler="Core Media Video", **tags):
    path.parent.mkdir(exist_ok=True)
    tags = {"creation_time": created, **tags}
    return video(path, [picture()], 0.3, tags=tags, prepare=lambda s: s.metadata.update(handler_name=handler))


def test_an_action_camera_keeps_its_clock_time(library, pictures):
    path = clip(pictures / "GH010001.MP4", "2019-11-18T15:45:32Z", "GoPro AVC", location="+33.1268-117.3273/")
    library.index(pictures)
    assert library.info(path).taken_at == "2019-11-18T15:45:32"
    assert found(library, "camera:gopro") == [path.name]


def test_a_video_in_utc_has_the_zone_of_its_neighbour_while_that_is_there(library, pictures):
    path = clip(pictures / "MOV_0001.mp4", "2019-03-05T07:30:00Z")
    library.index(pictures)
    beside = photo(pictures / "a.jpg", taken="2019:03:04 23:10:00", offset="-08:00")
    photo(pictures / "Other phone/b.jpg", seed=1, taken="2019:03:09 08:31:00", offset="+01:00")
    library.index()
    assert (library.info(path).taken_at, library.info(path).zone_source) == ("2019-03-04T23:30:00-08:00", "nearby")
    assert found(library, "date:2019-03-04") == [path.name, "a.jpg"]
    beside.unlink()
    library.index()
    assert (library.info(path).taken_at, library.info(path).zone_source) == ("2019-03-05T07:30:00+00:00", "computer")
    assert found(library, "date:2019-03-05") == [path.name]


def test_a_sidecars_own_date_does_not_override_the_capture(library, pictures):
    path = photo(pictures / "a.jpg", taken="2019:03:04 10:11:12")
    (pictures / "a.xmp").write_bytes(xmp(attributes='xmp:CreateDate="2024-01-01T10:00:00"'))
    library.index(pictures)
    assert (library.info(path).taken_at, library.info(path).date_source) == ("2019-03-04T10:11:12", "exif")


def test_a_scan_is_found_by_a_date_only_if_all_of_its_period_lies_in_it(library, pictures):
    scanned = exif({271: "EPSON", 272: "Perfection V600"}, {36868: "2024:03:01 09:00:00"})
    for seed, name in enumerate(["1987/year.jpg", "1987/07/month.jpg", "1987-07-04 Picnic/day.jpg"]):
        saved(picture(seed=seed), pictures / name, exif=scanned)
    library.index(pictures)
    assert [match.taken_at for match in library.search("date:1987")] == ["1987-07-04", "1987-07", "1987"]
    assert [month.name for month in library.months(library.rank("", None).ids)] == ["1987-07", "1987"]
    assert [section.title for section in search(library, "", "date").sections] == ["July 1987", "1987"]
    assert found(library, "date:1987-07") == found(library, "in July") == ["day.jpg", "month.jpg"]
    assert found(library, "date:1987-07-04") == ["day.jpg"]
    for query in ("date:1987-01-01", "date:1987-07-01", "date:1987-01", "in January", "date:2024", "before June 1987"):
        assert found(library, query) == []
    year = library.info(pictures / "1987/year.jpg")
    assert "Taken\n1987\nfrom its folder" in describe(year, 40).plain
    assert "1987 (from folder)" in run("info", year.path).stdout
    (pictures / "1987").rename(pictures / "1988")
    library.index()
    assert found(library, "date:1988") == ["month.jpg", "year.jpg"]


def test_a_typed_place_is_found_and_gives_no_position(library, pictures):
    typed = xmp(attributes='photoshop:City="Lisbon" photoshop:Country="Portugal"')
    path = saved(picture(), pictures / "typed.jpg", xmp=typed)
    located = photo(pictures / "located.jpg", seed=1, gps=TOKYO)
    located.with_suffix(".xmp").write_bytes(typed)
    library.index(pictures)
    assert found(library, "place:Lisbon") == found(library, "place:Portugal") == ["typed.jpg"]
    assert (library.info(path).place_source, library.info(path).lat) == ("text", None)
    assert library.info(located).place_source == "gps"
    assert found(library, "has:place") == ["located.jpg", "typed.jpg"]


def day_in_rome(pictures):
    photo(pictures / "Phone/1.jpg", seed=1, taken="2019:05:01 09:00:00", gps=ROME, camera="iPhone X")
    photo(pictures / "Phone/2.jpg", seed=2, taken="2019:05:01 18:00:00", gps=ALSO_ROME, camera="iPhone X")
    return photo(pictures / "Camera/shot.jpg", taken="2019:05:01 12:00:00", camera="X100")


def test_a_camera_shot_is_where_the_shots_before_and_after_it_are(library, pictures):
    shot, noon = day_in_rome(pictures), "2019:05:01 12:00:00"
    photo(pictures / "Screenshot_1.jpg", seed=3, taken=noon, camera="iPhone X")
    photo(pictures / "IMG-20190501-WA0001.jpg", seed=4, taken=noon, camera="X100")
    photo(pictures / "IMG_20190501_120000.jpg", seed=5)
    photo(pictures / "on the way.jpg", seed=6, taken="2019:05:01 20:00:00", camera="X100")
    photo(pictures / "Phone/3.jpg", seed=7, taken="2019:05:01 23:00:00", gps=(45.46, 9.19), camera="iPhone X")
    photo(pictures / "home time.jpg", seed=8, taken="2019:05:01 03:00:00", offset="-07:00", camera="X100")
    library.index(pictures)
    assert found(library, "place:Rome") == ["1.jpg", "2.jpg", "home time.jpg", "shot.jpg"]
    about = library.info(shot)
    assert (about.place.split(",")[0], about.place_source, about.lat, about.lon) == ("Rome", "nearby", None, None)
    assert "from photos taken around it" in describe(about, 40).plain
    assert "(from nearby photos)" in run("info", shot).stdout


def test_a_place_from_forgotten_photos_is_erased_with_them(library, pictures, home):
    shot = day_in_rome(pictures)
    library.index(pictures)
    library.forget(pictures / "Phone")
    assert (library.info(shot).place, library.info(shot).place_source) == (None, None)
    assert found(library, "has:place") == []
    assert b"Italy" not in everything_in(home)


class Catalog:
    """Puts photos into a library without files."""

    def __init__(self, db):
        self.db = db

    def add(self, shots):
        with self.db.writing(durable=False):
            ids = []
            for number, (folder, metadata) in shots.items():
                content = photos.Content("photo", 1, 1, None, metadata, b"", None)
                ids.append(photos.store(self.db, random.Random(number).randbytes(16), content, []))
                directory = folders.find_or_add(self.db, self.db.home / folder)
                files.put(self.db, directory, f"{number}.jpg", str(number), files.Stat(1, 1, 1), 0, "indexed", ids[-1])
            restack(self.db, ids)

    def remove(self, number):
        with self.db.writing(durable=False):
            gone = self.db.column("select id from files where name = ?", [f"{number}.jpg".encode()])
            restack(self.db, files.delete(self.db, gone))

    def state(self):
        return self.db.rows(
            """select photos.key, taken_at, zone_source, label, place_source from photos
            left join places on places.id = place_id where shown order by 1"""
        )


def any_shot(numbers):
    at = datetime(2019, 5, 1) + timedelta(hours=numbers.randrange(60))
    aware = at.replace(tzinfo=timezone(timedelta(hours=numbers.choice([2, 9]))))
    lat, lon = numbers.choice([ROME, ROME, ALSO_ROME, TOKYO])
    located = [Metadata(clock, lat=lat, lon=lon, camera="iPhone") for clock in (at, aware)]
    others = [Metadata(at, camera="X100"), Metadata(aware, camera="X100"), Metadata(instant=at.replace(tzinfo=UTC))]
    return numbers.choice("ab"), numbers.choice(located + others)


@pytest.mark.parametrize("seed", range(6))
def test_what_neighbours_give_does_not_depend_on_what_came_and_went(seed, tmp_path):
    numbers = random.Random(seed)
    shots = {number: any_shot(numbers) for number in range(80)}
    kept, present = dict(numbers.sample(sorted(shots.items()), 45)), []
    with Library.open(tmp_path / "one") as one, Library.open(tmp_path / "other") as other:
        at_once, bit_by_bit = Catalog(one._db), Catalog(other._db)
        at_once.add(kept)
        for number in numbers.sample(sorted(shots), len(shots)):
            bit_by_bit.add({number: shots[number]})
            present += [number] * (number not in kept)
            if present and numbers.random() < 0.2:
                bit_by_bit.remove(present.pop(0))
        for number in present:
            bit_by_bit.remove(number)
        assert bit_by_bit.state() == at_once.state()
        assert any("nearby" in row for row in at_once.state())


def test_a_new_photo_costs_only_the_photos_between_its_neighbours(library, monkeypatch):
    catalog, start = Catalog(library._db), datetime(2019, 5, 1)

    def shot(minute, is_located):
        place = {"lat": ROME[0], "lon": ROME[1]} if is_located else {}
        return "a", Metadata(start + timedelta(minutes=minute), camera="X100", **place)

    catalog.add({minute: shot(minute, minute % 10 == 0) for minute in range(1000)})
    looks, givers = [], timeline.givers
    monkeypatch.setattr(timeline, "givers", lambda *arguments: looks.append(1) or givers(*arguments))
    catalog.add({1000: shot(505, True)})
    assert 9 <= len(looks) < 20
    looks.clear()
    catalog.add({1001: ("another folder", shot(605, True)[1])})
    assert 9 <= len(looks) < 20


def test_keywords_titles_and_descriptions_are_all_found(library, pictures):
    body = bag("dc:description", "Rowing home") + bag("dc:subject", "People/Cousins/Orla")
    path = saved(picture(), pictures / "a.jpg", xmp=xmp(body, 'photoshop:Headline="Quillon wins"'))
    (pictures / "a.xmp").write_bytes(xmp(bag("dc:title", "Regatta")))
    other = saved(picture(seed=1), pictures / "b.jpg", xmp=xmp(bag("dc:title", "Prize"), 'photoshop:Headline="Vexley"'))
    library.index(pictures)
    for query in ("tag:Cousins", "tag:Orla", "tag:People", "text:rowing", "text:regatta", "title:regatta"):
        assert found(library, query) == [path.name]
    assert found(library, "text:prize") == found(library, "text:vexley") == [other.name]
    assert not library.rank("red people", None).filters


def test_a_picture_turns_as_its_sidecar_comes_changes_and_goes(library, pictures):
    path, sidecar = saved(stored(scene(), 6), pictures / "a.jpg"), pictures / "a.jpg.xmp"

    def seen(expected):
        embedded, about = library.index(pictures).embedded, library.info(path)
        assert distance(library.thumbnail(about), expected) < 5
        assert (about.width, about.height) == expected.size
        return embedded

    sidecar.write_bytes(xmp(attributes=turn(6)))
    assert [seen(scene()), seen(scene())] == [1, 0]
    library.tags.add("mine", [path])
    sidecar.write_bytes(xmp(attributes=turn(8)))
    assert seen(scene().rotate(180)) == 1
    sidecar.write_bytes(xmp(attributes=turn(8) + ' xmp:Rating="3"'))
    assert seen(scene().rotate(180)) == 0
    sidecar.unlink()
    assert seen(stored(scene(), 6)) == 1
    shutil.copy(path, pictures / "copy.jpg")
    (pictures / "copy.xmp").write_bytes(xmp(attributes=turn(6)))
    assert [seen(scene()), seen(scene())] == [1, 0]
    assert found(library, "tag:mine is:horizontal") == ["a.jpg"]


def test_a_turned_original_is_shown_upright(library, pictures):
    path = saved(stored(scene(), 6), pictures / "a.jpg")
    (pictures / "a.jpg.xmp").write_bytes(xmp(attributes=turn(6)))
    library.index(pictures)
    assert distance(library.picture(library.info(path), 100), scene()) < 5


def turn(orientation):
    return f'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="{orientation}"'


def test_an_export_beside_its_raw_file_is_not_turned_by_their_sidecar(library, pictures):
    (pictures / "a.dng").write_bytes(dng(stored(scene(size=(256, 384)), 6), 6))
    export = saved(scene(size=(256, 384)), pictures / "a.jpg")
    (pictures / "a.xmp").write_bytes(xmp(attributes=turn(6)))
    library.index(pictures)
    assert [(match.path, match.width) for match in library.search("")] == [(export, 256)]


def test_an_old_library_gains_all_this_and_embeds_only_what_turns(library, pictures, home):
    shot, sideways = day_in_rome(pictures), saved(stored(scene(), 6), pictures / "sideways.jpg")
    tagged = saved(stored(scene(1), 6), pictures / "tagged.jpg", exif=exif({274: 6}))
    photo(pictures / "Camera/shot~2.jpg", seed=9, taken="2019:05:01 12:00:00")
    offline = photo(pictures.parent / "Drive/1987/scan.jpg", seed=10, gps=TOKYO)
    library.index(pictures, offline.parents[1])
    shutil.rmtree(offline.parents[1])
    for path in (sideways, tagged):
        path.with_suffix(".xmp").write_bytes(xmp(attributes=turn(6)))
    with closing(sqlite3.connect(home / "library.db")) as db:
        db.executescript(
            """update stage_runs set version = 2 where stage = 'metadata'; delete from timeline;
            update photos set metadata = json_remove(metadata, '$.orientation'), date_source = 'mtime', lead_id = id,
                shown = 1, place_id = iif(lat, place_id, null);
            update files set stem = name; update places set label = 'Stateline', key = id"""
        )
    assert library.index().embedded == 1
    assert library.info(sideways).width == library.info(tagged).width == 240
    assert (library.info(shot).place_source, len(library.info(shot).also)) == ("nearby", 1)
    assert (library.info(offline).date_source, "Tokyo" in library.info(offline).place) == ("folder", True)
    assert not library._db.value("select count(*) from places where label = 'Stateline'")
    revision = library.revision()
    assert (library.index().embedded, library.revision()) == (0, revision)
