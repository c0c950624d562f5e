"""A study's table, shaded by rank."""

import numpy as np
from matplotlib.figure import Figure

from portfolio.experiments.study.table import Table
from portfolio.report import formats, study_tables
from portfolio.report.figures import canvas
from portfolio.report.names import short


def ranks(figure: Figure, table: Table) -> None:
    places = np.column_stack([table.ranks, table.mean_rank])
    rows, columns = places.shape
    names = [short(label) for label in study_tables.labels(table)]
    left = canvas.legend_width(names)
    width = 0.95 * columns
    height = 0.32 * rows
    figure.set_size_inches(max(left + width + 0.3, 7), height + 1.1)
    axes = canvas.panel(figure, left, 0.5, width, height)
    # The scale runs past both ends, which keeps every shade light enough for black text.
    axes.imshow(places, cmap="Blues_r", vmin=1 - rows, vmax=rows, aspect="auto", interpolation="nearest")
    best = table.best.to_numpy()
    for row, texts in enumerate(study_tables.cells(table)):
        for column, text in enumerate(texts):
            axes.text(
                column, row, text, ha="center", va="center", weight="bold" if best[row, column] else None
            )
        axes.text(columns - 1, row, formats.decimal(places[row, -1], 2), ha="center", va="center")
    headings = [f"{short(data, 12)}\n{cost}" for data, cost in table.scores.columns]
    axes.set_xticks(range(columns), [*headings, "mean\nrank"])
    axes.set_yticks(range(rows), names)
    axes.grid(False)
    figure.suptitle(f"{study_tables.title(table)}; darker cells rank better", x=0.02, ha="left")
