# `make fuzz` runs each libFuzzer target in tests/fuzz under ASan and UBSan. FUZZ='npy request'
# runs only those. What they learn, and any input that fails, is kept in $(BUILD)/fuzz.

.PHONY: fuzz fuzz-run

FUZZ ?= $(patsubst fuzz_%.c,%,$(notdir $(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_CFLAGS ?= -O1 -g
FUZZ_SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

# Only what reads or writes users' bytes is built again; the rest comes from the ordinary build.
FUZZED_SOURCES := $(call sources,engine/io proto/request proto/export,*.c) proto/text/text.c \
                  $(wildcard engine/graph/ids*.c engine/matrix/build*.c) engine/matrix/settle.c
FUZZED_OBJECTS := $(patsubst %,$(BUILD)/fuzz/obj/%.o,$(FUZZED_SOURCES) tests/fuzz/harness.c)
UNFUZZED_OBJECTS := $(filter-out $(call objects,$(FUZZED_SOURCES)),$(PROTO_OBJECTS))

FUZZ_SEEDS_snapshot := tests/data/version-1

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
	    -dict=tests/fuzz/words.dict -max_len=2048 -timeout=25 -rss_limit_mb=1024 -max_total_time=$(FUZZ_SECONDS) \
	    -artifact_prefix=$(BUILD)/fuzz/$*- >$(BUILD)/fuzz/$*.log 2>&1 \
	    || { tail -n 60 $(BUILD)/fuzz/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/fuzz/$*.log)"

-include $(call sources,$(BUILD)/fuzz/obj,*.d)
