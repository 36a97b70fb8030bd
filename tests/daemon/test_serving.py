"""The daemon's answers, and its life as a process."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import stat
import sys
from contextlib import ExitStack, closing
from datetime import date
from pathlib import Path

import psutil
import pytest
from samples import photo, run

from photosearch import Library, PhotosearchError, client
from photosearch.daemon import control
from photosearch.records import Request

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses sockets and signals")


def request(query, limit=20, weak=True, sort="score"):
    return Request(query, limit, weak, False, sort, date.today(), Path.cwd())


def connect(home):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(30)
    connection.connect(client.read_card(home)["address"])
    return connection


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_answers_and_errors_are_those_of_the_caller(indexed, home, pictures, tmp_path, start, monkeypatch):
    daemon = start()
    monkeypatch.chdir(pictures)
    for each in [
        request("red"), request("red", None, False), request("green -red", 1, sort="date"), request(""),
        request("like:green.jpg"), request("folder:./trip"), request("zebra \udcff 生日"), request("date:1999", 0),
    ]:  # fmt: skip
        assert repr(client.rank(home, each)) == repr(indexed.answer(each))

    stranger = f"like:{photo(tmp_path / 'stranger.jpg', 'green', 5)}"
    assert client.rank(home, request(stranger)) is None
    assert indexed.search(stranger, weak=True)[0].path == pictures / "green.jpg"
    with pytest.raises(PhotosearchError) as alone:
        indexed.answer(request("date:zebra"))
    assert str(alone.value) in run("search", "date:zebra", expect=1).stderr
    assert "zebra" not in daemon.log()

    code = "import sys; from photosearch import Library; Library.open().search('red'); print(*sys.modules)"
    assert "numpy" not in psutil.Popen([sys.executable, "-c", code], stdout=-1, text=True).communicate()[0].split()
    assert not psutil.Process(daemon.process.pid).net_connections("inet")
    assert stat.S_IMODE(os.stat(client.read_card(home)["address"]).st_mode) & 0o077 == 0


def test_bad_and_hanging_clients_are_refused_and_block_nobody(indexed, home, start, monkeypatch):
    daemon = start()
    sound = {"library": client.identity(home), "do": "rank", "context": client.context()}
    fields = vars(request("red")) | {"today": "2020-01-01", "cwd": "/"}
    malformed = [
        [], None, {}, sound, sound | {"do": "dance"}, sound | {"request": 5},
        *(sound | {"request": fields | wrong} for wrong in ({"limit": -1}, {"query": 5}, {"today": "x"}, {"x": 1})),
    ]  # fmt: skip
    with ExitStack() as hanging:
        for _ in range(30):
            hanging.enter_context(connect(home)).sendall(b'{"do": ')
        for line in [b"\xff\0", b"[" * 100_000, b"x" * 260_000, *(json.dumps(each).encode() for each in malformed)]:
            with connect(home) as connection:
                connection.sendall(line + b"\n")
                assert b"declined" in connection.recv(1000)
        assert client.rank(home, request("red"))
    monkeypatch.setattr(client, "__version__", "0.0.0")
    assert client.rank(home, request("red")) is None
    assert indexed.search("red", weak=True)
    assert daemon.status()["searches"] == 1


def test_searches_do_without_a_daemon_that_hangs_and_stop_ends_it(indexed, home, start, monkeypatch):
    daemon = start()
    monkeypatch.setattr(client, "PATIENCE", 0.2)
    daemon.process.send_signal(signal.SIGSTOP)
    assert indexed.search("red", weak=True)[0].path.name == "red.jpg"
    assert control.stop(home)
    assert daemon.process.wait(30) == -signal.SIGKILL


def test_start_and_stop_with_a_deep_home_a_stale_socket_and_a_copied_library(tmp_path, monkeypatch, until):
    home = tmp_path / ("deep folder " * 12).strip() / "home"
    monkeypatch.setenv("PHOTOSEARCH_HOME", str(home))
    assert run("daemon", "status", "--json").stdout == "null\n"
    assert "daemon start" in run("daemon", "pause", expect=1).stderr
    try:
        run("daemon", "start")
        first, stale = psutil.Process(client.status(home)["pid"]), Path(client.read_card(home)["address"])
        assert stat.S_IMODE(stale.parent.stat().st_mode) == 0o700
        assert "already running" in run("daemon", "start").stderr
        assert "already runs" in run("daemon", "run", expect=1).stderr
        shutil.copytree(home, tmp_path / "copy")
        assert client.status(tmp_path / "copy") is None
        assert not control.stop(tmp_path / "copy")

        first.kill()
        until(lambda: is_gone(first))
        assert client.status(home) is None
        run("daemon", "start")
        second, address = json.loads(run("status", "--json").stdout)["daemon"], client.read_card(home)["address"]
        assert second["pid"] != first.pid
        assert not stale.parent.exists()
        run("daemon", "stop")
        assert not control.is_running(home)
        assert not os.path.exists(os.path.dirname(address))
        assert "No daemon" in run("daemon", "stop").stderr
    finally:
        control.stop(home)


def test_start_says_why_it_cannot(home):
    (home / "daemon.log").mkdir()
    assert "daemon.log" in run("daemon", "start", expect=1).stderr


def test_indexing_runs_at_low_priority_ends_when_idle_and_survives_being_killed(indexed, pictures, start, until, paths):
    daemon = start("from photosearch.daemon import supervisor; supervisor.IDLE_SECONDS = 1")
    until(lambda: not daemon.children())
    new = photo(pictures / "new.jpg", "blue")
    child = until(daemon.children)[0]
    until(lambda: child.nice() >= min(os.nice(0) + 10, 19))
    child.kill()
    until(lambda: new in paths())
    until(lambda: not daemon.children())
    assert daemon.status()["problem"] is None


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_daemon(indexed, home, pictures, start, until, ending):
    photo(pictures / "new.jpg", "blue")
    daemon = start()
    family = daemon.children()
    assert len(family) >= 2
    daemon.process.send_signal(ending)
    assert daemon.process.wait(60) == (0 if ending == signal.SIGTERM else -ending)
    until(lambda: all(map(is_gone, family)))
    assert (home / "daemon.sock").exists() == (home / client.CARD).exists() == (ending == signal.SIGKILL)


def test_a_missing_model_is_never_downloaded_and_shows_in_the_status(indexed, home, pictures, start, until, paths):
    def set_model(name, fingerprint):
        with closing(sqlite3.connect(home / "library.db")) as db, db:
            before = db.execute("select name, fingerprint from models").fetchone()
            db.execute("update models set name = ?, fingerprint = ?", [name, fingerprint])
        return before

    sound = set_model("nobody/absent-model", "0" * 16)
    new = photo(pictures / "new.jpg", "blue")
    daemon = start("import os; os.environ['HF_HUB_OFFLINE'] = '1'", settle=False)
    until(lambda: daemon.status().get("doing", "").startswith("waiting 4 s"))
    assert "is not on this computer" in run("daemon", "status").stdout
    assert daemon.log().count("is not on this computer") == 1
    set_model(*sound)
    client.tell(home, "resume")
    until(lambda: new in paths() and not daemon.status()["problem"])

    (home / "config.toml").write_text("model = 'nobody/another-model'\nocr = false")
    assert "another-model" in until(lambda: daemon.status()["problem"])
    later = photo(pictures / "later.jpg", "white")
    until(lambda: later in paths())


def test_it_stops_when_its_library_is_deleted(tmp_path, start):
    Library.open(home := tmp_path / "home").close()
    daemon = start(home=home)
    shutil.rmtree(home)
    assert daemon.process.wait(60) == 1
    assert not home.exists()
