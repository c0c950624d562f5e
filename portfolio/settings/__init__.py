"""Each option, declared once. The command line, configs, run.toml and Python all derive from here.

Nothing heavy is imported, so that `--help` is quick.
"""

from portfolio.settings.data import Data
from portfolio.settings.experiments import Paths, Report, Windows
from portfolio.settings.option import Option, Settings
from portfolio.settings.tables import SideTable
from portfolio.settings.trading import Trading

GROUPS: tuple[type[Settings], ...] = (Data, Trading, Report, Windows, Paths)
