"""The run.toml that reruns a result to the same numbers, with a copy of each file that it names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import tomli_w

from portfolio.analysis.benchmark import Benchmark
from portfolio.data.quotes import Quotes
from portfolio.experiments.comparison import ComparisonResult, Entry
from portfolio.experiments.simulation import SimulationResult
from portfolio.experiments.study.result import StudyResult, spell_cost
from portfolio.experiments.tuning.result import TuningResult
from portfolio.market.market import Market
from portfolio.settings import SideTable, Trading
from portfolio.settings.trading import MANDATE
from portfolio.storage import FORMAT_VERSION
from portfolio.strategies import REGISTRY, Strategy
from portfolio.strategies.custom import Custom
from portfolio.strategies.table import WeightsTable

DATA_FILE = "prices.parquet"


def of_comparison(comparison: ComparisonResult[Any]) -> Record:
    record = Record("compare")
    shared = record.options(comparison.trading)
    standings = comparison[0].standings
    report = comparison[0].report
    record.sections = {
        "data": record.data(comparison.market),
        "trading": shared,
        "report": {
            "regret_points": report.regret_points,
            **({} if report.switches is None else {"switches": report.switches}),
            **record.benchmark(comparison.benchmark),
        },
        "strategy": [
            record.entry(Entry(run.name, run.given_strategy, run.trading), shared) for run in standings.asked
        ],
    }
    return record


def of_tuning(tuning: TuningResult) -> Record:
    record = Record("tune")
    shared = record.options(tuning.trading)
    record.sections = {
        "tune": {**tuning.lengths.spelled(), "grid": record.plain(tuning.grid)},
        "data": record.data(tuning.setup.market),
        "trading": shared,
        "report": record.benchmark(tuning.benchmark),
        "strategy": [record.entry(Entry(str(tuning.strategy), tuning.strategy, tuning.trading), shared)],
    }
    return record


def of_simulation(simulation: SimulationResult) -> Record:
    record = Record("simulate")
    generator = simulation.generator
    shared = record.options(simulation.entries[0].trading)
    record.sections = {
        "simulate": {"market": generator.kind, **generator.settings.spelled(), "paths": simulation.paths},
        "trading": {name: value for name, value in shared.items() if name in MANDATE},
        "strategy": [record.entry(entry, shared) for entry in simulation.entries],
    }
    if generator.source is not None:
        record.sections["data"] = record.data(generator.source)
    return record


def of_study(study: StudyResult) -> Record:
    record = Record("study")
    design = study.design
    shared = record.options(design.trading)
    tables = []
    for number, (data, benchmark) in enumerate(zip(design.sets, study.benchmarks, strict=True), 1):
        table = {"name": data.name, **record.data(data.market, f"data/{number}/{DATA_FILE}")}
        if benchmark is not None:
            table |= record.benchmark(benchmark, f"data/{number}/benchmark.parquet")
        tables.append(table)
    record.sections = {
        "data": tables,
        "trading": shared | {"cost": [spell_cost(cost) for cost in design.costs]},
        "study": {"metric": list(design.metrics)},
        "strategy": [record.entry(entry, shared) for entry in design.entries],
    }
    return record


@dataclass
class Record:
    """Turns values into what a config holds, and keeps the files that they name."""

    command: str
    sections: dict[str, Any] = field(default_factory=dict)
    _prices: dict[str, Quotes] = field(default_factory=dict)  # by path
    _copies: dict[tuple[str, str, bytes], str] = field(default_factory=dict)  # paths
    _has_objects: bool = False

    def files(self) -> dict[str, Quotes | bytes | str]:
        """By path within the folder."""
        heading = f"# Rerun with: portfolio {self.command} run.toml\n"
        if self._has_objects:
            heading += "# A strategy was a Python object: first put its file in the place of YOUR_FILE.py.\n"
        config = heading + tomli_w.dumps({"format_version": FORMAT_VERSION, **self.sections})
        copies = {path: content for (_, _, content), path in self._copies.items()}
        return {"run.toml": config, **self._prices, **copies}

    def data(self, market: Market, file: str = DATA_FILE) -> dict[str, Any]:
        origin = market.origin
        self._prices[file] = origin.quotes
        selection = {"start": origin.start, "end": origin.end, "allow_jumps": origin.allow_jumps}
        return {
            "source": file,
            "sha256": origin.quotes.digest(),
            **{name: value for name, value in selection.items() if value is not None},
        }

    def options(self, trading: Trading) -> dict[str, Any]:
        options = trading.spelled()
        for name in options:
            if isinstance(table := getattr(trading, name), SideTable):
                options[name] = self._copy("inputs", table.name, table.content)
        return options

    def benchmark(self, benchmark: Benchmark, file: str = "inputs/benchmark.parquet") -> dict[str, Any]:
        """The key of [report] that names it."""
        if benchmark.run is not None:
            return {"benchmark": self._strategy(benchmark.run.given_strategy)}
        if benchmark.source is None:
            return {"benchmark": benchmark.asset}
        self._prices[file] = benchmark.source.origin.quotes
        return {"benchmark": file}

    def entry(self, given: Entry, shared: Mapping[str, Any]) -> dict[str, Any]:
        entry = self._strategy(given.strategy)
        if isinstance(given.strategy, Custom):  # a bare list would expand into several runs
            entry["params"] = {
                name: [value] if isinstance(value, list) else value for name, value in entry["params"].items()
            }
        own = {
            name: value for name, value in self.options(given.trading).items() if value != shared.get(name)
        }
        return {"name": given.name, **entry, **own}

    def plain(self, value: Any) -> Any:
        if isinstance(value, Strategy):
            return self._strategy(value)
        if isinstance(value, Mapping):
            return {str(name): self.plain(part) for name, part in value.items()}
        if isinstance(value, list | tuple):
            return [self.plain(part) for part in value]
        return value if isinstance(value, str | int | float) else str(value)

    def _strategy(self, strategy: Strategy) -> dict[str, Any]:
        use = strategy.key
        if isinstance(strategy, WeightsTable):
            use = self._copy("inputs", strategy.source.name, strategy.source.content)
        elif isinstance(strategy, Custom) and strategy.file:
            copy = self._copy("code", strategy.file.name, strategy.source)
            use = f"{copy}:{strategy.title.rpartition(':')[2]}"
        elif REGISTRY.get(strategy.key) is not type(strategy):
            self._has_objects = True
            use = f"YOUR_FILE.py:{use}"  # its bare name might be that of a built-in strategy
        return {"use": use, "params": self.plain(strategy.params)}

    def _copy(self, folder: str, name: str, content: bytes) -> str:
        """Each file has a numbered folder, so that it keeps its name."""
        number = 1 + sum(key[0] == folder for key in self._copies)
        return self._copies.setdefault((folder, name, content), f"{folder}/{number}/{name}")
