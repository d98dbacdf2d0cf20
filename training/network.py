"""The ROI network, and its export for wirespeed."""

import json
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pixel_shuffle, relu

# Scales bring the noise to about 0.3.
INPUTS: list[dict[str, Any]] = [
    {"stage": "loose", "rebin": "mean", "scale": 0.002},
    {"stage": "wiener", "rebin": "mean", "scale": 0.004},
    {"stage": "mp2"},
    {"stage": "mp3"},
]


class RoiNetwork(nn.Module):
    """A small U-Net that never works at full resolution: each pixel of its finest level gives 2 x 2 logits.

    Widths are multiples of 16 for the tensor cores, and levels are added rather than joined, which halves the reads.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(len(INPUTS), 16, 4, stride=2, padding=1)
        self.down_4 = nn.Conv2d(16, 32, 3, stride=2, padding=1)
        self.down_8 = nn.Conv2d(32, 64, 3, stride=2, padding=1)
        self.bottom = nn.Conv2d(64, 64, 3, padding=1)
        self.narrow_8 = nn.Conv2d(64, 32, 1)
        self.across_4 = nn.Conv2d(32, 32, 3, padding=1)
        self.narrow_4 = nn.Conv2d(32, 16, 3, padding=1)
        self.across_2 = nn.Conv2d(16, 16, 3, padding=1)
        self.head = nn.Conv2d(16, 4, 3, padding=1)

    def logits(self, image: Tensor) -> Tensor:
        """`image` is [batch][input][row][slice], with both sizes multiples of 8."""
        half = relu(self.stem(image))
        quarter = relu(self.down_4(half))
        eighth = self.narrow_8(relu(self.bottom(relu(self.down_8(quarter)))))
        quarter = self.narrow_4(relu(self.across_4(quarter) + interpolate(eighth, scale_factor=2)))
        half = relu(self.across_2(half) + interpolate(quarter, scale_factor=2))
        return pixel_shuffle(self.head(half), 2)

    def forward(self, image: Tensor) -> Tensor:
        return torch.sigmoid(self.logits(image))


def export(network: RoiNetwork, path: Path, cut: float) -> None:
    sizes = {2: "rows", 3: "slices"}
    torch.onnx.export(
        network.cpu(),
        (torch.zeros(1, len(INPUTS), 64, 64),),
        str(path),
        input_names=["image"],
        output_names=["probability"],
        dynamic_axes={"image": sizes, "probability": sizes},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load(path)
    conventions = {"inputs": INPUTS, "axes": "row,slice", "ticks_per_slice": 4, "cut": cut}
    onnx.helper.set_model_props(model, {"wirespeed": json.dumps(conventions)})
    onnx.save(model, path)
