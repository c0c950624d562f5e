"""`simulate`."""

from pathlib import Path
from typing import Any

import click

import portfolio
from portfolio import progress
from portfolio.cli import options, output


@click.command()
@options.strategies
@click.option(
    "--market",
    metavar="KIND",
    help="alternating, random-walk, regimes, bootstrap or adversary.  "
    "[default: random-walk; bootstrap with data]",
)
@click.option("-T", "--periods", type=int, metavar="N", help="The longest horizon.  [default: 10000]")
@click.option("--paths", type=int, metavar="N", help="[default: 20; 1 alternating, 4 adversary]")
@click.option("--seed", type=int, metavar="N", help="[default: 0]")
@click.option("--n-assets", type=int, metavar="N", help="[default: 5; 2 alternating and adversary]")
@click.option("--volatility", type=float, metavar="X", help="Of the log ratios in a period.  [default: 0.02]")
@click.option("--correlation", type=float, metavar="X", help="Between any two assets.  [default: 0.3]")
@click.option(
    "--block", type=int, metavar="N", help="Periods in a regime (250 on average) or a bootstrap block (20)."
)
@click.option(
    "--save-market",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the first path's ratios as CSV.",
)
@options.data
@options.jobs
@options.scheduler
@options.saving
@options.as_json
def simulate(
    strategies: tuple[str, ...],
    market: str | None,
    save_market: Path | None,
    data: Any,
    saving: Any,
    as_json: bool,
    **settings: Any,
) -> None:
    """Draw regret against the horizon on generated markets."""
    output.require_new_file(save_market, "--save-market")
    with output.working("Simulating", saving):
        market = market or ("bootstrap" if data else "random-walk")
        source = portfolio.load(**data) if data or market == "bootstrap" else None
        given = {name: value for name, value in settings.items() if value is not None}
        study = portfolio.simulate(market, strategies or ["ons", "eg", "ogd"], data=source, **given)
        summary = study.to_dict()
        if save_market:
            output.save_table(study.first_path(), save_market)
            progress.say(f"Saved {save_market}; read it with --kind ratios.")
    output.print_notes(source.notes if source else ())
    output.finish(study, saving, summary, as_json, lambda terminal: terminal.print_simulation(summary))
