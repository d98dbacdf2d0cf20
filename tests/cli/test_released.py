"""What commit b67ef1d wrote, in tests/released: journals, provenance, sparse files, a record, settings, a campaign."""

import json
import shutil

import pytest

import daq
from frames import ROOT, assert_same, read, write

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


def test_a_finished_job_that_lacks_a_frame_is_done_again(wirespeed, tmp_path):
    arrays = read(tmp_path / "finished.npz")
    write(tmp_path / "finished.npz", {name: array for name, array in arrays.items() if not name.endswith("_0")})
    assert "it has 2 of its 3 frames" in wirespeed("process", "in.npz", "-o", "finished.npz", *CHAIN, status=2).stderr
    assert list(read(tmp_path / "finished.npz")) == list(arrays)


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


@pytest.fixture
def stored(wirespeed, tmp_path):
    """A record, settings, and a campaign whose last job has not run. Its paths are moved from /tmp/job to here."""
    shutil.unpack_archive(ROOT / "tests/released/campaign.tar.xz", tmp_path)
    shutil.copy(tmp_path / "toy-response.json.bz2", tmp_path / "out/farm/1/data/77df9e4b3f12.bz2")
    for path in [*tmp_path.glob("out/**/*.json"), tmp_path / "out/farm/1/job.sh"]:
        text = path.read_text().replace("/tmp/job/release/bin/wirespeed", str(wirespeed.path))
        path.write_text(text.replace("/tmp/job", str(tmp_path)))


def test_a_campaign_goes_on(wirespeed, stored, campaign):
    assert campaign.states() == ["done", "done", "missing"]
    again = ["submit", "--to=slurm", "in/a.npz", "in/b.npz", "in/c.npz", "-o", "out", *CHAIN[:4], "--dry-run"]
    assert [wirespeed.json(*again)[key] for key in ("done", "submitted")] == [2, 1]
    assert campaign.run(1, 2) == [0]
    assert campaign.states() == ["done"] * 3
    (campaign.results / "b.npz").write_bytes((campaign.results / "b.npz").read_bytes()[:-40])
    assert campaign.states() == ["done", "missing", "done"]


def test_a_record_gives_the_same_figures(wirespeed, stored):
    (run,) = wirespeed.json("report", "run.sqlite")["runs"]
    expected = {"host": "node1", "elapsed_s": 0.30314702, "exit_status": 0, "frames": 2, "cpu_s": 0.12}
    assert {key: run[key] for key in expected} == expected
    assert (run["host_memory_peak_mib"], len(run["stages"])) == (45.13671875, 20)


def test_settings_still_apply(wirespeed, stored, tmp_path):
    (tmp_path / "settings.json").write_text(
        (tmp_path / "settings.json").read_text().replace('device": 2', 'device": 1')
    )
    wirespeed("process", "in/a.npz", "-o", "a.npz", "--settings=settings.json", *CHAIN[:3])
    assert json.loads((tmp_path / "a.npz.json").read_text())["threads"] == 1
