"""Each form in which a DAQ writes the same samples gives the same charge."""

import json
import resource
import struct
import subprocess
import tarfile
import zipfile

import h5py
import numpy as np
import pytest

import daq
from frames import assert_same, read, write


@pytest.fixture
def crates(wirespeed):
    return daq.ToyCrates(wirespeed.folder)


@pytest.fixture
def process(wirespeed, crates):
    """Gives the arrays that come of some records, and what the command said."""

    def run(records, *options, status=0, **dataset_options):
        daq.write_records(wirespeed.folder / "raw.hdf5", records, **dataset_options)
        said = wirespeed("process", "raw.hdf5", "-o", "out.npz", *crates.options, *options, status=status).stderr
        return read(wirespeed.folder / "out.npz") if status == 0 else None, said

    return run


@pytest.fixture
def expected(wirespeed, crates):
    def run(*options, **more_arrays):
        source = write(wirespeed.folder / "same.tar", crates.arrays() | more_arrays)
        wirespeed("process", source, "-o", "same.npz", *crates.options, *options)
        return read(wirespeed.folder / "same.npz")

    return run


@pytest.mark.parametrize("options", [[], ["--sparse"], ["--anode=1"], ["--out-tag=gauss,wiener"], ["--threads=1"]])
def test_a_record_goes_through_anode_by_anode(crates, process, expected, device, options):
    found, said = process({1: crates.fragments()}, *options, "--device", device)
    assert_same(found, expected(*options, "--device", device))
    assert all(array.any() for array in found.values())
    assert not said


@pytest.mark.parametrize(
    "storage",
    [
        {"chunks": (5000, 1)},
        {"chunks": (100, 1)},
        {"chunks": (30000, 1), "compression": "gzip"},
        {"compression": "gzip", "shuffle": True, "fletcher32": True},
        {"compression": "lzf"},
    ],
)
def test_datasets_may_be_chunked_and_compressed(crates, process, expected, storage):
    assert_same(process({1: crates.fragments()}, **storage)[0], expected())


def test_header_versions(crates, process, expected):
    assert_same(process({1: crates.fragments(version=6)})[0], expected())
    assert "version 7" in process({1: crates.fragments(version=7)}, status=2)[1]


@pytest.mark.parametrize(
    ("clocks", "is_told"),
    [
        (lambda time: (0, 0), False),
        (lambda time: (time, 0), False),
        (lambda time: (0, time), False),
        (lambda time: (time + 777, time + 777), True),
    ],
    ids=["none", "first", "second", "replayed"],
)
def test_front_end_clocks_that_never_agree_mask_nothing(crates, process, expected, clocks, is_told):
    found, said = process({1: crates.fragments(clocks=clocks)})
    assert_same(found, expected())
    assert ("clocks are out of step" in said) == is_told


def sequences(crates, *edges):
    return {(1, n): crates.fragments(edges[n], edges[n + 1], sequence=n) for n in range(len(edges) - 1)}


def test_sequences_are_joined(crates, process, expected):
    found, said = process(sequences(crates, 0, 200, 233, 700) | {2: crates.fragments()})
    whole = expected()
    assert_same(found, whole | {name[:-1] + "2": array for name, array in whole.items()})
    assert not said


def test_a_missing_sequence_is_masked(crates, process, expected):
    records = sequences(crates, 0, 169, 297, 700)  # at the edges of frames, which then overhang nothing
    records[1, 0] = [fragment[:-7200] for fragment in records[1, 0]]
    del records[1, 1]
    found, said = process(records)
    mask = np.array([[channel, 169, 297] for channel in range(220)])
    np.testing.assert_array_equal(found["frame_*_1"], expected(chanmask_bad_1=mask)["frame_*_1"])
    assert len(found["chanmask_bad_1"]) == 220
    assert "lacks part of the window" in said


def test_sequences_too_far_apart_stay_frames_of_their_own(crates, process):
    def later(fragment, steps=2**25):
        moved = bytearray(fragment)
        for offset in 32, 40, *range(72 + 8, len(moved), 7200):
            struct.pack_into("<Q", moved, offset, struct.unpack_from("<Q", moved, offset)[0] + steps)
        return bytes(moved)

    records = {(1, 0): crates.fragments(), (1, 1): list(map(later, crates.fragments(sequence=1)))}
    assert "--renumber" in process(records, status=2)[1]
    found, _ = process(records, "--renumber")
    np.testing.assert_array_equal(found["frame_*_1"], found["frame_*_0"])


def test_a_map_overrules_the_descriptions_unless_it_is_of_the_felix_readout(wirespeed, crates, process, expected):
    records = {1: crates.fragments()}
    crates.write_map(wirespeed.folder / "felix.txt", lambda place: place ^ 0b0010100)
    assert "FELIX" in process(records, "--channel-map=felix.txt", status=2)[1]

    crates.map.rename(wirespeed.folder / "other.txt")
    assert "toy-map.txt" in process(records, status=2)[1]
    assert_same(process(records, "--channel-map=other.txt")[0], expected())
    assert "other.txt" in json.loads((wirespeed.folder / "out.npz.json").read_text())["channel_map"]["path"]


@pytest.mark.parametrize("storage", [{}, {"chunks": True}, {"compression": "gzip"}, {"compression": "lzf"}])
@pytest.mark.parametrize(
    ("kind", "file_options"),
    [("u1", {"userblock_size": 2048}), ("<u4", {"libver": "v110", "track_order": True}), ("V8", {})],
)
def test_a_copy_by_h5py_is_read_whole(wirespeed, crates, expected, storage, kind, file_options):
    with h5py.File(wirespeed.folder / "copy.h5", "w", **file_options) as file:
        file["TriggerRecord00001.0000"] = h5py.SoftLink("/kept/record")
        for index, content in enumerate(crates.fragments()):
            file.create_dataset(f"kept/{index}", data=np.frombuffer(content, kind), **storage)
            file[f"kept/record/RawData/Detector_Readout_0x{index:08x}_WIBEth"] = h5py.SoftLink(f"/kept/{index}")
    assert not wirespeed("process", "copy.h5", "-o", "out.npz", *crates.options).stderr
    assert_same(read(wirespeed.folder / "out.npz"), expected())


def test_the_newest_format_is_read_or_named(wirespeed, crates, expected):
    with h5py.File(wirespeed.folder / "new.h5", "w", libver="latest") as file:
        for index, content in enumerate(crates.fragments()):
            name = f"TriggerRecord00001.0000/RawData/Detector_Readout_0x{index:08x}_WIBEth"
            file.create_dataset(name, data=np.frombuffer(content, "u1"), compression="gzip")
    command = wirespeed.command("process", "new.h5", "-o", "out.npz", *crates.options)
    done = subprocess.run(command, cwd=wirespeed.folder, capture_output=True, text=True)
    if done.returncode == 0:  # with a library as new as h5py's
        assert_same(read(wirespeed.folder / "out.npz"), expected())
    else:
        assert "too new for our HDF5 library" in done.stderr


def test_records_that_are_not_read_are_named(wirespeed, crates):
    daq.write_records(wirespeed.folder / "other.h5", {2: crates.fragments()})
    with h5py.File(daq.write_records(wirespeed.folder / "raw.h5", {1: crates.fragments()}), "a") as file:
        file["TriggerRecord000002.0000"] = h5py.ExternalLink("other.h5", "TriggerRecord000002.0000")
        file.copy("TriggerRecord000001.0000", "TriggerRecord000001.0000_copy")
    said = wirespeed("process", "raw.h5", "-o", "out.npz", "--keep-going", *crates.options, status=2).stderr
    assert 'group "TriggerRecord000002.0000": it is a link into the file "other.h5"' in said
    assert 'group "TriggerRecord000001.0000_copy" is ignored' in said
    assert "frame_*_1" in read(wirespeed.folder / "out.npz")


def test_a_tar_of_raw_files_is_not_taken_for_its_first(wirespeed, crates):
    with tarfile.open(wirespeed.folder / "raw.tar", "w", format=tarfile.USTAR_FORMAT) as tar:
        tar.add(daq.write_records(wirespeed.folder / "raw.h5", {1: crates.fragments()}), "raw.h5")
    assert "not a frame file" in wirespeed("process", "raw.tar", "-o", "out.npz", *crates.options, status=2).stderr


@pytest.mark.parametrize("gap", [0, 64])
def test_continuous_records_are_checked_by_the_daqs_clock(crates, process, gap):
    said = process({1: crates.fragments(0, 300), 2: crates.fragments(300 + gap, 700)}, "--continuous")[1]
    assert "32.8 µs after the end" in said if gap else not said


def test_a_job_goes_on_from_a_record_that_was_written_in_part(wirespeed, crates, expected):
    records = {number: crates.fragments() for number in (1, 2, 3)}
    path = daq.write_records(wirespeed.folder / "raw.hdf5", records)
    job = ["process", path, "--sparse", *crates.options]
    wirespeed(*job, "-o", "whole.npz")
    whole = (wirespeed.folder / "whole.npz").read_bytes()
    assert zipfile.ZipFile(wirespeed.folder / "whole.npz").testzip() is None

    # The disk is full within the charge of the second record's second anode.
    room = zipfile.ZipFile(wirespeed.folder / "whole.npz").getinfo("rois_*_2.npy").header_offset - 8
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
    assert "writing failed" in wirespeed(*job, "-o", "out.npz", status=1, preexec_fn=limit).stderr
    assert_same(read(wirespeed.folder / "out.npz.partial"), expected("--sparse"))
    assert wirespeed.json(*job, "-o", "out.npz", "--resume")["resumed_frames"] == 1
    assert (wirespeed.folder / "out.npz").read_bytes() == whole


@pytest.mark.parametrize("threads", ["--threads=1", "--threads=2"])
def test_a_fault_in_the_file_that_is_opened_ahead_loses_no_record(wirespeed, crates, expected, threads):
    daq.write_records(wirespeed.folder / "first.hdf5", {1: crates.fragments()})
    second = daq.write_records(wirespeed.folder / "second.hdf5", {2: crates.fragments(version=7)})
    said = wirespeed("process", "first.hdf5", second, "--sparse", threads, *crates.options, "-o", "out.npz", status=2)
    assert "second.hdf5" in said.stderr
    assert_same(read(wirespeed.folder / "out.npz.partial"), expected("--sparse"))
