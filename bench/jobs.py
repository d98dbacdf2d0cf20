"""Job time: what each further anode frame adds to a job that goes from raw DAQ files to a sparse file."""

import os
import statistics
from pathlib import Path
from typing import Any

import numpy as np

import measure

RECORDS, ANODES, REPEATS = 8, 4, 3
CHAIN = ["--detector=pdhd-data", "--device=cuda:0", "--sparse"]
EVENTS = [
    "--start-us=-250",
    "--detector=pdhd-data",
    "--all-anodes",
    "--kind=cosmics",
    "--coherent-noise=1",
    f"--events={RECORDS}",
]


def same_arrays(first: Path, second: Path) -> bool:
    """To the byte, but for the order of each mask's spans."""

    def contents(path: Path) -> dict[str, object]:
        with np.load(path) as file:
            return {
                name: sorted(a.tolist()) if name.startswith("chanmask") else a.tobytes() for name, a in file.items()
            }

    return contents(first) == contents(second)


def records(program: Path, path: Path) -> Path:
    if not path.exists():
        measure.run([program, "simulate", "--json", *EVENTS, "-o", path])
    return path


def job_time(programs: Path, scratch: Path, cores: list[int]) -> dict[str, Any]:
    """On each number of cores, three times: a job of one file, a longer job, and a plain read of the same files."""
    program = programs / "wirespeed"
    raw, arrays = (records(program, scratch / name) for name in ("raw.hdf5", "same.tar"))
    for path in raw, arrays:
        rois = measure.run([program, "process", "--json", *CHAIN, path, "-o", path.with_suffix(".npz")]).answer["rois"]
    figures: dict[str, Any] = {"correct": same_arrays(raw.with_suffix(".npz"), arrays.with_suffix(".npz"))}

    for count in cores:
        confined = measure.on_cores(sorted(os.sched_getaffinity(0))[:count])
        files = min(6 * count, 32)
        jobs, reads, peak = [], [], 0.0
        for _ in range(REPEATS):
            runs = []
            for copies in 1, 1 + files:
                output = scratch / "job.npz"
                runs.append(
                    measure.run(
                        [*confined, program, "process", "--json", *CHAIN, "--renumber", *copies * [raw], "-o", output]
                    )
                )
                figures["correct"] &= runs[-1].answer["rois"] == copies * rois
                output.unlink()
            read = measure.run([*confined, programs / "wirespeed_plain_read", "cuda:0", *files * [raw]])
            jobs.append(1000 * (runs[1].seconds - runs[0].seconds) / (files * RECORDS * ANODES))
            reads.append(1000 * read.answer["seconds"] / (files * RECORDS * ANODES))
            peak = max(peak, runs[1].host_peak_mib)
        ratio = statistics.median(jobs) / statistics.median(reads)
        figures[f"{count} cores"] = {"job_ms": jobs, "plain_read_ms": reads, "ratio": ratio, "host_peak_mib": peak}
    return figures
