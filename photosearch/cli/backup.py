"""`backup` and `restore`."""

import click

from photosearch.cli.output import examples, say
from photosearch.cli.progress import open_library
from photosearch.user_text import counted

_FILE = click.Path(readable=False)


@click.command()
@click.argument("file", type=_FILE)
@examples("backup /mnt/nas/photosearch.backup")
def backup(file: str) -> None:
    """Write your folders, tags, examples, people's names and saved searches to one small file.

    Everything else comes back from the photos themselves. It replaces an earlier backup, but no other file.
    """
    with open_library() as library:
        library.backup(file)
    say(f"Wrote {file}. `photosearch restore` reads it.")


@click.command()
@click.argument("file", required=False, type=_FILE)
@examples("restore", "restore /mnt/nas/photosearch.backup")
def restore(file: str | None) -> None:
    """Merge a backup into the library, or mend a damaged one.

    With no FILE, it uses the copy of your data that the library keeps by itself. A damaged database is set aside,
    never deleted. Nothing that you have changed since the backup is undone.
    """
    from photosearch.library import Library

    if file is not None:
        Library.check_backup(file)  # before a damaged database is touched
    with open_library(repair=True) as library:
        had_faces, now = library.people.is_enabled, library.restore(file)
        has_faces = library.people.is_enabled
    held = f"{counted(now.folders, 'folder')}, {counted(now.tagged_photos, 'tagged photo')}"
    searches = counted(now.saved_searches, "saved search", "saved searches")
    say(f"The library has {held} and {searches}. `photosearch index` brings back the rest.")
    if now.named_photos:
        say(f"It has your names for the people in {counted(now.named_photos, 'photo')}.")
    if has_faces != had_faces:
        state, command = ("on", "disable") if has_faces else ("off and erased", "enable")
        say(f"Faces are {state}, as they were at the time of the backup. `photosearch people {command}` changes that.")
