"""`daemon`."""

import click


@click.command()
def daemon() -> None:
    """Not built yet."""
    raise click.UsageError("Not built yet.")
