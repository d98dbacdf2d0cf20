#!/usr/bin/env python3
"""Measures the figures of docs/performance.md, and prints one line of JSON for each benchmark.

WIRESPEED_REFERENCE_DIR names the folder with cases/, data/ and tools/. The exit status is 1 if a result is wrong.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import campaigns
import far_detectors
import hosts
import inputs
import jobs
import measure
import models
import monitoring
import streams

Figures = dict[str, Any]


class Benchmarks:
    def __init__(self, programs: Path, reference: Path, scratch: Path) -> None:
        self.programs = programs
        self.reference = reference
        self.scratch = scratch
        self.adc = reference / "cases/cosmics-adc.npz"
        self.narrow = reference / "cases/unet16.ts"
        self.result = scratch / "result.npz"

    def all(self) -> dict[str, Callable[[], Figures]]:
        return {
            "gpu-job": lambda: jobs.job_time(self.programs, self.scratch, [1, 4, 8]),
            "gpu-module": lambda: self.module("cuda:0"),
            "gpu-fdvd": lambda: far_detectors.small_anodes(self.programs, self.scratch, "cuda:0"),
            "gpu-triton-npz": lambda: self.shared_card("pdhd", self.npz(120)),
            "gpu-triton-raw": lambda: self.shared_card(
                "pdhd-data", 2 * [jobs.records(self.programs / "wirespeed", self.scratch / "raw.hdf5")]
            ),
            "gpu-wire-cell": lambda: hosts.inside_wire_cell(
                self.programs / "wirespeed", self.adc, self.scratch, "cuda:0"
            ),
            "gpu-best-events": lambda: streams.quiet_and_busy(self.programs, self.scratch, "cuda:0"),
            "gpu-best": lambda: self.frame_time("--frames=600", on_gpu=True) | self.quality(),
            "gpu-best-2-streams": lambda: self.frame_time("--streams=2", "--steady-only", on_gpu=True) | self.quality(),
            "gpu-best-c-order": lambda: self.frame_time("--c-order", "--steady-only", on_gpu=True) | self.quality(),
            "gpu-best-long": lambda: self.long_frames(on_gpu=True),
            "gpu-best-lengths": self.lengths,
            "gpu-conditioning": lambda: streams.conditioning(self.programs, self.scratch, "cuda:0"),
            "gpu-packed": lambda: streams.packed(self.programs, self.scratch, "cuda:0"),
            "gpu-neighbour": lambda: streams.beside_a_neighbour(self.programs, self.scratch, "cuda:0"),
            "gpu-files-tar": lambda: self.files(self.tar(100), "out.tar"),
            "gpu-files-npz": lambda: self.files(self.npz(100), "out.npz", "--sparse"),
            "gpu-start": self.start,
            "gpu-flat-memory": self.flat_memory,
            "gpu-budget": self.budget,
            "gpu-monitor-torch": lambda: monitoring.agreement(
                self.programs / "wirespeed", monitoring.TORCH, self.scratch / "torch.sqlite"
            ),
            "gpu-monitor-ours": lambda: monitoring.agreement(
                self.programs / "wirespeed", self.steady(3000), self.scratch / "ours.sqlite"
            ),
            "gpu-monitor-cost": lambda: monitoring.slowdown(
                self.programs / "wirespeed", self.steady(800), self.scratch / "cost.sqlite"
            ),
            "gpu-spng": lambda: self.gpu_spng(self.wide()) | self.parity(0.99, 0.03),
            "gpu-spng-c-order": lambda: (
                self.gpu_spng(self.wide(), "--c-order", "--steady-only") | self.parity(0.99, 0.03)
            ),
            "gpu-spng-fp32": lambda: (
                self.gpu_spng(self.wide(), "--precision=fp32", "--frames=30", "--steady-only")
                | self.parity(0.999, 0.01)
            ),
            "gpu-spng-per-image": self.gpu_spng_per_image,
            "gpu-spng-narrow": lambda: self.gpu_spng(self.narrow) | self.parity(0.99, 0.03),
            "gpu-python": self.python,
            "opencl-best": lambda: self.frame_time("--repeats=3", on_gpu=True, card="opencl:0") | self.quality(),
            "opencl-budget": lambda: self.budget("opencl:0"),
            "cpu-best": lambda: self.cpu() | self.quality(),
            "cpu-best-long": lambda: self.long_frames(on_gpu=False),
            "cpu-module": lambda: self.module("cpu"),
            "cpu-fdvd": lambda: far_detectors.small_anodes(self.programs, self.scratch, "cpu"),
            "cpu-packed": lambda: streams.packed(self.programs, self.scratch, "cpu"),
            "cpu-threads": self.threads,
            "cpu-campaign": lambda: campaigns.status_time(self.programs / "wirespeed", self.scratch),
            "cpu-spng-narrow": lambda: self.cpu("--preset", "spng", "--model", self.narrow) | self.parity(0.999, 0.01),
        }

    def module(self, device: str) -> Figures:
        return far_detectors.whole_record(self.programs / "wirespeed", self.reference / "data", self.scratch, device)

    def shared_card(self, detector: str, files: list[Path]) -> Figures:
        return hosts.shared_card(self.programs / "wirespeed", self.scratch, detector, files, "cuda:0")

    def wide(self) -> Path:
        return models.widened(self.reference, self.scratch)

    def steady(self, frames: int) -> measure.Command:
        return streams.stream(self.programs, self.adc, "cuda", "--steady-only", frames=frames)

    def frame_time(self, *options: str | Path, on_gpu: bool, card: str = "cuda:0") -> Figures:
        program = self.programs / "wirespeed_frame_time"
        device = card if on_gpu else "cpu"
        run = measure.run([program, self.adc, "--result", self.result, "--device", device, *options], on_gpu)
        return run.answer | ({"gpu_peak_mib": run.gpu_peak_mib} if on_gpu else {})

    def process(self, *options: str | Path, watch_gpu: bool = False) -> measure.Run:
        return measure.run([self.programs / "wirespeed", "process", "--json", *options], watch_gpu)

    def tar(self, frames: int) -> list[Path]:
        return [inputs.tar_file(self.adc, self.scratch / f"{frames}.tar", frames)]

    def npz(self, frames: int) -> list[Path]:
        return inputs.deflated_files(self.adc, self.scratch, frames)

    def files(self, paths: list[Path], name: str, *options: str) -> Figures:
        """The whole job's time, start and exit included, over its frames."""
        output = self.scratch / name
        self.process(self.adc, "-o", self.result, "--device=cuda:0", *options)
        times = {}
        for threads in 1, 4, 8, 16:
            output.unlink(missing_ok=True)
            run = self.process(*paths, "-o", output, "--renumber", "--device=cuda:0", f"--threads={threads}", *options)
            times[threads] = 1000 * run.seconds / run.answer["frames"]
        same = measure.is_repeated(self.result, output, range(0, 100, inputs.VARIANTS))
        output.unlink()
        return {"frame_ms_by_threads": times, "host_peak_mib": run.host_peak_mib, "correct": same}

    def start(self) -> Figures:
        output = self.scratch / "two.tar"
        seconds = [self.process(*self.tar(2), "-o", output, "--device=cuda:0").seconds for _ in range(6)][1:]
        self.process(self.adc, "-o", self.result, "--device=cuda:0")
        spread = {"median": statistics.median(seconds), "least": min(seconds), "most": max(seconds)}
        return {"two_frames_s": spread, "correct": measure.is_repeated(self.result, output, [0])}

    def flat_memory(self) -> Figures:
        options: list[str | Path] = ["-o", self.scratch / "many.npz", "--sparse", "--renumber", "--device=cuda:0"]
        runs = {frames: self.process(*self.npz(frames), *options, watch_gpu=True) for frames in (100, 1000)}
        return {
            "host_peak_mib": {frames: run.host_peak_mib for frames, run in runs.items()},
            "gpu_peak_mib": {frames: run.gpu_peak_mib for frames, run in runs.items()},
            "seconds": {frames: run.seconds for frames, run in runs.items()},
            "correct": runs[1000].answer["rois"] == 10 * runs[100].answer["rois"],
        }

    def budget(self, card: str = "cuda:0") -> Figures:
        """The least --gpu-memory that is accepted, against what the process then holds."""
        figures: Figures = {"correct": True}
        chains: dict[str, list[str | Path]] = {"best": []}
        if card.startswith("cuda"):
            chains["spng"] = ["--preset=spng", "--model", self.wide()]
        for name, options in chains.items():
            job = [*self.tar(20), "--sparse", "--device", card, *options, "-o"]
            command = [self.programs / "wirespeed", "process", *job, self.result, "--gpu-memory=1M"]
            refusal = subprocess.run(command, capture_output=True, text=True).stderr
            least = int(re.findall(r"(\d+) MiB are needed", refusal)[0])
            free = self.scratch / "free.npz"
            self.process(*job, free)
            peak = self.process(*job, self.result, f"--gpu-memory={least}M", watch_gpu=True).gpu_peak_mib
            same = free.read_bytes() == self.result.read_bytes()
            figures[name] = {"budget_mib": least, "gpu_peak_mib": peak, "same_bytes": same}
            figures["correct"] &= same and peak is not None and peak <= least
        return figures

    def python(self) -> Figures:
        package = f"PYTHONPATH={self.programs.parent / 'python'}"
        ours = measure.run(["env", package, sys.executable, Path(__file__).with_name("tensors.py"), self.adc]).answer
        native = self.frame_time(on_gpu=True)
        times = "frame_time_ms", "latency_ms"
        return ours | {"in_cpp": {name: native[name]["median"] for name in times}}

    def long_frames(self, on_gpu: bool) -> Figures:
        def microseconds_per_tick(times: int, frames: int) -> float:
            options = [f"--lengthen={times}", f"--frames={frames}", "--variants=2", "--repeats=3", "--steady-only"]
            figures = self.frame_time(*options, *([] if on_gpu else ["--threads=1"]), on_gpu=on_gpu)
            return float(figures["frame_time_ms"]["median"]) / (6 * times)

        long = microseconds_per_tick(10, 60 if on_gpu else 1)
        usual = microseconds_per_tick(1, 600 if on_gpu else 4)
        return {"us_per_tick": {6000: usual, 60000: long}, "ratio": long / usual} | self.quality()

    def lengths(self) -> Figures:
        """The options make frames of 5901 to 6099 ticks."""
        varied = self.frame_time("--lengths=100", "--repeats=3", "--steady-only", on_gpu=True)["frame_time_ms"]
        fixed = self.frame_time("--repeats=3", "--steady-only", on_gpu=True)["frame_time_ms"]
        return {"varied_ms": varied, "fixed_ms": fixed, "ratio": varied["median"] / fixed["median"]} | self.quality()

    def threads(self) -> Figures:
        times, results = {}, set()
        for count in (n for n in (1, 2, 4, 8, 16) if n <= len(os.sched_getaffinity(0))):
            options = [f"--threads={count}", f"--frames={2 * count}", "--repeats=3", "--variants=2", "--steady-only"]
            times[count] = self.frame_time(*options, on_gpu=False)["frame_time_ms"]["median"]
            results.add(self.result.read_bytes())
        speed_ups = {count: times[1] / time for count, time in times.items()}
        return {"frame_time_ms": times, "speed_up": speed_ups, "correct": len(results) == 1}

    def quality(self) -> Figures:
        scores = measure.judge(self.reference, "truth", self.result, self.reference / "cases/cosmics-truth.npz")
        within = all(error <= limit for error, limit in zip(scores["error"], (0.10, 0.10, 0.07), strict=True))
        return {"scores": scores, "correct": within and min(scores["purity"]) >= 0.96}

    def gpu_spng(self, model: Path, *options: str) -> Figures:
        return self.frame_time("--preset", "spng", "--model", model, "--repeats=3", *options, on_gpu=True)

    def gpu_spng_per_image(self) -> Figures:
        """SPNG has no result for this network, so the CPU back end's stands in."""
        model = models.normalising_per_image(self.reference, self.scratch)
        expected = self.scratch / "on-cpu.npz"
        self.process(self.adc, "-o", expected, "--preset", "spng", "--model", model, "--device", "cpu")
        return self.gpu_spng(model, "--steady-only") | self.parity(0.99, 0.03, expected)

    def cpu(self, *options: str | Path) -> Figures:
        figures = self.frame_time(*options, "--threads", "1", "--frames", "4", "--yardstick", on_gpu=False)
        job = self.process(self.adc, "-o", self.scratch / "job.npz", "--device", "cpu", "--threads", "1", *options)
        yardsticks = figures["frame_time_ms"]["median"] / figures["yardstick_ms"]
        return figures | {"frame_time_yardsticks": yardsticks, "job_host_peak_mib": job.host_peak_mib}

    def parity(self, overlap: float, l2: float, expected: Path | None = None) -> Figures:
        scores = measure.judge(
            self.reference, "same", self.result, expected or self.reference / "cases/cosmics-spng.npz"
        )
        return {"scores": scores, "correct": min(scores["overlap"]) >= overlap and max(scores["l2"]) <= l2}


def rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return float(f"{value:.4g}") if isinstance(value, float) else value


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", help="benchmarks, or a prefix with a star: 'gpu*'")
    parser.add_argument("--programs", type=Path, default=Path(__file__).resolve().parents[1] / "build/bin")
    parser.add_argument("--scratch", type=Path, help="a folder in memory, which keeps the inputs for the next run")
    arguments = parser.parse_args()
    reference = measure.reference_folder(parser)

    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        known = Benchmarks(arguments.programs, reference, arguments.scratch or Path(scratch)).all()
        chosen = [name for name in known if any(Path(name).match(pattern) for pattern in arguments.names)]
        if not chosen:
            parser.error("the benchmarks are " + ", ".join(known))
        correct = True
        for name in chosen:
            figures = known[name]()
            print(json.dumps({"benchmark": name} | rounded(figures)), flush=True)
            correct = correct and figures["correct"]
    return 0 if correct else 1


if __name__ == "__main__":
    raise SystemExit(main())
