"""One table: each feature through each interface, at each size, beside rclip and the textbook loop. Linux only.

Usage: python benchmarks/speed.py DATA_FOLDER [--rclip DIR] [--only index,first,files,search,tui] [--sizes 200]
Inputs and large libraries are made once, in $PHOTOSEARCH_BENCHMARKS or a temporary folder (about 12 GB).
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import psutil
import synthetic
from measuring import ENVIRONMENT, PROGRAM, Cost, percentile_95, resident, run, side_by_side
from peer import Rclip

from photosearch import Library
from photosearch.settings import DEFAULT_MODEL

HERE = Path(__file__).parent
SUBJECTS = [
    "dog on a beach", "pizza", "a child on a swing", "red bus", "kitchen", "Hund im Schnee", "tennis player",
    "two men talking", "cat on a sofa", "birthday cake", "train station", "a horse", "snowboard", "old clock",
    "surfer on a wave", "bathroom", "elephants", "a bowl of fruit", "street at night", "laptop on a desk",
]  # fmt: skip
OTHERS = """people cars trees snow water text food dogs chairs clouds grass boats birds signs bags hats flowers windows
fences cups bikes lamps books stairs rocks sand plates towels mirrors balls"""
QUERIES = {
    "words": "{}",
    "words, date and place": "{} in Lisbon since 2015",
    "words and filters": "{} camera:iphone -type:screenshot folder:2019",
    "words and a tag": "{} -tag:dog",
    "words and a name": "{} name:IMG_20",
    "exclusion": "{} without {other}",
    "example and words": "like:{example} {}",
    "filters alone": "date:2019 rating:4..",
}
WALK = """import os, sys
todo = [sys.argv[1]]
while todo:
    for entry in os.scandir(todo.pop()):
        todo.append(entry.path) if entry.is_dir() else entry.stat()"""


def row(work: str, interface: str, count: int, cost: Cost, note: str = "") -> None:
    took = f"{cost.seconds:.2f} s" if cost.seconds >= 0.1 else f"{cost.seconds * 1000:.0f} ms"
    memory = f"{cost.megabytes:,.0f} MB" if cost.megabytes else ""
    print(f"| {work} | {interface} | {count:,} | {took} | {memory} | {note} |", flush=True)


def beside(name: str, theirs: Cost, ours: Cost) -> str:
    return f"**{theirs.seconds / ours.seconds:.2f}x** {name} ({theirs.seconds:.2f} s, {theirs.megabytes:,.0f} MB)"


def index_anew(folder: Path, *options) -> tuple[Cost, float]:
    """The cost, and the library's kilobytes a photo."""
    with tempfile.TemporaryDirectory(dir=synthetic.WORK) as home:
        cost = run([*PROGRAM, "index", folder, *options], Path(home))
        with Library.open(home) as library:
            status = library.status()
        assert not status.problems and not status.pending, status
        return cost, sum(path.stat().st_size for path in Path(home).rglob("*")) / 1000 / status.photos


def textbook_rate(folder: Path) -> float:
    with tempfile.NamedTemporaryFile("r") as result:
        run([sys.executable, HERE / "textbook.py", folder, 80, result.name])
        return float(result.read())


def indexing(data: Path, rclip: Rclip | None) -> None:
    count, small = inputs.COUNT, inputs.patch32_model(DEFAULT_MODEL)
    models = {"default model": DEFAULT_MODEL, "B/32-256, random weights": small}
    for model in models.values():  # whatever is done once on a computer
        index_anew(data / "camera" / "heic", "--model", model, "--no-ocr")
    for name, folder in (("camera JPEGs", inputs.jpegs(data)), ("iPhone HEICs", inputs.heics(data))):
        runs = [lambda m=model, f=folder: index_anew(f, "--model", m, "--no-ocr")[0] for model in models.values()]
        has_peer = rclip and "JPEG" in name  # it reads no HEIC on Linux
        for path in folder.iterdir():
            path.read_bytes()
        costs = side_by_side(*runs, *([partial(rclip.index, folder)] if has_peer else []), times=3, warm_up=False)
        loop = textbook_rate(folder)
        for (label, model), cost in zip(models.items(), costs, strict=False):
            notes = [f"{count / cost.seconds:.1f} photos/s", *([beside("rclip", costs[-1], cost)] if has_peer else [])]
            if model == DEFAULT_MODEL:
                notes.append(f"**{count / cost.seconds / loop:.1f}x** the textbook loop ({loop:.1f}/s)")
            row(f"index {name}, {label}", "CLI", count, cost, "; ".join(notes))
    plain, _ = index_anew(inputs.mixed(data), "--no-ocr")
    full, size = index_anew(inputs.mixed(data))
    row("index a mixed library, `--no-ocr`", "CLI", count, plain)
    note = f"{full.seconds / plain.seconds:.2f}x the time without OCR; {size:.1f} KB a photo"
    row("index a mixed library, default settings", "CLI", count, full, note)


def first_run(data: Path) -> None:
    """With the model downloaded and an empty cache, beside the whole process of the textbook loop."""
    sources = sorted((data / "coco" / "images").iterdir())
    folder = inputs.made("twenty", partial(inputs.distinct_copies, sources, 20))

    def ours() -> Cost:
        with tempfile.TemporaryDirectory(dir=synthetic.WORK) as scratch:
            cost = run(["env", f"PHOTOSEARCH_CACHE={scratch}/cache", *PROGRAM, "index", folder], Path(scratch, "home"))
            with Library.open(Path(scratch, "home")) as library:
                assert library.status().photos == 20 and not any(stage.due for stage in library.status().stages)
            return cost

    cost, loop = side_by_side(ours, partial(run, [sys.executable, HERE / "textbook.py", folder, 20]), times=3)
    note = f"{cost.seconds / loop.seconds:.1f} times as long as the textbook loop ({loop.seconds:.1f} s)"
    row("the first run, default settings", "CLI", 20, cost, note)


def many_files(sizes: list[int]) -> None:
    """With a tiny model, so that what is left is the cost of each file."""
    sys.path.insert(0, str(HERE.parent / "tests"))
    from tiny_model import build_tiny_model

    model = inputs.made("tiny-model", build_tiny_model)
    index_anew(inputs.small_files(200), "--model", model, "--no-ocr")
    for count in sizes:
        folder = inputs.small_files(count)
        with tempfile.TemporaryDirectory(dir=synthetic.WORK) as home:
            index = partial(run, [*PROGRAM, "index", folder, "--model", model, "--no-ocr"], Path(home))
            row("index tiny files, tiny model", "CLI", count, index())
            rescan, walk = side_by_side(index, partial(run, [sys.executable, "-c", WALK, folder]))
            row("rescan, nothing new", "CLI", count, rescan, f"a bare walk with `stat` takes {walk.seconds:.2f} s")


@contextmanager
def daemon(home: Path):
    run([*PROGRAM, "daemon", "start"], home)
    try:
        with Library.open(home) as library:
            process = psutil.Process(library.status().daemon["pid"])
        while process.cpu_percent(1) > 2 or any(child.cpu_percent(1) > 2 for child in process.children()):
            pass
        yield process
    finally:
        run([*PROGRAM, "daemon", "stop"], home)


def exact_share(library: Library, data: Path, count: int) -> float:
    """How much of the top 20 of an fp32 scan of the unrounded vectors is in ours."""
    wanted = np.stack([phrase.vector for phrase in library._spaces.active().calibration.phrases(SUBJECTS)])
    chunks = synthetic.all_vectors(synthetic.real_vectors(data)[0], count)
    exact = np.argpartition(np.concatenate([-vectors @ wanted.T for _, vectors, _ in chunks]), 20, axis=0)[:20] + 1
    ours = [library.rank(subject, 20, weak=True).ids for subject in SUBJECTS]
    return np.mean([len({*ids} & {*top.tolist()}) / 20 for ids, top in zip(ours, exact.T, strict=True)])


def searching(data: Path, home: Path, count: int, rclip: Rclip | None) -> None:
    def command(*arguments):
        return partial(run, [*PROGRAM, *arguments], home)

    def with_peer(interface: str, megabytes=None) -> None:
        ours, *theirs = side_by_side(
            lambda: command("search", next(subjects))(), *([partial(rclip.search, SUBJECTS[0])] if rclip else [])
        )
        note = beside("rclip", theirs[0], ours) if rclip else ""
        row(
            "search: words",
            interface,
            count,
            ours,
            note + (f"; the daemon holds {megabytes():,.0f} MB" if megabytes else ""),
        )

    subjects = inputs.new_queries(SUBJECTS)
    if rclip:
        rclip.fill(count)
    with_peer("CLI")
    with daemon(home) as process:
        with_peer("CLI, daemon", lambda: resident(process))
    with Library.open(home) as library:
        example = f'"{library.search("", 1)[0].path}"'
        library.search("warm up")
        for name, form in QUERIES.items():
            queries = [form.format(next(subjects), other=other, example=example) for other in OTHERS.split()]
            note = f"{exact_share(library, data, count):.1%} of the exact top 20" if name == "words" else ""
            row(
                f"search: {name}",
                "Python, warm, p95",
                count,
                percentile_95(partial(library.search, q) for q in queries),
                note,
            )
    for arguments in (["status"], ["tags"], ["search", "date:2019"]):
        row(f"`{' '.join(arguments)}`", "CLI", count, *side_by_side(command(*arguments), times=1))
    row("`tags define`", "CLI", count, command("tags", "define", f"zebra crossing {time.time():.0f}")())
    with Library.open(home) as library:
        for name in library.tags.names():
            if name.startswith("zebra crossing "):
                library.tags.drop(name)
    row("`duplicates`", "CLI", count, command("duplicates")())


def browsing(home: Path, count: int) -> None:
    import tui

    for name, milliseconds in tui.measure(home).items():
        row(name.removesuffix("_ms").replace("_", " "), "TUI", count, Cost(milliseconds / 1000))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--rclip", type=lambda path: Rclip(Path(path).resolve()), metavar="DIR")
    parser.add_argument("--only", type=lambda names: names.split(","), default="index,first,files,search,tui")
    parser.add_argument("--sizes", type=lambda sizes: [*map(int, sizes.split(","))], default="200,100000,1000000")
    options = parser.parse_args()
    if os.environ.keys() != ENVIRONMENT.keys():
        sys.exit(subprocess.call([sys.executable, *sys.argv], env=ENVIRONMENT))
    synthetic.WORK.mkdir(exist_ok=True)
    print("| work | interface | photos | time | peak memory | |\n| --- | --- | ---: | ---: | ---: | --- |")
    if "index" in options.only:
        indexing(options.data, options.rclip)
    if "first" in options.only:
        first_run(options.data)
    if "files" in options.only:
        many_files([10_000, 100_000])
    for count in options.sizes if {"search", "tui"} & {*options.only} else ():
        home = inputs.made(f"library-{count}", partial(synthetic.build_library, count=count, data=options.data))
        if "search" in options.only:
            searching(options.data, home, count, options.rclip)
        if "tui" in options.only:
            browsing(home, count)


if __name__ == "__main__":
    main()
