"""What the charts draw, with ruined results, awkward names and results that start on different dates."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import portfolio
from portfolio.report import drawings
from portfolio.report.charts import sheets
from portfolio.report.charts.looks import looks_of
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas
from tests.markets import ROOT, prices, walk_prices

NAMES = ["NA", "nan", "null", "1", "None", "date", "name", "_x"]


def draw(curves, chart, **options):
    figure = Figure()
    with canvas.styled():
        drawings.of_backtest(curves, chart, **options)(figure)
        figure.draw_without_rendering()
    return figure


def lines(figure):
    """The first panel's lines, by their labels in its legend."""
    axes = figure.axes[0]
    return {
        text.get_text(): pd.Series(line.get_ydata(), line.get_xdata())
        for text, line in zip(axes.get_legend().get_texts(), axes.lines, strict=False)  # then zero's
    }


@pytest.mark.parametrize("others", [{}, {"B": [10, 11, 12, 11]}])
def test_every_chart_draws_a_result_that_is_ruined_at_once(tmp_path, others):
    strategies = [*(f"eg:eta=0.{digit}" for digit in range(1, 7)), "crp:A=1"]
    folder = portfolio.compare(prices(A=[10, 0, 0, 0], **others), strategies).save(tmp_path / "run")
    figures = {
        chart: draw(Curves.saved_in(folder), chart) for chart in set(sheets.NAMES) - {"value", "capacity"}
    }
    assert lines(figures["regret"])["crp:A=1 (ruined)"].empty
    assert figures["weights"].axes[6].get_title("left") == "crp:A=1: ends with nothing"


@pytest.mark.parametrize("names", [NAMES, ["1", "01"]])
def test_names_that_look_like_something_else_keep_their_lines(tmp_path, names):
    market = portfolio.Market.from_prices(walk_prices(20, len(NAMES)).set_axis(NAMES, axis=1))
    runs = portfolio.compare(market, {name: f"eg:eta={eta}" for eta, name in enumerate(names, 1)})
    curves = Curves.saved_in(runs.save(tmp_path / "run"))
    regret, wealth = lines(draw(curves, "regret")), lines(draw(curves, "wealth"))
    for name in names:
        assert_allclose(regret[name], runs[name].regret_table["regret"], atol=1e-12)
        assert_allclose(wealth[name], runs[name].wealth)
        assert list(curves.weights(name)) == NAMES


@pytest.fixture
def staggered():
    """`late` starts halfway, and its regret is solved on other dates. There are enough to be thinned."""
    index = pd.bdate_range("2000", periods=3 * canvas.MOST_POINTS)
    steps = np.random.default_rng(0).normal(0, 0.01, (len(index), 2))
    logs = pd.DataFrame(steps.cumsum(axis=0), index, ["crp", "late"])
    logs.iloc[: len(index) // 2 + 1, 1] = np.nan
    logs -= logs.bfill().iloc[0]

    def regret(name):
        table = pd.DataFrame({"regret": -logs[name].dropna(), "worst_case_bound": 9.0})
        return table.iloc[::-1].iloc[:: 30 if name == "crp" else 17].iloc[::-1]

    def weights(name):
        return pd.DataFrame({"A": 0.25, "B": 0.75}, logs[name].dropna().index[1:])

    return Curves(list(logs), list(logs), set(), logs, regret, weights)


def test_a_late_result_is_drawn_from_its_own_start(staggered):
    own = np.exp(staggered.log_wealth["late"].dropna())
    base = np.exp(staggered.log_wealth["crp"].loc[own.index])
    for chart, expected in {
        "wealth": own,
        "relative": own / (base / base.iloc[0]),
        "drawdown": own / own.cummax() - 1,
        "regret": staggered.regret("late")["regret"],
    }.items():
        line = lines(draw(staggered, chart))["late"]
        assert list(line.index[[0, -1]]) == list(expected.index[[0, -1]])
        assert_allclose(line, expected[line.index], atol=1e-12)
        assert_allclose([line.min(), line.max()], [expected.min(), expected.max()], atol=1e-12)


def test_a_late_benchmark_starts_the_relative_chart(staggered):
    line = lines(draw(staggered, "relative", benchmark="late"))["crp"]
    assert (line.index[0], line.iloc[0]) == (staggered.log_wealth["late"].first_valid_index(), 1)


@pytest.mark.parametrize("chart", ["regret", "weights"])
def test_panels_share_their_dates(staggered, chart):
    (limits,) = {axes.get_xlim() for axes in draw(staggered, chart).axes}
    assert limits[1] == dates.date2num(staggered.log_wealth.index[-1])


@pytest.mark.parametrize(("values", "visible"), [([np.nan, np.nan], False), ([1.0, np.nan], True)])
def test_a_marked_line_may_have_one_point_or_none(values, visible):
    def image(values):
        def drawing(figure):
            axes = figure.add_subplot(xlim=(0, 3), ylim=(0, 2))
            canvas.draw_line(axes, [1, 2][: len(values)], values, looks_of(NAMES)[NAMES[-1]])

        return canvas.render(drawing)

    assert (image(values) != image([])) == visible


@pytest.fixture(scope="module")
def pair():
    return portfolio.compare("sample", {"$a^b_{$": "eg", "slow": "eg:eta=0.01"})


def test_a_span_starts_wealth_from_1_and_keeps_earlier_peaks(pair):
    own = pair["slow"].wealth
    for chart, expected in {
        "wealth": own["2001":"2003"] / own["2001"].iloc[0],
        "drawdown": (own / own.cummax() - 1)["2001":"2003"],
        "regret": pair["slow"].regret["2001":"2003"],
    }.items():
        axes = Figure().add_subplot()
        line = lines(pair.plot(chart, start=2001, end=pd.Timestamp("2003-12-31"), ax=axes))["slow"]
        assert list(line.index) == list(expected.index)
        assert_allclose(line, expected, atol=1e-12)


@pytest.mark.parametrize("chart", sorted(set(sheets.NAMES) - {"value", "capacity"}))
def test_a_chart_goes_on_the_given_axes_and_leaves_the_figure_alone(pair, chart):
    figure = Figure(figsize=(5, 3))
    left, right = figure.subplots(1, 2)
    assert pair[0].plot(chart, ax=right) is figure
    figure.draw_without_rendering()  # its name would be a broken formula
    assert (figure.axes, list(figure.get_size_inches())) == ([left, right], [5, 3])
    assert (left.has_data(), right.has_data()) == (False, True)


def test_plot_refuses_what_it_cannot_draw(pair, cli):
    with pytest.raises(portfolio.SettingError, match="only"):
        pair.plot("weights", ax=Figure().add_subplot())
    folder = ROOT / "tests" / "report" / "format-1"
    assert "No row lies" in cli("plot", folder, "--start", "2100", fails=True).stderr
    assert "is not a date" in cli("plot", folder, "--end", "soon", fails=True).stderr
    assert "whole run" in cli("plot", folder, "--chart", "cost", "--end", "2100", fails=True).stderr
