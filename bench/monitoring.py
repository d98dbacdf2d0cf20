"""Checks `wirespeed monitor` on a real card: against nvidia-smi, and for what it costs."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import measure

TORCH_JOB = """
import time, torch
layers = torch.nn.Sequential(*[torch.nn.Linear(4096, 4096) for _ in range(12)]).cuda()
optimiser = torch.optim.Adam(layers.parameters())
end = time.time() + 15
while time.time() < end:
    optimiser.zero_grad()
    layers(torch.randn(8192, 4096, device="cuda")).square().mean().backward()
    optimiser.step()
    torch.cuda.synchronize()
"""
TORCH: measure.Command = [sys.executable, "-c", TORCH_JOB]


def agreement(program: Path, command: measure.Command, record: Path) -> dict[str, Any]:
    """Monitors a job while nvidia-smi logs card 0. The log stays beside the record, and `report` does not read it."""
    fields = "timestamp,index,utilization.gpu,memory.used,power.draw,temperature.gpu"
    log = record.with_suffix(".csv")
    with log.open("w") as file:
        poller = subprocess.Popen(
            ["nvidia-smi", "--id=0", f"--query-gpu={fields}", "--format=csv", "-lms", "100"], stdout=file
        )
        figures = measure.run([program, "monitor", "--json", "--interval=0.1", "-o", record, "--", *command]).answer
        poller.terminate()
        poller.wait()
    rows = [line.split(", ") for line in log.read_text().splitlines()[1:-1]]
    memory = [figures["gpus"][0]["memory_peak_mib"], max(float(row[3].split()[0]) for row in rows)]
    power = [figures["gpus"][0]["power_mean_w"], statistics.mean(float(row[4].split()[0]) for row in rows)]
    run = figures["runs"][0]
    return {
        "memory_peak_mib": memory,
        "power_mean_w": power,
        "energy_over_time_w": run["energy_j"] / run["elapsed_s"],
        "job_memory_peak_mib": figures["gpus"][0]["job_memory_peak_mib"],
        "monitor_cpu_percent": run["monitor_cpu_percent"],
        "correct": abs(memory[0] / memory[1] - 1) < 0.02 and abs(power[0] / power[1] - 1) < 0.05,
    }


def slowdown(program: Path, frame_time: measure.Command, record: Path, pairs: int = 6) -> dict[str, Any]:
    """The frame time alone and under the monitor, by turns."""
    times: dict[bool, list[float]] = {False: [], True: []}
    monitor: measure.Command = [program, "monitor", "--interval=0.1", "-o", record, "--"]
    for turn in range(2 * pairs):
        is_watched = turn % 4 in (1, 2)
        printed = subprocess.run(
            [*(monitor if is_watched else []), *frame_time], capture_output=True, check=True
        ).stdout
        times[is_watched].append(round(json.loads(printed)["frame_time_ms"]["median"], 4))
        time.sleep(0.2)
    percent = 100 * (statistics.median(times[True]) / statistics.median(times[False]) - 1)
    return {"alone_ms": times[False], "monitored_ms": times[True], "slowdown_percent": percent, "correct": True}
