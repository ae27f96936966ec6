# `make demo` and `make test` set up all that they need. PYTHON chooses the interpreter.
PYTHON ?= python3
BIN := .venv/bin
# The versions that CI tests. `make demo PINS=/dev/null` takes the newest instead.
PINS ?= constraints/spark-4.1.txt
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check
OLD := build/spark-3.5
# The tests run in this many processes, each with one Spark and one thread for PyTorch.
WORKERS ?= 2
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=$(WORKERS) --dist=worksteal

.PHONY: help install demo test test-unit test-system test-spark-nlp test-oldest test-kills lint docs bench java

help:  ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-15s %s\n", $$1, $$2}' Makefile

install: .venv/demo  ## only install dtgrams into .venv; this needs no Java

demo: java .venv/demo  ## run every stage on a small synthetic dump
	$(BIN)/dtgrams generate build/demo/dumps
	$(BIN)/dtgrams run build/demo/dumps --lake build/demo/lake --config conf/demo.toml

test: java .venv/dev  ## the tests, with and without Spark
	$(PYTEST)

test-unit: .venv/dev  ## only the tests that need no Java
	$(PYTEST) tests/unit

test-system: demo .venv/dev $(OLD)/ready  ## kills, a cluster, stores, Spark Connect and Spark 3.5: see docs/cluster.md
	$(PYTEST) --durations=15 tests/system $(ARGS)

test-spark-nlp: java $(OLD)/ready  ## on Spark 3.5: Spark NLP's real jar, the ML stages, and a table as input
	OMP_NUM_THREADS=1 $(OLD)/bin/python -m pytest tests/spark_nlp tests/spark/spark/test_ml_stages.py \
	  tests/spark/stages/test_input_tables.py::test_a_delta_table_that_grows_and_loses_rows_gives_the_lake_of_its_last_version

test-oldest: $(OLD)/ready  ## crossval and explore on the oldest pandas and Matplotlib that we allow
	$(OLD)/bin/python -m pytest tests/unit/api/test_crossval.py tests/unit/api/test_explore.py tests/unit/report/test_pages.py

test-kills: java .venv/dev  ## builds killed at 100 seeded moments; too slow for CI
	$(BIN)/pytest -rP --show-capture=stdout tests/soak

lint: .venv/dev  ## ruff on all code; mypy and the layers of imports on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev  ## build the manual as a site in build/site; a broken link or docstring fails
	$(BIN)/mkdocs build --strict

bench: java .venv/bench  ## each stage beside its peer; ARGS="parse count" chooses: see docs/speed.md
	$(BIN)/python -m benchmarks.speed $(ARGS)

java:
	@"$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version 2>&1 | grep -Eq 'version "(1[7-9]|2[0-3])[."]' || { \
	  echo "Spark needs Java 17 or 21. Install one (apt install openjdk-17-jdk-headless, or brew install openjdk@17),"; \
	  echo "or point JAVA_HOME at it."; exit 1; }

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "dtgrams needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

# On Linux, PyPI's PyTorch brings 5 GB of CUDA. uv knows where the CPU build is.
.venv/torch: | $(BIN)/python
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
	  echo "==> There is no GPU here: installing PyTorch's CPU build"; \
	  $(INSTALL) --quiet uv && $(BIN)/uv pip install --python $(BIN)/python --torch-backend cpu --no-deps \
	    --constraint $(PINS) 'torch<2.16' || echo "==> It cannot be had. PyPI's is several GB and takes some minutes"; \
	fi
	@touch $@

.venv/demo: pyproject.toml hatch_build.py constraints/spark-4.1.txt | .venv/torch
	@echo "==> Installing dtgrams and Spark into .venv"
	$(INSTALL) --constraint $(PINS) --editable '.[spark]'
	@touch $@

.venv/dev: .venv/demo
	@echo "==> Installing what the tests need"
	$(INSTALL) --constraint $(PINS) --editable '.[dev]'
	@touch $@

# It borrows from .venv whatever its own pins allow, PyTorch above all.
$(OLD)/ready: constraints/spark-3.5.txt .venv/dev
	$(BIN)/python -m venv --clear --without-pip $(OLD)
	$(BIN)/python -c 'import site; print(site.getsitepackages()[0])' \
	  > "$$($(OLD)/bin/python -c 'import site; print(site.getsitepackages()[0])')/borrowed.pth"
	$(OLD)/bin/python -m pip install --disable-pip-version-check --no-warn-conflicts --constraint $< \
	  --editable '.[spark,spark-nlp]'
	@touch $@

.venv/bench: .venv/demo
	$(INSTALL) --editable '.[bench]'
	$(INSTALL) --no-deps treegrams
	@touch $@
