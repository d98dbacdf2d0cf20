"""The conditions under which each training event is simulated."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

TICKS = 4096
KINDS = {
    "mixed": 0.3,
    "cosmics": 0.1,
    "shower": 0.05,
    "neutrino": 0.15,
    "steep": 0.25,
    "isochronous": 0.07,
    "small": 0.08,
}

# For each shipped model, its detectors: with an anode each, and a range of channels that holds that anode's. Anode 0 of
# pdhd-data has a V plane that collects, and a W plane with weak two-sided pulses.
WIRES = [
    ("pdhd", 0, range(2560)),
    ("pdhd-data", 1, range(2560, 5120)),
    ("builtin", 0, range(2560)),
    ("pdhd", 1, range(2560, 5120)),
    ("pdhd-data", 0, range(2560)),
    ("pdhd", 2, range(5120, 7680)),
    ("pdsp", 0, range(2560)),
    ("fdvd", 0, range(864)),
]
DETECTORS = {
    "roi": WIRES,
    "roi-pure": WIRES,
    "roi-pdvd": [
        ("pdvd", 0, range(3072)),
        ("pdvd-data", 5, range(6144, 9216)),
        ("pdvd", 4, range(6144, 9216)),
        ("pdvd-data", 2, range(3072, 6144)),
    ],
}

# Times the usual diffusion: of ordinary events, and of the three copies of a calibration event.
DIFFUSIONS = [0.15, 1, 2.2]
COPY_DIFFUSIONS = [0.01, 0.9, 1.8]

# The range of each of the simulator's faults, in the events that have it.
FAULTS = {
    "warm-fraction": (0.005, 0.1),
    "slow-noise-fraction": (0.003, 0.05),
    "burst-fraction": (0.003, 0.05),
    "line-fraction": (0.02, 0.5),
    "slope-fraction": (0.05, 1),
    "tail-fraction": (0.01, 0.2),
    "step-fraction": (0.003, 0.05),
    "wild-fraction": (0.01, 0.1),
    "sticky-fraction": (0.01, 0.2),
    "garbled-fraction": (0.003, 0.05),
    "stuck-fraction": (0.003, 0.05),
    "dip-fraction": (0.03, 0.4),
    "group-burst-fraction": (0.05, 0.5),
    "one-sided-fraction": (0.003, 0.05),
    "gain-spread": (0.005, 0.03),
    "dead-fraction": (0.003, 0.03),
}


@dataclass
class Conditions:
    detector: str
    anode: int
    gain_mv_per_fc: float
    lifetime_ms: float
    diffusion: float
    unknown_rc_ms: float | None  # a coupling capacitor that processing is not told of
    bad_channels: list[int]
    options: dict[str, Any]  # of `wirespeed simulate`

    @staticmethod
    def draw(model: str, seed: int, event: int) -> "Conditions":
        random = np.random.default_rng([seed, event])

        def between(least: float, most: float) -> float:
            return float(least * (most / least) ** random.random())

        detector, anode, channels = DETECTORS[model][event % len(DETECTORS[model])]
        kind = str(random.choice(list(KINDS), p=list(KINDS.values())))
        is_dirty = random.random() < 0.55
        options: dict[str, Any] = {
            "seed": int(random.integers(2**40, 2**60)),  # apart from the small seeds of tests and validation
            "anode": anode,
            "ticks": TICKS,
            "kind": kind,
            "occupancy": between(0.7, 3) * (1 if kind in ("mixed", "cosmics") else 3),
            "noise-scale": between(0.5, 4) if random.random() < 0.35 else between(0.85, 1.15),
        }
        options |= {name: between(*limits) for name, limits in FAULTS.items() if is_dirty and random.random() < 0.3}
        if is_dirty and random.random() < 0.6:
            options["coherent-noise"] = between(0.2, 4)
            options["coherent-corner-mhz"] = between(0.01, 0.2) if random.random() < 0.8 else 0
            options["coherent-group"] = int(between(6, 100)) if random.random() < 0.25 else 0
        if is_dirty and (detector, anode) == ("pdvd-data", 5):
            options["shield-pulses"] = between(0.5, 10)
        lost_boards = between(0.02, 0.4) if is_dirty and random.random() < 0.25 else 0
        return Conditions(
            detector=detector,
            anode=anode,
            gain_mv_per_fc=float(random.choice([7.8, 14, 14])),
            lifetime_ms=between(3, 100),
            diffusion=DIFFUSIONS[event // len(DETECTORS[model]) % len(DIFFUSIONS)],
            unknown_rc_ms=between(0.5, 5) if is_dirty and random.random() < 0.15 else None,
            bad_channels=[
                each
                for first in range(0, len(channels), 20)
                if random.random() < lost_boards
                for each in channels[first : first + 20]
            ],
            options=options,
        )

    @staticmethod
    def draw_copies(model: str, seed: int, event: int) -> list["Conditions"]:
        """The same clean tracks and the same noise, with each of `COPY_DIFFUSIONS`."""
        drawn = Conditions.draw(model, seed, 2**20 + event)
        options = {name: drawn.options[name] for name in ("seed", "anode", "ticks")}
        options |= {
            "kind": "straight" if event // len(DETECTORS[model]) % 3 else "cosmics",
            "occupancy": 1.5,
            "noise-scale": 1,
        }
        clean = replace(drawn, unknown_rc_ms=None, bad_channels=[], options=options)
        return [replace(clean, diffusion=diffusion) for diffusion in COPY_DIFFUSIONS]

    @property
    def is_clean(self) -> bool:
        has_faults = not self.options.keys().isdisjoint([*FAULTS, "coherent-noise", "shield-pulses"])
        return not (has_faults or self.unknown_rc_ms or self.bad_channels) and self.options["noise-scale"] <= 2

    def description(self) -> str:
        argon: dict[str, Any] = {
            "lifetime_ms": self.lifetime_ms,
            "longitudinal_diffusion_cm2_per_s": 4.0 * self.diffusion,
            "transverse_diffusion_cm2_per_s": 8.8 * self.diffusion,
        }
        argon |= {"rc_ms": [self.unknown_rc_ms]} if self.unknown_rc_ms else {}
        return (
            f"(import '{self.detector}.jsonnet') {{ electronics+: {{ gain_mv_per_fc: {self.gain_mv_per_fc} }}, "
            f"simulation+: {json.dumps(argon)}, bad_channels: {self.bad_channels} }}"
        )
