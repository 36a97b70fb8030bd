"""`daemon`."""

import os
from pathlib import Path
from typing import Any

import click

from photosearch import __version__, client
from photosearch.cli.output import examples, json_option, link, say, show, show_json, table
from photosearch.cli.progress import open_library
from photosearch.daemon import control
from photosearch.settings import default_home
from photosearch.user_text import printable


@click.group()
@examples("daemon install", "daemon status")
def daemon() -> None:
    """Keep the index fresh and searches fast, in the background.

    Every other command works the same without it.
    """


@daemon.command()
@click.option("--home", type=click.Path(file_okay=False), metavar="DIR", help="The library. Default: PHOTOSEARCH_HOME.")
@examples("daemon run")
def run(home: str | None) -> None:
    """Run in the foreground, until Ctrl-C or SIGTERM."""
    from photosearch.daemon import main_process

    main_process.run(_home(home))
    os._exit(0)  # a thread that hangs on a dead NAS would keep the interpreter from ending


@daemon.command()
@examples("daemon start")
def start() -> None:
    """Start it in the background, and return once it answers."""
    with open_library() as library:
        home, has_folders = library.home, bool(library.folders())
    say(control.start(home))
    if not has_folders:
        say("It has no folder to watch yet. Add one with `photosearch index FOLDER`.")


@daemon.command()
@examples("daemon stop")
def stop() -> None:
    """Stop it. An installed one starts again at the next login."""
    say("The daemon has stopped." if control.stop(_home()) else "No daemon is running.")


@daemon.command()
@examples("daemon pause")
def pause() -> None:
    """Stop indexing until `resume`. Searches stay fast, and changes are remembered."""
    control.pause(_home())
    say("Indexing is paused. `photosearch daemon resume` continues it.")


@daemon.command()
@examples("daemon resume")
def resume() -> None:
    """Go on indexing after a pause, or try again now after a failure."""
    control.resume(_home())
    say("Indexing has resumed.")


@daemon.command()
@json_option
@examples("daemon status", "daemon status --json")
def status(as_json: bool) -> None:
    """Show what it is doing, and which folders it has to poll."""
    now = control.status(_home())
    if as_json:
        show_json(now)
    elif not now:
        show("Not running.")
        say("`photosearch daemon start` starts it, and `photosearch daemon install` does so at each login.")
    elif now.get("version") != __version__:
        show(printable(f"Running, pid {now['pid']}, but of version {now.get('version')}."))
        say(f"Searches do not use it. `photosearch daemon start` replaces it with version {__version__}.")
    else:
        show(*table(_rows(now)))


@daemon.command()
@examples("daemon install")
def install() -> None:
    """Start it now and at each login.

    It becomes a systemd user unit, a launchd agent or a Windows logon task, one for each library.
    """
    from photosearch.daemon import service

    with open_library() as library:
        home = library.home
    for step in service.install(service.service_for(home), home):
        say(step)
    if control.wait_for(lambda: client.status(home), 4):
        say("The daemon is running, and starts at each login.")
    else:
        say("The daemon starts at each login. It has not answered yet; check with `photosearch daemon status`.")


@daemon.command()
@examples("daemon uninstall")
def uninstall() -> None:
    """Stop it, and undo `install`. The library stays."""
    from photosearch.daemon import service

    for step in service.uninstall(service.service_for(_home()), _home()):
        say(step)


def _home(given: str | None = None) -> Path:
    return Path(os.path.abspath(os.path.expanduser(given or default_home())))


def _rows(now: dict[str, Any]) -> list[tuple[str, str]]:
    polled = [
        ("Polled", f"{link(Path(each['path']))}, every {now['poll_minutes']} minutes: {printable(each['reason'])}")
        for each in now["polled"]
    ]
    return [
        ("Daemon", f"running, pid {now['pid']}, version {now['version']}"),
        ("Doing", printable(now["doing"])),
        ("Problem", printable(now["problem"] or "")),
        *polled,
        ("Searches", f"{now['searches']:,} answered"),
        ("Log", link(Path(now["log"]))),
    ]
