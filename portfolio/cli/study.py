"""`study`."""

from pathlib import Path
from typing import Any

import click

import portfolio
from portfolio.cli import options, output
from portfolio.cli.help import Command


@click.command(cls=Command)
@click.argument("config", required=False, type=click.Path(path_type=Path))
@options.strategies
@options.data_sets
@options.trading_at_costs
@options.benchmark
@click.option(
    "--metric",
    multiple=True,
    metavar="NAME",
    help="The figure in each cell, such as sharpe, regret or p_adjusted; repeatable.  [default: wealth]",
)
@click.option(
    "--format",
    "layout",
    type=click.Choice(["table", "markdown", "latex", "csv"]),
    help="How to print the table.  [default: table]",
)
@options.jobs
@options.scheduler
@options.saving
@options.as_json
def study(
    data: Any, terms: Any, report: Any, layout: str | None, saving: Any, as_json: bool, **asked: Any
) -> None:
    """Tabulate strategies by data sets and costs.

    -d, -s, --cost and --metric repeat. Or a CONFIG lists the sets as [[data]]; options override it.
    """
    if layout and as_json:
        raise click.UsageError("Give --format or --json, not both.")
    with output.working("Working", saving):
        from portfolio.report import study_tables

        found = portfolio.study(data.pop("source", ()), data=data, full=as_json, **asked, **report, **terms)
        summary = found.to_dict()
    output.print_notes(f"{each['name']}: {note}" for each in summary["data"] for note in each["notes"])
    output.print_notes(found.notes)

    def print_table(_: Any) -> None:
        if layout in (None, "table"):
            study_tables.print_study(summary)
        else:
            print(found.text(layout), end="")

    output.finish(found, saving, summary, as_json, print_table)
