"""The `tui` command, which starts the terminal UI."""

import sys

import click

from photosearch.cli.arguments import QueryCommand, join_arguments
from photosearch.cli.output import examples, say
from photosearch.errors import PhotosearchError


@click.command(cls=QueryCommand)
@click.argument("query", nargs=-1)
@examples("tui", "tui dog on a beach -type:video")
def tui(query: tuple[str, ...]) -> None:
    """Browse, search and tag photos in the terminal.

    Results follow as you type. Press ? for the keys. If pictures look wrong, set graphics = "blocks", "sixel" or
    "kitty" in the config.toml that `photosearch status` names.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise PhotosearchError(
            "`photosearch tui` needs a terminal, and its input or output is redirected. "
            "Over SSH use `ssh -t`; in a script use `photosearch search`."
        )
    from photosearch.tui.launch import launch

    status, stopped = launch(join_arguments(query))
    if stopped:
        say(f"{stopped} was stopped. What was done is kept.")
    sys.exit(status)
