# `make demo` and `make test` set up all that they need. PYTHON chooses the interpreter.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: help demo test test-unit test-system lint bench java

help:  ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-12s %s\n", $$1, $$2}' Makefile

demo: java .venv/demo  ## run every stage on a small synthetic dump
	$(BIN)/dtgrams generate build/demo/dumps
	$(BIN)/dtgrams run build/demo/dumps --lake build/demo/lake --config conf/demo.toml

test: java .venv/dev  ## the tests, with and without Spark
	$(BIN)/pytest

test-unit: .venv/dev  ## only the tests that need no Java
	$(BIN)/pytest tests/unit

test-system: java .venv/dev  ## kills, a cluster, S3, Spark Connect, notebooks and training; needs SeaweedFS
	$(BIN)/pytest tests/system

lint: .venv/dev  ## ruff on all code; mypy and the layers of imports on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: java .venv/bench  ## each stage beside its peer; ARGS="parse count" chooses: see docs/speed.md
	$(BIN)/python -m benchmarks.speed $(ARGS)

java:
	@"$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version 2>&1 | grep -Eq 'version "(1[7-9]|2[0-3])[."]' || { \
	  echo "Spark needs Java 17 or 21. Install one (apt install openjdk-17-jdk-headless, or brew install openjdk@17),"; \
	  echo "or point JAVA_HOME at it."; exit 1; }

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "dtgrams needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/demo: pyproject.toml | $(BIN)/python
	@echo "Installing into .venv. PyTorch is large, so the first time takes some minutes."
	$(INSTALL) --editable '.[spark]'
	@touch $@

.venv/dev: .venv/demo
	$(INSTALL) --editable '.[dev]'
	@touch $@

.venv/bench: .venv/demo
	$(INSTALL) --editable '.[bench]'
	$(INSTALL) --no-deps treegrams
	@touch $@
