"""How fast the terminal UI answers: the real program, with half-blocks, in a pseudo-terminal of 200 x 55.

Usage: python benchmarks/tui.py HOME   (a library, such as benchmarks/synthetic.py builds)

Each time ends when the last byte of the frame has been read, so it leaves out the terminal's own drawing.
"""

import json
import statistics
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests" / "tui"))
from pseudo_terminal import Program

SIZE = 200, 55
KEY_SECONDS = 0.12  # a hundred words a minute
QUERIES = (
    "dog on a beach", "birthday cake", "red bus", "snowy mountain", "a child with a kite", "pizza", "sleeping cat",
    "train at a station", "giraffe", "people playing tennis", "city street", "sunset over water", "bowl of fruit",
    "surfer", "an old clock tower", "horses", "messy desk", "boat", "man on a bicycle", "yellow flowers",
)  # fmt: skip
DOWN, PAGE_DOWN, CLEAR = "\x1b[B", "\x1b[6~", "\x15"


def measure(home: Path, launches: int = 5) -> dict[str, float]:
    """In milliseconds. Start-up times are the median of the launches; the others are 95th percentiles."""
    starts = [_launch(home) for _ in range(launches)]
    paint, photos, early_keys = (statistics.median(each) for each in zip(*starts, strict=True))
    with _program(home) as program:
        program.expect("▀")
        _search(program, "wait for the model")
        searches = [_search(program, query) for query in QUERIES]
        program.send(CLEAR + "\r")
        for _ in range(6):  # move to the last row in view, so that each further step scrolls
            _step(program, DOWN)
        rows, pages = [_step(program, DOWN) for _ in range(60)], [_step(program, PAGE_DOWN) for _ in range(20)]
    seconds = {
        "first_paint_ms": paint,
        "first_photos_ms": photos,
        "results_p95_ms": _p95([result for result, _ in searches]),
        "scroll_step_p95_ms": _p95(rows),
        "page_step_p95_ms": _p95(pages),
        "key_echo_p95_ms": _p95([echo for _, echoes in searches for echo in echoes]),
        "slowest_key_while_starting_ms": early_keys,
    }
    return {name: round(1000 * value, 1) for name, value in seconds.items()}


def _program(home: Path) -> Program:
    return Program("tui", size=SIZE, PHOTOSEARCH_HOME=str(home))


def _launch(home: Path) -> tuple[float, float, float]:
    with _program(home) as program:
        paint = program.expect("a photo, such as")
        program.expect("▀")
        _drain(program, 0.02)
        return paint - program.started, program.drew_at - program.started, max(_type(program, QUERIES[0])[1])


def _type(program: Program, text: str) -> tuple[float, list[float]]:
    """Returns the time when the last key was sent, and how long each key took to appear."""
    sent, echoes = 0.0, []
    for length, key in enumerate(text, 1):
        while time.perf_counter() < sent + KEY_SECONDS:
            program.read(sent + KEY_SECONDS - time.perf_counter())
        sent = program.send(key)
        echoes.append(program.expect(f"m{text[:length]}\x1b") - sent)
    return sent, echoes


def _search(program: Program, query: str) -> tuple[float, list[float]]:
    program.send(CLEAR)
    _drain(program, 1.0)
    sent, echoes = _type(program, query)
    understood = program.expect(f"m {query} \x1b")
    _drain(program, 0.3)
    return max(understood, program.drew_at) - sent, echoes


def _step(program: Program, key: str) -> float:
    sent = program.send(key)
    program.expect("▀")
    _drain(program, KEY_SECONDS)
    return program.drew_at - sent


def _drain(program: Program, quiet: float) -> None:
    while program.read(quiet):
        pass


def _p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1])), indent=2))
