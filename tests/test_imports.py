import subprocess
import sys
from graphlib import TopologicalSorter

import grimp
import pytest

from tests.markets import ROOT


def test_no_module_is_in_a_cycle():
    """Imports inside functions and under TYPE_CHECKING count."""
    graph = grimp.build_graph("portfolio", cache_dir=None)
    TopologicalSorter(
        {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    ).prepare()


@pytest.mark.parametrize(
    ("module", "heavy"), [("cli.main", {"pandas", "numba"}), ("api", {"matplotlib", "jinja2", "cvxpy"})]
)
def test_heavy_libraries_wait_until_they_are_needed(module, heavy):
    code = f"import sys, portfolio.{module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert not heavy & set(loaded.stdout.split())
