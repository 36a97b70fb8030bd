"""Inputs whose cost could grow faster than the job: huge pictures, many exclusions, and names that are alike.

Usage: python benchmarks/growth.py DATA_FOLDER
Linux only. Memory is the sum over all processes.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import psutil
import synthetic
from measuring import PROGRAM, resident, run
from PIL import Image

from photosearch import Library


def watched(home: Path, *arguments) -> str:
    """Looks often, since a decoder's peak is short."""
    started, peak = time.perf_counter(), 0.0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([*PROGRAM, *map(str, arguments)], env=os.environ | {"PHOTOSEARCH_HOME": str(home)}, **quiet)
    while process.poll() is None:
        peak = max(peak, resident(process))
        time.sleep(0.02)
    return f"{time.perf_counter() - started:.2f} s, {peak:,.0f} MB, exit status {process.returncode}"


def huge_pngs(folder: Path) -> None:
    for number in range(4):
        Image.new("RGB", (20_000, 20_000), (60 * number, 90, 200)).save(folder / f"{number}.png", compress_level=1)


def named_alike(scratch: Path, model: Path, count: int) -> None:
    """Each photo is `2019.05.21 00001.jpg` in one folder, and `a.jpg` in a folder of its own."""
    home, random = scratch / "home", np.random.default_rng(0)
    (scratch / "p" / "dated").mkdir(parents=True)
    for number in range(count):
        (scratch / "p" / str(number)).mkdir()
        for path in (f"dated/2019.05.21 {number:05}.jpg", f"{number}/a.jpg"):
            Image.fromarray(random.integers(256, size=(16, 16, 3), dtype="uint8")).save(scratch / "p" / path)
    with Library.open(home) as library:
        library.index(scratch / "p", model=model, ocr=False)
        library.tags.add("mine", library.search("folder:dated", None))
    export = run([*PROGRAM, "tags", "export-xmp", "--dry-run"], home)
    copy = run([*PROGRAM, "search", "name:a.jpg", "--all", "--copy-to", scratch / "out"], home)
    print(f"| `export-xmp --dry-run`, {count:,} names like `2019.05.21 00001.jpg` | {export.seconds:.2f} s |")
    print(f"| `--copy-to`, {count:,} results of one name | {copy.seconds:.2f} s |", flush=True)


def main(data: Path) -> None:
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
    from tiny_model import build_tiny_model

    model, pngs = inputs.made("tiny-model", build_tiny_model), inputs.made("huge-pngs", huge_pngs)
    large = inputs.made("library-1000000", partial(synthetic.build_library, count=1_000_000, data=data))
    print("| work | cost |\n| --- | --- |")
    for count in (800, 2400, 7200):
        with tempfile.TemporaryDirectory(dir=synthetic.WORK) as scratch:
            named_alike(Path(scratch), model, count)
    for jobs in (1, 4):
        with tempfile.TemporaryDirectory(dir=synthetic.WORK) as home:
            cost = watched(Path(home), "index", pngs, "--model", model, "--no-ocr", "--jobs", jobs)
        print(f"| index four PNGs of 400 MP, `--jobs {jobs}` | {cost} |", flush=True)
    for count in (0, 31, 799):
        words = [f"-{a}{b}{c}" for a in "bcdfghjklm" for b in "aeiouyrwln" for c in "ptkbdgsx"][:count]
        print(f"| search 1,000,000 photos with {count} exclusions | {watched(large, 'search', 'dog', *words)} |")
    for form in ([], ["--all", "--weak"]):
        cost = watched(large, "search", "dog", "--json", *form)
        print(f"| `search {' '.join(['--json', *form])}`, 1,000,000 photos | {cost} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
