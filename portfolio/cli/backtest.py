"""`backtest` and `compare`."""

from pathlib import Path
from typing import Any

import click

import portfolio
from portfolio.cli import options, output
from portfolio.cli.help import Command


@click.command(cls=Command)
@options.backtesting
def backtest(
    strategies: tuple[str, ...],
    data: Any,
    terms: Any,
    report: Any,
    jobs: int | None,
    saving: Any,
    as_json: bool,
) -> None:
    """Run strategies (by default ons) on one market."""
    with output.working("Working", saving):
        comparison = portfolio.compare(
            portfolio.load(**data), strategies or ["ons"], jobs=jobs, **report, **terms
        )
    _report(comparison, saving, as_json)


@click.command(cls=Command)
@click.argument("config", type=click.Path(path_type=Path))
@options.backtesting
def compare(config: Path, terms: Any, report: Any, saving: Any, as_json: bool, **overrides: Any) -> None:
    """Run the strategies of a TOML file; options override it.

    A config that names a Python file runs that file.
    """
    with output.working("Working", saving):
        comparison = portfolio.compare_config(config, **overrides, **report, **terms)
    _report(comparison, saving, as_json)


def _report(comparison: Any, saving: Any, as_json: bool) -> None:
    if "no_save" not in saving:
        from portfolio.experiments.workload import begin_regret_curve

        begin_regret_curve(comparison[0])
    with output.working("Measuring regret"):
        summary = comparison.to_dict()
        if as_json:
            summary["details"] = comparison.details()
    output.print_notes(summary["data"]["notes"])
    output.print_notes(
        f"{result['name']}: {note}" for result in summary["results"] for note in result["notes"]
    )
    output.finish(
        comparison,
        saving,
        summary,
        as_json,
        lambda terminal: terminal.print_backtest(summary, comparison.requested),
    )
