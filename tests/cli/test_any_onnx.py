"""Networks that only ONNX Runtime can run, and the forms in which exporters write the others."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from frames import read, toy_frame, write
from networks import CONVENTIONS, Network
from test_onnx import TOY

PATCH = 4


@pytest.fixture
def runtime(monkeypatch):
    (library,) = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*")
    monkeypatch.setenv("WIRESPEED_ONNXRUNTIME", str(library))


@pytest.fixture(params=["cpu", "cuda", "opencl"])
def any_device(request, wirespeed):
    found = next(each for each in wirespeed.json("devices")["devices"] if each["name"].startswith(request.param))
    if not found["usable"]:
        pytest.skip(found["reason"])
    return request.param


def attention(net):
    """Among patches, so it takes only sizes that are multiples of theirs."""
    patches = net.convolve("image", 3, 16, (PATCH + 1, PATCH + 1), strides=[PATCH, PATCH])
    tokens = net.add("Reshape", patches, net.constant([1, 16, -1], np.int64))
    weights = net.add("Softmax", net.add("MatMul", net.add("Transpose", tokens, perm=[0, 2, 1]), tokens), axis=1)
    mixed = net.add("Reshape", net.add("MatMul", tokens, weights), net.add("Shape", patches))
    return net.add("DepthToSpace", net.add("Add", mixed, patches), blocksize=PATCH)


def run(wirespeed, model, ticks, *options):
    """The network's input image, its result, and what the program said."""
    write(wirespeed.folder / "in.npz", toy_frame(ticks=ticks))
    said = wirespeed("process", "in.npz", "-o", "out.npz", *TOY, "--model", model, "--dump=stages.npz", *options).stderr
    stages = read(wirespeed.folder / "stages.npz")
    image = np.stack([stages[f"{name}_U"] for name in ("feature0", "feature1", "mp3")]).astype(np.float32)
    return image, stages["probability_U"], said


def evaluated(model, image):
    return onnxruntime.InferenceSession(model).run(None, {"image": np.ascontiguousarray(image[None])})[0][0, 0]


def model_of(wirespeed):
    return json.loads((wirespeed.folder / "out.npz.json").read_text())["model"]


@pytest.mark.parametrize("axes", ["row,slice", "slice,row"])
def test_attention_runs_in_onnx_runtime(wirespeed, runtime, any_device, axes):
    net = Network()
    model = net.save(wirespeed.folder / "m.onnx", attention(net), CONVENTIONS | {"axes": axes})
    image, found, said = run(wirespeed, model, 300, "--device", any_device)
    assert image.shape == (3, 38, 75)
    padded = np.pad(image, [(0, 0), (0, 2), (0, 1)])
    expected = evaluated(model, padded.transpose(0, 2, 1)).T if axes == "slice,row" else evaluated(model, padded)
    assert expected.std() > 0.02
    np.testing.assert_allclose(found, expected[:38, :75], atol=2e-5)
    assert model_of(wirespeed)["executor"] == f"ONNX Runtime {onnxruntime.__version__}"
    assert "runs in ONNX Runtime" in said


def test_a_network_of_one_size_sees_the_plane_in_tiles(wirespeed, runtime):
    def save(name, size):
        net = Network(size=size)
        return net.save(wirespeed.folder / name, net.convolve(net.add("Tanh", net.convolve("image", 3, 4)), 4, 1))

    image, found, said = run(wirespeed, save("fixed.onnx", (24, 32)), 300)
    np.testing.assert_allclose(found, evaluated(save("open.onnx", (None, None)), image), atol=2e-5)
    assert "in tiles" in said


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda net: net.convolve("image", 3, 2), "must be one channel of the input's size"),
        (lambda net: net.add("Nonsense", "image"), "No Op registered for Nonsense"),
        (lambda net: net.add("Log", net.convolve("image", 3, 1)), "no probability"),
    ],
)
def test_what_neither_can_run_is_refused(wirespeed, runtime, build, words):
    net = Network()
    model = net.save(wirespeed.folder / "m.onnx", build(net))
    source = write(wirespeed.folder / "in.npz", toy_frame())
    assert words in wirespeed("process", source, "-o", "out.npz", *TOY, "--model", model, status=2).stderr


def test_without_the_library_the_error_says_how_to_get_it(wirespeed):
    net = Network()
    model = net.save(wirespeed.folder / "m.onnx", attention(net))
    source = write(wirespeed.folder / "in.npz", toy_frame())
    assert (
        "set WIRESPEED_ONNXRUNTIME"
        in wirespeed("process", source, "-o", "out.npz", *TOY, "--model", model, status=2).stderr
    )


def worked_out(net, fine, enlarged):
    """As PyTorch exports `pad(enlarged, [dx // 2, dx - dx // 2, dy // 2, dy - dy // 2])`."""

    def whole(*values):
        return net.constant(values, np.int64)

    def both_sides(axis):
        lacking = net.add(
            "Sub", *(net.add("Gather", net.add("Shape", of), net.constant(axis, np.int64)) for of in (fine, enlarged))
        )
        before = net.add("Cast", net.add("Div", lacking, net.constant(2, np.int64)), to=onnx.TensorProto.INT64)
        return [net.add("Unsqueeze", each, whole(0)) for each in (before, net.add("Sub", lacking, before))]

    zeros = net.add("ConstantOfShape", whole(4), value=onnx.numpy_helper.from_array(np.zeros(1, np.int64)))
    pairs = net.add("Reshape", net.add("Concat", *both_sides(3), *both_sides(2), zeros, axis=0), whole(-1, 2))
    pairs = net.add("Slice", pairs, whole(-1), whole(-(2**63) + 1), whole(0), whole(-1))
    return net.add("Reshape", net.add("Transpose", pairs, perm=[1, 0]), whole(-1))


def frozen(net, fine, enlarged):
    return net.constant([0, 0, 0, 0, 0, 0, 0, 1], np.int64)


def padded_unet(path, pads, size=(None, None)):
    net = Network(size=size)
    fine = net.add("Relu", net.convolve("image", 3, 4))
    enlarged = net.double(net.add("MaxPool", fine, kernel_shape=[2, 2], strides=[2, 2]), mode="linear")
    joined = net.add("Concat", fine, net.add("Pad", enlarged, pads(net, fine, enlarged)), axis=1)
    return net.save(path, net.convolve(joined, 8, 1))


@pytest.mark.parametrize("ticks", [300, 304])
@pytest.mark.parametrize(
    ("pads", "size"), [(worked_out, (None, None)), (worked_out, (64, 64)), (frozen, (None, None)), (frozen, (8, 9))]
)
def test_our_executor_takes_padding_however_it_is_exported(wirespeed, pads, size, ticks):
    image, found, _ = run(wirespeed, padded_unet(wirespeed.folder / "m.onnx", pads, size), ticks)
    np.testing.assert_allclose(
        found, evaluated(padded_unet(wirespeed.folder / "open.onnx", worked_out), image), atol=2e-5
    )
    assert model_of(wirespeed)["executor"] == "wirespeed"


def test_weights_beside_the_graph_are_hashed_and_shipped(wirespeed):
    def save(factor):
        net = Network()
        model = net.save(wirespeed.folder / "m.onnx", net.add("Mul", net.convolve("image", 3, 1), net.constant(factor)))
        (wirespeed.folder / "m.data").unlink(missing_ok=True)
        onnx.save(onnx.load(model), model, save_as_external_data=True, location="m.data", size_threshold=0)

    job = write(wirespeed.folder / "in.npz", toy_frame()), *TOY, "--model=m.onnx", "--device=cpu"
    save(1)
    wirespeed("process", *job, "-o", "out.npz")
    first = model_of(wirespeed)
    save(2)
    assert "model has changed" in wirespeed("process", *job, "-o", "out.npz", "--resume", status=2).stderr
    wirespeed("process", *job, "-o", "out.npz")
    assert model_of(wirespeed)["sha256"] == first["sha256"]
    assert model_of(wirespeed)["weight_files"] != first["weight_files"]

    wirespeed("submit", "--to=slurm", *job, "-o", "farm", "--dry-run")
    subprocess.run([wirespeed.folder / "farm/farm/1/job.sh", "0"], check=True)
    assert (wirespeed.folder / "farm/in.npz").read_bytes() == (wirespeed.folder / "out.npz").read_bytes()
