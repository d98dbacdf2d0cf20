"""The faults of real electronics, simulated and recorded: they give no charge, and the result says what it found."""

import json

import numpy as np
import pytest

from frames import many_frames, only, read, write

PLANES = {"U": slice(0, 800), "V": slice(800, 1600), "W": slice(1600, 2560)}
BUILTIN = ["--detector", "builtin"]
REASONS = {"dead", "noisy", "garbled", "stuck", "dip"}
TICKS = 1400


def describe(wirespeed, changes, base="builtin"):
    (wirespeed.folder / "mine.jsonnet").write_text(f"(import '{base}.jsonnet') {{ {changes} }}")
    return ["--detector", "mine.jsonnet"]


def simulate(wirespeed, *options, chain=BUILTIN, ticks=TICKS):
    """The ADC counts and the truth, which are left in adc.tar and truth.tar."""
    wirespeed("simulate", *chain, "--ticks", ticks, "-o", "adc.tar", "--truth", "truth.tar", *options)
    return (only(read(wirespeed.folder / name), "frame") for name in ("adc.tar", "truth.tar"))


def process(wirespeed, *options, chain=BUILTIN, source="adc.tar"):
    wirespeed("process", *chain, source, "-o", "out.tar", *options)
    return read(wirespeed.folder / "out.tar")


def masks_of(result):
    """By name, as images of the frame."""
    channels, masks = only(result, "channels"), {}
    for name in (name for name in result if name.startswith("chanmask")):
        image = masks[name.split("_")[1]] = np.zeros(only(result, "frame").shape, bool)
        for channel, first, end in result[name]:
            image[np.searchsorted(channels, channel), first:end] = True
    return masks


def near(image, wires=2, ticks=12):
    for axis, reach in enumerate((wires, ticks)):
        image = np.any([np.roll(image, shift, axis) for shift in range(-reach, reach + 1)], axis=0)
    return image


def cosmics(seed):
    return "--kind", "cosmics", "--occupancy", 2, "--seed", seed


# The options; the masks that must appear; the greatest share of the frame that may be masked.
FAULTS = [
    ("--noise-scale 1", set(), 0.001),
    ("--noise-scale 2.5", set(), 0.001),
    ("--dead-fraction 0.03", {"dead"}, 0.04),
    ("--noisy-fraction 0.03", {"noisy"}, 0.04),
    ("--coherent-noise 2.5", set(), 0.001),
    ("--coherent-noise 1.5 --coherent-corner-mhz 0.025", set(), 0.001),
    ("--coherent-noise 1.5 --coherent-group 16", set(), 0.001),
    ("--warm-fraction 0.1", set(), 0.01),
    ("--slow-noise-fraction 0.03", {"noisy"}, 0.03),
    ("--burst-fraction 0.03", set(), 0.02),
    ("--line-fraction 0.2", set(), 0.01),
    ("--slope-fraction 0.5", set(), 0.001),
    ("--tail-fraction 0.2", set(), 0.001),
    ("--step-fraction 0.05", set(), 0.005),
    ("--wild-fraction 0.1", set(), 0.005),
    ("--sticky-fraction 0.05", set(), 0.02),
    ("--garbled-fraction 0.05", {"garbled"}, 0.03),
    ("--stuck-fraction 0.05", {"stuck"}, 0.03),
    ("--dip-fraction 0.15", {"dip"}, 0.04),
    ("--group-burst-fraction 0.3", set(), 0.005),
    ("--one-sided-fraction 0.02", set(), 0.005),
    ("--gain-spread 0.05", set(), 0.001),
]


def test_every_fault_of_the_simulator_is_tried(wirespeed):
    lines = wirespeed("simulate", "--help").stdout.partition("Faults:")[2].splitlines()
    options = {line.split()[0] for line in lines if line.lstrip().startswith("--")}
    assert options
    options.remove("--shield-pulses")  # test_vertical_drift.py has the detector for it
    assert options <= {word for fault, _, _ in FAULTS for word in fault.split()}


@pytest.mark.parametrize(("fault", "reasons", "most_masked"), FAULTS, ids=[fault for fault, _, _ in FAULTS])
def test_a_fault_gives_little_false_charge(wirespeed, device, fault, reasons, most_masked):
    _, truth = simulate(wirespeed, *cosmics(1405), *fault.split())
    result = process(wirespeed, "--device", device)
    charge, masks = only(result, "frame"), masks_of(result)
    bad = masks.get("bad", np.zeros(charge.shape, bool))
    away = ~near(truth > 10)
    false = [charge[rows][away[rows]].sum() / truth[rows].sum() for rows in PLANES.values()]
    kept = [charge[rows][~away[rows]].sum() / truth[rows][~bad[rows]].sum() for rows in PLANES.values()]
    print(fault, np.round(false, 4), np.round(kept, 3), {name: mask.mean().round(4) for name, mask in masks.items()})
    assert max(false) <= 0.01
    assert kept == pytest.approx([1, 1, 1], abs=0.08)
    assert reasons <= set(masks)
    assert bad.mean() <= most_masked
    assert not charge[bad].any()
    explained = sum((masks[name] for name in REASONS & set(masks)), np.zeros_like(bad))
    np.testing.assert_array_equal(bad.any(axis=1), explained.any(axis=1))
    partly = ~bad.all(axis=1)  # a row with too little left is masked whole
    np.testing.assert_array_equal(bad[partly], explained[partly])


@pytest.mark.parametrize("reason", ["garbled", "stuck", "dip"])
def test_a_mask_lies_where_its_fault_is(wirespeed, reason):
    clean, _ = simulate(wirespeed, "--kind", "noise", "--seed", 1406)
    spoiled, _ = simulate(wirespeed, "--kind", "noise", "--seed", 1406, f"--{reason}-fraction", 0.1)
    masks = masks_of(process(wirespeed))
    plain = np.abs(spoiled - clean.astype(float)) > (100 if reason == "dip" else 0)
    if reason == "dip":  # one that reaches an end of the frame is a step
        plain[(spoiled != clean)[:, np.r_[:128, -128:0]].any(axis=1)] = False
    assert masks["bad"][plain].mean() > 0.9
    assert near(spoiled != clean, 0, 64)[masks[reason]].mean() > 0.99


def write_track(wirespeed, *lines, electrons_per_mm=5000, events=1):
    """Each line is a time in us, and the (x, y, z) of two ends in mm."""
    rows, arrays = [], {}
    for time, start, end in lines:
        steps = round(np.linalg.norm(np.subtract(end, start)))
        rows += [[1000 * time, -electrons_per_mm, *place, 0, 0] for place in np.linspace(start, end, steps)]
    for event in range(events):
        arrays[f"depo_data_{event}"] = np.array(rows, np.float32)
        arrays[f"depo_info_{event}"] = np.zeros((len(rows), 4), np.int32)
    return "--depos", write(wirespeed.folder / "depos.npz", arrays)


def test_saturated_samples_are_named_and_keep_their_charge(wirespeed):
    track = write_track(wirespeed, (0, (-3400, 3000, 1000), (-3400, 3000, 1030)), electrons_per_mm=3e5)
    adc, _ = simulate(wirespeed, *track)
    result = process(wirespeed)
    masks, clipped = masks_of(result), (adc == 0) | (adc == 2**14 - 1)
    assert clipped[PLANES["W"]].any()
    np.testing.assert_array_equal(masks["saturated"][PLANES["W"]], clipped[PLANES["W"]])
    assert masks["saturated"][clipped].all()
    assert (only(result, "frame")[PLANES["W"]][clipped[PLANES["W"]]] > 0).all()


@pytest.mark.parametrize(("coherent_noise", "events"), [(0, 1), (1, 4)])
def test_coherent_removal_spares_shallow_tracks(wirespeed, coherent_noise, events):
    """Against the same frames without coherent noise or its removal. What is left of that noise averages out."""
    angles, stretch = (4, 6, 8, 10), 500
    ends = [(-3200 + 1500 * np.sin(angle), 3000, 400 + 1500 * np.cos(angle)) for angle in np.radians(angles)]
    lines = [(stretch / 2 * index, (-3200, 3000, 400), end) for index, end in enumerate(ends)]
    readout = [*write_track(wirespeed, *lines, events=events), "--seed", 1407, "--start-us", 190]

    def totals(chain, noise):
        """[plane][angle]"""
        wirespeed("simulate", *BUILTIN, *readout, "--ticks", 4 * stretch, "--coherent-noise", noise, "-o", "adc.tar")
        result = process(wirespeed, chain=chain)
        charge = np.mean([result[f"frame_*_{event}"] for event in range(events)], axis=0, dtype=float)
        return np.array([charge[rows].reshape(-1, 4, stretch).sum(axis=(0, 2)) for rows in PLANES.values()])

    untouched = totals(describe(wirespeed, "presets+: { best+: { coherent_removal: null } }"), 0)
    assert untouched == pytest.approx(1500 * 5000, rel=0.05)
    changes = totals(BUILTIN, coherent_noise) / untouched - 1
    print(coherent_noise, np.round(100 * changes, 1).tolist())
    assert np.abs(changes).max() <= 0.02


def test_a_sound_frame_gives_no_warning(wirespeed):
    simulate(wirespeed, *cosmics(1408), ticks=600)
    done = wirespeed("process", "--json", *BUILTIN, "adc.tar", "-o", "out.tar", "--device", "cpu")
    assert json.loads(done.stdout)["warnings"] == []
    assert json.loads((wirespeed.folder / "out.tar.json").read_text())["warnings"] == []
    assert "plane" not in done.stderr


@pytest.mark.parametrize(
    ("fault", "changes", "words"),
    [
        ("--dead-fraction 0.4", "", "is masked or missing"),
        ("--noise-scale 8", "", "times what the description expects"),
        ("--noise-scale 40", "electronics+: { noise: null }", "that the network was trained on"),
    ],
)
def test_a_doubt_is_told_everywhere(wirespeed, fault, changes, words):
    simulate(wirespeed, *cosmics(1408), *fault.split(), ticks=600)
    done = wirespeed("process", "--json", *describe(wirespeed, changes), "adc.tar", "-o", "out.tar")
    warnings = json.loads(done.stdout)["warnings"]
    assert any("frame 0: anode 0, plane V" in warning and words in warning for warning in warnings)
    assert all(warning in done.stderr for warning in warnings)
    assert json.loads((wirespeed.folder / "out.tar.json").read_text())["warnings"] == warnings


def test_a_planes_noise_is_that_of_its_live_channels_and_never_zero(wirespeed):
    def unit(chain):
        process(wirespeed, "--dump=stages.tar", "--sparse", chain=chain)
        return read(wirespeed.folder / "stages.tar")["unit_U"].item()

    simulate(wirespeed, "--kind=noise", ticks=600)
    assert unit(describe(wirespeed, "bad_channels: std.range(0, 499)")) == pytest.approx(unit(BUILTIN), rel=0.15)
    simulate(wirespeed, "--kind=noise", "--noise-scale=0", ticks=600)
    assert unit(BUILTIN) == 25  # the model's least_noise_electrons


def test_a_long_pulse_does_not_raise_its_wires_threshold(wirespeed):
    def thresholds(electrons_per_mm):
        track = (0, (-3400, 3000, 1000), (-3000, 3000, 1000))  # along the drift, for 500 ticks
        _, truth = simulate(wirespeed, *write_track(wirespeed, track, electrons_per_mm=electrons_per_mm))
        return truth, only(process(wirespeed, "--out-tag=gauss"), "summary")

    (truth, busy), (_, quiet) = thresholds(5000), thresholds(1e-3)
    wire = 1600 + truth[PLANES["W"]].sum(axis=1).argmax()
    assert (truth[wire] > 100).sum() > 450
    assert busy[wire] == pytest.approx(quiet[wire], rel=0.15)


def test_charge_that_is_not_finite_is_a_doubt(wirespeed):
    frames = many_frames(1)
    frames["frame_*_0"] = frames["frame_*_0"].astype(np.float32)
    frames["frame_*_0"][90, 100:104] = 3e38
    done = wirespeed.toy("--json", write(wirespeed.folder / "in.tar", frames), "-o", "out.tar")
    assert any("not finite" in warning for warning in json.loads(done.stdout)["warnings"])


def test_pulses_without_charge_are_a_doubt(wirespeed):
    simulate(wirespeed, *cosmics(1408), ticks=600)
    deaf = describe(wirespeed, "presets+: { best+: { W+: { rois: 'tight', threshold+: { factor: 1e5 } } } }")
    (warning,) = wirespeed.json("process", *deaf, "adc.tar", "-o", "out.tar")["warnings"]
    assert "plane W" in warning
    assert "no charge was found" in warning


@pytest.mark.parametrize("base", ["builtin", "pdhd"])
def test_simulated_noise_follows_the_gain(wirespeed, request, base):
    if base == "pdhd":
        request.getfixturevalue("cases")

    def noise(gain):
        chain = describe(wirespeed, f"electronics+: {{ gain_mv_per_fc: {gain} }}", base)
        adc, _ = simulate(wirespeed, "--kind", "noise", chain=chain, ticks=400)
        return np.array([adc[rows].std(axis=1).mean() for rows in PLANES.values()])

    assert noise(7.8) / noise(14) == pytest.approx(7.8 / 14, rel=0.01)


def test_charge_that_is_near_the_wires_at_the_start_is_kept(wirespeed):
    """It crosses the response plane some 30 us before the readout opens, and is collected as long after."""
    readout = [*write_track(wirespeed, (0, (-3400, 3000, 1000), (-3400, 3000, 1100))), "--noise-scale", 0]
    _, truth = simulate(wirespeed, *readout, "--start-us", -250, ticks=1000)
    start = -250 + 0.5 * truth.sum(axis=0).argmax() - 30

    def collected(*options):
        adc, _ = simulate(wirespeed, *readout, *options, ticks=1000)
        return (adc[PLANES["W"]] - np.median(adc[PLANES["W"]])).max(axis=1).sum()

    assert collected("--start-us", start) == pytest.approx(collected("--start-us", -250), rel=0.01)
    assert collected("--start-us", start, "--no-early-charge") == 0


def test_protodune_cosmic_rays_come_out_alone(wirespeed, cases, device):
    real = cases.parent / "real"
    result = process(wirespeed, "--device", device, chain=["--detector", "pdsp-data"], source=real / "pdsp-adc.npz")
    tracks = read(real / "pdsp-tracks.npz")
    charge = only(result, "frame")[np.searchsorted(only(result, "channels"), tracks["channels"])]
    planes = np.digitize(tracks["channels"] % 2560, [800, 1600])
    on = np.array([charge[planes == plane][tracks["near"][planes == plane]].sum() for plane in range(3)])
    away = 1 - on / [charge[planes == plane].sum() for plane in range(3)]
    assert away.max() <= 0.03
    assert on == pytest.approx([8.30e6, 3.16e6, 18.3e6], rel=0.08)


def test_microboone_tracks_come_out_without_stripes(wirespeed, cases, device):
    calibration = "calibration: [{ channels: std.range(2016, 2063), gain: 4.7 / 14, shaping_us: 1.1 }]"
    chain, source = describe(wirespeed, calibration, "microboone"), cases.parent / "real/microboone-adc.npz"
    charge = only(process(wirespeed, "--device", device, chain=chain, source=source), "frame")
    busy, misconfigured, undershooting = (charge[first : first + 48] for first in (720, 2016, 7728))

    # No track is on these boards at these times, but their coherent noise is.
    assert busy[:, :4000].sum() < 0.01 * busy.sum()
    assert undershooting[:, 5300:].sum() < 0.01 * undershooting.sum()

    # One track crosses the board. At minimum ionisation it leaves some 5000 electrons in each of at least 3 mm.
    on_wires = misconfigured[:, 7650:8000].sum(axis=1)
    assert on_wires.min() > 5000
    assert 12_000 < np.median(on_wires) < 36_000
    assert ((misconfigured > 100).mean(axis=0) < 0.5).all()
