import enum
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .frames import Header

_Path: TypeAlias = str | os.PathLike[str]
_Frame: TypeAlias = tuple[dict[str, Any], NDArray[Any]]

version: str

class Error(RuntimeError):
    """A failure that the input did not cause: a full disk, a lost device."""

class InputError(Error, ValueError):
    """Bad usage or bad input. The message names the place and the cause."""

def program_path() -> Path: ...

class Precision(enum.Enum):
    auto = 0
    fp32 = 1

class GpuSettings:
    memory_bytes: int | None
    streams: int
    frames_in_flight: int
    copy_streams: int

class Options:
    detector: str
    anode: int | None
    preset: str
    model: Path
    precision: Precision
    wiener: bool
    gpu: GpuSettings
    threads: int

def options(device: str, settings: _Path | None) -> Options: ...

class Charge:
    ticks: int
    def fields(self) -> dict[str, Any]: ...
    def arrays(self) -> dict[str, NDArray[Any]]: ...
    def dense(self) -> NDArray[np.float32]: ...

class Pending:
    def result(self) -> tuple[Charge, dict[str, NDArray[Any]]]: ...

class ChannelMap:
    path: Path

class Processor:
    def __init__(self, options: Options, /) -> None: ...
    def submit(self, header: Header, adc: object, stages: bool, /) -> Pending: ...
    def submit_fragments(self, fragments: list[NDArray[np.uint8]], map: ChannelMap, stages: bool, /) -> Pending: ...
    def channel_map(self, name: _Path | None, /) -> ChannelMap: ...
    def dense_on_card(self, charge: Charge, card: int, /) -> object: ...
    def channels(self) -> list[int]: ...
    def tick_ns(self) -> float: ...
    def device_names(self) -> str: ...
    def frames_in_flight(self) -> int: ...
    def provenance(self) -> str: ...

class DeviceInfo:
    name: str
    product: str
    memory_bytes: int
    obstacle: str

def list_devices() -> list[DeviceInfo]: ...

class Reader:
    def __init__(self, path: _Path, tag: str, channel_map: _Path | None) -> None: ...
    def next(self) -> _Frame | None: ...

def read_provenance(frames: _Path, /) -> str: ...

class Writer:
    def __init__(self, path: _Path, tags: Sequence[str], sparse: bool, /) -> None: ...
    def add_samples(self, header: Header, samples: NDArray[Any], /) -> None: ...
    def add_charge(self, header: Header, charge: Charge, processor: Processor, /) -> None: ...
    def commit(self, provenance: str, /) -> None: ...
    def close(self) -> None: ...

class SimulationJob:
    detector: str
    anode: int | None
    depos: Path
    events: int
    occupancy: float
    seed: int
    noise_scale: float
    dead_fraction: float
    noisy_fraction: float
    coherent_scale: float
    ticks: int | None
    threads: int
    def set_fault(self, name: str, value: float) -> None: ...
    def set_kind(self, name: str, /) -> None: ...

class Simulation:
    def __init__(self, job: SimulationJob, gives_truth: bool, /) -> None: ...
    def next(self) -> tuple[_Frame, _Frame, NDArray[np.float64]] | None: ...
    def provenance(self) -> str: ...

class Scorer:
    def __init__(self, name: str, json: str, /) -> None: ...
    def add(self, a: Header, result: NDArray[Any], b: Header, truth: NDArray[Any], live: bool, /) -> None: ...
    def scores(self) -> dict[str, tuple[float, ...]]: ...

class Monitor:
    def __init__(
        self, record: _Path | None, name: str, command: str, interval_s: float | None, listen: str
    ) -> None: ...
    def url(self) -> str: ...
    def finish(self, status: int, /) -> tuple[str, str]: ...

def report(inputs: Sequence[_Path], page: _Path | None) -> tuple[str, str]: ...
