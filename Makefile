PYTHON ?= python3
VENV ?= .venv
LOWEST ?= $(VENV)/lowest
BIN := $(VENV)/bin

.PHONY: demo test lint lowest accelerator

demo: $(VENV)/installed
	$(BIN)/rnln demo --overwrite

test: $(VENV)/installed
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The tests, with each dependency at the lowest version that pyproject.toml allows.
lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest --numprocesses=2 --dist=loadfile

# This installs nothing, so that it runs on a node with no network.
accelerator:
	$(or $(wildcard $(BIN)/python),$(PYTHON)) -m experiments.speed.accelerator $(FLAGS)

$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python=$(LOWEST)/bin/python \
		--resolution=lowest-direct --requirements=pyproject.toml --extra=dev --editable .
	touch $@

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
