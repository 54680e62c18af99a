# `make lint` checks format and style. `make tidy FILES=daemon/main.c` checks some files only.

.PHONY: lint lint-build format format-check layout-check tidy tidy-batches python-check generate \
        generated-check

CODE_FOLDERS := clients cuda daemon engine make modules proto tests
C_FAMILY = $(foreach suffix,c h cc cu cuh,$(call sources,$(CODE_FOLDERS),*.$(suffix)))
PYTHON_SOURCE = $(shell find clients make -name '*.py' -not -path '*/tests/*' -not -path '*/build/*')

# The benchmark's peers need headers that only `make bench` installs.
FILES ?= $(filter-out tests/bench/%,$(filter %.c,$(C_FAMILY))) $(call sources,engine proto,*.cc)

lint: lint-tools python-tools
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going format-check layout-check python-check generated-check tidy

# What the checks need compiled.
lint-build: $(call objects,$(filter %.c,$(FILES))) $(BUILD)/records

format: lint-tools python-tools
	clang-format -i $(C_FAMILY)
	$(PYTHON) -m ruff format

format-check:
	@echo clang-format: $(words $(C_FAMILY)) files
	@clang-format --dry-run --Werror $(C_FAMILY)

PRODUCT_FOLDERS := clients/cli cuda daemon engine modules proto

layout-check: python-tools
	$(PYTHON) -m pytest -q tests/lint
	make/layout.sh includes $(PRODUCT_FOLDERS) >/dev/null
	make/layout.sh types $(PRODUCT_FOLDERS)

python-check: python-tools
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(if $(PYTHON_SOURCE),$(PYTHON) -m mypy $(PYTHON_SOURCE))

# What follows from the operations' records is checked in, so that a build needs no Python.
generate generated-check: $(BUILD)/records python-tools
	$(PYTHON) -B make/generate/generate.py $< $(if $(filter generated-check,$@),--check)

$(BUILD)/records: $(call objects,make/generate/records.c) $(BUILD)/libengine.a
	$(CXX) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LDLIBS)

# The paths that the analyser follows in a function. Its own default, 225000, takes five times as long.
ANALYSER_NODES ?= 25000
TIDY_FLAGS = $(PROJECT_CPPFLAGS) -fno-caret-diagnostics \
             -Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES)

# With UNITY=1 a process checks many files. Modules have flags of their own.
BATCHED := $(if $(UNITY),$(filter-out modules/%,$(FILES)))
BATCHED_UNITS := $(if $(filter engine/%.cc,$(BATCHED)),$(ENGINE_UNITS))

tidy: $(patsubst %,$(BUILD)/tidy/%.ok,$(filter-out $(BATCHED),$(FILES))) $(if $(BATCHED),tidy-batches)

# A file is checked again whenever its object is rebuilt. Building that first also makes the
# generated headers that it includes.
$(BUILD)/tidy/%.ok: $(BUILD)/obj/%.o .clang-tidy
	@echo clang-tidy $*
	@clang-tidy --quiet $* -- $(TIDY_FLAGS) $(if $(filter %.cc,$*),$(PROJECT_CXXFLAGS),$(PROJECT_CFLAGS))
	@mkdir -p $(@D) && touch $@

# Most checks of C++ spend their time in the standard headers, so they read whole units. The analyser
# and the two checks named here look only at the file that they are given.
CHECKS_OF_UNITS := -clang-analyzer-*
CHECKS_OF_FILES := -bugprone-*,-cert-*,-misc-*,-performance-*,-readability-*,$\
                   readability-duplicate-include,readability-redundant-preprocessor

# $(call tidy_batches,FILES,FILES A PROCESS,CHECKS,FLAGS)
tidy_batches = echo $(1) | xargs -r -n $(2) -P $(or $(JOBS),$$(nproc)) sh -c \
    'clang-tidy --quiet --config-file=.clang-tidy --checks="$(3)" "$$@" -- \
        $(subst ','\'',$(TIDY_FLAGS) $(4))' clang-tidy || status=1

tidy-batches:
	@echo clang-tidy: $(words $(BATCHED)) files
	@status=0; \
	$(call tidy_batches,$(BATCHED_UNITS),1,$(CHECKS_OF_UNITS),$(PROJECT_CXXFLAGS) -Wno-error); \
	$(call tidy_batches,$(filter engine/%.cc,$(BATCHED)),4,$(CHECKS_OF_FILES),$(PROJECT_CXXFLAGS)); \
	$(call tidy_batches,$(filter-out engine/% %.c,$(BATCHED)),4,,$(PROJECT_CXXFLAGS)); \
	$(call tidy_batches,$(filter %.c,$(BATCHED)),24,,$(PROJECT_CFLAGS)); \
	exit $$status

.PRECIOUS: $(BUILD)/obj/%.c.o $(BUILD)/obj/%.cc.o
