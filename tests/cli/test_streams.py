"""Sparse files, continuous readout, long frames, and the bounds on threads and GPU memory."""

import json
import os
import re
import subprocess
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from frames import ROOT, TOY_OPTIONS, assert_same, many_frames, read, toy_frame, write

BUILTIN = ["--detector", "builtin"]


def cut_up(frame, edges):
    """The one frame in `frame`, as consecutive ones."""
    frames = {}
    for number, (first, end) in enumerate(pairwise(edges)):
        frames[f"frame_*_{number}"] = frame["frame_*_0"][:, first:end]
        frames[f"channels_*_{number}"] = frame["channels_*_0"]
        frames[f"tickinfo_*_{number}"] = frame["tickinfo_*_0"] + [500 * first, 0, 0]
    return frames


def joined(frames):
    return np.hstack([array for name, array in frames.items() if name.startswith("frame")])


@pytest.mark.parametrize("name", ["sparse.npz", "sparse.tar.gz"])
def test_a_sparse_file_holds_what_the_dense_one_does(wirespeed, name):
    write(wirespeed.folder / "in.npz", toy_frame(0) | toy_frame(5, ticks=222))
    wirespeed.toy("in.npz", "-o", "dense.npz")
    wirespeed.toy("in.npz", "-o", name, "--sparse")
    dense, sparse = read(wirespeed.folder / "dense.npz"), read(wirespeed.folder / name)
    for number in 0, 5:
        version, rows, ticks = sparse[f"sparseinfo_*_{number}"]
        rebuilt, charge = np.zeros((rows, ticks), np.float32), sparse[f"charge_*_{number}"]
        for row, first, count in sparse[f"rois_*_{number}"]:
            rebuilt[row, first : first + count], charge = charge[:count], charge[count:]
        assert (version, charge.size) == (1, 0)
        np.testing.assert_array_equal(rebuilt, dense[f"frame_*_{number}"])

    assert wirespeed.json("score", name, "dense.npz")["W"]["error"] == 0
    assert wirespeed.json("show", name, "-o", "a.png")["columns"] == ["Charge"]
    assert "processed already" in wirespeed.toy(name, "-o", "again.npz", status=2).stderr


@pytest.mark.parametrize(
    ("kind", "values", "words"),
    [
        ("sparseinfo", [2, 1, 9, 9], "has version 2"),
        ("rois", [[0, 7, 3]], "outside the frame"),
        ("rois", [[0, 4, 2], [0, 5, 1]], "out of order"),
        ("charge", [1, 2], "cover 3 ticks, but its charge has 2"),
    ],
)
def test_a_damaged_sparse_file_is_refused(wirespeed, kind, values, words):
    arrays = {
        "sparseinfo": [1, 1, 9],
        "rois": [[0, 4, 3]],
        "charge": [1, 2, 3],
        "channels": [0],
        "tickinfo": [0, 500, 0],
    }
    write(wirespeed.folder / "s.npz", {f"{name}_*_0": np.array(a) for name, a in (arrays | {kind: values}).items()})
    assert words in wirespeed("score", "s.npz", "s.npz", *BUILTIN, status=2).stderr


def test_a_continuous_readout_gives_what_one_long_frame_does(wirespeed, device):
    long = toy_frame(ticks=23001)
    wirespeed.toy(write(wirespeed.folder / "long.npz", long), "-o", "whole.npz", "--device", device)
    pieces = cut_up(long, [0, 6000, 6001, 6001, 11503, 21000, 23001])
    pieces["frame_*_3"] = np.asfortranarray(pieces["frame_*_3"])
    pieces["frame_*_4"], pieces["channels_*_4"] = pieces["frame_*_4"][::-1], pieces["channels_*_4"][::-1]
    names = list(pieces)
    write(wirespeed.folder / "a.tar", {name: pieces[name] for name in names[:12]})
    write(wirespeed.folder / "b.tar", {name: pieces[name] for name in names[12:]})
    wirespeed.toy("a.tar", "b.tar", "-o", "out/", "--continuous", "--device", device)
    found = read(wirespeed.folder / "out/a.tar") | read(wirespeed.folder / "out/b.tar")
    found = {name: array for name, array in found.items() if not name.startswith("summary")}
    assert_same(found, cut_up(read(wirespeed.folder / "whole.npz"), [0, 6000, 6001, 6001, 11503, 21000, 23001]))


def test_a_readout_with_changing_channels_is_refused(wirespeed):
    other = toy_frame(1)
    other["channels_*_1"] += 110
    write(wirespeed.folder / "in.npz", toy_frame(0) | other)
    assert "cannot continue the readout" in wirespeed.toy("in.npz", "-o", "o.npz", "--continuous", status=2).stderr


def test_tracks_cross_cuts_and_windows_unharmed(wirespeed, device):
    wirespeed("simulate", *BUILTIN, "--ticks", 9000, "--seed", 21, "-o", "adc.tar", "--truth", "truth.tar")
    write(wirespeed.folder / "cut.tar", cut_up(read(wirespeed.folder / "adc.tar"), [0, 3000, 6000, 9000]))
    truth = joined(read(wirespeed.folder / "truth.tar"))

    def errors(*arguments):
        wirespeed("process", *BUILTIN, *arguments, "-o", "out.tar", "--device", device)
        misses = (joined(read(wirespeed.folder / "out.tar")) - truth).reshape(2560, -1, 4).sum(axis=2)
        return [np.abs(misses[rows]).sum() / truth[rows].sum() for rows in np.split(np.arange(2560), [800, 1600])]

    uncut, continuous = errors("adc.tar"), errors("cut.tar", "--continuous")
    print(device, "uncut", uncut, "continuous", continuous)
    assert continuous == pytest.approx(uncut, abs=0.005)


@pytest.mark.parametrize("bound", ["option", "variable", "affinity"])
def test_one_thread_is_all_that_works(wirespeed, bound):
    write(wirespeed.folder / "in.tar", many_frames(8, ticks=3000))
    options = ["--threads", "1"] if bound == "option" else []
    job = subprocess.Popen(
        wirespeed.command("process", "in.tar", "-o", "out.npz", *TOY_OPTIONS, "--device", "cpu", *options),
        cwd=wirespeed.folder,
        env=os.environ | ({"OMP_NUM_THREADS": "1"} if bound == "variable" else {}),
        preexec_fn=lambda: bound == "affinity" and os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
    )
    counts = []
    while job.poll() is None:
        counts.append(len(list(Path(f"/proc/{job.pid}/task").iterdir())))
        time.sleep(0.002)
    assert job.returncode == 0
    assert max(counts) == 2  # the second sleeps until a signal comes


def test_one_card_named_twice_gives_the_same_bytes(wirespeed, device):
    write(wirespeed.folder / "in.npz", many_frames(24))
    wirespeed.toy("in.npz", "-o", "one.npz", "--device", device, "--threads", 1)
    several = device if device == "cpu" else f"{device}:0,0"
    assert wirespeed.json("process", "in.npz", "-o", "two.npz", *TOY_OPTIONS, "--device", several)["device"] == several
    assert (wirespeed.folder / "one.npz").read_bytes() == (wirespeed.folder / "two.npz").read_bytes()


@pytest.mark.parametrize("device", ["cuda", "opencl"], indirect=True)
@pytest.mark.parametrize("model", ["paper-running", "paper-per-image"])
def test_the_least_memory_budget_gives_the_same_charge(wirespeed, device, model):
    wirespeed("simulate", *BUILTIN, "--seed", 5, "-o", "adc.tar")
    job = ["process", "adc.tar", *BUILTIN, "--model", ROOT / f"tests/network/models/{model}.ts", "--device", device]
    wirespeed(*job, "-o", "free.tar")
    needed = int(
        re.search(r"(\d+) MiB are needed", wirespeed(*job, "-o", "x.tar", "--gpu-memory=1M", status=2).stderr)[1]
    )
    wirespeed(*job, "-o", "x.tar", f"--gpu-memory={needed - 1}M", status=2)
    wirespeed(*job, "-o", "tight.tar", f"--gpu-memory={needed}M")
    assert (wirespeed.folder / "free.tar").read_bytes() == (wirespeed.folder / "tight.tar").read_bytes()


def test_sizes_are_checked(wirespeed):
    write(wirespeed.folder / "in.npz", toy_frame())
    assert "a size such as" in wirespeed.toy("in.npz", "-o", "o.npz", "--gpu-memory", "lots", status=2).stderr
    wirespeed.toy("in.npz", "-o", "o.npz", "--gpu-memory", "1.5 GiB")
    assert json.loads((wirespeed.folder / "o.npz.json").read_text())["frames"] == 1
