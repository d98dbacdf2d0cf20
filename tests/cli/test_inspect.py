"""The report on channels and noise, and the description that it writes."""

import base64
import io
import json
import re

import numpy as np
import pytest
from PIL import Image

from frames import ROOT, TOY_CHANNELS, TOY_MODEL, only, read, write

TOY = ROOT / "tests/support/toy.jsonnet"
CHAIN = ["--preset", "robust", "--model", TOY_MODEL]
TICKS = 2500
COUNTS_PER_ELECTRON = 14e-3 * 1.602177e-4 * 2**14 / 1.4
U, W = slice(0, 38), slice(76, 110)


def noise(seed=0, rms=8):
    return np.random.default_rng(seed).normal(900, rms, (TOY_CHANNELS, TICKS))


def frame(adc, number=0):
    return {
        f"frame_*_{number}": np.rint(adc).astype(np.int16),
        f"channels_*_{number}": np.arange(TOY_CHANNELS, dtype=np.int32),
        f"tickinfo_*_{number}": np.array([0, 500.0, 0]),
    }


def inspect(wirespeed, arrays, *options, detector=TOY):
    write(wirespeed.folder / "adc.npz", arrays)
    return wirespeed.json("inspect", "adc.npz", "-o", "page.html", "--detector", detector, *CHAIN, *options)


def test_levels_leave_out_signal(wirespeed):
    adc = noise()
    adc[W] += 100.4
    for tick in range(100, TICKS, 400):
        adc += 300 * np.exp(-(((np.arange(TICKS) - tick) / 4) ** 2))
    found = inspect(wirespeed, frame(adc))
    assert [plane["pedestal_counts"] for plane in found["planes"]] == pytest.approx([900, 900, 1000.4], abs=0.15)
    assert [plane["rms_counts"] for plane in found["planes"]] == pytest.approx([8, 8, 8], rel=0.02)
    assert found["planes"][2]["rms_electrons"] == pytest.approx(8 / COUNTS_PER_ELECTRON, rel=0.02)
    assert found["noise"]["rms_electrons"][2] == pytest.approx(8 / COUNTS_PER_ELECTRON, rel=0.02)
    assert (found["good"], found["verdict"]) == (True, "No faults in 110 channels.")


def test_masked_samples_are_left_out(wirespeed):
    adc = noise()
    adc[5, :1500] += 20
    found = inspect(wirespeed, frame(adc) | {"chanmask_bad_0": np.array([[5, 0, 1500]], dtype=np.int32)})
    (fault,) = found["faults"]
    assert (fault["channel"], fault["frames_by_reason"], found["bad_channels"]) == (5, {"masked": 1}, [])
    assert fault["pedestal_counts"] == pytest.approx(900, abs=1)


def test_lines_and_shared_noise_are_measured(wirespeed):
    adc = noise()
    random = np.random.default_rng(1)
    adc[U] += 3 * np.sin(2 * np.pi * 123.4e3 * 500e-9 * np.arange(TICKS) + random.uniform(0, 2 * np.pi, (38, 1)))
    adc[76:93] += random.normal(0, 8, TICKS)
    u, v, w = inspect(wirespeed, frame(adc))["planes"]
    (line,) = u["lines"]
    assert line == pytest.approx({"frequency_khz": 123.4, "amplitude_counts": 3}, abs=0.15)
    assert v["lines"] == w["lines"] == []
    assert [v["neighbour_correlation"], w["neighbour_correlation"]] == pytest.approx([0, 0.5 * 16 / 33], abs=0.02)

    page = (wirespeed.folder / "page.html").read_text()
    assert ">123.4</text>" in page
    pictures = [Image.open(io.BytesIO(base64.b64decode(text))) for text in re.findall('base64,([^"]*)', page)]
    orange = [(np.abs(np.asarray(each.convert("RGB")) - [240, 130, 90]).max(axis=2) < 30).sum() for each in pictures]
    assert orange[2] - orange[1] == pytest.approx(17 * 16 * (288 / 34) ** 2, rel=0.05)


def test_the_description_holds_what_was_found(wirespeed):
    (wirespeed.folder / "out").mkdir()
    (wirespeed.folder / "response.json.bz2").write_bytes((TOY.parent / "toy-response.json.bz2").read_bytes())
    (wirespeed.folder / "mine.jsonnet").write_text(f"""(import '{TOY}') {{
        name: '<b>mine', field_response: 'response.json.bz2', bad_channels: [3],
        presets+: {{ robust+: {{ line_removal: {{ search_above: 20, listed_khz: [36] }} }} }} }}""")
    arrays = {}
    for number in range(3):
        adc = noise(number) + 3 * np.sin(2 * np.pi * 200e3 * 500e-9 * np.arange(TICKS))
        adc[[3, 10, 11]] = 900
        adc[50] = noise(9, rms=80 if number < 2 else 8)[0]
        adc[90] = noise(9, rms=80 if number < 1 else 8)[1]
        arrays |= frame(adc, number)
    found = inspect(wirespeed, arrays, "--description", "out/found.jsonnet", detector="mine.jsonnet")
    reasons = {fault["channel"]: fault["frames_by_reason"] for fault in found["faults"]}
    assert reasons == {10: {"dead": 3}, 11: {"dead": 3}, 50: {"noisy": 2}, 90: {"noisy": 1}}
    assert not found["good"]
    page = (wirespeed.folder / "page.html").read_text()
    assert all(words in page for words in ["Faults in 4 of 110 channels", "10\N{EN DASH}11", "noisy in 2 of 3 frames"])
    assert "<b>mine" not in page

    write(wirespeed.folder / "sound.npz", frame(noise()))
    wirespeed("process", "sound.npz", "-o", "charge.npz", "--detector", "out/found.jsonnet", *CHAIN)
    used = json.loads((wirespeed.folder / "charge.npz.json").read_text())["detector"]
    assert used["presets"]["robust"]["line_removal"] == {"search_above": 20, "listed_khz": [36, 200]}
    assert used["electronics"]["noise"] == found["noise"]
    assert only(read(wirespeed.folder / "charge.npz"), "chanmask_bad")[:, 0].tolist() == [3, 10, 11, 50]
    assert "not ADC counts" in wirespeed("inspect", "charge.npz", "-o", "a.html", status=2).stderr
    assert inspect(wirespeed, arrays, "--frames", 1)["bad_channels"] == [3, 10, 11, 50, 90]


def test_flat_planes_give_no_good_verdict(wirespeed):
    found = inspect(wirespeed, frame(noise(rms=0)))
    assert not found["good"]
    assert found["verdict"].startswith("There is no noise at all on 3 planes.")


def test_a_preset_that_does_not_screen_gives_no_good_verdict(wirespeed):
    write(wirespeed.folder / "adc.npz", frame(noise()))
    found = wirespeed.json("inspect", "adc.npz", "-o", "a.html", "--detector", TOY, "--preset", "plain")
    assert (found["good"], found["verdict"]) == (False, "The preset plain does not look for faulty channels.")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-o", "outer.html"], "outer.jsonnet: it is an input"),
        (["-o", "inner.html"], "inner.jsonnet: it is an input"),
        (["-o", "adc.npz"], "ends in .html"),
        (["-o", "a.html", "--description", "adc.npz"], "must end in .jsonnet"),
        (["-o", "a.html", "absent.npz", "--frames", 1], "absent.npz"),
    ],
)
def test_a_refusal_changes_no_file(wirespeed, options, words):
    write(wirespeed.folder / "adc.npz", frame(noise()))
    (wirespeed.folder / "inner.jsonnet").write_text(f"import '{TOY}'")
    (wirespeed.folder / "outer.jsonnet").write_text('import "inner.jsonnet"')
    before = {path: path.read_bytes() for path in wirespeed.folder.iterdir()}
    assert words in wirespeed("inspect", "adc.npz", *options, "--detector", "outer.jsonnet", *CHAIN, status=2).stderr
    assert {path: path.read_bytes() for path in wirespeed.folder.iterdir()} == before
