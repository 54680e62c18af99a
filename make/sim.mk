# `make sim` builds a daemon whose kernels run on the CPU: tests/cuda_sim/README.md.

.PHONY: sim memory-test

SIM_OBJECTS := $(patsubst %,$(BUILD)/obj/sim/%.o,$(CUDA_SOURCES) $(wildcard tests/cuda_sim/*.cc)) \
               $(COMPILER_OBJECTS)

# nvcc includes cuda_runtime.h by itself. Kernels cast shared memory freely, and use its pragmas.
SIM_CXXFLAGS := -std=c++17 -fopenmp -Icuda -Itests/cuda_sim/include -include cuda_runtime.h \
                -fno-strict-aliasing $(filter-out -Wshadow,$(WARNINGS)) -Wno-unknown-pragmas

sim: $(BUILD)/sim/sparsed

$(BUILD)/sim/sparsed: $(DAEMON_OBJECTS) $(PROTO_OBJECTS) $(SIM_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D) && $(link_arrow_folder)
	@$(link_mpi_folder)
	$(CXX) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LDLIBS)

# Even with UNITY=1 each file is compiled alone here, which shows that it includes what it needs.
# The files then share a precompiled header instead.
SIM_PRECOMPILED := $(if $(UNITY),$(BUILD)/obj/sim/precompiled.h.gch)

$(BUILD)/obj/sim/precompiled.h.gch: tests/cuda_sim/precompiled.h $(BUILD)/flags/host
	@mkdir -p $(@D)
	$(CXX) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(SIM_CXXFLAGS) $(CXXFLAGS) -MMD -MP -x c++-header $< -o $@

$(BUILD)/obj/sim/%.o: % $(BUILD)/flags/host $(SIM_PRECOMPILED)
	@mkdir -p $(@D)
	$(CXX) $(SIM_PRECOMPILED:%.gch=-Winvalid-pch -include %) $(PROJECT_CPPFLAGS) $(CPPFLAGS) \
	    $(SIM_CXXFLAGS) $(CXXFLAGS) -MMD -MP -x c++ -c $< -o $@

sim: $(BUILD)/sim/libnccl.so.2 $(BUILD)/sim/nccl_two_processes

$(BUILD)/sim/libnccl.so.2: tests/nccl/stand_in.cc cuda/collectives/nccl_library.cuh
	@mkdir -p $(@D)
	$(CXX) -I. $(SIM_CXXFLAGS) $(CXXFLAGS) -shared -fPIC -o $@ $<

$(BUILD)/sim/nccl_two_processes: $(NCCL_TEST_OBJECTS) $(SIM_OBJECTS) $(BUILD)/libengine.a
	@mkdir -p $(@D)
	$(CXX) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LDLIBS)

# Residency and scheduling on the stand-in for the CUDA runtime, in both memory modes.

# Managed memory is the one place where CUDA 12's interface differs from CUDA 13's.
UNIFIED_OBJECT := $(BUILD)/obj/sim/cuda/device/unified.cu.o
UNIFIED_12_OBJECT := $(BUILD)/obj/sim/cuda/device/unified-cuda12.cu.o

$(UNIFIED_12_OBJECT): cuda/device/unified.cu $(BUILD)/flags/host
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
