"""Runs the `portfolio` commands and the Python in the README and docs.

A block whose first line is a comment that names a file is saved under that name instead.
"""

import re
import shlex
import shutil

import pytest

from docs.generate import strategy_table
from tests.markets import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def runnable(page):
    return [
        (kind, text)
        for kind, text in blocks(page)
        if kind in ("python", "toml") or (kind == "sh" and "portfolio " in text)
    ]


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, request):
    for folder in ("data", "configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    if any("tickers" in text for _, text in runnable(page)):
        yahoo = request.getfixturevalue("yahoo")
        for symbol, currency in (("AAPL", "USD"), ("MSFT", "USD"), ("SAP.DE", "EUR"), ("USDEUR=X", "EUR")):
            yahoo.add(symbol, currency=currency)
    names = {"__name__": "__main__"}
    for kind, text in runnable(page):
        if file := re.match(r"# (\S+\.(?:py|toml))\n", text):
            (tmp_path / file[1]).write_text(text)
        elif kind == "python":
            exec(text, names)
        else:
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("portfolio "):
                    assert cli(*shlex.split(line, comments=True)[1:]).output


def test_the_readme_shows_real_output(cli):
    shown = next(text for kind, text in blocks(PAGES[0]) if kind == "text")
    assert shown in cli("backtest", "--strategy", "ons", "--no-save").stdout


def test_the_table_of_strategies_is_current():
    assert strategy_table() in (ROOT / "docs" / "strategies.md").read_text(encoding="utf-8"), (
        "run `make docs`"
    )


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = {
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    }
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
    assert {ROOT / link for page, link in links if page == PAGES[0]} >= set(PAGES[1:])
