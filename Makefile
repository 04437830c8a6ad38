PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-long lint bench calibrate lock

demo: $(READY)
	$(BIN)/cladeconf support examples/simulated.fasta --outgroup Fish --seed 1

test: $(READY)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal -m "not long"

test-long: $(READY)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal -m long

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks $(ONLY)

calibrate: $(READY)
	$(BIN)/python -m calibration $(ONLY)

# Needs uv on the PATH.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.lock

# Numba does not notice that a cached kernel calls one that has changed in another file.
$(READY): .venv/.installed $(shell grep -rl 'cladeconf.jit' src --include='*.py') src/cladeconf/jit.py
	find src -name '*.nb[ic]' -delete
	touch $@

.venv/.installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.lock
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@
