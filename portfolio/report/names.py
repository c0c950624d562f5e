"""Names as a reader needs them: cut to fit, or spelled out."""

from portfolio.errors import printable
from portfolio.report.catalogue import describe_strategy
from portfolio.strategies import CLASSES, Strategy


def short(name: str, most: int = 34) -> str:
    name = printable(name)
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most // 2 - 1) :]}"


def spelled_out(strategy: Strategy) -> str:
    """What the acronym stands for."""
    return describe_strategy(type(strategy))["title"] if type(strategy) in CLASSES else "Your own strategy"
