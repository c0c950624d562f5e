import pytest

import portfolio
from tests.markets import prices


@pytest.mark.parametrize("cost", ["0", "5%"])
def test_a_weight_is_a_share_of_what_the_fees_left(cost):
    result = portfolio.backtest(prices(B=[100, 150, 150]), "crp", max_weight="55%", cost=cost)
    (limit,) = result.summary()["limits"]
    assert limit["worst"] == pytest.approx(0.75 / 1.25)
    assert (limit["date"], limit["share"]) == ("2024-01-03", 0.5)
