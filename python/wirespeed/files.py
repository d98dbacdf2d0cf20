"""Frame files: .npz, or .tar with any compression, as Wire-Cell has them; and DUNE's raw HDF5 for reading."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

from . import _native
from ._native import InputError
from .arrays import host_samples
from .frames import Frame
from .processor import Result


def read_frames(
    path: str | os.PathLike[str], *, tag: str = "", channel_map: str | os.PathLike[str] | None = None
) -> Iterator[Frame]:
    """A file's frames, each decoded when its turn comes. `tag` chooses among a frame's arrays, if it has several."""
    reader = _native.Reader(path, tag, channel_map)
    provenance = json.loads(_native.read_provenance(path))
    return (Frame(samples, provenance=provenance, **header) for header, samples in iter(reader.next, None))


def write_frames(
    path: str | os.PathLike[str],
    frames: Frame | Result | Iterable[Frame | Result],
    *,
    tags: str | Sequence[str] = "*",
    sparse: bool = False,
) -> None:
    """Writes a file in the container that its name asks for, and the last frame's provenance beside it.

    The file appears only when it is whole. Results are written as `wirespeed process` writes them, with `tags` and
    `sparse` for `--out-tag` and `--sparse`. Other frames are dense, and have one tag.
    """
    tags = [tags] if isinstance(tags, str) else list(tags)
    numbers: set[int] = set()
    last = None
    with closing(_native.Writer(path, tags, sparse)) as writer:
        for last in each_of(frames):
            header = last.checked()
            if header.number in numbers:
                raise InputError(f"{path}: two frames have the number {header.number}; give each its own")
            numbers.add(header.number)
            if isinstance(last, Result):
                if last._is_edited():
                    raise InputError(
                        f"{path}: the charge of result {header.number} has been changed: write its frame()"
                    )
                writer.add_charge(header, last._sparse, last._processor)
            elif sparse or len(tags) > 1:
                raise InputError(f"{path}: only a Processor's results can be sparse, or have several tags")
            else:
                writer.add_samples(header, host_samples(last.samples))
        if last is None:
            raise InputError(f"{path}: there is no frame to write")
        record: dict[str, Any] = last.provenance or {"version": _native.version}
        writer.commit(json.dumps(record | {"frames": len(numbers)}))


def each_of(frames: Frame | Result | Iterable[Frame | Result]) -> Iterable[Frame | Result]:
    return [frames] if isinstance(frames, Frame | Result) else frames
