"""The libraries as a framework meets them."""

import ctypes
import json
import re
import subprocess

import pytest

import daq
from frames import ROOT, only, read

# The headers of the first release.
RELEASED = """
backend/settings chain/file_job chain/processor core/arithmetic core/buffer core/error core/frame core/grid
core/installation core/matrix core/scope io/archive io/content io/data_file io/dense_frame io/file io/frame_reader
io/frame_writer io/npy io/raw/channel_map io/stored_frame wirespeed
"""

# The C interface. A name may be added, but never taken away.
C_FUNCTIONS = """
engine_anode_of engine_create engine_destroy engine_provenance frame_add_float frame_add_int16 frame_add_mask
frame_create frame_destroy interface_version last_error on_warning process process_fragments result_charge
result_destroy version
"""

ENGINE_ALONE = """
#include <wirespeed/engine.hpp>
int main()
{
    wirespeed::Processor processor({.detector = "builtin", .device = "cpu"});
    wirespeed::Matrix<std::int16_t> const adc(2560, 40);
    wirespeed::FrameInfo const info{.channels = processor.channels()};
    return processor.submit(info, wirespeed::Samples::of(adc.view())).get().rows() == 2560 ? 0 : 1;
}
"""


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def prefix(wirespeed, tmp_path):
    output("cmake", "--install", wirespeed.path.parents[1], "--prefix", tmp_path / "prefix", "--strip")
    return tmp_path / "prefix"


def test_the_engine_needs_little_and_exports_only_its_own(wirespeed):
    engine = wirespeed.path.parents[1] / "lib/libwirespeed_engine.so"
    assert not re.findall("hdf5|sqlite|png|freetype|prometheus|fftw", output("ldd", engine))
    names = output("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", engine).splitlines()
    others = [name for name in names if not re.match(r"(.* for )?wirespeed::", name)]
    assert sorted(others) == [f"wirespeed_{name}" for name in C_FUNCTIONS.split()]
    assert len(names) < 250


def test_a_program_may_link_the_engine_alone(prefix, tmp_path):
    (tmp_path / "main.cpp").write_text(ENGINE_ALONE)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(host CXX)\nfind_package(wirespeed REQUIRED)\n"
        "add_executable(host main.cpp)\ntarget_link_libraries(host wirespeed::engine)\n"
    )
    output("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path / "build")
    output(tmp_path / "build/host")
    assert "hdf5" not in output("ldd", tmp_path / "build/host")


def test_a_c99_program_needs_only_the_installed_header(prefix, tmp_path):
    flags = "-std=c99 -Wall -Wextra -pedantic -Werror -fsanitize=address,undefined -fno-sanitize-recover=all"
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(host C)\nfind_package(wirespeed REQUIRED)\n"
        f'add_executable(host "{ROOT}/tests/api/program.c")\ntarget_link_libraries(host wirespeed::c)\n'
    )
    output(
        "cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={flags}"
    )
    output("cmake", "--build", tmp_path / "build")
    assert output(tmp_path / "build/host") == ""


class Charge(ctypes.Structure):
    """`wirespeed_charge` as its first version laid it out, as far as `gauss`."""

    _fields_ = (
        *((name, ctypes.c_double) for name in ("time_ns", "tick_ns")),
        *((name, ctypes.c_int32) for name in ("number", "first_tick", "ticks", "rows")),
        *(
            (name, ctypes.c_size_t)
            for name in ("channels", "thresholds", "noise", "roi_count", "rois", "samples", "gauss")
        ),
    )


def test_the_c_interface_takes_fragments(wirespeed):
    crates = daq.ToyCrates(wirespeed.folder)
    fragments = crates.fragments()
    daq.write_records(wirespeed.folder / "raw.hdf5", {1: fragments})
    wirespeed("process", "raw.hdf5", "-o", "out.npz", "--sparse", *crates.options)
    expected = only(read(wirespeed.folder / "out.npz"), "charge")

    library = ctypes.CDLL(wirespeed.path.parents[1] / "lib/libwirespeed_engine.so")
    library.wirespeed_result_charge.restype = ctypes.POINTER(Charge)
    engine, result, count = ctypes.c_void_p(), ctypes.c_void_p(), len(fragments)
    options = json.dumps({"detector": str(crates.detector), "preset": "plain"})
    assert library.wirespeed_engine_create(options.encode(), ctypes.byref(engine)) == 0
    arrays = (ctypes.c_char_p * count)(*fragments), (ctypes.c_size_t * count)(*map(len, fragments))
    assert library.wirespeed_process_fragments(engine, ctypes.c_size_t(count), *arrays, ctypes.byref(result)) == 0
    charge = library.wirespeed_result_charge(result).contents
    assert (charge.number, charge.rows, charge.tick_ns, charge.samples) == (0, 220, 500, len(expected))
    assert ctypes.string_at(charge.gauss, expected.nbytes) == expected.tobytes()
    library.wirespeed_result_destroy(result)
    library.wirespeed_engine_destroy(engine)


def test_a_program_of_the_first_release_builds_without_cmake(prefix, tmp_path):
    headers = [f"-include{prefix}/include/wirespeed/{name}.hpp" for name in RELEASED.split()]
    linking = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lwirespeed"]
    source = ROOT / "tests/released/program.cpp"
    output("c++", "-std=c++20", f"-I{prefix}/include", *headers, source, *linking, "-o", tmp_path / "program")
    assert output(tmp_path / "program", cwd=tmp_path).split() == ["2560", "1"]


def test_a_module_of_another_build_is_refused(prefix):
    module, program = prefix / "lib/wirespeed/opencl.so", prefix / "bin/wirespeed"
    if not module.exists():
        pytest.skip("OpenCL is not built")
    assert "another build" not in output(program, "devices")
    ours = set(re.findall(rb"[0-9a-f]{64}", (prefix / "lib/libwirespeed_engine.so").read_bytes()))
    (build,) = (found for found in ours & set(re.findall(rb"[0-9a-f]{64}", module.read_bytes())) if not found.isdigit())
    module.write_bytes(module.read_bytes().replace(build, build[::-1]))
    assert "belongs to another build" in output(program, "devices")
