"""Records and frames in which one anode is read out every 512 ns through WIBEth, and one every 500 through TDEEth."""

import numpy as np
import pytest

import daq
from frames import ROOT, assert_same, only, read, toy_frame, write

BOTTOM_TICKS, TOP_TICKS = 750, 768  # the same 384 microseconds
BOTTOM, TOP = slice(0, 110), slice(110, 220)


class Sides:
    """The toy detector, with anode 1 on the top electronics. Both sides have a crate 7."""

    def __init__(self, wirespeed):
        self.wirespeed = wirespeed
        self.map = wirespeed.folder / "map.txt"
        lines = []
        for channel in range(220):
            half, place = divmod(channel % 110 * 37 % 128, 64)
            detector, slot, stream = (10, 2, 64 + half) if channel < 110 else (11, 8 + half, 0)
            lines.append(f"{channel} {detector} 4 7 {slot} {stream} {place} 0 0 0 0 0\n")
        self.map.write_text("".join(lines))
        self.streams = daq.streams_of_12_columns(self.map)
        toy = ROOT / "tests/support/toy.jsonnet"
        (wirespeed.folder / "sides.jsonnet").write_text(
            f"(import '{toy}') {{ channel_map: 'map.txt', field_response: '{toy.with_name('toy-response.json.bz2')}', "
            "anodes: { '1': { electronics: { recorded_tick_ns: null } } } }"
        )
        self.chain = ["--detector=sides.jsonnet", "--preset=plain"]
        self.adc = np.vstack([only(toy_frame(anode, TOP_TICKS), "frame") for anode in (0, 1)])

    def frames(self, **top_options):
        """By stream: first the bottom's two, then the top's."""
        return [
            daq.wib_frames(stream, self.adc[channels, :BOTTOM_TICKS])
            if detector == 10
            else daq.tde_frames(stream, self.adc[channels], **top_options)
            for (detector, *stream), channels in sorted(self.streams.items())
        ]

    @staticmethod
    def fragments(frames):
        return [daq.fragment(each, 1, BOTTOM_TICKS, kind=12 if index < 2 else 15) for index, each in enumerate(frames)]

    def process_raw(self, fragments, *options):
        daq.write_records(self.wirespeed.folder / "raw.hdf5", {1: fragments})
        self.said = self.wirespeed("process", "raw.hdf5", "-o", "out.npz", *self.chain, *options).stderr
        return read(self.wirespeed.folder / "out.npz")

    def process(self, rows, ticks, tick_ns, *options, **more):
        tickinfo = np.array([16.0 * (daq.FIRST_SAMPLE - daq.TRIGGER), tick_ns, 0])
        arrays = {"frame_*_1": self.adc[rows, :ticks], "channels_*_1": np.arange(220)[rows], "tickinfo_*_1": tickinfo}
        self.wirespeed(
            "process", write(self.wirespeed.folder / "in.tar", arrays | more), "-o", "same.npz", *self.chain, *options
        )
        return read(self.wirespeed.folder / "same.npz")

    def charge_apart(self, *options):
        parts = self.process(BOTTOM, BOTTOM_TICKS, 512, *options), self.process(TOP, TOP_TICKS, 500, *options)
        return np.vstack([part["frame_*_1"] for part in parts])


@pytest.fixture
def sides(wirespeed):
    return Sides(wirespeed)


def masked(result):
    found = np.zeros(result["frame_*_1"].shape, bool)
    for channel, first, end in result.get("chanmask_bad_1", []):
        found[channel, first:end] = True
    return found


def test_a_record_gives_the_charge_of_its_samples_as_arrays(sides, device):
    result = sides.process_raw(sides.fragments(sides.frames()), "--device", device)
    assert not sides.said
    assert list(result["tickinfo_*_1"]) == [16.0 * (daq.FIRST_SAMPLE - daq.TRIGGER), 500, 0]
    np.testing.assert_array_equal(result["frame_*_1"], sides.charge_apart("--device", device))
    assert result["frame_*_1"][BOTTOM].any()
    assert result["frame_*_1"][TOP].any()
    assert not masked(result).any()


def test_one_array_may_hold_both_sides_as_they_were_recorded(sides):
    padding = np.array([[channel, BOTTOM_TICKS, TOP_TICKS] for channel in range(110)])
    result = sides.process(slice(None), TOP_TICKS, 512, chanmask_bad_1=padding)
    np.testing.assert_array_equal(result["frame_*_1"], sides.charge_apart())
    assert not masked(result).any()
    assert_same(sides.process(TOP, TOP_TICKS, 512), sides.process(TOP, TOP_TICKS, 500))


def test_the_side_that_ends_first_is_masked_from_there(sides):
    spans = np.array([[5, 125, 250], [115, 125, 250]])
    result = sides.process(slice(None), BOTTOM_TICKS, 512, chanmask_bad_1=spans)
    expected = np.zeros((220, TOP_TICKS), bool)
    expected[5, 128:256] = expected[115, 125:250] = expected[TOP, BOTTOM_TICKS:] = True
    np.testing.assert_array_equal(masked(result), expected)


@pytest.mark.parametrize(("steps", "ticks"), [(-40, -1), (-12, 0), (12, 0), (20, 1), (70, 2)])
def test_the_top_is_placed_at_the_nearest_tick_of_the_bottom(wirespeed, sides, steps, ticks):
    fragments = sides.fragments(sides.frames(first_sample=daq.FIRST_SAMPLE + steps))
    result = sides.process_raw(fragments, "--anode=1", "--dump=dump.npz")
    assert result["tickinfo_*_1"][0] == 16 * (daq.FIRST_SAMPLE - daq.TRIGGER)
    dump = read(wirespeed.folder / "dump.npz")
    rows = np.concatenate([dump[f"channels_{plane}"] for plane in "UVW"])
    np.testing.assert_array_equal(dump["unpacked"][:, 5 + ticks : 700 + ticks], sides.adc[rows, 5:700])
    assert not sides.said


def flag_error(frames, bit):
    frames[2][16 + bit // 8] |= 1 << bit % 8
    return frames


def send_to_another_slot(frames):
    frames[2][2] ^= 0x40
    return frames


@pytest.mark.parametrize(
    ("spoil_frames", "spoil_fragment", "gap"),
    [
        (lambda frames: flag_error(frames, 26), bytes, (105, 169)),
        (lambda frames: flag_error(frames, 41), bytes, (105, 169)),
        (send_to_another_slot, bytes, (105, 169)),
        (lambda frames: frames[:4] + frames[5:], bytes, (233, 297)),
        (lambda frames: [], bytes, (0, TOP_TICKS)),
        (list, lambda fragment: b"\0" + fragment[1:], (0, TOP_TICKS)),
        (list, lambda fragment: fragment[: 72 + 7200 * 10 + 1234], (617, TOP_TICKS)),
        (lambda frames: frames[::-1] + frames[:2], bytes, (0, 0)),
    ],
    ids=["first error bit", "last error bit", "address", "lost frame", "empty", "marker", "cut short", "disorder"],
)
def test_damage_to_the_top_becomes_masks(sides, spoil_frames, spoil_fragment, gap):
    frames = sides.frames()
    fragments = sides.fragments([*frames[:3], spoil_frames(frames[3])])
    result = sides.process_raw([*fragments[:3], spoil_fragment(fragments[3])])
    expected = np.zeros((220, TOP_TICKS), bool)
    expected[sides.streams[11, 7, 9, 0], slice(*gap)] = True
    expected[0] = False  # it stands for the places that are not used
    np.testing.assert_array_equal(masked(result), expected)
    assert not result["frame_*_1"][expected].any()
    assert ("damaged in 1 of its fragments" in sides.said) == expected.any()


def test_a_longer_window_on_one_side_is_kept(sides):
    frames = sides.frames()
    fragments = [daq.fragment(each[:5], 1, 250) for each in frames[:2]] + sides.fragments(frames)[2:]
    result = sides.process_raw(fragments)
    np.testing.assert_array_equal(result["frame_*_1"][TOP], sides.charge_apart()[TOP])
    assert masked(result)[BOTTOM, 305:].all()
    assert "lacks part of the window" in sides.said


def test_what_cannot_be_done_is_named(wirespeed, sides):
    def refusal(*options):
        return wirespeed("process", "raw.hdf5", "-o", "o.npz", *sides.chain, *options, status=2).stderr

    sides.process_raw(sides.fragments(sides.frames()))
    assert "anode 1 records at 500 ns" in refusal("--continuous")
    for text, cause in {
        "0 10 4 7 2 9 0 0 0 0 0 0\n": "line 1: column 6 must be a WIBEth stream",
        "0 11 4 7 2 0 64 0 0 0 0 0\n": "column 7 must be a whole number from 0 to 63",
        "0 11 4 7 2 0 0 0 0 0 0 0\n1 11 4 7 2 0 1 0 0 0 0 0 0\n": "13 columns, but the lines before it have 12",
        "0 11 4 7 2 0 0 0 0 0 0 0\n": "nothing for its crate 7",
    }.items():
        sides.map.write_text(text)
        assert cause in refusal()
