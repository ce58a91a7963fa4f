PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test bench compare lint pictures clean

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

pictures: $(VENV)/.dev
	$(BIN)/keyframe render explainer -o docs/images/explainer.webp --size 560x315 --fps 15
	$(BIN)/keyframe render title_sequence -o docs/images/title.webp --size 480x270 --fps 12
	$(BIN)/keyframe render walking_crowd -o docs/images/crowd.webp --size 800x450 --at 1
	$(BIN)/keyframe render three_builds -o docs/images/three_builds.png --size 880x400 --at 1
	$(BIN)/keyframe render scenes/data/stroll.bvh --onto scenes/data/walker.glb --ghosts 4 --at 2.4 \
		-o docs/images/ghosts.png --size 800x450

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
