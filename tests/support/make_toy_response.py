"""Writes toy-response.json.bz2: a made-up field response, short and narrow so that slow references can follow it."""

import bz2
import json
import math
from pathlib import Path

PITCH_MM = 5.0
PERIOD_NS = 100
SAMPLES = 120
REACH = 2


def current(plane, position):
    """A collected electron gives one pulse; any other gives two lobes that nearly cancel."""
    width = 5 + 3 * abs(position)
    arrival = 70 + 6 * plane + 4 * abs(position)
    strength = math.exp(-2.5 * abs(position)) / (width * math.sqrt(2 * math.pi) * PERIOD_NS)
    second_lobe = 0 if plane == 2 and abs(position) <= 0.5 else 0.8

    def pulse(sample, centre):
        return math.exp(-0.5 * ((sample - centre) / width) ** 2)

    return [
        float(f"{-strength * (pulse(sample, arrival) - second_lobe * pulse(sample, arrival + 18)):.3g}")
        for sample in range(SAMPLES)
    ]


def plane_response(plane):
    positions = [wire + step / 10 for wire in range(-REACH, REACH + 1) for step in range(-5, 1)]
    paths = [
        {"PathResponse": {"pitchpos": PITCH_MM * at, "current": {"array": {"elements": current(plane, at)}}}}
        for at in positions
    ]
    return {"PlaneResponse": {"planeid": plane, "pitch": PITCH_MM, "paths": paths}}


if __name__ == "__main__":
    response = {"period": PERIOD_NS, "origin": 13, "speed": 0.0016, "planes": [plane_response(p) for p in range(3)]}
    text = json.dumps({"FieldResponse": response})
    Path(__file__).with_name("toy-response.json.bz2").write_bytes(bz2.compress(text.encode()))
