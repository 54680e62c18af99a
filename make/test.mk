# The test suites. docs/testing.md describes them. PYTEST_ARGS='-k spmv' goes to pytest.

.PHONY: test api-test gpu-test gpu-sanitize sim-test sanitize-test

TEST_WORKERS ?= $(shell nproc | awk '{ print ($$1 > 8 ? 8 : $$1) }')
SANITIZE_CFLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
TESTED := $(BUILD)/sparsed
# Only `MEMORY=unified` on make's own command line gives a card managed memory.
TESTED_MEMORY := $(if $(filter command line,$(origin MEMORY)),$(MEMORY),device)
PYTEST = SPARSED_BINARY=$(TESTED) SPARSED_TEST_MEMORY=$(TESTED_MEMORY) \
         $(PYTHON) -m pytest -q $(PYTEST_ARGS)

test: test-tools
	@$(MAKE) $(SUBMAKE_FLAGS) python-tools all unit-test
	@$(MAKE) --no-print-directory api-test

api-test: all python-tools
	$(PYTEST) -n $(TEST_WORKERS)

gpu-test: test-tools python-tools
	@$(MAKE) $(SUBMAKE_FLAGS) all
	SPARSED_TEST_BACKEND=gpu $(PYTEST) -n $(TEST_WORKERS) -m backend --maxfail 20

# The quick subset that reaches every kernel, on the stand-in for the CUDA runtime.
sim-test: TESTED := $(BUILD)/sim/sparsed
sim-test: sim python-tools
	SPARSED_TEST_BACKEND=gpu $(PYTEST) -n $(TEST_WORKERS) -m 'kernels or simulated'

# The host's tests again, with memory errors, leaks and undefined behaviour fatal.
sanitize-test:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitized NVCC= CFLAGS='$(SANITIZE_CFLAGS)'

under_sanitizer = SPARSED_TEST_BACKEND=gpu \
    SPARSED_TEST_WRAPPER='compute-sanitizer --tool $(1) --error-exitcode 9 --require-cuda-init no' \
    $(PYTEST) -n $(TEST_WORKERS) -m $(2)

gpu-sanitize: test-tools python-tools
	@$(MAKE) $(SUBMAKE_FLAGS) all
	$(call under_sanitizer,memcheck,kernels)
	$(call under_sanitizer,racecheck,'kernels and not further')
