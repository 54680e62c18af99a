# `make sim` builds a daemon whose kernels run on the CPU: tests/cuda_sim/README.md.

SIM_OBJECTS := $(patsubst %,$(BUILD)/obj/sim/%.o,$(CUDA_SOURCES) $(wildcard tests/cuda_sim/*.cc))

# nvcc includes cuda_runtime.h by itself. Kernels cast shared memory freely, and use its pragmas.
SIM_CXXFLAGS := -std=c++17 -fopenmp -Itests/cuda_sim/include -include cuda_runtime.h \
                -fno-strict-aliasing $(filter-out -Wshadow,$(WARNINGS)) -Wno-unknown-pragmas

.PHONY: sim
sim: $(BUILD)/sim/sparsed

$(BUILD)/sim/sparsed: $(DAEMON_OBJECTS) $(PROTO_OBJECTS) $(SIM_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	$(CXX) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LDLIBS)

$(BUILD)/obj/sim/%.o: %
	@mkdir -p $(@D)
	$(CXX) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(SIM_CXXFLAGS) $(CXXFLAGS) -MMD -MP -x c++ -c $< -o $@
