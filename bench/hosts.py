"""Wirespeed within other programs: NVIDIA's Triton server, and Wire-Cell. Each must be on PATH."""

import json
import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import inputs
import jobs
import measure

CLIENTS = 12

GRAPH = """
local g = import 'pgraph.jsonnet';
local chain = g.pipeline([
  g.pnode({ type: 'FrameFileSource', data: { inname: std.extVar('input'), tags: ['*'] } }, nin=0, nout=1),
  (import 'wirespeed.jsonnet')({ device: std.extVar('device') }, anode=0),
  g.pnode({ type: 'FrameFileSink', data: { outname: std.extVar('output'), tags: ['gauss0'] } }, nin=1, nout=0),
]);
[{ type: 'wire-cell', data: { plugins: ['WireCellSio', 'WireCellPgraph', 'WireCellWirespeed'], apps: ['Pgrapher'] } }]
+ g.uses(chain) + [{ type: 'Pgrapher', data: { edges: g.edges(chain), verbosity: 1 } }]
"""


@contextmanager
def triton_server(prefix: Path, scratch: Path, options: dict[str, str], cores: list[int]) -> Iterator[str]:
    """With the shipped configuration, on loopback. It gives the name of the device."""
    models = shutil.copytree(prefix / "share/wirespeed/triton", scratch / "models", dirs_exist_ok=True)
    config = models / "wirespeed/config.pbtxt"
    config.write_text(config.read_text().replace('{"detector": "pdhd"}', json.dumps(options)))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    places = [f"--model-repository={models}", f"--backend-directory={prefix / 'lib/triton'}"]
    listening = ["--http-address=127.0.0.1", f"--http-port={port}", "--allow-grpc=false", "--allow-metrics=false"]
    command = [*measure.on_cores(cores), "tritonserver", *places, *listening]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            yield f"triton:127.0.0.1:{port}"  # a client waits for it to start
        finally:
            server.kill()


def shared_card(program: Path, scratch: Path, detector: str, files: list[Path], device: str) -> dict[str, Any]:
    """Clients of one core each process the same files, start and exit included. The server has the other cores."""
    cores = sorted(os.sched_getaffinity(0))
    job: measure.Command = [program, "process", "--json", f"--detector={detector}", "--sparse", "--renumber"]
    expected = scratch / "local.npz"
    measure.run([*job, *files, "--device", device, "-o", expected])
    outputs = [scratch / f"client-{index}.npz" for index in range(CLIENTS)]
    card = measure.GpuMemory() if device != "cpu" else None
    options = {"detector": detector, "device": device}
    with triton_server(program.parents[1], scratch, options, cores[CLIENTS:] or cores) as server:

        def client(index: int) -> measure.Run:
            own = measure.on_cores([cores[index % len(cores)]])
            return measure.run([*own, *job, *files, "--device", server, "-o", outputs[index]])

        measure.run([*job, files[0], "--device", server, "-o", outputs[0]])
        start = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            runs = list(pool.map(client, range(CLIENTS)))
        seconds = time.perf_counter() - start
        peak = card.stop() if card else None
    same = all(measure.same_bytes(output, expected) for output in outputs)
    for output in *outputs, expected:
        output.unlink()
    anodes = jobs.ANODES if files[0].suffix == ".hdf5" else 1
    return {
        "frames_per_s": anodes * sum(run.answer["frames"] for run in runs) / seconds,
        "gpu_peak_mib": peak,
        "client_peak_mib": max(run.host_peak_mib for run in runs),
        "correct": same,
    }


def inside_wire_cell(program: Path, adc: Path, scratch: Path, device: str) -> dict[str, Any]:
    """What each further anode frame adds to the plug-in's time, by Wire-Cell's own timer."""
    graph, output, expected = scratch / "graph.jsonnet", scratch / "wire-cell.tar", scratch / "local.npz"
    graph.write_text(GRAPH)

    def seconds(frames: int) -> float:
        values = {"input": inputs.tar_file(adc, scratch / f"{frames}.tar", frames), "output": output, "device": device}
        settings = [word for name, value in values.items() for word in ("-V", f"{name}={value}")]
        paths: measure.Command = ["-P", Path(__file__).resolve().parents[1] / "plugins/wire-cell"]
        command: measure.Command = ["wire-cell", "-l", "stdout", "-L", "info", *paths, *settings, "-c", graph]
        log = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        return float(re.findall(r"Timer: ([\d.]+) wall-sec.*wirespeed", log)[0])

    few, many = seconds(4), seconds(24)
    measure.run([program, "process", "--json", adc, "--device", device, "-o", expected])
    return {"frame_ms": 1000 * (many - few) / 20, "correct": measure.same_charge(output, "gauss0", expected)}
