"""Jobs that commit b67ef1d left behind: their journals, provenance and sparse files are in tests/released/jobs."""

import shutil

import pytest

import daq
from frames import ROOT, assert_same, read

CHAIN = ["--detector=detector.json", "--preset=plain", "--device=cpu", "--sparse", "--resume", "--keep-going"]


@pytest.fixture(autouse=True)
def jobs(tmp_path):
    shutil.copytree(ROOT / "tests/released/jobs", tmp_path, dirs_exist_ok=True)
    shutil.copy(ROOT / "tests/support/toy-response.json.bz2", tmp_path)


def test_an_unfinished_job_goes_on(wirespeed, tmp_path):
    kept = read(tmp_path / "unfinished.npz.partial")
    answer = wirespeed.json("process", "in.npz", "-o", "unfinished.npz", *CHAIN, status=2)
    assert (answer["frames"], answer["resumed_frames"]) == (3, 2)
    found = read(tmp_path / "unfinished.npz")
    assert list(found) == list(read(tmp_path / "finished.npz"))
    assert_same({name: found[name] for name in kept}, kept)


def test_a_finished_job_is_left_alone_and_can_be_read(wirespeed, tmp_path):
    before = (tmp_path / "finished.npz").read_bytes()
    assert wirespeed.json("process", "in.npz", "-o", "finished.npz", *CHAIN, status=2)["resumed_frames"] == 3
    assert (tmp_path / "finished.npz").read_bytes() == before
    assert wirespeed.json("score", "finished.npz", "finished.npz")["W"]["error"] == 0


def test_a_raw_job_goes_on_with_a_frame_for_each_sequence(wirespeed, tmp_path):
    daq.ToyCrates(tmp_path)
    options = ["--renumber", "--channel-map=toy-map.txt"]
    answer = wirespeed.json("process", "raw.hdf5", "-o", "raw.npz", *options, *CHAIN, status=2)
    assert (answer["frames"], answer["resumed_frames"]) == (3, 2)
    shapes = [array[2] for name, array in read(tmp_path / "raw.npz").items() if name.startswith("sparseinfo")]
    assert shapes == [20, 20, 40]


def test_damage_to_what_a_job_left_is_noticed(wirespeed, tmp_path):
    with (tmp_path / "unfinished.npz.partial").open("r+b") as file:
        file.seek(150)
        file.write(bytes(8))
    arguments = ["process", "in.npz", "-o", "unfinished.npz", *CHAIN]
    assert "an earlier job left are damaged" in wirespeed(*arguments, status=2).stderr
    assert wirespeed.json(*arguments, status=2)["resumed_frames"] == 0
