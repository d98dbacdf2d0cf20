"""Writes each fuzz target's first inputs into a folder of its name, below the folder that is given."""

import io
import struct
import sys
import zipfile
from pathlib import Path

import numpy as np

MODELS = Path(__file__).resolve().parents[1] / "network/models"


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def seeds():
    for dtype in "<i2", ">f8", "u1", "?":
        yield "npy", saved(np.save, np.arange(6).reshape(2, 3).astype(dtype, order="F"))
    axes = {"channels_a1_0": [4], "tickinfo_a1_0": [0, 500, 0], "chanmask_bad_0": [[4, 0, 1]]}
    yield "zip", saved(np.savez_compressed, frame_a1_0=[[1, 2]], **axes)
    yield "zip", saved(np.savez, sparseinfo_a1_0=[1, 1, 9], rois_a1_0=[[0, 2, 1]], charge_a1_0=[1.5], **axes)
    for types in (12, 12), (12, 15), (15, 15):
        headers = [struct.pack("<2I5Q6I", 0x11112222, 5, 7272, 1, 50, 100, 900, 1, 0, each, 0, 0, 0) for each in types]
        yield "fragments", b"".join(header + struct.pack("<4Q", 0, 64, 0, 0) + bytes(7168) for header in headers)
    for digit, model in enumerate(["resized-to-match", "toolkit-scripted", "paper-running"]):
        with zipfile.ZipFile(MODELS / f"{model}.ts") as archive:
            for name in archive.namelist():
                if name.endswith((".py", ".pkl")):
                    yield "torchscript", f"{digit}{name.partition('/')[2]}\n".encode() + archive.read(name)
                if name.endswith(".pkl"):
                    yield "pickle", archive.read(name)


for index, (target, content) in enumerate(seeds()):
    (folder := Path(sys.argv[1], target)).mkdir(parents=True, exist_ok=True)
    (folder / f"seed-{index}").write_bytes(content)
