"""Deposits, costs by asset, and the traded closes that a saved run keeps."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from portfolio import DataError
from portfolio.data.quotes import Quotes
from portfolio.data.snapshot import read_snapshot, write_snapshot
from portfolio.data.tables import read_costs, read_deposits

DAYS = pd.to_datetime(["2024-01-01", "2024-02-01"])


def read(reader, given, folder):
    if isinstance(given, str):
        (folder / "table.csv").write_text(given, encoding="utf-8")
        return reader(folder / "table.csv")
    return reader(given)


@pytest.mark.parametrize(
    "given",
    [
        "date,amount\n2024-02-01,-50\n2024-01-01,600\n2024-01-01,600\n",
        'date,amount\n2024-01,"$1,200.00"\n2024-02,($50.00)\n',
        "date,amount,note\n2024-01-01,1200,bonus\n2024-02-01,,none\n2024-02-01,-50,rent\n",
        "Broker,When,Paid,So far,Ref no\nAlpha,2024-01-01,1200,1200,77\nBeta 2,2024-02-01,-50,1150,78\n",
        "date,type,sum,ccy\n2024-01-01,Deposit,1200,CAD\n2024-02-01,Withdrawal,-50,CAD\n",
        pd.Series([1200, -50], pd.period_range("2024-01", periods=2, freq="M")),
        "date,amount,why,status\n2024-01-01,1200,Direct debit,OK\n2024-02-01,-50,Withdrawal to bank,OK\n",
        "Year,Month,Paid in,Paid out\n2024,1,1200,\n2024,2,,50\n",
        "Datum;Betrag;Valuta\n2024-01-01;1.200,00;2024-01-03\n2024-02-01;-50;2024-02-05\n",
        pd.Series([600, -50, 600], DAYS[[0, 1, 0]]),
        pd.DataFrame({"date": DAYS, "amount": [1200, -50]}),
    ],
)
def test_deposits_add_up_by_date_and_read_back(given, tmp_path):
    deposits = read(read_deposits, given, tmp_path)
    for each in (deposits, read(read_deposits, deposits.content.decode(), tmp_path)):
        assert each.table["amount"].to_dict() == {DAYS[0]: 1200.0, DAYS[1]: -50.0}


@pytest.mark.parametrize(
    "given",
    [
        "asset,cost\n0700,7bp\nNA,0\n",
        "Cost;Ticker\n0.07%;0700\n0bp;NA\n",
        "0700,7bp\nNA,0bp\n",
        "Wert;Spesen\n0700;0,07%\nNA;0%\n",
        "asset,cost_bps\n0700,7\nNA,0\n",
        "asset,cost (%)\n0700,0.07\nNA,0\n",
        {"0700": "7bp", "NA": 0},
        pd.Series({"0700": 7, "NA": 0}, name="bps"),
        pd.DataFrame({"asset": ["0700", "NA"], "cost (bp)": [7, 0]}),
    ],
)
def test_costs_are_fractions_and_read_back(given, tmp_path):
    costs = read(read_costs, given, tmp_path)
    for each in (costs, read(read_costs, costs.content.decode(), tmp_path)):
        assert each.table.to_dict("list") == {"asset": ["0700", "NA"], "cost": [0.0007, 0.0]}


@pytest.mark.parametrize(
    ("reader", "given", "message"),
    [
        (read_deposits, "date,amount\n2024-01-01,5%\n", "in money"),
        (read_deposits, "date,amount\n2024-01-01,5\n2024-02-01,n/a\n2024-03-01,5\n", "Line 3.*no amount"),
        (read_deposits, "date,mine,hers\n2024-01-01,5,6\n", "Keep one, of amounts"),
        (read_costs, "asset,cost\nA,7\n", "Line 2.*ambiguous"),
        (read_costs, {"A": 0.0007}, "ambiguous"),
        (read_costs, "asset,cost\nA,-7bp\n", "at least 0%"),
        (read_costs, "asset,cost\nA,\n", "not a rate"),
        (read_costs, "asset,cost\nA,7bp\nA,8bp\n", "Line 3.*twice"),
        (read_costs, "asset,buy (bp),sell (bp)\nA,7,8\n", "among buy.*asset,cost"),
        (read_deposits, "date,amount,type\n2024-01-01,5,Deposit\n2024-02-01,5,Dividend\n", "type"),
        (read_deposits, "date,amount,what\n2024-01-01,5,Withdrawal\n", "'what'"),
        (read_deposits, "date,amount,x\n2024-01-01,5,Done\n2024-02-01,5,Cancelled\n", "Line 3.*no money"),
        (read_deposits, "date,amount,status\n2024-01-01,5,OK\n2024-02-01,5,KO\n", "'status'"),
        (read_deposits, "date,amount,cancelled\n2024-01-01,5,\n2024-02-01,5,x\n", "'cancelled'"),
        (read_deposits, "date,amount,notes\n2024-01-01,5,7\n2024-02-01,5,Cash withdrawal\n", "'notes'"),
        (read_deposits, "date,Balance (EUR)\n2024-01-01,5\n2024-02-01,10\n", "heading amount"),
        (read_deposits, "date,amount,in\n2024-01-01,5,USD\n2024-02-01,5,EUR\n", "several currencies"),
    ],
)
def test_refusals(reader, given, message, tmp_path):
    with pytest.raises(DataError, match=message):
        read(reader, given, tmp_path)


def test_a_snapshot_keeps_the_traded_closes_outside_the_digest(tmp_path):
    plain = Quotes(pd.DataFrame({"traded": [1.0, 2.0], "B": [3.0, 4.0]}, DAYS), "prices")
    traded = pd.DataFrame({"B": [np.nan, 8.0], "left out": [1.0, 1.0]}, DAYS)
    write_snapshot(replace(plain, traded=traded), tmp_path / "prices.parquet")
    saved = read_snapshot(tmp_path / "prices.parquet")
    pd.testing.assert_frame_equal(saved.traded, traded[["B"]])
    assert saved.digest() == plain.digest()
