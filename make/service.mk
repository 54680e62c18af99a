# The files built into the daemon.

ASSETS := proto/openapi.yaml $(sort $(wildcard $(addprefix clients/console/*.,html js css svg)))

$(BUILD)/embed: make/embed.c
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) $< -o $@ $(shell pkg-config --cflags --libs yaml-0.1 jansson)

$(BUILD)/assets.c: $(BUILD)/embed $(ASSETS)
	$(BUILD)/embed $(ASSETS) > $@

$(BUILD)/obj/assets.c.o: $(BUILD)/assets.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CFLAGS) -c $< -o $@
