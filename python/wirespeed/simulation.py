"""Simulated events, and how near a result comes to their truth."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._native import InputError
from .arrays import host_samples
from .files import each_of
from .frames import Frame
from .processor import Result

DEPO = np.dtype([(name, float) for name in ("time", "electrons", "x", "y", "z", "sigma_along", "sigma_across")])


@dataclass(frozen=True, eq=False)
class Event:
    adc: Frame
    truth: Frame
    """What perfect signal processing would give, in electrons per tick."""
    depos: NDArray[np.void]
    """The deposits of charge, with named columns, in ns and mm."""


def simulate(
    detector: str | os.PathLike[str] = "pdhd",
    *,
    events: int = 1,
    kind: str = "mixed",
    seed: int = 1,
    occupancy: float = 1,
    depos: str | os.PathLike[str] | None = None,
    anode: int | None = None,
    ticks: int | None = None,
    noise_scale: float = 1,
    dead_fraction: float = 0,
    noisy_fraction: float = 0,
    coherent_noise: float = 0,
    threads: int | None = None,
    **faults: float,
) -> Iterator[Event]:
    """Events, each made when its turn comes. The arguments are the options of `wirespeed simulate`.

    So are `faults`, such as `dip_fraction=0.1`.
    """
    job = _native.SimulationJob()
    job.set_kind(kind)
    job.detector, job.anode, job.ticks, job.threads = os.fspath(detector), anode, ticks, threads or 0
    job.events, job.seed, job.occupancy = events, seed, occupancy
    job.noise_scale, job.coherent_scale = noise_scale, coherent_noise
    job.dead_fraction, job.noisy_fraction = dead_fraction, noisy_fraction
    for name, value in faults.items():
        job.set_fault(name.replace("_", "-"), value)
    if depos is not None:
        job.depos = Path(depos)
    simulation = _native.Simulation(job, True)

    def frame(header: dict[str, Any], samples: NDArray[Any]) -> Frame:
        return Frame(samples, provenance=json.loads(simulation.provenance()), **header)

    return (
        Event(frame(*adc), frame(*truth), deposits.ravel().view(DEPO))
        for adc, truth, deposits in iter(simulation.next, None)
    )


class Score(NamedTuple):
    """One plane's figures, as `wirespeed score` gives them. One with nothing to divide by is NaN."""

    efficiency: float
    purity: float
    bias: float
    error: float
    lit_fraction: float


def score(
    results: Frame | Result | Iterable[Frame | Result],
    truths: Frame | Iterable[Frame],
    *,
    detector: str | os.PathLike[str] | None = None,
    live: bool = False,
) -> dict[str, Score]:
    """The scores of U, V and W, over one frame or over many, which are paired in order.

    The detector tells the planes apart: by default it is that of the frames' provenance, or else pdhd. `live` leaves
    out the channels that a result masks as bad.
    """
    scorer = None
    for result, truth in zip_longest(each_of(results), each_of(truths)):
        if result is None or truth is None:
            raise InputError(f"there are more {'truths than results' if result is None else 'results than truths'}")
        scorer = scorer or scorer_for(detector, truth.provenance or result.provenance or {})
        scorer.add(result.checked(), charge_of(result), truth.checked(), charge_of(truth), live)
    if scorer is None:
        raise InputError("there is no frame to score")
    return {plane: Score(*figures) for plane, figures in scorer.scores().items()}


def scorer_for(detector: str | os.PathLike[str] | None, provenance: dict[str, Any]) -> _native.Scorer:
    if detector is None and "detector" in provenance:
        return _native.Scorer("", json.dumps(provenance["detector"]))
    return _native.Scorer(os.fspath(detector or "pdhd"), "")


def charge_of(frame: Frame | Result) -> NDArray[Any]:
    return host_samples((frame.frame() if isinstance(frame, Result) else frame).samples)
