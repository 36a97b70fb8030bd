"""A library on a read-only or a full disk can be searched, and a command that has to write says what is wrong."""

import ctypes
import os
import resource
import shutil
import sqlite3
import time
from pathlib import Path

import pytest
from samples import photo, run

from photosearch import Library
from photosearch.catalog.database import Database


def obey_permissions():
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(24, 1) == 0  # PR_CAPBSET_DROP of CAP_DAC_OVERRIDE


def allow_no_byte():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


@pytest.fixture
def red(library, pictures):
    photo(pictures / "blue.jpg", "blue")
    library.index(photo(pictures / "red.jpg").parent)
    library.tags.add("mine", [pictures / "red.jpg"])
    library.search("red")
    library.close()
    return pictures / "red.jpg"


@pytest.mark.parametrize(("restrict", "remedy"), [(obey_permissions, "writable"), (allow_no_byte, "Free some space")])
def test_it_can_be_searched_and_loses_nothing(red, home, restrict, remedy):
    modes = {path: path.stat().st_mode for path in (home, *home.rglob("*"))}
    for path in modes if restrict is obey_permissions else ():
        path.chmod(0o555 if path.is_dir() else 0o444)
    for query in ("red", "tag:mine", f"like:{red}"):
        assert run("search", query, "-n", 1, "--paths", preexec_fn=restrict).stdout == f"{red}\n"
    for command in (["status"], ["tags"], ["info", red], ["duplicates"], ["saved"], ["daemon", "stop"]):
        run(*command, preexec_fn=restrict)
    for command in (["tags", "add", "new", red], ["forget", red]):
        assert remedy in run(*command, expect=1, preexec_fn=restrict).stderr
    assert restrict is allow_no_byte or not any(path.stat().st_mode & 0o222 for path in modes)
    for path, mode in modes.items():
        path.chmod(mode)
    run("tags", "add", "new", red, preexec_fn=obey_permissions)
    assert run("search", "tag:mine", "tag:new", "--paths").stdout == f"{red}\n"


def test_a_library_that_was_opened_on_a_full_disk_sees_later_changes(red, home, monkeypatch):
    def connect(db, options):
        if "immutable" not in options:
            raise sqlite3.OperationalError("disk I/O error")
        return really_connect(db, options)

    really_connect = Database._connect
    with monkeypatch.context() as patch:
        patch.setattr(Database, "_connect", connect)
        library = Library.open(home)
    with library:
        run("tags", "add", "new", red)
        time.sleep(0.25)  # the connection that can only read is kept for a moment
        assert [match.path for match in library.search("tag:new")] == [red]
        library.tags.add("newer", [red])


def test_a_library_that_needs_an_upgrade_says_so(home):
    shutil.copyfile(Path(__file__).parent / "catalog" / "format-1.db", home / "library.db")
    sqlite3.connect(home / "library.db").execute("pragma journal_mode = wal").connection.close()
    assert "cannot be upgraded" in run("search", "cat", expect=1, preexec_fn=allow_no_byte).stderr
