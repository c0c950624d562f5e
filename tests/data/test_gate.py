"""The gate on moves, and repairs."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio import Market
from portfolio.data.errors import DoubtfulMoveError
from portfolio.data.prices import gate
from portfolio.data.quotes import Mismatch, Quotes
from portfolio.data.snapshot import read_snapshot, write_snapshot
from portfolio.errors import DataError
from portfolio.market.market import Origin
from portfolio.messages import Caution, Kind
from tests.markets import alternating, walk_prices

FINE = walk_prices(60, 2, volatility=0.01)  # with digits finer than a cent
CENTS = FINE.round(2)
DAY = f"{FINE.index[30]:%Y-%m-%d}"


def changed(prices, rows, factor):
    prices = prices.copy()
    prices.iloc[rows, 1] *= factor
    return prices


def multiples(market):
    return market.table.prod(axis=0)


FAULTS = {
    "a spike down": (changed(FINE, 30, 1e-4), "a spike"),
    "a spike of two days": (changed(FINE, slice(30, 32), 5), "a spike"),
    "a day at half price": (changed(CENTS, 30, 0.5), "a spike"),
    "pence to pounds": (changed(FINE, slice(30), 100), "a change of unit"),
    "a fortnight in pence": (changed(FINE, slice(30, 40), 100), "a change of unit"),
    "two for one": (changed(CENTS, slice(30), 2), "a split"),
    "three for two": (changed(CENTS, slice(30), 1.5).round(2), "a split"),
    "in single precision": (changed(CENTS, slice(30), 3).astype("float32"), "a split"),
    "one for ten": (changed(FINE, slice(30), 0.1), "a split"),
}


@pytest.mark.parametrize(("prices", "diagnosis"), FAULTS.values(), ids=FAULTS)
def test_a_fault_stops_the_run_and_both_remedies_work(prices, diagnosis):
    with pytest.raises(
        DataError, match=f"S1 .* on {DAY}, which looks like {diagnosis}.*--repair.*--allow-jumps"
    ):
        Market.from_prices(prices)
    mended, allowed = Market.from_prices(prices, repair=True), Market.from_prices(prices, allow_jumps=True)
    np.testing.assert_allclose(multiples(mended), multiples(Market.from_prices(FINE)), rtol=2e-4)
    assert np.abs(np.log(mended.table)).max() < 0.05
    np.testing.assert_allclose(allowed.ratios, (prices / prices.shift())[1:], rtol=1e-6)
    assert all(DAY in market.notes[0] for market in (mended, allowed))


@pytest.mark.parametrize(("row", "factor"), [(0, 1e-4), (-1, 1e-4), (-1, 100), (-1, 0.0)])
def test_a_wrong_price_at_either_end_is_blanked(row, factor):
    with pytest.raises(DataError, match="--repair"):
        Market.from_prices(changed(FINE, row, factor))
    mended = Market.from_prices(changed(FINE, row, factor), repair=True)
    assert mended.origin.quotes.table.equals(changed(FINE, row, np.nan))


def test_repair_is_not_offered_for_what_it_cannot_mend():
    for repair in (False, True):
        with pytest.raises(DataError, match=r"real move\. Pass --allow-jumps if"):
            Market.from_prices(changed(FINE, slice(30), 300), repair=repair)


def test_ratios_and_returns_meet_the_same_gate(tmp_path):
    ratios = (changed(FINE, 30, 7.5) / changed(FINE, 30, 7.5).shift())[1:]
    with pytest.raises(DataError, match=f"S1 moves by a factor of 7.* on {DAY}"):
        Market.from_ratios(ratios)
    np.testing.assert_allclose(
        multiples(Market.from_ratios(ratios, repair=True)), FINE.iloc[-1] / FINE.iloc[0]
    )
    (tmp_path / "r.csv").write_text("date,A\n2024-01-15,0.01\n2024-01-16,999\n2024-01-17,-0.01\n")
    with pytest.raises(DataError, match="2024-01-16"):
        portfolio.load(tmp_path / "r.csv", kind="returns")


def test_twentyfold_needs_no_habit_and_fourfold_does():
    with pytest.raises(DataError, match="from 5 on period 1 to 100 on period 2"):
        Market.from_prices([5, 5, 100])
    assert not Market.from_prices([5, 5.01, 5, 95]).notes


PASSING = {
    "a crash in finer digits": changed(FINE, slice(30, None), 0.5),
    "a crash that is no split": changed(CENTS, slice(30, None), 0.6).round(2),
    "a takeover bid": changed(CENTS, slice(30, None), 1.5).round(2),
    "the alternating market": 100 * alternating(100).cumprod(axis=0),
    "a wild habit": walk_prices(200, volatility=0.6).round(2).clip(1),
    "a total loss": changed(FINE, slice(-2, None), 0),
    "a rise during a long gap": changed(
        changed(walk_prices(400, 2), slice(50, 350), np.nan), slice(350, None), 4
    ),
}


@pytest.mark.parametrize("prices", PASSING.values(), ids=PASSING)
def test_real_moves_raise_no_alarm(prices):
    assert not any("looks like" in note for note in Market.from_prices(prices).notes)


def test_a_source_that_says_adjusted_is_believed_and_a_saved_run_remembers(tmp_path):
    quotes = Quotes(changed(CENTS, slice(30), 2), "prices", adjusted=frozenset({"S1"}))
    result = portfolio.backtest(Market.build(Origin(quotes)), "crp")
    assert portfolio.compare_config(result.save(tmp_path / "run") / "run.toml")[0].wealth.equals(
        result.wealth
    )


def test_only_the_selected_span_and_assets_count(tmp_path):
    changed(FINE, 30, 100).to_csv(tmp_path / "p.csv")
    for options in ({"end": FINE.index[29]}, {"start": FINE.index[31]}, {"assets": "S0"}):
        assert not portfolio.load(tmp_path / "p.csv", **options).notes


def test_the_gate_and_repairs_come_before_resampling(tmp_path):
    changed(CENTS, slice(30), 2).to_csv(tmp_path / "p.csv")
    with pytest.raises(DataError, match=DAY):
        portfolio.load(tmp_path / "p.csv", resample="monthly")
    mended = portfolio.load(tmp_path / "p.csv", resample="monthly", repair=True)
    np.testing.assert_allclose(multiples(mended), CENTS.iloc[-1] / CENTS.loc["2020-01-31"])


def test_a_mismatch_with_the_sources_dividends_stops_and_is_divided_out():
    mismatch = Mismatch("S1", pd.Timestamp(DAY), 1.027, "the gain is counted twice")
    quotes = replace(Quotes(changed(FINE, slice(30), 1 / 1.027), "prices"), mismatches=(mismatch,))
    with pytest.raises(DataError, match=f"{DAY}.*counted twice.*--repair"):
        Market.build(Origin(quotes))
    np.testing.assert_allclose(Market.build(Origin(gate.repaired(quotes))).origin.quotes.table, FINE)


def test_notes_on_allowed_jumps_are_few():
    prices = pd.DataFrame({f"A{number}": [1, 1, 50, 50] for number in range(50)})
    notes = Market.from_prices(prices, allow_jumps=True).notes
    assert (len(notes), notes[-1][:7]) == (6, "45 more")


@pytest.mark.parametrize("seed", range(4))
def test_repair_never_changes_the_growth_of_a_lasting_move_that_is_no_split(seed):
    random = np.random.default_rng(seed)
    splits = np.log([1.5, *range(2, 11), *range(15, 100, 5)])
    tested = 0
    for _ in range(100):
        moves = random.normal(0, random.uniform(0.003, 0.03), 80)
        habit = np.median(np.abs(moves)) * 1.2  # with room for the move itself
        size = random.uniform(0.3, 4.3)
        adjusted = random.random() < 0.4
        if not adjusted and np.abs(splits - size).min() <= 3 * habit:
            continue
        moves[random.choice([0, 79, random.integers(80)])] = size * random.choice([-1, 1])
        prices = pd.DataFrame({"A": np.round(5000 * np.exp(np.cumsum([0, *moves])), 2)})
        table = prices if random.random() < 0.6 else (prices / prices.shift())[1:]
        kind = "prices" if table is prices else "ratios"
        quotes = Quotes(table, kind, adjusted=frozenset("A" * adjusted), from_returns=kind == "ratios")
        market = Market.build(Origin(gate.repaired(quotes), allow_jumps=True))
        assert multiples(market)[0] == pytest.approx(prices["A"].iloc[-1] / prices["A"].iloc[0])
        tested += 1
    assert tested > 50


def test_both_flags_mend_a_split_and_keep_a_crash():
    prices = changed(changed(CENTS, slice(15), 2), slice(45, None), 0.22).round(2)
    with pytest.raises(DoubtfulMoveError, match=r"--allow-jumps if it is real.*Add --repair"):
        Market.from_prices(prices)
    market = Market.from_prices(prices, repair=True, allow_jumps=True)
    assert multiples(market)[1] == pytest.approx(0.22 * CENTS.iloc[-1, 1] / CENTS.iloc[0, 1], rel=1e-3)
    assert [type(note) for note in market.notes] == [str, Caution]
    assert market.origin.quotes.traded["S1"].equals(prices["S1"])


def test_a_source_that_lists_its_splits_has_real_crashes():
    names = frozenset(FINE)
    for factor, stops in [(0.17, False), (0.03, False), (0.01, True), (10, True)]:
        quotes = Quotes(changed(FINE, slice(30, None), factor), "prices", adjusted=names, splits_listed=names)
        with pytest.raises(DoubtfulMoveError) if stops else nullcontext():
            Market.build(Origin(quotes))


def test_traded_closes_lose_a_wrong_unit_and_a_spike_with_the_prices():
    prices = changed(changed(FINE, slice(30), 100), 45, 7)
    mended = gate.repaired(Quotes(prices, "prices", adjusted=frozenset(FINE), traded=2 * prices))
    pd.testing.assert_frame_equal(mended.traded, 2 * changed(FINE, 45, np.nan))


def test_a_snapshot_keeps_the_kind_of_a_note(tmp_path):
    notes = ("plain", Caution(Kind.SURVIVORS, "survivors"))
    write_snapshot(Quotes(FINE, "prices", notes), tmp_path / "prices.parquet")
    plain, caution = read_snapshot(tmp_path / "prices.parquet").notes
    assert (type(plain), caution, caution.kind) == (str, "survivors", Kind.SURVIVORS)


def test_orders_value_a_holding_at_its_last_sound_price():
    market = Market.from_prices(changed(CENTS, -1, 100), repair=True)
    plan = portfolio.orders(market, "crp", {"S1": 10})
    assert plan.wealth == pytest.approx(10 * CENTS.iloc[-2, 1])
    assert not plan.table["shares"].any()
