"""`index`, `forget` and `relocate`."""

from __future__ import annotations

import time

import click

from photosearch.cli.output import json_option, plural, say, show_json
from photosearch.cli.session import open_library

_PATH = click.Path(readable=False)


@click.command()
@click.argument("folders", nargs=-1, type=_PATH, metavar="[FOLDER]...")
@click.option("--model", metavar="NAME_OR_DIR", help="A CLIP or SigLIP checkpoint. The library remembers it.")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda", "xpu", "mps"]), help="For this run.")
@click.option("--no-ocr", is_flag=True, help="Do not read the text in pictures.")
@click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="How many cores to use. Default: all.")
@json_option
def index(
    folders: tuple[str, ...], model: str | None, device: str | None, no_ocr: bool, jobs: int | None, as_json: bool
) -> None:
    """Add folders to the library and bring them up to date.

    With no FOLDER, all known ones. Originals are only read. You can search while it runs, and stop it at any time.

    \b
    Examples:
      photosearch index ~/Pictures /mnt/nas/Photos
      photosearch index --model openai/clip-vit-base-patch32
    """
    started = time.monotonic()
    with open_library() as library:
        report = library.index(*folders, model=model, device=device, ocr=not no_ocr, jobs=jobs)
        status = library.status()
    if as_json:
        show_json(report)
    changes = ", ".join(f"{count:,} {what}" for what, count in vars(report).items() if count) or "nothing new"
    say(f"{plural(status.photos, 'photo')} in the library; {changes} in {time.monotonic() - started:.1f} s.")
    for folder in status.folders:
        if not folder.online:
            say(f"{folder.path} is offline. Its photos stay searchable.")
    if status.in_cloud:
        say(f"Only in the cloud, and not downloaded: {plural(status.in_cloud, 'file')}.")
    if status.problems:
        say(f"{plural(len(status.problems), 'problem')}; `photosearch status --problems` lists each with its reason.")
    if not status.daemon:
        say("`photosearch daemon install` keeps the index fresh, and makes searches start faster.")


@click.command()
@click.argument("path", required=False, type=_PATH)
@click.option("--missing", is_flag=True, help="Forget the files that were deleted. Offline ones stay.")
@click.option("--purge", is_flag=True, help="Erase your own tags on them too.")
@json_option
def forget(path: str | None, missing: bool, purge: bool, as_json: bool) -> None:
    """Erase a folder or file from the library.

    Its thumbnails, vectors and text go at once, and scans keep out of it until you give it to `index` again. The
    originals are not touched.

    \b
    Examples:
      photosearch forget ~/Pictures/Private
      photosearch forget --missing
    """
    if (path is None) != missing:
        raise click.UsageError("Give either a PATH or --missing.")
    with open_library() as library:
        count = library.forget_missing(purge=purge) if path is None else library.forget(path, purge=purge)
    if as_json:
        show_json({"forgotten": count})
    say(f"Forgot {plural(count, 'photo')}.")


@click.command()
@click.argument("old", type=_PATH)
@click.argument("new", type=_PATH)
def relocate(old: str, new: str) -> None:
    """Tell the library that a folder now lies elsewhere.

    \b
    Example:
      photosearch relocate /media/old-disk/Photos /mnt/nas/Photos
    """
    with open_library() as library:
        library.relocate(old, new)
        pending = library.pending()
    say(f"The photos of {old} are now at {new}.")
    if pending:
        say(f"`photosearch index` will check {plural(pending, 'file')}; only changed ones are embedded again.")
