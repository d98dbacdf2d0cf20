"""Writes HDF5 files as DUNE's DAQ does, sharing no code with the reader."""

import struct
from collections import defaultdict

import h5py
import numpy as np

TRIGGER = 107_000_000_000_000_123  # in steps of 16 ns
BEGIN = TRIGGER - 15625
FIRST_SAMPLE = BEGIN + 9


def streams_of(map_path, channels):
    """For each (crate, slot, stream), the offline channel at each of its 64 places."""
    streams = defaultdict(lambda: np.zeros(64, int))
    for columns in map(str.split, map_path.read_text().splitlines()):
        channel, crate, wib, link, place = (int(columns[index]) for index in (0, 1, 3, 4, 12))
        if channel in channels:
            streams[crate, wib - 1, 64 * link + place // 64][place % 64] = channel
    return dict(streams)


def wib_frames(stream, samples):
    """`samples` is [place][tick]. The frames overhang it at both ends."""
    crate, slot, number = stream
    lead = 23
    padded = np.pad(samples, [(0, 0), (lead, 64 - (lead + samples.shape[1]) % 64)], constant_values=16383)
    bits = (padded.T[:, :, None].astype(int) >> np.arange(14)) & 1
    rows = np.packbits(bits.reshape(-1, 64, 64 * 14), axis=2, bitorder="little")
    frames = []
    for index, block in enumerate(rows):
        time = FIRST_SAMPLE + 32 * (64 * index - lead)
        source = 2 | 3 << 6 | crate << 12 | slot << 22 | number << 26 | index % 4096 << 40
        status = time % 2**15 | time % 2**15 << 16 | 3 << 35
        frames.append(bytearray(struct.pack("<4Q", source, time, status, 0) + block.tobytes()))
    return frames


def fragment(frames, record, ticks, errors=0):
    body = b"".join(frames)
    window = BEGIN, FIRST_SAMPLE + 32 * ticks - 5
    head = struct.pack(
        "<2I5Q3I4HI", 0x11112222, 5, 72 + len(body), record, TRIGGER, *window, 27, errors, 12, 0, 3, 2, 1, 0
    )
    return head + body


def write_records(path, records, **dataset_options):
    """`records` maps each number to its fragments."""
    with h5py.File(path, "w") as file:
        file.attrs.update(filelayout_version=5, run_number=27, record_type="TriggerRecord")
        for number, fragments in records.items():
            group = file.create_group(f"TriggerRecord{number:06}.0000/RawData")
            group["TR_Builder_0x00000000_TriggerRecordHeader"] = np.zeros((100, 1), np.int8)
            for index, content in enumerate(fragments):
                data = np.frombuffer(content, np.int8)[:, None]
                group.create_dataset(f"Detector_Readout_0x{100 + index:08x}_WIBEth", data=data, **dataset_options)
    return path
