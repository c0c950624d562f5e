"""`data show` and `data fetch`."""

import sys
from pathlib import Path
from typing import Any

import click

from portfolio import progress
from portfolio.cli import options, output


@click.group("data")
def data_commands() -> None:
    """See how an input is read, or save Yahoo prices."""


@data_commands.command(
    short_help="Show what is read from a file or named set.",
)
@click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[PATH|NAME]...")
@options.data
@options.as_json
def show(paths: tuple[str, ...], data: Any, as_json: bool) -> None:
    """List the assets, their spans, gaps, extremes and multiples, each column's role, and every note."""
    with output.working("Reading"):
        from portfolio.loading import load
        from portfolio.market.overview import describe_assets, describe_market

        market = load(**{**data, "source": [*paths, *data.get("source", ())]})
        summary = {
            "assets": describe_assets(market),
            "columns": [role._asdict() for role in market.origin.quotes.roles],
            "notes": list(market.notes),
            "data": describe_market(market),
        }
    output.print_result(summary, as_json, lambda terminal: terminal.print_assets(summary))


@data_commands.command()
@options.yahoo
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="FILE", help="A new file.  [default: print the CSV]"
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def fetch(data: Any, out: Path | None, force: bool) -> None:
    """Save adjusted daily closes from Yahoo as CSV."""
    if "tickers" not in data:
        raise click.UsageError("Name the tickers, as in --tickers AAPL,MSFT.")
    output.require_new_file(None if force else out, "--out")
    with output.working("Fetching"):
        from portfolio.loading import load
        from portfolio.market.closes import span
        from portfolio.runs.files import write_csv

        market = load(**data)
        table = market.origin.quotes.in_order().table
        table = table.iloc[slice(*span(table.index, data.get("start"), data.get("end")))].rename_axis("date")
    output.print_notes(market.notes)
    if out:
        output.save_table(table, out)
        progress.say(f"Saved {out}")
    else:
        write_csv(table, sys.stdout.buffer)
