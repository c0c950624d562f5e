"""Options that several commands share. Those of the library derive from its `settings`.

A group hands the values that were given to the command as one dictionary, in the library's own names.
"""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from portfolio.settings import Data, Option, Paths, Report, Settings, Trading, Windows
from portfolio.settings.keywords import full_help
from portfolio.settings.trading import MANDATE

Command = Callable[..., Any]


def _group(name: str, options: Iterable[click.Option]) -> Callable[[Command], Command]:
    listed = list(options)

    def attach(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**given: Any) -> Any:
            values = {str(option.name): given.pop(str(option.name)) for option in listed}
            chosen = {key: value for key, value in values.items() if value not in (None, False, ())}
            return command(**given, **{name: chosen})

        gathered.__click_params__ = [*getattr(command, "__click_params__", []), *reversed(listed)]  # type: ignore[attr-defined]
        return gathered

    return attach


def _derived(name: str, settings: type[Settings], only: Iterable[str] = ()) -> Callable[[Command], Command]:
    declared = settings.declared()
    return _group(name, (_click_option(declared[key]) for key in only or declared))


def _repeating(name: str, settings: type[Settings], key: str, help: str) -> Callable[[Command], Command]:
    """The group as a study takes it, with one option as an axis of its table."""
    declared = settings.declared()
    axis = declared[key]._replace(value=declared[key].value._replace(repeats=True), help=help)
    return _group(name, map(_click_option, (declared | {key: axis}).values()))


def _click_option(declared: Option) -> click.Option:
    """It passes text on as it was typed: the library parses it."""
    value = declared.value
    text = full_help(declared)
    if value.metavar is None:
        return click.Option([*declared.flags, declared.name], is_flag=True, help=text)

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        if "FILE" in str(value.metavar) or "PATH" in str(value.metavar):
            return [CompletionItem(typed, type="file")]
        return [word for word in value.words if word.startswith(typed)]

    names = [*declared.flags, declared.name]
    return click.Option(
        names, metavar=value.metavar, multiple=value.repeats, help=text, shell_complete=complete
    )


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
    help="Such as ons, eg:eta=0.1, my_file.py:MyRule or weights.csv; `portfolio strategies` lists them. "
    "Repeat it to compare several.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
jobs = click.option("-j", "--jobs", type=int, metavar="N", help="Threads to use.  [default: every core]")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")

data = _derived("data", Data)
yahoo = _derived(
    "data", Data, ("tickers", "currency", "refresh", "offline", "start", "end", "allow_jumps", "repair")
)
trading = _derived("terms", Trading)
data_sets = _repeating("data", Data, "source", "A file, folder or named set; repeat for more sets.")
trading_at_costs = _repeating(
    "terms", Trading, "cost", "The cost of each purchase and sale, as 10bp or 0.1%; repeatable."
)
mandate = _derived("mandate", Trading, MANDATE)
report = _derived("report", Report)
benchmark = _derived("report", Report, ["benchmark"])
windows = _derived("windows", Windows)
paths = _derived("paths", Paths)
saving = _group(
    "saving",
    [
        click.Option(
            ["--out"],
            metavar="DIR",
            help="Where to save.  [default: a new folder under results/]",
            type=click.Path(path_type=Path),
        ),
        click.Option(["--no-save"], is_flag=True, help="Write no files."),
    ],
)


def backtesting(command: Command) -> Command:
    """Every option of `backtest`; `compare` takes the same ones as overrides."""
    for attach in reversed((strategies, data, trading, report, jobs, saving, as_json)):
        command = attach(command)
    return command


def only_strategy(given: tuple[str, ...]) -> str:
    if len(given) != 1:
        raise click.UsageError("This command takes exactly one --strategy.")
    return given[0]
