"""`people`."""

import os

import click

from photosearch.cli.output import confirm, examples, json_option, say, show, show_json, style
from photosearch.cli.progress import open_library
from photosearch.media.formats import kind_of
from photosearch.query.filter_values import quote
from photosearch.records import Group
from photosearch.user_text import counted, fold, printable

_MOST_GROUPS = 20
_IN_THE_TUI = "To name many quickly, start `photosearch tui`, and press enter and then p."
_FILE = click.Path(readable=False)
_group_option = click.option(
    "--group",
    "groups",
    multiple=True,
    type=click.IntRange(1, 2**62),
    metavar="ID",
    help="An id from `photosearch people`.",
)


@click.group(invoke_without_command=True)
@click.option("--all", "everything", is_flag=True, help=f"List all unnamed groups, and not only {_MOST_GROUPS}.")
@click.option("--hidden", is_flag=True, help="List those that you have hidden.")
@json_option
@click.pass_context
@examples("people enable", "people name Emma --group 7", "search emma at the beach")
def people(context: click.Context, everything: bool, hidden: bool, as_json: bool) -> None:
    """List, name and correct the people in your photos."""
    if context.invoked_subcommand:
        return
    with open_library() as library:
        listed, is_enabled = library.people(hidden=hidden), library.people.is_enabled
    if as_json:
        show_json(listed)
        return
    unnamed = sum(each.name is None for each in listed)
    left_out = 0 if everything else max(0, unnamed - _MOST_GROUPS)
    show(*map(_line, listed[: len(listed) - left_out]))
    if left_out:
        say(f"{_MOST_GROUPS} of {unnamed:,} unnamed groups; --all shows the rest")
    if hidden:
        say("`photosearch people unhide` brings one back." if listed else "Nobody is hidden.")
    elif unnamed:
        say(f"`photosearch search person:ID --preview` shows a group. {_IN_THE_TUI}")
    elif not is_enabled:
        known = "These names come from" if listed else "No photo names a person. Names are read from"
        say(f"{known} you and from other programs. `photosearch people enable` finds people by their faces.")
    elif not listed:
        say("No face has been found in more than one photo.")


def _line(group: Group) -> str:
    return f"{group.count:>7,}  " + (printable(group.name) if group.name else style(f"group {group.id}", dim=True))


@people.command()
@click.option("--model", type=_FILE, metavar="DIR", help="Take the two model files from here, and download nothing.")
@examples("people enable")
def enable(model: str | None) -> None:
    """Find and group the faces in your photos, now and from now on.

    It downloads two models once (11 MB). Faces never leave this computer, and no age, sex, race or mood is guessed.
    """
    with open_library() as library:
        say(
            f"For each face, the library in {library.home} will keep a small picture and 128 numbers by which it is "
            "recognised. They never leave this computer, and `photosearch people disable` erases them."
        )
        library.people.enable(model)
        listed, status = library.people(), library.status()
    named = sum(each.name is not None for each in listed)
    say(f"Faces are on. Named people: {named:,}. Groups without a name: {len(listed) - named:,}.")
    if due := next(stage.due for stage in status.stages if stage.name == "faces"):
        say(f"Not searched yet: {counted(due, 'photo')}, offline or unreadable. `photosearch index` tries again.")
    if len(listed) > named:
        say(f"`photosearch people` lists them. {_IN_THE_TUI}")


@people.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@examples("people disable")
def disable(yes: bool) -> None:
    """Erase all faces and groups. The names that you put on photos stay."""
    with open_library() as library:
        if not yes and library.people.is_enabled:
            confirm("This erases all faces and groups, and the names that were found by them.", "Erase them?")
        library.people.disable()
    say("Faces are off, and erased. The names that you put on photos stay.")


@people.command("name")
@click.argument("name")
@click.argument("files", nargs=-1, type=_FILE)
@_group_option
@click.option("--face", type=click.IntRange(0), metavar="N", help="The Nth face from the left. 0: it cannot be seen.")
@examples(
    "people name Emma beach.jpg birthday.jpg", "people name Emma --group 7", "people name Tom family.jpg --face 2"
)
def name_(name: str, files: tuple[str, ...], groups: tuple[int, ...], face: int | None) -> None:
    """Name the face that these photos share, or a group. The person is then found in all photos."""
    if bool(files) == bool(groups) or (groups and face is not None):
        raise click.UsageError("Give either some photos of the person, or --group ID.")
    if kind_of(name) and os.path.isfile(name):
        raise click.UsageError(f"{name} is a file. Give the person's name first, and then the photos.")
    with open_library() as library:
        if groups:
            library.people.name_groups(name, groups)
        else:
            library.people.name(name, files, face=face)
        _report(name, library.people.count(name))


@people.command()
@click.argument("name")
@click.argument("files", nargs=-1, required=True, type=_FILE)
@examples("people remove Emma her-sister.jpg her-sister-again.jpg")
def remove(name: str, files: tuple[str, ...]) -> None:
    """Say that a person is not in these photos, for good. Two or three of a look-alike take the rest along."""
    with open_library() as library:
        before = library.people.count(name)
        library.people.remove(name, files)
        _report(name, count := library.people.count(name), f", {before - count:,} fewer" * (count < before))


@people.command()
@click.argument("old")
@click.argument("new")
@examples('people rename Bob "Uncle Bob"')
def rename(old: str, new: str) -> None:
    """Rename a person, or merge them into one that exists."""
    with open_library() as library:
        library.people.rename(old, new)
        _report(new, library.people.count(new))
        for name, query in library.saved().items():
            if fold(old) != fold(new) and fold(old) in fold(query):
                say(f"The saved search {name!r} may use the old name. Change it with `photosearch saved add`.")


@people.command()
@click.argument("name", required=False)
@_group_option
@examples("people hide Bob", "people hide --group 7")
def hide(name: str | None, groups: tuple[int, ...]) -> None:
    """Keep a person or a group out of lists and suggestions."""
    with open_library() as library:
        library.people.hide(*_who(name, groups))
    say("Hidden. `photosearch people --hidden` lists who is.")


@people.command()
@click.argument("name", required=False)
@_group_option
@examples("people unhide Bob")
def unhide(name: str | None, groups: tuple[int, ...]) -> None:
    """Show a hidden person or group again."""
    with open_library() as library:
        library.people.unhide(*_who(name, groups))
    say("No longer hidden.")


def _who(name: str | None, groups: tuple[int, ...]) -> tuple[str | int, ...]:
    if (name is None) == (not groups):
        raise click.UsageError("Give either a NAME or --group ID.")
    return groups if name is None else (name,)


def _report(name: str, count: int, more: str = "") -> None:
    say(f"person:{quote(' '.join(name.split()))} is in {counted(count, 'photo')}{more}.")
