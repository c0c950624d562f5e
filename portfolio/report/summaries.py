"""The summary.json of a saved folder, and which command saved it."""

import json
from pathlib import Path
from typing import Any

from portfolio.errors import DataError, SettingError
from portfolio.storage import FORMAT_VERSION


def read_summary(folder: Path) -> dict[str, Any]:
    path = folder / "summary.json"
    if not path.is_file():
        raise DataError(f"{folder} is not a saved run: it has no summary.json.")
    try:
        summary = dict(json.loads(path.read_bytes()))
        newer = summary.get("format_version", 0) > FORMAT_VERSION
    except ValueError, TypeError:
        raise DataError(f"{path} is damaged.") from None
    if newer:
        raise SettingError(f"{folder} was saved by a newer release. Upgrade online-portfolio.")
    return summary


def folder_kind(folder: Path) -> str:
    """The first tunings and simulations state no `kind`, and are known by their keys."""
    summary = read_summary(folder)
    implied = "tune" if "picks" in summary else "simulate" if "horizons" in summary else "backtest"
    return str(summary.get("kind", implied))
