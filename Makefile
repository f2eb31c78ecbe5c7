# Each target installs what it needs into .venv, the first time and whenever pyproject.toml changes.
# ARGS goes to the target's command: make test ARGS="-k phrase", make bench ARGS="query --scale 10".

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --editable
DEMO := $(BIN)/docindex --db build/demo.db

# Tests and benchmarks start many processes, which should not each compile the same modules.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint stress fuzz installs oldest bench programs

demo: $(VENV)/has-docindex
	@mkdir -p build && rm -f build/demo.db*
	$(DEMO) add examples/reviews
	$(DEMO) query "battery life" -n 3
	$(DEMO) similar espresso-bar.md -n 3
	$(DEMO) cluster fit -k 3
	$(DEMO) add examples/feedback.csv
	$(DEMO) query "room noise" --where "rating<=2" -n 3
	$(DEMO) cluster list

test: programs
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 $(ARGS)

lint: $(VENV)/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

stress: programs
	$(BIN)/python -m tests.stress $(ARGS)

fuzz: $(VENV)/has-test $(VENV)/has-fuzz
	for module in $(filter-out __init__ driver,$(basename $(notdir $(wildcard tests/fuzz/*.py)))); do \
		$(BIN)/python -m tests.fuzz.$$module $(ARGS) || exit; done

installs: programs
	$(BIN)/python -m tests.installs

# The tests, in an environment of their own that has each dependency at its lower bound.
oldest: $(BIN)/uv
	@mkdir -p build
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --resolution lowest-direct --extra dask pyproject.toml \
		--no-deps > build/oldest.txt
	UV_CONSTRAINT=build/oldest.txt $(MAKE) test VENV=$(VENV)-oldest

bench: programs $(VENV)/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

programs: $(VENV)/has-test
	$(BIN)/python -m tests.programs

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(VENV)/has-docindex: pyproject.toml | $(BIN)/uv
	$(INSTALL) .
	@touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/uv
	$(INSTALL) ".[$*]"
	@touch $@
