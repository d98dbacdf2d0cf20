"""The event display."""

import numpy as np
import pytest
from PIL import Image

from frames import TOY_OPTIONS, toy_frame, write


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"))


def test_adc_counts_are_drawn_at_each_stage(wirespeed):
    write(wirespeed.folder / "adc.npz", toy_frame(0) | toy_frame(7))
    answer = wirespeed.json("show", "adc.npz", "-o", "all.png", "--frame", 7, *TOY_OPTIONS)
    assert (answer["frame"], answer["columns"]) == (7, ["Raw", "Deconvolved", "Charge in ROIs"])
    wirespeed("show", "adc.npz", "-o", "one.png", "--panels", "raw", "--planes", "W", *TOY_OPTIONS)
    whole, part = pixels(wirespeed.folder / "all.png"), pixels(wirespeed.folder / "one.png")
    assert whole.shape[0] > part.shape[0]
    assert whole.shape[1] > 2 * part.shape[1]


def test_a_zoom_leaves_out_what_lies_beyond_it(wirespeed):
    def picture(lit_tick):
        frame = toy_frame()
        frame["frame_*_0"] = np.zeros_like(frame["frame_*_0"])
        frame["frame_*_0"][20, lit_tick] = 900
        write(wirespeed.folder / "charge.npz", frame)
        zoom = ["--ticks", "100:200", "--channels", "10:30", "--charge-limit", 1000]
        assert wirespeed.json("show", "charge.npz", "-o", "a.png", *zoom, *TOY_OPTIONS)["columns"] == ["Charge"]
        return pixels(wirespeed.folder / "a.png")

    assert np.array_equal(picture(99), picture(201))
    assert not np.array_equal(picture(99), picture(100))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--frame", 3], "no frame 3"),
        (["--ticks", "9:1"], "a range such as"),
        (["--ticks", "900:999"], "nothing to draw"),
    ],
)
def test_what_cannot_be_drawn_is_refused(wirespeed, options, words):
    write(wirespeed.folder / "adc.npz", toy_frame())
    assert words in wirespeed("show", "adc.npz", "-o", "a.png", *options, *TOY_OPTIONS, status=2).stderr
    assert not (wirespeed.folder / "a.png").exists()
