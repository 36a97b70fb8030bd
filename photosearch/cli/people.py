"""`people`."""

import click

from photosearch.cli.output import examples, json_option, say, show, show_json
from photosearch.cli.progress import open_library
from photosearch.user_text import printable


@click.command()
@json_option
@examples("people", "search emma at the beach")
def people(as_json: bool) -> None:
    """List the people who are named in your photos."""
    with open_library() as library:
        named = library.people()
    if as_json:
        show_json(named)
    elif named:
        show(*(f"{person.count:>7,}  {printable(person.name)}" for person in named))
    else:
        say(
            "No photo is known to name a person. `photosearch index` reads the names that were given in Lightroom, "
            "digiKam, Picasa, Windows and Google Takeout."
        )
