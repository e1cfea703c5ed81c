PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run install test lint bench

run: install
	$(BIN)/harness eval --acq coreset --distance bleu

install: .venv/.installed

# A thread each, or the workers' OpenMP pools would spin against each other.
test: .venv/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks $(ONLY)

# Without a GPU, a CPU build of torch saves gigabytes. Where pip sees none, the next line takes
# the usual one.
.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("harness needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	@nvidia-smi >/dev/null 2>&1 || $(INSTALL) "$$(grep '^torch==' constraints.txt)+cpu" >/dev/null 2>&1 || true
	$(INSTALL) --editable .
	@touch $@

.venv/.installed-dev: .venv/.installed
	$(INSTALL) --editable '.[dev]'
	@touch $@
