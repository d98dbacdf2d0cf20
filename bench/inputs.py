"""Frame files of many frames, made from one."""

import io
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

VARIANTS = 4


def npy(array: NDArray[Any]) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def members(source: Path, number: int) -> dict[str, bytes]:
    """The source's frame, turned round in time by an amount that depends on `number`; by nothing for frame 0."""
    with np.load(source) as file:
        arrays = {kind: file[f"{kind}_*_0"] for kind in ("frame", "channels", "tickinfo")}
    shift = number % VARIANTS * arrays["frame"].shape[1] // VARIANTS
    arrays["frame"] = np.asfortranarray(np.roll(arrays["frame"], shift, axis=1))
    return {kind: npy(array) for kind, array in arrays.items()}


def tar_file(source: Path, path: Path, frames: int) -> Path:
    """An uncompressed tar."""
    if path.exists():
        return path
    variants = [members(source, number) for number in range(VARIANTS)]
    named = [(f"{kind}_*_{n}.npy", data) for n in range(frames) for kind, data in variants[n % VARIANTS].items()]
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as tar:
        for name, data in named:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path


def deflated_files(source: Path, folder: Path, frames: int) -> list[Path]:
    """Files of one frame each. Deflating is slow, so a few are made and named many times."""

    def make(variant: int) -> Path:
        path = folder / f"variant-{variant}.npz"
        if not path.exists():
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for kind, data in members(source, variant).items():
                    archive.writestr(f"{kind}_*_0.npy", data)
        return path

    with ThreadPoolExecutor() as pool:
        made = list(pool.map(make, range(VARIANTS)))
    return [made[number % VARIANTS] for number in range(frames)]
