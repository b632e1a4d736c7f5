PYTHON ?= python3
BIN := .venv/bin
# The newest numba has no build for Intel Macs, so an older build beats a newer source.
PIP := $(BIN)/pip install --prefer-binary
FOLDERS := core market feeds memory agents engine report cli

.PHONY: demo test lint docs readme install

demo: .venv/light
	$(BIN)/swarmdesk simulate season
	$(BIN)/swarmdesk lessons summary --run last --limit 5
	@echo
	@echo "Try next, after 'source $(BIN)/activate':"
	@echo "  swarmdesk explain last                      why the desk made its largest trade"
	@echo "  swarmdesk lessons search 'election upset'   what it learned"
	@echo "  swarmdesk feed last                         what the crowd was saying"
	@echo "  swarmdesk report last --out report.html     the whole run, in a browser"
	@echo "  swarmdesk backtest sample                   the same desk on a recorded pack"

test: install
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	@# mypy cannot follow the folder mapping in pyproject.toml, so it gets a link.
	@mkdir -p .venv/lint && ln -sfn "$(CURDIR)" .venv/lint/swarmdesk
	MYPYPATH=.venv/lint $(BIN)/mypy $(addprefix -p swarmdesk.,$(FOLDERS))

docs: install
	$(BIN)/python docs/reference.py

readme: install
	$(BIN)/python docs/readme.py

install: .venv/installed

# All that the product needs. pip is left to talk, since this is the first minute of `make demo`.
.venv/light: pyproject.toml
	@echo "Installing swarmdesk into .venv, without development tools..."
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	@# pip compiles no editable source, and under PYTHONDONTWRITEBYTECODE every command would.
	$(BIN)/python -m compileall -q $(FOLDERS)
	touch $@

# torch goes first and pinned, so that pip takes a CPU build where one is on offer.
.venv/installed: .venv/light
	$(PIP) --quiet torch==2.13.0
	$(PIP) --quiet --editable ".[dev]"
	$(BIN)/python -m swarmdesk.agents.crowd.warm_up
	touch $@
