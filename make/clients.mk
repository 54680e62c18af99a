# sparsectl, and the tests of the clients and of the manual's commands.

.PHONY: client-test

CLI_OBJECTS := $(call objects,$(call sources,clients/cli,*.c))

all: $(BUILD)/sparsectl

$(BUILD)/sparsectl: $(CLI_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs libcurl jansson)

# NetworkX finds a back end only in an installed package. The copy keeps setuptools' litter out of
# the sources.
PIP = $(PYTHON) -m pip --quiet --disable-pip-version-check
PYTHON_CLIENT := $(BUILD)/python-client

$(PYTHON_CLIENT)/installed: $(wildcard $(addprefix clients/python/,*.* sparsed/*.* sparsed/*/*.py)) | python-tools
	rm -rf $(@D) && mkdir -p $(@D) && cp -r clients/python $(@D)/source
	$(PIP) wheel --no-deps --wheel-dir $(@D) $(@D)/source
	$(PIP) install --no-deps --target $@ $(@D)/sparsed-*.whl

client-test: all python-tools $(PYTHON_CLIENT)/installed
	@make/install.sh demo browser
	PYTHONPATH=$(abspath $(PYTHON_CLIENT))/installed $(PYTEST) -n $(TEST_WORKERS) tests/clients
