"""`duplicates`."""

from __future__ import annotations

import click

from photosearch.cli.output import json_option, link, plural, say, show, show_json, style
from photosearch.cli.session import open_library


@click.command()
@json_option
def duplicates(as_json: bool) -> None:
    """List copies and near-copies, the best file of each group first.

    Near-copies were resized, recompressed or converted. Nothing is deleted.

    \b
    Examples:
      photosearch duplicates
      photosearch duplicates --json
    """
    from rich.filesize import decimal

    with open_library() as library:
        groups = library.duplicates()
        pending = library.pending()
    if as_json:
        show_json(groups)
    else:
        for group in groups:
            title = f"{'Exact copies' if group.exact else 'Near-copies'}, {decimal(group.wasted)} extra"
            files = (f"{decimal(size):>11}  {link(path)}" for path, size in zip(group.paths, group.sizes, strict=True))
            show(style(title, bold=True), *files, "")
    wasted = decimal(sum(group.wasted for group in groups))
    say(f"{plural(len(groups), 'group')}; the extra files take {wasted}." if groups else "No duplicates.")
    if pending:
        say(f"Not compared, as not indexed yet: {plural(pending, 'file')}.")
