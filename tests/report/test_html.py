import html
import json
import os
import re
import shutil
import subprocess

import pytest

import portfolio
from tests.markets import frame

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PROBE = """<script>
addEventListener("load", () => {
  const tables = [...document.querySelectorAll(".sortable")];
  const [results, regrets] = [tables[0], tables.at(-1)];
  const name = (row) => row.cells[0].firstChild.data.trim();
  const names = (table) => [...table.tBodies].map((body) => [...body.rows].map(name));
  const click = (table, column) =>
    (table.tHead.rows[0].cells[column].querySelector("button").click(), names(table));
  document.title = JSON.stringify({
    down: click(results, 1), up: click(results, 1), bounds: click(regrets, 2),
    images: [...document.images].map((image) => image.naturalWidth > 0),
    fetched: performance.getEntriesByType("resource").length,
  });
});
</script>"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    runs = portfolio.compare("sample", ["eg", "ons", "pamr"], cost="10bp")
    return runs, runs.save(tmp_path_factory.mktemp("report") / "run") / "report.html"


def test_has_every_section_and_needs_nothing_else(report):
    runs, path = report
    page = path.read_text()
    order = ['class="verdict"', "<img", "<table", "<h2>Against crp", "<h2>Years"]
    order += ["<h2>Drawdowns", "<h2>What each asset", "<h2>Costs", "<h2>Regret", "<h2>What was run"]
    assert sorted(order, key=page.index) == order
    assert all(
        result["verdict"] in html.unescape(page.replace("</b>", ""))
        for result in runs.to_dict()["results"][:3]
    )
    assert all(note in page for note in runs.market.notes)
    assert "portfolio compare run.toml" in page
    assert not re.search(r'(src|srcset|href)="(?!data:|#)', page)
    year = runs["eg"].wealth["2008"].iloc[-1] / runs["eg"].wealth["2007"].iloc[-1] - 1
    assert re.search(rf">2008</th>\s*<td[^>]*>{year:.1%}<", page)
    late = runs.to_dict()["results"][1]["versus"]["delayed_excess_growth"]
    assert f">{late:.2%}</td>" in page


def test_a_serious_note_comes_before_the_verdict(tmp_path):
    market = portfolio.Market.from_prices(frame(A=[10, 11, 1100, 1150], B=[5, 6, 5, 6]), allow_jumps=True)
    page = (portfolio.compare(market, ["eg"]).save(tmp_path / "run") / "report.html").read_text()
    assert page.index("kept as a real move") < page.index('class="verdict"')


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_sorts_in_a_browser_with_hindsight_apart(report, tmp_path):
    runs, path = report
    (tmp_path / "page.html").write_text(path.read_text().replace("</body>", PROBE + "</body>"))
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [BROWSER, *flags, "--dump-dom", (tmp_path / "page.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    found = json.loads(html.unescape(re.search("<title>(.*?)</title>", page)[1]))
    online = runs.summary().query("not hindsight").sort_values("wealth").index.tolist()
    assert found["up"] == [online, ["best-stock", "bcrp"]]
    assert found["down"][0] == online[::-1]
    assert found["bounds"][0][:2] == ["eg", "ons"]
    assert (found["images"], found["fetched"]) == ([True] * 13, 0)


def test_ten_strategies_on_nyse_o_fit_in_3_mb(classic, tmp_path):
    ten = ["ons", "ons-2006", "eg", "ogd", "soft-bayes", "pamr", "olmar", "rmr", "cwmr", "ppt"]
    folder = portfolio.compare(classic("nyse-o"), ten).save(tmp_path / "run")
    assert (folder / "report.html").stat().st_size < 3e6
