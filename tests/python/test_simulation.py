import pytest

import wirespeed as ws


def test_events_and_scores_are_those_of_the_commands(wirespeed, tmp_path):
    flags = ["--events=2", "--kind=cosmics", "--seed=5", "--ticks=500", "--dead-fraction=0.01", "--coherent-noise=1"]
    wirespeed("simulate", "--detector=builtin", *flags, "-o", "adc.tar", "--truth", "truth.npz")
    wirespeed("process", "--detector=builtin", "adc.tar", "-o", "charge.npz")

    options = {"events": 2, "kind": "cosmics", "seed": 5, "ticks": 500, "dead_fraction": 0.01, "coherent_noise": 1}
    events = list(ws.simulate("builtin", **options))
    truths = [event.truth for event in events]
    ws.write_frames(tmp_path / "own-adc.tar", (event.adc for event in events))
    ws.write_frames(tmp_path / "own-truth.npz", truths)
    for name in "adc.tar", "adc.tar.json", "truth.npz":
        assert (tmp_path / f"own-{name}").read_bytes() == (tmp_path / name).read_bytes()
    assert events[0].depos["electrons"].min() > 0

    processor = ws.Processor("builtin")
    results = [processor.process(event.adc) for event in events]
    for live in False, True:
        scores = {plane: score._asdict() for plane, score in ws.score(results, truths, live=live).items()}
        assert {"frames": 2} | scores == wirespeed.json("score", "charge.npz", "truth.npz", *["--live"] * live)
    assert ws.score(ws.read_frames(tmp_path / "charge.npz"), truths) == ws.score(results, truths)

    with pytest.raises(ws.InputError, match="more results than truths"):
        ws.score(results, truths[0])
    with pytest.raises(ws.InputError, match="charge already"):
        processor.process(results[0].charge)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"kind": "muon"}, "they are cosmics"), ({"ticks": -1}, "ticks must be"), ({"depos": "absent.npz"}, "absent.npz")],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ws.InputError, match=cause):
        ws.simulate("builtin", **options)


def test_a_result_says_why_it_may_be_wrong(capfd):
    processor = ws.Processor("builtin")
    (sound,) = ws.simulate("builtin", kind="noise", ticks=500)
    assert processor.process(sound.adc).warnings == []
    (garbled,) = ws.simulate("builtin", kind="noise", ticks=500, garbled_fraction=1)
    result = processor.process(garbled.adc)
    assert "garbled" in result.masks
    assert any("plane U" in warning and "masked" in warning for warning in result.warnings)
    told = capfd.readouterr().err
    assert all(warning in told for warning in result.warnings)


def test_an_unknown_fault_is_refused():
    with pytest.raises(ws.InputError, match="no fault that can be simulated"):
        ws.simulate("builtin", dips=0.1)
