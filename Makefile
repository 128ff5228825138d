PYTHON ?= python3
# Optional parts, as in `make install EXTRAS=neural,speech`.
EXTRAS ?=
BIN := .venv/bin

.PHONY: install demo test lint lock

install: .venv/installed
ifneq ($(EXTRAS),)
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[$(EXTRAS)]'
endif
	@$(BIN)/turnloom prepare || true  # Without a network it says so, and all but tagging works.

demo: install
	$(BIN)/turnloom demo

test: install
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(PYTEST_OPTIONS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-logo
	$(BIN)/python -m mypy

# Dependencies are written in pyproject.toml; this derives the pins from it.
lock: .venv/installed
	$(BIN)/uv pip compile pyproject.toml --group dev --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make lock" --quiet --output-file requirements.txt

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Turnloom needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv. The first time takes a few minutes."
	$(BIN)/pip install --quiet --no-deps --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
