"""Runs the commands and the Python in the manual, and holds it to their output.

A block whose first line is a comment that names a file is saved under that name instead. A `text` block shows
what the block before it printed. It may leave lines out, and wrap them.
"""

import re
import shlex
import shutil

import pytest

from docs.generate import strategy_table
from portfolio.strategies import CLASSES
from tests.markets import ROOT

README = ROOT / "README.md"
DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [README, ROOT / "data" / "README.md", ROOT / "CHANGELOG.md", *DOCS]
# Their `text` blocks are diagrams and timings, which no command prints twice alike.
NOT_OUTPUT = ("architecture.md", "performance.md")
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    shown = () if page.name in NOT_OUTPUT else ("text",)
    return [
        (kind, text)
        for kind, text in BLOCK.findall(read(page))
        if kind in ("python", "toml", *shown) or (kind == "sh" and "portfolio " in text)
    ]


def commands(script):
    made = re.search(r"^run:.*\n\t\$\(BIN\)/(.*)", read(ROOT / "Makefile"), re.MULTILINE)[1]
    lines = script.replace("\\\n", " ").replace("make run", made).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("portfolio ")]


def assert_shown_in_order(shown, printed):
    rest = f" {' '.join(printed.split())} "
    for line in filter(str.strip, shown.splitlines()):
        _, found, after = rest.partition(f" {' '.join(line.split())} ")
        assert found, f"The manual shows\n{line}\nbut the output is\n{printed}"
        rest = f" {after}"


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name_of)
def test_examples_run_and_print_what_is_shown(page, cli, tmp_path, request):
    for folder in ("data", "configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    if any("--tickers" in text for _, text in examples(page)):
        yahoo = request.getfixturevalue("yahoo")
        for symbol, currency in (("AAPL", "USD"), ("MSFT", "USD"), ("SAP.DE", "EUR"), ("USDEUR=X", "EUR")):
            yahoo.add(symbol, currency=currency)
    names = {"__name__": "__main__"}
    printed = []
    for kind, text in examples(page):
        if file := re.match(r"# (\S+\.(?:py|toml))\n", text):
            (tmp_path / file[1]).write_text(text)
        elif kind == "python":
            exec(text, names)
        elif kind == "text":
            assert_shown_in_order(text, "".join(printed))
        else:
            printed = [cli(*command).output for command in commands(text)]
            assert all(printed)


@pytest.mark.parametrize("shown", ["ons 1.94", "bah 3.297\nons 1.945", "ons 3.297"])
def test_a_cut_number_or_a_moved_one_is_not_real_output(shown):
    with pytest.raises(AssertionError, match="The manual shows"):
        assert_shown_in_order(shown, "ons  1.945\nbah  3.297\n")


def test_the_strategies_are_listed_and_counted():
    assert strategy_table() in read(ROOT / "docs" / "reference" / "strategies.md"), "run `make docs`"
    assert f"{len(CLASSES)} strategies" in read(README)


def links(page):
    """Each link within the project, as a file and an anchor."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", read(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), name_of(target)


def test_the_readme_lists_every_page_and_every_figure_is_shown():
    assert {target for target, _ in links(README)} >= set(DOCS)
    assert {target for page in PAGES for target, _ in links(page)} >= set((ROOT / "docs").rglob("*.png"))
