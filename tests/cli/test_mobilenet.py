"""A MobileNetV3-large U-Net with random weights, against PyTorch. It skips where that is not installed."""

import json

import numpy as np
import pytest

from frames import read

torch = pytest.importorskip("torch")
nn = torch.nn

INPUTS = [{"stage": stage, "rebin": "mean", "scale": 0.00025} for stage in ("loose", "wiener", "gauss")]
INPUTS += [{"stage": stage} for stage in ("mp2", "mp3", "tight")]
# For each level, its blocks: kernel, expanded channels, output channels, whether it has squeeze-and-excitation.
LEVELS = [
    [(3, 16, 16, False)],
    [(3, 64, 24, False), (3, 72, 24, False)],
    [(5, 72, 40, True), (5, 120, 40, True), (5, 120, 40, True)],
    [(3, 240, 80, False), (3, 200, 80, False), (3, 184, 80, False), (3, 480, 112, True), (3, 672, 112, True)],
    [(5, 672, 160, True), (5, 960, 160, True), (5, 960, 160, True)],
]


def layer(given, channels, kernel, activation, stride=1, groups=1):
    convolution = nn.Conv2d(given, channels, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(channels, momentum=1), activation())


class Block(nn.Module):
    def __init__(self, given, kernel, wide, channels, excites, stride, activation):
        super().__init__()
        self.expand = nn.Sequential(
            layer(given, wide, 1, activation), layer(wide, wide, kernel, activation, stride, wide)
        )
        squeeze = [nn.AdaptiveAvgPool2d(1), nn.Conv2d(wide, wide // 4, 1), nn.ReLU(), nn.Conv2d(wide // 4, wide, 1)]
        self.gates = nn.Sequential(*squeeze, nn.Hardsigmoid()) if excites else None
        self.project = layer(wide, channels, 1, nn.Identity)
        self.adds = stride == 1 and given == channels

    def forward(self, image):
        wide = self.expand(image)
        result = self.project(self.gates(wide) * wide if self.gates else wide)
        return image + result if self.adds else result


class UNet(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.stem = layer(inputs, 16, 3, nn.Hardswish, stride=2)
        self.levels, widths = nn.ModuleList(), [inputs]
        given = 16
        for depth, blocks in enumerate(LEVELS):
            self.levels.append(nn.Sequential())
            for index, block in enumerate(blocks):
                stride = 2 if depth > 0 and index == 0 else 1
                self.levels[-1].append(Block(given, *block, stride, nn.Hardswish if depth > 2 else nn.ReLU))
                given = block[2]
            widths.append(given)
        self.ups = nn.ModuleList()
        for skipped, channels in zip(widths[-2::-1], (128, 64, 32, 16, 8), strict=True):
            self.ups.append(layer(given + skipped, channels, 3, nn.ReLU))
            given = channels
        self.head = nn.Conv2d(given, 1, 1)

    def forward(self, image):
        skips, features = [image], self.stem(image)
        for level in self.levels:
            skips.append(features := level(features))
        for up, skipped in zip(self.ups, skips[-2::-1], strict=True):
            features = nn.functional.interpolate(features, size=skipped.shape[2:], mode="bilinear")
            features = up(torch.cat([features, skipped], dim=1))
        return torch.sigmoid(self.head(features))


@pytest.mark.parametrize(
    ("inputs", "precision", "sizes"), [(3, "fp32", {}), (6, "fp32", {2: "h", 3: "w"}), (6, "auto", {})]
)
def test_it_matches_pytorch(wirespeed, device, inputs, precision, sizes):
    torch.manual_seed(inputs)
    network, path = UNet(inputs), wirespeed.folder / "mobile.onnx"
    with torch.no_grad():
        network(torch.randn(2, inputs, 96, 96))  # gives each normalisation its statistics
    example = torch.zeros(1, inputs, 250, 800)
    options = {"input_names": ["image"], "dynamic_axes": {"image": sizes}, "opset_version": 17, "dynamo": False}
    torch.onnx.export(network.eval(), (example,), path, **options)
    conventions = {"inputs": INPUTS[:inputs], "axes": "slice,row", "ticks_per_slice": 4, "cut": 0.5}
    path.with_suffix(".onnx.json").write_text(json.dumps(conventions))

    wirespeed("simulate", "--detector", "builtin", "--ticks", 1100, "-o", "adc.tar")
    chain = ["--detector", "builtin", "--model", path, "--device", device, "--precision", precision]
    wirespeed("process", "adc.tar", "-o", "out.tar", "--dump", "stages.tar", *chain)
    stages = read(wirespeed.folder / "stages.tar")
    for plane in "UW":
        names = [f"feature{index}" if "rebin" in given else given["stage"] for index, given in enumerate(INPUTS)]
        image = np.stack([stages[f"{name}_{plane}"].T for name in names[:inputs]], dtype=np.float32)
        with torch.no_grad():
            expected = network(torch.from_numpy(image)[None])[0, 0].numpy().T
        miss = np.linalg.norm(stages[f"probability_{plane}"] - expected) / np.linalg.norm(expected - expected.mean())
        print(device, precision, inputs, plane, f"{miss:.1e}")
        assert miss < (0.03 if (device, precision) == ("cuda", "auto") else 1e-4)
