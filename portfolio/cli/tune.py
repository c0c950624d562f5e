"""`tune`."""

from pathlib import Path
from typing import Any

import click

import portfolio
from portfolio.cli import options, output
from portfolio.cli.help import Command


@click.command(cls=Command)
@click.argument("config", required=False, type=click.Path(path_type=Path))
@options.strategies
@click.option(
    "--grid",
    multiple=True,
    metavar="NAME=VALUES",
    help="As eta=0.01,0.1,1 or eta=log:0.01:1:20 or window=lin:2:30:15; repeatable.",
)
@options.windows
@options.data
@options.trading
@options.benchmark
@options.jobs
@options.scheduler
@options.saving
@options.as_json
def tune(
    config: Path | None,
    strategies: tuple[str, ...],
    grid: tuple[str, ...],
    report: Any,
    data: Any,
    terms: Any,
    windows: Any,
    saving: Any,
    as_json: bool,
    **settings: Any,
) -> None:
    """Judge a grid of one strategy's parameters, walk-forward.

    CONFIG is the run.toml of a saved tuning; options override it. It runs any Python file that it names.
    """
    if config is None and not grid:
        raise click.UsageError("Give a --grid, as in --grid eta=0.01,0.1,1, or a saved tuning's run.toml.")
    given = {**windows, **report, **settings, **terms}
    with output.working("Tuning", saving):
        if config is None:
            tuning = portfolio.tune(portfolio.load(**data), options.only_strategy(strategies), grid, **given)
        else:
            tuning = portfolio.tune_config(config, strategies=strategies, grid=grid, data=data, **given)
        summary = tuning.to_dict()
    output.print_notes([*summary["data"]["notes"], *summary["notes"]])
    output.finish(tuning, saving, summary, as_json, lambda terminal: terminal.print_tuning(summary))
