"""`plot`."""

from pathlib import Path

import click

from portfolio import progress, storage
from portfolio.cli import output

RUN_CHARTS = (
    "wealth",
    "relative",
    "rolling",
    "drawdown",
    "contributions",
    "cost",
    "capacity",
    "value",
    "regret",
    "weights",
)
CHARTS = (*RUN_CHARTS, "grid", "ranks")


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
@click.option("--start", metavar="DATE", help="First date to draw; wealth starts from 1 there.")
@click.option("--end", metavar="DATE", help="Last date to draw.")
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
    start: str | None,
    end: str | None,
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
        from portfolio.report.curves import Span
        from portfolio.report.drawings import of_saved
        from portfolio.report.figures import canvas
        from portfolio.runs.reading import SavedRun

        drawings = of_saved(SavedRun.open(run_dir), charts, only, benchmark, Span(start, end))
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
