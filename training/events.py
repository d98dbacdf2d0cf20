"""Training events: wirespeed simulates each one under conditions of its own, and gives the network's inputs."""

import io
import json
import os
import subprocess
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from network import INPUTS

PLANES = "UVW"
TICKS = 4096
KINDS = {
    "mixed": 0.4,
    "cosmics": 0.05,
    "shower": 0.05,
    "neutrino": 0.15,
    "steep": 0.2,
    "isochronous": 0.05,
    "small": 0.1,
}


@dataclass
class Conditions:
    seed: int
    detector: str
    kind: str
    occupancy: float
    gain_mv_per_fc: float
    gain_error: float  # the true gain over the one that processing assumes
    noise_scale: float
    lifetime_ms: float
    dead_fraction: float
    rc_ms: list[float]

    @staticmethod
    def draw(seed: int, event: int, detectors: list[str]) -> "Conditions":
        random = np.random.default_rng([seed, event])

        def between(least: float, most: float) -> float:
            return float(least * (most / least) ** random.random())

        kind = str(random.choice(list(KINDS), p=list(KINDS.values())))
        return Conditions(
            seed=int(random.integers(2**40, 2**60)),  # apart from the small seeds of tests and validation
            detector=detectors[event % len(detectors)],
            kind=kind,
            occupancy=between(0.5, 3) * (1 if kind in ("mixed", "cosmics") else 3),
            gain_mv_per_fc=float(random.choice([7.8, 14, 14])),
            gain_error=between(0.9, 1.1),
            noise_scale=between(0.65, 1.5),
            lifetime_ms=between(3, 100),
            dead_fraction=float(random.choice([0, 0, 0.003, 0.02])),
            rc_ms=[between(0.4, 1.5)] if random.random() < 0.25 else [],
        )

    def description(self, gain_error: float) -> str:
        changes = {"gain_mv_per_fc": self.gain_mv_per_fc, "postgain": gain_error}
        argon = {"lifetime_ms": self.lifetime_ms, "rc_ms": self.rc_ms}
        return (
            f"(import '{self.detector}.jsonnet') "
            f"{{ electronics+: {json.dumps(changes)}, simulation+: {json.dumps(argon)} }}"
        )

    def simulation_options(self) -> list[Any]:
        # Measured spectra are voltages at 14 mV/fC, whereas parametric noise follows the gain.
        noise = self.noise_scale * (1 if self.detector == "builtin" else self.gain_mv_per_fc / 14)
        options = {"kind": self.kind, "occupancy": self.occupancy, "seed": self.seed, "ticks": TICKS}
        options |= {"noise-scale": noise, "dead-fraction": self.dead_fraction}
        return [f"--{name}={value}" for name, value in options.items()]


def read_arrays(path: Path, *prefixes: str) -> dict[str, NDArray[Any]]:
    arrays = {}
    with tarfile.open(path) as archive:
        for member in archive:
            if member.name.startswith(prefixes) and (file := archive.extractfile(member)):
                arrays[member.name.removesuffix(".npy")] = np.load(io.BytesIO(file.read()))
    return arrays


def make_event(program: Path, feeder: Path, conditions: Conditions) -> NDArray[np.float16]:
    """[row of the anode][slice][the network's inputs, then the truth in electrons per tick]"""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(command: str, gain_error: float, *options: str | Path) -> None:
            (folder / "detector.jsonnet").write_text(conditions.description(gain_error))
            arguments = [program, command, "--detector=detector.jsonnet", "--threads=1", *options]
            subprocess.run(arguments, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("simulate", conditions.gain_error, "-o", "adc.tar", "--truth=truth.tar", *conditions.simulation_options())
        run("process", 1, "adc.tar", "-o", "charge.tar", "--dump=stages.tar", "--device=cpu", "--model", feeder)
        stages = read_arrays(folder / "stages.tar", "feature", "mp", "channels")
        true = read_arrays(folder / "truth.tar", "frame", "channels")

    def stacked(stage: str) -> NDArray[Any]:
        return np.concatenate([stages[f"{stage}_{plane}"] for plane in PLANES])

    layers = [stacked(f"feature{index}" if "rebin" in given else given["stage"]) for index, given in enumerate(INPUTS)]
    rows = np.searchsorted(true["channels_*_0"], stacked("channels"))
    truth = conditions.gain_error * true["frame_*_0"].reshape(-1, TICKS // 4, 4).mean(axis=2)[rows]
    return np.stack([*layers, np.minimum(truth, np.finfo(np.float16).max)], axis=-1, dtype=np.float16)


def make_events(program: Path, feeder: Path, all_conditions: list[Conditions], folder: Path) -> list[Path]:
    """Events that `folder` has from an earlier run are kept. `feeder` is any network that takes our inputs."""

    def make(conditions: Conditions) -> Path:
        path = folder / f"{conditions.detector}-{conditions.seed}.npy"
        if not path.exists():
            partial = path.with_suffix(".partial.npy")
            np.save(partial, make_event(program, feeder, conditions))
            partial.rename(path)
        return path

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(make, all_conditions))
