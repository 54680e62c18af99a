# `make bench` runs the benchmark and writes $(BUILD)/bench.json; `make bench-docs` puts that run
# into docs/performance.md. ARGS goes to the benchmark: make bench ARGS='--only ^spmv'

.PHONY: bench bench-run bench-docs

BENCH_PEER := $(if $(NVCC),$(BUILD)/cusparse_peer)

$(BUILD)/cusparse_peer: tests/bench/cusparse_peer.cu $(wildcard tests/bench/peer/*.cuh) \
                        engine/graph/generator.h
	@mkdir -p $(@D)
	$(NVCC) $(PROJECT_CPPFLAGS) $(NVCCFLAGS) $< -o $@ -lcusparse -Xlinker -rpath=$(CUDA_HOME)/lib64

bench: demo-tools python-tools
	@$(MAKE) $(SUBMAKE_FLAGS) bench-run

bench-run: all $(BENCH_PEER)
	SPARSED_BINARY=$(BUILD)/sparsed $(PYTHON) -m tests.bench --output $(BUILD)/bench.json \
	    $(addprefix --peer ,$(BENCH_PEER)) $(ARGS)

bench-docs: python-tools
	$(PYTHON) -m tests.bench.report $(BUILD)/bench.json
