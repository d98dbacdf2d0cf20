"""What real detectors add: other ticks, bad channels, coherent noise, other wires, and what later stages need."""

import bz2
import json

import numpy as np
import pytest

from frames import assert_same, only, read, toy_frame, write

BUILTIN = ["--detector", "builtin"]


def simulate_and_score(wirespeed, chain, *effects, device="auto"):
    wirespeed("simulate", *chain, "--kind", "cosmics", "--seed", 404, "-o", "adc.tar", "--truth", "truth.tar", *effects)
    wirespeed("process", *chain, "adc.tar", "-o", "out.tar", "--device", device)
    scores = wirespeed.json("score", "out.tar", "truth.tar", "--live")
    print(
        *chain, *effects, {plane: [round(scores[plane][k], 3) for k in ("bias", "purity", "error")] for plane in "UVW"}
    )
    return scores


def masked(arrays, name):
    return set(only(arrays, f"chanmask_{name}")[:, 0])


def test_a_dirty_frame_scores_nearly_as_a_clean_one(wirespeed, cases, device):
    clean = simulate_and_score(wirespeed, ["--detector", "pdhd-data", "--anode", 1], "--no-resampling", device=device)
    faults = ["--coherent-noise", 1, "--dead-fraction", 0.005, "--noisy-fraction", 0.005]
    dirty = simulate_and_score(wirespeed, ["--detector", "pdhd-data", "--anode", 1], *faults, device=device)
    assert only(read(wirespeed.folder / "adc.tar"), "frame").shape == (2560, 5859)
    assert all(dirty[plane]["error"] <= clean[plane]["error"] + 0.04 for plane in "UVW")
    result, truth = read(wirespeed.folder / "out.tar"), read(wirespeed.folder / "truth.tar")
    assert only(result, "frame").shape == (2560, 5999)
    assert masked(result, "noisy") == masked(truth, "noisy")
    assert masked(result, "bad") == masked(truth, "noisy") | masked(truth, "dead") >= {2580, 4722}


@pytest.mark.parametrize(
    ("detector", "anode", "planes"),
    [
        ("pdhd-data", 0, "UV"),
        ("pdhd-data-low-gain", 2, "UVW"),
        ("pdsp", 3, "UVW"),
        ("fdhd", 4, "UVW"),
        ("sbnd", 1, "UVW"),
    ],
)
def test_each_shipped_detector_gives_its_charge(wirespeed, cases, detector, anode, planes):
    scores = simulate_and_score(wirespeed, ["--detector", detector, "--anode", anode])
    for plane in planes:
        assert abs(scores[plane]["bias"]) <= 0.05
        assert scores[plane]["purity"] >= 0.93


def test_anodes_of_different_roles_share_a_job(wirespeed, cases):
    chain, parts, expected = ["--detector", "pdhd-data"], {}, {}
    for anode in 0, 1:
        wirespeed("simulate", *chain, "--anode", anode, "--ticks", 1280, "-o", "one.tar")
        wirespeed("process", *chain, "one.tar", "-o", "alone.tar", "--out-tag", "gauss")
        parts |= {name.replace("*", f"raw{anode}"): a for name, a in read(wirespeed.folder / "one.tar").items()}
        expected |= {name: a for name, a in read(wirespeed.folder / "alone.tar").items() if "gauss" in name}
    wirespeed("process", *chain, write(wirespeed.folder / "both.npz", parts), "-o", "out.tar", "--out-tag", "gauss")
    assert_same({name: a for name, a in read(wirespeed.folder / "out.tar").items() if "gauss" in name}, expected)


def digitised_points(response, plane, times):
    """ADC counts of wires -10 to 10, for 10,000 electrons spread across wire 0 every 200 microseconds from time 0."""
    period, paths = (
        response["period"],
        [path["PathResponse"] for path in response["planes"][plane]["PlaneResponse"]["paths"]],
    )
    currents = np.array([path["current"]["array"]["elements"] for path in paths]).reshape(21, 6, -1)
    halves = np.average(currents, axis=1, weights=[0.5, 1, 1, 1, 1, 0.5])
    u = (np.arange(10_000 / period) + 0.5) * period / 2200
    shaper = 4.31054 * np.exp(-2.94809 * u)
    shaper += np.exp(-2.82833 * u) * (1.524912 * np.sin(1.19361 * u) - 5.2404 * np.cos(1.19361 * u))
    shaper += np.exp(-2.40318 * u) * (0.929848 * np.cos(2.5928 * u) - 0.655368 * np.sin(2.5928 * u))
    counts = -1e4 * period * 10.12 * 14e-3 / 6241.50965 * 2**14 / 1.4
    fine = [np.convolve(current, shaper) * counts for current in (halves + halves[::-1]) / 2]
    since_last = np.where((times >= 0) & (times < 12 * 200e3), times % 200e3, -1)
    return np.array([np.interp(since_last, period * np.arange(len(wave)), wave, 0, 0) for wave in fine])


def channels_at(w_wire, y):
    """Of the three wires that cross at a point in front of anode 0."""
    z, slope, step = -1147.76 + 4.792 * w_wire, np.tan(np.radians(35.707)), 4.669 / np.cos(np.radians(35.707))
    u = round((z + (6066.7 - y) * slope + 1153.365 - 7.916) / step)
    v = 1147 - round((z + (y - 76.1) * slope + 1150.013 - 3.259) / step)
    return (u + 400) % 800, 800 + (v + 400) % 800, 2080 + w_wire


# Cutting off negative charge favours a faint point that has not diffused; models/README.md has the figures.
@pytest.mark.parametrize(("electrons", "tolerance"), [(1e4, 0.15), (1e5, 0.03)])
@pytest.mark.parametrize(("period", "tick_ns"), [(100, 500), (50, 512)])
def test_a_point_charge_comes_back_at_any_step_and_tick(wirespeed, cases, period, tick_ns, electrons, tolerance):
    document = json.loads(bz2.decompress((cases.parent / "data/dune-garfield-1d565.json.bz2").read_bytes()))
    response = document["FieldResponse"]
    wirespeed("simulate", "--kind", "noise", "-o", "noise.tar")
    adc, first_tick, time = read(wirespeed.folder / "noise.tar")["frame_*_0"].astype(np.float32), 37, -300e3
    for plane in range(3):
        points = digitised_points(response, plane, time + tick_ns * (first_tick + np.arange(6000))) * electrons / 1e4
        for place in range(12):
            middle = channels_at(20 + 40 * place, 3000)[plane]
            first = 800 * plane if plane < 2 else middle - 10
            adc[first + (middle - first + np.arange(-10, 11)) % 800] += points
    for plane in response["planes"] if period == 50 else []:
        for array in (path["PathResponse"]["current"]["array"] for path in plane["PlaneResponse"]["paths"]):
            finer = np.interp(np.arange(2000) / 2, np.arange(1000), array["elements"])
            array |= {"elements": finer.tolist(), "shape": [2000]}
    response["period"] = period
    (wirespeed.folder / "field.json").write_text(json.dumps(document))
    (wirespeed.folder / "d.jsonnet").write_text(
        "(import 'pdhd.jsonnet') { field_response: 'field.json', electronics+: { recorded_tick_ns: 512 } }"
    )
    frame = {"frame_*_0": adc, "channels_*_0": np.arange(2560), "tickinfo_*_0": np.array([time, tick_ns, first_tick])}
    wirespeed("process", write(wirespeed.folder / "in.tar", frame), "-o", "out.tar", "--detector", "d.jsonnet")
    result = read(wirespeed.folder / "out.tar")
    start, tick, first = result["tickinfo_*_0"]
    assert tick == 500
    for charge in np.split(result["frame_*_0"], [800, 1600]):
        phases = (start + (first + np.arange(charge.shape[1])) * tick) % 200e3
        pulse = charge.sum(axis=0) * (np.abs(phases - 64_235) < 10_000)
        arrival = np.average(phases, weights=pulse)
        print(period, tick_ns, pulse.sum() / (12 * 12), arrival)
        assert pulse.sum() / (12 * 12) == pytest.approx(electrons, rel=tolerance)
        assert arrival == pytest.approx(64_235, abs=100)  # the preset's delay


@pytest.mark.parametrize("name", ["twice.jsonnet", "twice.json"])
def test_a_name_that_is_given_twice_is_refused(wirespeed, name):
    (wirespeed.folder / name).write_text('{"name": "a", "presets": {"best": {}, "best": {}}}')
    write(wirespeed.folder / "in.npz", toy_frame())
    assert "duplicate field" in wirespeed("process", "in.npz", "-o", "o.npz", "--detector", name, status=2).stderr


def test_settings_from_another_system_are_read(wirespeed):
    def save(name, text):
        (wirespeed.folder / name).write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())

    save("base.libsonnet", "// Imported.\n(import 'builtin.jsonnet') {\n  name: 'mine',\n}\n")
    save("mine.jsonnet", "(import 'base.libsonnet') {\n  bad_channels: [7],\n}\n")
    wirespeed("simulate", "--detector", "mine.jsonnet", "--ticks", 200, "-o", "a.npz", "--truth", "t.npz")
    assert masked(read(wirespeed.folder / "t.npz"), "dead") == {7}


def test_very_noisy_channels_are_masked(wirespeed, device):
    wirespeed("simulate", *BUILTIN, "--kind", "noise", "-o", "adc.tar")
    frame = read(wirespeed.folder / "adc.tar")
    noisy = [100, 1200, 2400]
    baselines = np.median(frame["frame_*_0"][noisy], axis=1, keepdims=True)
    frame["frame_*_0"][noisy] = baselines + 10 * (frame["frame_*_0"][noisy] - baselines)
    wirespeed("process", *BUILTIN, write(wirespeed.folder / "in.tar", frame), "-o", "out.tar", "--device", device)
    result = read(wirespeed.folder / "out.tar")
    assert masked(result, "bad") == masked(result, "noisy") == set(noisy)
    assert np.mean(result["frame_*_0"].reshape(2560, -1, 4).mean(axis=2) > 100) < 1e-4


def test_all_that_later_stages_need_arrives(wirespeed, device):
    frame = toy_frame(40896, tag="raw1")
    frame["channels_raw1_40896"] += 110
    frame["tickinfo_raw1_40896"][2] = 20
    bad = [[channel, 0, 6000] for channel in range(120, 125)] + [[3, 0, 9], [185, 150, 200], [200, 150, 200]]
    frame |= {"chanmask_bad_40896": np.array(bad), "chanmask_ledge_40896": np.array([[130, 1, 2]])}

    def process(garbage):
        frame["frame_raw1_40896"][10:15] = frame["frame_raw1_40896"][[75, 90], 130:180] = garbage
        path = write(wirespeed.folder / "in.npz", frame)
        wirespeed.toy(path, "-o", "out.npz", "--out-tag", "gauss,wiener", "--device", device)
        return read(wirespeed.folder / "out.npz")

    result = process(16000)
    assert_same(process(0), result)
    for tag in "gauss1", "wiener1":
        charge, thresholds = result[f"frame_{tag}_40896"], result[f"summary_{tag}_40896"]
        assert charge.any()
        assert not charge[10:15].any()
        assert not charge[[75, 90], 130:180].any()
        assert thresholds.dtype == np.float64
        np.testing.assert_array_equal(np.flatnonzero(thresholds <= 0), range(10, 15))
        for kind in "channels", "tickinfo":
            np.testing.assert_array_equal(result[f"{kind}_{tag}_40896"], frame[f"{kind}_raw1_40896"])
    for name in "chanmask_bad_40896", "chanmask_ledge_40896":
        np.testing.assert_array_equal(result[name], frame[name])


def test_a_pulse_does_not_leak_from_one_face_to_the_other(wirespeed, device):
    frame = toy_frame()
    faces = slice(76, 93), slice(93, 110)
    frame["frame_*_0"][:] = 900
    frame["frame_*_0"][[faces[0].start, faces[0].stop - 1], 150:155] = 3000
    write(wirespeed.folder / "in.npz", frame)
    wirespeed.toy("in.npz", "-o", "out.npz", "--device", device)
    charge = read(wirespeed.folder / "out.npz")["frame_*_0"]
    assert charge[[faces[0].start, faces[0].stop - 1]].any(axis=1).all()
    assert not charge[faces[1]].any()


def test_our_own_charge_is_refused_without_a_tag(wirespeed):
    wirespeed("simulate", *BUILTIN, "--ticks", 1000, "-o", "adc.tar")
    wirespeed("process", *BUILTIN, "adc.tar", "-o", "charge.tar")
    assert "processed already" in wirespeed("process", *BUILTIN, "charge.tar", "-o", "again.tar", status=2).stderr


def test_bad_tags_are_refused(wirespeed):
    write(wirespeed.folder / "in.npz", toy_frame())
    assert "cannot be a tag" in wirespeed.toy("in.npz", "-o", "o.npz", "--out-tag", "../x", status=2).stderr
    assert "written twice" in wirespeed.toy("in.npz", "-o", "o.npz", "--out-tag", "gauss,gauss0", status=2).stderr
