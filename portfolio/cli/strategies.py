"""`strategies`."""

import click

from portfolio.cli import options, output


@click.command(short_help="List the strategies, or describe one.")
@click.argument("name", required=False, shell_complete=options.complete_strategy)
@options.as_json
def strategies(name: str | None, as_json: bool) -> None:
    """List the strategies, or give one's rule, parameters, guarantee and paper."""
    from portfolio.report.catalogue import describe_strategy
    from portfolio.strategies import CLASSES
    from portfolio.strategies.specs import strategy_class

    if name:
        entry = describe_strategy(strategy_class(name))
        output.print_result(entry, as_json, lambda terminal: terminal.print_strategy(entry))
    else:
        entries = [describe_strategy(strategy) for strategy in CLASSES]
        output.print_result(
            {"strategies": entries}, as_json, lambda terminal: terminal.print_strategies(entries)
        )
