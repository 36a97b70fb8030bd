"""Starts and stops the daemon from outside."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from photosearch import __version__, client
from photosearch.errors import PhotosearchError

START_SECONDS = 60
_WARM_SECONDS = 10
_STOP_SECONDS = 8
_PLACES = ("PHOTOSEARCH_HOME", "PHOTOSEARCH_CACHE", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")


def lock_of(home: Path) -> Any:
    """The lock that a running daemon holds. The system frees it when the daemon dies, so it is never stale."""
    from filelock import FileLock

    return FileLock(home / "daemon.lock")


def is_running(home: Path) -> bool:
    """Whether a daemon holds the lock, even if it does not answer."""
    try:
        if home.is_dir():
            lock_of(home).acquire(timeout=0.1).lock.release()
    except OSError as error:  # on a read-only disk none can run
        return isinstance(error, TimeoutError)
    return False


def command(home: Path, python: str = sys.executable) -> list[str]:
    return [python, "-P", "-m", "photosearch", "daemon", "run", "--home", str(home)]


def environment() -> dict[str, str]:
    """The variables that say where the library and the models are, which a daemon must share with its user."""
    return {name: os.path.abspath(os.path.expanduser(os.environ[name])) for name in _PLACES if os.environ.get(name)}


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            return False
        time.sleep(0.05)
    return True


def start(home: Path) -> str:
    """Makes sure that a daemon of this version runs, replacing one that hangs or is older. Says what it did."""
    wait_for(lambda: (home / client.CARD).exists() or not is_running(home), _WARM_SECONDS)  # one may be starting
    now = client.status(home)
    if now and now.get("version") == __version__:
        return f"The daemon is already running, pid {now['pid']}."
    replaced = (home / client.CARD).exists() and stop(home)
    stopped = f"Stopped a daemon that {'was of another version' if now else 'did not answer'}. " * replaced
    return f"{stopped}The daemon is running, pid {_launch(home)['pid']}."


def status(home: Path) -> dict[str, Any] | None:
    """None if no daemon runs. It is an error if one runs but does not answer."""
    return client.status(home) or (_tell(home, "status") if is_running(home) else None)


def pause(home: Path) -> None:
    """Returns once the indexing process has stopped working."""
    wait_for(lambda: _tell(home, "pause")["doing"] == "paused", _STOP_SECONDS)


def resume(home: Path) -> None:
    _tell(home, "resume")


def _tell(home: Path, command: str) -> dict[str, Any]:
    if now := client.tell(home, command):
        return now
    if is_running(home):
        raise PhotosearchError("The daemon runs but does not answer. `photosearch daemon start` replaces it.")
    raise PhotosearchError("No daemon is running. `photosearch daemon start` starts one.")


def _launch(home: Path) -> dict[str, Any]:
    """Returns the new daemon's status once it answers and, unless that takes long, has loaded the model."""
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command(home),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            cwd=home.anchor,  # the current folder may be on a drive that will be ejected
            env=os.environ | environment(),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        wait_for(lambda: process.poll() is not None or client.status(home), START_SECONDS)
        wait_for(lambda: (client.status(home) or {}).get("ready", True), _WARM_SECONDS)
        if now := client.status(home):
            return now
        process.kill()
        errors.seek(0)
        reason = errors.read().decode(errors="replace").strip().rpartition("\n")[2].removeprefix("Error: ")
    raise PhotosearchError(f"The daemon did not start. {reason or f'See {home / client.LOG}.'}")


def stop(home: Path) -> bool:
    """Returns whether one was running. One that does not answer is killed, which loses nothing."""
    import psutil

    if not is_running(home):
        return False
    wait_for(lambda: (home / client.CARD).exists() or not is_running(home), _STOP_SECONDS)  # it may be starting
    process = _process(home)

    def is_gone() -> bool:
        with suppress(psutil.Error):
            return process.status() == psutil.STATUS_ZOMBIE if process else not is_running(home)
        return True

    if not (client.tell(home, "stop") and wait_for(is_gone, _STOP_SECONDS)):
        with suppress(psutil.Error):
            if process:
                process.kill()
        if not wait_for(is_gone, _STOP_SECONDS):
            raise PhotosearchError(f"The daemon does not stop. End the process that holds {lock_of(home).lock_file}.")
    return True


def _process(home: Path) -> Any:
    """The daemon's process. The pid in daemon.json is checked, since it may come from inside a container."""
    import psutil

    with suppress(OSError, ValueError, LookupError, TypeError, psutil.Error):
        process = psutil.Process(client.read_card(home)["pid"])
        lock = os.path.realpath(lock_of(home).lock_file)
        return process if any(file.path == lock for file in process.open_files()) else None
    return None
