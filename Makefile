# The first of these that is new enough, unless PYTHON is given.
PYTHONS := python3 python3.13 python3.12 python3.11 python3.14
IS_NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
PYTHON ?= $(shell for python in $(PYTHONS); do $$python $(IS_NEW_ENOUGH) && echo $$python && exit; done; echo python3)
BIN := .venv/bin
# pip compiles what it installs, but not an editable checkout. Under PYTHONDONTWRITEBYTECODE, every start would.
COMPILE := $(BIN)/python -m compileall -q minik8s apiserver controllers scheduler kubelet_fake

.PHONY: run down test test-all bench bench-scale soak fuzz lint install tools clean help

run: install ## Start a cluster and play the demo
	@$(BIN)/minik8s up
	@$(BIN)/minik8s demo
	@echo
	@echo "The cluster is still running. Use it with \`$(BIN)/minik8s shell\`, and stop it with \`make down\`."

down: install ## Stop that cluster, and keep its data
	@$(BIN)/minik8s down

test: lint tools ## Lint, then run the tests; long suites run a seeded sample
	$(BIN)/pytest -n 2 --dist loadscope

test-all: lint tools ## The same with every long suite whole
	$(BIN)/pytest -n 2 --dist loadscope --all

bench: tools ## Compare speed and memory with the real control plane (Linux)
	$(BIN)/python -m benchmarks
	$(BIN)/python -m benchmarks.commands

bench-scale: tools ## Measure 1,000 nodes and 15,000 pods (Linux)
	$(BIN)/python -m benchmarks.scale

soak: tools ## Twenty minutes of churn: memory, the database and the logs must level off (Linux)
	$(BIN)/python -m benchmarks.soak

fuzz: tools ## Feed the parsers and the shell new generated input; SEED=N repeats a run
	$(BIN)/pytest -n 2 -m fuzz --all --hypothesis-seed=$(or $(SEED),$(shell date +%s))

lint: .venv/.dev ## Check style, types and layers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

install: .venv/.installed ## Install minik8s into .venv
	@$(COMPILE)

tools: .venv/.dev ## Install kubectl, Helm and the real control plane into .tools
	@$(COMPILE)
	$(BIN)/python -m tests.harness.programs

.venv/.installed: pyproject.toml | $(BIN)/pip
	@echo "Installing minik8s into .venv"
	@$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	@echo "Installing minik8s and its development tools into .venv"
	@$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.installed

$(BIN)/pip:
	@$(PYTHON) $(IS_NEW_ENOUGH) || { \
	  echo "error: minik8s needs Python 3.11 or newer, but found: $$($(PYTHON) --version 2>/dev/null || echo none)."; \
	  echo "Install one, or name it: make PYTHON=/path/to/python3.12"; exit 1; } >&2
	@$(PYTHON) -m venv .venv || { \
	  echo "error: Python cannot make a virtual environment. On Debian and Ubuntu, install python3-venv."; exit 1; } >&2

clean: ## Remove .venv, .tools and caches; no cluster's data
	rm -rf .venv .tools build dist *.egg-info .*_cache .hypothesis

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' Makefile
