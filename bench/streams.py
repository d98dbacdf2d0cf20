"""Frame times of simulated events: quiet, busy or dirty, packed or not, and on a card that is shared."""

import subprocess
from pathlib import Path
from typing import Any

import jobs
import measure

REAL_DATA = "--detector=pdhd-data"
DIRT = [REAL_DATA, "--anode=1", "--kind=cosmics", "--coherent-noise=1", "--dead-fraction=.005", "--noisy-fraction=.005"]
CONDITIONING = "survey", "screen", "level", "coherent", "lines", "calibrate"


def simulate(programs: Path, path: Path, *options: str | Path) -> Path:
    measure.run([programs / "wirespeed", "simulate", "--json", *options, "-o", path])
    return path


def stream(programs: Path, adc: Path, device: str, *options: str | Path, frames: int = 300) -> measure.Command:
    """It fails unless every result equals the first for the same samples."""
    length = ["--threads=1", f"--frames={frames // 75}"] if device == "cpu" else [f"--frames={frames}"]
    return [programs / "wirespeed_frame_time", adc, "--device", device, "--repeats=3", *length, *options]


def quiet_and_busy(programs: Path, scratch: Path, device: str) -> dict[str, Any]:
    """Of a frame with noise alone, and of one crowded with showers."""
    events = {"quiet": ["--kind=small", "--occupancy=0.01"], "showers": ["--kind=shower", "--occupancy=10"]}
    times = {}
    for name, options in events.items():
        adc = simulate(programs, scratch / "event.tar", *options)
        times[name] = measure.run(stream(programs, adc, device, "--steady-only")).answer["frame_time_ms"]
    return {"frame_time_ms": times, "correct": True}


def conditioning(programs: Path, scratch: Path, device: str) -> dict[str, Any]:
    truth, result = scratch / "truth.tar", scratch / "result.npz"
    adc = simulate(programs, scratch / "dirty.tar", *DIRT, "--truth", truth)
    figures = measure.run(stream(programs, adc, device, REAL_DATA, "--result", result)).answer
    scores = measure.run([programs / "wirespeed", "score", "--json", "--live", result, truth]).answer
    errors = [scores[plane]["error"] for plane in "UVW"]
    return {
        "frame_time_ms": figures["frame_time_ms"],
        "condition_ms": sum(time for name, time in figures["stages_ms"].items() if name.startswith(CONDITIONING)),
        "errors": errors,
        "correct": max(errors) < 0.11,
    }


def packed(programs: Path, scratch: Path, device: str) -> dict[str, Any]:
    """Of four dirty events in the DAQ's fragments. The first must give the charge that it gives as an array."""
    raw = simulate(programs, scratch / "dirty.hdf5", *DIRT, "--start-us=-250", "--events=4")
    arrays = simulate(programs, scratch / "dirty.tar", *DIRT, "--start-us=-250")
    result, expected = scratch / "result.npz", scratch / "expected.npz"
    figures = measure.run(stream(programs, raw, device, REAL_DATA, "--result", result)).answer
    measure.run([programs / "wirespeed", "process", "--json", REAL_DATA, "--device", device, arrays, "-o", expected])
    return figures | {"correct": jobs.same_arrays(result, expected)}


def beside_a_neighbour(programs: Path, scratch: Path, device: str) -> dict[str, Any]:
    """While another process keeps the device busy, the result must be the same to the byte as without it."""
    adc = simulate(programs, scratch / "dirty.tar", *DIRT)
    options = REAL_DATA, "--steady-only"
    ours = stream(programs, adc, device, *options, frames=2000)  # far longer than the neighbour takes to start
    alone, beside = scratch / "alone.npz", scratch / "beside.npz"
    times = {"alone": measure.run([*ours, "--result", alone]).answer["frame_time_ms"]}
    with subprocess.Popen(stream(programs, adc, device, *options, frames=10**7)) as neighbour:
        try:
            times["beside"] = measure.run([*ours, "--result", beside]).answer["frame_time_ms"]
            has_lasted = neighbour.poll() is None
        finally:
            neighbour.terminate()
    return {"frame_time_ms": times, "correct": has_lasted and measure.same_bytes(alone, beside)}
