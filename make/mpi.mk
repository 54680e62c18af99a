# `make mpi-module` builds the module for --cluster, with the compiler wrapper of an MPI. A daemon
# looks for it in the folder `mpi` beside itself. docs/cluster.md describes the tests.

.PHONY: mpi-module

MPICC ?= mpicc
MPI_FOLDER ?= $(BUILD)/mpi

mpi-module: $(MPI_FOLDER)/module.so

# It takes no CFLAGS, so that every kind of build can share one module.
$(MPI_FOLDER)/module.so: modules/mpi/module.c daemon/cluster/mpi_module.h
	@mkdir -p $(@D)
	$(MPICC) -I. -std=c11 -O2 -fPIC -fvisibility=hidden $(WARNINGS) -shared -o $@ $< -Wl,-z,defs

# The daemons in other folders have a link to it, which dangles until it is built.
link_mpi_folder = $(if $(filter-out $(MPI_FOLDER),$(@D)/mpi),ln -sfnr $(MPI_FOLDER) $(@D)/mpi)

# For `make tidy`.
$(BUILD)/obj/modules/mpi/%.o $(BUILD)/tidy/modules/mpi/%.ok: \
    PROJECT_CPPFLAGS += $(addprefix -isystem ,$(shell $(MPICC) --showme:incdirs))

# The property and algorithm suites, with every graph distributed.

.PHONY: cluster-test cluster-test-whole

PROCESSES ?= 2 3
# `make cluster-test` runs about one test in so many, and other ones for each number of processes.
CLUSTER_SAMPLE ?= 25
CLUSTER_SUITES := tests/api/properties tests/api/algorithms

cluster-test: all mpi-module python-tools
	for count in $(PROCESSES); do \
	    SPARSED_TEST_PROCESSES=$$count SPARSED_TEST_SAMPLE=$$((count % $(CLUSTER_SAMPLE)))/$(CLUSTER_SAMPLE) \
	        $(PYTEST) $(CLUSTER_SUITES) || exit; \
	done

# On loopback, and then in network namespaces, unless those may not be made.
cluster-test-whole: all mpi-module python-tools
	@$(MAKE) --no-print-directory cluster-test CLUSTER_SAMPLE=1
	SPARSED_TEST_PROCESSES=2 tests/api/cluster/namespaces.sh 2 env $(PYTEST) $(CLUSTER_SUITES) || \
	    { [ $$? = 77 ] && echo 'Skipped: network namespaces may not be made here.'; }
