"""Frame files as users have them, in and out."""

import hashlib
import json
import subprocess
import tarfile

import numpy as np
import pytest

from frames import TOY_CHANNELS, TOY_MODEL, assert_same, read, toy_frame, write

TWO_FRAMES = toy_frame(7) | toy_frame(3, ticks=250)


def process(wirespeed, arrays, name="in.npz", *options, **tar_options):
    wirespeed.toy(write(wirespeed.folder / name, arrays, **tar_options), "-o", "out.npz", *options)
    return read(wirespeed.folder / "out.npz")


@pytest.fixture
def clean(wirespeed):
    result = process(wirespeed, TWO_FRAMES)
    assert result["frame_*_7"].any()
    return result


def changed(kind, change):
    return {name: change(array) if name.startswith(kind) else array for name, array in TWO_FRAMES.items()}


def test_output_has_the_types_that_wirecell_reads(clean):
    assert [(name, array.dtype.str, array.shape) for name, array in clean.items()][:5] == [
        ("frame_*_7", "<f4", (TOY_CHANNELS, 301)),
        ("channels_*_7", "<i4", (TOY_CHANNELS,)),
        ("tickinfo_*_7", "<f8", (3,)),
        ("summary_*_7", "<f8", (TOY_CHANNELS,)),
        ("frame_*_3", "<f4", (TOY_CHANNELS, 250)),
    ]
    assert clean["channels_*_7"].tolist() == list(range(TOY_CHANNELS))
    assert clean["tickinfo_*_7"].tolist() == [-250e3, 500, 0]


@pytest.mark.parametrize("ending", [".zip", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz"])
def test_every_container_is_read_and_written(wirespeed, clean, ending):
    wirespeed.toy(write(wirespeed.folder / f"in{ending}", TWO_FRAMES), "-o", f"out{ending}")
    assert_same(read(wirespeed.folder / f"out{ending}"), clean)


def test_zstd_is_read_and_written(wirespeed, clean):
    subprocess.run(["zstd", "-q", write(wirespeed.folder / "in.tar", TWO_FRAMES)], check=True)
    wirespeed.toy("in.tar.zst", "-o", "out.tar.zst")
    subprocess.run(["zstd", "-qd", wirespeed.folder / "out.tar.zst"], check=True)
    assert_same(read(wirespeed.folder / "out.tar"), clean)


def test_tar_has_only_plain_headers(wirespeed, clean):
    wirespeed.toy(write(wirespeed.folder / "in.npz", TWO_FRAMES), "-o", "out.tar")
    rest = (wirespeed.folder / "out.tar").read_bytes()
    for name in clean:
        assert rest[:100].rstrip(b"\0").decode() == f"{name}.npy"
        rest = rest[512 + (int(rest[124:135], 8) + 511) // 512 * 512 :]
    assert rest == bytes(1024)


VARIANTS = {
    "fortran order": changed("frame", np.asfortranarray),
    "floats": changed("frame", lambda a: a.astype("<f4")),
    "big-endian doubles in fortran order": changed("frame", lambda a: np.asfortranarray(a.astype(">f8"))),
    "unsigned": changed("frame", lambda a: a.astype("<u2")),
    "long channels": changed("channels", lambda a: a.astype("<i8")),
    "whole tickinfo": changed("tickinfo", lambda a: a.astype("<i8")),
    "reversed rows": changed(("frame", "channels"), lambda a: a[::-1]),
    "no tag": {name.replace("*", ""): array for name, array in TWO_FRAMES.items()},
    "one tag": {name.replace("*", "raw_lf0"): array for name, array in TWO_FRAMES.items()},
    "other tags too": toy_frame(7, tag="orig", seed=1) | TWO_FRAMES,
    "in a folder": {f"run {'1' * 120}/{name}": array for name, array in TWO_FRAMES.items()},
    "by kind": dict(sorted(TWO_FRAMES.items(), key=lambda item: item[0][0])),
    "with a stranger": {"._frame_*_7": np.zeros(1)} | TWO_FRAMES,
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", ["other.npz", "other.tar.gz"])
def test_variants_give_the_same_result(wirespeed, clean, variant, name):
    assert_same(process(wirespeed, VARIANTS[variant], name), clean)


def test_gnu_tar_with_long_names(wirespeed, clean):
    assert_same(process(wirespeed, VARIANTS["in a folder"], "gnu.tar", format=tarfile.GNU_FORMAT), clean)


def test_a_tag_is_chosen(wirespeed, clean):
    arrays = toy_frame(7, tag="orig", seed=1) | toy_frame(7, tag="raw0")
    np.testing.assert_array_equal(
        process(wirespeed, arrays, "in.npz", "--tag", "raw0")["frame_*_7"], clean["frame_*_7"]
    )


def test_a_missing_channel_is_silent_and_reported(wirespeed):
    silent = changed("frame", lambda a: a * (np.arange(TOY_CHANNELS) != 50)[:, None])
    expected = process(wirespeed, silent)
    lacking = write(wirespeed.folder / "lacking.npz", changed(("frame", "channels"), lambda a: np.delete(a, 50, 0)))
    assert wirespeed.toy(lacking, "-o", "out.npz").stderr.count("lacks 1 of the 110 channels") == 1
    assert_same(read(wirespeed.folder / "out.npz"), expected)


def test_masks_arrive(wirespeed):
    mask = np.array([[4, 0, 301], [9000, 5, 6]], np.int32)
    result = process(wirespeed, toy_frame(0) | {"chanmask_bad_0": mask} | toy_frame(1), "in.tar.bz2")
    assert list(result)[4] == "chanmask_bad_0"
    np.testing.assert_array_equal(result["chanmask_bad_0"], mask)


def test_many_inputs_go_to_one_file_in_order(wirespeed):
    inputs = [write(wirespeed.folder / f"{n}.npz", toy_frame(n) | toy_frame(n + 100)) for n in (5, 2, 9)]
    wirespeed.toy(*inputs, "-o", "all.tar")
    numbers = [name[8:] for name in read(wirespeed.folder / "all.tar") if name.startswith("frame")]
    assert numbers == ["5", "105", "2", "102", "9", "109"]


def test_clashing_numbers_need_renumbering(wirespeed, clean):
    again = write(wirespeed.folder / "again.tar", 2 * list(toy_frame(7).items()))
    assert "has a frame 7 too; give --renumber" in wirespeed.toy("in.npz", again, "-o", "all.npz", status=2).stderr
    wirespeed.toy("in.npz", again, "-o", "all.npz", "--renumber")
    result = read(wirespeed.folder / "all.npz")
    for new, old in enumerate([7, 3, 7, 7]):
        np.testing.assert_array_equal(result[f"frame_*_{new}"], clean[f"frame_*_{old}"])


def test_a_folder_gets_a_file_for_each_input(wirespeed, clean):
    write(wirespeed.folder / "second.tar.gz", TWO_FRAMES)
    wirespeed.toy("in.npz", "second.tar.gz", "-o", "results/")
    names = sorted(path.name for path in (wirespeed.folder / "results").iterdir())
    assert names == ["in.npz", "in.npz.json", "second.tar.gz", "second.tar.gz.json"]
    assert_same(read(wirespeed.folder / "results/second.tar.gz"), clean)


def test_provenance_lies_beside_the_output(wirespeed, clean):
    record = json.loads((wirespeed.folder / "out.npz.json").read_text())
    assert record["version"] == wirespeed("--version").stdout.strip()
    assert record["model"]["sha256"] == hashlib.sha256(TOY_MODEL.read_bytes()).hexdigest()
    assert record["model"]["normalisation"] == "per image"
    assert record["data_files"][0]["path"].endswith("toy-response.json.bz2")
    assert (record["preset"], record["detector"]["name"], record["frames"]) == ("spng", "toy", 2)
    assert record["inputs"] == [str(wirespeed.folder / "in.npz")]


def test_output_bytes_repeat_whatever_the_threads(wirespeed, device):
    write(wirespeed.folder / "in.npz", TWO_FRAMES)
    for threads in "1", "2":
        wirespeed.toy("in.npz", "-o", f"{threads}.tar.gz", "--threads", threads, "--device", device)
    assert (wirespeed.folder / "1.tar.gz").read_bytes() == (wirespeed.folder / "2.tar.gz").read_bytes()
