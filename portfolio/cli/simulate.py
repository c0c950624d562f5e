"""`simulate`."""

from pathlib import Path
from typing import Any

import click

import portfolio
from portfolio import progress
from portfolio.cli import options, output
from portfolio.cli.help import Command


@click.command(cls=Command)
@click.argument("config", required=False, type=click.Path(path_type=Path))
@options.strategies
@click.option(
    "--market",
    metavar="KIND",
    help="alternating, random-walk, regimes, bootstrap or adversary.  "
    "[default: random-walk; bootstrap with data]",
)
@options.paths
@click.option(
    "--save-market",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the first path's ratios as CSV.",
)
@options.data
@options.mandate
@options.jobs
@options.scheduler
@options.saving
@options.as_json
def simulate(
    config: Path | None,
    strategies: tuple[str, ...],
    market: str | None,
    save_market: Path | None,
    paths: Any,
    data: Any,
    mandate: Any,
    saving: Any,
    as_json: bool,
    **settings: Any,
) -> None:
    """Draw regret against the horizon on generated markets.

    The markets have no dates, so a table of weights cannot run on them. Data is used only by bootstrap.

    CONFIG is the run.toml of a saved simulation; options override it. One that names a Python file runs that
    file.
    """
    output.require_new_file(save_market, "--save-market")
    with output.working("Simulating", saving):
        given = {**paths, **mandate, **settings}
        if config is None:
            market = market or ("bootstrap" if data else "random-walk")
            source = portfolio.load(**data) if data or market == "bootstrap" else None
            study = portfolio.simulate(market, strategies or ["ons", "eg", "ogd"], data=source, **given)
        else:
            study = portfolio.simulate_config(
                config, market=market, strategies=strategies, data=data, **given
            )
        summary = study.to_dict()
        if save_market:
            output.save_table(study.first_path(), save_market)
            progress.say(f"Saved {save_market}; read it with --kind ratios.")
    source = study.generator.source
    output.print_notes(source.notes if source else ())
    output.finish(study, saving, summary, as_json, lambda terminal: terminal.print_simulation(summary))
