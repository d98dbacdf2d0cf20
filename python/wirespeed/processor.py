"""The chain: ADC counts to charge."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._native import InputError
from .arrays import card_of, card_samples, host_samples, importer_for
from .frames import Frame, Header


class Result(Header):
    """A frame of charge, in electrons per tick. Its rows are every channel of the anodes processed, ascending."""

    rois: NDArray[np.int32]
    """Rows of (row, first column, ticks), ordered by row and then by column. Every other sample is zero."""
    roi_charge: NDArray[np.float32]
    """The samples of `rois`, one ROI after another."""
    thresholds: NDArray[np.float32]
    """Where each row's first ROIs were cut."""
    roi_wiener: NDArray[np.float32]
    """As `roi_charge`, under the sharper Wiener filter. This and `noise` need the option `wiener`."""
    noise: NDArray[np.float32]
    """Each row's RMS under the filter that finds ROIs."""
    warnings: list[str]
    """Why the result may be wrong."""
    stages: dict[str, NDArray[Any]]
    """If they were asked for: the first anode's stage arrays, under names like "wiener_U"."""

    def __init__(self, processor: _native.Processor, made: tuple[_native.Charge, dict[str, Any]], adc: Any) -> None:
        self._processor = processor
        self._sparse, self.stages = made
        self._card = card_of(adc)
        self._import = importer_for(adc)
        super().__init__(**self._sparse.fields())
        vars(self).update(self._sparse.arrays())

    @cached_property
    def charge(self) -> Any:
        """[row, tick], made when it is first asked for: on the card that the samples were on, or else for NumPy."""
        if self._card is None:
            return self._sparse.dense()
        return self._import(self._processor.dense_on_card(self._sparse, self._card))

    @property
    def provenance(self) -> dict[str, Any]:
        """The version, the settings, the device, and the hashes of the model and the data files."""
        return dict(json.loads(self._processor.provenance()))

    def frame(self) -> Frame:
        """The charge on the host, as a plain frame that can be pickled. It shares `charge`, if that is on the host."""
        samples = self.charge if self._card is None else self._sparse.dense()
        return Frame(samples, provenance=self.provenance, **self.header_fields())

    def _is_edited(self) -> bool:
        """Whether `charge` has been changed on the host, so that the ROIs no longer stand for it."""
        return self._card is None and "charge" in vars(self) and not np.array_equal(self.charge, self._sparse.dense())

    def __repr__(self) -> str:
        return (
            f"<Result {self.number}: {len(self.rois)} ROIs in {len(self.channels)} rows of {self._sparse.ticks} ticks>"
        )


class Pending:
    """A frame that has been submitted. Its samples must stay as they are until `result` has been called."""

    def __init__(self, processor: _native.Processor, native: _native.Pending, adc: Any = None) -> None:
        self._processor, self._native, self._adc = processor, native, adc

    def result(self) -> Result:
        """Waits for the frame. Call it once."""
        return Result(self._processor, self._native.result(), self._adc)


class Processor:
    """Turns ADC frames into charge. The arguments are the options of `wirespeed process`; `gpu_memory` is in bytes.

    Any number of threads may use it at once. It takes `frames_in_flight` frames under way to keep a GPU busy.
    """

    def __init__(
        self,
        detector: str | os.PathLike[str] = "pdhd",
        *,
        device: str = "auto",
        preset: str = "best",
        model: str | os.PathLike[str] | None = None,
        anode: int | None = None,
        precision: Literal["auto", "fp32"] = "auto",
        wiener: bool = False,
        settings: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        gpu_memory: int | None = None,
        streams: int | None = None,
        frames_in_flight: int | None = None,
    ) -> None:
        if precision not in _native.Precision.__members__:
            raise InputError(f'the precision must be "auto" or "fp32", not "{precision}"')
        options = _native.options(str(device), settings)
        options.detector, options.preset, options.anode = os.fspath(detector), preset, anode
        options.precision, options.wiener = _native.Precision[precision], wiener
        if model is not None:
            options.model = Path(model)
        if threads is not None:
            options.threads = threads
        if streams is not None:
            options.gpu.streams = streams
        if frames_in_flight is not None:
            options.gpu.frames_in_flight = frames_in_flight
        options.gpu.memory_bytes = gpu_memory
        self._native = _native.Processor(options)
        self._channel_map = cache(self._native.channel_map)

        self.channels: NDArray[np.int32] = np.array(self._native.channels(), np.int32)
        """Those of `anode`, or else of the whole detector, ascending."""
        self.device: str = self._native.device_names()
        self.frames_in_flight: int = self._native.frames_in_flight()

    def process(
        self,
        adc: Frame | ArrayLike,
        channels: ArrayLike | None = None,
        *,
        tick_ns: float | None = None,
        stages: bool = False,
    ) -> Result:
        """Processes one frame.

        `adc` is a Frame, or its samples alone: an array of [row, tick], or a CUDA tensor of int16 or float32, which is
        read where it lies. `channels` names the rows, in any order. It and `tick_ns` overrule the frame's; for samples
        alone, they default to `self.channels` and the tick that the detector records.
        """
        return self.submit(adc, channels, tick_ns=tick_ns, stages=stages).result()

    def submit(
        self,
        adc: Frame | ArrayLike,
        channels: ArrayLike | None = None,
        *,
        tick_ns: float | None = None,
        stages: bool = False,
    ) -> Pending:
        """Starts on a frame, given as for `process`. A GPU goes on with it while this thread submits the next."""
        frame = adc if isinstance(adc, Frame) else Frame(adc, channels=self.channels, tick_ns=self._native.tick_ns())
        if channels is not None:
            frame = replace(frame, channels=np.asarray(channels))
        if tick_ns is not None:
            frame = replace(frame, tick_ns=tick_ns)
        samples = host_samples(frame.samples) if card_of(frame.samples) is None else card_samples(frame.samples)
        if frame.channels is self.channels and (rows := np.shape(frame.samples)[0]) != len(self.channels):
            raise InputError(
                f"there are {rows} rows of samples, but {len(self.channels)} channels: "
                "give the rows' channels, or the Processor an anode"
            )
        return Pending(self._native, self._native.submit(frame.checked(), samples, stages), frame.samples)

    def submit_fragments(
        self,
        fragments: Iterable[bytes | NDArray[Any]],
        *,
        channel_map: str | os.PathLike[str] | None = None,
        stages: bool = False,
    ) -> Pending:
        """Starts on the raw fragments of one trigger, each as the DAQ wrote it. The device unpacks them.

        `channel_map` overrules the detector's own. What is damaged is masked, with a warning.
        """
        contents = [np.frombuffer(fragment, np.uint8) for fragment in fragments]
        read_map = self._channel_map(None if channel_map is None else Path(channel_map))
        return Pending(self._native, self._native.submit_fragments(contents, read_map, stages))

    def __repr__(self) -> str:
        return f"<Processor of {len(self.channels)} channels on {self.device}>"


@dataclass(frozen=True)
class Device:
    name: str
    product: str | None
    memory_bytes: int
    reason: str | None
    """Why it cannot be used."""

    @property
    def usable(self) -> bool:
        return self.reason is None


def devices() -> list[Device]:
    """Every back end, with its devices or the reason why it has none."""
    return [Device(it.name, it.product or None, it.memory_bytes, it.obstacle or None) for it in _native.list_devices()]
