"""What the registry says about each strategy, for the command line and the docs."""

import inspect
from typing import Any

from portfolio.strategies import Strategy
from portfolio.strategies.parameters import spell


def describe_strategy(strategy: type[Strategy]) -> dict[str, Any]:
    title, _, rule = inspect.cleandoc(strategy.__doc__ or "").partition("\n\n")
    return {
        "name": strategy.key,
        "class": strategy.__name__,
        "title": title.rstrip("."),
        "rule": " ".join(rule.split()),
        "guarantee": strategy.guarantee,
        "paper": strategy.paper or None,
        "work": strategy.work + (", rereads history" if strategy.rereads_history else ""),
        "mandate": strategy().under_mandate,
        "hindsight": strategy.hindsight,
        "rereads_history": strategy.rereads_history,
        "params": [
            {
                "name": name,
                "default": field.default,
                "meaning": strategy.rule_of(name).meaning,
                "range": strategy.rule_of(name).wanted,
            }
            for name, field in strategy.declared().items()
        ],
    }


def spell_default(param: dict[str, Any]) -> str:
    default = param["default"]
    return "-" if default is None else f"{default:.6g}" if isinstance(default, float) else spell(default)
