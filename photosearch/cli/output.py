"""Results go to stdout and all else to stderr. Users' text stays text."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from photosearch.errors import PhotosearchError
from photosearch.user_text import UNSAFE, counted, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
nul_option = click.option("-0", "nul", is_flag=True, help="Print only paths, each ended by a NUL, for `xargs -0`.")


def examples(*commands: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Adds these to a command's help. The `\\b` keeps click from wrapping them."""

    def add(function: Callable[..., None]) -> Callable[..., None]:
        lines = [f"Example{'s' * (len(commands) > 1)}:", *(f"  photosearch {command}" for command in commands)]
        function.__doc__ = "\n    ".join([(function.__doc__ or "").rstrip(), "", "\b", *lines])
        return function

    return add


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def confirm(warning: str, question: str) -> None:
    """Returns only if the user agrees. The command must have an option `--yes`, which skips this."""
    try:
        if click.confirm(f"{printable(warning)} {question} This cannot be undone", err=True):
            return
    except click.Abort:
        if sys.stdin.isatty():
            raise
        say("")
        raise PhotosearchError(f"{warning} No answer came, so all is kept. Add --yes to go ahead.") from None
    raise PhotosearchError("All is kept. Answer y, or add --yes, to go ahead.")


def write(data: bytes) -> None:
    """Writes to stdout. It is no error if the reader, such as `head`, has closed the pipe."""
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show(*lines: str) -> None:
    """The lines may hold styles, so users' text in them must have been made `printable`."""
    text = "".join(line + "\n" for line in lines)
    if not sys.stdout.isatty():
        text = click.unstyle(text)
    write(text.encode(sys.stdout.encoding or "utf-8", "replace"))


def style(text: str, **styles: Any) -> str:
    return text if os.environ.get("NO_COLOR") else click.style(text, **styles)


def show_json(value: Any) -> None:
    write(_as_json(value).encode() + b"\n")


def show_json_list(values: Iterable[Any]) -> None:
    """Prints what `show_json` would for the whole list, but one value at a time."""
    indent, before = "\n  " * sys.stdout.isatty(), "["
    for value in values:
        write((before + indent + _as_json(value).replace("\n", indent)).encode())
        before = "," if indent else ", "
    write(b"[]\n" if before == "[" else f"{indent[:1]}]\n".encode())


def _as_json(value: Any) -> str:
    """Takes records and paths too. A name's undecodable bytes become the escapes that `os.fsencode` turns back."""
    text = json.dumps(
        value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None,
        default=lambda each: str(each) if isinstance(each, Path) else vars(each),
    )  # fmt: skip
    # `json` has escaped the ASCII control codes in strings; those that are left are its own line breaks.
    return UNSAFE.sub(lambda found: "\n" if found[0] == "\n" else f"\\u{ord(found[0]):04x}", text)


def show_paths(paths: Iterable[Path], nul: bool) -> None:
    """Each path's exact bytes, ended by a line break or a NUL. A terminal gets them as text."""
    left_out = 0
    for path in paths:
        if sys.stdout.isatty():
            show(link(path))
        elif nul or "\n" not in str(path):
            write(os.fsencode(path) + (b"\0" if nul else b"\n"))
        else:  # in a list of lines, the pieces of such a name would pass for the paths of other files
            left_out += 1
    if left_out:
        say(f"Left out {counted(left_out, 'path')} with a line break; -0 prints every path.")


def link(path: Path) -> str:
    """The path as text, and as a link where it goes to a terminal."""
    text = printable(str(path))
    if not sys.stdout.isatty() or os.environ.get("TERM") in ("dumb", "linux"):
        return text
    return f"\x1b]8;;{path.as_uri()}\x1b\\{text}\x1b]8;;\x1b\\"


def table(rows: list[tuple[str, str]]) -> list[str]:
    """Labels and their values; a row without a value is left out."""
    width = max(len(label) for label, _ in rows)
    return [f"{style(label.ljust(width), dim=True)}  {value}" for label, value in rows if value]
