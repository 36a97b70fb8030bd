"""`tags`."""

import click

from photosearch.cli.arguments import QueryCommand, join_arguments
from photosearch.cli.output import confirm, examples, json_option, link, say, show, show_json, style
from photosearch.cli.progress import open_library
from photosearch.errors import PhotosearchError
from photosearch.query.filter_values import quote
from photosearch.user_text import counted, fold, printable

_files = click.argument("files", nargs=-1, required=True, type=click.Path(readable=False))


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
@examples("tags", "tags define kayak", "search tag:kayak")
def tags(context: click.Context, as_json: bool) -> None:
    """List, define, teach, correct and export tags."""
    if context.invoked_subcommand:
        return
    with open_library() as library:
        counts = library.tags.counts()
    if as_json:
        show_json(counts)
    elif counts:
        width = len(f"{counts[0].count:,}")
        show(*(f"{style(f'{each.count:>{width},}', dim=True)}  {printable(each.name)}" for each in counts))
    else:
        say("No tags yet. `photosearch index FOLDER` tags photos, and `photosearch tags define NAME` makes a new tag.")


@tags.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--prompt", "prompts", multiple=True, metavar="TEXT", help="What the model looks for. {} is the name.")
@examples(
    'tags define kayak "hot air balloon" 生日蛋糕',
    'tags define meter --prompt "a photo of an electricity meter on a wall"',
)
def define(names: tuple[str, ...], prompts: tuple[str, ...]) -> None:
    """Make tags from words, in any language, and apply them to all photos."""
    with open_library() as library:
        total = library.tags.define(*names, prompts=prompts)
        for name in names:
            _report(name, total if len(names) == 1 else library.tags.count(name))


class _TeachCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """All files after `--not` are counter-examples, or `--not others/*.jpg` would teach the very opposite."""
        spelled: list[str] = []
        is_after = False
        for position, argument in enumerate(args):
            if argument == "--":
                spelled += args[position:]
                break
            if is_after and not argument.startswith("-") and spelled[-1] != "--not":
                spelled.append("--not")
            spelled.append(argument)
            is_after = is_after or (position > 0 and argument.partition("=")[0] == "--not")
        return super().parse_args(ctx, spelled)


@tags.command(cls=_TeachCommand)
@click.argument("name")
@click.argument("files", nargs=-1, type=click.Path(readable=False))
@click.option("--not", "others", multiple=True, metavar="FILE...", help="Photos that do not show it. Give these last.")
@examples("tags teach Mochi cat1.jpg cat2.jpg cat3.jpg --not neighbours-cat.jpg")
def teach(name: str, files: tuple[str, ...], others: tuple[str, ...]) -> None:
    """Learn a tag from about five indexed photos. Teach again to add examples."""
    if not files and not others:
        raise click.UsageError("Give some photos that show it.")
    with open_library() as library:
        _report(name, library.tags.teach(name, files, others))


@tags.command()
@click.argument("name")
@_files
@click.option("--files-only", is_flag=True, help="Tag just these files, and not their copies, twins or clips.")
@examples('tags add "to print" IMG_0001.HEIC IMG_0007.HEIC', 'tags add "to delete" Backup/IMG_0001.HEIC --files-only')
def add(name: str, files: tuple[str, ...], files_only: bool) -> None:
    """Put a tag on photos. An automatic tag learns from it."""
    with open_library() as library:
        library.tags.add(name, files, files_only=files_only)
        _report(name, library.tags.count(name))


@tags.command()
@click.argument("name")
@_files
@examples("tags remove dog fox.jpg")
def remove(name: str, files: tuple[str, ...]) -> None:
    """Take a tag off photos for good. An automatic tag learns from it."""
    with open_library() as library:
        library.tags.remove(name, files)
        _report(name, library.tags.count(name))


@tags.command()
@click.argument("old")
@click.argument("new")
@examples("tags rename dog Hund")
def rename(old: str, new: str) -> None:
    """Rename a tag, or merge it into one that exists."""
    with open_library() as library:
        library.tags.rename(old, new)
        _report(new, library.tags.count(new))
        _mention_saved(library.saved(), old, new)


@tags.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@examples("tags drop silhouette")
def drop(name: str, yes: bool) -> None:
    """Remove a tag altogether. It asks first if you put it on photos yourself."""
    with open_library() as library:
        if not yes and (count := library.tags.said(name)):
            confirm(f"You put {name!r} on {counted(count, 'photo')}.", "Drop it?")
        library.tags.drop(name)
        say(f"Dropped {name!r}.")
        _mention_saved(library.saved(), name)


@tags.command("export-xmp", cls=QueryCommand)
@click.argument("query", nargs=-1)
@click.option("--auto", is_flag=True, help="Write the automatic tags and recognised people too, marked as such.")
@click.option("--dry-run", is_flag=True, help="List the sidecars that would change, and write nothing.")
@examples("tags export-xmp --dry-run", "tags export-xmp date:2024 -type:screenshot --auto")
def export_xmp(query: tuple[str, ...], auto: bool, dry_run: bool) -> None:
    """Merge your tags and names into XMP sidecars, for Lightroom, darktable and digiKam."""
    with open_library() as library:
        done = library.tags.export_xmp(join_arguments(query), auto=auto, dry_run=dry_run)
    show(*map(link, done.written))
    for problem in done.problems:
        say(f"Not written: {problem.path}: {problem.reason}.")
    if done.written or done.unchanged:
        verb = "Would write" if dry_run else "Wrote"
        say(f"{verb} {counted(len(done.written), 'sidecar')}; {done.unchanged:,} up to date.")
    elif not done.problems and not done.offline:
        hint = "" if auto else " --auto includes the automatic ones."
        say(f"No {'matching ' if query else ''}photo has tags or names to export.{hint}")
    if done.offline:
        say(f"Left out {counted(done.offline, 'offline photo')}. A file changed since the last scan is offline too.")
    if done.problems and not done.written and not done.unchanged:
        raise PhotosearchError("No sidecar could be written. Mend the above and export again.")


def _report(name: str, count: int) -> None:
    say(f"tag:{quote(name.strip())} is on {counted(count, 'photo')}.")


def _mention_saved(searches: dict[str, str], old: str, new: str = "") -> None:
    for name, query in searches.items():
        if fold(old) != fold(new) and f" tag:{fold(quote(old))} " in f" {fold(query)} ".replace(" -tag:", " tag:"):
            say(f"The saved search {name!r} uses that tag. Change it with `photosearch saved add`.")
