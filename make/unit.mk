# The unit tests: one cmocka program for each tests/unit/test_*.c. UNIT='spmv mxm' runs only those.

.PHONY: unit-test

UNIT ?= $(patsubst test_%.c,%,$(notdir $(call sources,tests/unit,test_*.c)))
UNIT_PROGRAMS = $(addprefix $(BUILD)/unit/test_,$(UNIT))
UNIT_SUPPORT := $(call objects,$(call sources,tests/unit/support,*.c))
# tests/unit/support/faults.c stands between the code under test and the allocator.
UNIT_LDFLAGS := -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc

# A static OpenMP would have its own allocations failed too, and it exits when one fails.
$(BUILD)/unit/%: OPENMP_LDLIBS := -fopenmp

.SECONDARY: $(call objects,$(call sources,tests/unit,*.c))

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.c.o $(UNIT_SUPPORT) $(PROTO_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	$(CXX) $(CFLAGS) $(LDFLAGS) $(UNIT_LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) \
	    $(PROJECT_LDLIBS) -lcmocka

$(BUILD)/unit/test_queue: $(call objects,daemon/work/queue.c)
$(BUILD)/unit/test_warmup: $(call objects,$(addprefix daemon/work/,workers.c queue.c warmup.c task.c))

# The tests use more threads than a small machine has cores, so idle ones must not spin.
unit-test: $(UNIT_PROGRAMS)
	@status=0; for program in $^; do \
	    echo $$program; OMP_WAIT_POLICY=passive $$program || status=1; \
	done; exit $$status
