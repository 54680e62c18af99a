# The test suites. docs/testing.md describes them. PYTEST_ARGS='-k spmv' goes to pytest.

.PHONY: client-test devices-test nccl-test test api-test gpu-test gpu-sanitize sim-test \
        sanitize-build sanitize-test unit-build unit-test

TEST_WORKERS ?= $(shell nproc | awk '{ print ($$1 > 8 ? 8 : $$1) }')
SANITIZE_CFLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
TESTED := $(BUILD)/sparsed
# Only `MEMORY=unified` on make's own command line gives a card managed memory.
TESTED_MEMORY := $(if $(filter command line,$(origin MEMORY)),$(MEMORY),device)
PYTEST = SPARSED_BINARY=$(TESTED) SPARSED_TEST_MEMORY=$(TESTED_MEMORY) \
         $(PYTHON) -m pytest -q $(PYTEST_ARGS)

test: test-tools
	@$(MAKE) $(SUBMAKE_FLAGS) python-tools all arrow-module unit-test
	@$(MAKE) --no-print-directory api-test

api-test: all arrow-module python-tools
	$(PYTEST) -n $(TEST_WORKERS)

gpu-test: test-tools python-tools
	@$(MAKE) $(SUBMAKE_FLAGS) all arrow-module
	SPARSED_TEST_BACKEND=gpu $(PYTEST) -n $(TEST_WORKERS) -m backend --maxfail 20

# The quick subset that reaches every kernel, on the stand-in for the CUDA runtime.
sim-test: TESTED := $(BUILD)/sim/sparsed
sim-test: sim arrow-module python-tools
	SPARSED_TEST_BACKEND=gpu $(PYTEST) -n $(TEST_WORKERS) -m 'kernels or simulated'

# The host's tests again, with memory errors, leaks and undefined behaviour fatal. Inlined
# templates would take most of the build's time.
SANITIZED = BUILD=$(BUILD)/sanitized ARROW_FOLDER=$(ARROW_FOLDER) NVCC= CFLAGS='$(SANITIZE_CFLAGS)' \
            CXXFLAGS='$(SANITIZE_CFLAGS) -fno-inline'

sanitize-test:
	@$(MAKE) --no-print-directory test $(SANITIZED)

sanitize-build:
	@$(MAKE) $(SUBMAKE_FLAGS) all unit-build $(SANITIZED)

under_sanitizer = SPARSED_TEST_BACKEND=gpu \
    SPARSED_TEST_WRAPPER='compute-sanitizer --tool $(1) --error-exitcode 9 --require-cuda-init no' \
    $(PYTEST) -n $(TEST_WORKERS) -m $(2)

gpu-sanitize: test-tools python-tools
	@$(MAKE) $(SUBMAKE_FLAGS) all arrow-module
	$(call under_sanitizer,memcheck,kernels)
	$(call under_sanitizer,racecheck,'kernels and not further')

# The unit tests: one cmocka program for each tests/unit/test_*.c. UNIT='spmv mxm' runs only those.

UNIT ?= $(patsubst test_%.c,%,$(notdir $(call sources,tests/unit,test_*.c)))
UNIT_PROGRAMS = $(addprefix $(BUILD)/unit/test_,$(UNIT))
UNIT_SUPPORT := $(call objects,$(call sources,tests/unit/support,*.c))
# tests/unit/support/faults.c stands between the code under test and the allocator.
UNIT_LDFLAGS := -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc

# A static OpenMP would have its own allocations failed too, and it exits when one fails.
$(BUILD)/unit/%: OPENMP_LDLIBS := -fopenmp

.SECONDARY: $(call objects,$(call sources,tests/unit,*.c))

$(BUILD)/unit/test_nvrtc: $(COMPILER_OBJECTS)

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.c.o $(UNIT_SUPPORT) $(PROTO_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	$(CXX) $(CFLAGS) $(LDFLAGS) $(UNIT_LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) \
	    $(PROJECT_LDLIBS) -lcmocka

$(BUILD)/unit/test_queue: $(call objects,daemon/work/queue.c)
$(BUILD)/unit/test_warmup: $(call objects,$(addprefix daemon/work/,workers.c placing.c queue.c warmup.c task.c))

unit-build: $(UNIT_PROGRAMS)

# The tests use more threads than a small machine has cores, so idle ones must not spin.
unit-test: $(UNIT_PROGRAMS)
	@status=0; for program in $^; do \
	    echo $$program; OMP_WAIT_POLICY=passive $$program || status=1; \
	done; exit $$status

# Tests of jobs on several devices. docs/devices.md describes them.

RANKS ?= 1 2 3 8
NCCL_TEST_OBJECTS := $(call objects,tests/nccl/two_processes.c tests/unit/support/jobs.c) $(PROTO_OBJECTS)

# SPARSED_TEST_BACKEND=gpu lists the first card that many times.
devices-test: all python-tools
	for ranks in $(RANKS); do \
	    SPARSED_TEST_RANKS=$$ranks $(PYTEST) -n $(TEST_WORKERS) \
	        tests/api/properties tests/api/algorithms || exit; \
	done

nccl-test: $(BUILD)/nccl_two_processes
	$<

$(BUILD)/nccl_two_processes: $(NCCL_TEST_OBJECTS) $(GPU_OBJECTS) $(BUILD)/libengine.a
	$(CXX) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LDLIBS) $(GPU_LDLIBS)

# The clients, and the manual's commands.

# NetworkX finds a back end only in an installed package. The copy keeps setuptools' litter out of
# the sources.
PIP = $(PYTHON) -m pip --quiet --disable-pip-version-check
PYTHON_CLIENT := $(BUILD)/python-client

$(PYTHON_CLIENT)/installed: $(wildcard $(addprefix clients/python/,*.* sparsed/*.* sparsed/*/*.py)) | python-tools
	rm -rf $(@D) && mkdir -p $(@D) && cp -r clients/python $(@D)/source
	$(PIP) wheel --no-deps --wheel-dir $(@D) $(@D)/source
	$(PIP) install --no-deps --target $@ $(@D)/sparsed-*.whl

client-test: all arrow-module python-tools $(PYTHON_CLIENT)/installed
	@make/install.sh demo browser
	PYTHONPATH=$(abspath $(PYTHON_CLIENT))/installed $(PYTEST) -n $(TEST_WORKERS) tests/clients
