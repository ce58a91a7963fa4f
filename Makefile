PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test bench compare lint clean

run: $(VENV)/.run
	$(BIN)/keyframe play spline_ball

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 $(ARGS)

bench: $(VENV)/.dev
	$(BIN)/pytest benchmarks --benchmark-columns=median,iqr,rounds $(ARGS)

compare: $(VENV)/.peers tools/node_modules/.installed
	$(BIN)/python -m benchmarks.compare $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf $(VENV)

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.run

$(VENV)/.peers: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[fast,peers,plot,smooth]"
	touch $@ $(VENV)/.run

tools/node_modules/.installed: tools/package.json
	cd tools && npm install --no-package-lock --no-audit --no-fund --silent
	touch $@
