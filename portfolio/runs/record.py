"""The run.toml of a saved run, which `compare` reruns to the same numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from portfolio.analysis.benchmark import Benchmark
from portfolio.data.snapshot import write_snapshot
from portfolio.experiments.comparison import Comparison, Entry
from portfolio.market.market import Market
from portfolio.settings import SideTable, Trading
from portfolio.storage import FORMAT_VERSION
from portfolio.strategies import REGISTRY, Strategy
from portfolio.strategies.custom import Custom
from portfolio.strategies.table import WeightsTable

DATA_FILE = "prices.parquet"
BENCHMARK_FILE = "inputs/benchmark.parquet"


def write_run_config(comparison: Comparison, folder: Path) -> None:
    """Write run.toml, and a copy of each file that it names."""
    recorder = Recorder(folder)
    shared = recorder.options(comparison.trading)
    switches = {} if comparison[0].switches is None else {"switches": comparison[0].switches}
    entries = [Entry(each.name, each.given_strategy, each.trading) for each in comparison]
    content = {
        "format_version": FORMAT_VERSION,
        "data": data_section(comparison.market),
        "trading": shared,
        "report": {
            "regret_points": comparison.regret_points,
            **switches,
            **recorder.benchmark(comparison.benchmark),
        },
        "strategy": [recorder.entry(entry, shared) for entry in entries[: comparison.requested]],
    }
    (folder / "run.toml").write_text(recorder.heading("compare") + tomli_w.dumps(content), encoding="utf-8")


def data_section(market: Market) -> dict[str, Any]:
    origin = market.origin
    selection = {"start": origin.start, "end": origin.end, "allow_jumps": origin.allow_jumps}
    return {
        "source": DATA_FILE,
        "sha256": origin.quotes.digest(),
        **{name: value for name, value in selection.items() if value is not None},
    }


@dataclass
class Recorder:
    """Turns values into what a config holds, and copies their files into the folder."""

    folder: Path
    copies: dict[str, dict[tuple[str, bytes], str]] = field(default_factory=dict)
    has_objects: bool = False

    def heading(self, command: str) -> str:
        heading = f"# Rerun with: portfolio {command} run.toml\n"
        if self.has_objects:
            heading += (
                "# A strategy was a Python object: first point its `use` at its file, "
                'as "my_file.py:MyRule".\n'
            )
        return heading

    def options(self, trading: Trading) -> dict[str, Any]:
        options = trading.spelled()
        for name in options:
            if isinstance(table := getattr(trading, name), SideTable):
                options[name] = self._copy("inputs", table.name, table.content)
        return options

    def benchmark(self, benchmark: Benchmark, file: str = BENCHMARK_FILE) -> dict[str, Any]:
        """The key of [report] that names it."""
        if benchmark.result is not None:
            return {"benchmark": self._strategy(benchmark.result.given_strategy)}
        if benchmark.source is None:
            return {"benchmark": benchmark.asset}
        (self.folder / file).parent.mkdir(exist_ok=True)
        write_snapshot(benchmark.source.origin.quotes, self.folder / file)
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

    def _strategy(self, strategy: Strategy) -> dict[str, Any]:
        use = strategy.key
        if isinstance(strategy, WeightsTable):
            use = self._copy("inputs", strategy.source.name, strategy.source.content)
        elif isinstance(strategy, Custom) and strategy.file:
            copy = self._copy("code", strategy.file.name, strategy.source)
            use = f"{copy}:{strategy.title.rpartition(':')[2]}"
        elif REGISTRY.get(strategy.key) is not type(strategy):
            self.has_objects = True
        return {"use": use, "params": self.plain(strategy.params)}

    def plain(self, value: Any) -> Any:
        if isinstance(value, Strategy):
            return self._strategy(value)
        if isinstance(value, Mapping):
            return {str(name): self.plain(part) for name, part in value.items()}
        if isinstance(value, list | tuple):
            return [self.plain(part) for part in value]
        return value if isinstance(value, str | int | float) else str(value)

    def _copy(self, kind: str, name: str, content: bytes) -> str:
        """Each file has a numbered folder, so that it keeps its name."""
        known = self.copies.setdefault(kind, {})
        path = known.setdefault((name, content), f"{kind}/{len(known) + 1}/{name}")
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(content)
        return path
