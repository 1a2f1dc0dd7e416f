# Builds and runs the libFuzzer targets. `make fuzz` calls it from the top of the checkout.
FUZZ_CC ?= clang-22
FUZZ_SECONDS ?= 1200
FUZZ_TARGETS ?= dex classfile manifest image run

OUT := build/fuzz
LIBRARIES := libzip libdeflate zlib libcrypto
FLAGS := -std=c23 -O1 -gline-tables-only -fwrapv -ffp-contract=off -fno-strict-aliasing -pthread -D_GNU_SOURCE \
	-Icsrc -fsanitize=address,undefined -fno-sanitize-recover=all $(shell pkg-config --cflags $(LIBRARIES))
COMPILE = @mkdir -p $(@D) && $(FUZZ_CC) $(FLAGS) $(COVERAGE) -MMD -MP -c $< -o $@
LINK = $(FUZZ_CC) $(FLAGS) -fsanitize=fuzzer $^ -lm $$(pkg-config --libs $(LIBRARIES)) -o $@
COVERAGE := -fsanitize=fuzzer-no-link

LINKING := $(wildcard $(patsubst %,csrc/%/*.c,base model classfile dex source loader verify link))
RUNNING := $(LINKING) $(wildcard csrc/runtime/*.c csrc/runtime/*/*.c) tests/fuzz/run.c

.SECONDARY:
.PHONY: all

all: $(FUZZ_TARGETS:%=run-%)

run-%: $(OUT)/%
	mkdir -p $(OUT)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=32768 -len_control=0 -print_final_stats=1 $(OPTIONS) \
		-artifact_prefix=$(OUT)/$*- $(OUT)/corpus/$* $(OUT)/seeds/$*

$(OUT)/%.o: %.c
	$(COMPILE)

# An archive, since `image` includes the file that it tests.
$(OUT)/linking.a: $(LINKING:%.c=$(OUT)/%.o)
	@rm -f $@ && $(AR) rcs $@ $^

$(addprefix $(OUT)/,dex classfile manifest image): $(OUT)/%: $(OUT)/tests/fuzz/%.o $(OUT)/linking.a
	@$(LINK)

# `run` has objects of its own, since tracing comparisons would take most of its time. It is steered by the
# layers that see accepted code, without the collector. Its VM outlives each input, so leaks are sought at exit.
$(OUT)/running/%.o: COVERAGE :=
$(patsubst %,$(OUT)/running/csrc/%/%.o,verify link runtime): COVERAGE := -fsanitize-coverage=inline-8bit-counters,pc-table
$(OUT)/running/csrc/runtime/heap/%.o: COVERAGE :=
run-run: OPTIONS := -detect_leaks=0

$(OUT)/running/%.o: %.c
	$(COMPILE)

$(OUT)/run: $(RUNNING:%.c=$(OUT)/running/%.o)
	@$(LINK)

-include $(wildcard $(patsubst %.c,$(OUT)/%.d,$(LINKING) $(wildcard tests/fuzz/*.c)) $(RUNNING:%.c=$(OUT)/running/%.d))
