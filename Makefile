# Each target sets up what it needs in .venv. Choose the interpreter with `make PYTHON=...`.
PYTHON ?= $(if $(filter Windows_NT,$(OS)),py -,python)$(shell cat .python-version)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
SAMPLES := src/facegraft/media/samples

.PHONY: demo test lint format install check-wheel gltf-validator

demo: .venv/installed
	$(BIN)/facegraft swap $(SAMPLES)/astronaut.jpg $(SAMPLES)/hopper.jpg -o build/demo.jpg
	@echo "The result is $(CURDIR)/build/demo.jpg"

test: .venv/installed-dev
	$(BIN)/python -m pytest -ra

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

install: .venv/installed

# The wheel, with only the dependencies that it declares, must swap.
check-wheel: | .venv/created
	rm -rf build/wheel
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir build/wheel .
	$(PYTHON) -m venv build/wheel/.venv
	cd build/wheel && $(BIN)/python -m pip install --quiet *.whl
	cd build/wheel && $(BIN)/facegraft swap ../../$(SAMPLES)/*.jpg -o swap.jpg

# Khronos's validator, which a test runs on an exported head. It needs Node.js.
gltf-validator:
	npm install --silent --prefix build/node gltf-validator@2.0.0-dev.3.10

.venv/created:
	$(PYTHON) -m venv .venv
	@touch $@

.venv/installed: pyproject.toml | .venv/created
	$(BIN)/python -m pip install --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | .venv/created
	$(BIN)/python -m pip install --editable ".[dev]"
	@touch $@ .venv/installed
