# The linter reads all code; the strict compiler pass reads the source alone. A stamp remembers each
# file that passed, so a second run reads only what changed.
PRODUCT_SOURCES := $(call find_sources,sim policies traces plots replay)
ALL_SOURCES := $(PRODUCT_SOURCES) $(call find_sources,tests docs)
ALL_HEADERS := $(sort $(shell find sim policies traces plots replay tests docs -name '*.h'))
LINT_FLAGS = $(SOURCE_FLAGS) $(JDK_INCLUDES) -Ireplay/library

.PHONY: lint format typecheck
lint: $(ALL_SOURCES:%.c=$(BUILD)/lint/%.tidy)
	@clang-format --dry-run --Werror $(ALL_SOURCES) $(ALL_HEADERS)

format:
	@clang-format -i $(ALL_SOURCES) $(ALL_HEADERS)

typecheck: $(PRODUCT_SOURCES:%.c=$(BUILD)/lint/%.strict)

$(BUILD)/lint/%.tidy: %.c .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LINT_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@$(CC) $(LINT_FLAGS) -MM -MP -MT $@ -MF $@.d $< && touch $@

$(BUILD)/lint/%.strict: %.c
	@mkdir -p $(@D)
	@gcc $(LINT_FLAGS) $(WARNINGS) -Werror -O2 -MMD -MP -MF $@.d -c -o $@ $<
