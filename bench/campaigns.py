"""How long `status` takes on a large campaign that has ended."""

import os
import subprocess
import time
from pathlib import Path
from typing import Any

INPUTS, INPUTS_PER_JOB = 100_000, 100


def status_time(program: Path, scratch: Path) -> dict[str, Any]:
    """One job runs, beside a stand-in for Slurm. Its log, result and provenance are copied for all the others."""
    for tool, script in {"sbatch": "echo 1", "squeue": "", "scontrol": "echo ClusterName = home"}.items():
        (scratch / tool).write_text(f"#!/bin/sh\n{script}\n")
        (scratch / tool).chmod(0o755)
    names = [f"{number}.raw" for number in range(INPUTS)]
    for name in names:
        (scratch / name).write_text("raw")
    (scratch / "list").write_text("\n".join(names))

    def run(*command: str | Path) -> tuple[float, str]:
        environment = os.environ | {"PATH": f"{scratch}:{os.environ['PATH']}"}
        start = time.perf_counter()
        done = subprocess.run(command, cwd=scratch, env=environment, check=True, capture_output=True, text=True)
        return time.perf_counter() - start, done.stdout

    options = ["--to=slurm", "--gpus=0", "--list=list", f"--files-per-job={INPUTS_PER_JOB}"]
    submit_s, _ = run(program, "submit", *options, "-o", "out", "--", "cat")
    jobs = scratch / "out/farm/1"
    run(jobs / "job.sh", "0")
    attempts = (jobs / "0/wirespeed-attempts.jsonl").read_text()
    provenance = next((scratch / "out").glob("*.job.json")).read_text()
    for job in range(INPUTS // INPUTS_PER_JOB):
        (jobs / f"{job}/wirespeed-attempts.jsonl").write_text(attempts)
    for name in names:
        (scratch / f"out/{name}.out").write_text("raw")
        (scratch / f"out/{name}.out.job.json").write_text(provenance)

    first_s, _ = run(program, "status", "out")
    later_s, said = run(program, "status", "out")
    return {"submit_s": submit_s, "first_s": first_s, "later_s": later_s, "correct": f"{INPUTS} done" in said}
