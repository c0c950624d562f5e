"""The `portfolio` command."""

from typing import Any

import click

from portfolio import __version__
from portfolio.cli import backtest, data, orders, plot, simulate, strategies, study, tune
from portfolio.errors import PortfolioError, printable


class _Commands(click.Group):
    """Turns what a user can act on into a message, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PortfolioError as error:
            raise click.ClickException(printable(error.message.with_flags())) from error
        except MemoryError as error:
            raise click.ClickException(
                "There is not enough memory. Use fewer assets, periods or strategies."
            ) from error
        except BrokenPipeError:
            raise  # click ends quietly on this
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(printable(f"{where}{error.strerror or error}")) from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="portfolio")
def main() -> None:
    """Backtest online portfolio selection, with regret shown beside its proven bound.

    Try: portfolio backtest --strategy ons
    """


for _command in (
    backtest.backtest,
    backtest.compare,
    plot.plot,
    study.study,
    tune.tune,
    orders.orders,
    simulate.simulate,
    strategies.strategies,
    data.data_commands,
):
    main.add_command(_command)
