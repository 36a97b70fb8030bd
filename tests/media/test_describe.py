import subprocess
import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photosearch.media.describe import describe
from photosearch.records import Metadata, Place

MTIME = 1_700_000_000 * 10**9
TOKYO = {"lat": 35.7, "lon": 139.7}


def said(clock=None, instant=None, **more):
    return Metadata(clock and datetime.fromisoformat(clock), instant and datetime.fromisoformat(instant + "Z"), **more)


def verdict(own=None, sidecar=None, name="a.jpg", folder="/p", duration=None, mtime=MTIME):
    def place_of(about):
        return about.lat and Place("", "Tokyo", "Asia/Tokyo", ())

    return describe(own or said(), sidecar or said(), name, folder, mtime, duration, place_of)


def when(*arguments, **options):
    taken = verdict(*arguments, **options).taken
    return taken.iso, taken.source


pytestmark = pytest.mark.usefixtures("in_utc")


@pytest.mark.parametrize(
    ("own", "sidecar", "taken_at", "source"),
    [
        (said("2019-01-01T00:30+09:00"), said(), "2019-01-01T00:30:00+09:00", "exif"),
        (said("2019-01-01T00:30"), said(), "2019-01-01T00:30:00", "exif"),
        (said("2019-01-01T00:30", "2018-12-31T15:29:40"), said(), "2019-01-01T00:30:00+09:00", "exif"),
        (said("2019-01-01T00:30", "2018-12-31T15:12"), said(), "2019-01-01T00:30:00", "exif"),
        (said("2019-01-01T00:30"), said("1985-06-07T12:00"), "1985-06-07T12:00:00", "sidecar"),
        (said("2019-01-01T00:30+09:00"), said("2019-01-01T00:30"), "2019-01-01T00:30:00+09:00", "exif"),
        (said("2019-01-01T00:30+09:00"), said("2019-01-01"), "2019-01-01T00:30:00+09:00", "exif"),
        (said("2019-01-01T00:30+09:00"), said("2019-01-01T00:30+01:00"), "2019-01-01T00:30:00+01:00", "sidecar"),
        (said("2019-01-01T23:30"), said(None, "2019-01-02T07:30"), "2019-01-01T23:30:00", "exif"),
        (said("2019-01-01T23:30"), said(None, "1985-06-07T20:00", **TOKYO), "1985-06-08T05:00:00+09:00", "sidecar"),
        (said(), said(None, "2018-12-31T15:30", **TOKYO), "2019-01-01T00:30:00+09:00", "sidecar"),
        (said(**TOKYO), said(None, "2018-12-31T15:30"), "2019-01-01T00:30:00+09:00", "sidecar"),
        (said(None, "2018-12-31T15:30", **TOKYO), said(), "2019-01-01T00:30:00+09:00", "exif"),
        (said(None, "2018-12-31T15:30"), said("2018-12-31T15:30", **TOKYO), "2019-01-01T00:30:00+09:00", "exif"),
    ],
)
def test_the_date_comes_from_the_source_that_knows_best(own, sidecar, taken_at, source):
    assert when(own, sidecar, "IMG_20000102_030405.jpg", "/p/1999") == (taken_at, source)


@pytest.mark.parametrize(
    ("name", "taken_at"),
    [
        ("IMG_20190304_101112.jpg", "2019-03-04T10:11:12"),
        ("IMG20190304101112.jpg", "2019-03-04T10:11:12"),
        ("IMG_20190304_101112345_HDR.jpg", "2019-03-04T10:11:12"),
        ("IMG-20190304-WA0007.jpg", "2019-03-04"),
        ("Screenshot 2019-05-21 at 10.45.52.png", "2019-05-21T10:45:52"),
        ("Screenshot 2019-05-21 at 1.45.52\u202fPM.png", "2019-05-21T13:45:52"),
        ("Screen Shot 2019-05-21 at 12.05.52 AM (2).png", "2019-05-21T00:05:52"),
        ("Bildschirmfoto 2019-05-21 um 10.45.52.png", "2019-05-21T10:45:52"),
        ("Screenshot_2019-05-21-10-45-52-123_com.app.jpg", "2019-05-21T10:45:52"),
        ("Screenshot 2019-05-21 104552.png", "2019-05-21T10:45:52"),
        ("telegram_2020-01-30_09-57-18.jpg", "2020-01-30T09:57:18"),
        ("2015-02-04(1).jpg", "2015-02-04"),
        ("20150204_0012.jpg", "2015-02-04"),
        ("2019_0304_101112_001.MP4", "2019-03-04T10:11:12"),
        ("1987-07 picnic.jpg", "1987-07"),
        ("1987.07_picnic_003.tif", "1987-07"),
        ("1987-07-00 picnic.jpg", "1987-07"),
        ("1987-xx-xx picnic.jpg", "1987"),
        ("19870700.jpg", "1987-07"),
        ("1987-7-4.jpg", "1987-07-04"),
        ("1895-07-04.jpg", "1895-07-04"),
        ("Picnic, 4 July 1987.jpg", "1987-07-04"),
        ("July 4th, 1987.jpg", "1987-07-04"),
        ("picnic_Jul1987.jpg", "1987-07"),
        ("4. März 1987.jpg", "1987-03-04"),
        ("4 de julio de 1987.jpg", "1987-07-04"),
        ("1987年7月4日.jpg", "1987-07-04"),
        ("04.07.1987.jpg", "1987-07-04"),
        ("25-12-1987.jpg", "1987-12-25"),
        ("12-25-1987.jpg", "1987-12-25"),
        ("01-02-2019.jpg", "2019"),
        ("Christmas 1987 (2).jpg", "1987"),
        ("1987_picnic_001.jpg", "1987"),
        ("1987_Summer_0012.jpg", "1987"),
        ("1987_0012.jpg", "1987"),
        ("Oma in 1950.jpg", "1950"),
        ("Class photo 1987.jpg", "1987"),
        ("JUL_1987.jpg", "1987-07"),
        ("IMG_2019-03-04.jpg", "2019-03-04"),
        ("198707 picnic.jpg", "1987-07"),
        ("07-1987 picnic.jpg", "1987-07"),
        ("1987-7 picnic.jpg", "1987-07"),
        ("20190304_101112000_iOS.png", "2019-03-04T10:11:12+00:00"),
        ("RPReplay_Final1551694272.mp4", "2019-03-04T10:11:12+00:00"),
        ("PXL_20210102_030405678.MP.jpg", "2021-01-02T03:04:05+00:00"),
        ("FB_IMG_1551694272000.jpg", "2019-03-04T10:11:12+00:00"),
    ],
)
def test_the_name_gives_the_date_when_nothing_else_does(name, taken_at):
    assert when(name=name) == (taken_at, "name")


@pytest.mark.parametrize(
    "name",
    ["IMG_2019.jpg", "20191345.jpg", "1987.jpg", "Scan 1987.jpg", "000020190304.jpg", "2019030412_ef7d55f39d_o.jpg",
     "20190304-ab12-4cde-8f00-123456789abc.jpg", "ab20190304cdef0123456789abcdef01.jpg", "20991231.jpg",
     "sea 1920x1080.jpg", "pexels-photo-1987.jpg", "scan1987.jpg", "DSC_1987 copy.jpg", "Family 1987-1990.jpg",
     "IMG_2019-01.jpeg", "_MG_2011-02.jpg", "IMGP2011-02.jpg", "5D3_2011-Edit.jpg", "JMS_2011.jpg", "cat.1987.jpg",
     "wallpaper-1920.jpg", "banner 2000 x 500.jpg", "thumb_2001.jpg", "download (2001).jpg", "before 2010.jpg",
     "beach_1920.jpg", "wedding-1876.jpg"],
)  # fmt: skip
def test_other_numbers_are_no_date(name):
    assert when(name=name) == ("2023-11-14T22:13:20+00:00", "mtime")


@pytest.mark.parametrize(
    ("folder", "taken_at"),
    [
        ("1987-07-04 Picnic", "1987-07-04"), ("1987/07/04", "1987-07-04"), ("1987/07 July/04 Picnic", "1987-07-04"),
        ("1987/07-04 Picnic", "1987-07-04"), ("19870704_Picnic/Roll 2", "1987-07-04"), ("1987/1987-07/4", "1987-07-04"),
        ("1987/07", "1987-07"), ("1987/Juli", "1987-07"), ("198707", "1987-07"), ("July 1987", "1987-07"),
        ("1987年/7月", "1987-07"), ("1987", "1987"), ("Summer 1987/Roll 2", "1987"), ("1987/03 Paris", "1987"),
        ("1987/13", "1987"), ("Photos from 1987", "1987"), ("Backup 2020-01-01/1987", "1987"),
        ("1987/Scanned 2020-01-01", "1987"), ("1987-07-04 Picnic/Export", "1987-07-04"), ("2021/Phone backup", None),
        ("1987-07-04 - 1987-07-20", "1987-07"), ("1987-07-04..20", "1987-07"), ("1987-07-04_1987-08-20", "1987"),
        ("1987-12-28 to 1988-01-03", None), ("1987-07-14-02", "1987-07-14"), ("Winter 2011-12", None),
        ("Before 2010", None), ("2010 and earlier", None), ("2010+", None), ("Top 2000", None), ("2000 best", None),
        ("Room 2010", None), ("1942 Main Street", None), ("DCIM/100_1987", None), ("Upload 2020-01-02", None),
        ("Best of 1987", "1987"), ("Before the wedding 1987", "1987"),
        ("takeout-20200101T000000Z-001/Takeout/Google Photos/Rome", None),
        ("1980s", None), ("1987-1990", None), ("1987-88", None), ("1920x1080", None), ("2019-1A2B", None),
        ("100CANON", None), ("2999", None), ("1987/a/b/c/d", None),
    ],
)  # fmt: skip
def test_a_folder_gives_a_date_no_more_exact_than_its_name(folder, taken_at):
    found = when(name="scan001.jpg", folder=f"/p/{folder}")
    assert found == (taken_at, "folder") if taken_at else found[1] == "mtime"


@pytest.mark.parametrize(
    "folder", ["/home/anna_1987/Pictures", "C:/Users/anna.1987", "/Volumes/WD 2019/Pictures", "/media/me/2003-11AB"]
)
def test_the_name_of_a_user_or_a_drive_is_no_date(folder):
    assert when(folder=folder)[1] == "mtime"


@pytest.mark.parametrize(
    ("path", "modified", "taken_at"),
    [
        ("/Old laptop 2015/a.png", "2012-05-06", "2012-05-06T00:00:00+00:00"),
        ("/Backups/2021-03-04-101112/a.png", "2012-05-06", "2012-05-06T00:00:00+00:00"),
        ("/p/Plan for 2020.png", "2019-05-06", "2019-05-06T00:00:00+00:00"),
        ("/p/Christmas 2019.png", "2019-12-25", "2019-12-25T00:00:00+00:00"),
        ("/p/IMG-20190304-WA0001.jpg", "2012-05-06", "2019-03-04"),
        ("/Summer 2015/a.png", "2000-01-01", "2015"),
        ("/Summer 2015/a.png", "1980-02-03", "2015"),
    ],
)
def test_a_vague_date_gives_way_to_a_modification_time_in_or_before_it(path, modified, taken_at):
    folder, _, name = path.rpartition("/")
    mtime = int(datetime.fromisoformat(f"{modified}T00:00Z").timestamp()) * 10**9
    assert when(name=name, folder=folder, mtime=mtime)[0] == taken_at


NOON = datetime(2018, 7, 15, 12, tzinfo=UTC)
SCANNED = {"created": datetime(2024, 3, 1, 9)}


@pytest.mark.parametrize(
    ("own", "sidecar", "path", "taken_at", "source"),
    [
        (said(**SCANNED), said(), "p/1987-07 picnic.jpg", "1987-07", "name"),
        (said(**SCANNED), said(), "1987/scan001.jpg", "1987", "folder"),
        (said(**SCANNED), said("2024-03-01T09:00"), "1987/scan001.jpg", "1987", "folder"),
        (said(**SCANNED), said(), "1987/img20240301_09000012.jpg", "1987", "folder"),
        (said(), said(), "1987/Scan_20240301.jpg", "1987", "folder"),
        (said(), said(), "1987/IMG-20240301-WA0001.jpg", "2024-03-01", "name"),
        (said(**SCANNED), said(), "p/scan001.jpg", "2024-03-01T09:00:00", "exif"),
        (said(**SCANNED), said(), "2024/scan001.jpg", "2024-03-01T09:00:00", "exif"),
        (said(**SCANNED), said(), "2025/scan001.jpg", "2024-03-01T09:00:00", "exif"),
        (said("2019-01-01T10:00"), said(**SCANNED), "p/a.jpg", "2019-01-01T10:00:00", "exif"),
        (said(), said(**SCANNED), "p/a.jpg", "2024-03-01T09:00:00", "sidecar"),
        (said("2019-01-01T10:00"), said("1987-01-01", precision="year"), "p/a.jpg", "1987", "sidecar"),
        (said("2019-05-06T10:00"), said("2019-01-01", precision="year"), "p/a.jpg", "2019-05-06T10:00:00", "exif"),
        (said(), said(), "1987-07-04/Picnic 1987.jpg", "1987-07-04", "folder"),
        (said(), said(), "2023/a.jpg", "2023-11-14T22:13:20+00:00", "mtime"),
        (said("2019-01-01T10:00"), said(fallback=NOON), "p/a.jpg", "2019-01-01T10:00:00", "exif"),
        (said("2019-01-01T10:00"), said(corrected=NOON), "p/a.jpg", "2018-07-15T12:00:00+00:00", "sidecar"),
        (said("2018-07-15T12:00"), said(corrected=NOON), "p/a.jpg", "2018-07-15T12:00:00+00:00", "exif"),
        (said(), said(fallback=NOON), "1987/a.jpg", "2018-07-15T12:00:00+00:00", "sidecar"),
    ],
)  # fmt: skip
def test_the_making_of_a_file_is_not_the_taking_of_its_picture(own, sidecar, path, taken_at, source):
    assert when(own, sidecar, path.split("/")[1], "/" + path.split("/")[0]) == (taken_at, source)


@pytest.mark.parametrize(
    ("name", "more", "taken_at"),
    [
        ("20240129_000909.mp4", {}, "2024-01-29T00:09:05+01:00"),
        ("VID_20240128_145905.mp4", {}, "2024-01-28T15:09:05-08:00"),  # stamped at its end
        ("VID_20240128_145205.mp4", {}, "2024-01-28T15:09:05-08:00"),  # and paused for seven minutes
        ("video_2024-01-29_04-39-05.mp4", {}, "2024-01-29T04:39:05+05:30"),
        ("WP_20240129_08_09_05_Pro.mp4", {}, "2024-01-29T08:09:05+09:00"),
        ("PXL_20240128_230905123.mp4", TOKYO, "2024-01-29T08:09:05+09:00"),
        ("VID-20240129-WA0001.mp4", {}, "2024-01-28T23:09:05+00:00"),
        ("GH010001.MP4", {"camera": "GoPro Max", **TOKYO}, "2024-01-28T23:09:05"),
        ("DJI_0001.MP4", {"camera": "DJI FC220", **TOKYO}, "2024-01-28T23:09:05"),
        ("DJI_20240129080905_0001_D.MP4", {"camera": "DJI Mini4 Pro"}, "2024-01-29T08:09:05+09:00"),
        ("2024_0128_230905_001.MP4", TOKYO, "2024-01-28T23:09:05"),
        ("240128_230905_001_FH.MP4", TOKYO, "2024-01-28T23:09:05"),
        ("20240128_230905.mov", {"camera": "Apple iPhone X", **TOKYO}, "2024-01-29T08:09:05+09:00"),
    ],
)
def test_a_name_or_a_maker_tells_what_a_videos_time_means(name, more, taken_at):
    assert when(said(None, "2024-01-28T23:09:05", **more), name=name, duration=600) == (taken_at, "exif")


@pytest.mark.parametrize(
    ("name", "folder", "more", "year"),
    [
        ("1987-07-04 Picnic.mp4", "/p", {}, "1987"),
        ("tape 1.mp4", "/p/Summer 1987", {}, "1987"),
        ("clip.mp4", "/p/Summer 2019", {}, "2024"),
        ("VID_20240128_150905.mp4", "/p/Class of 1987", {}, "2024"),
        ("IMG_0001.MOV", "/p/Class of 1987", {"camera": "Apple iPhone X"}, "2024"),
    ],
)
def test_the_copy_of_an_old_tape_is_dated_by_its_name(name, folder, more, year):
    assert when(said(None, "2024-01-28T23:09:05", **more), name=name, folder=folder, duration=60)[0][:4] == year


def test_the_zone_of_this_computer_counts_only_where_nothing_else_gives_one(in_utc):
    in_utc("Asia/Tokyo")
    taken = verdict(said(None, "2018-12-31T23:30"), duration=5).taken
    assert (taken.iso, taken.zone_source) == ("2019-01-01T08:30:00+09:00", "computer")
    assert when(said("2018-12-31T23:30"))[0] == "2018-12-31T23:30:00"
    assert when(said("2018-12-31T23:30-08:00"))[0] == "2018-12-31T23:30:00-08:00"


def test_a_clock_time_needs_no_look_up_of_its_zone():
    own, sidecar = said("2019-01-01", **TOKYO), said(None, "2019-01-01T01:00")
    assert describe(own, sidecar, "a.jpg", "/p", MTIME, None, pytest.fail).taken.source == "exif"


def test_a_title_in_a_sidecar_does_not_hide_the_description_in_the_file():
    found = verdict(said(caption="At the lake"), said(caption="Regatta", title="Regatta"))
    assert (found.title, found.caption) == ("Regatta", "At the lake")


def test_a_sidecar_corrects_and_adds_but_loses_no_keyword():
    own = said(lat=1, lon=2, rating=3, caption="old", keywords=("a", "b"), camera="Canon EOS 7D")
    found = verdict(own, said(**TOKYO, rating=0, caption="new", keywords=("B", "c")))
    assert (found.lat, found.rating, found.caption, found.camera) == (35.7, 0, "new", "Canon EOS 7D")
    assert found.keywords == ("B", "c", "a")


@pytest.mark.parametrize(
    ("name", "screenshot"),
    [("Screenshot_1.png", True), ("Capture d’e\u0301cran 1.png", True), ("Снимок экрана 1.png", True),
     ("スクリーンショット 1.png", True), ("截屏1.png", True), ("스크린샷 1.png", True), ("sunscreen.jpg", False),
     ("sunscreen shot.jpg", False)],
)  # fmt: skip
def test_a_screenshot_is_known_by_its_name(name, screenshot):
    assert verdict(name=name).screenshot is screenshot


@settings(derandomize=True, database=None)
@given(st.text("0123456789-_. PM\udce9", max_size=30), st.integers(-(2**70), 2**70))
def test_any_name_and_mtime_give_a_date(name, mtime_ns):
    assert when(name=name, folder=name, mtime=mtime_ns)[1] in ("name", "folder", "mtime")


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [("describe sidecars formats", "PIL numpy lxml"), ("decode", "av rawpy pillow_heif pillow_jxl")],
)
def test_nothing_heavy_is_imported_before_it_is_needed(modules, heavy):
    imports = "".join(f"import photosearch.media.{name};" for name in modules.split())
    loaded = subprocess.check_output([sys.executable, "-c", f"{imports} import sys; print(*sys.modules)"], text=True)
    assert not set(loaded.split()) & set(heavy.split())
