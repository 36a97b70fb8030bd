"""`classify`."""

import click


@click.command()
def classify() -> None:
    """Not built yet."""
    raise click.UsageError("Not built yet.")
