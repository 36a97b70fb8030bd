"""`duplicates`."""

from collections.abc import Sequence

import click

from photosearch.cli.output import examples, json_option, link, nul_option, say, show, show_json, show_paths, style
from photosearch.cli.progress import open_library
from photosearch.records import Duplicates, FolderCopy
from photosearch.user_text import counted


@click.command()
@click.argument("folder", required=False, type=click.Path(readable=False))
@json_option
@click.option("--paths", is_flag=True, help="Print only the spare files, one a line.")
@nul_option
@examples("duplicates", "duplicates ~/Pictures/Backup --paths")
def duplicates(folder: str | None, as_json: bool, paths: bool, nul: bool) -> None:
    """List copies and near-copies, the best file of each group first. Nothing is deleted.

    With FOLDER, only the groups that have a file in it. Near-copies were resized, recompressed or converted. A spare
    file has just been compared, byte for byte, with a file that is not printed.
    """
    from rich.filesize import decimal

    if as_json + paths + nul > 1:
        raise click.UsageError("Give only one of --json, --paths and -0.")
    with open_library() as library:
        if paths or nul:
            # All are compared before the first is printed, so that a reader which deletes them changes no verdict.
            spares = list(library.spare_files(folder))
            show_paths(spares, nul)
            say(f"{counted(len(spares), 'spare file')}.")
        else:
            groups = library.duplicates(folder)
            show_json(groups) if as_json else _show_groups(groups, library.folder_copies(groups))
            wasted = decimal(sum(group.wasted for group in groups))
            say(f"{counted(len(groups), 'group')}; the extra files take {wasted}." if groups else "No duplicates.")
        pending = library.pending()
    if pending:
        say(f"Not compared, as not indexed yet: {counted(pending, 'file')}.")


def _show_groups(groups: Sequence[Duplicates], copies: Sequence[FolderCopy]) -> None:
    """Whole folders first, and then only the groups that those lines do not explain."""
    from rich.filesize import decimal

    for copy in copies:
        detail = f"all {copy.files:,} of its photos and videos, {decimal(copy.size)}"
        show(f"{link(copy.path)} {style('is a copy of', bold=True)} {link(copy.of)} ({detail})")
    show(*[""] * bool(copies))
    copied = {copy.path for copy in copies}
    for group in groups:
        if not group.exact or sum(copied.isdisjoint(path.parents) for path in group.paths) > 1:
            title = f"{'Exact copies' if group.exact else 'Near-copies'}, {decimal(group.wasted)} extra"
            files = (f"{decimal(size):>11}  {link(path)}" for path, size in zip(group.paths, group.sizes, strict=True))
            show(style(title, bold=True), *files, "")
