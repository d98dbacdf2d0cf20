"""Frame files as NumPy and Python's own archive modules write and read them."""

import io
import json
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
TOY_MODEL = ROOT / "tests/network/models/paper-per-image.ts"
TOY_OPTIONS = ["--detector", ROOT / "tests/support/toy.jsonnet", "--preset", "spng", "--model", TOY_MODEL]
TOY_CHANNELS = 110


def toy_frame(number=0, ticks=301, tag="*", seed=None):
    random = np.random.default_rng(number if seed is None else seed)
    adc = random.normal(900, 8, (TOY_CHANNELS, ticks))
    adc[::3] += 300 * np.exp(-(((np.arange(ticks) - ticks / 2) / 4) ** 2))
    return {
        f"frame_{tag}_{number}": adc.astype(np.int16),
        f"channels_{tag}_{number}": np.arange(TOY_CHANNELS, dtype=np.int32),
        f"tickinfo_{tag}_{number}": np.array([-250e3, 500, 0]),
    }


def npy_bytes(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def write(path, arrays, **tar_options):
    """`arrays` is a dict, or a list of pairs if a name recurs."""
    pairs = [(f"{name}.npy", npy_bytes(a)) for name, a in (arrays.items() if isinstance(arrays, dict) else arrays)]
    if path.suffix in (".npz", ".zip"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED if path.suffix == ".npz" else zipfile.ZIP_STORED) as file:
            for name, content in pairs:
                file.writestr(name, content)
        return path
    with tarfile.open(path, "w:" + path.suffix[1:].replace("tar", ""), **tar_options) as file:
        for name, content in pairs:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            file.addfile(member, io.BytesIO(content))
    return path


def read(path):
    if zipfile.is_zipfile(path):
        with np.load(path) as file:
            return dict(file)
    with tarfile.open(path) as file:
        return {member.name[:-4]: np.load(io.BytesIO(file.extractfile(member).read())) for member in file}


def only(arrays, kind):
    (array,) = (array for name, array in arrays.items() if name.startswith(kind))
    return array


def many_frames(count, **options):
    return {name: array for number in range(count) for name, array in toy_frame(number, **options).items()}


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name, array in expected.items():
        assert found[name].dtype == array.dtype
        np.testing.assert_array_equal(found[name], array)


def judge(cases, mode, result, against):
    """The figures of the reference material's own scoring script, by plane."""
    command = [sys.executable, cases.parent / "tools/score.py", mode, result, against]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    assert len(lines) == 3
    return {line[0]: json.loads(line[2:]) for line in lines}
