#!/usr/bin/env python3
"""Measures the figures of docs/performance.md, and prints one line of JSON for each benchmark.

WIRESPEED_REFERENCE_DIR names the folder with cases/, data/ and tools/. The exit status is 1 if a result is wrong.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import measure
import models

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
            "gpu-spng": lambda: self.gpu_spng(self.wide()) | self.parity(0.99, 0.03),
            "gpu-spng-c-order": lambda: self.gpu_spng(self.wide(), "--c-order") | self.parity(0.99, 0.03),
            "gpu-spng-fp32": lambda: (
                self.gpu_spng(self.wide(), "--precision", "fp32", "--repeats", "1") | self.parity(0.999, 0.01)
            ),
            "gpu-spng-per-image": self.gpu_spng_per_image,
            "gpu-spng-narrow": lambda: self.gpu_spng(self.narrow) | self.parity(0.99, 0.03),
            "cpu-spng-narrow": lambda: self.cpu("--preset", "spng", "--model", self.narrow) | self.parity(0.999, 0.01),
        }

    def wide(self) -> Path:
        return models.widened(self.reference, self.scratch)

    def frame_time(self, *options: str | Path, on_gpu: bool) -> Figures:
        program = self.programs / "wirespeed_frame_time"
        device = "cuda:0" if on_gpu else "cpu"
        run = measure.run([program, self.adc, "--result", self.result, "--device", device, *options], on_gpu)
        return run.answer | ({"gpu_peak_mib": run.gpu_peak_mib} if on_gpu else {})

    def process(self, *options: str | Path) -> measure.Run:
        return measure.run([self.programs / "wirespeed", "process", "--json", *options])

    def gpu_spng(self, model: Path, *options: str) -> Figures:
        return self.frame_time("--preset", "spng", "--model", model, *options, on_gpu=True)

    def gpu_spng_per_image(self) -> Figures:
        """SPNG has no result for this network, so the CPU back end's stands in."""
        model = models.normalising_per_image(self.reference, self.scratch)
        expected = self.scratch / "on-cpu.npz"
        self.process(self.adc, "-o", expected, "--preset", "spng", "--model", model, "--device", "cpu")
        return self.gpu_spng(model) | self.parity(0.99, 0.03, expected)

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
    return float(f"{value:.4g}") if isinstance(value, float) else value


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", help="benchmarks, or a prefix with a star: 'gpu*'")
    parser.add_argument("--programs", type=Path, default=Path(__file__).resolve().parents[1] / "build/bin")
    arguments = parser.parse_args()
    if "WIRESPEED_REFERENCE_DIR" not in os.environ:
        parser.error("WIRESPEED_REFERENCE_DIR is not set")
    reference = Path(os.environ["WIRESPEED_REFERENCE_DIR"]).resolve()
    os.environ["WIRECELL_PATH"] = str(reference / "data")

    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        known = Benchmarks(arguments.programs, reference, Path(scratch)).all()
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
