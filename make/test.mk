# The test suites. docs/testing.md describes them. PYTEST_ARGS='-k spmv' goes to pytest.

.PHONY: test api-test gpu-test gpu-sanitize

TEST_WORKERS ?= $(shell nproc | awk '{ print ($$1 > 8 ? 8 : $$1) }')
PYTEST = SPARSED_BINARY=$(BUILD)/sparsed $(PYTHON) -m pytest -q $(PYTEST_ARGS)

test: test-tools python-tools
	@$(MAKE) $(SUBMAKE_FLAGS) all unit-test
	@$(MAKE) --no-print-directory api-test

api-test: all python-tools
	$(PYTEST) -n $(TEST_WORKERS)

gpu-test: test-tools python-tools
	@$(MAKE) $(SUBMAKE_FLAGS) all
	SPARSED_TEST_BACKEND=gpu $(PYTEST) -n $(TEST_WORKERS) -m backend --maxfail 20

SANITIZER_TOOLS ?= memcheck racecheck

gpu-sanitize: test-tools python-tools
	@$(MAKE) $(SUBMAKE_FLAGS) all
	for tool in $(SANITIZER_TOOLS); do \
	    SPARSED_TEST_BACKEND=gpu \
	    SPARSED_TEST_WRAPPER="compute-sanitizer --tool $$tool --error-exitcode 9" \
	    $(PYTEST) -n $(TEST_WORKERS) -m kernels || exit; \
	done
