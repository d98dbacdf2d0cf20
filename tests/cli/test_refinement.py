"""The shipped model's second network."""

import json

import numpy as np
import onnx
import pytest

from frames import ROOT, only, read

CHAIN = ["--detector=builtin", "adc.tar"]


@pytest.fixture
def conventions(wirespeed):
    """Those of a copy of the shipped model, with an event to try it on."""
    wirespeed(
        "simulate", CHAIN[0], "--kind=cosmics", "--occupancy=6", "--ticks=1200", "-o", "adc.tar", "--truth=truth.tar"
    )
    (wirespeed.folder / "copy.onnx").symlink_to(ROOT / "models/roi.onnx")
    return json.loads(onnx.load(ROOT / "models/roi.onnx").metadata_props[0].value)


def test_it_lowers_the_error_within_the_same_rois_and_its_bound(wirespeed, conventions, device):
    bound = conventions.pop("refinement")["most_correction"]
    (wirespeed.folder / "copy.onnx.json").write_text(json.dumps(conventions))
    wirespeed("process", *CHAIN, "-o", "refined.tar", "--sparse", "--dump=stages.tar", "--device", device)
    wirespeed("process", *CHAIN, "-o", "plain.tar", "--sparse", "--model=copy.onnx", "--device", device)
    refined, plain, stages = (read(wirespeed.folder / f"{name}.tar") for name in ("refined", "plain", "stages"))
    np.testing.assert_array_equal(only(refined, "rois"), only(plain, "rois"))
    better, worse = (wirespeed.json("score", f"{name}.tar", "truth.tar") for name in ("refined", "plain"))
    for plane in "UV":
        assert better[plane]["error"] < 0.92 * worse[plane]["error"]
        assert 0 < np.abs(stages[f"correction_{plane}"]).max() < bound * stages[f"unit_{plane}"].item()
    assert (
        len(
            json.loads((wirespeed.folder / "refined.tar.json").read_text())["model"]["conventions"]["refinement"][
                "weights"
            ]
        )
        == 64
    )


def test_it_leaves_wiener_alone(wirespeed, conventions, device):
    del conventions["refinement"]
    (wirespeed.folder / "copy.onnx.json").write_text(json.dumps(conventions))
    options = [*CHAIN, "--sparse", "--wiener", "--device", device]
    wirespeed("process", *options, "-o", "refined.tar")
    wirespeed("process", *options, "-o", "plain.tar", "--model=copy.onnx")
    refined, plain = (read(wirespeed.folder / f"{name}.tar") for name in ("refined", "plain"))
    np.testing.assert_array_equal(refined["charge_wiener0_0"], plain["charge_wiener0_0"])
    assert (refined["charge_gauss0_0"] != plain["charge_gauss0_0"]).any()


def test_weights_of_another_size_are_refused(wirespeed, conventions):
    conventions["refinement"]["weights"].pop()
    (wirespeed.folder / "copy.onnx.json").write_text(json.dumps(conventions))
    assert "needs 3457 weights" in wirespeed("process", *CHAIN, "-o", "out.tar", "--model=copy.onnx", status=2).stderr
