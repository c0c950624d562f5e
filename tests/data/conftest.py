import pytest

import portfolio


@pytest.fixture(autouse=True)
def messages_in_flags(monkeypatch):
    """These tests read messages as the command line gives them."""
    monkeypatch.setattr(portfolio.PortfolioError, "__str__", lambda error: error.message.with_flags())
