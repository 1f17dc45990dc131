PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, which would each compile the sources again.
unexport PYTHONDONTWRITEBYTECODE

INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
CHECK_PYTHON = $(PYTHON) $(NEW_ENOUGH) || { \
  echo "error: opwright needs Python 3.11 or later, and $(PYTHON) is not." \
    "Name one, as in: make PYTHON=python3.12 $(MAKECMDGOALS)" >&2; exit 1; }
HAS_PIP := { $(BIN)/python -c 'import pip' || $(BIN)/python -m ensurepip; }

# Each stamp records that an extra of pyproject.toml is installed. A .venv that cannot work is
# replaced, and a new one is kept only if it works, so that another PYTHON can be tried.
.venv/.base: pyproject.toml
	@if { $(BIN)/python $(NEW_ENOUGH) && $(HAS_PIP); } >/dev/null 2>&1; then \
	  echo "Installing into .venv"; $(INSTALL) .; \
	else \
	  $(CHECK_PYTHON); echo "Making .venv with $(PYTHON)"; \
	  $(PYTHON) -m venv --clear .venv && $(INSTALL) . || { rm -rf .venv; exit 1; }; \
	fi
	@touch $@

.venv/.extra-%: .venv/.base
	$(INSTALL) '.[$*]'
	touch $@

# Each worker gets a run of whole files, so that a fixture which compiles is seldom built twice.
IN_PARALLEL := -n auto --dist worksteal

.DEFAULT_GOAL := generate
.PHONY: generate test test-slow test-portable test-oldest test-windows test-arm
.PHONY: lint java bundle docs bench test-gpu bench-gpu

generate: .venv/.base
	$(BIN)/python runtime/java-templates/render.py
	$(BIN)/opwright generate

test: .venv/.extra-test
	$(BIN)/python -m pytest $(IN_PARALLEL) -m 'not slow'

test-slow: .venv/.extra-dev
	$(BIN)/python -m pytest $(IN_PARALLEL) -m slow

KERNEL_TESTS := tests/library

test-portable: .venv/.extra-test
	NUMBA_CPU_NAME=generic $(BIN)/python -m pytest $(IN_PARALLEL) $(KERNEL_TESTS)
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest $(IN_PARALLEL) $(KERNEL_TESTS)

# The core is tried alone first, since the extras raise some of its bounds.
OLDEST := build/oldest
OLDEST_PIP := $(OLDEST)/bin/python -m pip install --quiet --requirement $(OLDEST)/pins.txt

test-oldest:
	@$(CHECK_PYTHON)
	$(PYTHON) -m venv --clear $(OLDEST)
	$(PYTHON) .ci/oldest.py > $(OLDEST)/pins.txt
	$(OLDEST_PIP) editables
	$(OLDEST_PIP) --no-build-isolation --editable .
	$(OLDEST)/bin/opwright generate --check
	$(PYTHON) .ci/oldest.py dask docs onnx > $(OLDEST)/pins.txt
	$(OLDEST_PIP) --no-build-isolation --editable '.[test]'
	NUMBA_CACHE_DIR='$(CURDIR)/$(OLDEST)/numba' $(OLDEST)/bin/python -m pytest $(IN_PARALLEL) -m 'not slow'

# These two emulate another machine, on Debian. TESTS chooses what pytest runs.
EMULATED_PIP = $(BIN)/python .ci/requirements.py $(1) test > build/$(1).txt && \
  PATH="$(CURDIR)/$(BIN):$$PATH" .ci/$(1) install build/$(1).txt

test-windows: .venv/.extra-test
	mkdir -p build && $(call EMULATED_PIP,windows)
	.ci/windows python -m pytest -m 'not slow' $(TESTS)

test-arm: .venv/.extra-test
	mkdir -p build && $(call EMULATED_PIP,arm)
	.ci/arm python -m pytest $(or $(TESTS),tests/library/test_recorded_cases.py -k numba)

lint: .venv/.extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

java: generate
	$(BIN)/opwright build java

bundle: java
	$(BIN)/opwright build bundle

docs: generate .venv/.extra-docs
	$(BIN)/opwright docs

bench: .venv/.extra-bench
	$(BIN)/python -m benchmarks.wrappers
	$(BIN)/python -m benchmarks.small_calls
	$(BIN)/python -m benchmarks.training
	$(BIN)/python -m benchmarks
	$(BIN)/python -m benchmarks --suite specialists

# These two install nothing, so that they run without a network on a Python that has CuPy.
GPU_PYTHON ?= $(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON))
SOURCES := codegen:runtime/python:generated/python

test-gpu:
	PYTHONPATH=$(SOURCES) OPWRIGHT_TEST_DEVICE=gpu $(GPU_PYTHON) -m pytest tests/gpu

bench-gpu:
	PYTHONPATH=$(SOURCES) $(GPU_PYTHON) -m benchmarks.gpu
