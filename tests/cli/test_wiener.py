"""What --wiener adds for Wire-Cell's imaging."""

import numpy as np
import pytest

from frames import read, write

BUILTIN = "--detector=builtin"


def test_the_summary_is_the_noise_after_the_filter_that_finds_rois(wirespeed):
    wirespeed("simulate", BUILTIN, "--kind=noise", "--ticks=4000", "--dead-fraction=0.01", "-o", "adc.tar")
    wirespeed("process", BUILTIN, "adc.tar", "-o", "out.tar", "--wiener", "--dump=stages.tar")
    found, stages = (read(wirespeed.folder / name) for name in ("out.tar", "stages.tar"))
    summary = found["summary_wiener0_0"]
    np.testing.assert_array_equal(summary, found["summary_gauss0_0"])
    dead = np.unique(found["chanmask_dead_0"][:, 0])
    assert len(dead) > 10
    assert np.flatnonzero(summary == 0).tolist() == dead.tolist()
    for plane in "UVW":
        is_live = ~np.isin(stages[f"channels_{plane}"], dead)
        ratios = (summary[stages[f"channels_{plane}"]] / stages[f"wiener_{plane}"].std(axis=1))[is_live]
        assert ratios.mean() == pytest.approx(1, abs=0.02)
        assert ratios.std() < 0.06


def test_the_summary_leaves_out_masked_samples(wirespeed):
    def summary(path):
        wirespeed("process", BUILTIN, path, "-o", "out.tar", "--wiener", "--sparse")
        return read(wirespeed.folder / "out.tar")["summary_wiener0_0"][:40].mean()

    wirespeed("simulate", BUILTIN, "--kind=noise", "--ticks=1000", "-o", "adc.tar")
    mask = {"chanmask_bad_0": np.array([[channel, 200, 700] for channel in range(40)], np.int32)}
    masked = write(wirespeed.folder / "masked.tar", read(wirespeed.folder / "adc.tar") | mask)
    assert summary(masked) == pytest.approx(summary("adc.tar"), rel=0.1)


def test_wiener_is_the_same_charge_in_sharper_pulses(wirespeed):
    wirespeed("simulate", BUILTIN, "--kind=cosmics", "--ticks=2000", "--occupancy=3", "-o", "adc.tar")
    wirespeed("process", BUILTIN, "adc.tar", "-o", "plain.tar", "--sparse")
    wirespeed("process", BUILTIN, "adc.tar", "-o", "both.tar", "--sparse", "--wiener")
    plain, both = (read(wirespeed.folder / name) for name in ("plain.tar", "both.tar"))
    gauss, wiener = both["charge_gauss0_0"], both["charge_wiener0_0"]
    np.testing.assert_array_equal(gauss, plain["charge_*_0"])
    np.testing.assert_array_equal(both["rois_wiener0_0"], plain["rois_*_0"])
    assert wiener.sum() == pytest.approx(gauss.sum(), rel=0.05)
    assert np.corrcoef(gauss, wiener)[0, 1] > 0.97
    assert np.square(np.diff(wiener)).sum() > 1.05 * np.square(np.diff(gauss)).sum()


@pytest.mark.parametrize(("first", "then"), [([], ["--wiener"]), (["--wiener"], [])])
def test_a_job_is_not_resumed_with_other_outputs(wirespeed, first, then):
    wirespeed("simulate", BUILTIN, "--ticks=100", "-o", "adc.tar")
    job = "process", BUILTIN, "adc.tar", "-o", "out.tar", "--out-tag=gauss,wiener", "--resume"
    wirespeed(*job, *first)
    assert "--wiener has changed" in wirespeed(*job, *then, status=2).stderr
