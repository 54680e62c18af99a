# `make install` and `make deb`. docs/deploy.md describes them.

.PHONY: install uninstall deb deb-of-build deploy-test image-test slurm-test

PREFIX ?= /usr/local
UNIT_FILE = $(DESTDIR)$(PREFIX)/lib/systemd/system/sparsed.service
DOC_FOLDER = $(DESTDIR)$(PREFIX)/share/doc/sparsed
MODULE_FOLDER = $(DESTDIR)$(PREFIX)/lib/sparsed/arrow

# MPI= (empty) leaves out the module for --cluster. `make install` takes it only once it is built.
MPI ?= mpi-module
INSTALLED_MPI = $(if $(wildcard $(MPI_FOLDER)/module.so),$(MPI))

install: all $(ARROW) $(INSTALLED_MPI)
	install -D -t '$(DESTDIR)$(PREFIX)/bin' $(BUILD)/sparsed $(BUILD)/sparsectl
	sed 's|@PREFIX@|$(PREFIX)|' deploy/systemd/sparsed.service.in | install -D -m 644 /dev/stdin '$(UNIT_FILE)'
	install -D -m 644 -t '$(DOC_FOLDER)' README.md LICENSE
	install -D -m 644 -t '$(DOC_FOLDER)/docs' $(wildcard docs/*.*)
	install -D -m 644 -t '$(DOC_FOLDER)/docs/guides' $(wildcard docs/guides/*)
ifneq ($(ARROW),)
	rm -rf '$(MODULE_FOLDER)'
	install -D -m 644 -t '$(MODULE_FOLDER)' $(ARROW_FOLDER)/module.so $(ARROW_FOLDER)/lib*.so.*
	install -D -m 644 -t '$(DOC_FOLDER)/arrow' $(ARROW_FOLDER)/LICENSE.txt $(ARROW_FOLDER)/NOTICE.txt
endif
ifneq ($(INSTALLED_MPI),)
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/lib/sparsed/mpi' $(MPI_FOLDER)/module.so
	install -D -m 644 -t '$(DOC_FOLDER)/examples' deploy/slurm/sparsed.sbatch deploy/kubeflow/mpijob.yaml
endif

uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/bin/sparsed' '$(DESTDIR)$(PREFIX)/bin/sparsectl' '$(UNIT_FILE)'
	rm -rf '$(DOC_FOLDER)' '$(DESTDIR)$(PREFIX)/lib/sparsed'

# A package leaves this machine, so its kernels are compiled apart, for several kinds of card.
PACKAGE_ARCHS ?= 75 80 89 90 100 120
DEB_FOLDER ?= $(BUILD)

deb:
	@make/install.sh build package $(if $(MPI),mpi)
	@$(MAKE) $(SUBMAKE_FLAGS) deb-of-build DEB_FOLDER=$(DEB_FOLDER) \
	    $(if $(NVCC),BUILD=$(BUILD)/packaged ARROW_FOLDER=$(ARROW_FOLDER) CUDA_RPATH= \
	        CUDA_ARCHS='$(shell make/cuda-archs.sh '$(NVCC)' $(PACKAGE_ARCHS))')

# NVIDIA's package of the NVRTC that goes with this nvcc, such as cuda-nvrtc-13-0.
NVRTC_PACKAGE = $(shell '$(NVCC)' --version | sed -En 's/.*release ([0-9]+)\.([0-9]+).*/cuda-nvrtc-\1-\2/p')
GPU_RECOMMENDS = libnccl2, $(NVRTC_PACKAGE)

deb-of-build: all $(ARROW) $(MPI)
	rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory install DESTDIR=$(BUILD)/deb PREFIX=/usr
	deploy/debian/package.sh $(BUILD)/deb $(VERSION) $(DEB_FOLDER) $(if $(NVCC),'$(GPU_RECOMMENDS)')

# Debian lacks these checkers. Without micromamba to fetch them, a test whose tool is not on the
# PATH is skipped.
CHECKERS := $(abspath $(BUILD))/deploy-checkers

$(CHECKERS):
	micromamba create --yes --quiet --prefix $@ --override-channels --channel conda-forge \
	    actionlint docker-compose kubernetes-helm

deploy-test: all python-tools $(PYTHON_CLIENT)/installed $(if $(shell command -v micromamba),$(CHECKERS))
	@make/install.sh demo package checks mpi
	@$(MAKE) --no-print-directory deb-of-build
	PATH="$$PATH:$(CHECKERS)/bin" $(PYTEST) -n $(TEST_WORKERS) tests/deploy \
	    --ignore tests/deploy/test_image.py --ignore tests/deploy/test_slurm.py

# Needs root. Its Slurm lives in a network namespace that has only loopback. Slurm resolves no
# address on a machine whose only one is 127.0.0.1.
slurm-test: all python-tools
	@make/install.sh mpi slurm
	@$(MAKE) --no-print-directory mpi-module
	unshare --net sh -ec 'ip link set lo up; ip address add 127.0.0.2/8 dev lo; exec env "$$@"' sh \
	    $(PYTEST) tests/deploy/test_slurm.py

# Needs root, and takes a few minutes.
BASE_ROOT := $(BUILD)/debian-root

$(BASE_ROOT):
	@make/install.sh image
	rm -rf $@.partial && debootstrap --variant=minbase bookworm $@.partial && mv $@.partial $@

image-test: python-tools $(BASE_ROOT)
	SPARSED_BASE_ROOT=$(BASE_ROOT) $(PYTEST) tests/deploy/test_image.py
