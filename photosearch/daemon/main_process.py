"""The long-lived process: it follows the library, its settings and the drives, and takes requests."""

import os
import queue
import signal
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import Timeout

from photosearch import __version__, client
from photosearch.daemon import watching
from photosearch.daemon.control import lock_of
from photosearch.daemon.events import Ignored
from photosearch.daemon.hints import Hints
from photosearch.daemon.log import explained, log, open_log
from photosearch.daemon.searches import Searches
from photosearch.daemon.server import Reply, Server, clear_away
from photosearch.daemon.supervisor import Supervisor
from photosearch.daemon.watching import Watcher
from photosearch.errors import PhotosearchError
from photosearch.indexing.scan.photos_library import bundles_among
from photosearch.library import Library
from photosearch.records import Folder
from photosearch.settings import load_settings
from photosearch.volumes import Mount, mount_table

MINUTE = 60.0
_TICK_SECONDS = 1
_FIRST_RETRY_SECONDS = 5
_MOUNT_SECONDS = 15 if os.name == "nt" else 0  # Windows asks each drive for its file system
_SETTINGS_FILES = ("config.toml", "vocabulary.toml")


def run(home: Path) -> None:
    """Returns after SIGTERM, Ctrl-C or `daemon stop`. Threads that hang on a drive may remain."""
    stops: queue.SimpleQueue[object] = queue.SimpleQueue()  # unlike an Event, safe in a signal handler
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: stops.put(None))
    os.umask(0o077)
    library = Library.open(home)
    try:
        held = lock_of(home).acquire(timeout=1)  # others take it for a moment, to see whether a daemon runs
    except Timeout:
        raise PhotosearchError(f"A daemon already runs for {home}. `photosearch daemon stop` ends it.") from None
    with held:
        clear_away(home)
        open_log(home)
        log.info("Started: photosearch %s, pid %d.", __version__, os.getpid())
        try:
            _Daemon(library, stops).run()
        except Exception as error:
            log.error("%s", explained(error))
            raise
        log.info("Stopped.")


class _Daemon:
    def __init__(self, library: Library, stops: queue.SimpleQueue[object]) -> None:
        self._library, self._home, self._stops = library, library.home, stops
        self._identity = client.identity(self._home)
        self._hints, self._ignored = Hints(), Ignored(self._home, library.settings)
        self._watcher = Watcher(self._hints, self._ignored)
        self._supervisor = Supervisor(self._home, self._hints)
        self._searches = Searches(library)
        self._revision = -1
        self._folders: list[Folder] = []
        self._absent: list[Path] = []
        self._is_cache_touched = False
        self._links: list[Path] = []
        self._bundles: list[tuple[str, Path]] = []
        self._closed: set[str] = set()
        self._mounts: tuple[Mount, ...] = ()
        self._planned: object = None
        self._returns: set[tuple[Path, Mount]] = set()
        self._stamps = self._settings_stamps()
        self._polled_at, self._mounts_at = time.monotonic(), -float(_MOUNT_SECONDS)
        self._was_backing_off = False
        self._retry_seconds, self._retry_at = 0.0, float("inf")
        self._problem: str | None = None

    def run(self) -> None:
        with ExitStack() as ending:
            ending.callback(self._supervisor.close)
            self._tick()
            server = Server(self._home, self._respond)
            ending.callback(server.close)
            while not self._is_told_to_stop():
                if self._is_displaced(server):
                    raise PhotosearchError(
                        f"The library or the daemon's files in {self._home} were deleted or replaced, so the daemon "
                        "has stopped. `photosearch daemon start` starts it again."
                    )
                self._tick()
        if self._searches.close(1):
            self._library.close()

    def _is_told_to_stop(self) -> bool:
        with suppress(queue.Empty):
            self._stops.get(timeout=_TICK_SECONDS)
            return True
        return False

    def _is_displaced(self, server: Server) -> bool:
        try:
            return client.identity(self._home) != self._identity or not server.is_reachable()
        except (FileNotFoundError, ValueError):
            return True
        except OSError:  # a temporary error, such as too many open files
            return False

    def _tick(self) -> None:
        problem = None
        for step in (self._follow_settings, self._follow_library, self._follow_drives, self._poll, self._retry):
            try:
                step()
            except Exception as error:  # it is tried again at the next tick
                problem = explained(error)
        if problem and problem != self._problem:
            log.error("%s", problem)
        self._problem = problem

    def _settings_stamps(self) -> list[object]:
        paths = [self._home / name for name in _SETTINGS_FILES]
        return [path.exists() and (path.stat().st_mtime_ns, path.stat().st_size) for path in paths]

    def _follow_settings(self) -> None:
        if (stamps := self._settings_stamps()) == self._stamps:
            return
        old, new = self._library.settings, load_settings(self._home)
        self._library.settings, self._stamps = new, stamps
        log.info("The settings have changed.")
        self._ignored.follow(new)
        self._supervisor.restart()
        self._hints.chore("retry")  # a limit may have been raised
        if (old.ignore, old.default_ignore) != (new.ignore, new.default_ignore):
            self._watcher.catch_up()

    def _follow_library(self) -> None:
        library, supervisor = self._library, self._supervisor
        revision, is_backing_off = library.revision(), supervisor.is_backing_off()
        self._searches.keep_warm(revision)
        if revision != self._revision:
            self._plan_retry(library.has_postponed())
            self._folders, self._absent = library.folders(), library.absent_folders()
            self._hints.roots = roots = library.roots()
            found = [each for root in roots for each in library.directories(root)]
            if any(each.state == "online" and each.path in self._closed for each in found):
                self._watcher.catch_up()  # what could not be opened could not be watched either
            self._closed = {each.path for each in found if each.problem}
            self._links = [Path(each.path) for each in found if each.is_link and each.state != "gone"]
            self._bundles = bundles_among(found)
            if is_backing_off and self._was_backing_off:
                supervisor.try_now()  # another process wrote, so the user may have mended the cause
            if supervisor.doing() == "idle" and (supervisor.problem or library.pending()):
                self._hints.chore("pending")  # `photosearch index` was interrupted, or has fetched a missing model
        self._revision, self._was_backing_off = revision, is_backing_off
        was_touched, self._is_cache_touched = self._is_cache_touched, library.is_cache_touched()
        if self._is_cache_touched and not was_touched:
            self._hints.chore("pending")  # each piece of work ends with a check of the cache

    def _follow_drives(self) -> None:
        if time.monotonic() - self._mounts_at >= _MOUNT_SECONDS:
            self._mounts, self._mounts_at = mount_table(), time.monotonic()
        if (facts := (self._folders, self._absent, self._links, self._bundles, self._mounts)) != self._planned:
            self._watcher.follow(watching.trees(self._hints.roots, self._links, self._mounts, self._bundles))
            returns = watching.possible_returns(self._absent, self._mounts)
            if returns - self._returns:
                self._hints.chore("drives")
            self._planned, self._returns = facts, returns

    def _poll(self) -> None:
        minutes = self._library.settings.poll_minutes
        self._watcher.warn_once(minutes)
        if time.monotonic() - self._polled_at > minutes * MINUTE and not self._supervisor.is_paused:
            self._polled_at = time.monotonic()
            self._watcher.catch_up()

    def _plan_retry(self, has_postponed: bool) -> None:
        """What could not be read is tried again soon, and then ever more rarely, down to once a poll."""
        if not has_postponed and self._supervisor.doing() == "idle":
            self._retry_seconds = 0
        elif has_postponed and self._retry_at == float("inf"):
            longest = self._library.settings.poll_minutes * MINUTE
            self._retry_seconds = min(2 * self._retry_seconds or _FIRST_RETRY_SECONDS, longest)
            self._retry_at = time.monotonic() + self._retry_seconds

    def _retry(self) -> None:
        if time.monotonic() > self._retry_at:
            self._retry_at = float("inf")
            self._hints.chore("retry")

    async def _respond(self, message: Any) -> Reply:
        if message["library"] != self._identity:
            return {"declined": "this daemon serves another library"}, b""
        match message["do"]:
            case "rank" if message["context"] == client.context():
                return await self._searches.rank(message["request"])
            case "pause":
                self._supervisor.pause()
            case "resume":
                self._supervisor.resume()
            case "stop":
                self._stops.put(None)
            case other if other != "status":
                return {"declined": "this daemon is of another version"}, b""
        return {"status": self._status()}, b""

    def _status(self) -> dict[str, Any]:
        is_starting, doing = self._watcher.is_starting(), self._supervisor.doing()
        return {
            "pid": os.getpid(),
            "version": __version__,
            "ready": self._searches.is_ready,
            "paused": self._supervisor.is_paused,
            "doing": "starting to watch" if is_starting and doing == "idle" else doing,
            "problem": self._problem or self._supervisor.problem,
            "polled": [{"path": path, "reason": why} for path, why in sorted(self._watcher.polled().items())],
            "poll_minutes": self._library.settings.poll_minutes,
            "searches": self._searches.count,
            "log": str(self._home / client.LOG),
        }
