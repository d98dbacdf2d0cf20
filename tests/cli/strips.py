"""ADC counts of ProtoDUNE-VD by a plain convolution straight from its data files, sharing no code with the product."""

import bz2
import json

import numpy as np

PERIOD = 100  # ns
TRANSIT = 181 / 1.53e-3  # ns, from where the field response starts


def load(data, name):
    return json.loads(bz2.decompress((data / f"{name}.json.bz2").read_bytes()))


def amplifier(data, is_top):
    """ADC counts for one electron, in the middle of each period."""
    times = PERIOD * (np.arange(200) + 0.5)
    if is_top:
        table = load(data, "dunevd-coldbox-elecresp-top-psnorm_400")
        return np.interp(times, table["times"], table["amplitudes"], right=0) * 1e6 * 1.36 * 2**14 / 2
    u = times / 2200
    shape = 4.31054 * np.exp(-2.94809 * u)
    shape += np.exp(-2.82833 * u) * (1.524912 * np.sin(1.19361 * u) - 5.2404 * np.cos(1.19361 * u))
    shape += np.exp(-2.40318 * u) * (0.929848 * np.cos(2.5928 * u) - 0.655368 * np.sin(2.5928 * u))
    return shape * 10.12 * 7.8e-3 / 6241.50965 * 2**14 / 1.4


class Anode:
    def __init__(self, data, ident):
        store = load(data, "protodunevd-wires-larsoft-v5")["Store"]
        self.field = load(data, "protodunevd_FR_imbalance3p_260501")["FieldResponse"]["planes"]
        self.amplifier = amplifier(data, ident >= 4)

        def ends(wire):
            return [[store["points"][wire[end]]["Point"][axis] for axis in "yz"] for end in ("tail", "head")]

        self.planes = [[], [], []]  # for each face, its wires' channels and ends
        for face in store["anodes"][ident]["Anode"]["faces"]:
            for faces, plane in zip(self.planes, store["faces"][face]["Face"]["planes"], strict=True):
                wires = [store["wires"][each]["Wire"] for each in store["planes"][plane]["Plane"]["wires"]]
                faces.append((np.array([wire["channel"] for wire in wires]), np.array([ends(wire) for wire in wires])))

    def offsets(self, plane, point):
        """By channel: the pitches from its strip to a point (y, z). Of W, only the half that the point is on."""
        found = {}
        for channels, ends in self.planes[plane]:
            along = ends[len(ends) // 2, 1] - ends[len(ends) // 2, 0]
            across = np.array([-along[1], along[0]]) / np.hypot(*along)
            if plane < 2 or ends[..., 0].min() <= point[0] <= ends[..., 0].max():
                distances = (point - ends.mean(axis=1)) @ across / self.field[plane]["PlaneResponse"]["pitch"]
                found |= dict(zip(channels.tolist(), distances, strict=True))
        return found

    def waveforms(self, points, times):
        """By channel. A point is (y, z, when it crosses the response plane, electrons)."""
        result = {}
        for plane, response in enumerate(each["PlaneResponse"] for each in self.field):
            paths = sorted((path["PathResponse"] for path in response["paths"]), key=lambda path: path["pitchpos"])
            pulses = np.array([np.convolve(path["current"]["array"]["elements"], self.amplifier) for path in paths])
            pulses = -PERIOD * pulses.reshape(21, 6, -1)  # [strip][tenth of a pitch from its lower edge][period]
            for *place, time, electrons in points:
                for channel, offset in self.offsets(plane, np.array(place)).items():
                    strip = round(offset)
                    if abs(strip) <= 10:
                        tenths = 5 - 10 * abs(offset - strip)  # the upper half of a strip mirrors a lower one
                        weights = np.maximum(1 - np.abs(np.arange(6) - tenths), 0)
                        pulse = weights @ pulses[10 + (strip if offset <= strip else -strip)]
                        wave = np.interp(times, time + PERIOD * (np.arange(len(pulse)) + 0.5), pulse, 0, 0)
                        result[channel] = result.get(channel, 0) + electrons * wave
        return result
