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
