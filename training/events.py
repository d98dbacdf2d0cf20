"""Training events: wirespeed simulates each one, and gives the network's inputs."""

import io
import json
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conditions import TICKS, Conditions
from network import INPUTS

PLANES = "UVW"

# After the network's inputs, a pixel has these. Charge is in units of the plane's noise.
GAUSS = slice(len(INPUTS), len(INPUTS) + 4)  # at each tick of the slice
TRUTH = len(INPUTS) + 4


@dataclass
class Plane:
    pixels: NDArray[np.float16]  # [layer][row][slice]
    anchor_slices: int
    conditions: Conditions


def read_arrays(path: Path, *prefixes: str) -> dict[str, NDArray[Any]]:
    arrays = {}
    with tarfile.open(path) as archive:
        for member in archive:
            if member.name.startswith(prefixes) and (file := archive.extractfile(member)):
                arrays[member.name.removesuffix(".npy")] = np.load(io.BytesIO(file.read()))
    return arrays


def anchor_slices(description: dict[str, Any], anode: int, plane: str) -> int:
    own = description["anodes"].get(str(anode), {}).get("presets", {}).get("best", {})
    return int(own.get(plane, description["presets"]["best"][plane])["rebaselining"]["anchor_slices"])


def make_event(program: Path, feeder: Path, conditions: Conditions) -> list[Plane]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "detector.jsonnet").write_text(conditions.description())

        def run(command: str, *options: str | Path) -> None:
            arguments = [program, command, "--detector=detector.jsonnet", "--threads=1", *options]
            done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
            if done.returncode != 0:
                raise RuntimeError(done.stderr)

        run("simulate", "-o", "adc.tar", "--truth=truth.tar", *(f"--{k}={v}" for k, v in conditions.options.items()))
        run(
            "process", "adc.tar", "-o", "charge.tar", "--sparse", "--dump=stages.tar", "--device=cpu", "--model", feeder
        )
        stages = read_arrays(folder / "stages.tar", "feature", "mp", "masked", "gauss", "unit", "channels")
        true = read_arrays(folder / "truth.tar", "frame", "channels")
        description = json.loads((folder / "charge.tar.json").read_text())["detector"]

    def layers(plane: str) -> NDArray[np.float16]:
        rows = np.searchsorted(true["channels_*_0"], stages[f"channels_{plane}"])
        made = np.empty((TRUTH + 1, len(rows), TICKS // 4), np.float16)
        for index, given in enumerate(INPUTS):
            stage = stages[f"feature{index}_{plane}" if "rebin" in given else f"{given['stage']}_{plane}"]
            made[index] = stage.T if given.get("noise") else stage
        unit = stages[f"unit_{plane}"].item()
        made[GAUSS] = np.moveaxis((stages[f"gauss_{plane}"] / unit).clip(-6e4, 6e4).reshape(len(rows), -1, 4), 2, 0)
        made[TRUTH] = (true["frame_*_0"][rows].reshape(len(rows), -1, 4) @ np.full(4, 0.25 / unit, "f4")).clip(max=6e4)
        return made

    return [Plane(layers(plane), anchor_slices(description, conditions.anode, plane), conditions) for plane in PLANES]


def make_events(program: Path, feeder: Path, all_conditions: list[Conditions]) -> Iterator[list[Plane]]:
    """`feeder` is any network that takes our inputs."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield from pool.map(lambda conditions: make_event(program, feeder, conditions), all_conditions)
