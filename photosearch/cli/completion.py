"""`completion`."""

import click

from photosearch.cli.output import show


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and options in your shell.

    \b
    Examples:
      photosearch completion bash >> ~/.bashrc
      photosearch completion fish > ~/.config/fish/completions/photosearch.fish
    """
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script
    show(script(context.find_root().command, {}, "photosearch", "_PHOTOSEARCH_COMPLETE").source())
