PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# The lock file pins every version; pyproject.toml has only ranges.
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock

.PHONY: train test bench lock

train: .venv/installed  # make train ARGS="model=birnn" passes settings on
	$(BIN)/python train.py $(ARGS)

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

bench: .venv/installed .venv-peers/installed  # see docs/benchmarks.md
	$(BIN)/python -m benchmarks.run $(ARGS)

lock:  # after a change of dependencies: pin what .venv holds
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/installed

.venv-peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@
