"""`--help`, with the options under headings."""

import click

from portfolio.settings import Data, Paths, Trading, Windows
from portfolio.settings.data import FILE_OPTIONS
from portfolio.settings.trading import ACCOUNT, MANDATE

# An option goes under the first heading that has it.
_HEADINGS = {
    "Reading a file": (*FILE_OPTIONS, "allow_jumps", "repair"),
    "Yahoo": ("tickers", "currency", "refresh", "offline"),
    "Data": tuple(Data.declared()),
    "Mandate": (*MANDATE, "universe"),
    "Account": ("capital", *ACCOUNT),
    "Trading": tuple(Trading.declared()),
    "Windows": tuple(Windows.declared()),
    "Paths": tuple(Paths.declared()),
    "Output": ("out", "no_save", "as_json", "as_csv", "layout"),
}


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                heading = next(
                    (title for title, names in _HEADINGS.items() if parameter.name in names), "Options"
                )
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)
