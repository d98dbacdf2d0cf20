"""A MobileNetV3-large U-Net with random weights, in our own executor against ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest

from frames import read
from networks import Network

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


def layer(net, image, given, channels, kernel, stride=1, group=1):
    return net.convolve(image, given, channels, (kernel, kernel), group, strides=[stride, stride])


def block(net, image, given, shape, stride, activation):
    kernel, wide, channels, excites = shape
    features = net.add(activation, layer(net, image, given, wide, 1))
    features = net.add(activation, layer(net, features, wide, wide, kernel, stride, group=wide))
    if excites:
        squeezed = net.add("Relu", layer(net, net.add("GlobalAveragePool", features), wide, wide // 4, 1))
        gates = net.add("HardSigmoid", layer(net, squeezed, wide // 4, wide, 1), alpha=1 / 6)
        features = net.add("Mul", gates, features)
    result = net.normalise("BatchNormalization", layer(net, features, wide, channels, 1), channels)
    return net.add("Add", image, result) if stride == 1 and given == channels else result


def u_net(net, inputs):
    skips, features, given = [("image", inputs)], net.add("HardSwish", layer(net, "image", inputs, 16, 3, 2)), 16
    for depth, shapes in enumerate(LEVELS):
        for index, shape in enumerate(shapes):
            stride = 2 if depth > 0 and index == 0 else 1
            features, given = block(net, features, given, shape, stride, "HardSwish" if depth > 2 else "Relu"), shape[2]
        skips.append((features, given))
    for (skipped, width), channels in zip(skips[-2::-1], (128, 64, 32, 16, 8), strict=True):
        joined = net.add("Concat", net.match(features, skipped, mode="linear"), skipped, axis=1)
        features, given = net.add("Relu", layer(net, joined, given + width, channels, 3)), channels
    return layer(net, features, given, 1, 1)


@pytest.mark.parametrize(("inputs", "precision"), [(3, "fp32"), (6, "fp32"), (6, "auto")])
def test_it_matches_onnx_runtime(wirespeed, device, inputs, precision):
    net = Network(inputs)
    conventions = {"inputs": INPUTS[:inputs], "axes": "slice,row", "ticks_per_slice": 4, "cut": 0.5}
    path = net.save(wirespeed.folder / "mobile.onnx", u_net(net, inputs), conventions)
    reference = onnxruntime.InferenceSession(path)

    wirespeed("simulate", "--detector", "builtin", "--ticks", 1100, "-o", "adc.tar")
    chain = ["--detector", "builtin", "--model", path, "--device", device, "--precision", precision]
    wirespeed("process", "adc.tar", "-o", "out.tar", "--dump", "stages.tar", *chain)
    stages = read(wirespeed.folder / "stages.tar")
    for plane in "UW":
        names = [f"feature{index}" if "rebin" in given else given["stage"] for index, given in enumerate(INPUTS)]
        image = np.stack([stages[f"{name}_{plane}"].T for name in names[:inputs]], dtype=np.float32)
        expected = reference.run(None, {"image": image[None]})[0][0, 0].T
        miss = np.linalg.norm(stages[f"probability_{plane}"] - expected) / np.linalg.norm(expected - expected.mean())
        assert miss < (0.03 if (device, precision) == ("cuda", "auto") else 1e-4)
