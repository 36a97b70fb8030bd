"""The daemon's parts that need no process."""

import json
import logging
import os
import time
from array import array
from datetime import date
from pathlib import Path

import pytest
from watchdog import events

from photosearch import client, volumes
from photosearch.daemon import hints as hints_module
from photosearch.daemon import indexing_process, log, watching
from photosearch.daemon.events import Ignored, Listener
from photosearch.daemon.hints import MOST_FILES, MOST_HINTS, Hints
from photosearch.records import Ranking, Request
from photosearch.settings import Settings

posix_only = pytest.mark.skipif(os.name == "nt", reason="uses POSIX paths")


@posix_only
def test_a_long_queue_collapses_into_directories():
    hints = Hints()
    hints.roots = [Path("/a"), Path("/b")]
    hints.directory("/b/one")
    for number in range(5 * MOST_HINTS):
        hints.writing(f"/a/import/{number}/x.jpg")
    order = hints.take()
    assert sorted(order.walks) == ["/a/import", "/b/one"]
    assert len(order.listings) <= MOST_HINTS
    assert len(order.fresh) == len(order.open) == MOST_FILES


def test_hints_that_were_not_confirmed_are_given_again():
    hints = Hints()
    hints.directory("done")
    hints.directory("changed again")
    first = hints.take()
    hints.directory("changed again")
    assert hints.take().listings == ["changed again"]
    hints.confirm(first.number)
    assert not hints.has_news()
    hints.take_back()
    assert hints.take().listings == ["changed again"]


def test_a_writer_that_never_closes_its_file_is_not_waited_for_for_ever(monkeypatch):
    hints = Hints()
    hints.writing("a/x.jpg")
    assert hints.take().open == ["a/x.jpg"]
    hints.writing("a/x.jpg")
    hints.release_stalled()
    assert not hints.has_news()
    monkeypatch.setattr(hints_module, "STALL_SECONDS", -1)
    hints.release_stalled()
    order = hints.take()
    assert (order.listings, order.open) == (["a"], [])


@posix_only
@pytest.mark.parametrize(
    ("event", "listings", "walks"),
    [
        (events.FileCreatedEvent("/real/a/x.HEIC"), ["/top/a"], []),
        (events.FileAttribEvent("/real/x.xmp"), ["/top"], []),
        (events.FileMovedEvent("/real/a/.x.jpg.part", "/real/b/x.jpg"), ["/top/b"], []),
        (events.DirMovedEvent("/real/a/old", "/real/new"), ["/top/a", "/top"], ["/top/new"]),
        (events.DirMovedEvent("/real/a", "/real/.Trash/a"), ["/top"], []),
        (events.FileDeletedEvent("/real/a link"), ["/top"], []),
        (events.DirDeletedEvent("/real"), ["/top"], []),
        (events.EventsLostEvent("/real"), [], ["/top"]),
        (events.FileCreatedEvent("/not below it.jpg"), [], ["/top"]),
        (events.FileModifiedEvent("/real/notes.txt"), [], []),
        (events.FileCreatedEvent("/real/a/@eaDir/b/x.jpg"), [], []),
        (events.FileCreatedEvent("/real/Private/x.jpg"), [], []),
        (events.FileCreatedEvent("/real/home/daemon.json"), [], []),
    ],
)
def test_events_become_hints(event, listings, walks):
    hints = Hints()
    Listener("/top", "/real", hints, Ignored(Path("/top/home"), Settings(ignore=("Private",)))).dispatch(event)
    order = hints.take()
    assert (order.listings, order.walks) == (listings, walks)


@pytest.mark.parametrize("ahead", [0, 3600, 10**9], ids=["same clock", "fast clock", "misdated"])
def test_a_file_settles_once_it_stops_changing(tmp_path, monkeypatch, ahead):
    path, files = tmp_path / "x.jpg", indexing_process.Settling()
    path.write_bytes(b"x")
    os.utime(path, (0, time.time() + ahead))
    monkeypatch.setattr(indexing_process, "SETTLE_SECONDS", 600)
    assert files.is_changing(path)
    assert files.wait() > 0
    monkeypatch.setattr(indexing_process, "SETTLE_SECONDS", 0.01)
    time.sleep(0.05)
    assert not files.is_changing(path)


def table(*rows):
    return [
        volumes.Mount(Path(point), "", type, volumes.is_network(type, "rw")) for point, type in [("/", "ext4"), *rows]
    ]


@posix_only
@pytest.mark.parametrize(
    ("rows", "is_polled"),
    [
        ([], {"/mnt/p": False}),
        ([("/mnt", "nfs4")], {"/mnt/p": True}),
        ([("/mnt/p", "fuse.sshfs")], {"/mnt/p": True}),
        ([("/mnt/p", "fuseblk")], {"/mnt/p": False}),
        ([("/mnt/p", "fuse.mergerfs")], {"/mnt/p": False}),
        ([("/mnt/photos", "cifs")], {"/mnt/p": False}),
        ([("/mnt/p", "autofs"), ("/mnt/p", "ext4")], {"/mnt/p": False}),
        ([("/mnt/p/nas", "smbfs"), ("/mnt/p/usb", "exfat")], {"/mnt/p": False, "/mnt/p/nas": True}),
    ],
)
def test_network_drives_are_told_by_their_type(rows, is_polled):
    assert {t.path: t.mount.is_remote for t in watching.trees([Path("/mnt/p")], [], table(*rows))} == is_polled


@posix_only
@pytest.mark.parametrize(
    ("before", "after", "is_scanned"),
    [
        ([], [("/mnt/p", "exfat")], True),
        ([], [("/mnt", "cifs")], True),
        ([], [("/mnt/p/usb", "exfat")], True),
        ([], [("/snap/x", "squashfs")], False),
        ([("/mnt", "autofs")], [("/mnt", "autofs"), ("/mnt/p", "nfs")], False),
        ([("/mnt/p/nas", "autofs")], [("/mnt/p/nas", "autofs"), ("/mnt/p/nas", "nfs")], False),
    ],
)
def test_only_a_mount_that_matters_brings_a_scan(before, after, is_scanned):
    old, new = (watching.trees([Path("/mnt/p")], [], table(*rows)) for rows in (before, after))
    assert (old != new) == is_scanned


@posix_only
def test_an_absent_drive_is_looked_for_only_beside_where_it_was():
    now = table(("/media/me/DISK1", "exfat"), ("/mnt/nas", "nfs"), ("/proc", "proc"))
    assert watching.possible_returns([Path("/media/me/DISK/Photos")], now) == {(Path("/media/me/DISK/Photos"), now[1])}


def test_the_log_rotates_and_holds_no_foreign_text(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MOST_BYTES", 500)
    monkeypatch.setattr(logging, "raiseExceptions", True)
    monkeypatch.setattr(log.log, "handlers", [])
    log.open_log(tmp_path)
    for _ in range(100):
        log.log.error("%s %s", "a\n\x1b\udcff", log.explained(KeyError("wifi password")))
    log.log.handlers[0].close()
    files = sorted(tmp_path.iterdir())
    assert [file.name for file in files] == ["daemon.log", "daemon.log.1", "daemon.log.2"]
    assert all(line.endswith(r"a\n\x1b\xff Unexpected KeyError at .") for line in files[1].read_text().splitlines())


def test_a_ranking_crosses_whole_or_not_at_all(home, monkeypatch):
    many = range(1_000_000)
    ranking = Ranking(array("q", many), array("f", many), array("f", many), 5, 6, 7, ("dog",), ("a note",))
    head, body = client.pack(ranking)
    whole = json.dumps(head).encode() + b"\n" + body
    (home / client.CARD).write_text('{"address": "x"}')
    (home / "library.db").touch()
    request = Request("dog", None, True, False, "score", date.today(), home)
    for reply, expected in [(whole, ranking), (whole[:-4], None), (whole[:20], None), (b"", None), (b"[]\n", None)]:
        monkeypatch.setattr(client, "_exchange", lambda *_, reply=reply: reply)
        assert client.rank(home, request) == expected


@pytest.mark.parametrize("card", [b"", b"\xff", b"[]", b"{}", b'{"address": null}', b'{"address": "no such socket"}'])
def test_a_damaged_card_means_no_daemon(home, card):
    (home / client.CARD).write_bytes(card)
    (home / "library.db").touch()
    assert client.status(home) is None
