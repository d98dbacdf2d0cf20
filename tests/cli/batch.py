"""A stand-in for Slurm, whose queue a test writes and whose jobs it runs by hand. tests/farm has the real one."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

from frames import TOY_OPTIONS


class Campaign:
    def __init__(self, wirespeed):
        self.wirespeed, self.results, self.tools = wirespeed, wirespeed.folder / "out", wirespeed.folder / "slurm"
        self.tools.mkdir()
        self.queue()
        self.tool("sbatch", "echo 101")
        self.tool("squeue", f'echo "$@" >> {self.tools}/asked; cat {self.tools}/queue')
        self.tool("scontrol", "echo ClusterName = home")

    def tool(self, name, script):
        (self.tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.tools / name).chmod(0o755)

    def queue(self, *jobs, submission=1, name=None):
        """Each is a job's number, its reason and its state."""
        name = name or (jobs and self.entry(submission)["name"])
        lines = (f"101 {number} {reason}|{state}|node7|{name} {name}\n" for number, reason, state in jobs)
        (self.tools / "queue").write_text("".join(lines))

    def entry(self, submission):
        return json.loads((self.results / f"farm/{submission}/submission.json").read_text())

    def submit(self, *arguments, status=0):
        chain = [] if "--" in arguments else TOY_OPTIONS
        words = ["submit", "--json", "--to", "slurm", "--device", "cpu", "-o", "out", *chain, *arguments]
        done = self.wirespeed(*words, status=status)
        return json.loads(done.stdout or "{}") | {"said": done.stderr}

    def run(self, submission, *jobs):
        """Gives their exit statuses."""
        folder, statuses = self.results / f"farm/{submission}", []
        for job in jobs or range(len(self.entry(submission)["inputs"])):
            with (folder / f"{job}/errors.txt").open("a") as errors:
                statuses.append(subprocess.run([folder / "job.sh", str(job)], stderr=errors).returncode)
        return statuses

    def inputs(self, *options):
        return self.wirespeed.json("status", "out", *options)["inputs"]

    def states(self, *options):
        return [each["state"] for each in self.inputs(*options)]

    def make_up(self, jobs, rare_cause):
        """One real job's files, copied for many on 20 nodes. Every job fails on node07, and node12 is slow."""
        (folder := self.wirespeed.folder / "in").mkdir()
        for number in range(jobs):
            (folder / f"{number}.raw").write_text("raw")
        (folder / "list").write_text("".join(f"in/{number}.raw\n" for number in range(jobs)))
        self.submit("--list", "in/list", "--files-per-job=1", "--cpus=1", "--memory=8G", "--", "cat")
        self.run(1, 0)
        model = shutil.move(self.results / "farm/1/0/record-1-0-1.sqlite", folder)
        provenance = (self.results / "0.raw.out.job.json").read_text()
        for number in range(jobs):
            job, node, began = self.results / f"farm/1/{number}", f"node{number % 20:02}", 60 * (number // 20)
            seconds = 150 if node == "node12" else 50 + number % 9
            cause = (
                f"cuda:0 cannot be used: error {number % 3}" if node == "node07" else rare_cause * (number % 250 == 3)
            )
            ending = {"input": 0, "ended_unix_s": began + seconds, "exit_status": int(bool(cause)), "cause": cause}
            lines = {"began_unix_s": began, "node": node}, ending
            (job / "wirespeed-attempts.jsonl").write_text("\n".join(map(json.dumps, lines)))
            with closing(sqlite3.connect(shutil.copy(model, job / "record.sqlite"))) as record:
                record.executescript(f"""
                    PRAGMA synchronous = OFF; DELETE FROM host_samples;
                    INSERT INTO host_samples VALUES ({seconds}, 1, {seconds}, 900, 0, 0);
                    UPDATE run SET name = 'job 1.{number}', host = '{node}', elapsed_s = {seconds},
                        exit_status = {ending["exit_status"]};""")
            if not cause:
                (self.results / f"{number}.raw.out").write_text("raw")
                (self.results / f"{number}.raw.out.job.json").write_text(provenance)
