"""`backtest`, `compare` and `plot`."""

from pathlib import Path
from typing import Any

import click

import portfolio
from portfolio import progress, storage
from portfolio.cli import options, output
from portfolio.cli.help import Command

RUN_CHARTS = (
    "wealth",
    "relative",
    "rolling",
    "drawdown",
    "contributions",
    "cost",
    "value",
    "regret",
    "weights",
)
CHARTS = (*RUN_CHARTS, "grid", "ranks")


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


@click.command()
@click.argument("run_dir", type=click.Path(path_type=Path))
@click.option(
    "--chart",
    "charts",
    multiple=True,
    type=click.Choice(CHARTS),
    help="Repeatable.  [default: wealth; grid for a tuning, regret for a simulation, ranks for a study]",
)
@click.option("--only", multiple=True, metavar="NAME", help="Draw only these results; repeatable.")
@click.option(
    "--benchmark",
    metavar="NAME",
    help="What the relative and rolling charts compare with.  [default: the run's benchmark]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A new .png, .svg or .pdf.  [default: a new CHART.png here]",
)
@click.option("--show", is_flag=True, help="Open a window; no file is written without --out.")
def plot(
    run_dir: Path,
    charts: tuple[str, ...],
    only: tuple[str, ...],
    benchmark: str | None,
    out: Path | None,
    show: bool,
) -> None:
    """Redraw figures from a saved run."""
    if out and out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.UsageError(f"--out {out} must end in .png, .svg or .pdf.")
    if out and len(charts) > 1:
        raise click.UsageError("--out names one file, so give one --chart.")
    output.require_new_file(out, "--out")
    with output.working("Drawing"):
        from portfolio.report.drawings import of_saved
        from portfolio.report.figures import canvas
        from portfolio.runs.reading import SavedRun

        drawings = of_saved(SavedRun.open(run_dir), charts, only, benchmark)
        for name, drawing in drawings.items() if out or not show else ():
            target = out or next(
                path for path in storage.numbered(Path(f"{name}.png"), ".png") if not path.exists()
            )
            content = canvas.render(drawing, target.suffix[1:].lower())
            with storage.replacing(target) as scratch:
                scratch.write_bytes(content)
            progress.say(f"Saved {target}")
    if show:
        canvas.open_windows(list(drawings.values()))
