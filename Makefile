PYTHON ?= python3
BIN := .venv/bin
FOLDERS := core market feeds memory agents engine report cli

.PHONY: demo test lint docs install

demo: install
	$(BIN)/swarmdesk simulate season
	$(BIN)/swarmdesk lessons summary --run last --limit 5
	@echo
	@echo "Try next, after 'source $(BIN)/activate':"
	@echo "  swarmdesk explain last                      why the desk made its largest trade"
	@echo "  swarmdesk lessons search 'election upset'   what it learned"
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

install: .venv/installed

# torch goes first and pinned, so that pip takes a CPU build where one is on offer.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/python -m swarmdesk.agents.crowd.warm_up
	touch $@
