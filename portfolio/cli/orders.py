"""`orders`."""

import sys
from pathlib import Path
from typing import Any

import click

import portfolio
from portfolio import progress
from portfolio.cli import options, output
from portfolio.cli.help import Command
from portfolio.errors import printable

DOUBTFUL = 3  # the exit status; 1 and 2 are those of errors


@click.command(cls=Command)
@options.strategies
@click.option(
    "--holdings",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A table of asset,shares, or a broker's export.",
)
@click.option(
    "--journal",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Follow the calendar, and keep holdings, orders and money in this CSV from run to run.",
)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Take the data, terms and strategy from this.",
)
@options.data
@options.trading
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV instead of a table.")
@options.as_json
def orders(
    strategies: tuple[str, ...],
    holdings: Path | None,
    journal: Path | None,
    config: Path | None,
    data: Any,
    terms: Any,
    as_csv: bool,
    as_json: bool,
) -> None:
    """List the trades from your holdings to the next weights. It places none.

    It takes one strategy. --deposit is the money that you add now. With --journal it rebalances only when
    that is due, and exits with status 3 if the orders need a look first. Otherwise it rebalances now.
    """
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    if not config and not data.keys() & {"source", "tickers"}:
        raise click.UsageError("Orders need your prices: give --data, --tickers or --config.")
    with output.working("Replaying the history"):
        from portfolio.data.holdings import read_holdings

        decimal = data.get("decimal")
        encoding = data.get("encoding")
        held = read_holdings(holdings, decimal=decimal, encoding=encoding) if holdings else None
        strategy = options.only_strategy(strategies) if strategies or not config else None
        market = None if config else portfolio.load(**data)
        plan = portfolio.orders(market, strategy, held, journal=journal, config=config, data=data, **terms)
    output.print_notes(plan.notes)
    if as_csv:
        from portfolio.runs.files import write_csv

        write_csv(plan.table.assign(as_of=plan.as_of).set_index("as_of", append=True), sys.stdout.buffer)
        sys.stdout.flush()
    else:
        from portfolio.report.orders import print_orders

        summary = plan.to_dict()
        output.print_result(summary, as_json, lambda _: print_orders(summary))
    for doubt in plan.doubts:
        progress.say(f"Check: {printable(doubt.text)}")
    if plan.doubts:
        click.get_current_context().exit(DOUBTFUL)
