import subprocess
import sys
import time
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photosearch.media.describe import describe
from photosearch.records import Metadata

MTIME = 1_700_000_000 * 10**9
TOKYO = {"lat": 35.7, "lon": 139.7}


def said(clock=None, instant=None, **more):
    return Metadata(clock and datetime.fromisoformat(clock), instant and datetime.fromisoformat(instant + "Z"), **more)


def verdict(own=None, sidecar=None, name="a.jpg"):
    return describe(own or said(), sidecar or said(), name, MTIME, lambda lat, lon: "Asia/Tokyo")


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
    found = verdict(own, sidecar, "IMG_20000102_030405.jpg")
    assert (found.taken_at.isoformat(), found.date_source) == (taken_at, source)


@pytest.mark.parametrize(
    ("name", "taken_at"),
    [
        ("IMG_20190304_101112.jpg", "2019-03-04T10:11:12"),
        ("IMG20190304101112.jpg", "2019-03-04T10:11:12"),
        ("IMG_20190304_101112345_HDR.jpg", "2019-03-04T10:11:12"),
        ("IMG-20190304-WA0007.jpg", "2019-03-04T00:00:00"),
        ("Screenshot 2019-05-21 at 10.45.52.png", "2019-05-21T10:45:52"),
        ("Screenshot 2019-05-21 at 1.45.52\u202fPM.png", "2019-05-21T13:45:52"),
        ("Screen Shot 2019-05-21 at 12.05.52 AM (2).png", "2019-05-21T00:05:52"),
        ("Bildschirmfoto 2019-05-21 um 10.45.52.png", "2019-05-21T10:45:52"),
        ("Screenshot_2019-05-21-10-45-52-123_com.app.jpg", "2019-05-21T10:45:52"),
        ("Screenshot 2019-05-21 104552.png", "2019-05-21T10:45:52"),
        ("telegram_2020-01-30_09-57-18.jpg", "2020-01-30T09:57:18"),
        ("2015-02-04(1).jpg", "2015-02-04T00:00:00"),
        ("20150204_0012.jpg", "2015-02-04T00:00:00"),
        ("PXL_20210102_030405678.MP.jpg", "2021-01-02T03:04:05+00:00"),
        ("FB_IMG_1551694272000.jpg", "2019-03-04T10:11:12+00:00"),
    ],
)
def test_the_name_gives_the_date_when_nothing_else_does(name, taken_at):
    found = verdict(name=name)
    assert (found.taken_at.isoformat(), found.date_source) == (taken_at, "name")


@pytest.mark.parametrize(
    "name",
    ["IMG_2019.jpg", "20191345.jpg", "01-02-2019.jpg", "000020190304.jpg", "2019030412_ef7d55f39d_o.jpg",
     "20190304-ab12-4cde-8f00-123456789abc.jpg", "ab20190304cdef0123456789abcdef01.jpg", "20991231.jpg"],
)  # fmt: skip
def test_other_numbers_are_no_date(name):
    found = verdict(name=name)
    assert (found.taken_at.timestamp() * 10**9, found.date_source) == (MTIME, "mtime")


def test_a_name_reveals_the_offset_of_a_time_in_utc():
    found = verdict(said(None, "2024-01-28T23:09:05"), name="20240129_000909.mp4")
    assert found.taken_at.isoformat() == "2024-01-29T00:09:05+01:00"


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="TZ cannot be changed here")
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_the_zone_of_this_computer_changes_no_capture_time(monkeypatch, zone):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        found = verdict(sidecar=said(None, "2018-12-31T23:30"))
    time.tzset()
    assert found.taken_at.isoformat() == "2018-12-31T23:30:00+00:00"


def test_a_clock_time_needs_no_look_up_of_its_zone():
    found = describe(said("2019-01-01", **TOKYO), said(None, "2019-01-01T01:00"), "a.jpg", MTIME, pytest.fail)
    assert found.date_source == "exif"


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
    assert describe(said(), said(), name, mtime_ns, pytest.fail).date_source in ("name", "mtime")


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [("describe sidecars formats", "PIL numpy lxml"), ("decode", "av rawpy pillow_heif pillow_jxl")],
)
def test_nothing_heavy_is_imported_before_it_is_needed(modules, heavy):
    imports = "".join(f"import photosearch.media.{name};" for name in modules.split())
    loaded = subprocess.check_output([sys.executable, "-c", f"{imports} import sys; print(*sys.modules)"], text=True)
    assert not set(loaded.split()) & set(heavy.split())
