# `make install` and `make deb`. docs/deploy.md describes them.

.PHONY: install uninstall deb deploy-test

PREFIX ?= /usr/local
UNIT_FILE = $(DESTDIR)$(PREFIX)/lib/systemd/system/sparsed.service
DOC_FOLDER = $(DESTDIR)$(PREFIX)/share/doc/sparsed

install: all
	install -D -t '$(DESTDIR)$(PREFIX)/bin' $(BUILD)/sparsed $(BUILD)/sparsectl
	sed 's|@PREFIX@|$(PREFIX)|' deploy/systemd/sparsed.service.in | install -D -m 644 /dev/stdin '$(UNIT_FILE)'
	install -D -m 644 -t '$(DOC_FOLDER)' README.md LICENSE
	install -D -m 644 -t '$(DOC_FOLDER)/docs' $(wildcard docs/*.*)

uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/bin/sparsed' '$(DESTDIR)$(PREFIX)/bin/sparsectl' '$(UNIT_FILE)'
	rm -rf '$(DOC_FOLDER)'

deb:
	@make/install.sh build package
	rm -rf $(BUILD)/deb
	@$(MAKE) $(SUBMAKE_FLAGS) install DESTDIR=$(BUILD)/deb PREFIX=/usr
	deploy/debian/package.sh $(BUILD)/deb $(VERSION) $(BUILD)

# Debian lacks these checkers. Without micromamba to fetch them, a test whose tool is not on the
# PATH is skipped.
CHECKERS := $(abspath $(BUILD))/deploy-checkers

$(CHECKERS):
	micromamba create --yes --quiet --prefix $@ --override-channels --channel conda-forge \
	    actionlint docker-compose kubernetes-helm

deploy-test: all python-tools $(if $(shell command -v micromamba),$(CHECKERS))
	@make/install.sh package systemd
	PATH="$$PATH:$(CHECKERS)/bin" $(PYTEST) tests/deploy
