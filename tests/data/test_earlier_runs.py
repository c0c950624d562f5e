"""A run folder from an earlier release reruns as it was meant, though the same input is now asked about."""

import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import portfolio
from portfolio.data.quotes import Quotes
from portfolio.data.snapshot import read_snapshot, write_snapshot
from portfolio.messages import Kind
from portfolio.runs.plan import read_plan

DAYS = pd.bdate_range("2024-01-01", periods=40)
STEADY = pd.DataFrame({"A": [90 + day % 3 / 10 for day in range(40)], "B": 50.5}, DAYS)
FALLING = STEADY.assign(A=STEADY["A"].where(DAYS[20] > DAYS, STEADY["A"] * 2 / 3))


def save_prices(quotes, folder, *, earlier):
    path = folder / "prices.parquet"
    write_snapshot(quotes, path)
    if earlier:
        table = pq.read_table(path)
        ((key, stamp),) = table.schema.metadata.items()
        later = ("cautions", "months", "stale", "splits_listed", "dated_by_close", "predates_moments")
        about = {name: value for name, value in json.loads(stamp).items() if name not in later}
        pq.write_table(table.replace_schema_metadata({key: json.dumps(about)}), path)
    return path


def save_run(prices, folder, trading="", *, earlier=True):
    quotes = Quotes(prices, "prices")
    save_prices(quotes, folder, earlier=earlier)
    (folder / "summary.json").write_text("{}")
    data = f'[data]\nsource = "prices.parquet"\nsha256 = "{quotes.digest()}"\nallow_jumps = false'
    (folder / "run.toml").write_text(f'{data}\n[trading]\n{trading}\n[[strategy]]\nuse = "crp"\n')
    return folder / "run.toml"


def test_small_bare_rates_are_percentages_in_a_saved_run_and_a_question_elsewhere(tmp_path):
    config = save_run(STEADY, tmp_path, 'cash = "inputs/1/rf.csv"\nrisk_free = "inputs/1/rf.csv"')
    (tmp_path / "inputs/1").mkdir(parents=True)
    (tmp_path / "inputs/1/rf.csv").write_text("date,rf\n2023-12-29,0.2\n")
    trading = read_plan(config, [], {}, {}).trading
    assert trading.cash.table.iat[0, 0] == trading.risk_free.table.iat[0, 0] == 0.002
    (tmp_path / "summary.json").unlink()
    with pytest.raises(portfolio.DataError, match="or 20% a year"):
        read_plan(config, [], {}, {})


def test_a_fall_that_was_not_doubted_then_is_kept_with_a_warning(tmp_path):
    config = save_run(FALLING, tmp_path)
    market = read_plan(config, [], {}, {}).market
    assert market.table.min() == pytest.approx(2 / 3, rel=0.01)
    assert [note.kind for note in market.notes] == [Kind.DOUBTFUL_MOVE]
    assert read_plan(config, [], {"repair": True}, {}).market.table.min() > 0.99


@pytest.mark.parametrize(("earlier", "data"), [(False, {}), (True, {"start": "2024-01-02"})])
def test_that_fall_still_stops_any_other_run(tmp_path, earlier, data):
    with pytest.raises(portfolio.DataError, match="looks like a split"):
        read_plan(save_run(FALLING, tmp_path, earlier=earlier), [], data, {})


def test_earlier_warnings_get_their_kinds_back(tmp_path):
    kinds = {
        "A moves by a factor of 9, which looks like a spike; it was kept as a real move.": Kind.DOUBTFUL_MOVE,
        "2 more such moves were kept as real, in A.": Kind.DOUBTFUL_MOVE,
        "Yahoo did not adjust A for dividends, which understates returns.": Kind.UNADJUSTED,
        "a.csv: The adjustment factor was not applied: vendors mean different things by it.": Kind.UNADJUSTED,
        "The assets of tse were chosen among survivors, which flatters every strategy.": Kind.SURVIVORS,
        "The rows were sorted by date, oldest first.": None,
    }
    path = save_prices(Quotes(STEADY, "prices", tuple(kinds)), tmp_path, earlier=True)
    assert {note: getattr(note, "kind", None) for note in read_snapshot(path).notes} == kinds


@pytest.mark.parametrize(
    ("option", "content"),
    [
        ("deposit", "date,balance\n2024-01-10,100\n"),
        ("cash", "date,monthly rate\n2023-12-29,0.35\n"),
        ("strategy", "date,asset,shares\n2024-01-01,A,60\n2024-01-01,B,40\n"),
        ("groups", "asset,group,from\nA,Oil,2020-01-01\nA,Tech,2024-02-01\nB,Oil,2020-01-01\n"),
    ],
)
def test_a_saved_table_raises_no_new_question(option, content, tmp_path):
    path = tmp_path / "inputs/1/table.csv"
    path.parent.mkdir(parents=True)
    path.write_text(content)
    terms = {"strategy": "crp", "capital": 1000, option: path}
    if option == "groups":
        terms["max_weight"] = "Tech=20%"
    market = portfolio.Market.from_prices(STEADY)
    with pytest.raises(portfolio.DataError, match=r"may not|only some"):
        portfolio.backtest(market, **terms)
    (tmp_path / "summary.json").write_text("{}")
    assert portfolio.backtest(market, **terms).wealth.iloc[-1] == pytest.approx(1, abs=0.02)


def test_an_earlier_run_with_closes_on_the_first_is_joined_as_it_was(tmp_path):
    steps = np.random.default_rng(0).normal(0, 0.01, 1200)
    daily = pd.DataFrame({"index": np.exp(steps.cumsum())}, pd.date_range("2020-01-01", periods=1200))
    (tmp_path / "inputs").mkdir()
    index = save_prices(Quotes(daily, "prices"), tmp_path / "inputs", earlier=True)
    fund = save_prices(Quotes(daily[daily.index.day == 1][:-1], "prices"), tmp_path, earlier=True)
    assert portfolio.backtest(portfolio.load(fund), "bah", benchmark=index).versus["beta"] == pytest.approx(1)
