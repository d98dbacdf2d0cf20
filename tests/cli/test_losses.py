"""A file that has lost something, or holds it in an odd place, is read rightly or named in a warning or a refusal."""

import gzip
import json
import random
import tarfile

import numpy as np
import pytest

from frames import TOY_OPTIONS, assert_same, many_frames, read, toy_frame, write

PLAIN = [*TOY_OPTIONS[:2], "--preset=plain", "--device=cpu"]
MASK = np.array([[channel, 0, 301] for channel in range(40, 70)], np.int32)


@pytest.fixture
def process(wirespeed):
    """Gives the result's arrays, and what the command said."""

    def run(name, arrays=None, *options, status=0):
        if arrays is not None:
            write(wirespeed.folder / name, arrays)
        said = wirespeed("process", name, "-o", "out.npz", *PLAIN, *options, status=status).stderr
        return read(wirespeed.folder / "out.npz") if status == 0 else None, said

    return run


def warnings_of(wirespeed):
    return " ".join(json.loads((wirespeed.folder / "out.npz.json").read_text())["warnings"])


def frame_starts(path):
    with tarfile.open(path) as tar:
        return [member.offset for member in tar if member.name.startswith("frame")]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("lost", [(0, 1), (2, 3), (4, 6)])
def test_zeros_in_place_of_frames_are_told_of(wirespeed, process, pack, lost):
    path = write(wirespeed.folder / "in.tar", many_frames(6))
    content, starts = bytearray(path.read_bytes()), [*frame_starts(path), path.stat().st_size]
    first, end = (starts[each] for each in lost)
    content[first:end] = bytes(end - first)
    path.write_bytes(pack(content))
    found, said = process("in.tar")
    assert sum(name.startswith("frame") for name in found) == 6 - len(range(*lost))
    assert "bytes of it are zeros" in said
    assert "bytes of it are zeros" in warnings_of(wirespeed)


def test_a_file_of_zeros_is_refused_and_an_empty_archive_is_told_of(wirespeed, process):
    (wirespeed.folder / "zeros.tar").write_bytes(bytes(512 * 200))
    assert "nothing but zeros" in process("zeros.tar", status=2)[1]
    for name in "empty.tar", "empty.tar.xz", "empty.npz":
        assert "it has no frames" in process(name, {})[1]


def test_a_compressed_tar_that_was_cut_between_frames_is_told_of(wirespeed, process):
    path = write(wirespeed.folder / "in.tar", many_frames(3))
    path.write_bytes(gzip.compress(path.read_bytes()[: frame_starts(path)[2]]))
    assert "lacks its end marker" in process("in.tar")[1]


def test_archives_that_were_joined_by_cat_are_whole(wirespeed, process):
    parts = [write(wirespeed.folder / f"{number}.tar.gz", toy_frame(number)).read_bytes() for number in range(3)]
    (wirespeed.folder / "all.tar.gz").write_bytes(b"".join(parts))
    found, said = process("all.tar.gz")
    assert_same(found, process("in.npz", many_frames(3))[0])
    assert not said


@pytest.mark.parametrize("name", ["chanmask_0", "chanmasks_bad_0", "Frame_*_1", "run/frame1", "ticks_*_0"])
def test_a_misnamed_array_is_told_of(wirespeed, process, name):
    assert f'"{name}.npy"' in process("in.tar.gz", toy_frame() | {name: MASK})[1]
    assert name in warnings_of(wirespeed)


def test_what_macos_adds_is_passed_over(process):
    assert not process("in.zip", toy_frame() | {"__MACOSX/._frame_*_0": MASK})[1]


@pytest.mark.parametrize("name", ["in.npz", "in.tar", "in.tar.gz"])
@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_array_that_is_stored_twice_is_refused(process, name):
    pairs = [*many_frames(2).items(), ("frame_*_0", toy_frame(seed=9)["frame_*_0"])]
    assert '"frame_*_0.npy" is in the file twice' in process(name, pairs, status=2)[1]


def test_a_frame_that_lacks_an_anode_is_told_of(process):
    second = toy_frame(0, tag="raw1") | {"channels_raw1_0": np.arange(110, 220)}
    said = process("in.npz", toy_frame(0, tag="raw0") | second | toy_frame(1, tag="raw0"))[1]
    assert "frame 1 has the tags raw0, but the first frame has raw0, raw1" in said


@pytest.mark.parametrize("name", ["in.tar.gz", "in.tar.bz2", "in.zip"])
def test_members_may_come_in_any_order(process, name):
    arrays = {}
    for number in range(4):
        arrays |= toy_frame(number, tag="raw0") | toy_frame(number, tag="raw1", seed=number + 9)
        arrays |= {f"channels_raw1_{number}": np.arange(110, 220), f"chanmask_bad_{number}": MASK[number:]}
    found, said = process(name, random.Random(1).sample(list(arrays.items()), len(arrays)))
    assert_same(dict(sorted(found.items())), dict(sorted(process("in.tar", arrays)[0].items())))
    assert name not in said


@pytest.mark.parametrize("ending", ["gz", "xz"])
def test_a_mask_may_end_a_compressed_tar_that_is_too_large_to_keep(wirespeed, ending):
    arrays = many_frames(3) | {"frame_other_0": np.zeros(100 * 2**20 - 70_000, np.int8)}
    arrays = dict(sorted(arrays.items(), key=lambda pair: "other" not in pair[0])) | {"chanmask_bad_0": MASK}
    write(wirespeed.folder / f"in.tar.{ending}", arrays, **({"preset": 0} if ending == "xz" else {"compresslevel": 1}))
    wirespeed("process", f"in.tar.{ending}", "-o", "out.npz", *PLAIN)
    del arrays["frame_other_0"]
    wirespeed("process", write(wirespeed.folder / "in.npz", arrays), "-o", "expected.npz", *PLAIN)
    assert_same(read(wirespeed.folder / "out.npz"), read(wirespeed.folder / "expected.npz"))


def test_each_folder_keeps_its_own_mask(process):
    runs = {"a": toy_frame(), "b": toy_frame(seed=5) | {"chanmask_bad_0": MASK}}
    arrays = sorted((f"{run}/{name}", array) for run, frame in runs.items() for name, array in frame.items())
    found = process("in.zip", arrays, "--renumber")[0]
    assert "chanmask_bad_0" not in found
    np.testing.assert_array_equal(found["chanmask_bad_1"], MASK)


def test_a_frame_may_be_spread_over_folders(process):
    arrays = many_frames(2) | {"chanmask_bad_1": MASK}
    by_kind = sorted((f"{name.partition('_')[0]}/{name}", array) for name, array in arrays.items())
    assert_same(process("in.zip", by_kind)[0], process("in.npz", arrays)[0])


@pytest.mark.parametrize(
    ("order", "words"), [([0, 1, 2], None), ([0, 2], "150 µs after the end"), ([1, 0], "301 µs before the end")]
)
def test_a_continuous_readout_is_checked_for_gaps(wirespeed, process, order, words):
    arrays = {}
    for number in order:  # the time of one, and the first tick of the next
        start = [1e9 + 301 * 500 * number, 500, 0] if number % 2 else [1e9, 500, 301 * number]
        arrays |= toy_frame(number) | {f"tickinfo_*_{number}": np.array(start, float)}
    said = process("in.npz", arrays, "--continuous")[1]
    assert (words in said and words in warnings_of(wirespeed)) if words else not said
