"""The options of the report, of `tune` and of `simulate`."""

from dataclasses import dataclass

from portfolio.settings import values
from portfolio.settings.option import Settings, Value, option

_LENGTH = Value("LENGTH", str)


@dataclass(frozen=True)
class Report(Settings):
    regret_points: int = option(200, values.count(1), "Dates on the regret curves.")
    switches: int | None = option(
        None, values.count(0), "Add regret against the best run of single assets with at most N switches."
    )
    benchmark: values.Reference | None = option(
        None, values.REFERENCE, "A price file, an asset, a Yahoo ticker or a strategy.  [default: crp]"
    )


@dataclass(frozen=True)
class Windows(Settings):
    train: str = option(
        "3y", _LENGTH, "The span that each pick is made on: 3y, 6m, 4w, 90d or a number of periods."
    )
    test: str = option("1y", _LENGTH, "How long each pick is held.")


@dataclass(frozen=True)
class Paths(Settings):
    periods: int = option(10_000, values.count(1), "The longest horizon.", "-T", "--periods")
    paths: int | None = option(
        None, values.count(1), "Markets to generate.  [default: 20; 1 if alternating, 4 if adversary]"
    )
    seed: int = option(0, values.count(0), "The same seed gives the same paths.  [default: 0]")
    n_assets: int | None = option(
        None, values.count(1), "Assets in each.  [default: 5; 2 if alternating or adversary]"
    )
    volatility: float = option(
        0.02, values.number("from 0 to 5", 0, 5), "The standard deviation of a period's log ratios."
    )
    correlation: float = option(0.3, values.number("from 0 to 1", 0, 1), "The correlation of any two assets.")
    block: int | None = option(
        None, values.count(1), "Periods in a regime (250 on average) or a bootstrap block (20)."
    )
