"""The real program, as a process."""

import json
import os
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest
from samples import PROGRAM, photo, run

from photosearch import Library

ODD_NAMES = [
    b"caf\xe9.jpg",
    "生日.jpg".encode(),
    b"two\nlines.jpg",
    b"trip [/x].jpg".replace(b"/", b"\\"),
    b"\x1b[31mred.jpg",
]


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, tiny_model):
    folder, home = tmp_path_factory.mktemp("photos"), tmp_path_factory.mktemp("library")
    for seed in range(25):
        photo(folder / "many" / f"{seed}.jpg", seed=seed, taken=f"2019:03:{seed + 1:02} 10:00:00")
    for seed, name in enumerate(ODD_NAMES):
        photo(folder / os.fsdecode(name), "blue", seed)
    photo(folder / "green.jpg", "green", taken="2020:01:01 00:15:00", offset="+11:00", gps=(-33.852, 151.218))
    (folder / "junk.jpg").write_text("junk")
    (folder / "notes.txt").write_text("not a photo")
    done = run(
        "index", folder, "--model", tiny_model, "--no-ocr", "--json", env=os.environ | {"PHOTOSEARCH_HOME": str(home)}
    )
    return folder, home, done


@pytest.fixture
def folder(indexed, monkeypatch):
    monkeypatch.setenv("PHOTOSEARCH_HOME", str(indexed[1]))
    return indexed[0]


def test_index_reports_its_counts_device_problems_and_the_daemon(indexed):
    done = indexed[2]
    assert json.loads(done.stdout) == {"embedded": 31, "moved": 0, "missing": 0, "failed": 1}
    assert all(part in done.stderr for part in ("Device: ", "status --problems", "daemon install"))


def test_the_library_is_private(indexed):
    assert [stat.S_IMODE(path.stat().st_mode) for path in (indexed[1], indexed[1] / "library.db")] == [0o700, 0o600]


def test_status_accounts_for_every_file(folder, tiny_model):
    status = json.loads(run("status", "--json").stdout)
    assert [status[key] for key in ("photos", "stacked", "pending", "failed", "ignored")] == [31, 0, 0, 1, 1]
    assert status["folders"] == [{"path": str(folder), "online": True}]
    assert (status["model"], status["daemon"]) == (str(tiny_model), None)
    assert [problem["path"] for problem in status["problems"]] == [str(folder / "junk.jpg")]
    assert "junk.jpg: " in run("status", "--problems").stdout
    assert "config.toml" in run("status").stdout


def test_info_has_the_documented_keys(folder):
    info = json.loads(run("info", "green.jpg", "--json", cwd=folder).stdout)
    expected = {
        "path": str(folder / "green.jpg"), "also": [], "online": True, "kind": "photo", "score": None, "at": None,
        "width": 96, "height": 64, "taken_at": "2020-01-01T00:15:00+11:00", "date_source": "exif", "lat": -33.852,
        "lon": 151.218, "place": "Sydney, Australia", "camera": None, "rating": None,
    }  # fmt: skip
    assert {key: info[key] for key in expected} == expected
    assert "Sydney" in run("info", folder / "green.jpg").stdout


def test_a_partial_answer_says_so(folder):
    done = run("search", "red")
    assert (len(done.stdout.splitlines()), done.stderr.splitlines()) == (20, ["red", "20 of 25; --all shows the rest"])
    assert len(json.loads(run("search", "--json", "red", "--all").stdout)) == 25


def test_no_match_is_no_failure_and_names_weak(folder):
    done = run("search", "yellow", "--json")
    assert (json.loads(done.stdout), "--weak" in done.stderr) == ([], True)
    assert len(run("search", "yellow", "--weak", "-n3").stdout.splitlines()) == 3


def test_only_exact_option_names_are_options(folder):
    done = run("search", "-night", "-n", "2", "-date:2019", "-blue", "-nothing", "--paths")
    assert done.stdout == f"{folder / 'green.jpg'}\n"
    assert "--weak" in run("search", "red", "--wek", expect=2).stderr


def test_odd_names_stay_exact_in_pipes_and_stay_text_on_screen(folder):
    wanted = sorted(os.path.join(os.fsencode(folder), name) for name in ODD_NAMES)
    assert sorted(run("search", "blue", "-0", text=False).stdout.split(b"\0")[:-1]) == wanted
    assert sorted(os.fsencode(each["path"]) for each in json.loads(run("search", "blue", "--json").stdout)) == wanted
    shown = run("search", "blue").stdout
    assert (len(shown.splitlines()), "\x1b" in shown) == (5, False)
    assert all(text in shown for text in ("caf\\xe9.jpg", "two\\nlines.jpg", "\\x1b[31mred.jpg", "生日.jpg"))
    assert "line break" in run("search", "blue", "--paths", text=False).stderr.decode()


def test_a_pipe_that_closes_early_is_no_error(folder):
    with subprocess.Popen(
        [*PROGRAM, "search", "red", "--all", "--paths"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as search:
        search.stdout.close()
        assert (search.stderr.read(), search.wait()) == (b"red\n", 0)


def test_copy_to_never_overwrites_and_leaves_out_offline_photos(library, pictures, tmp_path):
    first, second = photo(pictures / "a" / "x.jpg", seed=1), photo(pictures / "b" / "x.jpg", seed=2)
    photo(tmp_path / "drive" / "y.jpg", seed=3)
    library.index(pictures, tmp_path / "drive")
    (tmp_path / "drive").rename(tmp_path / "away")
    (out := tmp_path / "out").mkdir()
    (out / "x.jpg").write_text("mine")
    for _ in range(2):
        assert "Left out 1 offline photo" in run("search", "red", "--copy-to", out).stderr
        assert {path.read_bytes() for path in out.iterdir()} == {b"mine", first.read_bytes(), second.read_bytes()}
        assert len(list(out.iterdir())) == 3


def test_saved_searches_forget_and_relocate(library, pictures, tmp_path):
    photo(pictures / "red.jpg")
    library.index(pictures)
    run("saved", "add", "warm ones", "red", "-blue")
    assert json.loads(run("saved", "--json").stdout) == [{"name": "warm ones", "query": "red -blue"}]
    run("relocate", pictures, moved := pictures.rename(tmp_path / "moved"))
    assert run("search", "saved:warm ones", "--paths").stdout == f"{moved / 'red.jpg'}\n"
    run("saved", "remove", "warm ones")
    assert json.loads(run("forget", moved, "--json").stdout) == {"forgotten": 1}
    assert (library.saved(), library.status().photos) == ({}, 0)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["index"], 1, "photosearch index ~/Pictures"),
        (["index", "typo"], 1, "There is no folder"),
        (["index", ".", "--model", "./nothing"], 1, "neither a folder nor"),
        (["index", ".", "--device", "mps" if os.uname().sysname == "Linux" else "xpu"], 1, "--device cpu"),
        (["search", "dog"], 1, "photosearch index FOLDER"),
        (["search", "dog", "-n"], 2, "requires an argument"),
        (["search", "dog", "--json", "--paths"], 2, "only one of"),
        (["info", "typo.jpg"], 1, "not in the library"),
        (["forget"], 2, "--missing"),
        (["saved", "remove", "x"], 1, "no saved search"),
    ],
)
def test_bad_input_gets_one_message_with_its_remedy(pictures, arguments, status, message):
    done = run(*arguments, expect=status, cwd=pictures)
    assert (done.stdout, message in done.stderr) == ("", True)


def test_a_library_from_a_newer_version_is_refused_and_left_alone(home):
    Library.open(home).close()
    with closing(sqlite3.connect(home / "library.db")) as db:
        db.execute("pragma user_version = 999")
    before = (home / "library.db").read_bytes()
    assert "Upgrade photosearch" in run("status", expect=1).stderr
    assert (home / "library.db").read_bytes() == before


def test_a_damaged_library_is_named(home):
    (home / "library.db").write_text("not a database" * 100)
    assert "damaged" in run("status", expect=1).stderr


@pytest.mark.parametrize("arguments", [["info", "a.jpg"], [], ["status"], ["search", "dog", "--sort"], ["tags"]])
def test_an_argument_that_is_refused_stays_text(arguments):
    shown = run(*arguments, "\x1b]0;title\x07\u202e", expect=2).stderr
    assert ("title" in shown, set(shown) & set("\x1b\x07\u202e")) == (True, set())


def test_json_spells_out_what_would_turn_a_terminals_text_around(library, pictures):
    path = photo(pictures / "a\u202egpj\u200f.jpg")
    library.index(pictures)
    printed = run("info", path, "--json").stdout
    assert (printed.isascii(), json.loads(printed)["path"]) == (True, str(path))


def test_the_completion_script_completes_commands():
    assert "_PHOTOSEARCH_COMPLETE=bash_complete" in run("completion", "bash").stdout
    asking = {"_PHOTOSEARCH_COMPLETE": "bash_complete", "COMP_WORDS": "photosearch search dog --we", "COMP_CWORD": "3"}
    assert run(env=os.environ | asking).stdout == "plain,--weak\n"


@pytest.mark.parametrize("command", [[], ["daemon"]])
def test_the_help_for_a_missing_command_keeps_its_lines(command):
    assert "\nCommands:\n" in run(*command, expect=2).stderr
