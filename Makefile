PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-all lint install tools clean

run: install ## Start a cluster and play the demo
	$(BIN)/minik8s up
	$(BIN)/minik8s demo

test: lint tools ## Lint, then run the tests; long suites run a seeded sample
	$(BIN)/pytest -n 2 --dist loadscope

test-all: lint tools ## The same with every long suite whole
	$(BIN)/pytest -n 2 --dist loadscope --all

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

install: .venv/.installed

tools: .venv/.dev ## Install kubectl, Helm and the real control plane into .tools
	$(BIN)/python -m tests.harness.programs

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed

clean:
	rm -rf .venv .tools build dist *.egg-info .*_cache .hypothesis
