#!/usr/bin/env python3
"""Prints a hash of the arrays that a build gives for each of several jobs.

A change that is meant to keep the result can be held to it: run this before and after, on one machine, and compare.
The hashes depend on the processor or the card, so none is kept here. WIRESPEED_REFERENCE_DIR names the folder with
cases/ and data/.
"""

import argparse
import hashlib
import subprocess
import tempfile
import zipfile
from pathlib import Path

import measure


def jobs(program: Path, cases: Path, scratch: Path) -> dict[str, measure.Command]:
    def simulated(name: str, *options: str) -> Path:
        measure.run([program, "simulate", "--json", *options, "-o", scratch / name])
        return scratch / name

    faults = "--coherent-noise=1", "--dead-fraction=.005", "--noisy-fraction=.005"
    dirty = simulated("dirty.tar", "--detector=pdhd-data", "--kind=cosmics", "--ticks=2048", *faults)
    long = simulated("long.tar", "--detector=pdhd", "--anode=2", "--kind=cosmics", "--ticks=17000")
    presets: dict[str, measure.Command] = {"best": [], "spng": ["--preset=spng", "--model", cases / "unet16.ts"]}
    listed: dict[str, measure.Command] = {
        f"{case}-{preset}": [cases / f"{case}-adc.npz", *options]
        for case in ("cosmics", "short")
        for preset, options in presets.items()
    }
    return listed | {"pdhd-data": [dirty, "--detector=pdhd-data"], "long": [long]}


def hash_of(path: Path) -> str:
    digest = hashlib.sha256()
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            digest.update(name.encode() + archive.read(name))
    return digest.hexdigest()[:16]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="+", help="as --device takes them")
    parser.add_argument("--program", type=Path, default=Path(__file__).resolve().parents[1] / "build/bin/wirespeed")
    arguments = parser.parse_args()
    reference = measure.reference_folder(parser)
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "out.npz"
        for name, job in jobs(arguments.program, reference / "cases", Path(scratch)).items():
            for device in arguments.devices:
                command = [arguments.program, "process", *job, "--sparse", "--device", device, "-o", output]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                print(name, device, hash_of(output), flush=True)


if __name__ == "__main__":
    main()
