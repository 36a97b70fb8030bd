"""Real file events reach the catalog through a real daemon."""

import json
import os
import shutil
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest
import toy_stage
from samples import photo, run

from photosearch import client

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
FAST_POLLING = "from photosearch.daemon import main_process; main_process.MINUTE = 1 / 30\n"


def own_tags(library, path):
    return [tag.name for tag in library.info(path).tags if tag.source == "user"]


def test_it_catches_up_at_its_start_and_follows_new_edited_and_deleted_files(indexed, pictures, start, until, paths):
    (pictures / "green.jpg").unlink()
    before = photo(pictures / "trip" / "before.jpg", "yellow")
    start()
    assert paths() == {pictures / "trip" / "red.jpg", before}

    indexed.tags.define("blue")
    (pictures / "junk.jpg").write_text("junk")
    odd = photo(pictures / "new" / "deep" / os.fsdecode(b"caf\xc3\xa9 [x]\n.jpg"), "blue")
    until(lambda: odd in paths())
    assert indexed.search("blue", weak=True)[0].path == odd
    until(lambda: "blue" in [tag.name for tag in indexed.info(odd).tags])
    until(lambda: [problem.path.name for problem in indexed.status().problems] == ["junk.jpg"])

    photo(before, "white", size=(80, 60))
    odd.with_suffix(".jpg.json").write_text(json.dumps({"description": "hello", "photoTakenTime": {"timestamp": "9"}}))
    shutil.move(pictures / "trip" / "red.jpg", pictures.parent)
    until(lambda: paths() == {before, odd} and not indexed.pending() and indexed.info(before).width == 80)
    until(lambda: indexed.info(odd).caption == "hello")


def test_moves_and_copies_keep_the_tag_and_cost_no_model_pass(indexed, pictures, start, until, paths, passes):
    indexed.tags.add("mine", [pictures / "trip" / "red.jpg"])
    start()
    (pictures / "trip").rename(pictures / "journey")
    until(lambda: pictures / "journey" / "red.jpg" in paths())
    assert own_tags(indexed, pictures / "journey" / "red.jpg") == ["mine"]

    shutil.copytree(pictures / "journey", pictures / "copy")
    shutil.rmtree(pictures / "journey")
    until(lambda: paths() == {pictures / "copy" / "red.jpg", pictures / "green.jpg"})

    (pictures / "copy").rename(pictures.parent / "outside")
    until(lambda: paths() == {pictures / "green.jpg"})
    (pictures.parent / "outside").rename(pictures / "back")
    until(lambda: pictures / "back" / "red.jpg" in paths())
    assert own_tags(indexed, pictures / "back" / "red.jpg") == ["mine"]
    assert passes() == 2


def test_a_folder_swapped_for_an_empty_one_is_offline_and_is_watched_again_once_back(
    indexed, pictures, start, until, paths, passes
):
    red, away = pictures / "trip" / "red.jpg", pictures.with_name("away")
    indexed.tags.add("mine", [red])
    daemon = start()
    pictures.rename(away)
    pictures.mkdir()
    until(lambda: not indexed.folders()[0].online)
    found = indexed.search("red", weak=True)[0]
    assert (found.path, found.online) == (red, False)

    pictures.rmdir()
    away.rename(pictures)
    until(lambda: indexed.folders()[0].online)
    daemon.settle()
    assert (own_tags(indexed, red), passes()) == (["mine"], 2)
    new = photo(pictures / "trip" / "blue.jpg", "blue")
    until(lambda: new in paths())


@linux_only
def test_a_half_written_file_is_read_once_and_whole(indexed, pictures, tmp_path, start, until, paths, passes):
    whole = photo(tmp_path / "whole.jpg", "blue", size=(640, 480)).read_bytes()
    daemon, slow = start(), pictures / "slow.jpg"
    with slow.open("wb", buffering=0) as file:
        file.write(whole[: len(whole) // 2])
        half = slow.stat()
        time.sleep(1.1)
        other = photo(pictures / "other.jpg", "yellow")
        until(lambda: other in paths())
        assert slow not in paths()
        file.write(whole[len(whole) // 2 :])
    os.utime(slow, ns=(half.st_atime_ns, half.st_mtime_ns))
    until(lambda: slow in paths())
    assert (indexed.info(slow).size, indexed.status().problems, passes()) == (len(whole), [], 4)

    # Closed while half written, it is read; the rest replaces that.
    whole = photo(tmp_path / "whole.jpg", "white", size=(640, 480)).read_bytes()
    (cut := pictures / "cut.jpg").write_bytes(whole[: len(whole) // 2])
    half = cut.stat()
    until(lambda: indexed.status().problems)
    cut.write_bytes(whole)
    os.utime(cut, ns=(half.st_atime_ns, half.st_mtime_ns))
    until(lambda: not indexed.status().problems and cut in paths())
    daemon.settle()
    assert len(indexed.search("", limit=None)) == 5
    assert indexed.info(cut).size == len(whole)


@linux_only
def test_after_the_event_queue_overflows_each_photo_is_indexed_once(indexed, pictures, start, until, paths, passes):
    queued = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if queued > 200_000:
        pytest.skip("the queue is too long to fill")
    daemon = start()
    daemon.process.send_signal(signal.SIGSTOP)
    until(lambda: psutil.Process(daemon.process.pid).status() == psutil.STATUS_STOPPED)
    for number in range(queued + 10):
        (pictures / f"{number % 2}.txt").touch()
    dropped = {photo(pictures / f"new {seed % 3}" / f"{seed}.jpg", "blue", seed) for seed in range(30)}
    daemon.process.send_signal(signal.SIGCONT)
    until(lambda: dropped <= paths())
    assert "were lost" in daemon.log()
    later = photo(pictures / "new 1" / "later.jpg", "white")
    until(lambda: later in paths())
    assert passes() == 33


@linux_only
@pytest.mark.parametrize("allowed", [0, 2], ids=["at the start", "later"])
def test_out_of_watches_it_warns_once_and_still_finds_changes(indexed, pictures, start, until, paths, allowed):
    daemon = start(
        FAST_POLLING
        + f"""
import ctypes, errno
from watchdog.observers import inotify_c
real, seen = inotify_c.inotify_add_watch, set()
def add(fd, path, mask):
    if path in seen or len(seen) < {allowed}:
        seen.add(path)
        return real(fd, path, mask)
    ctypes.set_errno(errno.ENOSPC)
    return -1
inotify_c.inotify_add_watch = add"""
    )
    for number in range(20):
        (pictures / f"unwatched {number}").mkdir()
    (polled,) = until(lambda: daemon.status().get("polled"))
    assert polled["path"] == str(pictures)
    for seed in range(2):
        new = photo(pictures / "unwatched 7" / f"{seed}.jpg", "blue", seed)
        until(lambda new=new: new in paths())
    assert daemon.log().count("fs.inotify.max_user_watches") == 1
    assert len(daemon.log().splitlines()) < 15


def test_a_network_folder_is_polled_and_one_that_hangs_holds_up_nothing(
    indexed, pictures, tmp_path, start, until, paths
):
    nas, dead = tmp_path / "nas", tmp_path / "dead"
    indexed.index(photo(nas / "a.jpg", "blue").parent, photo(dead / "b.jpg", "white").parent)
    daemon = start(
        FAST_POLLING
        + f"""
import os, psutil, time
from photosearch.daemon import watching
watching._HUNG_SECONDS = 3
real = psutil.disk_partitions(all=True)
shares = [real[0]._replace(mountpoint=path, fstype="cifs") for path in {[str(nas), str(dead)]!r}]
psutil.disk_partitions = lambda all: real + shares
scandir = os.scandir
os.scandir = lambda path: time.sleep(999) if path == {str(dead)!r} else scandir(path)""",
        settle=False,
    )
    new = {photo(nas / "new.jpg", "yellow"), photo(pictures / "new.jpg", "black")}
    until(lambda: new <= paths())
    until(lambda: len(daemon.status().get("polled", ())) == 2)
    shown = run("daemon", "status").stdout
    assert f"{nas}, every 60 minutes" in shown
    assert "(cifs)" in shown
    assert "slow to answer" in shown
    daemon.process.terminate()
    assert daemon.process.wait(60) == 0


def test_it_follows_folders_links_and_settings_that_change_while_it_runs(
    library, home, pictures, tmp_path, start, until, paths, other_model
):
    daemon = start()
    library.index(photo(pictures / "red.jpg").parent)
    (pictures / "link").symlink_to(photo(tmp_path / "elsewhere" / "a.jpg", "green").parent)
    until(lambda: pictures / "link" / "a.jpg" in paths())
    photo(tmp_path / "elsewhere" / "b.jpg", "blue")
    until(lambda: pictures / "link" / "b.jpg" in paths())

    library.index(photo(tmp_path / "second" / "a.jpg", "white").parent)
    library.forget(tmp_path / "second")
    photo(tmp_path / "second" / "b.jpg", "black")
    (home / "config.toml").write_text("ocr = maybe")
    assert "config.toml" in until(lambda: daemon.status().get("problem"))
    (home / "config.toml").write_text(f"model = '{other_model}'\nocr = false\nignore = ['link']")
    until(lambda: paths() == {pictures / "red.jpg"} and library.status().model == str(other_model), 120)
    daemon.settle()
    now = daemon.status()
    assert library.search("red", weak=True)[0].path == pictures / "red.jpg"
    assert (now["problem"], daemon.status()["searches"]) == (None, now["searches"] + 1)


def test_a_pause_keeps_changes_for_later_and_leaves_index_free(indexed, pictures, start, until, paths, passes):
    daemon = start()
    run("daemon", "pause")
    until(lambda: not daemon.children())
    first = photo(pictures / "first.jpg", "blue")
    assert indexed.index().embedded == 1
    second = photo(pictures / "second.jpg", "white")
    time.sleep(1.5)
    assert (daemon.status()["doing"], daemon.children(), second in paths()) == ("paused", [], False)
    run("daemon", "resume")
    until(lambda: {first, second} <= paths())
    assert passes() == 4


def test_a_backlog_yields_to_a_fresh_photo_and_to_index_and_nothing_is_done_twice(
    indexed, home, pictures, tmp_path, start, until, paths, passes
):
    count = 1200
    for seed in range(count):
        photo(pictures / "many" / f"{seed}.jpg", "blue", seed, size=(32, 32))
    old = photo(tmp_path / "old.jpg", "yellow")
    os.utime(old, (1e9, 1e9))
    daemon = start(settle=False)
    until(lambda: daemon.status().get("doing", "").startswith("indexing"))
    old = old.rename(pictures / "old.jpg")
    with indexed.indexer().turn():
        assert indexed.pending() > 0
        time.sleep(1.2)  # the new file settles, and the daemon does nothing meanwhile
    until(lambda: old in paths())
    assert indexed.info(old).id < count
    for number in range(10):
        indexed.tags.add(f"tag {number}", [old])
        assert indexed.search("yellow", weak=True)
    indexed.index()
    daemon.settle()
    assert (len(paths()), passes(), len(own_tags(indexed, old))) == (count + 3, count + 3, 10)
    assert client.status(home)["problem"] is None


@linux_only
def test_a_folder_that_could_not_be_opened_is_watched_once_it_can(indexed, pictures, start, until, paths):
    like_any_user = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    (pictures / "trip").chmod(0)
    daemon = start(
        "from photosearch.daemon import main_process; main_process._TICK_SECONDS = 0.02", under=like_any_user
    )
    time.sleep(0.5)  # for a tick, in which it learns of the problem
    had_problems = bool(indexed.status().problems)
    (pictures / "trip").chmod(0o700)
    if not had_problems:
        pytest.skip("permissions do not bind this user")
    until(lambda: not indexed.status().problems)
    daemon.settle()
    later = photo(pictures / "trip" / "later.jpg", "blue")
    until(lambda: later in paths(), 20)


def test_the_daemon_runs_a_new_stage_on_old_and_new_photos(indexed, pictures, tmp_path, monkeypatch, start, until):
    toy_stage.install(indexed, tmp_path / "site", monkeypatch)
    start()
    until(lambda: indexed._db.value("select count(*) from redness") == 2)
    photo(pictures / "new.jpg", seed=5)
    until(lambda: indexed._db.value("select count(*) from redness where note like 'REDDISH%'") == 2)


def test_the_daemon_tries_a_sidecar_again_by_itself(indexed, pictures, tmp_path, monkeypatch, start, until):
    (tmp_path / "sitecustomize.py").write_text(
        f"""if True:
        import os, pathlib
        def read_bytes(path, read=pathlib.Path.read_bytes):
            if path.suffix == ".json" and os.path.exists({str(tmp_path / "failing")!r}):
                raise OSError(5, "Input/output error")
            return read(path)
        pathlib.Path.read_bytes = read_bytes"""
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), os.pathsep)
    (tmp_path / "failing").touch()
    start()
    (pictures / "green.jpg.json").write_text('{"photoTakenTime": {}, "description": "Meadow"}')
    until(lambda: indexed.status().problems)
    (tmp_path / "failing").unlink()
    until(lambda: indexed.info(pictures / "green.jpg").caption == "Meadow")
