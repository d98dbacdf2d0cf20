"""A campaign that meets all that goes wrong on a farm, with our chain and with a program that is not ours."""

import gzip
import json
import os
import signal
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from cards import wait_until
from frames import assert_same, many_frames, read, write
from test_farm import TOY

TOTAL, EACH_JOB = 200, 20
DAMAGED, REMOTE = 7, range(120, 160)  # jobs 6 and 7 read from the server


class Campaign:
    def __init__(self, pool, xrootd, is_ours):
        self.pool, self.node, self.is_ours = pool, pool.node, is_ours
        self.folder = pool.folder / ("ours" if is_ours else "theirs")
        self.results = self.folder / "results"
        self.folder.mkdir()
        self.files = [(xrootd.files if n in REMOTE else self.folder) / f"{n}.npz" for n in range(TOTAL)]
        self.inputs = [f"{xrootd.url}/{path.name}" if n in REMOTE else path for n, path in enumerate(self.files)]
        for number, path in enumerate(self.files):
            write(path, many_frames(1, seed=number, ticks=100))
        self.files[DAMAGED].write_bytes(b"damaged")
        script = self.folder / "pack"
        script.write_text('#!/bin/sh\ngrep -q ^PK "$1" || { echo "error: no zip" >&2; exit 3; }\ngzip < "$1" > "$2"\n')
        script.chmod(0o755)
        self.work = TOY if is_ours else ["--gpus=0", "--", script.relative_to(self.node.folder), "{input}", "{output}"]

    def submit(self, *options, status=0):
        outage = ["--env=WIRESPEED_TRANSFER_ATTEMPTS=1", "--env=XRD_CONNECTIONRETRY=1", "--env=XRD_CONNECTIONWINDOW=1"]
        common = ["--to", self.pool.name, "-o", self.results, "--cpus=1", "--retries=0", f"--files-per-job={EACH_JOB}"]
        return self.node.wirespeed("submit", *common, *outage, *self.inputs, *options, *self.work, status=status)

    def status(self):
        return self.node.wirespeed("status", self.results)["inputs"]

    def settled(self):
        """The states, once nothing moves."""
        wait_until(lambda: not {"queued", "running"} & {each["state"] for each in self.status()}, 300)
        return [each["state"] for each in self.status()]

    def successes(self):
        """How often each input has been done, by the jobs' own logs."""
        counts = Counter()
        for entry in self.results.glob("farm/*/submission.json"):
            for job, inputs in enumerate(json.loads(entry.read_text())["inputs"]):
                for log in entry.parent.glob(f"{job}/**/*.jsonl"):
                    lines = map(json.loads, filter(None, log.read_text().splitlines()))
                    counts.update(inputs[line["input"]] for line in lines if line.get("exit_status") == 0)
        return [counts[str(each)] for each in self.inputs]


def worker_pids():
    """These tests' namespace has no processes but their own."""
    pids = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            pids += [int(folder.name)] * (b"\0work\0" in (folder / "cmdline").read_bytes())
    return pids


@pytest.mark.parametrize("is_ours", [True, False], ids=["ours", "theirs"])
def test_two_hundred_inputs(pool, xrootd, is_ours):
    campaign = Campaign(pool, xrootd, is_ours)
    array = campaign.submit(pool.HOLD)["id"]
    assert campaign.settled() == ["held"] * TOTAL
    assert campaign.submit()["queued"] == TOTAL

    # The server is down for job 6. Job 7 waits for it for ever, and is killed. Job 8 is removed before it starts.
    xrootd.process.send_signal(signal.SIGSTOP)
    pool.release(array, 7)
    wait_until(lambda: len(worker_pids()) == 2)  # with its monitor
    wait_until(lambda: [each["state"] for each in campaign.status()[140:160]] == ["running"] * EACH_JOB)
    for pid in worker_pids():
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    campaign.settled()
    xrootd.stop()
    pool.remove(array, 8)
    pool.release(array, *range(7), 9)
    expected = ["done"] * 120 + ["failed"] * 40 + ["missing"] * 20 + ["done"] * 20
    expected[DAMAGED] = "failed"
    assert campaign.settled() == expected
    wait_until(pool.is_empty)
    status = campaign.status()
    assert "refused" in status[120]["cause"].lower() or "connect" in status[120]["cause"].lower()
    assert "killed" in status[140]["cause"]
    assert [status[number]["attempts"] for number in (0, DAMAGED, 120, 140, 160)] == [1, 1, 1, 1, 0]
    assert all(status[number]["node"] for number in (0, DAMAGED, 120))

    os.truncate(campaign.results / "50.npz", 100)
    assert campaign.status()[50]["cause"].startswith("its result is damaged")
    xrootd.start()
    final = campaign.submit("--wait", status=1)
    assert (final["done"], final["submitted"]) == (138, 62)
    (named,) = final["missing"]
    assert named.startswith(f"{campaign.files[DAMAGED]}: ")
    assert campaign.settled() == ["failed" if number == DAMAGED else "done" for number in range(TOTAL)]
    assert campaign.successes() == [{DAMAGED: 0, 50: 2}.get(number, 1) for number in range(TOTAL)]

    good = [path for path in campaign.files if path != campaign.files[DAMAGED]]
    if is_ours:
        pool.node.wirespeed("process", *good, "-o", f"{campaign.folder}/local/", *TOY)
    for path in good:
        if is_ours:
            assert_same(read(campaign.results / path.name), read(campaign.folder / "local" / path.name))
        else:
            assert gzip.decompress((campaign.results / path.name).read_bytes()) == path.read_bytes()


def test_a_retry_does_only_what_is_left(pool, node):
    folder = pool.folder / "retry"
    folder.mkdir()
    inputs = [folder / name for name in "abc"]
    for path in inputs:
        path.write_text(path.name)
    script = f'cat "$0" | tee -a {folder}/calls; [ "$(cat {folder}/calls)" != ab ]'
    options = "--to", pool.name, "-o", folder / "out", "--gpus=0", "--files-per-job=3"
    array = node.wirespeed("submit", *options, *inputs, "--", "sh", "-c", script)["id"]
    wait_until(lambda: pool.hurry(array, 0) or pool.is_empty())
    assert (folder / "calls").read_text() == "abcb"
    status = node.wirespeed("status", folder / "out")["inputs"]
    assert [(each["state"], each["attempts"]) for each in status] == [("done", 1), ("done", 2), ("done", 1)]


def test_a_job_that_can_never_start_is_named(pool, node):
    never = ["--cpus=64"] if pool.name == "condor" else ["--minutes=2000"]
    answer = node.wirespeed(
        "submit", "--to", pool.name, "-o", pool.folder / "never", "--gpus=0", *never, "--wait", "--", "true", status=1
    )
    pool.remove(answer["id"], 0)
    assert ("no machine has 64 cores" if pool.name == "condor" else "PartitionTimeLimit") in answer["missing"][0]


def test_jobs_that_htcondor_has_not_made_yet_are_queued(pool, node):
    if pool.name != "condor":
        pytest.skip("Slurm lists all of an array")
    options = (
        "--to=condor",
        "-o",
        pool.folder / "late",
        "--gpus=0",
        "--directive=max_materialize = 1",
        "--directive=requirements = false",
    )
    words = *options, "/etc/passwd", "/etc/group", "/etc/hosts", "--", "cat"
    array = node.wirespeed("submit", *words)["id"]
    again = node.wirespeed("submit", *words)
    node.run("condor_rm", array)
    assert again["queued"] == 3


def test_results_go_back_to_an_xrootd_server(node, xrootd):
    write(xrootd.files / "in.npz", many_frames(2))
    node.wirespeed("process", f"{xrootd.url}/in.npz", "-o", f"{xrootd.url}/new/folder/", *TOY)
    node.wirespeed("process", xrootd.files / "in.npz", "-o", xrootd.folder / "local.npz", *TOY)
    assert_same(read(xrootd.files / "new/folder/in.npz"), read(xrootd.folder / "local.npz"))
    provenance = json.loads((xrootd.files / "new/folder/in.npz.json").read_text())
    assert provenance["remote_inputs"][0]["checksum"].startswith("adler32:")
    absent = node.start("wirespeed", "process", f"{xrootd.url}/absent.npz", "-o", "absent.npz", *TOY)
    assert ("no such file" in absent.communicate()[1].lower(), absent.returncode) == (True, 2)
