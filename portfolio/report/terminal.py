"""Results as tables for a terminal."""

import math
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from portfolio.errors import listing, printable
from portfolio.report import columns, formats
from portfolio.report.catalogue import spell_default
from portfolio.strategies.parameters import spell_all

Row = Sequence[str] | None  # None draws a rule
_SYMBOLS = "n assets, T periods, t so far; D = sqrt 2, G = spread sqrt n."


def line(text: str = "") -> None:
    print(printable(text))


def paragraph(text: str) -> None:
    """Wrapped between words on a terminal, and one line in a pipe."""
    width = min(Console().width, 110) if sys.stdout.isatty() else sys.maxsize
    for part in textwrap.wrap(printable(text), width, break_on_hyphens=False):
        print(part)


def table(headings: Sequence[str], rows: Iterable[Row], *, numbers: bool = True) -> None:
    """The first column is text. Numbers are never cut short: a narrow terminal wraps the lines instead."""
    grid = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 0, 0, 0 if numbers else 1))
    listed = [row and [printable(cell) for cell in row] for row in rows]
    for position, heading in enumerate(headings):
        is_number = numbers and position > 0
        grid.add_column(Text(heading), justify="right" if is_number else "left", overflow="fold")
    for row in listed:
        if row is None:
            grid.add_section()
        else:
            grid.add_row(*map(Text, row))
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 1000 if numbers else 120)
    if numbers:
        natural = console.measure(grid, options=console.options.update_width(1000)).maximum
        if natural + len(headings) <= console.width:
            grid.padding = (0, 0, 0, 1)
        console.width = max(console.width, natural)
    console.print(grid)


def _marks(result: Mapping[str, Any]) -> str:
    marks = {"*": result["hindsight"], "+": result.get("mandate") == "ignored"}
    return " ".join(["", *(mark for mark, applies in marks.items() if applies)])


def _result_rows(results: Sequence[Mapping[str, Any]], shown: Sequence[columns.Column]) -> list[Row]:
    return [
        [result["name"] + _marks(result), *(column.text(result) for column in shown)] for result in results
    ]


def _result_table(results: Sequence[Mapping[str, Any]], shown: Sequence[columns.Column]) -> None:
    shown = columns.filled(shown, results)
    table(["strategy", *(column.heading for column in shown)], _result_rows(results, shown))


def print_backtest(summary: Mapping[str, Any], requested: int) -> None:
    results = summary["results"]
    asked = results[:requested]
    line(formats.describe_data(summary["data"]))
    line(formats.describe_trading(summary["trading"]))
    for result in results:
        if result["trading"] != summary["trading"]:
            line(f"{result['name']}: {formats.describe_trading(result['trading'])}")
    line()
    _print_performance(summary, requested)
    _print_guarantees(asked)
    if accounts := columns.accounts(results):
        line()
        line("The account")
        _result_table(accounts, columns.account_columns(accounts))
        line(columns.ACCOUNT_LEGEND)
    if breaches := columns.breach_rows(asked):
        line()
        line("The limits between trades")
        table(columns.BREACH_HEADINGS, breaches)
    _print_verdicts(asked)
    _print_regret(results, requested)


def _print_performance(summary: Mapping[str, Any], requested: int) -> None:
    results = summary["results"]
    benchmark = summary["benchmark"]
    measures = columns.performance(summary["trading"], summary["data"])
    costs = columns.COSTS if any(result["costs"] for result in results) else ()
    regrets = (*columns.main_regret(results), *columns.switching_regret(results))
    shown = columns.filled([*measures, *costs, *regrets], results)
    rows = _result_rows(results, shown)
    added = [None, *rows[requested:]] if rows[requested:] else []
    table(["strategy", *(column.heading for column in shown)], rows[:requested] + added)
    span = ", for each period" if measures == columns.PERFORMANCE else ""
    line(f"* hindsight: it knows the whole future. Turnover is one-way{span}.")
    if any(result["mandate"] == "ignored" for result in results):
        line("+ ignores the mandate.")
    if benchmark["kind"] == "prices":
        figures = columns.filled(columns.UNTRADED, [benchmark])
        described = ", ".join(f"{column.heading} {column.text(benchmark)}" for column in figures)
        paragraph(f"The benchmark, {benchmark['name']}: {described}.")


def _print_guarantees(asked: Sequence[Mapping[str, Any]]) -> None:
    sentences = [promise["sentence"] for result in asked for promise in result["guarantees"]]
    if sentences:
        line()
        line("Guarantees")
    for sentence in sentences:
        paragraph(sentence)


def _print_verdicts(asked: Sequence[Mapping[str, Any]]) -> None:
    """Of several, a row for each, and the words for the one that did best."""
    rows = columns.judged(asked)
    line()
    if len(rows) > 1:
        line(f"Against {rows[0]['benchmark']}")
        _result_table(rows, columns.verdict_columns(rows))
        paragraph(columns.verdict_legend(rows))
        line()
    paragraph(max(rows, key=_merit, default=asked[0])["verdict"])


def _merit(row: Mapping[str, Any]) -> tuple[bool, float, float]:
    return not row["hindsight"], row["more_money"] or 0.0, row["excess_growth"]


def _print_regret(results: Sequence[Mapping[str, Any]], requested: int) -> None:
    """Among several, a bound gets a sentence only if it is on something that no table shows."""
    asked = results[:requested]
    line()
    if columns.has_friction(results):
        line("The targets, traded every period at no cost")
        _result_table(asked, columns.of("regret", "regret_bound"))
    for result in asked:
        is_in_a_table = requested > 1 and math.isfinite(result["regret_bound"])
        if not is_in_a_table and (bound := columns.describe_bound(result)):
            paragraph(bound)
    paragraph(columns.describe_comparator(results[-1]["comparator"]))


def print_tuning(summary: Mapping[str, Any]) -> None:
    line(formats.describe_data(summary["data"]))
    line(f"{summary['strategy']}, tested from {summary['start']} to {summary['end']}")
    line(formats.describe_trading(summary["trading"]))
    line()
    results = [
        {**summary[key], "name": key.replace("_", "-"), "hindsight": key == "hindsight"}
        for key in ("walk_forward", "hindsight", "default")
        if summary[key]
    ]
    shown = columns.filled(
        [*columns.performance(summary["trading"], summary["data"]), *columns.COSTS], results
    )
    benchmark = summary["benchmark"]
    last_row = [f"benchmark {benchmark['name']}", *(column.text(benchmark) for column in shown)]
    table(
        ["parameters", *(column.heading for column in shown)], [*_result_rows(results, shown), None, last_row]
    )
    line(f"* {spell_all(summary['hindsight']['params'])}, chosen knowing the tested dates.")
    line()
    paragraph(summary["walk_forward"]["verdict"])
    line()
    picks = [[pick["start"], pick["end"], spell_all(pick["params"])] for pick in summary["picks"]]
    table(
        ["held from", "to", "pick"],
        picks if len(picks) <= 40 else [*picks[:10], ["...", "", ""], *picks[-10:]],
        numbers=False,
    )
    line()
    overfitting = formats.percent(summary["overfitting_probability"])
    if summary["overfitting_chance_level"] is not None:
        overfitting += f" (chance alone gives {formats.percent(summary['overfitting_chance_level'])})"
    line(f"Probability of backtest overfitting: {overfitting}")
    line(
        f"Deflated Sharpe ratio of the hindsight pick, on returns above {benchmark['name']}: "
        f"{formats.percent(summary['deflated_sharpe'])}"
    )


def print_simulation(summary: Mapping[str, Any]) -> None:
    horizons = summary["horizons"]
    decades = [place for place, horizon in enumerate(horizons[:-1]) if str(horizon).rstrip("0") == "1"]
    shown = [*decades[-3:], -1]
    line(
        f"{summary['market']} market: {formats.counted(len(summary['assets']), 'asset')}, "
        f"{formats.counted(summary['paths'], 'path')}, seed {summary['seed']}"
    )
    line("Median regret at each horizon T")
    line()
    rows = [
        [
            result["name"],
            *(formats.decimal(result["median"][place], 2) for place in shown),
            formats.decimal(result["regret_bound"][-1], 2),
            *_growth_cells(result["growth"]),
        ]
        for result in summary["results"]
    ]
    table(
        ["strategy", *(f"T={horizons[place]:,}" for place in shown), "bound", "exponent", "grows like"], rows
    )
    line("The exponent of T is 0 for ln T, 0.5 for sqrt T and 1 for T. Its interval is 95%, over paths.")
    if any(result["growth"] and result["growth"]["law"] == "undetermined" for result in summary["results"]):
        line("undetermined: these paths cannot tell the laws apart. More --paths or --periods may.")


def _growth_cells(growth: Mapping[str, Any] | None) -> list[str]:
    if growth is None:
        return [formats.MISSING, formats.MISSING]
    if growth["exponent"] is None:
        return [formats.MISSING, growth["law"]]
    return [formats.estimate(growth["exponent"], growth["interval"]), growth["law"]]


def print_assets(summary: Mapping[str, Any]) -> None:
    line(formats.describe_data(summary["data"]))
    line()

    def extreme(move: Mapping[str, Any] | None) -> str:
        return f"{formats.percent(move['return'])} {move['date']}" if move else formats.MISSING

    rows = [
        [
            asset["name"],
            *(formats.plain(asset[key]) for key in ("first", "last", "quotes", "gaps")),
            formats.MISSING if asset["multiple"] is None else f"{asset['multiple']:.6g}",
            extreme(asset["worst"]),
            extreme(asset["best"]),
        ]
        for asset in summary["assets"]
    ]
    table(["asset", "first", "last", "quotes", "gaps", "multiple", "worst move", "best move"], rows)
    by_role: dict[tuple[str, str], list[str]] = {}
    for column in summary["columns"]:
        by_role.setdefault((column["file"], column["role"]), []).append(column["heading"])
    if by_role:
        line()
        roles = [[file, listing(headings, 12), role] for (file, role), headings in by_role.items()]
        table(["file", "columns", "read as"], roles, numbers=False)
    for note in summary["notes"]:
        line(f"Note: {note}")


def print_strategies(entries: Sequence[Mapping[str, Any]]) -> None:
    rows = [
        [entry["name"], entry["title"], entry["guarantee"], entry["mandate"], entry["work"]]
        for entry in entries
    ]
    table(["name", "strategy", "guarantee", "mandate", "work in a period"], rows, numbers=False)
    line("A guarantee is a bound on regret, unless it says otherwise.")
    line("Under a mandate, a native rule keeps to the limits itself; a projected one is moved inside them.")
    line("The table is for each strategy's default parameters.")
    line(_SYMBOLS)
    line("`portfolio strategies NAME` gives a strategy's rule, parameters and paper.")


def print_strategy(entry: Mapping[str, Any]) -> None:
    line(f"{entry['name']}: {entry['title']}")
    print(f"\n{textwrap.fill(entry['rule'], 80)}\n")
    for label, key in (
        ("Guarantee", "guarantee"),
        ("Under a mandate, at its defaults", "mandate"),
        ("Work in a period", "work"),
        ("Paper", "paper"),
    ):
        if entry[key]:
            line(f"{label}: {entry[key]}")
    if entry["params"]:
        line()
        rows = [
            [param["name"], spell_default(param), f"{param['meaning']} ({param['range']})"]
            for param in entry["params"]
        ]
        table(["parameter", "default", "meaning"], rows, numbers=False)
    print(f"\n{_SYMBOLS}\nx: weights, r: ratios, g = r / r.x, u: uniform weights, cen: less the mean.")
