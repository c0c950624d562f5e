"""`tune`."""

from typing import Any

import click

import portfolio
from portfolio.cli import options, output


@click.command()
@options.strategies
@click.option(
    "--grid",
    multiple=True,
    required=True,
    metavar="NAME=VALUES",
    help="As eta=0.01,0.1,1 or eta=log:0.01:1:20 or window=lin:2:30:15; repeatable.",
)
@options.windows
@options.data
@options.trading
@options.jobs
@options.scheduler
@options.saving
@options.as_json
def tune(
    strategies: tuple[str, ...],
    data: Any,
    terms: Any,
    windows: Any,
    saving: Any,
    as_json: bool,
    **settings: Any,
) -> None:
    """Judge a parameter grid walk-forward."""
    with output.working("Tuning", saving):
        tuning = portfolio.tune(
            portfolio.load(**data), options.only_strategy(strategies), **windows, **settings, **terms
        )
        summary = tuning.to_dict()
    output.print_notes([*summary["data"]["notes"], *summary["notes"]])
    output.finish(tuning, saving, summary, as_json, lambda terminal: terminal.print_tuning(summary))
