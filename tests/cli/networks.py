"""Small ONNX networks with random weights, built node by node."""

import json

import numpy as np
import onnx
from onnx import helper, numpy_helper

INPUTS = [
    {"stage": "loose", "rebin": "maximum", "scale": 0.00025},
    {"stage": "wiener", "rebin": "mean", "scale": 0.001},
    {"stage": "mp3"},
]
CONVENTIONS = {"inputs": INPUTS, "axes": "row,slice", "ticks_per_slice": 4, "cut": 0.5}


class Network:
    def __init__(self, inputs=3, size=(None, None)):
        self.input = helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, inputs, *size])
        self.nodes, self.weights = [], []
        self.random = np.random.default_rng(1)

    def constant(self, values, dtype=np.float32):
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def add(self, operator, *inputs, **attributes):
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def convolve(self, image, given, channels, kernel=(3, 3), group=1, **attributes):
        shape = (channels, given // group, *kernel)
        weights = self.constant(self.random.normal(0, np.prod(shape[1:]) ** -0.5, shape))
        bias = self.constant(self.random.normal(0, 0.2, channels))
        pads = [(side - 1) // 2 for side in kernel] * 2
        return self.add("Conv", image, weights, bias, pads=pads, group=group, **attributes)

    def normalise(self, operator, image, channels):
        count = 4 if operator == "BatchNormalization" else 2
        return self.add(
            operator, image, *(self.constant(self.random.uniform(0.5, 1.5, channels)) for _ in range(count))
        )

    def double(self, image, **attributes):
        return self.add("Resize", image, "", self.constant([1, 1, 2, 2]), **attributes)

    def match(self, image, other, **attributes):
        """As PyTorch exports an interpolation to another image's size."""

        def axes(of, first, end):
            return self.add("Slice", self.add("Shape", of), *(self.constant([at], np.int64) for at in (first, end)))

        sizes = self.add("Concat", axes(image, 0, 2), axes(other, 2, 4), axis=0)
        return self.add("Resize", image, "", "", sizes, **attributes)

    def save(self, path, logits, conventions=CONVENTIONS):
        output = helper.make_tensor_value_info(self.add("Sigmoid", logits), onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "test", [self.input], [output], self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        if conventions:
            helper.set_model_props(model, {"wirespeed": json.dumps(conventions)})
        onnx.save(model, path)
        return path
