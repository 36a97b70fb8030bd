"""`search`."""

from collections import Counter
from collections.abc import Iterator

import click

from photosearch.cli.arguments import QueryCommand, join_arguments
from photosearch.cli.output import examples, json_option, link, nul_option, say, show, show_json_list, show_paths, style
from photosearch.cli.progress import open_library
from photosearch.query.filters import FILTERS
from photosearch.records import Photo, Ranking, Sort
from photosearch.user_text import counted, printable


class _SearchCommand(QueryCommand):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Filters (a leading - excludes)"):
            formatter.write_dl([(f"{kind.name}:{kind.example}", kind.help) for kind in FILTERS.values()])


@click.command(cls=_SearchCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("-n", "limit", type=click.IntRange(1), metavar="N", help="Show this many. Default: 20.")
@click.option("--all", "everything", is_flag=True, help="Show all matches.")
@click.option("--weak", is_flag=True, help="Go on past the relevance cut-off.")
@click.option("--literal", is_flag=True, help="Send the words to the model as they are.")
@click.option("--sort", type=click.Choice(["score", "date"]), default="score", help="Best or newest first.")
@json_option
@click.option("--paths", is_flag=True, help="Print only paths, one a line.")
@nul_option
@click.option("--preview", is_flag=True, help="Draw thumbnails.")
@click.option("--copy-to", type=click.Path(file_okay=False), metavar="DIR", help="Copy the results. Never overwrites.")
@examples(
    "search dog on a beach",
    "search sunset in Lisbon last summer",
    "search beach without people -type:screenshot",
    "search like:~/cat.jpg in snow",
    "search tag:dog date:2019 --all --copy-to ~/Desktop/dogs",
)
def search(
    query: tuple[str, ...],
    limit: int | None,
    everything: bool,
    weak: bool,
    literal: bool,
    sort: Sort,
    as_json: bool,
    paths: bool,
    nul: bool,
    preview: bool,
    copy_to: str | None,
) -> None:
    """Find photos by describing them."""
    if limit and everything:
        raise click.UsageError("Give either -n or --all.")
    if as_json + paths + nul + preview > 1:
        raise click.UsageError("Give only one of --json, --paths, -0 and --preview.")
    text = " ".join(query) if literal else join_arguments(query)
    if not text.strip():
        raise click.UsageError("The query is empty. Describe a photo, or list all with `date:..today`.")
    with open_library() as library:
        ranking = library.rank(text, None if everything else limit or 20, weak, literal=literal, sort=sort)
        online: Counter[bool] = Counter()

        def photos() -> Iterator[Photo]:
            for photo in library.each_photo(ranking):
                online[photo.online] += 1
                yield photo

        _say_understood(ranking)
        if as_json:
            show_json_list(photos())
        elif paths or nul:
            show_paths((photo.path for photo in photos() if photo.online), nul)
        elif preview:
            from photosearch.cli.preview import show_previews

            show_previews(library, list(photos()), _line)
        else:
            for photo in photos():
                show(_line(photo))
        copied = library.copy_to(library.each_photo(ranking), copy_to) if copy_to and online else None
    _explain(ranking, online.total())
    if copied:
        there = f"; {copied.already_there:,} already there" if copied.already_there else ""
        say(f"Copied {counted(len(copied.paths), 'photo')} to {copy_to}{there}.")
    if (paths or nul or copied) and (offline := online[False]):
        say(f"Left out {counted(offline, 'offline photo')}. A file changed since the last scan is offline too.")


def _say_understood(ranking: Ranking) -> None:
    """Filters stand in brackets, and in a terminal also in colour."""
    parts = (
        style(f"[{printable(part)}]", fg="cyan") if part in ranking.filters else style(printable(part), bold=True)
        for part in ranking.understood
    )
    click.echo(" · ".join(parts), err=True)


def _line(photo: Photo) -> str:
    marks = [
        photo.place,
        photo.at is not None and f"at {int(photo.at) // 60}:{int(photo.at) % 60:02}",
        photo.also and f"+{len(photo.also)}",
        not photo.online and "offline",
    ]
    score = "" if photo.score is None else f"{photo.score:6.3f}  "
    after = printable(" · ".join(mark for mark in marks if isinstance(mark, str)))
    return f"{style(score + photo.taken_at[:10].ljust(10), dim=True)}  {link(photo.path)}" + (
        after and f"  {style(after, dim=True)}"
    )


def _explain(ranking: Ranking, shown: int) -> None:
    if ranking.filtered and not (ranking.total or ranking.nearly):
        say("No good match; --weak shows the nearest photos.")
    elif shown < ranking.total:
        say(f"{shown:,} of {ranking.total:,}; --all shows the rest")
    elif not ranking.filtered and not ranking.notes:
        say("The library has no photos. Add some with `photosearch index FOLDER`.")
    if ranking.good < ranking.total:
        say(f"Good matches: {ranking.good:,}. The others are only the nearest photos.")
    elif ranking.nearly and shown == ranking.total:
        left_out = f"{ranking.nearly:,} more" if shown else f"No good match, but {counted(ranking.nearly, 'photo')}"
        say(f"{left_out} nearly passed the cut-off; to see that far, add --weak -n {shown + ranking.nearly}")
    for note in ranking.notes:
        say(note)
