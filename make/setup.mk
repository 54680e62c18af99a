# Targets that install what is missing, and say what and why. The Makefile asks pkg-config for its
# flags as it starts, so a target that installs libraries then builds in a second make.

.PHONY: build-tools demo-tools test-tools lint-tools python-tools run demo

# PYTHON=python3 uses an interpreter that already has requirements.txt's packages.
VENV ?= build/venv
PYTHON ?= $(VENV)/bin/python
# The interpreter that $(VENV) is made from.
export BASE_PYTHON ?= python3
SUBMAKE_FLAGS := --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(or $(JOBS),$(shell nproc)))

build-tools: GROUPS := build
demo-tools: GROUPS := build demo
test-tools: GROUPS := build demo test
lint-tools: GROUPS := build test lint mpi

# Someone who sets NVCC, even to nothing, has chosen the compiler.
build-tools demo-tools test-tools lint-tools:
	@make/install.sh $(GROUPS)
	@$(if $(filter-out file,$(origin NVCC))$(NVCC),,make/install-cuda.sh)

USES_VENV := $(filter $(VENV)/bin/python,$(PYTHON))
VENV_INSTALL := $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --no-compile

python-tools: $(if $(USES_VENV),$(VENV)/installed)

$(VENV)/has-pyarrow: requirements.txt
	@make/install.sh python
	@echo "Installing pyarrow into $(VENV), for its libraries that read Parquet and Arrow."
	$(BASE_PYTHON) -m venv $(VENV)
	$(VENV_INSTALL) --constraint requirements.txt pyarrow
	@touch $@

$(VENV)/installed: $(VENV)/has-pyarrow
	@echo "Installing requirements.txt into $(VENV), for the tests, linters and benchmark."
	$(VENV_INSTALL) -r requirements.txt
	@touch $@

BUILD_QUIETLY = +@echo "Building into $(BUILD)/. The first time takes a few minutes, or ten with CUDA on two cores."; \
                $(MAKE) $(SUBMAKE_FLAGS) --silent all $(ARROW)

# ARGS holds the daemon's flags: make run ARGS='--data-dir graphs'
run: build-tools
	$(BUILD_QUIETLY)
	$(BUILD)/sparsed $(ARGS)

demo: demo-tools
	$(BUILD_QUIETLY)
	@make/demo.sh $(BUILD)/sparsed $(ARGS)
