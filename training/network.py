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
CUT = 0.2  # low, so that faint pulses keep their tails; the refinement takes away the noise that comes with them
MOST_CORRECTION = 7.0  # times the plane's noise; with more, a bright and narrow pulse on W can lose 4 % of its charge
PATCH_ROWS, PATCH_SLICES = range(-2, 3), (-8, -4, -2, -1, 0, 1, 2, 4, 8)  # that the refinement sees round a pixel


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
        self.first = nn.Linear(len(PATCH_ROWS) * len(PATCH_SLICES) * 2, 32)
        self.second = nn.Linear(32, 16)
        self.last = nn.Linear(16, 1)

    def forward(self, patches: Tensor) -> Tensor:
        """Each patch is [row][slice][input], flattened."""
        result: Tensor = self.last(relu(self.second(relu(self.first(patches)))))
        return result[:, 0]

    def weights(self) -> list[float]:
        """Each layer's as [input][output], and then its biases."""
        return [float(f"{value:.6g}") for part in self.parameters() for value in part.t().flatten().tolist()]


def load(path: Path) -> tuple[RoiNetwork, Refinement]:
    """From a file that `export` wrote. If it has no refinement, that has random weights."""
    model, network, refinement = onnx.load(path), RoiNetwork(), Refinement()
    stored = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
    network.load_state_dict({name: torch.tensor(stored[name]) for name in network.state_dict()})
    if given := json.loads(model.metadata_props[0].value).get("refinement"):
        parts = list(refinement.parameters())
        for part, values in zip(parts, torch.tensor(given["weights"]).split([p.numel() for p in parts]), strict=True):
            part.data.copy_(values.view(part.t().shape).t())
    return network, refinement


def export(network: RoiNetwork, refinement: Refinement | None, path: Path, cut: float = CUT) -> None:
    torch.onnx.export(
        copy.deepcopy(network).cpu().eval(),
        (torch.zeros(1, len(INPUTS), 64, 128),),
        str(path),
        input_names=["image"],
        output_names=["probability"],
        dynamic_shapes=[{2: 32 * torch.export.Dim("rows"), 3: 32 * torch.export.Dim("slices")}],
        dynamo=True,
        external_data=False,
        verbose=False,
    )
    model = onnx.load(path)
    for node in model.graph.node:
        del node.metadata_props[:]  # the paths of the machine that exported it
    conventions = {"inputs": INPUTS, "axes": "row,slice", "ticks_per_slice": 4, "cut": cut}
    conventions |= {"least_noise_electrons": LEAST_NOISE, "most_noise_electrons": MOST_NOISE}
    if refinement is not None:
        conventions["refinement"] = {"most_correction": MOST_CORRECTION, "weights": refinement.weights()}
    onnx.helper.set_model_props(model, {"wirespeed": json.dumps(conventions)})
    onnx.save(model, path)
