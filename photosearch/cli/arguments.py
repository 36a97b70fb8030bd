"""A command that takes a query, in which `-night` and `-date:2020` are exclusions and not options."""

from __future__ import annotations

import re

import click


class QueryCommand(click.Command):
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
