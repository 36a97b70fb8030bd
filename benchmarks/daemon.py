"""The daemon's figures, from real processes and real file events.

    python benchmarks/daemon.py DATA_FOLDER [fresh] [rename] [overflow] [search] [idle] [memory]

`fresh`, `search` and `idle` use the default model and 100,000 synthetic photos; the others use the tests' tiny model.
"""

import argparse
import io
import os
import shutil
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

import psutil
from inputs import new_queries
from synthetic import WORK, build_library

from photosearch import Library, PhotosearchError, client
from photosearch.daemon import control

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from samples import picture

QUERIES = ["dog on a beach", "sunset in Lisbon in 2019", "birthday cake", "people on a bus", "cat -sofa"]
FRESH = new_queries(QUERIES)


def until(condition, seconds=600):
    started = time.monotonic()
    if not control.wait_for(condition, seconds):
        raise SystemExit(f"It did not happen within {seconds} s.")
    return time.monotonic() - started


def passes(library):
    """How many pictures have ever gone through the model."""
    with closing(sqlite3.connect(library.home / "library.db")) as db:
        return db.execute("select max(id) from vectors").fetchone()[0]


def save_distinct(path, jpeg, number):
    """With a JPEG comment of its own, so that it is no copy."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jpeg[:2] + b"\xff\xfe\x00\x0a" + number.to_bytes(8) + jpeg[2:])


def small_jpeg():
    picture().save(out := io.BytesIO(), "JPEG")
    return out.getvalue()


def indexed(library, path):
    with suppress(PhotosearchError):
        return library.info(path)
    return None


def settle(library):
    until(lambda: (client.status(library.home) or {}).get("doing") == "idle" and not library.pending())


def cool_down(library, daemon):
    """Until the indexing process has exited, as after an idle hour."""
    settle(library)
    return until(lambda: not daemon.children())


@contextmanager
def running(library):
    try:
        control.start(library.home)
        daemon = psutil.Process(control.status(library.home)["pid"])
        settle(library)
        yield daemon
    finally:
        control.stop(library.home)


@contextmanager
def tiny_library():
    model = WORK / "tiny"
    if not model.exists():
        from tiny_model import build_tiny_model

        WORK.mkdir(exist_ok=True)
        build_tiny_model(Path(tempfile.mkdtemp(dir=WORK))).rename(model)
    with tempfile.TemporaryDirectory() as scratch, Library.open(Path(scratch, "home")) as library:
        (library.home / "config.toml").write_text(f"model = '{model}'\nocr = false\n")
        save_distinct(Path(scratch, "photos", "first.jpg"), small_jpeg(), 10**9)
        library.index(Path(scratch, "photos"))
        yield library, library.roots()[0]


@contextmanager
def large_library(data, count):
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch, "home"), Path(scratch, "photos").resolve()
        build_library(home, count, data)
        folder.mkdir()
        with Library.open(home) as library:
            library.index(folder)
            with running(library) as daemon:
                yield library, folder, daemon


def fresh(data, library, folder, daemon):
    # A photo that earns no tag would never count as tagged.
    candidates = [path for path in sorted((data / "camera").rglob("*")) if path.suffix.lower() in (".jpg", ".heic")]
    with tempfile.TemporaryDirectory() as scratch, Library.open(scratch) as probe:
        probe.index(data / "camera", ocr=False)
        tagged = [path for path in candidates if probe.info(path).tags]
    for number, source in enumerate([tagged[0], tagged[-1], tagged[1]]):
        if is_cold := number < 2:
            cool_down(library, daemon)
        settle(library)
        path = Path(shutil.copy2(source, folder))
        seconds = until(lambda path=path: (photo := indexed(library, path)) and photo.tags)
        assert library.search(f"name:{path.stem}")
        state = "cold" if is_cold else "warm"
        print(f"fresh: {path.name} searchable and tagged after {seconds:.2f} s, {state} child (target 3 s)")


def timed_searches(library, rounds=4):
    program = shutil.which("photosearch", path=os.path.dirname(sys.executable))
    before, times = client.status(library.home)["searches"], []
    for query in islice(FRESH, len(QUERIES) * rounds):
        started = time.perf_counter()
        subprocess.run(
            [program, "search", *query.split()],
            env=os.environ | {"PHOTOSEARCH_HOME": str(library.home)},
            capture_output=True,
            check=True,
        )
        times.append(time.perf_counter() - started)
    served = client.status(library.home)["searches"] - before
    return f"median {statistics.median(times):.3f} s, worst {max(times):.3f} s; {served} of {len(times)} by the daemon"


def search(data, library, folder, daemon):
    settle(library)
    print(f"search, idle: {timed_searches(library)} (target 0.15 s)")
    sources = sorted((data / "coco" / "images").iterdir())
    for number in range(2000):
        save_distinct(folder / "backlog" / f"{number}.jpg", sources[number % len(sources)].read_bytes(), number)
    before = passes(library)
    until(lambda: passes(library) > before)
    print(f"search, indexing: {timed_searches(library)} (target 0.4 s)")
    (late := folder / "late.jpg").write_bytes(sources[0].read_bytes())
    os.utime(late, (1e9, 1e9))
    seconds = until(lambda: indexed(library, late))
    print(f"fresh, behind a backlog of {library.pending():,}: searchable after {seconds:.2f} s (target 3 s)")
    library.forget(folder / "backlog")
    library.forget(late)


def idle(data, library, folder, daemon):
    library.search(QUERIES[0])
    waited = cool_down(library, daemon)
    started, before = time.monotonic(), sum(daemon.cpu_times()[:2])
    time.sleep(20)
    share = (sum(daemon.cpu_times()[:2]) - before) / (time.monotonic() - started)
    print(f"idle: the indexing process ended after {waited:.0f} s (target 60 s)")
    print(
        f"idle: {share:.2%} of a core (target 0.5%), {daemon.memory_info().rss / 1e6:.0f} MB resident (target 600 MB)"
    )


def rename(library, folder):
    jpeg = small_jpeg()
    for number in range(1000):
        save_distinct(folder / "old" / f"{number}.jpg", jpeg, number)
    library.index()
    with running(library):
        before = passes(library)
        (folder / "old").rename(folder / "new")
        seconds = until(lambda: library.rank(f"folder:{folder}/new").total == 1000)
        settle(library)
    print(f"rename: 1,000 photos followed in {seconds:.2f} s, with {passes(library) - before} model passes (target 0)")


def overflow(library, folder, count=20_000):
    jpeg, before = small_jpeg(), passes(library)
    with running(library) as daemon:
        daemon.send_signal(signal.SIGSTOP)
        for number in range(count):
            save_distinct(folder / f"{number}.jpg", jpeg, number)
        daemon.send_signal(signal.SIGCONT)
        seconds = until(lambda: time.sleep(0.5) or passes(library) - before >= count)
        settle(library)
    has_overflowed = "were lost" in (library.home / "daemon.log").read_text()
    print(
        f"overflow: of {count:,} files, {library.status().photos - 1:,} indexed with {passes(library) - before:,} model"
        f" passes in {seconds:.0f} s; the event queue {'overflowed' if has_overflowed else 'DID NOT overflow'}"
    )


def memory(library, folder, rounds=10, count=250):
    """Each round creates, renames, touches and deletes `count` photos, and searches after each step."""
    jpeg, sizes = small_jpeg(), []

    def expect(query, total):
        until(lambda: library.rank(f"red {query}", weak=True).total == total)

    with running(library) as daemon:
        for round in range(rounds):
            paths = [folder / str(round) / f"made{number}.jpg" for number in range(count)]
            for number, path in enumerate(paths):
                save_distinct(path, jpeg, round * count + number)
            expect("name:made", count)
            paths = [path.rename(path.with_name(path.name.replace("made", "moved"))) for path in paths]
            expect("name:moved", count)
            for path in paths:
                os.utime(path, (1e9, 1e9))
            expect("date:2001", count)
            shutil.rmtree(folder / str(round))
            expect("name:moved", 0)
            sizes.append(f"{daemon.memory_info().rss / 1e6:.0f}")
    print(f"memory: MB resident after each {4 * count:,} changes: {', '.join(sizes)} (target: flat)")


def main():
    small, large = (
        {"rename": rename, "overflow": overflow, "memory": memory},
        {"fresh": fresh, "search": search, "idle": idle},
    )
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=[*large, *small])
    parser.add_argument("--photos", type=int, default=100_000)
    options = parser.parse_args()
    if unknown := set(options.parts) - {*large, *small}:
        parser.error(f"there is no part {unknown.pop()}")
    if wanted := [measure for name, measure in large.items() if name in options.parts]:
        with large_library(options.data.resolve(), options.photos) as setting:
            for measure in wanted:
                measure(options.data.resolve(), *setting)
    for name in [name for name in small if name in options.parts]:
        with tiny_library() as setting:
            small[name](*setting)


if __name__ == "__main__":
    main()
