"""Runs a program, and measures its time and its peak memory from outside."""

import argparse
import filecmp
import io
import json
import os
import subprocess
import sys
import tarfile
import time
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Command = Sequence[str | Path]


@dataclass
class Run:
    answer: dict[str, Any]  # the JSON that it printed
    seconds: float
    host_peak_mib: float
    gpu_peak_mib: int | None


class GpuMemory:
    """The peak use of card 0 over its use at the start, so the card must be otherwise idle."""

    def __init__(self) -> None:
        query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "--loop-ms=50"]
        self.poller = subprocess.Popen(query, stdout=subprocess.PIPE, text=True)
        assert self.poller.stdout is not None
        self.readings = self.poller.stdout
        self.idle_mib = int(self.readings.readline())

    def stop(self) -> int:
        self.poller.terminate()
        peak = max(int(line) for line in self.readings if line.strip().isdigit())
        self.poller.wait()
        return peak - self.idle_mib


def reference_folder(parser: argparse.ArgumentParser) -> Path:
    """The folder of the reference cases, whose data files it puts on WIRECELL_PATH."""
    if "WIRESPEED_REFERENCE_DIR" not in os.environ:
        parser.error("WIRESPEED_REFERENCE_DIR is not set")
    reference = Path(os.environ["WIRESPEED_REFERENCE_DIR"]).resolve()
    os.environ["WIRECELL_PATH"] = str(reference / "data")
    return reference


def run(command: Command, watch_gpu: bool = False) -> Run:
    gpu = GpuMemory() if watch_gpu else None
    Path("/proc/self/clear_refs").write_text("5")  # forgets our own peak, which Linux would count as the child's
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.PIPE)
    assert child.stdout is not None
    printed = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    gpu_peak = gpu.stop() if gpu else None
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), list(command))
    return Run(json.loads(printed), seconds, usage.ru_maxrss / 1024, gpu_peak)


def on_cores(cores: Iterable[int]) -> list[str]:
    """To go before a command."""
    return ["taskset", "--cpu-list", ",".join(map(str, cores))]


def same_bytes(first: Path, second: Path) -> bool:
    return filecmp.cmp(first, second, shallow=False)


def same_charge(tar: Path, tag: str, npz: Path) -> bool:
    """Of two files' frame 0. The first may lack the channels and ticks at its edges that have no charge."""
    with tarfile.open(tar) as archive, np.load(npz) as expected:
        found = np.load(io.BytesIO((archive.extractfile(f"frame_{tag}_0.npy") or io.BytesIO()).read()))
        wanted = expected["frame_*_0"]
    return bool(np.array_equal(found[found != 0], wanted[wanted != 0]))


def judge(reference: Path, mode: str, result: Path, against: Path) -> dict[str, list[float]]:
    """Each figure of the reference material's scoring script, for U, V and W."""
    command: Command = [sys.executable, reference / "tools/score.py", mode, result, against]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    planes = [json.loads(line[2:]) for line in lines]
    return {figure: [plane[figure] for plane in planes] for figure in planes[0]}


def is_repeated(single: Path, many: Path, numbers: Iterable[int]) -> bool:
    """Whether each of these frames of `many` has the bytes of the one frame in `single`, which is a zip."""
    with zipfile.ZipFile(single) as archive:
        first = {name.removesuffix("0.npy"): archive.read(name) for name in archive.namelist()}
    expected = {f"{stem}{number}.npy": data for number in numbers for stem, data in first.items()}
    if many.suffix == ".npz":
        with zipfile.ZipFile(many) as archive:
            return all(archive.read(name) == data for name, data in expected.items())
    with tarfile.open(many) as tar:
        return all((file := tar.extractfile(name)) and file.read() == data for name, data in expected.items())
