"""Following the folder that a data acquisition writes to."""

import re

import pytest

import daq
from frames import TOY_OPTIONS, assert_same, many_frames, read, toy_frame, write

WATCH = "--watch=daq", "-o", "out"


@pytest.fixture
def folder(wirespeed):
    (wirespeed.folder / "daq").mkdir()
    return wirespeed.folder / "daq"


def test_a_file_is_taken_once_it_is_whole(wirespeed, start, folder):
    crates = daq.ToyCrates(wirespeed.folder)
    for name in "a.hdf5", "b.hdf5.writing", "c.hdf5.writing":
        daq.write_records(folder / name, {1: crates.fragments()})
    (folder / "a.hdf5.json").write_text("{}")
    watcher = start("process", *WATCH, *crates.options)
    assert re.fullmatch(r"daq/a.hdf5: 1 frame; .*s behind, with 0 files waiting\n", watcher.stderr.readline())
    (folder / "b.hdf5.writing").rename(folder / "b.hdf5")
    assert watcher.stderr.readline().startswith("daq/b.hdf5: 1 frame")
    assert sorted(path.name for path in wirespeed.folder.glob("out/*.npz")) == ["a.hdf5.npz", "b.hdf5.npz"]


def test_no_file_is_done_twice_across_a_kill(wirespeed, start, folder):
    for name in "abcd":
        write(folder / f"{name}.npz", many_frames(12, seed=ord(name)))
    watcher = start("process", *WATCH, *TOY_OPTIONS)
    assert "with 3 files waiting" in watcher.stderr.readline()
    watcher.kill()
    watcher.wait()
    first = (wirespeed.folder / "out/a.npz").stat()
    said = wirespeed.json("process", *WATCH, *TOY_OPTIONS, "--until-idle=0")
    assert said["frames"] == 48
    assert said["resumed_frames"] >= 12
    assert (wirespeed.folder / "out/a.npz").stat().st_mtime_ns == first.st_mtime_ns
    wirespeed.toy(*sorted(folder.iterdir()), "-o", "plain/")
    for name in "abcd":
        assert_same(read(wirespeed.folder / f"out/{name}.npz"), read(wirespeed.folder / f"plain/{name}.npz"))


def test_a_damaged_file_stops_nothing_and_is_tried_again_when_it_changes(wirespeed, start, folder):
    (folder / "a.npz").write_bytes(b"PK")
    write(folder / "b.npz", toy_frame())
    assert "1 frame skipped" in wirespeed.toy(*WATCH, "--until-idle=0", status=2).stderr
    assert (wirespeed.folder / "out/b.npz").exists()
    watcher = start("process", *WATCH, *TOY_OPTIONS)
    assert "skipped daq/a.npz" in watcher.stderr.readline()
    write(wirespeed.folder / "a.npz", toy_frame()).rename(folder / "a.npz")
    assert watcher.stderr.readline().startswith("daq/a.npz: 1 frame")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--watch=none", "-o", "out"], "not a folder"),
        (["--watch=daq", "-o", "daq/"], "taken for inputs"),
        (["--watch=daq", "-o", "out.npz"], "must be a folder"),
        ([*WATCH, "in.npz"], "excludes"),
        (["-o", "out.npz"], "needs an input"),
    ],
)
def test_slips_are_refused(wirespeed, folder, arguments, words):
    assert words in wirespeed.toy(*arguments, status=2).stderr
