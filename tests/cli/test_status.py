"""What `status` and `submit` take for done, and what they make of the queue."""

import json
import os
import shutil
import zipfile

import pytest

from frames import TOY_OPTIONS, many_frames, write


@pytest.fixture
def two(tmp_path):
    return [write(tmp_path / name, many_frames(3, seed=seed)) for seed, name in enumerate(["a.npz", "b.npz"])]


@pytest.fixture
def finished(campaign, two):
    campaign.submit(*two, "--files-per-job", 2)
    assert (campaign.run(1), campaign.states()) == ([0], ["done", "done"])
    return campaign


def overwrite(path, at, content=b"\xff" * 64):
    """Keeps the size and the time."""
    before, data = path.stat(), path.read_bytes()
    path.write_bytes(data[:at] + content + data[at + len(content) :])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def damage_second_frame(path):
    with zipfile.ZipFile(path) as archive:
        overwrite(path, archive.getinfo("frame_*_1.npy").header_offset + 500)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda result: result.write_bytes(b""), "it has 0 bytes"),
        (lambda result: os.truncate(result, 1000), "it has 1000 bytes"),
        (lambda result: overwrite(result, 500), "checksum has changed"),
        (lambda result: result.unlink(), "has been deleted"),
        (lambda result: shutil.copy(result.with_name("b.npz"), result), "damaged"),
        (lambda result: result.with_name("a.npz.json").unlink(), "no provenance"),
        (lambda result: result.with_name("a.npz.json").write_text('{"inputs": 3'), "provenance is damaged"),
        (lambda result: result.with_name("a.npz.json").write_text("[]"), "provenance is damaged"),
        (lambda result: write(result.parents[1] / "a.npz", many_frames(3, seed=7)), "has changed since its result"),
    ],
)
def test_a_result_that_is_not_right_is_redone(finished, two, harm, cause):
    harm(finished.results / "a.npz")
    assert finished.states() == ["missing", "done"]
    assert cause in finished.inputs()[0]["cause"]
    assert (finished.submit(*two)["submitted"], finished.run(2)) == (1, [0])
    assert [(each["state"], each["attempts"]) for each in finished.inputs("--verify")] == [("done", 2), ("done", 1)]


def test_a_large_input_that_is_newer_than_its_result_is_redone(campaign, tmp_path):
    """Its hash is of samples only, and so may miss a change."""
    small, large = (write(tmp_path / name, many_frames(1)) for name in ("small.tar", "large.tar"))
    os.truncate(large, 65 << 20)
    campaign.submit(small, large, "--files-per-job", 2)
    assert (campaign.run(1), campaign.states()) == ([0], ["done", "done"])
    small.touch()
    large.touch()
    assert campaign.states() == ["done", "missing"]


def test_an_input_with_skipped_frames_is_redone_after_any_write(campaign, two):
    """A repair may leave its hash and its time as they were."""
    damage_second_frame(two[0])
    campaign.submit(two[0], "--keep-going")
    assert (campaign.run(1), campaign.states()) == ([2], ["partial"])
    overwrite(two[0], 0, b"PK")
    assert campaign.states() == ["missing"]


def test_purged_and_moved_inputs_stay_done(finished, two, tmp_path):
    two[0].unlink()
    (tmp_path / "elsewhere").mkdir()
    moved, new = shutil.move(two[1], tmp_path / "elsewhere"), write(tmp_path / "c.npz", many_frames(1))
    answer = finished.submit(two[0], moved, new, "never.npz")
    assert [answer[key] for key in ("done", "submitted", "absent")] == [2, 1, 1]
    assert "never.npz" in answer["said"]
    assert (finished.run(2), finished.states()) == ([0], ["done", "done", "done", "missing"])
    assert finished.wirespeed("status", "out", "--list", "failed,missing").stdout == f"{tmp_path}/never.npz\n"
    assert "slip.npz" in finished.submit("slip.npz", status=2)["said"]


def test_another_file_of_the_same_name_is_refused(finished, two, tmp_path):
    two[0].unlink()
    (tmp_path / "run2").mkdir()
    assert "is the result of" in finished.submit(write(tmp_path / "run2/a.npz", many_frames(1)), status=2)["said"]


def test_settings_cannot_be_mixed_in_a_folder(finished, two, tmp_path):
    new = write(tmp_path / "c.npz", many_frames(1))
    assert "other settings" in finished.submit(new, "--sparse", status=2)["said"]
    assert "other settings" in finished.submit(new, "--", "cat", status=2)["said"]
    finished.wirespeed.toy(new, "-o", "out/", "--sparse")
    assert "other settings (--sparse)" in finished.submit(new, status=2)["said"]
    finished.wirespeed.toy(new, "-o", "out/")
    assert finished.submit(new)["done"] == 1


def test_settings_may_change_while_nothing_has_come_of_them(campaign, two):
    campaign.submit(*two)
    campaign.queue((0, "Priority", "PENDING"))
    assert "is being made with other settings" in campaign.submit(*two, "--sparse", status=2)["said"]
    campaign.queue()
    assert campaign.submit(*two, "--sparse")["submitted"] == 2


@pytest.mark.parametrize(("options", "state"), [((), "failed"), (("--keep-going",), "partial")])
def test_a_damaged_input_is_named_and_redone_once_it_is_repaired(campaign, two, options, state):
    whole = two[0].read_bytes()
    damage_second_frame(two[0])
    campaign.submit(*two, "--files-per-job", 2, *options)
    assert (campaign.run(1), campaign.states()) == ([2], [state, "done"])
    assert "frame_*_1" in campaign.inputs()[0]["cause"]
    if options:
        waited = campaign.submit(*two, *options, "--wait", status=1)
        assert (waited["partial"], waited["submitted"], "1 frame skipped" in waited["said"]) == (1, 0, True)
    two[0].write_bytes(whole)
    assert (campaign.submit(*two, *options)["submitted"], campaign.run(2)) == (1, [0])
    assert json.loads((campaign.results / "a.npz.json").read_text())["frames"] == 3


def test_every_state_with_totals_and_rate(campaign, tmp_path):
    inputs = [write(tmp_path / f"{number}.npz", many_frames(3, seed=number)) for number in range(8)]
    damage_second_frame(inputs[1])
    inputs[5].write_bytes(b"PK damaged")
    campaign.submit(*inputs, "--keep-going")
    campaign.run(1, 0, 1, 5)
    campaign.queue(
        (2, "Priority", "PENDING"), (3, "None", "RUNNING"), (4, "JobHeldAdmin", "PENDING"), (6, "None", "CANCELLED")
    )
    (campaign.results / "farm/1/7" / "wirespeed-attempts.jsonl").write_text('{"began_unix_s": 5, "node": "n2"}\n{"inp')
    (campaign.results / "farm/1/7/errors.txt").write_text(
        "slurmstepd: error: *** JOB 9 CANCELLED DUE TO TIME LIMIT ***"
    )
    status = campaign.wirespeed.json("status", "out")
    assert campaign.states() == ["done", "partial", "queued", "running", "held", "failed", "missing", "failed"]
    assert [each["attempts"] for each in status["inputs"]] == [1, 1, 0, 1, 0, 1, 0, 1]
    assert [status["inputs"][number]["node"] for number in (0, 3, 7)] == [os.uname().nodename, "node7", "n2"]
    assert [status["inputs"][number]["cause"] for number in (2, 4, 6, 7)] == [
        "Priority",
        "JobHeldAdmin",
        "its job left the queue without a result",
        "Slurm ended its job: TIME LIMIT",
    ]
    assert (status["total"], status["failed"]) == (8, 2)
    assert status["time_left_s"] == pytest.approx(2 * 3600 / status["inputs_per_hour"])
    assert campaign.submit(*inputs, "--keep-going")["submitted"] == 3


@pytest.mark.parametrize(
    ("reason", "state"),
    [
        *((reason, "held") for reason in ("JobHeldUser", "launch failed requeued held", "JobHoldMaxRequeue")),
        *((reason, "held") for reason in ("DependencyNeverSatisfied", "BadConstraints", "PartitionTimeLimit")),
        *((reason, "held") for reason in ("QOSMaxWallDurationPerJobLimit", "AssocMaxMemPerJob", "InvalidAccount")),
        *((reason, "queued") for reason in ("Resources", "QOSMaxJobsPerUserLimit", "AssocGrpCpuLimit", "Dependency")),
    ],
)
def test_slurms_reasons(campaign, two, reason, state):
    campaign.submit(two[0])
    campaign.queue((0, reason, "PENDING"))
    assert [(each["state"], each["cause"]) for each in campaign.inputs()] == [(state, reason)]
    if state == "held":
        waited = campaign.submit(two[0], "--wait", status=1)
        assert (waited["submitted"], f"its job is held: {reason}" in waited["said"]) == (0, True)


def test_a_job_is_known_by_its_name_and_cluster(campaign, two):
    campaign.tool("sbatch", "echo '101;far'")
    campaign.submit(two[0])
    campaign.queue((0, "Priority", "PENDING"), name="another-with-the-same-id")
    assert campaign.states() == ["missing"]
    assert "--clusters=far" in (campaign.tools / "asked").read_text()


def test_a_submission_that_timed_out_is_not_repeated(campaign, two):
    campaign.tool("sbatch", "echo Socket timed out on send/recv operation >&2; exit 1")
    assert "squeue does not show the jobs" in campaign.submit(two[0], status=1)["said"]
    campaign.queue((0, "Priority", "PENDING"))  # it turns up late
    assert campaign.submit(two[0])["queued"] == 1

    turn_up = f"""echo "102 0 Priority|PENDING||$(sed -n 's/.*--job-name=//p' $2)" > {campaign.tools}/queue; exit 1"""
    campaign.tool("sbatch", turn_up)
    assert campaign.submit(two[1])["id"] == "102"


def test_a_silent_queue_is_not_an_empty_one(finished, two, tmp_path):
    finished.tool("squeue", "echo Unable to contact slurm controller >&2; exit 1")
    assert finished.states() == ["done", "done"]
    (finished.results / "a.npz").unlink()
    assert "Unable to contact" in finished.submit(*two, status=1)["said"]
    assert "Unable to contact" in finished.wirespeed("status", "out", status=1).stderr


@pytest.mark.parametrize(
    ("directive", "ours"),
    [
        ("--mem-per-cpu=2G", "--mem="),
        ("--gpus=a100:1", "--gres="),
        ("-G1", "--gres="),
        ("--cpus-per-gpu 8", "--cpus-per-task="),
    ],
)
def test_our_requests_yield_to_directives_that_exclude_them(campaign, two, directive, ours):
    campaign.submit(two[0], "--gpus", 1, "--directive=--gpus-is-no-option")
    campaign.submit(two[0], "--gpus", 1, f"--directive={directive}")
    assert [ours in (campaign.results / f"farm/{number}/jobs.sbatch").read_text() for number in (1, 2)] == [True, False]


def test_a_record_without_a_gpu_cannot_size_a_gpu_job(wirespeed, two):
    wirespeed("monitor", "-o", "cpu.sqlite", "--", "sleep", 1)
    done = wirespeed("submit", "--dry-run", "--to=slurm", two[0], "-o", "out", "--record=cpu.sqlite", *TOY_OPTIONS)
    assert "it saw no GPU at work" in done.stderr


def test_only_a_campaigns_folder_has_a_status(wirespeed):
    assert "not a folder of results" in wirespeed("status", ".", status=2).stderr
