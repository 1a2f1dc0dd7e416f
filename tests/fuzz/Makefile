# Builds and runs the libFuzzer targets. `make fuzz` calls it from the top of the checkout.
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 1200
FUZZ_TARGETS ?= dex classfile manifest image

OUT := build/fuzz
LIBRARIES := libzip libdeflate zlib libcrypto
FLAGS := -std=c23 -O1 -gline-tables-only -fwrapv -fno-strict-aliasing -pthread -D_GNU_SOURCE -Icsrc \
	-fsanitize=address,undefined -fno-sanitize-recover=all $(shell pkg-config --cflags $(LIBRARIES))
# The layers up to linking. Nothing here runs Java code.
CORE := $(wildcard $(patsubst %,csrc/%/*.c,base model classfile dex source loader verify link))
OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(CORE:csrc/base/arena.c=tests/fuzz/arena.c))

.SECONDARY:
.PHONY: run

run: $(FUZZ_TARGETS:%=run-%)

run-%: $(OUT)/%
	mkdir -p $(OUT)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=32768 -len_control=0 -print_final_stats=1 \
		-artifact_prefix=$(OUT)/$*- $(OUT)/corpus/$* $(OUT)/seeds/$*

$(OUT)/%.o: %.c
	@mkdir -p $(@D)
	@$(FUZZ_CC) $(FLAGS) -fsanitize=fuzzer-no-link -MMD -c $< -o $@

$(OUT)/core.a: $(OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^

$(addprefix $(OUT)/,$(FUZZ_TARGETS)): $(OUT)/%: $(OUT)/tests/fuzz/%.o $(OUT)/core.a
	$(FUZZ_CC) $(FLAGS) -fsanitize=fuzzer $^ -lm $$(pkg-config --libs $(LIBRARIES)) -o $@

-include $(wildcard $(OUT)/*/*/*.d)
