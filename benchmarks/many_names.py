"""What names cost a search: 150,000 synthetic photos in 5,000 folders, with 500 people.

Usage: python benchmarks/many_names.py DATA_FOLDER [--before CHECKOUT]
CHECKOUT is a copy of an earlier commit, which then takes turns with this one, on a library of its own making.
Names recur, as they do in real use, but no subject is asked for twice, since its vector would be remembered.
"""

import os
import random
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing
from itertools import product
from pathlib import Path

from inputs import new_queries
from measuring import data_and_earlier_checkout
from synthetic import ROOT, WORK

from photosearch.user_text import fold

PHOTOS, FOLDERS = 150_000, 5000
FIRST = """Emma Sarah Oliver Noah Hannah Daniel Lucy Charlie Sophie Jacob Olivia Ethan Chloe Liam Isabella Henry Amelia
George Zoë José Rose Max Summer Daisy Tom"""
LAST = """Smith Jones Taylor Müller Wilson Davies Evans Walker Wright Álvarez Hughes Clarke Harris Lewis
Patel Kim Rossi Ng Novak Berg"""
EVENTS = "birthday wedding party graduation concert picnic barbecue visit match recital christening farewell"
TRIPS = "Dolomites Cornwall Algarve Bretagne Tuscany Lofoten Madeira Zürich Kraków Andalucía Beach Garden Zoo Misc Work"
SUBJECTS = """dog cat pizza cake horse train bus boat kite umbrella bicycle laptop sandwich giraffe elephant
clock sheep bench airplane surfboard"""
SCENES = ["in the snow", "at night", "on a table", "near a river", "in the rain"]
WARM = """
import sys, time
from photosearch import Library
with Library.open() as library:
    library.search("a lighthouse"), library.search("a tractor at the seaside")
    for query in sys.stdin:
        started = time.perf_counter()
        library.search(query)
        print(time.perf_counter() - started, flush=True)
"""


def queries() -> dict[str, list[str]]:
    draw, first = random.Random(0), FIRST.split()
    subjects = list(new_queries(SUBJECTS.split()))
    draw.shuffle(subjects)
    kinds = {
        "words, and no name": [f"{{}} {scene}" for scene in SCENES],
        "a person and a subject": [f"{name} with a {{}}" for name in first[:20]],
        "an event and a subject": [f"{{}} at {name}'s {event}" for name, event in product(first, EVENTS.split())],
        "a person with an everyday name": [f"{name} with a {{}}" for name in first[20:]],
        "a folder with an everyday name": [f"{{}} at the {name}" for name in TRIPS.split()[10:13]],
    }
    return {kind: [draw.choice(forms).format(subjects.pop()) for _ in range(45)] for kind, forms in kinds.items()}


def add_names(home: Path) -> None:
    draw, first = random.Random(0), FIRST.split()
    with closing(sqlite3.connect(home / "library.db")) as db, db:
        for number in range(FOLDERS):
            year, month = 2007 + number * 20 // FOLDERS, draw.randint(1, 12)
            name = f"{draw.choice(first)}'s {draw.choice(EVENTS.split())}" if number % 2 else draw.choice(TRIPS.split())
            path = ROOT / str(year) / f"{year}-{month:02} {name} {number}"
            added = db.execute("insert into directories (path, state) values (?, 'offline')", [os.fsencode(path)])
            ids = [added.lastrowid, number * PHOTOS // FOLDERS, (number + 1) * PHOTOS // FOLDERS]
            db.execute("update files set directory_id = ? where id > ? and id <= ?", ids)
        db.execute(
            "delete from directories where id not in (select directory_id from files) and path != ?", [bytes(ROOT)]
        )
        if db.execute("select 1 from sqlite_master where name = 'people'").fetchone():
            names = [" ".join(name) for name in product(first, LAST.split())]
            db.executemany("insert into people (name, folded) values (?, ?)", [(name, fold(name)) for name in names])
            links = ((photo, draw.randint(1, len(names))) for photo in range(1, PHOTOS + 1) if photo % 3)
            db.executemany("insert into file_people (photo_id, person_id) values (?, ?)", links)


def prepared(checkout: Path, label: str, data: Path) -> dict[str, str]:
    """The environment in which Python runs that checkout on its library."""
    work = WORK / f"many-names-{label}"
    environment = os.environ | {
        "PYTHONPATH": str(checkout), "PHOTOSEARCH_BENCHMARKS": str(work), "PHOTOSEARCH_HOME": str(work / "home"),
        "PHOTOSEARCH_CACHE": str(work / "cache"),
    }  # fmt: skip
    if not (work / "home").exists():
        work.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, checkout / "benchmarks" / "synthetic.py", data, work / "home", str(PHOTOS)]
        subprocess.run(command, env=environment, check=True)
        add_names(work / "home")
    return environment


def main(data: Path, before: Path | None) -> None:
    sides = {"now": prepared(Path(__file__).parent.parent, "now", data)}
    if before:
        if not (link := before / "photosearch" / "migrations").exists():  # where an install would put them
            link.symlink_to(before / "migrations")
        sides["before"] = prepared(before, "before", data)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    warm = {side: subprocess.Popen([sys.executable, "-P", "-c", WARM], env=env, **pipes) for side, env in sides.items()}
    print("| query | " + " | ".join(f"{how}, {side}" for how in ("warm", "cold") for side in sides) + " |")
    print("| --- |" + " ---: |" * 2 * len(sides))
    for kind, texts in queries().items():
        times: dict[tuple[str, str], list[float]] = {key: [] for key in product(("warm", "cold"), sides)}
        for text, side in product(texts[:30], sides):
            time.sleep(0.03)  # the other process's threads spin for a moment
            print(text, file=warm[side].stdin)
            times["warm", side].append(float(warm[side].stdout.readline()))
        for text, side in product(texts[30:], sides):
            started = time.perf_counter()
            command = [sys.executable, "-P", "-m", "photosearch", "search", text]
            subprocess.run(command, env=sides[side], check=True, capture_output=True)
            times["cold", side].append(time.perf_counter() - started)
        print(f"| {kind} | " + " | ".join(f"{statistics.median(each) * 1000:.0f} ms" for each in times.values()) + " |")
    for process in warm.values():
        process.communicate()


if __name__ == "__main__":
    main(*data_and_earlier_checkout(__doc__))
