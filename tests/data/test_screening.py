"""Changes of unit and unadjusted splits."""

import numpy as np
import pandas as pd
import pytest

from portfolio.data.screening import screen_prices
from portfolio.errors import DataError


def dated(prices):
    return pd.DataFrame({"A": prices}, index=pd.date_range("2024-01-01", periods=len(prices)), dtype=float)


@pytest.mark.parametrize("factor", [100, 0.0103, 1000, 0.001])
def test_a_change_of_unit_is_refused_unless_allowed(factor):
    table = dated([5, 5, np.nan, 5 * factor])
    with pytest.raises(DataError, match=r"A .*2024-01-02.*2024-01-04.*--allow-jumps"):
        screen_prices(table, allow_jumps=False)
    (note,) = screen_prices(table, allow_jumps=True)
    assert "2024-01-04" in note


@pytest.mark.parametrize("after", [51, 25, 1030])
def test_a_split_is_noted(after):
    (note,) = screen_prices(dated([100, 101, 102, after, after * 1.01]), allow_jumps=False)
    assert note.startswith("A goes from 102 on 2024-01-03")
    assert "split" in note


@pytest.mark.parametrize(
    "prices",
    [[], [5], [np.nan] * 3, [0, 5, 5, 0], [1, 1e6, 1], [1e-300, 1e300], [100, 200, 100], [100, 101, 60, 61]],
)
def test_other_moves_pass(prices):
    assert screen_prices(dated(prices), allow_jumps=False) == []


def test_notes_are_few_and_need_no_dates():
    table = pd.DataFrame({f"A{number}": [100, 101, 50.5, 51] for number in range(50)})
    notes = screen_prices(table, allow_jumps=False)
    assert len(notes) == 6
    assert "period 2" in notes[0]
