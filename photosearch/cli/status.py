"""`status`."""

import click

from photosearch.cli.output import examples, json_option, link, say, show, show_json, table
from photosearch.cli.progress import open_library
from photosearch.records import Status
from photosearch.user_text import counted, printable

_MOST_FORGOTTEN = 20


@click.command()
@click.option("--problems", is_flag=True, help="List each file that could not be read, and why.")
@json_option
@examples("status", "status --problems")
def status(problems: bool, as_json: bool) -> None:
    """Account for every file, and show the model, device and daemon."""
    with open_library() as library:
        now = library.status()
    if as_json:
        show_json(now)
    elif not problems:
        show(*table(_rows(now)))
    elif now.problems:
        show(*(f"{link(problem.path)}: {printable(problem.reason)}" for problem in now.problems))
    else:
        say("No problems.")


def _rows(now: Status) -> list[tuple[str, str]]:
    counts = [
        ("Stacked", now.stacked, "copies, RAW twins, edits and Live Photo clips"),
        ("Pending", now.pending, "`photosearch index` reads them"),
        *(("To do", stage.due, stage.label.lower()) for stage in now.stages),
        ("Failed", now.failed, "--problems says why"),
        ("Warnings", max(0, len(now.problems) - now.failed), "--problems lists them"),
        ("Ignored", now.ignored, "other kinds of file, and hidden, ignored, trashed or forgotten files and folders"),
        ("Offline", now.offline, "still searchable"),
        ("In the cloud", now.in_cloud, "never downloaded"),
        ("Missing", now.missing, "deleted; `photosearch forget --missing` erases their data now"),
    ]
    folders = [("Folder", link(each.path) + ("" if each.online else " (offline)")) for each in now.folders]
    more = len(now.forgotten) - _MOST_FORGOTTEN
    return [
        ("Photos", f"{now.photos:,}"),
        *((label, f"{count:,} ({meaning})") for label, count, meaning in counts if count),
        *(folders or [("Folder", "none yet; run `photosearch index FOLDER`")]),
        *(("Other drive", f"{link(each.path)} ({counted(each.files, 'file')}, offline)") for each in now.other_drives),
        *(("Forgotten", link(path)) for path in now.forgotten[:_MOST_FORGOTTEN]),
        ("Forgotten", f"and {more:,} more; --json lists all" if more > 0 else ""),
        ("Model", printable(now.model + (f", changing to {now.next_model}" if now.next_model else ""))),
        ("Device", printable(f"{now.device} ({now.device_reason})")),
        ("Daemon", f"running, pid {now.daemon['pid']}" if now.daemon else "not running"),
        ("Library", link(now.home)),
        ("Settings", link(now.config)),
        ("Cache", link(now.cache.absolute())),
    ]
