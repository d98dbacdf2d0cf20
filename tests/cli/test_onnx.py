"""Users' ONNX networks, against ONNX Runtime."""

import json

import numpy as np
import onnxruntime
import pytest

from frames import ROOT, read, toy_frame, write
from networks import CONVENTIONS, INPUTS, Network

TOY = ["--detector", ROOT / "tests/support/toy.jsonnet", "--preset", "robust"]


def pooled(net, **resizing):
    fine = net.add("Relu", net.normalise("BatchNormalization", net.convolve("image", 3, 6, (3, 5)), 6))
    coarse = net.convolve(net.add("MaxPool", fine, kernel_shape=[2, 2], strides=[2, 2]), 6, 10)
    coarse = net.add("Relu", net.normalise("InstanceNormalization", coarse, 10))
    return net.convolve(net.add("Concat", fine, net.double(coarse, **resizing), axis=1), 16, 1, (1, 1))


def strided(net):
    coarse = net.add("Relu", net.convolve("image", 3, 8, (4, 4), strides=[2, 2]))
    summed = net.add("Add", net.add("Identity", coarse), net.convolve(coarse, 8, 8))
    return net.add("DepthToSpace", net.convolve(summed, 8, 4), blocksize=2, mode="CRD")


def mobile(net):
    scaled = net.add("Div", "image", net.constant([[[1]], [[2]], [[0.5]]]))
    stem = net.add("HardSwish", net.convolve(scaled, 3, 12, strides=[2, 2]))
    spatial = net.add(
        "Clip", net.convolve(stem, 12, 12, (5, 3), group=12, strides=[2, 2]), *map(net.constant, (0, 0.6))
    )
    gates = net.add("HardSigmoid", net.convolve(net.add("GlobalAveragePool", spatial), 12, 12, (1, 1)), alpha=0.3)
    excited = net.add("Mul", net.add("Mul", gates, spatial), net.constant(9))
    summed = net.add("Add", net.match(excited, stem, mode="linear"), stem)
    return net.convolve(net.match(summed, "image", mode="linear"), 12, 1)


ARCHITECTURES = {
    "nearest": lambda net: pooled(net, mode="nearest"),
    "linear": lambda net: pooled(net, mode="linear"),
    "corners": lambda net: pooled(net, mode="linear", coordinate_transformation_mode="align_corners"),
    "strided": strided,
    "mobile": mobile,
}


def process(wirespeed, model, *options, **expecting):
    write(wirespeed.folder / "in.npz", toy_frame(ticks=320))
    return wirespeed("process", "in.npz", "-o", "out.npz", *TOY, "--model", model, *options, **expecting)


@pytest.mark.parametrize("axes", ["row,slice", "slice,row"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_probabilities_match_onnx_runtime(wirespeed, device, architecture, axes):
    net = Network()
    model = net.save(wirespeed.folder / "m.onnx", ARCHITECTURES[architecture](net), CONVENTIONS | {"axes": axes})
    process(wirespeed, model, "--dump", "stages.npz", "--device", device, "--precision", "fp32")
    stages = read(wirespeed.folder / "stages.npz")
    turned = np.transpose if axes == "slice,row" else np.asarray
    image = np.stack([turned(stages[f"{name}_U"]) for name in ("feature0", "feature1", "mp3")]).astype(np.float32)
    (expected,) = onnxruntime.InferenceSession(model).run(None, {"image": image[None]})
    assert expected.std() > 0.02
    np.testing.assert_allclose(stages["probability_U"], turned(expected[0, 0]), atol=2e-5)


def test_a_file_beside_the_model_overrides_its_metadata(wirespeed):
    net = Network()
    model = net.save(wirespeed.folder / "m.onnx", strided(net))
    (wirespeed.folder / "m.onnx.json").write_text(json.dumps(CONVENTIONS | {"cut": 0.6}))
    process(wirespeed, model, "--dump", "stages.npz")
    stages = read(wirespeed.folder / "stages.npz")
    np.testing.assert_array_equal(stages["roi_V"], stages["probability_V"] > 0.6)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda net: net.add("Tanh", net.convolve("image", 3, 1)), 'Tanh "n1": this operator is not supported'),
        (lambda net: net.convolve("image", 3, 1, dilations=[2, 2]), "dilation is not supported"),
        (lambda net: net.convolve("image", 3, 2), "2 channels, not one"),
        (lambda net: net.convolve("image", 4, 1), "takes 4 channels, but is given 3"),
        (lambda net: net.convolve("image", 3, 1, strides=[2, 2]), "never has the size of its input"),
        (lambda net: pooled(net, mode="cubic"), "the mode cubic"),
    ],
)
def test_other_networks_are_refused_by_name(wirespeed, build, words):
    net = Network()
    assert words in process(wirespeed, net.save(wirespeed.folder / "m.onnx", build(net)), status=2).stderr


@pytest.mark.parametrize(
    ("conventions", "words"),
    [
        (None, "takes 6 inputs, and does not say which"),
        (CONVENTIONS, "takes 6 inputs, but its conventions name 3"),
        (CONVENTIONS | {"inputs": [*INPUTS, *INPUTS[:2], {"stage": "mp4"}]}, "one that the chain supplies"),
        (CONVENTIONS | {"inputs": 2 * INPUTS, "scale": 1}, "scale"),
    ],
)
def test_inputs_that_the_chain_does_not_supply_are_refused(wirespeed, conventions, words):
    net = Network(inputs=6)
    model = net.save(wirespeed.folder / "m.onnx", net.convolve("image", 6, 1), conventions)
    assert words in process(wirespeed, model, status=2).stderr
