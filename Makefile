# Every target installs what it needs. docs/testing.md describes them.
export PYTHON ?= python3
PYTEST_ARGS ?= --numprocesses=auto --dist=worksteal
BENCH_ARGS ?=

BIN := .venv/bin
BUILD := rm -f classloader/_core.*.so && $(BIN)/python setup.py --quiet build_ext --inplace
FETCH := PYTHONPATH=tests $(BIN)/python -m support.maven
C_FILES := $(shell find csrc -name '*.[ch]' | sort)
TEST_C_FILES := $(wildcard tests/*/*.[ch])

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
# CPython does not free everything at exit, and the JVMs that tests start handle SIGSEGV themselves.
SANITIZED := LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:handle_segv=0:allocator_may_return_null=1:abort_on_error=1 \
	UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1 PYTHONMALLOC=malloc
# The default, 225,000 steps a function, takes five times as long.
ANALYZER := -Xclang -analyzer-config -Xclang max-nodes=20000
THREADED := --jdk=17 -k "python_threads or threads_agree or threads_define or on_every_thread"

.PHONY: build demo test sanitize tsan coverage fuzz lint format bench clean system test-inputs
.NOTPARALLEL:

build: .venv/.has-build
	$(BUILD)

demo: build
	$(FETCH) demo
	PYTHONPATH=. $(BIN)/python examples/demo.py .cache/demo

test: build test-inputs
	$(BIN)/python -m pytest $(PYTEST_ARGS)

# The instrumented module stands in place only while the tests run. Reports go to stderr, so it is not captured.
sanitize: test-inputs
	export CFLAGS="-g1 -fno-omit-frame-pointer $(SANITIZERS)" LDFLAGS="$(SANITIZERS)"; \
		$(BUILD) --build-lib build/sanitize --build-temp build/sanitize/objects
	trap '$(BUILD)' EXIT; trap 'exit 130' INT; $(SANITIZED) $(BIN)/python -m pytest --capture=sys $(PYTEST_ARGS)

tsan: test-inputs
	export CFLAGS="-g -fsanitize=thread" LDFLAGS="-fsanitize=thread"; \
		$(BUILD) --build-lib build/tsan --build-temp build/tsan/objects
	trap '$(BUILD)' EXIT; trap 'exit 130' INT; \
		TSAN_OPTIONS=halt_on_error=1 $(BIN)/python tests/support/preload.py "$$($(CC) -print-file-name=libtsan.so)" \
		--capture=sys $(THREADED)

# Fails unless the tests run 90% of the C lines and of the Python lines.
coverage: test-inputs .venv/.has-coverage
	rm -rf build/coverage
	export CFLAGS="--coverage -fprofile-abs-path" LDFLAGS="--coverage"; \
		$(BUILD) --build-lib build/coverage --build-temp build/coverage/objects
	trap '$(BUILD)' EXIT; trap 'exit 130' INT; $(BIN)/coverage run -m pytest $(PYTEST_ARGS)
	$(BIN)/gcovr --filter csrc --gcov-ignore-parse-errors=all --fail-under-line 90 build/coverage
	$(BIN)/coverage combine --quiet && $(BIN)/coverage report --fail-under=90

# Needs clang-22 with libFuzzer, and JDK 17.
fuzz: .venv/.has-test
	JAVA_HOME="$$(PYTHONPATH=tests $(BIN)/python tests/fuzz/seeds.py build/fuzz/seeds)" && export JAVA_HOME && \
		$(MAKE) -f tests/fuzz/Makefile

lint: build .venv/.has-lint .venv/.has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@$(BIN)/clang-format --dry-run --Werror $(C_FILES) $(TEST_C_FILES)
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest classloader._core
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(getconf _NPROCESSORS_ONLN)" -I{} \
		$(BIN)/clang-tidy --quiet {} -- -std=c23 -D_GNU_SOURCE -Icsrc $(ANALYZER) \
		$$(pkg-config --cflags libzip libdeflate libcrypto) \
		-isystem "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("include"))')"

format: .venv/.has-lint
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(C_FILES) $(TEST_C_FILES)

bench: build
	scripts/install-jdks.sh 25
	scripts/install-peers.sh
	PYTHONPATH=tests $(BIN)/python -m benchmarks $(BENCH_ARGS)

clean:
	rm -rf build dist *.egg-info classloader/_core.*.so

system:
	@scripts/install-system.sh

test-inputs: .venv/.has-test
	scripts/install-jdks.sh
	$(FETCH) corpus corpus-old app-spring app-dropwizard app-grpc

.venv/.has-%: pyproject.toml | system
	scripts/install-python.sh $(filter-out build,$*)
	@touch $@
