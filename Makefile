# Each target installs what it needs into $(VENV), at the versions in requirements.lock.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
LOCKED := $(INSTALL) --constraint requirements.lock

.PHONY: demo test lint docs bench lock clean
.NOTPARALLEL:

demo: $(VENV)/installed
	@mkdir -p out
	$(BIN)/graphreg classify sample_data/edges.tsv --labels sample_data/seeds.csv \
		--method directed --gamma 0.5 -o out/demo.csv
	@$(BIN)/python sample_data/check.py out/demo.csv sample_data/labels.csv

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest -n auto

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed
	$(BIN)/python docs/make_reference.py

bench: $(VENV)/installed-bench
	$(BIN)/python benchmarks/speed.py $(if $(BESIDE),--beside $(BESIDE))

# Moves every pin to the newest release that pyproject.toml allows, for Python 3.11 and later.
lock: | $(BIN)/pip
	$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --extra ann --extra text --universal \
		--python-version 3.11 --upgrade --quiet --custom-compile-command 'make lock' --output-file requirements.lock

clean:
	rm -rf $(VENV) out dist

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'graphreg needs Python 3.11 or later; try: make PYTHON=python3.12' >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml requirements.lock | $(BIN)/pip
	$(LOCKED) --editable .
	@touch $@

$(VENV)/installed-%: pyproject.toml requirements.lock | $(BIN)/pip
	$(LOCKED) --editable '.[ann,text,$*]'
	@touch $@ $(VENV)/installed
