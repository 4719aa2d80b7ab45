# scikit-image and lz4 (which mcap needs) have no builds for a later Python yet.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
LOWEST := .venv-lowest

.PHONY: demo test test-lowest test-windows lint

demo: .venv/installed
	$(BIN)/khepera demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

# Each `name>=version` in pyproject.toml becomes the constraint `name==version`.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	sed -nE 's/.*"([a-z-]+)(\[.*\])?>=([0-9.]+)[",].*/\1==\3/p' pyproject.toml > $(LOWEST)/pins.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/pins.txt --editable ".[dev]"
	$(LOWEST)/bin/pytest -q -n auto

test-windows: .venv/installed-dev
	tests/windows/run -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
