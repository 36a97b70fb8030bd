"""`completion`."""

import click

from photosearch.cli.arguments import examples
from photosearch.cli.output import show


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
@examples("completion bash >> ~/.bashrc", "completion fish > ~/.config/fish/completions/photosearch.fish")
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and options in your shell."""
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script
    show(script(context.find_root().command, {}, "photosearch", "_PHOTOSEARCH_COMPLETE").source())
