"""The spng preset against SPNG's own output."""

import numpy as np
import pytest

from frames import judge, read


def run_spng(wirespeed, cases, case, *options):
    adc = cases / f"{case}-adc.npz"
    wirespeed("process", adc, "-o", "out.npz", "--preset", "spng", "--model", cases / "unet16.ts", *options)
    return wirespeed.folder / "out.npz"


@pytest.mark.parametrize("case", ["cosmics", "short"])
@pytest.mark.parametrize(("precision", "overlap", "l2"), [("fp32", 0.999, 0.01), ("auto", 0.99, 0.03)])
def test_charge_matches(wirespeed, cases, device, case, precision, overlap, l2):
    if (device, precision) == ("cpu", "auto"):
        overlap, l2 = 0.999, 0.01  # the CPU always computes in 32 bits
    result = run_spng(wirespeed, cases, case, "--device", device, "--precision", precision)
    for plane, figures in judge(cases, "same", result, cases / f"{case}-spng.npz").items():
        print(case, device, precision, plane, figures)
        assert figures["overlap"] >= overlap
        assert figures["l2"] <= l2


def test_stages_match(wirespeed, cases, device):
    result = run_spng(wirespeed, cases, "cosmics", "--device", device, "--precision", "fp32", "--dump", "stages.npz")
    ours = read(wirespeed.folder / "stages.npz")
    theirs = read(cases / "cosmics-stages.npz")
    for name, expected in theirs.items():
        if expected.dtype == bool:
            error, limit = np.sum(ours[name] != expected) / expected.sum(), 5e-4
        else:
            error = np.linalg.norm(ours[name][::50] - expected) / np.linalg.norm(expected)
            limit = 2e-5 if name.endswith("W") else 5e-4
        print(device, name, f"{error:.1e}")
        assert error <= limit, name

    charge, expected = read(result)["frame_*_0"], read(cases / "cosmics-spng.npz")["frame_*_0"]
    channels_of_rows = {
        "U": np.r_[0:800],
        "V": np.r_[1199:799:-1, 1599:1199:-1],
        "W": np.r_[2080:2560, 1600:2080],
    }
    for plane, channels in channels_of_rows.items():
        assert charge[channels].sum(dtype=float) == pytest.approx(expected[channels].sum(dtype=float), rel=1e-3)
        same = channels[np.all(ours[f"roi_{plane}"] == theirs.get(f"roi_{plane}", theirs["tight_W"]), axis=1)]
        assert np.linalg.norm(charge[same] - expected[same]) <= 1e-4 * np.linalg.norm(expected[same])


def test_real_charge_frames_are_refused(wirespeed, cases):
    arguments = ["process", cases / "protodunehd-sp-frames-anode1.tar.bz2", "-o", "out.npz", "--preset", "spng"]
    arguments += ["--model", cases / "unet16.ts"]
    assert '"gauss1" marks charge' in wirespeed(*arguments, status=2).stderr
    assert "processed already" in wirespeed(*arguments, "--tag", "wiener", status=2).stderr
    assert wirespeed.json("show", arguments[1], "-o", "real.png")["columns"] == ["Charge"]
