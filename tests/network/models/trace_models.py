"""Makes the small TorchScript models in this folder, with PyTorch's answers on one image.

Usage: trace_models.py FOLDER. Run it under a PyTorch 2 that can still trace, and again under 1.4 for the models named
old-*.
"""

import io
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

WIDTH = 2  # the production networks have 64


def block(inputs, outputs):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
        nn.Conv2d(outputs, outputs, 3, padding=1),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def joined(skip, enlarged):
    rows = skip.size()[2] - enlarged.size()[2]
    columns = skip.size()[3] - enlarged.size()[3]
    padded = functional.pad(enlarged, [columns // 2, columns - columns // 2, rows // 2, rows - rows // 2])
    return torch.cat([skip, padded], dim=1)


class Nested(nn.Module):
    """Runs its one child, which it holds under `name`."""

    def __init__(self, name, child):
        super().__init__()
        self.add_module(name, child)

    def forward(self, image):
        return next(self.children())(image)


class PaperUp(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.up = nn.Upsample(scale_factor=2.0, mode="bilinear", align_corners=True)
        self.conv = Nested("conv", block(inputs * WIDTH, outputs * WIDTH))

    def forward(self, coarse, skip):
        return self.conv(joined(skip, self.up(coarse)))


class PaperNet(nn.Module):
    """The names and widths of the 2020 paper's family."""

    def __init__(self):
        super().__init__()
        self.inc = Nested("conv", Nested("conv", block(3, WIDTH)))
        for level, (inputs, outputs) in enumerate([(1, 2), (2, 4), (4, 8), (8, 8)], 1):
            pair = Nested("conv", block(inputs * WIDTH, outputs * WIDTH))
            self.add_module(f"down{level}", Nested("mpconv", nn.Sequential(nn.MaxPool2d(2), pair)))
        for level, widths in enumerate([(16, 4), (8, 2), (4, 1), (2, 1)], 1):
            self.add_module(f"up{level}", PaperUp(*widths))
        self.outc = Nested("conv", nn.Conv2d(WIDTH, 1, 1))

    def forward(self, image):
        skips = [self.inc(image)]
        for down in self.down1, self.down2, self.down3, self.down4:
            skips.append(down(skips[-1]))
        features = skips.pop()
        for up in self.up1, self.up2, self.up3, self.up4:
            features = up(features, skips.pop())
        return torch.sigmoid(self.outc(features))


class ToolkitBody(nn.Module):
    def __init__(self, mode):
        super().__init__()
        for level, inputs in enumerate([3, WIDTH, 2 * WIDTH, 4 * WIDTH]):
            self.add_module(f"down_dconv_{level}", block(inputs, WIDTH << level))
            self.add_module(f"up_dconv_{level}", block(2 * WIDTH << level, (WIDTH << level) // 2))
        self.pool = nn.MaxPool2d(2)
        self.up = nn.Upsample(scale_factor=2.0, mode=mode, align_corners=True if mode == "bilinear" else None)
        self.bottom = block(8 * WIDTH, 8 * WIDTH)
        self.segmap = nn.Conv2d(WIDTH // 2, 1, 1)

    def forward(self, image):
        skip0 = self.down_dconv_0(image)
        skip1 = self.down_dconv_1(self.pool(skip0))
        skip2 = self.down_dconv_2(self.pool(skip1))
        skip3 = self.down_dconv_3(self.pool(skip2))
        features = self.up_dconv_3(joined(skip3, self.up(self.bottom(self.pool(skip3)))))
        features = self.up_dconv_2(joined(skip2, self.up(features)))
        features = self.up_dconv_1(joined(skip1, self.up(features)))
        return self.segmap(self.up_dconv_0(joined(skip0, self.up(features))))


class ToolkitNet(nn.Module):
    """The names and widths of wire-cell-python's family."""

    def __init__(self, mode="bilinear"):
        super().__init__()
        self.unet = ToolkitBody(mode)

    def forward(self, image):
        return torch.sigmoid(self.unet(image))


class Odd(nn.Module):
    """A convolution, then whatever `rest` does."""

    def __init__(self, rest, inputs=3, **options):
        super().__init__()
        self.conv = nn.Conv2d(inputs, 1, 3, **{"padding": 1, **options})
        self.rest = rest

    def forward(self, image):
        return self.rest(self.conv(image))


def resized_to_match(image):
    coarse = functional.max_pool2d(image, 2)
    return torch.sigmoid(image + functional.interpolate(coarse, image.shape[2:], mode="bilinear", align_corners=False))


def frozen_pads(image):
    """Both of them suit 55 by 38 pixels alone."""
    half = functional.max_pool2d(image, 2)
    enlarged = functional.interpolate(functional.max_pool2d(half, 2), scale_factor=2.0)
    enlarged = functional.interpolate(half + functional.pad(enlarged, [0, 1, 0, 1]), scale_factor=2.0)
    return torch.sigmoid(image + functional.pad(enlarged, [0, 0, 0, 1]))


def randomised(model):
    with torch.no_grad():
        for layer in model.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)
            if isinstance(layer, nn.BatchNorm2d):
                layer.weight.uniform_(0.5, 1.5)
                layer.bias.uniform_(0.1, 0.6)
                layer.running_mean.uniform_(-0.5, 0.1)
                layer.running_var.uniform_(0.5, 2)
    return model


def traced(model, training=False, inputs=3, size=(48, 32)):
    return torch.jit.trace(randomised(model).train(training), torch.rand(1, inputs, *size), check_trace=False)


def save(module, path):
    """Without the debugging records, which hold the paths of the machine that ran this."""
    whole = io.BytesIO()
    torch.jit.save(module, whole)
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            if not name.endswith(".debug_pkl"):
                target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)


def main(folder):
    torch.manual_seed(1)
    image = np.random.RandomState(1).rand(1, 3, 55, 38).astype(np.float32)
    np.save(folder / "image.npy", image[0])
    if torch.__version__.startswith("1."):
        runnable = {"old-paper-per-image": traced(PaperNet(), training=True)}
        refused = {}
    else:
        runnable = {
            "paper-running": traced(PaperNet()),
            "paper-per-image": traced(PaperNet(), training=True).eval(),  # the trace keeps the mode that it ran in
            "paper-frozen": torch.jit.freeze(traced(PaperNet())),
            "toolkit-running": traced(ToolkitNet()),
            "toolkit-per-image": traced(ToolkitNet(), training=True),
            "toolkit-scripted": torch.jit.script(randomised(ToolkitNet()).eval()),
            "toolkit-scripted-per-image": torch.jit.script(randomised(ToolkitNet("nearest")).train()),
            "resized-to-match": traced(Odd(resized_to_match)),
            "frozen-pads": traced(Odd(frozen_pads), size=(55, 38)),
        }
        refused = {
            "tanh": traced(Odd(lambda x: torch.sigmoid(torch.tanh(x)))),
            "logits": traced(Odd(lambda x: x)),
            "dilated": traced(Odd(torch.sigmoid, dilation=2, padding=2)),
            "shifted": traced(Odd(lambda x: torch.sigmoid(functional.pad(x, [1, -1, 0, 0])))),
            "six-inputs": traced(Odd(torch.sigmoid, inputs=6), inputs=6),
        }
    for name, module in runnable.items():
        save(module, folder / f"{name}.ts")
        with torch.no_grad():
            np.save(folder / f"{name}.npy", module(torch.from_numpy(image))[0, 0].numpy())
    for name, module in refused.items():
        save(module, folder / f"refused-{name}.ts")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]))
