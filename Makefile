PYTHON ?= python3
BIN := .venv/bin
# Succeeds on the Python of .python-version or a later one. It must parse on every earlier one.
VERSION := $(shell cat .python-version)
IS_SUPPORTED := -c 'import sys; sys.exit(sys.version_info < tuple(map(int, "$(VERSION)".split("."))))'

.PHONY: demo test lint bench venv

demo: .venv/has-evalrunner
	$(BIN)/evalrunner task=wnut

test: .venv/has-dev
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: .venv/has-bench
	$(BIN)/python -m benchmarks.speed

venv:
	@if [ ! -e .venv/pyvenv.cfg ]; then \
	  $(PYTHON) $(IS_SUPPORTED) || { \
	    echo "evalrunner needs Python $(VERSION) or later, but '$(PYTHON) --version' gives: $$($(PYTHON) --version 2>&1)"; \
	    echo "Install it, or name it: make $(MAKECMDGOALS) PYTHON=python$(VERSION)"; exit 1; } >&2; \
	  $(PYTHON) -m venv .venv; \
	elif ! $(BIN)/python $(IS_SUPPORTED) 2>/dev/null; then { \
	  echo "evalrunner needs Python $(VERSION) or later, but '$(BIN)/python --version' gives: $$($(BIN)/python --version 2>&1)"; \
	  echo "Delete that environment, and a new one is created: rm -r .venv && make $(MAKECMDGOALS)"; exit 1; } >&2; \
	fi

.venv/has-evalrunner: pyproject.toml constraints.txt | venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | venv
	$(BIN)/python -m pip install --quiet $(PIP_FLAGS) -c constraints.txt -e '.[$*]'
	touch $@
