"""The daemon follows a Photos library, which is written to all day."""

import sys
import time

import pytest
from photos_bundle import Bundle
from watchdog import events

from photosearch.daemon.events import Ignored, Listener
from photosearch.daemon.hints import Hints
from photosearch.settings import Settings


@pytest.fixture
def bundle(pictures):
    made = Bundle(pictures / "Photos Library.photoslibrary")
    yield made
    made.quit()


@pytest.mark.parametrize("inside", ["..", "originals"])
def test_it_follows_imports_changes_and_hiding(library, bundle, start, until, paths, passes, inside):
    first = bundle.add("a.jpg")
    library.index(bundle.path / inside)
    start()
    second = bundle.add("b.jpg", "blue")
    bundle.add("c.jpg", "green", in_cloud=True, ZHIDDEN=1)
    until(lambda: paths() == {first.original, second.original})
    bundle.describe(second, title="Sky")
    bundle.set(first, ZHIDDEN=1)
    until(lambda: paths() == {second.original} and library.info(second.original).title == "Sky")
    assert passes() == 2


def test_it_notices_a_write_that_brings_no_event_as_on_macos(library, pictures, bundle, start, until, paths):
    start("from photosearch.daemon import events\nevents.Listener.dispatch = lambda *_: None")
    first, second = bundle.add("a.jpg"), bundle.add("b.jpg", "blue")
    library.index(pictures)
    for asset, left in ((first, {second.original}), (second, set())):
        bundle.set(asset, ZHIDDEN=1)
        until(lambda left=left: paths() == left)


def test_it_follows_an_original_to_icloud(library, pictures, bundle, start, until):
    asset = bundle.add("a.jpg")
    library.index(pictures)
    library.tags.add("mine", [asset.original])
    start()
    asset.original.unlink()
    until(lambda: [match.path for match in library.search("tag:mine")] == [asset.preview])


def test_a_stream_of_writes_brings_a_scan_now_and_then(home, pictures, bundle, monkeypatch):
    hints, now, scans = Hints(), 0.0, []
    listener = Listener(str(pictures), str(pictures), hints, Ignored(home, Settings()))
    monkeypatch.setattr(time, "monotonic", lambda: now)
    for tick in range(700):
        now = tick / 10
        for name in ("originals/1/a.jpeg", "database/search/psi.sqlite", "private/a.jpg") * (now < 60):
            listener.dispatch(events.FileModifiedEvent(str(bundle.path / name)))
        hints.release_stalled()
        scans += [(now, path) for path in hints.take().listings]
    assert {path for _, path in scans} == {str(bundle.path / "originals" / "1")}
    assert 10 < len(scans) < 25 and scans[0][0] < 2 and scans[-1][0] >= 59.9


@pytest.mark.skipif(sys.platform != "linux", reason="it gives up a capability of root's")
def test_it_says_which_setting_allows_access(library, pictures, bundle, start, until, paths):
    asset = bundle.add("a.jpg")
    library.index(pictures)
    bundle.path.chmod(0)
    daemon = start("import ctypes\nfor capability in (1, 2): ctypes.CDLL(None).prctl(24, capability)")
    assert "Full Disk Access" in until(lambda: daemon.status()["problem"]) and "Full Disk Access" in daemon.log()
    bundle.path.chmod(0o700)
    until(lambda: not daemon.status()["problem"])
    assert paths() == {asset.original}
