PYTHON ?= $(if $(filter Windows_NT,$(OS)),py,python3)
VENV := .venv
LOWEST := build/lowest
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := $(VENV)/$(SCRIPTS)
# Windows has neither touch nor rm.
TOUCH := $(PYTHON) -c "import sys; [open(name, 'w').close() for name in sys.argv[1:]]"
WORKERS := --numprocesses auto --maxprocesses 4
# Tests and benchmarks start hundreds of processes, and each would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-lowest test-windows bench compare lint pictures clean

run: $(VENV)/.run
	$(BIN)/keyframe play spline_ball

test: $(VENV)/.dev
	$(BIN)/pytest $(WORKERS) $(ARGS)

test-lowest: $(LOWEST)/.installed
	$(LOWEST)/$(SCRIPTS)/pytest $(WORKERS) $(ARGS)

test-windows: $(VENV)/.dev
	PATH="$(abspath $(BIN)):$$PATH" tools/test_windows.sh $(WORKERS) $(ARGS)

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
	$(BIN)/keyframe render game --press up@0 --press left@0.3:0.6 --at 1.3 \
		-o docs/images/game.png --size 640x360
	$(BIN)/keyframe render scenes/data/flight.csv -o docs/images/flight.png --size 640x240 --at 3

clean:
	$(PYTHON) -c "import shutil; [shutil.rmtree(name, True) for name in ('$(VENV)', 'build')]"

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	$(TOUCH) $@

$(VENV)/.dev: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	$(TOUCH) $@ $(VENV)/.run

$(VENV)/.peers: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[fast,peers,plot,smooth]"
	$(TOUCH) $@ $(VENV)/.run

$(LOWEST)/.installed: pyproject.toml | $(VENV)/.dev
	$(PYTHON) -m venv --clear --without-pip $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --compile-bytecode \
		--only-binary :all: --no-binary meshoptimizer --resolution lowest-direct --editable ".[test]"
	$(TOUCH) $@

tools/node_modules/.installed: tools/package.json
	cd tools && npm install --no-package-lock --no-audit --no-fund --silent
	$(TOUCH) $@
