"""Jobs that are evicted, killed, run out of disk or meet a bad frame."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

from frames import ROOT, TOY_MODEL, TOY_OPTIONS, assert_same, many_frames, read, write

FRAMES = 120


def start(wirespeed, *arguments):
    return subprocess.Popen(wirespeed.command("process", *arguments, *TOY_OPTIONS), cwd=wirespeed.folder)


def journalled(wirespeed):
    """The lines of all journals, or -1 while one is being replaced."""
    try:
        return sum(path.read_bytes().count(b"\n") for path in wirespeed.folder.rglob("*.journal"))
    except FileNotFoundError:
        return -1


def wait_for_progress(wirespeed, job, lines):
    while job.poll() is None and journalled(wirespeed) < lines:
        time.sleep(0.001)


def interrupted(wirespeed, name, *options):
    """Fails on the third frame, and so leaves two."""
    frames = many_frames(4)
    frames["frame_*_2"] = np.full((110, 9), np.nan)
    write(wirespeed.folder / "in.tar", frames)
    assert "holds the frames that were finished" in wirespeed.toy("in.tar", "-o", name, *options, status=2).stderr


@pytest.mark.parametrize("name", ["out.npz", "out.tar", "out.tar.gz"])
def test_sigterm_leaves_a_valid_partial_file(wirespeed, device, name):
    write(wirespeed.folder / "in.tar", many_frames(3))
    arguments = [*700 * ["in.tar"], "--renumber", "--sparse", "--device", device]
    job = start(wirespeed, *arguments, "-o", name)
    wait_for_progress(wirespeed, job, 5)
    job.terminate()
    assert job.wait() == -signal.SIGTERM
    assert sorted(path.name for path in wirespeed.folder.glob("*out*")) == [f"{name}.journal", f"{name}.partial"]
    kept = read(wirespeed.folder / f"{name}.partial")
    assert len(kept) == 6 * (journalled(wirespeed) - 1)
    np.testing.assert_array_equal(kept["charge_*_3"], kept["charge_*_0"])


@pytest.mark.parametrize(
    ("output", "options"), [("out.npz", []), ("out.tar.gz", []), ("out/", ["--sparse"]), ("out.tar", ["--continuous"])]
)
def test_twenty_kills_lose_and_repeat_nothing(wirespeed, output, options):
    frames = list(many_frames(FRAMES, ticks=900).items())
    inputs = [write(wirespeed.folder / f"in{part}.tar", frames[part * 90 :][:90]) for part in range(FRAMES // 30)]
    arguments = [*inputs, "--device", "cpu", *options, "-o"]
    (wirespeed.folder / "unbroken").mkdir()
    wirespeed.toy(*arguments, f"unbroken/{output}")

    chance, killed = random.Random(output), 0
    while killed < 20:
        job = start(wirespeed, *arguments, output, "--resume")
        if chance.random() < 0.7:
            wait_for_progress(wirespeed, job, max(journalled(wirespeed), 0) + 1)
        time.sleep(chance.choice([0.005, 0.02, 0.1]) * chance.random())
        job.kill()
        assert job.wait() in (0, -signal.SIGKILL)
        killed += 1
    assert wirespeed.json("process", *arguments, output, "--resume", *TOY_OPTIONS)["resumed_frames"] > 0

    for name in [f"out/{path.name}" for path in inputs] if output == "out/" else [output]:
        assert (wirespeed.folder / name).read_bytes() == (wirespeed.folder / "unbroken" / name).read_bytes()
    assert journalled(wirespeed) == 0


@pytest.mark.parametrize("name", ["out.npz", "out.tar"])
def test_a_full_disk_leaves_what_fitted(wirespeed, name):
    write(wirespeed.folder / "in.tar", many_frames(20))
    wirespeed.toy("in.tar", "-o", f"whole-{name}")
    room = (wirespeed.folder / f"whole-{name}").stat().st_size // 2
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
    assert "writing failed" in wirespeed.toy("in.tar", "-o", name, status=1, preexec_fn=limit).stderr
    kept, whole = read(wirespeed.folder / f"{name}.partial"), read(wirespeed.folder / f"whole-{name}")
    assert len(kept) >= 4 * 7
    assert_same(kept, dict(list(whole.items())[: len(kept)]))
    answer = wirespeed.json("process", "in.tar", "-o", name, "--resume", *TOY_OPTIONS)
    assert (answer["frames"], answer["resumed_frames"]) == (20, len(kept) // 4)
    assert_same(read(wirespeed.folder / name), whole)


@pytest.mark.parametrize("is_finished", [False, True])
@pytest.mark.parametrize("change", ["input", "model", "--sparse", "detector"])
def test_resuming_another_job_is_refused(wirespeed, change, is_finished):
    interrupted(wirespeed, "out.npz")
    if is_finished:
        wirespeed.toy("in.tar", "-o", "out.npz", "--keep-going", status=2)
    options = list(TOY_OPTIONS)
    if change == "input":
        with (wirespeed.folder / "in.tar").open("r+b") as file:
            file.seek(5000)
            file.write(b"\x11")
    elif change == "model":
        options[-1] = TOY_MODEL.with_name("paper-running.ts")
    elif change == "detector":
        shutil.copy(ROOT / "tests/support/toy-response.json.bz2", wirespeed.folder)
        options[1] = wirespeed.folder / "other.jsonnet"
        options[1].write_text(f"(import '{TOY_OPTIONS[1]}') {{ bad_channels: [3] }}")
    else:
        options.append(change)
    before = {path: path.read_bytes() for path in wirespeed.folder.glob("out*")}
    message = wirespeed("process", "in.tar", "-o", "out.npz", "--resume", *options, status=2).stderr
    assert f"cannot be resumed, since the {change}" in message
    assert {path: path.read_bytes() for path in wirespeed.folder.glob("out*")} == before


def test_a_job_may_move_and_change_its_device(wirespeed, device):
    interrupted(wirespeed, "out.npz", "--device", device)
    journal = wirespeed.folder / "out.npz.journal"
    journal.write_text(journal.read_text().replace('"name":"cpu"', '"name":"cuda:0"') + '{"cut off')
    (wirespeed.folder / "moved").mkdir()
    for name in "in.tar", "out.npz.partial", "out.npz.journal":
        shutil.copyfile(wirespeed.folder / name, wirespeed.folder / "moved" / name)
    wirespeed.toy("moved/in.tar", "-o", "moved/out.npz", "--resume", "--keep-going", "--device", "cpu", status=2)
    devices = json.loads((wirespeed.folder / "moved/out.npz.json").read_text())["devices"]
    first = "opencl:0" if device == "opencl" else "cuda:0"
    assert [(each["first_frame_index"], each["device"]["name"]) for each in devices] == [(0, first), (2, "cpu")]


def test_two_jobs_cannot_write_one_output(wirespeed):
    write(wirespeed.folder / "in.tar", many_frames(3))
    job = start(wirespeed, *3000 * ["in.tar"], "--renumber", "--sparse", "-o", "out.npz")
    wait_for_progress(wirespeed, job, 2)
    job.send_signal(signal.SIGSTOP)
    message = wirespeed.toy("in.tar", "-o", "out.npz", status=2).stderr
    job.kill()
    job.wait()
    assert "another job is writing it" in message


@pytest.mark.parametrize("options", [[], ["--continuous"]])
def test_keep_going_skips_and_names_each_fault(wirespeed, options):
    frames = many_frames(6)
    frames["frame_*_1"] = np.full((110, 9), np.nan)
    del frames["tickinfo_*_3"]
    os.truncate(path := write(wirespeed.folder / "in.tar", frames), path.stat().st_size - 40_000)
    (wirespeed.folder / "junk.npz").write_text("no archive" * 100)
    done = wirespeed.toy("junk.npz", "in.tar", "-o", "out.npz", "--keep-going", "--json", *options, status=2)
    causes = [
        "junk.npz: it is neither",
        '"frame_*_1.npy": channel 0, tick 0',
        '"tickinfo_*_3.npy" is missing',
        "cut short",
    ]
    for cause, said in zip(causes, json.loads(done.stdout)["skipped"], strict=True):
        assert cause in said
        assert said in done.stderr
    wirespeed.toy(write(wirespeed.folder / "good.tar", many_frames(6)), "-o", "good.npz")
    good = read(wirespeed.folder / "good.npz")
    assert_same(read(wirespeed.folder / "out.npz"), {name: a for name, a in good.items() if name[-1] in "024"})


def test_keep_going_ends_at_a_fault_of_the_job_itself(wirespeed):
    write(wirespeed.folder / "in.tar", many_frames(3))
    shutil.copy(ROOT / "tests/support/toy-response.json.bz2", wirespeed.folder)
    change = "presets+: { spng+: { V+: { filters+: { loose: null } } } }"  # which the model reads
    (wirespeed.folder / "unfit.jsonnet").write_text(f"(import '{TOY_OPTIONS[1]}') {{ {change} }}")
    unfit = ["--detector=unfit.jsonnet", *TOY_OPTIONS[2:]]
    said = wirespeed("process", "in.tar", "-o", "out.npz", "--keep-going", *unfit, status=2).stderr
    assert "loose" in said
    assert "skipped" not in said
    assert not list(wirespeed.folder.glob("out*"))


def test_keep_going_ends_at_a_budget_that_is_too_small(wirespeed):
    if not any(each["usable"] for each in wirespeed.json("devices")["devices"] if each["name"].startswith("opencl")):
        pytest.skip("no OpenCL device")
    write(wirespeed.folder / "in.tar", many_frames(3))
    said = wirespeed.toy(
        "in.tar", "-o", "out.npz", "--keep-going", "--device=opencl", "--gpu-memory=1M", status=2
    ).stderr
    assert said.count("MiB are needed") == 1
    assert "skipped" not in said


@pytest.mark.parametrize("name", ["out.npz", "out.tar", "out.tar.gz", "out.tar.zst"])
@pytest.mark.parametrize(("place", "kept"), [(0.2, 0), (0.7, 1)])
def test_a_damaged_partial_output_is_kept_only_up_to_the_damage(wirespeed, name, place, kept):
    interrupted(wirespeed, name)
    partial = wirespeed.folder / f"{name}.partial"
    with partial.open("r+b") as file:
        file.seek(int(place * partial.stat().st_size))
        file.write(b"\x55" * 8)
    answer = wirespeed.json("process", "in.tar", "-o", name, "--resume", "--keep-going", *TOY_OPTIONS, status=2)
    assert answer["resumed_frames"] == kept or (name.count(".") == 2 and answer["resumed_frames"] < kept)
    wirespeed.toy("in.tar", "-o", f"whole-{name}", "--keep-going", status=2)
    assert (wirespeed.folder / name).read_bytes() == (wirespeed.folder / f"whole-{name}").read_bytes()


def test_resuming_a_finished_job_leaves_all_its_outputs_alone(wirespeed):
    write(wirespeed.folder / "in.tar", many_frames(2))
    arguments = ["in.tar", "-o", "out.npz", "--dump=stages.npz", "--profile=trace.json", "--resume"]
    wirespeed.toy(*arguments)
    before = {path: path.read_bytes() for path in wirespeed.folder.iterdir()}
    wirespeed.toy(*arguments)
    assert {path: path.read_bytes() for path in wirespeed.folder.iterdir()} == before


def test_a_finished_output_that_is_damaged_is_made_anew(wirespeed):
    write(wirespeed.folder / "in.tar", many_frames(2))
    wirespeed.toy("in.tar", "-o", "out.tar")
    whole = (wirespeed.folder / "out.tar").read_bytes()
    (wirespeed.folder / "out.tar").write_bytes(whole[:2000] + b"\x55" * 8 + whole[2008:])
    assert "is damaged, and is begun anew" in wirespeed.toy("in.tar", "-o", "out.tar", "--resume").stderr
    assert (wirespeed.folder / "out.tar").read_bytes() == whole


def test_the_journal_of_a_later_version_is_refused(wirespeed):
    interrupted(wirespeed, "out.npz")
    journal = wirespeed.folder / "out.npz.journal"
    head, _, lines = journal.read_text().partition("\n")
    journal.write_text(json.dumps(json.loads(head) | {"journal": 99}) + "\n" + lines)
    assert "from another version" in wirespeed.toy("in.tar", "-o", "out.npz", "--resume", status=2).stderr
