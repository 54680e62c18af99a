# Tests of jobs on several devices. docs/devices.md describes them.

.PHONY: devices-test nccl-test

RANKS ?= 1 2 3 8
NCCL_TEST_OBJECTS := $(call objects,tests/nccl/two_processes.c)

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

sim: $(BUILD)/sim/libnccl.so.2 $(BUILD)/sim/nccl_two_processes

$(BUILD)/sim/libnccl.so.2: tests/nccl/stand_in.cc cuda/collectives/nccl_library.cuh
	@mkdir -p $(@D)
	$(CXX) -I. $(SIM_CXXFLAGS) $(CXXFLAGS) -shared -fPIC -o $@ $<

$(BUILD)/sim/nccl_two_processes: $(NCCL_TEST_OBJECTS) $(SIM_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	$(CXX) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LDLIBS)
