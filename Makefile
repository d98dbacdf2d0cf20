# Short names for the CMake presets. Each target first installs the packages that it lacks.

PRESET ?= release
BUILD = build$(if $(filter cpu sanitize,$(PRESET)),-$(PRESET))
VENV = build/venv

.PHONY: all test lint dist clean
.NOTPARALLEL:

all:
	@scripts/install-packages build
	cmake --preset $(PRESET) $(CMAKE_OPTIONS)
	cmake --build $(BUILD) --target program

test: $(VENV)/ready
	cmake --preset $(PRESET) -DWIRESPEED_TESTS=ON $(CMAKE_OPTIONS)
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $(shell nproc)
	WIRESPEED_PROGRAM=$(BUILD)/bin/wirespeed $(VENV)/bin/pytest --quiet

lint: $(VENV)/ready
	@scripts/install-packages lint
	test -f build/compile_commands.json || cmake --preset release -DWIRESPEED_TESTS=ON
	scripts/lint

dist: all
	@scripts/install-packages dist
	@set -e; name=wirespeed-$$($(BUILD)/bin/wirespeed --version)-$$(uname -m); \
	rm -rf $(BUILD)/$$name; \
	cmake --install $(BUILD) --prefix $(BUILD)/$$name --strip > /dev/null; \
	scripts/bundle $(BUILD)/$$name; \
	tar -C $(BUILD) --owner=0 --group=0 -czf $(BUILD)/$$name.tar.gz $$name; \
	echo "Made $(BUILD)/$$name.tar.gz"

clean:
	rm -rf build build-cpu build-sanitize

$(VENV)/ready: requirements-dev.txt scripts/install-packages
	@scripts/install-packages build test
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@
