"""DUNE's raw HDF5 files, with the real channel map."""

import os

import h5py
import numpy as np
import pytest

import daq
from frames import assert_same, only, read, write

MAP = "PD2HDChannelMap_WIBEth_visiblewires_v1.txt"
CHAIN = ["--detector", "pdhd-data", "--channel-map", MAP]
TICKS = 1000


class Event:
    """One simulated frame of anode 1, and the WIBEth frames of each of its streams."""

    def __init__(self, wirespeed, cases):
        wirespeed("simulate", *CHAIN[:2], "--anode", 1, "--ticks", 1024, "-o", "adc.tar")
        self.arrays = read(wirespeed.folder / "adc.tar")
        self.arrays["tickinfo_*_0"][0] = 16 * (daq.FIRST_SAMPLE - daq.TRIGGER)
        self.places = daq.streams_of(cases.parent / "data" / MAP, range(2560, 5120))
        self.frames = [
            daq.wib_frames(s, self.arrays["frame_*_0"][channels - 2560]) for s, channels in self.places.items()
        ]

    def fragments(self, record):
        return [daq.fragment(frames, record, TICKS) for frames in self.frames]


@pytest.fixture
def event(wirespeed, cases):
    return Event(wirespeed, cases)


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}])
def test_raw_data_gives_what_its_frame_file_gives(wirespeed, event, options):
    event.frames[3].reverse()
    daq.write_records(wirespeed.folder / "raw.hdf5", {12: event.fragments(12), 0: event.fragments(0)[::-1]}, **options)
    assert not wirespeed("process", "raw.hdf5", "-o", "out/", *CHAIN).stderr
    wirespeed("process", write(wirespeed.folder / "same.tar", event.arrays), "-o", "same.npz", *CHAIN)
    expected = read(wirespeed.folder / "same.npz")
    assert expected["frame_*_0"].any()
    assert_same(read(wirespeed.folder / "out/raw.hdf5.npz"), expected | {n[:-1] + "12": a for n, a in expected.items()})
    assert wirespeed.json("show", "raw.hdf5", "-o", "raw.png", "--frame", 12, *CHAIN)["columns"][0] == "Raw"


def test_damage_becomes_masks(wirespeed, event):
    event.frames[0][2][20] |= 2  # a CRC error
    event.frames[1][3][16] ^= 1  # a front end's clock
    del event.frames[2][4]
    event.frames[3] = []
    fragments = event.fragments(1)
    fragments[4] = b"\0" + fragments[4][1:]
    fragments[5] = fragments[5][: 72 + 7200 * 10 + 1234]
    del fragments[6]
    daq.write_records(wirespeed.folder / "raw.hdf5", {1: fragments})
    assert "damaged in 6 of its fragments" in wirespeed("process", "raw.hdf5", "-o", "out.npz", *CHAIN).stderr

    expected = np.zeros((2560, 1024), bool)
    gaps = [(105, 169), (169, 233), (233, 297), (0, TICKS), (0, TICKS), (617, TICKS), (0, TICKS)]
    for channels, (first, end) in zip(event.places.values(), gaps, strict=False):
        expected[channels - 2560, first * 128 // 125 : -(-end * 128 // 125)] = True
    expected[np.array([2580, 2940, 3347, 3758, 3805, 3866, 4722]) - 2560] = True
    result, found = read(wirespeed.folder / "out.npz"), np.zeros_like(expected)
    for channel, first, end in result["chanmask_bad_1"]:
        found[channel - 2560, first:end] = True
    np.testing.assert_array_equal(found, expected)
    assert not result["frame_*_1"][expected].any()


def test_what_cannot_be_read_is_named(wirespeed, event):
    def refusal(*options):
        return wirespeed("process", "raw.hdf5", "-o", "out.npz", *options, status=2).stderr

    path = daq.write_records(wirespeed.folder / "raw.hdf5", {1: event.fragments(1)})
    assert "--channel-map" in refusal("--detector", "pdhd")
    assert "give --detector pdhd-data" in refusal(*CHAIN[2:])
    (wirespeed.folder / "map.txt").write_text("1 9 APA 1 1 1 52 2 9 1 1 4 148\n")
    assert "the channel map has nothing for its crate 3" in refusal(*CHAIN[:3], "map.txt")
    (wirespeed.folder / "map.txt").write_text("# comment\n\n1 2 3\n")
    assert "map.txt: line 3: it has 3 columns" in refusal(*CHAIN[:3], "map.txt")
    (wirespeed.folder / "map.txt").write_text("#REF!;9.0;APA;1;1;1;52;2;9;1;1;4;148\r\n")
    assert 'column 1 must be a whole number from 0 to 1000000000, not "#REF!"' in refusal(*CHAIN[:3], "map.txt")
    os.truncate(path, path.stat().st_size // 2)
    assert "cut short or corrupt" in refusal(*CHAIN)
    with h5py.File(path, "w") as file:
        file["TriggerRecord1.0"] = h5py.ExternalLink("other.hdf5", "/")
    assert 'a link into the file "other.hdf5"' in refusal(*CHAIN)
    with h5py.File(path, "w") as file:
        file.create_group("Other")
    assert "has no TriggerRecord group" in refusal(*CHAIN)


def test_a_simulated_raw_file_holds_the_frames(wirespeed, cases):
    for name in "adc.hdf5", "adc.tar":
        wirespeed("simulate", *CHAIN[:2], "--all-anodes", "--ticks=256", "--start-us=-250", "-o", name)
    adc = only(read(wirespeed.folder / "adc.tar"), "frame")
    places = daq.streams_of(cases.parent / "data" / MAP, range(10240))
    with h5py.File(wirespeed.folder / "adc.hdf5") as file:
        fragments = list(file["TriggerRecord000000.0000/RawData"].values())
        assert len(fragments) == len(places)
        for fragment in fragments:
            stream, samples = daq.unpacked(fragment[:].tobytes())
            np.testing.assert_array_equal(samples[:, :250], adc[places[stream]])
    wirespeed("process", "adc.hdf5", "adc.tar", "-o", "out/", *CHAIN[:2])
    results = [read(wirespeed.folder / name) for name in ("out/adc.hdf5.npz", "out/adc.tar")]
    for result in results:  # a record's masks are listed anode by anode
        result |= {name: np.array(sorted(spans.tolist())) for name, spans in result.items() if "chanmask" in name}
    assert_same(*results)

    assert "with a channel map" in wirespeed("simulate", "-o", "bad.hdf5", status=2).stderr
    resampled = wirespeed("simulate", *CHAIN[:2], "--no-resampling", "--ticks=64", "-o", "bad.hdf5", status=2)
    assert "ticks of 512 ns, not of 500" in resampled.stderr
    assert not list(wirespeed.folder.glob("*bad*"))


def test_a_real_fragment_is_unpacked_exactly_and_holds_only_noise(wirespeed, cases, device):
    real = cases.parent / "real"
    wirespeed(
        "process", real / "pdhd-fragment.hdf5", "-o", "out.npz", "--dump=dump.npz", *CHAIN[:2], "--device", device
    )
    with h5py.File(real / "pdhd-fragment.hdf5") as file:
        (fragment,) = (data for name, data in next(iter(file.values()))["RawData"].items() if name.endswith("WIBEth"))
        stream, _ = daq.unpacked(fragment[:].tobytes())
    dump = read(wirespeed.folder / "dump.npz")
    rows = np.concatenate([dump[f"channels_{plane}"] for plane in "UVW"]).tolist()
    channels = daq.streams_of(cases.parent / "data" / MAP, rows)[stream]
    expected = np.fromfile(real / "pdhd-fragment-values.bin", "<i2").reshape(64, 128)[:, -69:]
    np.testing.assert_array_equal(dump["unpacked"][[rows.index(channel) for channel in channels], :69], expected)
    assert only(read(wirespeed.folder / "out.npz"), "frame").sum() < 20_000
