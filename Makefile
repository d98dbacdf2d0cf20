# Short names for the CMake presets. Each target first installs the packages that it lacks.

PRESET ?= release
BUILD = build$(if $(filter cpu sanitize,$(PRESET)),-$(PRESET))
DEMO = $(BUILD)/demo
WIRESPEED = $(BUILD)/bin/wirespeed
VENV = build/venv
FARM_ROOT = build/farm-root
VARIANTS ?= el9 el9-nvidia

# A module with sanitizers cannot be loaded into Python.
WITH_TESTS = -DWIRESPEED_TESTS=ON -DWIRESPEED_PYTHON=$(if $(filter sanitize,$(PRESET)),OFF,ON) \
  -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python

FUZZ_TARGETS ?= archive channel_map fragments log npy onnx pickle power torchscript triton
FUZZ_SECONDS ?= 600

.PHONY: all demo test test-sanitizers test-threads test-farm test-wheel lint fuzz dist wheel release clean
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
	@scripts/install-packages dist
	cmake --preset $(PRESET) $(WITH_TESTS) $(CMAKE_OPTIONS)
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel $(shell nproc)
	WIRESPEED_PROGRAM=$(WIRESPEED) $(VENV)/bin/pytest --quiet --numprocesses auto --dist worksteal \
	  $(if $(filter sanitize,$(PRESET)),tests/cli)

test-sanitizers: $(VENV)/ready
	cmake --preset sanitize -DWIRESPEED_TESTS=ON
	cmake --build build-sanitize --target wirespeed_tests wirespeed_c_program
	ctest --test-dir build-sanitize --output-on-failure --no-tests=error --parallel $(shell nproc) --exclude-regex 'cuda|opencl'

test-threads: $(VENV)/ready
	cmake --preset threads
	cmake --build build-threads --target wirespeed_thread_tests
	WIRESPEED_CACHE= build-threads/bin/wirespeed_thread_tests --gtest_filter='*/cpu'

# Needs root, for a tree and namespaces of its own.
test-farm: $(VENV)/ready
	@scripts/install-packages dist farm
	cmake --preset $(PRESET) $(WITH_TESTS) $(CMAKE_OPTIONS)
	cmake --build $(BUILD)
	scripts/make-farm-root $(FARM_ROOT)
	WIRESPEED_PROGRAM=$(WIRESPEED) WIRESPEED_FARM_ROOT=$(FARM_ROOT) \
	  unshare --mount-proc --net --pid --kill-child $(VENV)/bin/pytest --quiet tests/farm

lint: $(VENV)/ready
	@scripts/install-packages lint
	test -f build/compile_commands.json || cmake --preset release $(WITH_TESTS)
	scripts/lint

fuzz: $(VENV)/ready
	@scripts/install-packages fuzz
	cmake --preset fuzz
	cmake --build build-fuzz --target $(FUZZ_TARGETS:%=fuzz_%)
	PYTHONPATH=tests/cli $(VENV)/bin/python tests/fuzz/seed.py build-fuzz/corpus
	cd build-fuzz && printf '%s\n' $(FUZZ_TARGETS) | xargs -P $(shell nproc) -I % \
	  env bin/fuzz_% corpus/% -max_total_time=$(FUZZ_SECONDS) -timeout=20 -rss_limit_mb=10000 -artifact_prefix=%- \
	  -entropic_scale_per_exec_time=1 -verbosity=0 -print_final_stats=1

dist: all
	@scripts/install-packages dist
	scripts/make-tarball $(BUILD)

# In the usual build tree, so that nothing is compiled twice. CMake then takes the wheel's settings out of it.
wheel: $(VENV)/ready
	rm -rf build/wheel
	$(VENV)/bin/pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation -C build-dir=$(BUILD) \
	  --wheel-dir build/wheel/plain .
	cmake -U 'SKBUILD*' -U CMAKE_INSTALL_PREFIX -U 'CMAKE_*_PATH' $(BUILD) > /dev/null
	PATH=$(CURDIR)/$(VENV)/bin:$$PATH auditwheel repair --exclude 'libcud*' --exclude 'libcufft*' --exclude 'libnv*' \
	  --exclude 'libXrd*' \
	  --wheel-dir build/wheel build/wheel/plain/*.whl

test-wheel: wheel
	WIRESPEED_PROGRAM=$(WIRESPEED) WIRESPEED_WHEEL=$$(echo build/wheel/*.whl) \
	  $(VENV)/bin/pytest --quiet tests/manual/test_installed.py::test_the_wheel

release:
	@test -n "$$CONDA_PREFIX" || { echo "Activate the conda environment of environment.yml first." >&2; exit 1; }
	cmake --preset conda -DWIRESPEED_CUDA=ON $(CMAKE_OPTIONS)
	cmake --build build-conda --target program
	for variant in $(VARIANTS); do scripts/make-tarball build-conda $$variant || exit; done

clean:
	rm -rf build build-conda build-cpu build-fuzz build-sanitize build-threads

$(VENV)/ready: requirements-dev.txt scripts/install-packages
	@scripts/install-packages build test
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-deps nvidia-pytriton==0.7.0 # for its server alone
	touch $@
