"""`saved`."""

import click

from photosearch.cli.arguments import QueryCommand, join_arguments
from photosearch.cli.output import examples, json_option, say, show, show_json, table
from photosearch.cli.progress import open_library
from photosearch.query.filter_values import quote
from photosearch.user_text import printable


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
@examples("saved add pets tag:dog since 2020", "search saved:pets in snow")
def saved(context: click.Context, as_json: bool) -> None:
    """List, add and remove saved searches."""
    if context.invoked_subcommand:
        return
    with open_library() as library:
        searches = library.saved()
    if as_json:
        show_json([{"name": name, "query": query} for name, query in searches.items()])
    elif searches:
        show(*table([(printable(name), printable(query)) for name, query in searches.items()]))
    else:
        say("No saved searches. Make one with `photosearch saved add NAME QUERY`.")


@saved.command(cls=QueryCommand)
@click.argument("name")
@click.argument("query", nargs=-1, required=True)
@examples("saved add receipts receipt last month")
def add(name: str, query: tuple[str, ...]) -> None:
    """Save a search, or change a saved one."""
    with open_library() as library:
        library.save_search(name, join_arguments(query))
    say(f"Saved. Use it as saved:{quote(name)}")


@saved.command()
@click.argument("name")
@examples("saved remove receipts")
def remove(name: str) -> None:
    """Remove a saved search."""
    with open_library() as library:
        library.remove_search(name)
    say("Removed.")
