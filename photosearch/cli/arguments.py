"""Turns shell arguments into a query: tells options from exclusions, and puts back quotes that were removed."""

import re
from collections.abc import Sequence

import click

from photosearch.query.filter_values import QUOTES, quote
from photosearch.query.filters import FILTERS


class QueryCommand(click.Command):
    """A command that takes a query, in which `-night` and `-date:2020` are exclusions and not options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Only exact option names are options. All else moves behind a `--`."""
        takes_value = {
            name: not param.is_flag
            for param in self.get_params(ctx)
            if isinstance(param, click.Option)
            for name in param.opts
        }
        options: list[str] = []
        words: list[str] = []
        rest = iter(args)
        for argument in rest:
            name = argument.partition("=")[0] if argument.startswith("--") else argument
            if argument == "--":
                words += rest
            elif name in takes_value:
                options.append(argument)
                if takes_value[name] and name == argument:
                    value = next(rest, None)
                    if value is None:
                        return super().parse_args(ctx, options)
                    options.append(value)
            elif "-n" in takes_value and re.fullmatch(r"-n\d+", argument):
                options.append(argument)
            elif re.fullmatch(r"--[a-z-]+", name) and not ctx.resilient_parsing:
                raise click.NoSuchOption(name, possibilities=list(takes_value), ctx=ctx)
            else:
                words.append(argument)
        return super().parse_args(ctx, [*options, "--", *words] if words else options)


def join_arguments(args: Sequence[str]) -> str:
    return " ".join(_requoted(argument, alone=len(args) == 1) for argument in args)


def _requoted(argument: str, *, alone: bool) -> str:
    words = argument.split()
    if len(words) < 2 or any(_is_syntax(word) for word in words[1:]):
        return argument
    name = _filter_name(argument)
    # The parser can find where most values end by asking the library. It needs the quotes only for the others. A
    # single argument such as `folder:Trips beach` may be a whole query, so it is left as it is.
    if name and (
        FILTERS[name].needs_quotes == "always" or (FILTERS[name].needs_quotes == "among others" and not alone)
    ):
        start = argument.replace("：", ":").index(":") + 1
    elif not name and not alone and argument[0] == "-" and argument[1].isalpha():
        start = 1
    else:
        return argument
    value = argument[start:]
    return argument if not value.strip() or value[0] in QUOTES else argument[:start] + quote(value)


def _filter_name(text: str) -> str:
    name, colon, _ = text.removeprefix("-").replace("：", ":").partition(":")
    return name.lower() if colon and name.lower() in FILTERS else ""


def _is_syntax(word: str) -> bool:
    return word == "+" or (word[0] == "-" and word[1:2].isalpha()) or bool(_filter_name(word) and word[-1] != ":")
