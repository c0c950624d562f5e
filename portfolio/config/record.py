"""The run.toml of a saved run, which `compare` reruns to the same numbers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from portfolio.analysis.comparison import Runs
from portfolio.market.closes import spell_moment
from portfolio.storage import FORMAT_VERSION
from portfolio.strategies import REGISTRY, Strategy
from portfolio.strategies.custom import Custom

DATA_FILE = "prices.parquet"


def write_run_config(runs: Runs[Any], folder: Path) -> None:
    """Write run.toml, and a copy of each strategy file that it names."""
    origin, elsewhere = runs.market.origin, []
    copies: dict[Path, str] = {}

    def table(strategy: Strategy) -> dict[str, Any]:
        use = strategy.key
        if isinstance(strategy, Custom) and strategy.file:
            copy = copies.setdefault(strategy.file, f"code/{len(copies) + 1}/{strategy.file.name}")
            (folder / copy).parent.mkdir(parents=True, exist_ok=True)
            (folder / copy).write_bytes(strategy.source)
            use = f"{copy}:{strategy.title.rpartition(':')[2]}"
        elif REGISTRY.get(strategy.key) is not type(strategy):
            elsewhere.append(strategy)
        return {"use": use, "params": {name: plain(value) for name, value in strategy.params.items()}}

    def plain(value: Any) -> Any:
        if isinstance(value, Strategy):
            return table(value)
        if isinstance(value, Mapping):
            return {str(name): plain(part) for name, part in value.items()}
        if isinstance(value, list | tuple):
            return [plain(part) for part in value]
        return value if isinstance(value, str | int | float) else str(value)

    shared, entries = runs.trading.options(), []
    for run in runs.runs[: runs.requested]:
        entry = table(run.given_strategy)
        if isinstance(run.given_strategy, Custom):  # a bare list would expand into several runs
            entry["params"] = {
                name: [value] if isinstance(value, list) else value for name, value in entry["params"].items()
            }
        own = {name: value for name, value in run.trading.options().items() if value != shared.get(name)}
        entries.append({"name": run.name, **entry, **own})
    selection = {
        name: spell_moment(moment)
        for name, moment in (("start", origin.start), ("end", origin.end))
        if moment
    }
    content = {
        "format_version": FORMAT_VERSION,
        "data": {
            "source": DATA_FILE,
            "sha256": origin.quotes.digest(),
            **selection,
            "allow_jumps": origin.allow_jumps,
        },
        "trading": shared,
        "report": {"regret_points": runs.regret_points},
        "strategy": entries,
    }
    heading = "# Rerun with: portfolio compare run.toml\n"
    if elsewhere:
        heading += (
            '# A strategy was a Python object: first point its `use` at its file, as "my_file.py:MyRule".\n'
        )
    (folder / "run.toml").write_text(heading + tomli_w.dumps(content), encoding="utf-8")
