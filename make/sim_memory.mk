# Residency and scheduling on the stand-in for the CUDA runtime, in both memory modes.
# It builds on sim.mk, which is read first.

.PHONY: memory-test

# Managed memory is the one place where CUDA 12's interface differs from CUDA 13's.
UNIFIED_OBJECT := $(BUILD)/obj/sim/cuda/device/unified.cu.o
UNIFIED_12_OBJECT := $(BUILD)/obj/sim/cuda/device/unified-cuda12.cu.o

$(UNIFIED_12_OBJECT): cuda/device/unified.cu
	@mkdir -p $(@D)
	$(CXX) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(SIM_CXXFLAGS) $(CXXFLAGS) -DCUDART_VERSION=12000 \
	    -MMD -MP -x c++ -c $< -o $@

$(BUILD)/sim/sparsed-cuda12: $(DAEMON_OBJECTS) $(PROTO_OBJECTS) $(UNIFIED_12_OBJECT) \
                             $(filter-out $(UNIFIED_OBJECT),$(SIM_OBJECTS)) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	$(CXX) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LDLIBS)

memory-test: TESTED := $(BUILD)/sim/sparsed
memory-test: sim $(BUILD)/sim/sparsed-cuda12 python-tools
	SPARSED_TEST_BACKEND=gpu $(PYTEST) -n $(TEST_WORKERS) tests/api/scheduling
