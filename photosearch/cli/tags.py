"""`tags`."""

import click


@click.command()
def tags() -> None:
    """Not built yet."""
    raise click.UsageError("Not built yet.")
