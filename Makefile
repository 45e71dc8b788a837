PYTHON ?= python$(shell cat .python-version)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PLUGINS := -e "plugins/specnet-sql[postgresql]" -e plugins/specnet-openml -e plugins/specnet-mlflow

.PHONY: demo test test-installs test-distributions test-lower-bounds lint docs transcripts

demo: .venv/.installed
	$(BIN)/specnet train specs/wine.toml

test: .venv/.installed-for-tests $(if $(shell command -v npm),.venv/node_modules/axe-core)
	$(BIN)/pytest -n 2 --dist loadfile

test-installs: .venv/.installed-for-tests
	$(BIN)/python .ci/installs.py

# These two are slow, so .ci/run leaves them out. Run them before a release.
test-distributions: .venv/.installed-for-tests
	$(BIN)/python .ci/distributions.py

test-lower-bounds: $(if $(shell command -v npm),build/lower-bounds/node_modules/axe-core)
	$(PYTHON) .ci/lower_bounds.py build/lower-bounds -n 2 --dist loadfile

lint: .venv/.installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python docs/generate.py --check

docs: .venv/.installed-for-tests
	$(BIN)/python docs/generate.py

# The manual shows how long training takes, so run this on a quiet machine.
transcripts: .venv/.installed-for-tests
	$(BIN)/pytest tests/test_docs.py --refresh-transcripts

# pip compiles the bytecode of what it installs; TensorFlow loads twice as fast for it.
.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e ".[all]"
	$(BIN)/python -m compileall -q src
	touch $@

.venv/.installed-for-tests: .venv/.installed $(wildcard plugins/*/pyproject.toml)
	$(BIN)/python -m pip install --quiet -e ".[all,dev]" $(PLUGINS)
	touch $@

# The browser tests check accessibility with it.
%/node_modules/axe-core:
	npm install --silent --prefix $* --no-save --no-package-lock axe-core@4
