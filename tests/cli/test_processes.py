"""What only whole processes show: imports, the compile cache, signals and pipes."""

import gzip
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

import portfolio
from portfolio import second_process
from tests.markets import COMMAND, ROOT

posix_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")
SHORT_BACKTEST = ("backtest", "-s", "eg", "--start", "2020")
ONE_EG = "import portfolio; print(portfolio.backtest('sample', 'eg').wealth.iloc[-1])"


def start(*command, cwd, **environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([str(part) for part in command], cwd=cwd, env=os.environ | environment, **pipes)


def finish(process):
    out, errors = process.communicate(timeout=250)
    assert process.returncode == 0, errors
    return out, errors


def imported_by(*arguments, cwd):
    _, errors = finish(start(sys.executable, "-X", "importtime", *COMMAND[1:], *arguments, cwd=cwd))
    return {line.rpartition("|")[2].strip() for line in errors.splitlines()}


def test_only_what_is_used_is_imported(tmp_path):
    assert not {"pandas", "numba", "numpy"} & imported_by("backtest", "--help", cwd=tmp_path)
    modules = imported_by(*SHORT_BACKTEST, "--no-save", cwd=tmp_path)
    assert "pandas" in modules
    assert not {"cvxpy", "matplotlib", "yfinance", "pydantic"} & modules


def test_version_and_completion(tmp_path):
    assert finish(start(*COMMAND, "--version", cwd=tmp_path))[0].startswith("portfolio, version 0.")
    words = {
        "_PORTFOLIO_COMPLETE": "bash_complete",
        "COMP_WORDS": "portfolio backtest -s olm",
        "COMP_CWORD": "3",
    }
    assert finish(start(*COMMAND, cwd=tmp_path, **words))[0].strip() == "plain,olmar"


def test_the_compile_cache_is_reused_heals_and_follows_edits(tmp_path):
    shutil.copytree(ROOT / "portfolio", tmp_path / "portfolio", ignore=shutil.ignore_patterns("__pycache__"))

    def run():
        out, errors = finish(
            start(sys.executable, "-c", ONE_EG, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
        )
        return float(out), "Compiling" in errors

    wealth, compiled = run()
    assert compiled
    scrambled, cut_short, emptied, _ = sorted(tmp_path.rglob("*.code"))
    assert run() == (wealth, False)
    code = scrambled.read_bytes()
    scrambled.write_bytes(code[:4096] + bytes(4096) + code[8192:])
    cut_short.write_bytes(cut_short.read_bytes()[:40])
    emptied.write_bytes(b"")
    assert run() == (wealth, True)
    assert run() == (wealth, False)
    helper = tmp_path / "portfolio" / "numerics" / "simplex.py"
    helper.write_text(helper.read_text().replace("decay(rate * scores[i])", "decay(2 * rate * scores[i])"))
    assert run()[0] != wealth


@pytest.mark.parametrize("spec", ["ftl", "bk:window=2", "kelly:window=9,max_weight=0.5"])
def test_code_that_allocates_or_calls_shared_code_runs_from_the_cache_in_a_new_process(spec, tmp_path):
    wealth = portfolio.backtest("sample", spec).wealth.iloc[-1]
    script = f"import portfolio; print(portfolio.backtest('sample', {spec!r}).wealth.iloc[-1])"
    out, errors = finish(start(sys.executable, "-c", script, cwd=tmp_path))
    assert (float(out), errors) == (wealth, "")


def test_runs_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "x"),
    }
    out, errors = finish(start(sys.executable, "-c", ONE_EG, cwd=tmp_path, **nowhere))
    assert "Compiling" in errors
    assert float(out) > 1


def test_two_runs_at_once_share_a_cold_cache(tmp_path):
    both = [
        start(sys.executable, "-c", ONE_EG, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)
    ]
    assert finish(both[0])[0] == finish(both[1])[0]
    assert [path.suffix for path in tmp_path.rglob("*") if path.is_file()] == [".code"] * 4


def test_two_runs_at_once_share_a_folder(tmp_path):
    both = [start(*COMMAND, *SHORT_BACKTEST, "--out", "run", cwd=tmp_path) for _ in range(2)]
    assert finish(both[0])[0] == finish(both[1])[0]
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert (tmp_path / "run" / "summary.json").is_file()


@posix_only
@pytest.mark.parametrize("sent", ["SIGKILL", "SIGTERM"])
def test_a_kill_while_saving_leaves_the_earlier_run(tmp_path, cli, sent):
    cli("backtest", "-s", "crp", "--out", "run")
    earlier = (tmp_path / "run" / "summary.json").read_bytes()
    process = start(*COMMAND, *SHORT_BACKTEST, "--out", "run", cwd=tmp_path)
    while not list(tmp_path.glob(".*.partial/weights")) and process.poll() is None:
        time.sleep(0.005)
    process.send_signal(getattr(signal, sent))
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert (tmp_path / "run" / "summary.json").read_bytes() == earlier
    assert [path.parent.name for path in tmp_path.glob("*/summary.json")] == ["run"]
    assert sent == "SIGKILL" or not list(tmp_path.glob(".*"))


@posix_only
def test_ctrl_c_stops_a_sweep_that_would_take_an_hour(tmp_path):
    rule = "import time\nclass R:\n def __init__(self, a=0): open('began', 'w').close()\n"
    rule += " def update(self, *_): time.sleep(0.01)"
    (tmp_path / "r.py").write_text(rule)
    process = start(*COMMAND, "tune", "-s", "r.py:R", "--grid", "a=lin:1:2000:2000", cwd=tmp_path)
    while not (tmp_path / "began").exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[1].strip().endswith("Aborted!")


@posix_only
@pytest.mark.parametrize(("module", "reaction"), [("click", "raise"), ("pandas", "raise ImportError")])
def test_ctrl_c_during_an_import_is_no_traceback(tmp_path, module, reaction):
    stand_in = f"import signal\ntry: signal.raise_signal(signal.SIGINT)\nexcept KeyboardInterrupt: {reaction}"
    (tmp_path / f"{module}.py").write_text(stand_in)
    process = start(*COMMAND, "backtest", cwd=tmp_path)
    assert process.communicate(timeout=60)[1].strip() == "Aborted!"


@posix_only
def test_a_closed_pipe_is_quiet_and_the_run_is_still_saved(tmp_path):
    process = start(*COMMAND, *SHORT_BACKTEST, "--json", "--out", "run", cwd=tmp_path)
    process.stdout.close()
    errors = process.stderr.read()
    process.wait()
    assert "Traceback" not in errors
    assert "Broken" not in errors
    assert (tmp_path / "run" / "report.html").is_file()


@posix_only
@pytest.mark.parametrize("ending", ["2>&1 | true", ">&-"])
def test_a_run_is_saved_when_nobody_reads_its_output(tmp_path, ending):
    command = shlex.join(map(str, [*COMMAND, *SHORT_BACKTEST, "--out", "run"]))
    _, errors = start("sh", "-c", f"{command} {ending}", cwd=tmp_path).communicate(timeout=250)
    assert "Traceback" not in errors
    assert (tmp_path / "run" / "report.html").is_file()


def test_a_small_command_needs_no_compiler_and_agrees_with_one_that_has_it(tmp_path, cli_json):
    script = "import atexit, sys; atexit.register(lambda: print('numba' in sys.modules, file=sys.stderr))\n"
    script += "from portfolio.__main__ import run; run()"
    command = start(sys.executable, "-c", script, "backtest", "--out=plain", "--json", cwd=tmp_path)
    out, errors = finish(command)
    assert errors.endswith("False\n")
    compiled = cli_json("backtest", "--out=compiled")["results"]
    curves = (pd.read_csv(tmp_path / folder / "regret.csv") for folder in ("plain", "compiled"))
    pd.testing.assert_frame_equal(*curves, rtol=1e-8, atol=1e-8)
    for plain, other in zip(json.loads(out)["results"], compiled, strict=True):
        assert plain["verdict"] == other["verdict"]
        for figure in ("wealth", "regret", "regret_bound", "sharpe"):
            if other[figure] is None:
                assert plain[figure] is None
            else:
                assert plain[figure] == pytest.approx(other[figure], rel=1e-8, abs=1e-8)


def test_a_second_process_answers_or_says_that_it_failed():
    assert second_process.Call(os.getenv, "MOOD", MOOD="calm").answer() == "calm"
    with pytest.raises(ChildProcessError):
        second_process.Call(int, "calm").answer()


@pytest.mark.parametrize("terms", [{}, {"capital": 1000, "whole_shares": True}])
def test_the_warm_up_compiles_the_ledger_that_the_run_needs(terms, tmp_path):
    script = f"""
import portfolio
from portfolio.experiments.warm_up import Features, warm_up
from portfolio.ledger.ledger import _settle_each
result = portfolio.backtest("sample", "crp", **{terms})
warm_up(Features.of(result.market, result.trading))
print(len(_settle_each._dispatcher.signatures))
"""
    assert finish(start(sys.executable, "-c", script, cwd=tmp_path))[0] == "1\n"


def test_the_compiler_can_be_switched_off(tmp_path):
    switches = {"NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    out, errors = finish(start(sys.executable, "-c", ONE_EG, cwd=tmp_path, **switches))
    assert (float(out) > 1, errors, list(tmp_path.iterdir())) == (True, "", [])


@posix_only
def test_a_gzip_bomb_is_refused_within_a_memory_limit(tmp_path):
    (tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(b"1,1\n" * 2_500_000) * 500)
    limited = ["sh", "-c", 'ulimit -v 3000000; exec "$@"', "sh"]
    process = start(*limited, *COMMAND, "backtest", "-d", "bomb.csv.gz", cwd=tmp_path)
    assert "past the limit" in process.communicate(timeout=120)[1]


@posix_only
def test_ctrl_c_while_llvm_asks_for_cached_code_is_no_crash(tmp_path):
    script = """
import signal
from llvmlite.binding.executionengine import ExecutionEngine
from portfolio.__main__ import run
from portfolio.experiments import workload
workload.SMALL = 0
find = ExecutionEngine._find_module_ptr
def interrupted(engine, pointer):
    module = find(engine, pointer)
    if "settle_each" in module.name:
        signal.raise_signal(signal.SIGINT)
    return module
ExecutionEngine._find_module_ptr = interrupted
run()
"""
    portfolio.backtest("sample", "eg")  # fills the cache
    process = start(sys.executable, "-c", script, "backtest", "-s", "eg", "--no-save", cwd=tmp_path)
    assert process.communicate(timeout=120)[1].strip() == "Aborted!"
