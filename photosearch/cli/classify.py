"""`classify`."""

from __future__ import annotations

import re
from itertools import accumulate
from typing import TYPE_CHECKING

import click

from photosearch.cli.output import examples, json_option, say, show, show_json
from photosearch.cli.progress import open_library
from photosearch.user_text import printable

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

    from photosearch.records import Classified

_TOP = 5
_BAR = 40  # cells
_NAME, _COLUMN = 32, 12  # the most cells for a file's name and for a label in the heat map
_COLD, _HOT = (0, 20, 30), (0, 225, 225)


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--labels", required=True, multiple=True, metavar="A,B,C", help="The labels to choose from.")
@json_option
@examples("classify pet.jpg --labels cat,dog,rabbit", 'classify *.jpg --labels "indoors,outdoors,a screenshot"')
def classify(files: tuple[str, ...], labels: tuple[str, ...], as_json: bool) -> None:
    """Say which of some labels fits each picture. The files need not be indexed."""
    with open_library() as library:
        results = library.classify(files, re.split("[,，、]", ",".join(labels)))
    if as_json:
        show_json(results)
        return
    from rich.console import Console

    console = Console(highlight=False)
    table = _bars(results[0], console.width) if len(results) == 1 else _heat_map(results, console.width)
    with console.capture() as drawn:
        console.print(table)
    show(*(line.rstrip() for line in drawn.get().splitlines()))
    shown = table.row_count if len(results) == 1 else len(table.columns) - 1
    if shown < (total := len(results[0].labels)):
        say(f"The best {shown} of {total:,} labels; --json gives all.")


def _text(text: str, most: int) -> Text:
    from rich.text import Text

    cell = Text(printable(text), no_wrap=True)
    cell.truncate(most, overflow="ellipsis")
    return cell


def _bars(result: Classified, width: int) -> Table:
    from rich.bar import Bar
    from rich.table import Column, Table

    table = Table.grid(Column(), Column(justify="right"), Column(), padding=(0, 2))
    for label, share in sorted(result.labels.items(), key=lambda item: -item[1])[:_TOP]:
        bar = Bar(1, 0, share, width=min(_BAR, width // 3), color="cyan")
        table.add_row(_text(label, width // 2), f"{share:.1%}", bar)
    return table


def _heat_map(results: list[Classified], width: int) -> Table:
    """Of more labels than fit, those that some picture scores highest on."""
    from rich.color import Color, blend_rgb
    from rich.color_triplet import ColorTriplet
    from rich.style import Style
    from rich.table import Column, Table
    from rich.text import Text

    is_distinct = len({each.path.name for each in results}) == len(results)
    names = [each.path.name if is_distinct else f"{each.path.parent.name}/{each.path.name}" for each in results]
    rows = [_text(name, min(_NAME, width // 3)) for name in names]
    heads = {label: _text(label, _COLUMN) for label in results[0].labels}
    left = max(row.cell_len for row in rows) + 1
    widths = {label: max(4, head.cell_len) + 2 for label, head in heads.items()}
    best = sorted(heads, key=lambda label: -max(each.labels[label] for each in results))
    fitting = max(1, sum(left + end <= width for end in accumulate(widths[label] for label in best)))
    labels = [label for label in heads if label in best[:fitting]]
    columns = [Column(heads[label], justify="center", width=widths[label]) for label in labels]
    table = Table(Column(width=left), *columns, box=None, padding=0)
    for row, result in zip(rows, results, strict=True):
        cells = []
        for label in labels:
            share = result.labels[label]
            heat = Color.from_triplet(blend_rgb(ColorTriplet(*_COLD), ColorTriplet(*_HOT), share))
            ink = Style(color="#000000" if share > 0.55 else "#e0e0e0", bgcolor=heat)
            cells.append(Text(f"{share:4.0%}".center(widths[label]), ink))
        table.add_row(row, *cells)
    return table
