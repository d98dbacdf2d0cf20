"""Writes HDF5 files as DUNE's DAQ does, sharing no code with the reader."""

import struct
from collections import defaultdict

import h5py
import numpy as np

from frames import ROOT, only, toy_frame

TRIGGER = 107_000_000_000_000_123  # in steps of 16 ns
BEGIN = TRIGGER - 15625
FIRST_SAMPLE = BEGIN + 9
LEAD = 23  # ticks of the first frame that lie before the window


def streams_of(map_path, channels):
    """For each (crate, slot, stream), the offline channel at each of its 64 places."""
    streams = defaultdict(lambda: np.zeros(64, int))
    for columns in map(str.split, map_path.read_text().splitlines()):
        channel, crate, wib, link, place = (int(columns[index]) for index in (0, 1, 3, 4, 12))
        if channel in channels:
            streams[crate, wib - 1, 64 * link + place // 64][place % 64] = channel
    return dict(streams)


def streams_of_12_columns(map_path):
    """For each (detector, crate, slot, stream), the offline channel at each of its 64 places."""
    streams = defaultdict(lambda: np.zeros(64, int))
    for channel, detector, _, crate, slot, stream, place, *_ in np.loadtxt(map_path, dtype=int).tolist():
        streams[detector, crate, slot, stream][place] = channel
    return dict(streams)


def packed(samples):
    """`samples` is [place][tick]. The frames overhang it at both ends."""
    padded = np.pad(samples, [(0, 0), (LEAD, 64 - (LEAD + samples.shape[1]) % 64)], constant_values=16383)
    bits = (padded.T[:, :, None].astype(int) >> np.arange(14)) & 1
    return np.packbits(bits.reshape(-1, 64, 64 * 14), axis=2, bitorder="little")


def tde_frames(stream, samples, first_sample=FIRST_SAMPLE):
    """Sample 0 is within a step of `first_sample`. The detector's number is wrong, as in early data."""
    crate, slot, number = stream
    frames = []
    for index, block in enumerate(packed(samples)):
        time = first_sample + 2000 * index - round(31.25 * LEAD)
        source = 2 | 3 << 6 | crate << 12 | slot << 22 | number << 26 | index % 4096 << 40
        frames.append(
            bytearray(struct.pack("<4Q", source, time, 0x2AAAAAA | 0x155555 << 42, 32000 * index) + block.tobytes())
        )
    return frames


def wib_frames(stream, samples, clocks=lambda time: (time, time)):
    crate, slot, number = stream
    frames = []
    for index, block in enumerate(packed(samples)):
        time = FIRST_SAMPLE + 32 * (64 * index - LEAD)
        source = 2 | 3 << 6 | crate << 12 | slot << 22 | number << 26 | index % 4096 << 40
        first, second = clocks(time)
        status = first % 2**15 | second % 2**15 << 16 | 3 << 35
        frames.append(bytearray(struct.pack("<4Q", source, time, status, 0) + block.tobytes()))
    return frames


def fragment(frames, record, ticks, first_tick=0, version=5, sequence=0, kind=12):
    """Its window is from `first_tick` up to `ticks`."""
    body = b"".join(frames)
    window = BEGIN + 32 * first_tick, BEGIN + 32 * ticks
    fields = 72 + len(body), record, TRIGGER, *window, 27, 0, kind, sequence, 3, 2, 1, 0
    return struct.pack("<2I5Q3I4HI", 0x11112222, version, *fields) + body


def unpacked(content):
    """A fragment's stream, and its samples as [place][tick]."""
    frames = np.frombuffer(content, np.uint8, offset=72).reshape(-1, 7200)
    source = int(frames[0, :8].view("<u8")[0])
    bits = np.unpackbits(frames[:, 32:], bitorder="little").reshape(-1, 64, 14)
    return (source >> 12 & 1023, source >> 22 & 15, source >> 26 & 255), (bits @ 2 ** np.arange(14)).T


def write_records(path, records, **dataset_options):
    """`records` maps each number, or number and sequence, to its fragments."""
    with h5py.File(path, "w") as file:
        file.attrs.update(filelayout_version=5, run_number=27, record_type="TriggerRecord")
        for key, fragments in records.items():
            number, sequence = key if isinstance(key, tuple) else (key, 0)
            group = file.create_group(f"TriggerRecord{number:06}.{sequence:04}/RawData")
            group["TR_Builder_0x00000000_TriggerRecordHeader"] = np.zeros((100, 1), np.int8)
            for index, content in enumerate(fragments):
                data = np.frombuffer(content, np.int8)[:, None]
                kind = "TDEEth" if content[56:57] == b"\x0f" else "WIBEth"
                group.create_dataset(f"Detector_Readout_0x{100 + index:08x}_{kind}", data=data, **dataset_options)
    return path


class ToyCrates:
    """The toy detector with a channel map of its own: a crate for each anode, whose 110 channels fill two streams."""

    def __init__(self, folder, ticks=700):
        self.ticks = ticks
        self.map = folder / "toy-map.txt"
        self.write_map(self.map)
        self.detector = folder / "crates.jsonnet"
        toy = ROOT / "tests/support/toy.jsonnet"
        response = toy.with_name("toy-response.json.bz2")
        self.detector.write_text(f"(import '{toy}') {{ channel_map: 'toy-map.txt', field_response: '{response}' }}")
        self.options = ["--detector", self.detector, "--preset", "plain"]
        self.adc = np.vstack([only(toy_frame(anode, ticks), "frame") for anode in (0, 1)])

    def write_map(self, path, place_in_frame=lambda place: place):
        lines = []
        for channel in range(220):
            place = channel % 110 * 37 % 128
            lines.append(
                f"{channel} {1 + channel // 110} A 2 1 0 0 0 0 0 {place // 16} {place % 16} {place_in_frame(place)}\n"
            )
        path.write_text("".join(lines))

    def arrays(self, number=1):
        """The same samples, for a frame file."""
        tickinfo = np.array([16.0 * (FIRST_SAMPLE - TRIGGER), 512, 0])
        return {f"frame_*_{number}": self.adc, f"channels_*_{number}": np.arange(220), f"tickinfo_*_{number}": tickinfo}

    def fragments(self, first_tick=0, end_tick=None, clocks=lambda time: (time, time), **options):
        end_tick = end_tick or self.ticks
        return [
            fragment(
                wib_frames(stream, self.adc[channels], clocks)[(first_tick + LEAD) // 64 : (end_tick + LEAD) // 64 + 1],
                1,
                end_tick,
                first_tick,
                **options,
            )
            for stream, channels in streams_of(self.map, range(220)).items()
        ]
