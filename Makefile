# Each target sets up what it needs in $(VENV). Any Python from 3.11 will do: make PYTHON=python3.13
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SCENARIO ?= anes96

.PHONY: run serve test lint analysis bench constraints

run: $(VENV)/.has-base
	$(BIN)/noisegame run $(SCENARIO)

serve: $(VENV)/.has-viz
	$(BIN)/noisegame serve

test: $(VENV)/.has-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(TESTS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

analysis: $(VENV)/.has-base
	$(BIN)/python analysis/run_all.py $(FLAGS)

bench: $(VENV)/.has-dev
	$(BIN)/python analysis/benchmarks/run_all.py $(FLAGS)

constraints: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 \
		--extra dev pyproject.toml --output-file constraints.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "noisegame needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--constraints constraints.txt --editable '.$(if $(filter base,$*),,[$*])'
	@touch $@
