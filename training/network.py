"""The ROI network, and its export for wirespeed."""

import copy
import json
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pixel_shuffle, relu

# All but the masks are relative to the plane's noise, so the network need not know the gain or the level of the noise.
FILTERED = {"rebin": "mean", "relative": True}
INPUTS: list[dict[str, Any]] = [
    {"stage": "loose", "scale": 0.2} | FILTERED,
    {"stage": "wiener", "scale": 0.4} | FILTERED,
    {"stage": "gauss", "scale": 0.2} | FILTERED,  # it alone shows pulses of 1000 ticks
    {"stage": "mp2"},
    {"stage": "mp3"},
    {"stage": "masked"},
    {"stage": "wiener", "scale": 0.5, "noise": True} | FILTERED,
    {"stage": "loose", "scale": 0.25, "noise": True} | FILTERED,
]
LEAST_NOISE, MOST_NOISE = 25, 1500  # electrons per tick
MOST_CORRECTION = 5.0  # times the plane's noise


class RoiNetwork(nn.Module):
    """A small U-Net that never works at full resolution: each pixel of its finest level gives 2 x 2 logits.

    Widths are multiples of 16 for the tensor cores, and levels are added rather than joined, which halves the reads.
    The two coarsest levels cost little, and let it see 1500 ticks: a track along the drift stays on a wire that long.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(len(INPUTS), 16, 4, stride=2, padding=1)
        self.down_4 = nn.Conv2d(16, 32, 3, stride=2, padding=1)
        self.down_8 = nn.Conv2d(32, 64, 3, stride=2, padding=1)
        self.wide_8 = nn.Conv2d(64, 64, 3, padding=1)
        self.narrow_8 = nn.Conv2d(64, 32, 1)
        self.down_16 = nn.Conv2d(32, 32, 3, stride=2, padding=1)
        self.down_32 = nn.Conv2d(32, 32, 3, stride=2, padding=1)
        self.along_32 = nn.Conv2d(32, 32, (1, 7), padding=(0, 3))
        self.across_16 = nn.Conv2d(32, 32, 3, padding=1)
        self.across_8 = nn.Conv2d(32, 32, 3, padding=1)
        self.across_4 = nn.Conv2d(32, 32, 3, padding=1)
        self.narrow_4 = nn.Conv2d(32, 16, 3, padding=1)
        self.across_2 = nn.Conv2d(16, 16, 3, padding=1)
        self.head = nn.Conv2d(16, 4, 3, padding=1)

    def logits(self, image: Tensor) -> Tensor:
        """`image` is [batch][input][row][slice], with both sizes multiples of 32."""
        half = relu(self.stem(image))
        quarter = relu(self.down_4(half))
        eighth = relu(self.narrow_8(relu(self.wide_8(relu(self.down_8(quarter))))))
        sixteenth = relu(self.down_16(eighth))
        coarsest = self.along_32(relu(self.down_32(sixteenth)))
        sixteenth = relu(self.across_16(sixteenth) + interpolate(coarsest, scale_factor=2))
        eighth = relu(self.across_8(eighth) + interpolate(sixteenth, scale_factor=2))
        quarter = self.narrow_4(relu(self.across_4(quarter) + interpolate(eighth, scale_factor=2)))
        half = relu(self.across_2(half) + interpolate(quarter, scale_factor=2))
        return pixel_shuffle(self.head(half), 2)

    def forward(self, image: Tensor) -> Tensor:
        return torch.sigmoid(self.logits(image))


class Refinement(nn.Module):
    """The network of the step "refine", which fixes its sizes."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(2, 32, (5, 9), padding=(2, 4))
        self.second = nn.Conv2d(32, 16, 1)
        self.last = nn.Conv2d(16, 1, 1)

    def forward(self, image: Tensor) -> Tensor:
        result: Tensor = self.last(relu(self.second(relu(self.first(image)))))
        return result

    def weights(self) -> list[float]:
        """Each layer's as [row][slice][input][output], and then its biases."""
        parts = [each.permute(2, 3, 1, 0) if each.ndim == 4 else each for each in self.parameters()]
        return [float(f"{value:.6g}") for part in parts for value in part.flatten().tolist()]


def export(network: RoiNetwork, refinement: Refinement | None, path: Path, cut: float) -> None:
    sizes = {2: "rows", 3: "slices"}
    torch.onnx.export(
        copy.deepcopy(network).cpu(),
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
    conventions |= {"least_noise_electrons": LEAST_NOISE, "most_noise_electrons": MOST_NOISE}
    if refinement is not None:
        conventions["refinement"] = {"most_correction": MOST_CORRECTION, "weights": refinement.weights()}
    onnx.helper.set_model_props(model, {"wirespeed": json.dumps(conventions)})
    onnx.save(model, path)
