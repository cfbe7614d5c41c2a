# Needs only Python 3.11 or later. Each target sets up .venv first.
PYTHON ?= python3
OUT ?= results/demo
BIN = .venv/bin

.PHONY: demo test test-slow lint benchmarks

demo: .venv/ready
	$(BIN)/hotleg demo --out $(OUT)

test: .venv/ready
	$(BIN)/pytest

test-slow: .venv/ready
	$(BIN)/pytest -m slow

lint: .venv/ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/ready
	$(BIN)/python -m benchmarks

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
