"""Bad files, dying decoders, kills, a full disk and other processes."""

import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from interruptions import contents, count_vectors, fill, is_sound, kill_at_random, start_index
from samples import PROGRAM, photo

from photosearch import Library
from photosearch.errors import MediaError
from photosearch.indexing.stages import intake
from photosearch.indexing.workers import Crashed, MemoryBudget, TimedOut, Worker
from photosearch.records import IndexReport

COUNT = 300


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, tiny_model):
    """A folder, what indexing it gives, and how long that takes."""
    folder, home = tmp_path_factory.mktemp("many"), tmp_path_factory.mktemp("undisturbed")
    fill(folder, COUNT)
    with Library.open(home) as library:
        library.index(folder / "0", model=tiny_model)  # whatever is done once on a computer
    home, started = tmp_path_factory.mktemp("undisturbed"), time.monotonic()
    with start_index(home, folder, tiny_model, dict(os.environ)) as process:
        assert process.wait() == 0, process.stderr.read()
    return folder, contents(home), time.monotonic() - started


def test_junk_in_a_batch_shifts_no_vector(library, pictures):
    photo(pictures / "a.jpg", "red")
    (pictures / "b.jpg").write_text("junk")
    photo(pictures / "c.jpg", "blue")
    (pictures / "d.jpg").touch()
    assert library.index(pictures) == IndexReport(embedded=2, failed=2)
    assert [[match.path.name for match in library.search(colour)] for colour in ("red", "blue")] == [
        ["a.jpg"],
        ["c.jpg"],
    ]
    assert [problem.path.name for problem in library.status().problems] == ["b.jpg", "d.jpg"]
    assert library.index() == IndexReport()
    photo(pictures / "b.jpg", "green")
    assert library.index() == IndexReport(embedded=1)


def test_a_file_over_a_limit_is_tried_again_when_the_limit_is_raised(library, pictures, home):
    photo(pictures / "wide.png", size=(1500, 1000))
    config = (home / "config.toml").read_text()
    (home / "config.toml").write_text(config + "max_megapixels = 1")
    assert library.index(pictures).failed == 1
    assert "max_megapixels" in library.status().problems[0].reason
    (home / "config.toml").write_text(config)
    assert library.index() == IndexReport(embedded=1)


def test_the_newest_photos_come_first(library, pictures):
    library.index(pictures)
    for age in range(40):
        os.utime(photo(pictures / f"{age}.jpg", seed=age), (0, 1e9 - age))
    with closing(library.indexer(jobs=1)) as indexer:
        indexer.scan([pictures])
        asked = []
        indexer.run_stages(slow=False, stop=lambda: asked.append(1) or len(asked) > 11)
    assert sorted(int(match.path.stem) for match in library.search("", limit=None)) == list(range(10))
    assert "10 of 40 indexed so far." in library.rank("red").notes


@pytest.mark.parametrize(
    ("job", "error"), [((time.sleep, 60), TimedOut), ((os.abort,), Crashed), ((int, "x"), MediaError)]
)
def test_a_worker_that_hangs_or_crashes_is_replaced(job, error):
    with closing(Worker(MemoryBudget())) as worker:
        with pytest.raises(error):
            worker.call(1, *job)
        assert worker.call(30, print, "noise on stdout") is None
        assert worker.call(30, abs, -2) == 2


@pytest.mark.parametrize(("job", "reason"), [((1, time.sleep, 60), "decode_seconds"), ((30, os.abort), "crashed")])
def test_a_file_that_hangs_or_crashes_the_decoder_stops_neither_this_run_nor_the_next(
    library, pictures, monkeypatch, job, reason
):
    for name in ("a", "bad", "c"):
        photo(pictures / f"{name}.jpg", seed=ord(name[0]))
    call = Worker.call

    def sabotaged(worker, seconds, function, *arguments):
        is_bad = function is intake.prepare and arguments[0].path.name == "bad.jpg"
        return call(worker, *job) if is_bad else call(worker, seconds, function, *arguments)

    monkeypatch.setattr(Worker, "call", sabotaged)
    assert library.index(pictures) == IndexReport(embedded=2, failed=1)
    assert reason in library.status().problems[0].reason
    assert library.index() == IndexReport()


def test_a_file_that_could_not_be_opened_is_tried_again(library, pictures, monkeypatch):
    photo(pictures / "a.jpg")

    def refuse(*_):
        raise OSError(5, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(Worker, "call", refuse)
        assert library.index(pictures) == IndexReport(failed=1)
    assert "Input/output error" in library.status().problems[0].reason
    assert library.index() == IndexReport(embedded=1)


def test_kills_at_random_moments_lose_nothing(undisturbed, home, tiny_model):
    folder, expected, seconds = undisturbed
    for seed in range(4):
        kill_at_random(home, folder, tiny_model, dict(os.environ), seconds * 0.8, seed)
        assert is_sound(home)
    done = count_vectors(home)
    with Library.open(home) as library:
        assert library.index(folder, model=tiny_model, ocr=False).embedded == len(expected[0]) - done
    assert contents(home) == expected


def test_ctrl_c_stops_cleanly_and_blames_no_file(undisturbed, home, tiny_model):
    folder, expected, _ = undisturbed
    with start_index(home, folder, tiny_model, dict(os.environ)) as process:
        assert process.stderr.readline().startswith("Device")
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().splitlines()[-1:] == ["Stopped. What was done is kept."]
    assert process.returncode == 130
    with Library.open(home) as library:
        library.index(ocr=False)
    assert contents(home) == expected


def test_a_full_disk_gets_one_message_and_a_sound_library(undisturbed, home, tiny_model):
    folder, expected, _ = undisturbed
    done = subprocess.run(
        [*PROGRAM, "index", folder, "--model", tiny_model, "--no-ocr"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "Free some space" in done.stderr
    assert is_sound(home)
    with Library.open(home) as library:
        library.index(folder, ocr=False)
    assert contents(home) == expected


def test_two_indexers_searches_and_tags_at_once_drop_nothing(undisturbed, home, tiny_model, pictures):
    folder, expected, _ = undisturbed
    mine = photo(pictures / "mine.jpg", seed=COUNT)
    with Library.open(home) as library, ThreadPoolExecutor() as pool:
        library.index(pictures, model=tiny_model, ocr=False)
        command = [*PROGRAM, "index", folder, "--no-ocr", "--json"]
        runs = [pool.submit(subprocess.check_output, command) for _ in range(2)]
        rounds = 0
        while not all(run.done() for run in runs):
            library.tags.add(f"tag {(rounds := rounds + 1)}", [mine])
            assert mine in [match.path for match in library.search("red", limit=None)]
            time.sleep(0.05)
        assert sorted(b'"embedded": 0' in run.result() for run in runs) == [False, True]
        assert sum(tag.source == "user" for tag in library.info(mine).tags) == rounds
        assert library.status().photos == len(expected[0]) + 1


@pytest.mark.skipif(os.name == "nt", reason="needs job control")
def test_time_spent_suspended_is_not_blamed_on_a_file():
    script = """if True:
        import time
        from photosearch.indexing.workers import MemoryBudget, Worker
        worker = Worker(MemoryBudget())
        print(worker.call(60, abs, 0), flush=True)
        worker.call(2, eval, "__import__('time').sleep(0.6) or bytes(10**7)")
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.3)
        process.send_signal(signal.SIGSTOP)
        time.sleep(2)
        process.send_signal(signal.SIGCONT)
    assert process.returncode == 0


def test_a_file_whose_drive_leaves_while_it_is_decoded_is_read_when_it_returns(library, pictures, monkeypatch):
    photo(pictures / "red.jpg")
    away = pictures.with_name("away")

    def unplug(*_):
        pictures.rename(away)
        raise MediaError("it is damaged")

    with monkeypatch.context() as patch:
        patch.setattr(intake.Intake, "_prepare", unplug)
        library.index(pictures)
    away.rename(pictures)
    assert library.index() == IndexReport(embedded=1)


@pytest.mark.parametrize("step", [intake.identify, intake.prepare])
def test_a_worker_that_is_killed_from_outside_fails_no_file(library, pictures, monkeypatch, step):
    photo(pictures / "red.jpg")
    call, kills = Worker.call, [step]

    def killed_once(worker, seconds, function, *arguments):
        if function in kills:
            kills.clear()
            return call(worker, seconds, os.abort)
        return call(worker, seconds, function, *arguments)

    monkeypatch.setattr(Worker, "call", killed_once)
    assert library.index(pictures) == IndexReport(embedded=1)
