"""Frames of samples, and what describes them."""

import math
import operator
import re
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import InputError
from .arrays import integers


@dataclass(kw_only=True, eq=False)
class Header:
    """All that describes a readout besides its samples. Column j lies at `time_ns + (first_tick + j) * tick_ns`."""

    channels: NDArray[np.int32]
    """One for each row."""
    number: int = 0
    time_ns: float = 0.0
    tick_ns: float = 500.0
    first_tick: int = 0
    masks: dict[str, NDArray[np.int32]] = field(default_factory=dict)
    """By name, rows of (channel, first tick, end tick). Samples under "bad" do not enter the chain."""

    def checked(self) -> "Header":
        """A copy of these fields alone, in the types that the library takes."""
        number, first_tick = operator.index(self.number), operator.index(self.first_tick)
        if abs(number) >= 2**31 or abs(first_tick) > 10**8:
            raise InputError(f"the frame's number, {number}, or its first tick, {first_tick}, is too large")
        if not (math.isfinite(self.time_ns) and 0 < self.tick_ns < math.inf):
            raise InputError(f"{self.time_ns} and {self.tick_ns} ns are not a time and a positive tick")
        if unfit := [name for name in self.masks if not re.fullmatch(r"[^/\0]{1,70}", name)]:
            raise InputError(f'"{unfit[0]}" cannot name a mask: use up to 70 letters, and no slash')
        masks = {name: integers(spans, f'the mask "{name}"', 3) for name, spans in sorted(self.masks.items())}
        return Header(
            channels=integers(self.channels, "the channels"),
            number=number,
            time_ns=float(self.time_ns),
            tick_ns=float(self.tick_ns),
            first_tick=first_tick,
            masks=masks,
        )

    def header_fields(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(Header)}


@dataclass(eq=False)
class Frame(Header):
    """ADC counts, or charge in electrons per tick, with their header."""

    samples: Any
    """[row, tick]. A NumPy array, unless you put a CUDA tensor there."""
    provenance: dict[str, Any] | None = field(default=None, repr=False, kw_only=True)
    """How it was made, if that is known."""
