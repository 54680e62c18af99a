# What runs for long: the service's soak and crash tests, the fuzzers and the benchmark.

.PHONY: soak race-test crash-test contract-test fuzz fuzz-run bench bench-run bench-docs

# The service's longer checks. docs/operations.md says what each shows.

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
	SPARSED_TEST_CRASHES=1000 $(PYTEST) -s tests/api/service/test_crashes.py
	SPARSED_TEST_CRASHES=50 $(PYTEST) -s tests/api/cluster/test_crashes.py

PROMTOOL ?= $(or $(shell command -v promtool),build/promtool/usr/bin/promtool)

# SPARSED_TEST_EXAMPLES=500 SPARSED_TEST_PHASES=examples,coverage,fuzzing is the long form.
contract-test: all arrow-module python-tools $(PROMTOOL)
	PROMTOOL=$(abspath $(PROMTOOL)) $(PYTEST) -s tests/api/service/outside_tools

# Unpacked, not installed: Debian 12 has it only in a package that would start a server.
build/promtool/usr/bin/promtool:
	@echo "Unpacking promtool into build/promtool, to check the metrics."
	@mkdir -p build/promtool
	cd build/promtool && { apt-get -qq download promtool 2>/dev/null || apt-get -qq download prometheus; } \
	    && dpkg-deb --fsys-tarfile *.deb | tar -x ./usr/bin/promtool && rm *.deb

# `make fuzz` runs each libFuzzer target in tests/fuzz under ASan and UBSan. FUZZ='npy request'
# runs only those. What they learn, and any input that fails, is kept in $(BUILD)/fuzz.

FUZZ ?= $(patsubst fuzz_%.c,%,$(notdir $(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_SECONDS ?= 600
# 0 takes a new seed each time.
FUZZ_SEED ?= 0
FUZZ_CC ?= clang
FUZZ_CFLAGS ?= -O1 -g
FUZZ_SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

# Only what reads or writes users' bytes is built again; the rest comes from the ordinary build.
FUZZED_SOURCES := $(call sources,engine/algebra/expression engine/io engine/program engine/project proto/request proto/export,*.c) \
                  proto/text/text.c \
                  $(wildcard engine/graph/ids*.c engine/graph/table*.c engine/matrix/build*.c) \
                  engine/graph/change_list.c engine/graph/edges.c engine/graph/edits.c engine/graph/patch.c \
                  engine/ops/settle.c
FUZZED_OBJECTS := $(patsubst %,$(BUILD)/fuzz/obj/%.o,$(FUZZED_SOURCES) tests/fuzz/harness.c)
UNFUZZED_OBJECTS := $(filter-out $(call objects,$(FUZZED_SOURCES)),$(PROTO_OBJECTS))

FUZZ_SEEDS_snapshot := tests/data/version-1 tests/data/version-2 tests/data/version-2-parts \
                       tests/fuzz/seeds/snapshot
# Room for several records.
FUZZ_BYTES_snapshot := 8192

.PRECIOUS: $(BUILD)/fuzz/obj/%.c.o $(BUILD)/fuzz/bin/%

$(BUILD)/fuzz/obj/%.c.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(PROJECT_CPPFLAGS) -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION -DMAX_LINE_BYTES=256 \
	    -std=c11 $(FUZZ_CFLAGS) $(FUZZ_SANITIZERS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(BUILD)/fuzz/bin/%: $(BUILD)/fuzz/obj/tests/fuzz/fuzz_%.c.o $(FUZZED_OBJECTS) \
                     $(UNFUZZED_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_SANITIZERS) -fsanitize=fuzzer -o $@ $^ \
	    $(PROJECT_LDLIBS) -lstdc++

fuzz: build-tools
	@make/install.sh fuzz
	@$(MAKE) $(SUBMAKE_FLAGS) fuzz-run

fuzz-run: $(addprefix fuzz-run-,$(FUZZ))

fuzz-run-%: $(BUILD)/fuzz/bin/%
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	@$< $(BUILD)/fuzz/corpus/$* $(or $(FUZZ_SEEDS_$*),tests/fuzz/seeds/$*) \
	    -dict=tests/fuzz/words.dict -max_len=$(or $(FUZZ_BYTES_$*),2048) -timeout=25 -rss_limit_mb=1024 -max_total_time=$(FUZZ_SECONDS) \
	    -seed=$(FUZZ_SEED) -artifact_prefix=$(BUILD)/fuzz/$*- >$(BUILD)/fuzz/$*.log 2>&1 \
	    || { tail -n 60 $(BUILD)/fuzz/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/fuzz/$*.log)"

-include $(call sources,$(BUILD)/fuzz/obj,*.d)

# `make bench` runs the benchmark and writes $(BUILD)/bench.json; `make bench-docs` puts that run
# into docs/performance.md. ARGS goes to the benchmark: make bench ARGS='--only ^spmv'

BENCH_PEER := $(if $(NVCC),$(BUILD)/cusparse_peer)

$(BUILD)/cusparse_peer: tests/bench/cusparse_peer.cu $(wildcard tests/bench/peer/*.cuh) \
                        engine/matrix/generator.h
	@mkdir -p $(@D)
	$(NVCC) $(PROJECT_CPPFLAGS) $(NVCCFLAGS) $< -o $@ -lcusparse -lcublas \
	    -Xlinker -rpath=$(CUDA_HOME)/lib64

bench: demo-tools python-tools
	@$(MAKE) $(SUBMAKE_FLAGS) bench-run

bench-run: all arrow-module $(BENCH_PEER)
	SPARSED_BINARY=$(BUILD)/sparsed $(PYTHON) -m tests.bench --output $(BUILD)/bench.json \
	    $(addprefix --peer ,$(BENCH_PEER)) $(ARGS)

bench-docs: python-tools
	$(PYTHON) -m tests.bench.report $(BUILD)/bench.json
