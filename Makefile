PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEV_INSTALLED := .venv/.installed-dev
PIP_INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
FOLDERS := builders cards expectations qc redaction

.PHONY: install install-dev demo release test quick lint links format bench validate constraints
.NOTPARALLEL:

install: $(INSTALLED)
install-dev: $(DEV_INSTALLED)

# Most of the libraries' modules are never imported. Python compiles the others on first use, and must keep them.
unexport PYTHONDONTWRITEBYTECODE
$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP_INSTALL) --no-compile --editable .
	touch $@

$(DEV_INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP_INSTALL) --editable '.[dev]'
	touch $(INSTALLED) $@

demo: install
	$(BIN)/bioblind demo --out out/demo

# make release DATASET=genage [VERSION=1.1.0] [BUILD="--previous lab/genage@1.0.0"] [FETCH=--allow-missing]. A second run on one day reuses its snapshot.
OUT ?= out
SNAPSHOT ?= $(OUT)/snapshots/$(DATASET)-$(shell date +%F)
release: install
	@test -n "$(DATASET)" || { echo "Usage: make release DATASET=genage" >&2; exit 2; }
	test -e "$(SNAPSHOT)/snapshot.toml" || $(BIN)/bioblind fetch "$(DATASET)" --out "$(SNAPSHOT)" $(FETCH)
	$(BIN)/bioblind build "$(DATASET)" --snapshot "$(SNAPSHOT)" $(if $(VERSION),--version "$(VERSION)") $(BUILD) --out "$(OUT)/$(DATASET)"

test: install-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

quick: install-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder -m "not slow"

lint: install-dev links
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	PYTHONPATH=.links $(BIN)/lint-imports --no-cache

# mypy and import-linter do not follow setuptools' package-dir, so they read the package through links.
links:
	rm -rf .links
	mkdir -p .links/bioblind
	for path in src/bioblind/* $(FOLDERS); do ln -s ../../$$path .links/bioblind/; done

format: install-dev
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .

bench: install-dev
	$(BIN)/python benchmarks/run.py $(ONLY)

# Torch is large, so it gets an environment of its own. MODEL is a name on the Hugging Face Hub, or a folder.
MODEL ?= sentence-transformers/all-MiniLM-L6-v2
SNAPSHOTS ?= ../shared/snapshots
validate:
	test -x .venv-validate/bin/python || $(PYTHON) -m venv .venv-validate
	.venv-validate/bin/python -m pip install --quiet --constraint constraints.txt torch==2.13.0 --editable '.[validate]'
	.venv-validate/bin/python -m validation $(ONLY) --snapshots "$(SNAPSHOTS)" --model "$(MODEL)" --out "$(OUT)/validate"

# Names and versions only: a lock file would record the addresses that they came from.
constraints: install-dev
	$(BIN)/python -m pip freeze --all --exclude-editable --exclude pip > constraints.txt
