"""`index`, `forget` and `relocate`."""

import time

import click

from photosearch.cli.output import examples, json_option, say, show_json
from photosearch.cli.progress import open_library
from photosearch.media.formats import kind_of
from photosearch.user_text import counted

_MOST_NAMED = 5
_PATH = click.Path(readable=False)


@click.command()
@click.argument("folders", nargs=-1, type=_PATH, metavar="[FOLDER]...")
@click.option("--model", metavar="NAME_OR_DIR", help="A CLIP or SigLIP checkpoint. The library remembers it.")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda", "xpu", "mps"]), help="For this run.")
@click.option("--no-ocr", is_flag=True, help="Do not read the text in pictures.")
@click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="How many cores to use. Default: all.")
@json_option
@examples("index ~/Pictures /mnt/nas/Photos", "index --model openai/clip-vit-base-patch32")
def index(
    folders: tuple[str, ...], model: str | None, device: str | None, no_ocr: bool, jobs: int | None, as_json: bool
) -> None:
    """Add folders to the library and bring them up to date.

    With no FOLDER, all known ones. Originals are only read. You can search while it runs, and stop it at any time.
    """
    started = time.monotonic()
    with open_library() as library:
        report = library.index(*folders, model=model, device=device, ocr=not no_ocr, jobs=jobs)
        status = library.status()
        offers_faces = status.photos and library.people.should_offer("index")
    if as_json:
        show_json(report)
    changes = ", ".join(f"{count:,} {what}" for what, count in vars(report).items() if count) or "nothing new"
    say(f"{counted(status.photos, 'photo')} in the library; {changes} in {time.monotonic() - started:.1f} s.")
    for folder in status.folders:
        if not folder.online:
            say(f"{folder.path} is offline. Its photos stay searchable.")
    for path in dict.fromkeys(drive.path for drive in status.other_drives):
        say(f"Another drive has been at {path}. Its photos stay searchable, offline.")
    if status.in_cloud:
        say(f"Only in the cloud, and not downloaded: {counted(status.in_cloud, 'file')}.")
    # A problem with a folder, a Photos library or a list costs many photos, so it is worth a line of its own.
    for problem in [each for each in status.problems if not kind_of(each.path.name)][:_MOST_NAMED]:
        say(f"{problem.path}: {problem.reason}.")
    if status.problems:
        say(f"{counted(len(status.problems), 'problem')}; `photosearch status --problems` lists each with its reason.")
    if offers_faces:
        say("To search for people by name, run `photosearch people enable`. It finds faces, on this computer alone.")
    if not status.daemon:
        say("`photosearch daemon install` keeps the index fresh, and makes searches start faster.")


@click.command()
@click.argument("paths", nargs=-1, type=_PATH, metavar="[PATH]...")
@click.option("--missing", is_flag=True, help="Forget the files that were deleted. Offline ones stay.")
@click.option("--offline", is_flag=True, help="Forget only what lies at PATH on drives that are not there.")
@click.option("--purge", is_flag=True, help="Erase your own tags and names on them too.")
@json_option
@examples("forget ~/Pictures/Private", "forget --missing", "forget --offline /media/me/CARD")
def forget(paths: tuple[str, ...], missing: bool, offline: bool, purge: bool, as_json: bool) -> None:
    """Erase folders or files from the library.

    Their thumbnails, vectors, faces and text go at once. Scans keep out of them, also after a rename or a move, until
    you give them to `index` again. The originals are not touched.
    """
    if bool(paths) == missing or (offline and missing):
        raise click.UsageError("Give either a PATH or --missing.")
    with open_library() as library:
        count = library.forget(*paths, purge=purge, offline=offline) if paths else library.forget_missing(purge=purge)
    if as_json:
        show_json({"forgotten": count})
    say(f"Forgot {counted(count, 'photo')}.")


@click.command()
@click.argument("old", type=_PATH)
@click.argument("new", type=_PATH)
@examples("relocate /media/old-disk/Photos /mnt/nas/Photos")
def relocate(old: str, new: str) -> None:
    """Tell the library that a folder now lies elsewhere."""
    with open_library() as library:
        left = library.relocate(old, new)
        pending = library.pending()
    if left:
        say(f"{new} lacks {counted(left, 'file')} of {old}. Those stay where they were; the others are now at {new}.")
        say("If they are gone for good, `photosearch forget --offline` on the old folder erases them.")
    else:
        say(f"The photos of {old} are now at {new}.")
    if pending:
        say(f"`photosearch index` will check {counted(pending, 'file')}; only changed ones are embedded again.")
