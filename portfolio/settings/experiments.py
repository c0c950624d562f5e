"""The options of the report, of `tune` and of `simulate`."""

from dataclasses import dataclass

from portfolio.settings import values
from portfolio.settings.option import Settings, Value, option

_LENGTH = Value("LENGTH", str)


@dataclass(frozen=True)
class Report(Settings):
    regret_points: int = option(200, values.count(1), "Dates on the regret curves.")
    switches: int | None = option(None, values.count(0), "Add regret against single assets with N switches.")
    benchmark: values.Reference | None = option(
        None, values.REFERENCE, "A price file, an asset, a Yahoo ticker or a strategy.  [default: crp]"
    )


@dataclass(frozen=True)
class Windows(Settings):
    train: str = option("3y", _LENGTH, "As 3y, 6m, 4w, 90d or a number of periods.")
    test: str = option("1y", _LENGTH, "How long each pick is held.")


@dataclass(frozen=True)
class Paths(Settings):
    periods: int = option(10_000, values.count(1), "The longest horizon.", "-T", "--periods")
    paths: int | None = option(None, values.count(1), "[default: 20; 1 alternating, 4 adversary]")
    seed: int = option(0, values.count(0), "Fixes the paths.")
    n_assets: int | None = option(None, values.count(1), "[default: 5; 2 alternating and adversary]")
    volatility: float = option(0.02, values.number("from 0 to 5", 0, 5), "Of the log ratios in a period.")
    correlation: float = option(0.3, values.number("from 0 to 1", 0, 1), "Between any two assets.")
    block: int | None = option(
        None, values.count(1), "Periods in a regime (250 on average) or a bootstrap block (20)."
    )
