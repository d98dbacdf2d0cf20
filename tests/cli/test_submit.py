"""`submit --dry-run`, with the jobs' scripts run by hand. tests/farm has the real batch systems."""

import json
import math
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from frames import TOY_OPTIONS, assert_same, many_frames, read, write

NAMES = ["a b.npz", "$(touch hit).npz", 'it\'s "x".tar', "-o.npz", "`touch hit`;é.npz"]


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "in").mkdir()
    return [write(tmp_path / "in" / name, many_frames(2, seed=seed)) for seed, name in enumerate(NAMES)]


def plan(wirespeed, *arguments, to="slurm"):
    return wirespeed.json("submit", "--dry-run", "--to", to, "-o", "my results", *TOY_OPTIONS, *arguments)


def run_job(folder, number):
    return subprocess.run(
        [folder / "job.sh", str(number)], capture_output=True, text=True, env={"PATH": "/usr/bin:/bin"}
    )


def test_awkward_names_get_through_and_nothing_is_done_twice(wirespeed, inputs, tmp_path):
    (tmp_path / "list").write_text("\r\n".join(map(str, inputs[2:])))
    arguments = (*inputs[:2], "--list", "list", "--device", "cpu", "--workflows", 2, "--env", "NOTE=$(touch hit) '")
    assert plan(wirespeed, *arguments)["jobs"] == 3
    results = tmp_path / "my results"
    assert [run_job(results / "farm/1", number).returncode for number in (0, 2)] == [0, 0]
    again = plan(wirespeed, *arguments)
    assert (again["done"], again["submitted"], again["jobs"]) == (3, 2, 1)
    assert run_job(results / "farm/2", 0).returncode == 0
    assert plan(wirespeed, *arguments)["jobs"] == 0
    wirespeed.toy(*inputs, "-o", "local/", "--device", "cpu")
    for name in NAMES:
        assert_same(read(results / name), read(tmp_path / "local" / name))
    assert not list(tmp_path.rglob("hit"))
    assert wirespeed.json("report", results / "farm/1/0/record-1-0-1.sqlite")["runs"][0]["frames"] == 4


def test_one_bad_file_spares_the_others(wirespeed, inputs, tmp_path):
    inputs[1].write_bytes(b"PK damaged")
    plan(wirespeed, *inputs, "--device", "cpu", "--files-per-job", 9)
    done = run_job(tmp_path / "my results/farm/1", 0)
    assert (done.returncode, NAMES[1] in done.stderr) == (2, True)
    assert plan(wirespeed, *inputs)["done"] == 4


def test_a_gpu_job_does_not_fall_back_to_the_cpu(wirespeed, inputs, tmp_path):
    plan(wirespeed, inputs[0], "--env", "CUDA_DEVICE_ORDER=PCI_BUS_ID")
    folder = tmp_path / "my results/farm/1"
    hidden = {"PATH": "/usr/bin:/bin", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([folder / "job.sh", "0"], capture_output=True, text=True, env=hidden)
    assert (done.returncode, "cuda:0 cannot be used" in done.stderr) == (1, True)
    assert "#SBATCH --gres=gpu:1" in (folder / "jobs.sbatch").read_text()


def test_requests_come_from_a_record_and_from_tuning(wirespeed, inputs, tmp_path):
    wirespeed("monitor", "-o", "run.sqlite", "--", "true")
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as database:
        database.executescript("""
            UPDATE run SET elapsed_s = 100; DELETE FROM host_samples;
            INSERT INTO host_samples VALUES (99, 1, 260, 1024, 0.01, 0.02);
            INSERT INTO gpus (gpu, uuid) VALUES (0, 'GPU-1');
            INSERT INTO gpu_samples (gpu, time_s, memory_ours_mib) VALUES (0, 1, 1024);""")
    arguments = (*inputs[:3], "--record", "run.sqlite", "--workflows", 3)
    asked = plan(wirespeed, *arguments, "--shared", "--directive", "accounting_group = dune", to="condor")["requests"]
    assert [asked[key] for key in ("cpus", "memory_mib", "gpus")] == [9, 3 * 1280 + 64, 1]
    assert asked["gpu_memory_mib"] == math.ceil(3 * 1024 / 0.95)  # the least on which report says that three fit
    megabytes = sum(path.stat().st_size for path in inputs[:3]) / 2**20
    assert asked["minutes"] == pytest.approx(10.5 + 3 * megabytes * 1e4 / 60, abs=0.5)
    lines = (tmp_path / "my results/farm/1/jobs.sub").read_text().splitlines()
    assert {"request_cpus = 9", "request_memory = 3904MB", "accounting_group = dune", "queue 1"} <= set(lines)
    assert "require_gpus = Capability >= 8.0 && GlobalMemoryMb >= 3234" in lines

    tuned = {"format": "wirespeed-settings", "version": 1, "product": "L40S", "scenario": "files"}
    (tmp_path / "tuned.json").write_text(json.dumps(tuned | {"settings": {"threads_per_device": 12, "streams": 3}}))
    assert plan(wirespeed, *arguments, "--settings", "tuned.json")["requests"]["cpus"] == 12
    task = json.loads((tmp_path / "my results/farm/2/0/task.json").read_text())
    assert {"--threads=4", "--streams=3", "--device=cuda"} <= set(task["arguments"])


def test_an_empty_list_runs_no_command(wirespeed, tmp_path):
    (tmp_path / "list").write_text("\n")
    done = wirespeed("submit", "--dry-run", "--to=slurm", "--list=list", "-o", "out", "--", "cat", status=2)
    assert "list: it lists no input" in done.stderr


def test_ten_thousand_files_make_a_thousand_jobs(wirespeed, inputs, tmp_path):
    for number in range(10_000):
        (tmp_path / "in" / f"{number}.npz").symlink_to(inputs[0])
    (tmp_path / "list").write_text("".join(f"in/{number}.npz\n" for number in range(10_000)))
    assert plan(wirespeed, "--list", "list")["jobs"] == 1000
    ledger = json.loads((tmp_path / "my results/farm/1/submission.json").read_text())
    assert {len(share) for share in ledger["inputs"]} == {10}


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("two\nlines.npz", (), "control characters"),
        ("\udcff.npz", (), "not UTF-8"),
        ("a,b.npz", (), "would misread the ,"),
        ("a.npz", ("--device", "cuda:1"), "the batch system chooses"),
        ("a.npz", ("--env", "CUDA_VISIBLE_DEVICES=0"), "the batch system's to set"),
        ("a.npz", ("--env", "A;id=1"), "NAME=VALUE"),
        ("a.npz", ("--directive", "a\nqueue"), "one line"),
        ("a.npz", ("--directive", "Queue 2"), "would run twice"),
        ("a.npz", ("--anode", 9), "anode"),
    ],
)
def test_what_cannot_be_passed_is_refused(wirespeed, inputs, tmp_path, name, options, cause):
    shutil.copy(inputs[0], tmp_path / name)
    assert (
        cause
        in wirespeed(
            "submit", "--dry-run", "--to", "condor", name, "-o", "out", *TOY_OPTIONS, *options, status=2
        ).stderr
    )
    assert not (tmp_path / "out").exists()
