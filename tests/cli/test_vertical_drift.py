"""ProtoDUNE-VD and the far detectors, with their real data files."""

import json

import h5py
import numpy as np
import pytest

import daq
import strips
from frames import only, read, write

PDVD = "--detector=pdvd-data"
MAP = "PD2VDTPCChannelMap_v2.txt"


def write_depos(path, time, electrons, x, y, z):
    data = np.stack(np.broadcast_arrays(time, -electrons, x, y, z, 0, 0), axis=1).astype(np.float32)
    return write(path, {"depo_data_0": data, "depo_info_0": np.zeros((len(data), 4), np.int32)})


def planes_of(anode):
    first, odd = 3072 * (anode // 2), anode % 2
    return [
        range(first + start + odd * size, first + start + (odd + 1) * size)
        for start, size in ((0, 476), (952, 476), (1904, 584))
    ]


@pytest.mark.parametrize("kind", ["cosmics", "neutrino"])
@pytest.mark.parametrize(
    ("detector", "anode"),
    [("pdvd", 1), ("pdvd", 7), ("pdvd-data", 3), ("pdvd-data", 4), ("fdvd", 50), ("fdhd-full", 76)],
)
def test_simulated_events_give_their_charge(wirespeed, cases, detector, anode, kind):
    chain = ["--detector", detector, "--anode", anode]
    busier = ["--occupancy=8"] if kind == "neutrino" else []  # so that one frame has enough of them
    wirespeed("simulate", *chain, "--kind", kind, *busier, "--seed=405", "-o", "adc.tar", "--truth=truth.tar")
    wirespeed("process", *chain, "adc.tar", "-o", "out.npz", "--sparse")
    scores = wirespeed.json("score", "out.npz", "truth.tar", "--live")
    print(detector, anode, kind, scores)
    for plane in "UVW":
        assert abs(scores[plane]["bias"]) <= 0.03
        assert scores[plane]["purity"] >= 0.96


@pytest.mark.parametrize("anode", [0, 5])
def test_a_track_across_the_two_halves_comes_out_whole(wirespeed, cases, anode):
    along = np.arange(-600, 600, 0.5)
    side, middle_z = (-1, 700) if anode == 0 else (1, 2200)
    write_depos(
        wirespeed.folder / "track.npz",
        0,
        2500,
        side * (2900 + 0.3 * along),
        -1685 + 0.93 * along,
        middle_z + 0.2 * along,
    )
    wirespeed("simulate", "--detector=pdvd", "--depos=track.npz", "--ticks=1800", "-o", "adc.tar", "--truth=truth.tar")
    wirespeed("process", "--detector=pdvd", "adc.tar", "-o", "out.tar")
    found, truth = (only(read(wirespeed.folder / name), "frame").sum(axis=1) for name in ("out.tar", "truth.tar"))
    for plane in np.split(np.arange(1536), [476, 952]):
        assert truth[plane].sum() == pytest.approx(2500 * len(along), rel=0.01)
        lit = plane[truth[plane] > 0.5 * truth[plane].max()]
        np.testing.assert_allclose(found[lit], truth[lit], rtol=0.25)
        assert found[plane].sum() == pytest.approx(truth[plane].sum(), rel=0.02)
    for plane in np.split(truth[:952], 2):
        assert (np.diff(np.flatnonzero(plane > 0.5 * plane.max())) == 1).all()


@pytest.mark.parametrize("anode", [1, 6])
def test_the_simulator_and_the_chain_agree_with_a_separate_convolution(wirespeed, cases, anode):
    random, count, electrons = np.random.default_rng(anode), 24, 1e5
    middle_y, low_z = (-1685, 1500) if anode == 1 else (1685, 0)
    y = middle_y + np.linspace(-900, 900, count)
    z, times = low_z + random.uniform(300, 1200, count), 100e3 + 60e3 * np.arange(count) + random.uniform(0, 500, count)
    write_depos(wirespeed.folder / "points.npz", times, electrons, (-1 if anode < 4 else 1) * 3234.5, y, z)
    readout = [PDVD, "--anode", anode, "--start-us=0", "--ticks=3584"]
    wirespeed("simulate", *readout, "--depos=points.npz", "--noise-scale=0", "-o", "quiet.tar")
    wirespeed("simulate", *readout, "--kind=noise", "-o", "noise.tar")
    simulated, frame = (read(wirespeed.folder / name) for name in ("quiet.tar", "noise.tar"))
    channels = frame["channels_*_0"]
    ticks = frame["tickinfo_*_0"][1] * (np.arange(frame["frame_*_0"].shape[1]) + 0.5)  # their middles, as in the truth
    points = list(zip(y, z, times, count * [electrons], strict=True))
    waves = strips.Anode(cases.parent / "data", anode).waveforms(points, ticks)
    expected = np.array([waves.get(channel, 0 * ticks) for channel in channels.tolist()])

    frame["frame_*_0"] = np.rint(frame["frame_*_0"] + expected).astype(np.int16)
    wirespeed("process", PDVD, write(wirespeed.folder / "in.tar", frame), "-o", "out.tar")
    result = read(wirespeed.folder / "out.tar")
    adc = simulated["frame_*_0"] - np.median(simulated["frame_*_0"], axis=1, keepdims=True)
    is_live = ~np.isin(channels, result["chanmask_bad_0"][:, 0])
    agreements = []
    for plane in planes_of(anode):
        rows = np.isin(channels, plane) & is_live
        ours, theirs = adc[rows], expected[rows]
        (scale, lag), *_ = np.linalg.lstsq(
            np.stack([theirs, -np.gradient(theirs, axis=1)], 2).reshape(-1, 2), ours.ravel()
        )
        charge = result["frame_*_0"][rows].sum(axis=0)
        windows = [np.arange(-20, 21) + round((time + strips.TRANSIT) / 500) for time in times]
        found = np.median([charge[window].sum() for window in windows]) / electrons
        late = np.median(
            [np.average(window + 0.5, weights=charge[window] + 1e-9) for window in windows]
            - (times + strips.TRANSIT) / 500
        )
        assert np.linalg.norm(ours - scale * (theirs - lag * np.gradient(theirs, axis=1))) < 0.2 * np.linalg.norm(ours)
        agreements += [(np.linalg.norm(ours) / np.linalg.norm(theirs), lag), (found, late)]
    print(anode, np.round(agreements, 3).tolist())
    for share, ticks_late in agreements:
        assert share == pytest.approx(1, abs=0.03)
        assert abs(ticks_late) < 1


def test_most_cosmic_rays_run_along_the_drift(wirespeed, cases):
    def median_pulse_ticks(detector):
        wirespeed("simulate", "--detector", detector, "--kind=cosmics", "--ticks=2000", "-o", "a.tar", "--truth=t.tar")
        lit = only(read(wirespeed.folder / "t.tar"), "frame")[-584:] > 500
        return lit.sum() / np.count_nonzero(np.diff(lit, axis=1) & lit[:, 1:])

    (wirespeed.folder / "level.jsonnet").write_text("(import 'pdvd.jsonnet') { simulation+: { up: 'y' } }")
    assert median_pulse_ticks("pdvd") > 1.2 * median_pulse_ticks("level.jsonnet")


def test_a_simulated_raw_file_holds_both_sides(wirespeed, cases):
    for name in "adc.hdf5", "adc.tar":
        wirespeed("simulate", PDVD, "--all-anodes", "--ticks=384", "--start-us=-250", "--occupancy=3", "-o", name)
    adc = only(read(wirespeed.folder / "adc.tar"), "frame")
    places = daq.streams_of_12_columns(cases.parent / "data" / MAP)
    with h5py.File(wirespeed.folder / "adc.hdf5") as file:
        fragments = file["TriggerRecord000000.0000/RawData"]
        assert len(fragments) == len(places) == 192
        for name, fragment in fragments.items():
            stream, samples = daq.unpacked(fragment[:].tobytes())
            detector, ticks = (11, 384) if name.endswith("_TDEEth") else (10, 375)
            np.testing.assert_array_equal(samples[:, :ticks], adc[places[(detector, *stream)], :ticks])
    wirespeed("process", PDVD, "adc.hdf5", "adc.tar", "-o", "out/")
    from_raw, from_arrays = (read(wirespeed.folder / name) for name in ("out/adc.hdf5.npz", "out/adc.tar"))
    assert from_raw["frame_*_0"].shape == (12288, 384)
    for name in "frame_*_0", "tickinfo_*_0", "summary_*_0":
        np.testing.assert_array_equal(from_raw[name], from_arrays[name])
    assert sorted(from_raw["chanmask_bad_0"].tolist()) == sorted(from_arrays["chanmask_bad_0"].tolist())


@pytest.mark.parametrize(("detector", "channels", "shapes"), [("fdvd", 96_768, 16), ("fdhd-full", 384_000, 2)])
def test_a_far_detector_plans_each_shape_of_anode_once(wirespeed, cases, detector, channels, shapes):
    arrays = {"frame": np.full((channels, 4), 900, np.int16), "channels": np.arange(channels), "tickinfo": [0, 500, 0]}
    write(wirespeed.folder / "in.tar", {f"{kind}_*_{number}": a for number in (0, 1) for kind, a in arrays.items()})
    tight = "{ presets+: { spng+: { U+: { rois: 'tight' }, V+: { rois: 'tight' } } } }"
    (wirespeed.folder / "quick.jsonnet").write_text(f"(import '{detector}.jsonnet') {tight}")
    wirespeed("process", "in.tar", "-o", "out.npz", "--detector=quick.jsonnet", "--preset=spng", "--profile=trace.json")
    events = json.loads((wirespeed.folder / "trace.json").read_text())["traceEvents"]
    assert 0 < sum(event["name"] == "plan length" for event in events) <= shapes


def test_shield_pulses_leave_no_charge_and_no_masks(wirespeed, cases):
    def scores(*effects):
        wirespeed("simulate", PDVD, "--anode=5", "--ticks=3000", *effects, "-o", "adc.tar", "--truth=truth.tar")
        wirespeed("process", PDVD, "adc.tar", "-o", "out.tar")
        spans = only(read(wirespeed.folder / "out.tar"), "chanmask_bad")
        return wirespeed.json("score", "out.tar", "truth.tar")["U"]["error"], (spans[:, 2] - spans[:, 1]).sum()

    (clean_error, clean_masked), (error, masked) = scores(), scores("--shield-pulses=8")
    assert error < 1.05 * clean_error
    assert masked < 1.05 * clean_masked


def test_each_side_is_inspected_and_shown_at_its_own_tick(wirespeed, cases):
    wirespeed("simulate", PDVD, "--all-anodes", "--kind=noise", "--ticks=1024", "-o", "noise.tar")
    frame = read(wirespeed.folder / "noise.tar")
    rows = np.isin(frame["channels_*_0"], np.concatenate(planes_of(0) + planes_of(4)))
    channels = frame["channels_*_0"][rows]
    times = np.where(channels < 6144, 512e-9, 500e-9)[:, None] * np.arange(1024)
    frame |= {
        "channels_*_0": channels,
        "frame_*_0": frame["frame_*_0"][rows] + np.rint(6 * np.sin(2 * np.pi * 400e3 * times)),
    }
    write(wirespeed.folder / "two.tar", frame)
    found = wirespeed.json("inspect", PDVD, "two.tar", "-o", "report.html")
    assert found["lines_khz"] == [pytest.approx(400, abs=1)]
    assert found["noise_by_anode"]["4"]["rms_electrons"][2] > 1.5 * found["noise"]["rms_electrons"][2]
    wirespeed("show", "two.tar", "--detector=report.jsonnet", "--anode=4", "-o", "top.png")
