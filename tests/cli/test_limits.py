"""Input beyond the stated limits is refused before memory is taken, and a long job needs no more than a short one."""

import gzip
import io
import os
import resource
import subprocess
import tarfile
import zipfile
import zlib

import h5py
import numpy as np
import pytest

import daq
from frames import TOY_OPTIONS, read, toy_frame, write


def refusal(wirespeed, *arguments):
    limit = lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))  # noqa: E731
    guard = None if "sanitize" in str(wirespeed.path) else limit  # AddressSanitizer reserves terabytes
    words = ["process", *arguments, "-o", "out.npz", "--device", "cpu"]
    return wirespeed(*words, status=2, preexec_fn=guard, timeout=120).stderr


def zeros_after(start, mebibytes):
    """As gzip's output, at little cost."""
    return gzip.compress(start) + mebibytes * gzip.compress(bytes(2**20))


def add_deflated_zeros(path, name, start, mebibytes):
    """A zip's member, whose checksum is wrong: nothing should read that far."""
    deflate = zlib.compressobj(wbits=-15)
    first, more = (deflate.compress(part) + deflate.flush(zlib.Z_FULL_FLUSH) for part in (start, bytes(2**20)))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(name, first + mebibytes * more + deflate.flush())
        member = archive.getinfo(name)
        member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, len(start) + mebibytes * 2**20


def test_a_member_beyond_the_limit(wirespeed):
    member = tarfile.TarInfo("frame_*_0.npy")
    member.size = 2**40
    (wirespeed.folder / "in.tar.gz").write_bytes(gzip.compress(member.tobuf(tarfile.GNU_FORMAT) + bytes(10**6)))
    assert "beyond the limit of 8 GiB" in refusal(wirespeed, "in.tar.gz", *TOY_OPTIONS)


def test_a_shape_beyond_the_content(wirespeed):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<i2", "fortran_order": False, "shape": (110, 2**40)})
    arrays = toy_frame()
    del arrays["frame_*_0"]
    with zipfile.ZipFile(write(wirespeed.folder / "in.npz", arrays), "a") as archive:
        archive.writestr("frame_*_0.npy", header.getvalue())
    assert "is cut short" in refusal(wirespeed, "in.npz", *TOY_OPTIONS)


@pytest.mark.parametrize("name", ["in.npz", "in.tar", "in.tar.gz"])
def test_samples_beyond_the_limit(wirespeed, name):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": (110, 2**20 * 19)})
    axes = {key: array for key, array in toy_frame().items() if not key.startswith("frame")}
    member, path = tarfile.TarInfo("frame_*_0.npy"), wirespeed.folder / name
    member.size = header.tell() + 110 * 19 * 2**20
    start = write(wirespeed.folder / "axes.tar", axes).read_bytes() + member.tobuf() + header.getvalue()
    if name == "in.npz":
        add_deflated_zeros(write(path, axes), member.name, header.getvalue(), 110 * 19)
    elif name == "in.tar":
        path.write_bytes(start)
        os.truncate(path, len(start) - header.tell() + member.size // 512 * 512 + 2048)
    else:
        path.write_bytes(zeros_after(start, 110 * 19) + gzip.compress(bytes(2048 - header.tell())))
    assert "beyond the limit of 2000000000 samples" in refusal(wirespeed, name, *TOY_OPTIONS)


def test_a_long_frame_of_no_channels(wirespeed):
    arrays = toy_frame() | {"frame_*_0": np.zeros((0, 10**9), np.int16), "channels_*_0": np.zeros(0, np.int32)}
    assert "beyond the limit" in refusal(wirespeed, write(wirespeed.folder / "in.npz", arrays), *TOY_OPTIONS)


def test_documents_beyond_the_limit(wirespeed):
    write(wirespeed.folder / "in.npz", toy_frame())
    (wirespeed.folder / "long.jsonnet").write_bytes(zeros_after(b"{}", 1025))
    assert "limit of 1024 MiB" in refusal(wirespeed, "in.npz", "--detector=long.jsonnet")
    with (wirespeed.folder / "long.onnx").open("wb") as file:
        file.truncate(2**30 + 1)
    assert "limit of 1024 MiB" in refusal(wirespeed, "in.npz", *TOY_OPTIONS[:-1], "long.onnx")
    add_deflated_zeros(wirespeed.folder / "long.ts", "model/code/long.py", b"", 1025)
    assert "limit of 1024 MiB" in refusal(wirespeed, "in.npz", *TOY_OPTIONS[:-1], "long.ts")


def test_a_fragment_beyond_the_limit(wirespeed):
    crates = daq.ToyCrates(wirespeed.folder)
    with h5py.File(wirespeed.folder / "raw.h5", "w") as file:
        file.create_dataset("TriggerRecord1.0/RawData/Detector_WIBEth", (2**40,), np.int8, chunks=(2**20,))
    assert "limit of 256 MiB" in refusal(wirespeed, "raw.h5", *crates.options)


def test_a_result_beyond_the_limit(wirespeed):
    arrays = toy_frame() | {"frame_*_0": np.zeros((1, 2 * 10**7), np.int16), "channels_*_0": np.array([0])}
    assert "beyond the limit of 2000000000 samples" in refusal(
        wirespeed, write(wirespeed.folder / "in.npz", arrays), *TOY_OPTIONS
    )


def test_settings_that_nest_too_deeply(wirespeed):
    write(wirespeed.folder / "in.npz", toy_frame())
    (wirespeed.folder / "deep.jsonnet").write_text("[" * 10**6)
    assert "limit of 100 levels" in refusal(wirespeed, "in.npz", "--detector", "deep.jsonnet")
    (wirespeed.folder / "m.ts").write_bytes(TOY_OPTIONS[-1].read_bytes())
    (wirespeed.folder / "m.ts.json").write_text("[" * 10**6)
    assert "limit of 100 levels" in refusal(wirespeed, "in.npz", *TOY_OPTIONS[:-1], "m.ts")


@pytest.mark.parametrize(
    ("pickle", "words"),
    [
        (b"\x80\x02cos\nsystem\nX\x0b\0\0\0touch ran!!\x85R.", "os.system"),
        (b"\x80\x02" + b"]" * 10**5 + b"a" * (10**5 - 1) + b".", "a module was expected"),
    ],
    ids=["a call", "deep lists"],
)
def test_a_model_is_only_ever_data(wirespeed, pickle, words):
    with zipfile.ZipFile(TOY_OPTIONS[-1]) as source, zipfile.ZipFile(wirespeed.folder / "m.ts", "w") as target:
        for name in source.namelist():
            target.writestr(name, pickle if name.endswith("/data.pkl") else source.read(name))
    write(wirespeed.folder / "in.npz", toy_frame())
    assert words in refusal(wirespeed, "in.npz", *TOY_OPTIONS[:-1], "m.ts")
    assert sorted(path.name for path in wirespeed.folder.iterdir()) == ["in.npz", "m.ts"]


def test_names_in_an_archive_never_become_paths(wirespeed):
    (wirespeed.folder / "deep/er").mkdir(parents=True)
    write(wirespeed.folder / "in.tar", {f"../../{name}": array for name, array in toy_frame().items()})
    wirespeed.toy("in.tar", "-o", "deep/er/")
    files = sorted(str(path.relative_to(wirespeed.folder)) for path in wirespeed.folder.rglob("*") if path.is_file())
    assert files == ["deep/er/in.tar", "deep/er/in.tar.json", "in.tar"]
    assert "frame_*_0" in read(wirespeed.folder / "deep/er/in.tar")


def peak_memory(wirespeed, *arguments, chain=(*TOY_OPTIONS[:2], "--preset", "plain")):
    """In KiB. GNU time measures it, since a child of ours would inherit our own peak."""
    options = [*chain, "--device", "cpu", "--renumber"]
    command = ["time", "--format=%M", "--output=peak", *wirespeed.command("process", *arguments, *options)]
    subprocess.run(command, cwd=wirespeed.folder, check=True)
    return int((wirespeed.folder / "peak").read_text())


def test_memory_is_flat_over_frames_and_lengths(wirespeed):
    frames = {name: array for n in range(20) for name, array in toy_frame(n, ticks=3000 + 151 * n).items()}
    write(wirespeed.folder / "in.tar", frames)
    few = peak_memory(wirespeed, "in.tar", "in.tar", "-o", "few.tar")
    many = peak_memory(wirespeed, *25 * ["in.tar"], "-o", "many.tar")
    assert many < 1.25 * few or "sanitize" in str(wirespeed.path)  # which holds freed memory back
    path = wirespeed.folder / "many.tar"
    with tarfile.open(path) as tar:
        assert tar.extractfile("frame_*_499.npy").read() == tar.extractfile("frame_*_19.npy").read()
    path.unlink()


def test_memory_is_flat_over_the_frames_of_a_zip(wirespeed):
    write(wirespeed.folder / "in.tar", toy_frame(ticks=6000))
    few, many = (peak_memory(wirespeed, *count * ["in.tar"], "-o", "out.npz") for count in (10, 150))
    assert many < few + 15_000 or "sanitize" in str(wirespeed.path)


def test_anodes_of_one_shape_share_their_memory(wirespeed):
    anodes = "[super.wires[0] { ident: i, first_channel: 2560 * i, centre_z_mm: 2400 * i } for i in std.range(0, 11)]"
    (wirespeed.folder / "row.jsonnet").write_text(f"(import 'builtin.jsonnet') {{ wires: {anodes} }}")
    peaks = []
    for count in 2, 12:
        frames = {name: array for number in range(count) for name, array in toy_frame(number, ticks=1500).items()}
        frames |= {f"channels_*_{number}": 2560 * number + np.arange(110) for number in range(count)}
        source = write(wirespeed.folder / "in.tar", frames)
        peaks.append(peak_memory(wirespeed, source, "-o", "out.npz", "--sparse", chain=["--detector=row.jsonnet"]))
    assert peaks[1] < peaks[0] + 30_000 or "sanitize" in str(wirespeed.path)
