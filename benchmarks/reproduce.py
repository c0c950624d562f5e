"""`make reproduce`: a study of every strategy on the six classic data sets, beside the published figures.

It prints the tables, and writes them into docs/reference/reproduction.md.
"""

import math
from decimal import Decimal

import pandas as pd

import portfolio
from docs.generate import fill_in, table
from portfolio.report.formats import multiple
from portfolio.settings.data import CLASSICS
from portfolio.strategies import REGISTRY

NEED_SIGNALS_OR_CASH = ("by-state", "floor", "vol-target")
STRATEGIES = [
    *(key for key in REGISTRY if key not in NEED_SIGNALS_OR_CASH),
    "olmar:average=ema",
    "anticor:levels=1",
    "corn:variant=uniform",
    "corn:variant=top",
]
FREE, COSTLY = "0bp", "10bp"
BORODIN, LI, LAI, OLPS = "Borodin et al. 2003", "Li et al. 2012", "Lai et al. 2018", "OLPS manual"

# Strategy, source, and its final wealth as printed, in the order of CLASSICS.
PUBLISHED = [
    ("bah", LI, "14.50 18.06 1.61 1.34 0.91 0.76"),
    ("bah", OLPS, "- - - - 0.8986 -"),
    ("crp", BORODIN, "27.07 - 1.59 1.64 - 0.81"),
    ("crp", OLPS, "- - - - 0.9268 -"),
    ("best-stock", BORODIN, "54.14 - 6.27 3.77 - 1.18"),
    ("best-stock", OLPS, "- - - - 1.5040 -"),
    ("bcrp", BORODIN, "250.59 - 6.77 4.06 - 1.23"),
    ("bcrp", OLPS, "- - - 4.07 1.5057 -"),
    ("eg", BORODIN, "27.08 - 1.59 1.64 - 0.81"),
    ("eg", OLPS, "- - - - 0.9260 -"),
    ("up", BORODIN, "26.99 - 1.59 1.62 - 0.80"),
    ("up", LI, "26.68 - - - - -"),
    ("ons-2006", LI, "- - - - - 1.53"),
    ("anticor:levels=1", BORODIN, "17059811.56 - 26.77 5.56 - 1.59"),
    ("anticor", BORODIN, "238820058.10 - 39.07 5.88 - 2.28"),
    ("anticor", LI, "- 6.21e6 39.36 5.89 - -"),
    ("pamr", LI, "5.14e15 1.25e6 264.86 5.09 15.23 0.68"),
    ("sspo", LAI, "1.06e18 1.62e9 364.94 16.97 - 3.68"),
    ("bnn", LI, "3.35e11 - - - 13.47 -"),
]
REASONS = {
    ("anticor", LI): "probably ties: noise of 1e-12 in the ratios moves it by 0.1% to 1%",
    ("anticor", BORODIN): "not known; Li et al. do not reproduce this table exactly either",
    ("bah", OLPS): "the manual leaves out the first day",
    ("up", BORODIN): "the published figure approximates the integral",
    ("up", LI): "sampling error: the integral lies in [27.045, 27.156] (Chok and Petzinna 2026)",
}


def difference(ours: float, printed: str) -> str:
    """Empty for a match, which is within one unit of the last printed digit, as some tables truncate."""
    figure = Decimal(printed)
    if abs(ours - float(figure)) <= 10.0 ** int(figure.as_tuple().exponent):
        return ""
    return f" **({ours / float(figure) - 1:+.2%})**"


def wealth_table(logs: pd.DataFrame) -> str:
    def cell(spec: str, name: str) -> str:
        return f"{multiple(logs.loc[spec, (name, FREE)])} ({multiple(logs.loc[spec, (name, COSTLY)])})"

    rows = [[f"`{spec}`", *(cell(spec, name) for name in CLASSICS)] for spec in STRATEGIES]
    return table(["strategy", *CLASSICS], rows)


def published_table(logs: pd.DataFrame) -> str:
    rows = []
    for spec, source, figures in PUBLISHED:
        printed = dict(zip(CLASSICS, figures.split(), strict=True))
        differences = {
            name: difference(math.exp(logs.loc[spec, (name, FREE)]), figure)
            for name, figure in printed.items()
            if figure != "-"
        }
        cells = [
            figure + differences[name] if name in differences else "" for name, figure in printed.items()
        ]
        reason = REASONS.get((spec, source), "not known") if any(differences.values()) else ""
        rows.append([f"`{spec}`", source, *cells, reason])
    return table(["strategy", "source", *CLASSICS, "why ours differs"], rows)


def main() -> None:
    study = portfolio.study(CLASSICS, STRATEGIES, cost=[FREE, COSTLY])
    if study.failures:
        raise SystemExit("\n".join(study.notes))
    logs = study.table("log_wealth").set_axis(STRATEGIES)
    tables = {"wealth": wealth_table(logs), "published": published_table(logs)}
    print("\n\n".join(tables.values()))
    fill_in("reference/reproduction.md", tables)


if __name__ == "__main__":
    main()
