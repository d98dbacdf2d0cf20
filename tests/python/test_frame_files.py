import os

import numpy as np
import pytest

import toy
import wirespeed as ws
from frames import many_frames, read, write


def frame(number=0, **header):
    return ws.Frame(toy.adc(number), channels=toy.CHANNELS, number=number, **header)


@pytest.mark.parametrize("name", ["a.npz", "b c.tar.bz2", os.fsdecode(b"\xff.tar")])
def test_frames_come_back_whole(tmp_path, name):
    written = [frame(7, time_ns=1.7e18, tick_ns=512, first_tick=-3, masks={"bad": [[1, 2, 3]]}), frame(2)]
    ws.write_frames(tmp_path / name, written, tags="raw")
    for found, expected in zip(ws.read_frames(tmp_path / name), written, strict=True):
        np.testing.assert_array_equal(found.samples, expected.samples, strict=True)
        np.testing.assert_equal(found.header_fields(), expected.checked().header_fields())
    assert "frame_raw_7" in read(tmp_path / name)


@pytest.mark.parametrize("name", ["in.tar", "in.zip", "in.tar.gz"])
def test_a_file_that_changes_while_it_is_read_is_refused(tmp_path, name):
    os.utime(write(tmp_path / name, many_frames(3)), (0, 0))
    frames = ws.read_frames(tmp_path / name)
    next(frames)
    write(tmp_path / name, many_frames(3, seed=7))
    with pytest.raises(ws.InputError, match="changed while it was being read"):
        list(frames)


def test_a_result_may_be_renumbered(tmp_path):
    result = toy.processor(anode=0).process(toy.adc())
    result.number = 5
    ws.write_frames(tmp_path / "out.npz", result, sparse=True)
    (found,) = ws.read_frames(tmp_path / "out.npz")
    assert (found.number, found.provenance["preset"], found.provenance["frames"]) == (5, "spng", 1)
    np.testing.assert_array_equal(found.samples, result.charge)


def test_a_change_to_the_charge_is_not_lost(tmp_path):
    result = toy.processor(anode=0).process(toy.adc())
    result.charge[0, 0] = 12.5
    with pytest.raises(ws.InputError, match="has been changed"):
        ws.write_frames(tmp_path / "out.npz", result)
    ws.write_frames(tmp_path / "out.npz", result.frame())
    assert next(ws.read_frames(tmp_path / "out.npz")).samples[0, 0] == 12.5


@pytest.mark.parametrize(
    ("frames", "options", "cause"),
    [
        ([frame(1), frame(2), frame(1)], {}, "two frames have the number 1"),
        ([frame(1), ws.Frame(toy.adc(), channels=[1])], {}, "110 rows of samples, but 1 channels"),
        ([frame(masks={"a/b": []})], {}, "cannot name a mask"),
        ([frame(time_ns=np.nan)], {}, "not a time"),
        ([frame()], {"sparse": True}, "only a Processor's results"),
        ([frame()], {"tags": "a b"}, "cannot be a tag"),
        ([], {}, "no frame"),
    ],
)
def test_a_refusal_leaves_the_older_file(tmp_path, frames, options, cause):
    (tmp_path / "out.npz").write_text("older")
    with pytest.raises(ws.InputError, match=cause):
        ws.write_frames(tmp_path / "out.npz", frames, **options)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.npz": "older"}


def test_a_missing_file_is_named_at_once(tmp_path):
    with pytest.raises(ws.InputError, match=r"absent\\xff"):
        ws.read_frames(tmp_path / os.fsdecode(b"absent\xff.npz"))
