"""A description that contradicts itself is refused by the key at fault."""

import pytest


def simulate(wirespeed, changes, status):
    (wirespeed.folder / "mine.jsonnet").write_text(f"(import 'builtin.jsonnet') {{ {changes} }}")
    return wirespeed("simulate", "--detector=mine.jsonnet", "--ticks=20", "-o", "adc.npz", status=status).stderr


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ("electronics+: { adc_low_v: 2, adc_high_v: 1 }", "adc_high_v must be above adc_low_v"),
        ("anodes: { '0': {}, '00': {} }", "names anode 0 twice"),
        ("anodes: { '7': {} }", "has no anode 7"),
        ("wires+: [super.wires[0] { ident: 1 }]", "channel 0 belongs to two planes"),
        ("groups: [[1, 99999]]", "has no channel 99999"),
        ("simulation+: { baselines_v: [1, 9, 1] }", "baselines_v has 9 V"),
        ("simulation+: { volumes+: super.volumes }", "two volumes in front of one face of anode 0"),
    ],
)
def test_it_is_refused(wirespeed, changes, words):
    assert words in simulate(wirespeed, changes, status=2)


def test_a_bad_channel_that_does_not_exist_is_told_of(wirespeed):
    assert "bad_channels has channel 99999" in simulate(wirespeed, "bad_channels: [5, 99999]", status=0)
