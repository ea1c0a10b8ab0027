# Each target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
PEERS ?= .venv/peers

.PHONY: demo test lint schemas bench constraints

demo: .venv/.installed
	$(BIN)/canon ask examples/policies --questions examples/questions.txt

test: .venv/.developing
	$(BIN)/canon models pull
	$(BIN)/pytest -q -n auto

lint: .venv/.developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# SHARED is a folder with the peers' drivers and the wiki suite: see benchmarks/compare.py.
bench: .venv/.developing $(PEERS)/.installed
	$(BIN)/python benchmarks/compare.py $(or $(SHARED),$(error Give SHARED=folder)) $(PEERS)/bin/python
	$(BIN)/python benchmarks/kills.py

$(PEERS)/.installed: benchmarks/peers.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install -q -r benchmarks/peers.txt
	@touch $@

# The published JSON Schemas. A test fails when they are out of date.
schemas: .venv/.developing
	$(BIN)/python docs/schemas/write.py

# Pins the newest versions that pyproject.toml allows.
constraints: $(BIN)/uv
	$(BIN)/uv pip compile -q --universal --all-extras --no-header --no-annotate --upgrade -o constraints.txt pyproject.toml

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode -p $(BIN)/python -c constraints.txt -e .
	@touch $@

.venv/.developing: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode -p $(BIN)/python -c constraints.txt -e '.[dev]'
	@touch $@

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv
