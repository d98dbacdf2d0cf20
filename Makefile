# Short names for the CMake presets. Each target first installs the packages that it lacks.

PRESET ?= release
BUILD = build$(if $(filter cpu sanitize,$(PRESET)),-$(PRESET))
DEMO = $(BUILD)/demo
WIRESPEED = $(BUILD)/bin/wirespeed
VENV = build/venv
FARM_ROOT = build/farm-root

FUZZ_TARGETS ?= npy pickle torchscript wib_eth zip
FUZZ_SECONDS ?= 600

.PHONY: all demo test test-farm lint fuzz dist clean
.NOTPARALLEL:

all:
	@scripts/install-packages build
	cmake --preset $(PRESET) $(CMAKE_OPTIONS)
	cmake --build $(BUILD) --target program

demo: all
	@mkdir -p $(DEMO)
	$(WIRESPEED) simulate --detector builtin --seed 3 -o $(DEMO)/adc.npz --truth $(DEMO)/truth.npz
	$(WIRESPEED) process --detector builtin $(DEMO)/adc.npz -o $(DEMO)/charge.npz
	$(WIRESPEED) score $(DEMO)/charge.npz $(DEMO)/truth.npz
	$(WIRESPEED) show $(DEMO)/adc.npz $(DEMO)/charge.npz $(DEMO)/truth.npz -o $(DEMO)/event.png

test: $(VENV)/ready
	cmake --preset $(PRESET) -DWIRESPEED_TESTS=ON $(CMAKE_OPTIONS)
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $(shell nproc)
	WIRESPEED_PROGRAM=$(WIRESPEED) $(VENV)/bin/pytest --quiet

# Needs root, for a tree and namespaces of its own.
test-farm: $(VENV)/ready
	@scripts/install-packages dist farm
	cmake --preset $(PRESET) -DWIRESPEED_TESTS=ON $(CMAKE_OPTIONS)
	cmake --build $(BUILD)
	scripts/make-farm-root $(FARM_ROOT)
	WIRESPEED_PROGRAM=$(WIRESPEED) WIRESPEED_FARM_ROOT=$(FARM_ROOT) \
	  unshare --mount-proc --net --pid --kill-child $(VENV)/bin/pytest --quiet tests/farm

lint: $(VENV)/ready
	@scripts/install-packages lint
	test -f build/compile_commands.json || cmake --preset release -DWIRESPEED_TESTS=ON
	scripts/lint

fuzz: $(VENV)/ready
	@scripts/install-packages fuzz
	cmake --preset fuzz
	cmake --build build-fuzz --target $(FUZZ_TARGETS:%=fuzz_%)
	$(VENV)/bin/python tests/fuzz/seed.py build-fuzz/corpus
	cd build-fuzz && printf '%s\n' $(FUZZ_TARGETS) | xargs -P $(shell nproc) -I % \
	  bin/fuzz_% corpus/% -max_total_time=$(FUZZ_SECONDS) -timeout=20 -rss_limit_mb=10000 -artifact_prefix=%- -verbosity=0

dist: all
	@scripts/install-packages dist
	@set -e; name=wirespeed-$$($(WIRESPEED) --version)-$$(uname -m); \
	rm -rf $(BUILD)/$$name; \
	cmake --install $(BUILD) --prefix $(BUILD)/$$name --strip > /dev/null; \
	scripts/bundle $(BUILD)/$$name; \
	tar -C $(BUILD) --owner=0 --group=0 -czf $(BUILD)/$$name.tar.gz $$name; \
	echo "Made $(BUILD)/$$name.tar.gz"

clean:
	rm -rf build build-cpu build-fuzz build-sanitize

$(VENV)/ready: requirements-dev.txt scripts/install-packages
	@scripts/install-packages build test
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@
