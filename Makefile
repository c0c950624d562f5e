PYTHON ?= python$(shell cat .python-version)
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
PEER := .venv-peer/$(SCRIPTS)
CVXPORTFOLIO := .venv-cvxportfolio/$(SCRIPTS)
VECTORBT := .venv-vectorbt/$(SCRIPTS)
SKFOLIO := .venv-skfolio/$(SCRIPTS)

.PHONY: run test bench bench-scale reproduce docs

run: .venv/installed
	$(BIN)/portfolio backtest --strategy ons

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest -n auto --dist worksteal

bench: .venv/installed .venv-peer/installed .venv-vectorbt/installed .venv-skfolio/installed .venv-cvxportfolio/installed
	$(BIN)/python -m benchmarks.against_peer $(PEER)/python
	$(BIN)/python -m benchmarks.mandates
	$(BIN)/python -m benchmarks.guard
	$(BIN)/python -m benchmarks.accounts $(VECTORBT)/python
	$(BIN)/python -m benchmarks.impact $(CVXPORTFOLIO)/python
	$(SKFOLIO)/python -m benchmarks.allocators

bench-scale: .venv/installed-dev
	$(BIN)/python -m benchmarks.scaling

reproduce: .venv/installed
	$(BIN)/python -m benchmarks.reproduce

docs: .venv/installed
	$(BIN)/python -m docs.generate
	$(BIN)/python -m docs.example_volumes
	$(BIN)/python -m docs.after_costs

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

# The peer pins pandas below 3, and imports six without declaring it.
.venv-peer/installed:
	$(PYTHON) -m venv .venv-peer
	$(PEER)/python -m pip install --quiet universal-portfolios==0.4.17 six
	touch $@

.venv-vectorbt/installed:
	$(PYTHON) -m venv .venv-vectorbt
	$(VECTORBT)/python -m pip install --quiet vectorbt==1.2.0
	touch $@

# It is under the GPL, so it stays in an environment of its own.
.venv-cvxportfolio/installed:
	$(PYTHON) -m venv .venv-cvxportfolio
	$(CVXPORTFOLIO)/python -m pip install --quiet cvxportfolio==1.5.1
	touch $@

# With this package too, since one of its estimators runs here as a strategy.
.venv-skfolio/installed: pyproject.toml
	$(PYTHON) -m venv .venv-skfolio
	$(SKFOLIO)/python -m pip install --quiet skfolio==1.15.10 -e .
	touch $@
