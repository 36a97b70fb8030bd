"""The `photosearch` command. Each subcommand's module loads only when it is run."""

import gc
import sys
from functools import partial
from importlib import import_module

import click

from photosearch import __version__
from photosearch.cli.output import examples, say, show
from photosearch.errors import PhotosearchError
from photosearch.process_settings import prepare_own_process
from photosearch.user_text import printable

# Each command is the attribute of its own name in this module of the package.
COMMANDS = {
    "index": "indexing",
    "search": "search",
    "tui": "tui",
    "info": "info",
    "status": "status",
    "tags": "tags",
    "people": "people",
    "classify": "classify",
    "duplicates": "duplicates",
    "saved": "saved",
    "forget": "indexing",
    "relocate": "indexing",
    "backup": "backup",
    "restore": "backup",
    "daemon": "daemon",
    "completion": "main",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = COMMANDS.get(cmd_name)
        return getattr(import_module(f"photosearch.cli.{module}"), cmd_name) if module else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="photosearch")
def cli() -> None:
    """Find any photo on your own computer by describing it.

    \b
    Examples:
      photosearch index ~/Pictures
      photosearch search sunset in Lisbon last summer
      photosearch tui
    """


def main() -> None:
    prepare_own_process()
    try:
        status = cli.main(prog_name="photosearch", standalone_mode=False, windows_expand_args=False)
    except click.ClickException as error:
        if not isinstance(error, click.exceptions.NoArgsIsHelpError):  # any other message may quote an argument
            error.format_message = partial(printable, error.format_message())  # type: ignore[method-assign]
        error.show()
        status = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        say("Stopped. What was done is kept.")
        status = 130
    except PhotosearchError as error:
        say(f"Error: {error}")
        status = 1
    except OSError as error:
        say(f"Error: {error}. Check that the disk has room and that you may use that path.")
        status = 1
    gc.freeze()  # spares the last garbage collection, which is a tenth of a quick command
    sys.exit(status)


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
