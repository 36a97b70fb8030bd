"""What small jobs cost in a large library: tagging, forgetting, exporting, backing up and listing all. Linux only.

Usage: python benchmarks/upkeep.py DATA_FOLDER [COUNT]
The library is synthetic. A third of its photos have a tag of the user's, and a tenth have 60 words of text.
"""

import random
import resource
import shutil
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import inputs
import psutil
import synthetic
from measuring import PROGRAM, run

from photosearch import Library
from photosearch.catalog import snapshot, tags, texts, user_copy, versions


def fill(library: Library, count: int, data: Path) -> None:
    db, chance = library._db, random.Random(0)
    words = (data / "coco" / "captions.en.json").read_text().split()
    with db.writing():
        for number in range(50):
            ids = range(1 + number * 3, count + 1, 150)
            tags.say(db, tags.find_or_add(db, f"mine {number}"), ids, present=True)
            versions.remember_places(db, ids)
        for id in range(10, count + 1, 10):
            texts.store(db, id, 1, [" ".join(chance.choices(words, k=60))], [])
    snapshot.save_if_stale(db)


def tagging(library: Library) -> None:
    """In turns, with the copy and with its upkeep switched off."""
    photos, times = library.search("", 60), {True: [], False: []}
    for number, photo in enumerate(photos):
        keeps = number % 2 == 0
        with patch.object(user_copy, "update", user_copy.update if keeps else lambda db: None):
            started = time.perf_counter()
            library.tags.add("mine 7", [photo])
            times[keeps].append(time.perf_counter() - started)
        user_copy.update(library._db)
    kept, plain = (statistics.median(times[keeps]) * 1000 for keeps in (True, False))
    print(f"| `tags add`, from Python | {kept:.1f} ms, of which the copy takes {kept - plain:.1f} ms |")


def command(home: Path, label: str, *arguments) -> None:
    def used() -> tuple[float, int]:
        """Linux adds the bytes that a child has written to its parent's count."""
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), psutil.Process().io_counters().write_chars

    before, cost, after = used(), run([*PROGRAM, *arguments], home), used()
    cpu, written = after[0] - before[0], (after[1] - before[1]) / 1e6
    print(
        f"| {label} | {cost.seconds:.2f} s, {cpu:.2f} s of CPU, {cost.megabytes:,.0f} MB, {written:,.1f} MB written |"
    )


def main(data: Path, count: int) -> None:
    source = inputs.made(f"library-{count}", partial(synthetic.build_library, count=count, data=data))
    with tempfile.TemporaryDirectory(dir=synthetic.WORK) as scratch:
        home, folder = shutil.copytree(source, Path(scratch, "home")), Path(scratch, "photos")
        real = shutil.copytree(data / "individuals" / "cat", folder)
        real.chmod(0o755)
        timed = partial(command, home)
        with Library.open(home) as library:
            fill(library, count, data)
            library.index(real, ocr=False)
            print(f"| work, at {count:,} photos | cost |\n| --- | --- |")
            tagging(library)
            library.tags.add("exported", [real / "00.jpg"])
            with_text = [photo.path for photo in library.search("type:screenshot", 2)]
        timed("`tags add`", "tags", "add", "mine 7", real / "01.jpg")
        timed("`tags export-xmp` of one tag", "tags", "export-xmp", "tag:exported")
        timed("`tags export-xmp` of all, a third of them tagged", "tags", "export-xmp")
        for path in (real / "02.jpg", real / "03.jpg"):
            timed("`forget` one photo", "forget", path)
        for path in with_text:
            timed("`forget` one picture with text", "forget", path)
        timed("`search`, 20 results", "search", "dog", "--weak", "--json")
        timed("`search --all --json`", "search", "dog", "--weak", "--all", "--json")
        timed("`backup`", "backup", backup := Path(scratch, "backup"))
        print(f"| its size | {backup.stat().st_size / 1e6:.1f} MB |")
        (home / "library.db").unlink()
        timed("`restore`", "restore")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 150_000)
