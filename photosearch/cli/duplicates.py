"""`duplicates`."""

import click


@click.command()
def duplicates() -> None:
    """Not built yet."""
    raise click.UsageError("Not built yet.")
