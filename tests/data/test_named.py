import hashlib
import io
import subprocess
import zipfile
from pathlib import Path

import pytest

import portfolio
from portfolio.data.prices import named


@pytest.fixture
def pip(tmp_path, monkeypatch):
    """Stands in for pip, with a wheel that holds a tiny djia."""
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("universal/data/djia.csv", "A,B\n1.1,0.9\n1.21,0.9\n")

    def run(command, **_):
        run.calls += 1
        if run.content:
            Path(command[command.index("--dest") + 1], named.WHEEL).write_bytes(run.content)
        return subprocess.CompletedProcess(command, 0 if run.content else 1, b"", b"ERROR: no route")

    run.calls, run.content = 0, wheel.getvalue()
    monkeypatch.setenv("PORTFOLIO_CACHE", str(tmp_path))
    monkeypatch.setattr(named, "WHEEL_SHA256", hashlib.sha256(run.content).hexdigest())
    monkeypatch.setattr(named.subprocess, "run", run)
    return run


def test_downloads_once_keeps_the_first_period_and_heals(pip, tmp_path):
    assert portfolio.load("djia").table[0].tolist() == [1.1, 0.9]
    assert (portfolio.load("djia", offline=True).periods, pip.calls) == (2, 1)
    (tmp_path / "classic" / named.WHEEL).write_bytes(b"damaged")
    assert (portfolio.load("djia").periods, pip.calls) == (2, 2)


@pytest.mark.parametrize(("content", "message"), [(b"other", "SHA-256"), (None, "no route.*pip download")])
def test_a_bad_download_is_not_kept(pip, tmp_path, content, message):
    pip.content = content
    with pytest.raises(portfolio.DataError, match=message):
        portfolio.load("djia")
    assert not list(tmp_path.iterdir())


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(portfolio.DataError, match="Did you mean 'nyse-o'"):
        portfolio.load("nyse_o")
