import numpy as np
import pytest

from portfolio.analysis import significance


def leads(seed, periods=250, strategies=10):
    """With no skill: fat tails, unequal sizes and a common part."""
    generator = np.random.default_rng(seed)
    noise = generator.standard_t(5, (strategies, periods)) + 0.5 * generator.standard_t(5, periods)
    return {f"rule {row}": noise[row] * 0.001 * (row + 1) for row in range(strategies)}


def test_ten_strategies_without_skill_seldom_give_a_winner():
    runs = [significance.weigh(tried, tried).values() for tried in map(leads, range(400))]
    assert 0.02 <= np.mean([min(each.p_adjusted for each in run) <= 0.05 for run in runs]) <= 0.08
    assert np.mean([min(each.p_value for each in run) <= 0.05 for run in runs]) > 0.25


@pytest.mark.parametrize("seed", range(10))
def test_an_edge_of_five_standard_errors_is_found(seed):
    tried = leads(seed)
    quiet = tried["rule 0"]
    tried["rule 0"] = quiet - quiet.mean() + 5 * quiet.std() / np.sqrt(len(quiet))
    assert significance.weigh(tried, tried)["rule 0"].p_adjusted <= 0.05


@pytest.mark.parametrize("periods", [1000, 4000])
def test_the_interval_is_as_wide_as_theory_says_beside_a_longer_run(periods):
    tried = leads(0, 4000, 2)
    lead = tried["rule 0"] = tried["rule 0"][-periods:]
    found = significance.weigh(tried, tried)["rule 0"]
    assert found == significance.weigh(tried, tried)["rule 0"]
    assert found.low < lead.mean() < found.high
    assert found.high - found.low == pytest.approx(2 * 1.96 * lead.std() / np.sqrt(periods), rel=0.15)


def test_copies_of_one_strategy_cost_nothing_and_others_do():
    tried = {name: lead + 0.1 * lead.std() for name, lead in leads(1).items()}
    copies = dict.fromkeys("abc", tried["rule 0"])
    found = significance.weigh(copies, copies)["a"]
    assert found.p_adjusted == found.p_value
    among = significance.weigh(tried, list(tried)[:-1])
    assert among.pop("rule 9").p_adjusted is None
    assert all(each.p_adjusted >= each.p_value for each in among.values())
    assert any(each.p_adjusted > 2 * each.p_value for each in among.values())


def test_the_interval_allows_for_leads_that_persist():
    """Each shock lasts four periods, which doubles the standard error of the mean."""
    lead = np.convolve(np.random.default_rng(0).normal(0, 0.01, 8003), np.ones(4), "valid")
    found = significance.weigh({"rule": lead}, ["rule"])["rule"]
    assert found.high - found.low == pytest.approx(2 * 1.96 * 2 * lead.std() / np.sqrt(8000), rel=0.15)


def test_series_are_resampled_on_their_own_dates():
    whole = leads(2, 600, 1)["rule 0"]
    whole = whole - whole.mean() + 0.07 * whole.std()
    tried = {"early": whole[:560], "whole": whole}
    lined_up = significance.weigh(tried, tried, {"early": 0, "whole": 0})
    shifted = significance.weigh(tried, tried, {"early": 40, "whole": 0})
    assert min(each.p_adjusted for each in lined_up.values()) < 0.8 * min(
        each.p_adjusted for each in shifted.values()
    )
