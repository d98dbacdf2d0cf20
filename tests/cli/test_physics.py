"""The default preset and the simulator, against the truth and against Wire-Cell's simulation."""

import html

import numpy as np
import pytest

from frames import judge, read, write

PLANES = {"U": slice(0, 800), "V": slice(800, 1600), "W": slice(1600, 2560)}
BUILTIN = ["--detector", "builtin"]


@pytest.mark.parametrize(("case", "errors"), [("cosmics", (0.10, 0.10, 0.07)), ("short", (0.14, 0.14, 0.07))])
def test_the_defaults_beat_both_peers(wirespeed, cases, device, case, errors):
    wirespeed("process", cases / f"{case}-adc.npz", "-o", "out.npz", "--device", device)
    truth = cases / f"{case}-truth.npz"
    ours = wirespeed.json("score", "out.npz", truth)
    judged = judge(cases, "truth", wirespeed.folder / "out.npz", truth)
    for (plane, figures), error in zip(judged.items(), errors, strict=True):
        print(case, device, plane, figures)
        assert figures["error"] <= error
        assert figures["purity"] >= 0.96
        assert abs(figures["bias"]) <= 0.02
        for name in "efficiency", "purity", "bias", "error":
            assert ours[plane][name] == pytest.approx(figures[name], abs=1e-4)


def test_simulated_depos_differ_from_wire_cells_by_noise_alone(wirespeed, cases):
    as_theirs = ["--depos", cases / "cosmics-depos.npz", "--no-early-charge"]
    wirespeed("simulate", *as_theirs, "-o", "adc.npz", "--truth", "q.npz", "--noise-scale=0")
    ours, theirs = read(wirespeed.folder / "adc.npz"), read(cases / "cosmics-adc.npz")
    np.testing.assert_array_equal(ours["channels_*_0"], theirs["channels_*_0"])
    signal = ours["frame_*_0"] - np.median(ours["frame_*_0"], axis=1, keepdims=True)
    residual = theirs["frame_*_0"].astype(float) - ours["frame_*_0"]
    truth = read(wirespeed.folder / "q.npz")["frame_*_0"]
    expected = next(a for name, a in read(cases / "cosmics-truth.npz").items() if name.startswith("frame"))
    for rows, noise in zip(PLANES.values(), (13.6, 13.7, 10.7), strict=True):
        assert np.abs(truth[rows] - expected[rows]).sum() < 0.03 * expected[rows].sum()
        assert residual[rows].std() == pytest.approx(noise, rel=0.01)
        assert residual[rows][np.abs(signal[rows]) > 50].std() == pytest.approx(noise, rel=0.05)


def test_transposed_depos_are_read(wirespeed, cases):
    assert wirespeed.json("simulate", "--depos", cases / "muon-depos.npz", "-o", "a.npz", "--ticks=500")["deposits"] > 0


def depo_set(number=0):
    data = np.array([[0, -1e4, -3400, 3000, 1000, 0, 0], [0, -5e4, -3400, 3000, 500, 0, 0]], np.float32)
    generations = np.array([[0, 13, 0, 0], [0, 13, 1, 0]], np.int32)
    return {f"depo_data_{number}": data, f"depo_info_{number}": generations}


def test_depos_count_once_whichever_way_they_are_stored(wirespeed):
    turned = {name: array.T.astype(float) for name, array in reversed(depo_set(4).items())}
    write(wirespeed.folder / "depos.tar.bz2", depo_set(0) | turned)
    wirespeed("simulate", *BUILTIN, "--depos", "depos.tar.bz2", "-o", "a.npz", "--truth", "q.npz", "--ticks", 1000)
    truth = read(wirespeed.folder / "q.npz")
    assert truth["frame_*_0"].sum() == pytest.approx(3e4, rel=0.01)
    np.testing.assert_array_equal(truth["frame_*_0"], truth["frame_*_4"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"depo_data_0": np.zeros((2, 6))}, "should be (n, 7) and (n, 4)"),
        ({"depo_data_0": np.full((2, 7), np.nan)}, "depo 0 has the value nan"),
        ({"depo_data_1": np.zeros((2, 7))}, '"depo_data_1.npy" is alone'),
    ],
)
def test_bad_depos_are_refused(wirespeed, change, words):
    write(wirespeed.folder / "depos.npz", depo_set() | change)
    assert (
        words in wirespeed("simulate", *BUILTIN, "--depos", "depos.npz", "-o", "a.npz", "--ticks=99", status=2).stderr
    )
    assert not (wirespeed.folder / "a.npz").exists()


def test_the_builtin_detector_needs_no_files(wirespeed, device, monkeypatch):
    monkeypatch.delenv("WIRECELL_PATH", raising=False)
    wirespeed("simulate", *BUILTIN, "--kind", "cosmics", "--seed", 77, "-o", "adc.npz", "--truth", "truth.npz")
    wirespeed("process", *BUILTIN, "adc.npz", "-o", "charge.npz", "--device", device)
    scores = wirespeed.json("score", "charge.npz", "truth.npz")
    for plane in PLANES:
        assert scores[plane]["error"] < 0.1
        assert scores[plane]["purity"] > 0.96


def test_score_follows_its_definitions(wirespeed):
    def frame(values):
        charge = np.zeros((1, 16), np.float32)
        charge[0] = np.repeat(values, 4)
        return {"frame_*_0": charge, "channels_*_0": np.array([5]), "tickinfo_*_0": np.array([0, 500.0, 0])}

    write(wirespeed.folder / "result.npz", frame([300, 0, 150, 0]))
    write(wirespeed.folder / "truth.npz", frame([200, 150, 50, 200]))
    scores = wirespeed.json("score", "result.npz", "truth.npz", *BUILTIN)
    expected = {"efficiency": 1 / 3, "purity": 1 / 2, "bias": -1 / 4, "error": 550 / 600, "lit_fraction": 1 / 2}
    assert scores["U"] == pytest.approx(expected)
    assert scores["W"]["error"] is None


def test_validate_finds_the_defaults_within_their_limits(wirespeed):
    description = wirespeed.folder / "mine.jsonnet"
    description.write_text("(import 'builtin.jsonnet') { name: '<script>alert(1)</script>' }")
    figures = wirespeed.json("validate", "--detector", description, "-o", "report.html", "--trials", 4)
    assert figures["within_limits"]
    assert all(abs(figures[plane]["angles"][0]["bias"]) < 0.05 for plane in PLANES)
    for plane in PLANES:
        assert figures[plane]["landau_angles"][-1]["angle_deg"] == 85
        assert abs(figures[plane]["landau_angles"][3]["bias"]) < 0.02
        assert len(figures[plane]["depths"]) == 4
        assert 0 < figures[plane]["bias_change_over_drift_error"] < 0.0015
    page = (wirespeed.folder / "report.html").read_text()
    assert all(word in page.partition("<svg")[2].lower() for word in ("bias", "resolution", "inefficiency", "landau"))
    assert "<script>alert(1)</script>" in html.unescape(page)
    assert not any(word in page for word in ("<script", "src=", "href="))
