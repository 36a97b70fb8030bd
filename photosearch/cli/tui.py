"""`tui`."""

import click


@click.command()
def tui() -> None:
    """Not built yet."""
    raise click.UsageError("Not built yet.")
