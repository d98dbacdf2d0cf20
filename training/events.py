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
import torch
from numpy.typing import NDArray
from torch import Tensor

from conditions import TICKS, Conditions
from network import INPUTS

PLANES = "UVW"

# After the network's inputs, a pixel has these. Charge is in units of the plane's noise.
GAUSS = slice(len(INPUTS), len(INPUTS) + 4)  # at each tick of the slice
TRUTH = len(INPUTS) + 4


@dataclass
class Plane:
    pixels: Tensor  # [layer][row][slice], in 16 bits
    kind: str  # "induction"; "strips", if that is not blurred across the rows; "collection"; or "weak"
    anchor_slices: int
    conditions: Conditions


def read_arrays(path: Path, *prefixes: str) -> dict[str, NDArray[Any]]:
    arrays = {}
    with tarfile.open(path) as archive:
        for member in archive:
            if member.name.startswith(prefixes) and (file := archive.extractfile(member)):
                arrays[member.name.removesuffix(".npy")] = np.load(io.BytesIO(file.read()))
    return arrays


def preset_of(description: dict[str, Any], anode: int, plane: str) -> dict[str, Any]:
    own = description["anodes"].get(str(anode), {}).get("presets", {}).get("best", {})
    return dict(own.get(plane, description["presets"]["best"][plane]))


def kind_of(preset: dict[str, Any]) -> str:
    if preset.get("response_floor"):
        return "weak"
    if preset["filters"]["gauss"].get("keeps_mean"):
        return "collection"
    return "strips" if preset["wire_filter_sigma"] > 0.3 else "induction"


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

    def layers(plane: str) -> Tensor:
        rows = np.searchsorted(true["channels_*_0"], stages[f"channels_{plane}"])
        made = np.empty((TRUTH + 1, len(rows), TICKS // 4), np.float16)
        for index, given in enumerate(INPUTS):
            stage = stages[f"feature{index}_{plane}" if "rebin" in given else f"{given['stage']}_{plane}"]
            made[index] = stage.T if given.get("noise") else stage
        unit = stages[f"unit_{plane}"].item()
        made[GAUSS] = np.moveaxis((stages[f"gauss_{plane}"] / unit).clip(-6e4, 6e4).reshape(len(rows), -1, 4), 2, 0)
        made[TRUTH] = (true["frame_*_0"][rows].reshape(len(rows), -1, 4) @ np.full(4, 0.25 / unit, "f4")).clip(max=6e4)
        return torch.from_numpy(made)

    presets = {plane: preset_of(description, conditions.anode, plane) for plane in PLANES}
    return [
        Plane(layers(plane), kind_of(preset), preset["rebaselining"]["anchor_slices"], conditions)
        for plane, preset in presets.items()
    ]


def make_events(program: Path, feeder: Path, all_conditions: list[Conditions]) -> Iterator[list[Plane]]:
    """`feeder` is any network that takes our inputs."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield from pool.map(lambda conditions: make_event(program, feeder, conditions), all_conditions)
