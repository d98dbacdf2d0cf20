"""Writes each fuzz target's first inputs into a folder of its name, below the folder that is given."""

import gzip
import io
import json
import struct
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np

from networks import Network

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "tests/network/models"
LOGS = [
    "timestamp, index, uuid, name, memory.used [MiB], power.draw [W], utilization.gpu [%], temperature.gpu\n"
    + "".join(f"2026/01/02 03:04:0{second}.000, 0, GPU-1, H100, 900 MiB, 250.5 W, 97 %, 60\n" for second in range(4)),
    "#Date Time gpu pwr gtemp sm mem mclk pclk\n#YYYYMMDD HH:MM:SS Idx W C % % MHz MHz\n"
    + "".join(f"20260102 03:04:0{second} 0 250 60 97 40 2619 1980\n" for second in range(4)),
    "# gpu pid type sm mem fb command\n# Idx # C/G % % MB name\n0 77 C 97 40 900 python\n0 77 C - - 900 python\n",
    json.dumps(
        {
            "traceEvents": [
                {"ph": "X", "cat": "kernel", "name": "a", "pid": 0, "tid": 7, "ts": 1, "dur": 5, "args": {"device": 0}},
                {"ph": "B", "name": "frame", "pid": 1, "tid": 1, "ts": 0},
                {"ph": "E", "pid": 1, "tid": 1, "ts": 9},
            ]
        }
    ),
]


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def tar_of(arrays):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, array in arrays.items():
            member, content = tarfile.TarInfo(f"{name}.npy"), saved(np.save, array)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return stream.getvalue()


def tensors(**given):
    """As tests/fuzz/triton.cpp reads them."""
    content = b""
    for name, (kind, values) in given.items():
        text = json.dumps(values).encode() if kind == "BYTES" else b""
        array = np.array(values, kind.lower().replace("fp", "float")) if not text else np.zeros(1)
        data = struct.pack("<I", len(text)) + text if text else array.tobytes()
        content += f"{name} {kind} {len(data)} {' '.join(map(str, array.shape))}\n".encode() + data
    return content


def triton_seeds():
    header = {"number": 1, "tick_ns": 512, "masks": [{"name": "bad", "spans": [[4, 0, 1]]}]}
    yield tensors(frame=("BYTES", header), channels=("INT32", [4]), adc=("INT16", [[1, 2]]))
    packed = {"packed": ("UINT8", 224 * [7]), "packets": ("INT64", [[0, 0, 0, 2]])}
    yield tensors(frame=("BYTES", header | {"ticks": 2}), channels=("INT32", range(64)), **packed)
    result = {"rois": ("INT32", [[0, 1, 1]]), "charge": ("FP32", [5]), "thresholds": ("FP32", [1])}
    yield tensors(report=("BYTES", header | {"ticks": 2}), rows=("INT32", [4]), **result)


def seeds():
    yield from (("triton", content) for content in triton_seeds())
    yield from (("log", text.encode()) for text in LOGS)
    yield "power", b"watts, throughput\n150 W, 62\n200;84\n250\t95.5\n# a note\n300, 99\n"
    yield "channel_map", b"0 1 A 2 1 0 0 0 0 0 0 0 0\n1 1 A 2 1 0 0 0 0 0 0 1 1\n"
    yield "channel_map", b"0 10 2 4 0 1 0 0 0 0 0 0\n1 11 3 1 2 0 1 0 0 0 0 0\n"
    net = Network()
    wide = net.add("Relu", net.normalise("BatchNormalization", net.convolve("image", 3, 2, strides=[2, 2]), 2))
    joined = net.add("Concat", net.match(wide, "image"), "image", axis=1)
    yield "onnx", saved(lambda stream: net.save(stream, net.convolve(joined, 5, 1, (1, 1))))
    for dtype in "<i2", ">f8", "u1", "?":
        yield "npy", saved(np.save, np.arange(6).reshape(2, 3).astype(dtype, order="F"))
    axes = {"channels_a1_0": [4], "tickinfo_a1_0": [0, 500, 0], "chanmask_bad_0": [[4, 0, 1]]}
    yield "archive", tar_of(axes | {"frame_a1_0": [[1, 2]]})[:5120]
    yield "archive", gzip.compress(tar_of(axes | {"run/frame_a1_0": [[1, 2]]}))
    yield "archive", saved(np.savez_compressed, frame_a1_0=[[1, 2]], **axes)
    yield "archive", saved(np.savez, sparseinfo_a1_0=[1, 1, 9], rois_a1_0=[[0, 2, 1]], charge_a1_0=[1.5], **axes)
    for types in (12, 12), (12, 15), (15, 15):
        headers = [struct.pack("<2I5Q6I", 0x11112222, 5, 7272, 1, 50, 100, 900, 1, 0, each, 0, 0, 0) for each in types]
        yield "fragments", b"".join(header + struct.pack("<4Q", 0, 64, 0, 0) + bytes(7168) for header in headers)
    for digit, model in enumerate(["resized-to-match", "toolkit-scripted", "paper-running", "frozen-pads"]):
        with zipfile.ZipFile(MODELS / f"{model}.ts") as archive:
            for name in archive.namelist():
                if name.endswith((".py", ".pkl")):
                    yield "torchscript", f"{digit}{name.partition('/')[2]}\n".encode() + archive.read(name)
                if name.endswith(".pkl"):
                    yield "pickle", archive.read(name)


for index, (target, content) in enumerate(seeds()):
    (folder := Path(sys.argv[1], target)).mkdir(parents=True, exist_ok=True)
    (folder / f"seed-{index}").write_bytes(content)
