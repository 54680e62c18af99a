# The service's longer checks. docs/operations.md says what each shows.

.PHONY: soak race-test crash-test contract-test

# make soak ARGS='--seconds 180 --devices 0'
soak: test-tools python-tools
	@$(MAKE) $(SUBMAKE_FLAGS) $(BUILD)/sparsed
	SPARSED_BINARY=$(BUILD)/sparsed $(PYTHON) -m tests.soak $(ARGS)

# ThreadSanitizer does not see gcc's OpenMP synchronise, so this build takes clang's.
CLANG ?= clang
race-test:
	@make/install.sh race
	@TSAN_OPTIONS='halt_on_error=1 ignore_noninstrumented_modules=1' \
	    $(MAKE) --no-print-directory soak BUILD=$(BUILD)/race NVCC= CC='$(CLANG)' CXX='$(CLANG)++' \
	    OPENMP_LDLIBS=-fopenmp \
	    CFLAGS='-O1 -g -fsanitize=thread' ARGS='--seconds 40 --clients 16 --devices cpu,cpu $(ARGS)'

crash-test: all python-tools
	SPARSED_TEST_CRASHES=100 $(PYTEST) -s tests/api/service/test_crashes.py

PROMTOOL ?= $(or $(shell command -v promtool),build/promtool/usr/bin/promtool)

# SPARSED_TEST_EXAMPLES=500 SPARSED_TEST_PHASES=examples,coverage,fuzzing is the long form.
contract-test: all python-tools $(PROMTOOL)
	PROMTOOL=$(abspath $(PROMTOOL)) $(PYTEST) -s tests/api/service/outside_tools

# Unpacked, not installed: Debian 12 has it only in a package that would start a server.
build/promtool/usr/bin/promtool:
	@echo "Unpacking promtool into build/promtool, to check the metrics."
	@mkdir -p build/promtool
	cd build/promtool && { apt-get -qq download promtool 2>/dev/null || apt-get -qq download prometheus; } \
	    && dpkg-deb --fsys-tarfile *.deb | tar -x ./usr/bin/promtool && rm *.deb
