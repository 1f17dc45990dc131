PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, which would each compile the sources again.
unexport PYTHONDONTWRITEBYTECODE

# Each stamp records that an extra of pyproject.toml is installed.
.venv/.base: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.extra-%: .venv/.base
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@

.DEFAULT_GOAL := generate
.PHONY: generate test test-slow test-portable test-oldest lint java docs bench test-gpu bench-gpu

generate: .venv/.base
	$(BIN)/opwright generate

test: .venv/.extra-test
	$(BIN)/python -m pytest -n auto -m 'not slow'

test-slow: .venv/.extra-dev
	$(BIN)/python -m pytest -n auto -m slow

KERNEL_TESTS := tests/kernels tests/library tests/ops

test-portable: .venv/.extra-test
	NUMBA_CPU_NAME=generic $(BIN)/python -m pytest -n auto $(KERNEL_TESTS)
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -n auto $(KERNEL_TESTS)

# The core is tried alone first, since the extras raise some of its bounds.
OLDEST := build/oldest
OLDEST_PIP := $(OLDEST)/bin/python -m pip install --quiet --requirement $(OLDEST)/pins.txt

test-oldest:
	$(PYTHON) -m venv --clear $(OLDEST)
	$(PYTHON) .ci/oldest.py > $(OLDEST)/pins.txt
	$(OLDEST_PIP) editables
	$(OLDEST_PIP) --no-build-isolation --editable .
	$(OLDEST)/bin/opwright generate --check
	$(PYTHON) .ci/oldest.py dask docs onnx > $(OLDEST)/pins.txt
	$(OLDEST_PIP) --no-build-isolation --editable '.[test]'
	NUMBA_CACHE_DIR='$(CURDIR)/$(OLDEST)/numba' $(OLDEST)/bin/python -m pytest -n auto -m 'not slow'

lint: .venv/.extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

java: generate
	$(BIN)/opwright build java

docs: generate .venv/.extra-docs
	$(BIN)/opwright docs

bench: .venv/.extra-bench
	$(BIN)/python -m benchmarks

# These two install nothing, so that they run without a network on a Python that has CuPy.
GPU_PYTHON ?= $(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON))
SOURCES := codegen:runtime/python:generated/python

test-gpu:
	PYTHONPATH=$(SOURCES) OPWRIGHT_TEST_DEVICE=gpu $(GPU_PYTHON) -m pytest tests/gpu

bench-gpu:
	PYTHONPATH=$(SOURCES) $(GPU_PYTHON) -m benchmarks.gpu
