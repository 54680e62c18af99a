# `make arrow-module` builds the module for Parquet and Arrow, against the libraries in the pyarrow
# of $(PYTHON). A daemon looks for it in the folder `arrow` beside itself.

.PHONY: arrow-module seek-pyarrow

# ARROW= (empty) makes run, demo, install and deb do without it, and so without Python.
ARROW ?= arrow-module

ARROW_FOLDER ?= $(BUILD)/arrow
# Apart from CFLAGS, so that every kind of build can share one module.
ARROW_CXXFLAGS ?= -O1

arrow-module: $(ARROW_FOLDER)/module.so

# Holds pyarrow's folder and version, and changes only when they do.
$(ARROW_FOLDER)/pyarrow: seek-pyarrow $(if $(USES_VENV),$(VENV)/has-pyarrow)
	@mkdir -p $(@D)
	@$(PYTHON) -c 'import importlib.metadata as m; d = m.distribution("pyarrow"); \
	    print(d.locate_file("pyarrow").resolve(), d.version, sep="\n")' > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

PYARROW = $$(head -n 1 $(ARROW_FOLDER)/pyarrow)

$(ARROW_FOLDER)/module.o: modules/arrow/module.cc engine/io/arrow/module.h $(ARROW_FOLDER)/pyarrow
	$(CXX) -I. -isystem "$(PYARROW)/include" -std=c++20 -fPIC -fvisibility=hidden -DNDEBUG $(WARNINGS) \
	    $(ARROW_CXXFLAGS) -c $< -o $@

$(ARROW_FOLDER)/module.so: $(ARROW_FOLDER)/module.o
	rm -f $(@D)/lib*.so.*
	ln -s "$(PYARROW)"/libarrow.so.* "$(PYARROW)"/libparquet.so.* $(@D)
	find "$(PYARROW)"-*.dist-info \( -name LICENSE.txt -o -name NOTICE.txt \) -exec cp {} $(@D) ';'
	$(CXX) -shared -o $@ $< $(@D)/libparquet.so.* $(@D)/libarrow.so.* -Wl,-z,defs,-rpath,'$$ORIGIN'

# The daemons in other folders have a link to it, which dangles until it is built.
link_arrow_folder = $(if $(filter-out $(ARROW_FOLDER),$(@D)/arrow),ln -sfnr $(ARROW_FOLDER) $(@D)/arrow)
