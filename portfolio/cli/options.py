"""Options that several commands share, each declared once.

A group hands its values to the command as one dictionary, in the library's own argument names.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]


def _group(name: str, *options: click.Option) -> Callable[[Command], Command]:
    def attach(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**given: Any) -> Any:
            values = {str(option.name): given.pop(str(option.name)) for option in options}
            chosen = {
                key: value
                for key, value in values.items()
                if value is not None and value is not False and value != ()
            }
            return command(**given, **{name: chosen})

        gathered.__click_params__ = [*getattr(command, "__click_params__", []), *reversed(options)]  # type: ignore[attr-defined]
        return gathered

    return attach


def _option(names: str, metavar: str | None, text: str, **settings: Any) -> click.Option:
    return click.Option(names.split(), metavar=metavar, help=text, **settings)


def _flag(name: str, text: str) -> click.Option:
    return click.Option([name], is_flag=True, help=text)


def complete_strategy(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from portfolio.strategies import REGISTRY

    return [key for key in REGISTRY if key.startswith(typed)]


strategies = click.option(
    "-s",
    "--strategy",
    "strategies",
    multiple=True,
    metavar="NAME[:k=v,...]",
    shell_complete=complete_strategy,
    help="Such as ons, eg:eta=0.1 or my_file.py:MyRule. `portfolio strategies` lists them.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
jobs = click.option("-j", "--jobs", type=int, metavar="N", help="Threads to use.  [default: every core]")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
regret_points = click.option(
    "--regret-points", type=int, metavar="N", help="Dates on the regret curves.  [default: 200]"
)

_YAHOO = (
    _option("--tickers", "A,B", "Download these from Yahoo."),
    _option("--currency", "CODE", "Convert the tickers to this.  [default: the first ticker's]"),
    _flag("--refresh", "Download again, whatever is cached."),
    _flag("--offline", "Use only what is cached."),
    _option("--start", "DATE", "First date, inclusive."),
    _option("--end", "DATE", "Last date, inclusive."),
    _flag("--allow-jumps", "Accept 100-fold moves that look like a change of unit."),
)
yahoo = _group("data", *_YAHOO)
data = _group(
    "data",
    _option(
        "-d --data source",
        "PATH|NAME",
        "A file, folder or named set; repeat to join on dates.  [default: sample]",
        multiple=True,
        type=click.Path(readable=False),
    ),
    _option(
        "--kind",
        None,
        "What the numbers are.",
        type=click.Choice(["prices", "ratios", "returns", "percent"], case_sensitive=False),
    ),
    _option("--column", "NAME", "The price column of an OHLCV or long table."),
    _option("--date-format", "FORMAT", "Such as %d/%m/%Y, where the dates are ambiguous."),
    _option("--decimal", "MARK", "The decimal mark, . or , where the numbers are ambiguous."),
    _option("--assets", "A,B", "Only these assets."),
    _option("--periods-per-year", "N", "For annual figures on data with no dates.", type=float),
    *_YAHOO,
)
_TRADING = (
    _option("--cost", "RATE", "For each side, as 10bp or 0.1%."),
    _option("--lag", "N", "Trade to the target of N closes earlier."),
    _option("--band", "RATE", "Trade only if a weight is further than this from its target, as 2%."),
    _option("--delisted", "sell|zero", "What becomes of a position when its quotes end.  [default: sell]"),
    _option("--cash", "RATE", "Add a cash asset that earns this yearly rate, as 3%."),
    _option(
        "--rebalance",
        "WHEN",
        "every, daily, weekly, monthly, quarterly, yearly, or N periods.  [default: every]",
    ),
    _option("--risk-free", "RATE", "The yearly rate in Sharpe's ratio.  [default: 0%]"),
)
trading = _group("terms", *_TRADING)
saving = _group(
    "saving",
    _option(
        "--out",
        "DIR",
        "Where to save.  [default: a new folder under results/]",
        type=click.Path(path_type=Path),
    ),
    _flag("--no-save", "Write no files."),
)


def backtesting(command: Command) -> Command:
    """Every option of `backtest`; `compare` takes the same ones as overrides."""
    for attach in reversed((strategies, data, trading, regret_points, jobs, saving, as_json)):
        command = attach(command)
    return command


def only_strategy(given: tuple[str, ...]) -> str:
    if len(given) != 1:
        raise click.UsageError("This command takes exactly one --strategy.")
    return given[0]
