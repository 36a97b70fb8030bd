"""Times whole processes and calls, with their peak memory."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

PROGRAM = [str(Path(sys.executable).with_name("photosearch"))]
# Users have cached bytecode and no override of numpy's kernels, and so does the peer.
ENVIRONMENT = {
    key: value for key, value in os.environ.items() if not key.startswith(("OPENBLAS_", "PYTHONDONTWRITEBYTECODE"))
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float | None = None


def resident(process: psutil.Process) -> float:
    """Megabytes of a process and all its children. Pages that they share count for each."""
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += each.memory_info().rss
    return total / 1e6


def run(command: list, home: Path | None = None, cwd: Path | None = None) -> Cost:
    environment = ENVIRONMENT | ({"PHOTOSEARCH_HOME": str(home)} if home else {})
    with tempfile.TemporaryFile() as errors, tempfile.NamedTemporaryFile("r") as own_peak:
        # GNU time is a small parent, so the kernel's figure is the command's own and not this process's.
        timed = ["time", "-f", "%M", "-o", own_peak.name, *map(str, command)]
        started = time.perf_counter()
        process = subprocess.Popen(timed, env=environment, cwd=cwd, stdout=subprocess.DEVNULL, stderr=errors)
        peak, over = 0.0, threading.Event()

        def watch():
            nonlocal peak
            while not over.wait(1):
                with suppress(psutil.Error):
                    peak = max(peak, resident(psutil.Process(process.pid)))

        watcher = threading.Thread(target=watch)
        watcher.start()
        process.wait()
        seconds = time.perf_counter() - started
        over.set()
        watcher.join()
        errors.seek(0)
        assert process.returncode == 0, errors.read().decode(errors="replace")
        return Cost(seconds, max(peak, int(own_peak.read()) * 1024 / 1e6))


def median_of(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def side_by_side(*runs, times: int = 5, warm_up: bool = True) -> list[Cost]:
    """The median of each, taking turns, after one round to fill the page cache."""
    rounds = [[each() for each in runs] for _ in range(times + warm_up)][warm_up:]
    return [median_of(list(costs)) for costs in zip(*rounds, strict=True)]


def percentile_95(calls) -> Cost:
    times = []
    for call in calls:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return Cost(sorted(times)[round(0.95 * (len(times) - 1))])


def data_and_earlier_checkout(usage: str) -> tuple[Path, Path | None]:
    """The command line of a benchmark that can take turns with an earlier commit."""
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--before", type=Path)
    arguments = parser.parse_args()
    return arguments.data.resolve(), arguments.before and arguments.before.resolve()
