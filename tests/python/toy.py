import numpy as np

import wirespeed as ws
from frames import ROOT, TOY_CHANNELS, TOY_MODEL, only, toy_frame

CHANNELS = np.arange(TOY_CHANNELS)


def processor(**options):
    usual = {"preset": "spng", "model": TOY_MODEL, "device": "cpu"}
    return ws.Processor(ROOT / "tests/support/toy.jsonnet", **usual | options)


def adc(number=0, **options):
    return only(toy_frame(number, **options), "frame")
