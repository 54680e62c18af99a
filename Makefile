# `make` builds build/sparsed and build/sparsectl, and installs nothing. make/ has the other targets.

VERSION := 0.1.0
BUILD ?= build

# NVCC= (empty) builds a CPU-only daemon.
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc build/cuda/bin/nvcc))
ifndef CUDA_ARCHS
CUDA_ARCHS := $(if $(NVCC),$(shell make/cuda-archs.sh '$(NVCC)'))
endif

PACKAGES := libuv libmicrohttpd jansson libarchive zlib liblzma libzstd

CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
WARNINGS := -Wall -Wextra -Wshadow $(if $(WERROR),-Werror)
PROJECT_CPPFLAGS := -I. -I$(BUILD) -D_GNU_SOURCE -DSPARSED_VERSION='"$(VERSION)"'
PROJECT_CFLAGS := -std=c11 -fopenmp $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes \
                  $(shell pkg-config --cflags $(PACKAGES) 2>/dev/null)
PROJECT_CXXFLAGS := -Iengine/cpu -std=c++17 -fno-exceptions -fopenmp $(WARNINGS)
# Static, so that daemon/main.c can set it up before it starts. With clang, set this to -fopenmp.
OPENMP_LDLIBS ?= -l:libgomp.a -pthread -ldl
PACKAGE_LDLIBS := $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -lunistring -lbz2
PROJECT_LDLIBS = $(PACKAGE_LDLIBS) $(OPENMP_LDLIBS) -lm
# QUICK_CUDA=1 compiles the kernels many times sooner, with no optimisation, where none will run.
NVCC_OPTIMISATION := $(if $(QUICK_CUDA),-O0 -Ofc=max,-O3 -lineinfo)
NVCCFLAGS := -std=c++17 $(NVCC_OPTIMISATION) --extended-lambda -Xcompiler -Wall,-Wextra,-fopenmp \
             $(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) \
             $(foreach arch,$(CUDA_ARCHS),-gencode 'arch=compute_$(arch),code=[sm_$(arch),compute_$(arch)]')

sources = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(1))
# UNITY=1 compiles C++ and CUDA files several at a time, which suits a build from nothing.
units = $(if $(UNITY),$(shell make/unity.sh $(BUILD)/unity/$(1) $(1) $(2)),$(2))

ENGINE_UNITS := $(call units,engine/cpu,$(call sources,engine,*.cc))
ENGINE_OBJECTS := $(call objects,$(call sources,engine,*.c) $(ENGINE_UNITS))
PROTO_OBJECTS := $(call objects,$(call sources,proto,*.c) $(call sources,proto,*.cc))
DAEMON_OBJECTS := $(call objects,$(call sources,daemon,*.c) assets.c)
CLI_OBJECTS := $(call objects,$(call sources,clients/cli,*.c))
COMPILER_OBJECTS := $(call objects,$(call sources,cuda/compiler,*.c) kernel_headers.c)
# Steps are compiled for each back end, with its side of the parallel layer.
CUDA_SOURCES := $(call sources,cuda,*.cu) $(call sources,engine,*_steps.cc)

ifneq ($(and $(NVCC),$(CUDA_SOURCES)),)
CUDA_HOME ?= $(abspath $(dir $(realpath $(NVCC)))..)
GPU_OBJECTS := $(call objects,$(addprefix gpu/,$(call units,cuda,$(CUDA_SOURCES)))) $(COMPILER_OBJECTS)
# Where NVRTC is sought first. It loads a library of its own in turn, which a RUNPATH would not reach.
CUDA_RPATH ?= $(CUDA_HOME)/lib64
GPU_LDLIBS := -L$(CUDA_HOME)/lib64 -lcudart_static -ldl -lrt \
              $(if $(CUDA_RPATH),-Xlinker --disable-new-dtags -Xlinker -rpath=$(CUDA_RPATH))
else
GPU_OBJECTS := $(call objects,cuda/absent.c)
endif

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all clean

all: $(BUILD)/sparsed $(BUILD)/sparsectl

# An archive, so that unit tests and fuzzers link only what they use.
$(BUILD)/libengine.a: $(ENGINE_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

# Relinks when NVCC comes or goes, or `make` after `make NVCC=` would leave a daemon without CUDA.
LINKED_FOR := $(BUILD)/linked-for-$(if $(NVCC),gpu,cpu)

$(LINKED_FOR):
	@mkdir -p $(@D) && rm -f $(BUILD)/linked-for-* && touch $@

$(BUILD)/sparsed: $(DAEMON_OBJECTS) $(PROTO_OBJECTS) $(GPU_OBJECTS) $(BUILD)/libengine.a $(LINKED_FOR)
	$(CXX) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(PROJECT_LDLIBS) $(GPU_LDLIBS)
	@$(link_arrow_folder)
	@$(link_mpi_folder)

$(BUILD)/sparsectl: $(CLI_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs libcurl jansson)

# These files change when the flags do, so that objects are compiled again. CXXFLAGS is not in them,
# which lets `make sim CXXFLAGS=-O1` share the host's objects.
FLAGS_host := $(strip $(CPPFLAGS) $(CFLAGS))
FLAGS_gpu := $(strip $(CUDA_ARCHS) $(if $(QUICK_CUDA),quick))

ifneq ($(FLAGS_host),$(file <$(BUILD)/flags/host))
.PHONY: $(BUILD)/flags/host
endif
ifneq ($(FLAGS_gpu),$(file <$(BUILD)/flags/gpu))
.PHONY: $(BUILD)/flags/gpu
endif

$(BUILD)/flags/host $(BUILD)/flags/gpu:
	@mkdir -p $(@D) && printf '%s\n' '$(subst ','\'',$(FLAGS_$(@F)))' > $@

$(BUILD)/obj/%.c.o: %.c $(BUILD)/flags/host
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.cc.o: %.cc $(BUILD)/flags/host
	@mkdir -p $(@D)
	$(CXX) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CXXFLAGS) $(CXXFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/gpu/%.o: % $(BUILD)/flags/gpu
	@mkdir -p $(@D)
	$(NVCC) $(PROJECT_CPPFLAGS) -Icuda $(NVCCFLAGS) -x cu -MMD -MP -c $< -o $@

# The files built into the daemon.
ASSETS := proto/openapi.json $(sort $(wildcard $(addprefix clients/console/*.,html js css svg)))

$(BUILD)/assets.c: make/embed.sh $(ASSETS)
	@mkdir -p $(@D)
	$< daemon/process/assets.h 'Asset ASSETS' '*/' $(ASSETS) > $@

# What the kernels that are compiled at run time may include.
KERNEL_HEADERS := $(call sources,cuda/kernels,*.cuh) engine/parallel/values.h \
                  $(addprefix engine/algebra/,functions.h ring.h semiring.h type.h unary.h values.h) \
                  $(addprefix engine/base/,hash.h integer.h portable.h) \
                  $(addprefix engine/matrix/,format.h reading.h)

$(BUILD)/kernel_headers.c: make/embed.sh $(KERNEL_HEADERS)
	@mkdir -p $(@D)
	$< cuda/compiler/nvrtc.h 'KernelHeader KERNEL_HEADERS' '' $(KERNEL_HEADERS) > $@

$(call objects,assets.c kernel_headers.c): $(BUILD)/obj/%.o: $(BUILD)/%
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CFLAGS) -c $< -o $@

clean:
	rm -rf $(BUILD)

include $(addprefix make/,setup.mk arrow.mk mpi.mk test.mk sim.mk stress.mk lint.mk deploy.mk)
-include $(call sources,$(BUILD)/obj,*.d)
