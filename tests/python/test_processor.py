"""The Processor, on NumPy arrays."""

import gc
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import daq
import toy
import wirespeed as ws
from frames import many_frames, only, read, toy_frame, write


@pytest.fixture(scope="module")
def processor():
    return toy.processor(anode=0)


@pytest.mark.parametrize(
    ("name", "flags", "options"),
    [
        ("out.npz", [], {}),
        ("out.npz", ["--sparse"], {"sparse": True}),
        ("out.tar.gz", ["--out-tag", "gauss,wiener"], {"tags": ["gauss", "wiener"]}),
    ],
)
def test_a_file_has_the_same_bytes_as_the_commands(wirespeed, tmp_path, processor, name, flags, options):
    masks = {"chanmask_bad_2": np.array([[7, 100, 200]]), "chanmask_sticky_2": np.array([[9, 0, 5]])}
    source = write(tmp_path / "in.npz", many_frames(3) | masks)
    wirespeed.toy(source, "-o", name, "--device", "cpu", *flags)
    ws.write_frames(tmp_path / f"own-{name}", map(processor.process, ws.read_frames(source)), **options)
    assert (tmp_path / f"own-{name}").read_bytes() == (tmp_path / name).read_bytes()


def test_the_reference_case_has_the_same_bytes(wirespeed, tmp_path, cases):
    wirespeed("process", cases / "short-adc.npz", "-o", "out.npz")
    with np.load(cases / "short-adc.npz") as file:
        result = ws.Processor().process(only(file, "frame"), channels=only(file, "channels"))
    assert result.charge.tobytes() == only(read(tmp_path / "out.npz"), "frame").tobytes()


def test_the_rois_are_all_of_the_charge(processor):
    result = processor.process(toy.adc())
    assert len(result.rois) > 10
    rebuilt = np.zeros_like(result.charge)
    ends = np.cumsum(result.rois[:, 2])
    for (row, first, ticks), end in zip(result.rois, ends, strict=True):
        rebuilt[row, first : first + ticks] = result.roi_charge[end - ticks : end]
    np.testing.assert_array_equal(rebuilt, result.charge)
    assert result.thresholds.shape == result.channels.shape == (110,)
    with pytest.raises(ValueError, match="read-only"):
        result.rois[0, 2] = 10**6


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        lambda adc: adc.astype(np.uint16),
        lambda adc: adc.astype(">i2"),
        lambda adc: adc.astype(float),
        lambda adc: np.repeat(adc, 2, axis=1)[:, ::2],
        lambda adc: adc[::-1].copy()[::-1],
        lambda adc: np.frombuffer(b" " + adc.tobytes(), np.int16, offset=1).reshape(adc.shape),
    ],
)
def test_any_form_of_the_same_numbers_gives_the_same_charge(processor, form):
    np.testing.assert_array_equal(processor.process(form(toy.adc())).charge, processor.process(toy.adc()).charge)


def test_rows_may_be_in_any_order_or_few(processor):
    order = np.random.default_rng(1).permutation(110)
    shuffled = processor.process(toy.adc()[order], channels=order)
    np.testing.assert_array_equal(shuffled.charge, processor.process(toy.adc()).charge)
    assert processor.process(toy.adc()[:1], channels=[4], tick_ns=500).charge.shape == (110, 301)
    assert processor.process(toy.adc()[:, :1]).charge.shape == (110, 1)
    assert processor.process(toy.adc()[:, :0]).rois.shape == (0, 3)


def test_samples_alone_have_the_tick_that_the_detector_records(processor):
    result = processor.process(toy.adc(ticks=250))
    assert (result.tick_ns, result.charge.shape) == (500, (110, 256))


def test_the_stages_are_those_of_a_dump(wirespeed, tmp_path, processor):
    wirespeed.toy(write(tmp_path / "in.npz", toy_frame()), "-o", "out.npz", "--dump", "dump.npz", "--device", "cpu")
    stages, dumped = processor.process(toy.adc(), tick_ns=500, stages=True).stages, read(tmp_path / "dump.npz")
    assert set(stages) == set(dumped) > {"mp3_U", "probability_V", "gauss_W"}
    for name, array in dumped.items():
        np.testing.assert_array_equal(stages[name], array, strict=True)


def test_arrays_outlive_what_they_came_from(processor):
    result = toy.processor(anode=0).process(toy.adc())
    charge, rois, frame = result.charge, result.rois, pickle.loads(pickle.dumps(result.frame()))
    del result
    gc.collect()
    again = processor.process(toy.adc())
    for found, expected in (charge, again.charge), (frame.samples, again.charge), (rois, again.rois):
        np.testing.assert_array_equal(found, expected)


def test_threads_share_a_processor(processor):
    frames = [toy.adc(number) for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        for frame, result in zip(frames, pool.map(processor.process, frames), strict=True):
            np.testing.assert_array_equal(result.charge, processor.process(frame).charge)


def test_other_threads_run_meanwhile(processor):
    """With no switch by the clock, the other thread can run only where the GIL is given up."""
    native, header, adc = processor._native, ws.Header(channels=toy.CHANNELS).checked(), toy.adc(ticks=4000)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert not ran
        assert any(native.submit(header, adc, False).result() and ran for _ in range(100))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize(
    ("adc", "channels", "cause"),
    [
        (np.zeros(5), None, r"shape is \(5,\)"),
        (np.zeros((110, 9), complex), None, "complex128"),
        (np.zeros((7, 9)), None, "7 rows of samples, but 110 channels: give"),
        (np.zeros((2, 9)), [1, 2, 3], "2 rows of samples, but 3 channels"),
        (np.zeros((2, 9)), [1, 1], "channel 1 is listed twice"),
        (np.zeros((2, 9)), [1, 2.5], "not all are 32-bit integers"),
        (np.zeros((2, 9)), [1, 2**32 + 2], "not all are 32-bit integers"),
        (np.zeros((2, 9)), [[1, 2]], "the channels: the shape"),
        (np.full((2, 9), np.nan), [1, 2], "channel 1, tick 0: the sample is NaN"),
        (ws.Frame(np.zeros((1, 9)), channels=[1], tick_ns=400), None, "its tick is 400 ns"),
        (ws.Frame(np.zeros((1, 9)), channels=[1], masks={"bad": [1, 2]}), None, 'the mask "bad"'),
    ],
)
def test_bad_samples_raise_a_value_error(processor, adc, channels, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        processor.process(adc, channels)
    assert isinstance(raised.value, ws.InputError)
    assert len(processor.process(toy.adc()).rois) > 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"device": "tpu"}, "not a device"),
        ({"preset": "worst"}, "worst"),
        ({"model": "absent.onnx"}, "absent.onnx"),
        ({"precision": "fp8"}, "fp8"),
        ({"streams": 0}, "streams must be from 1"),
        ({"anode": 9}, "anode 9"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ws.InputError, match=cause):
        toy.processor(**options)


def test_devices_are_those_of_the_command(wirespeed):
    listed = [(each["name"], each["usable"], each["reason"]) for each in wirespeed.json("devices")["devices"]]
    assert [(each.name, each.usable, each.reason) for each in ws.devices()] == listed


def test_submitted_frames_give_what_processed_ones_do(processor):
    frames = [toy.adc(number, ticks=300 + 100 * number) for number in range(5)]
    pending = [processor.submit(adc.copy()) for adc in frames]  # nothing else holds the copies
    gc.collect()
    for adc, each in reversed(list(zip(frames, pending, strict=True))):
        np.testing.assert_array_equal(each.result().charge, processor.process(adc).charge)
    with pytest.raises(ws.InputError, match="taken already"):
        pending[0].result()


def test_fragments_give_what_their_samples_do(tmp_path):
    crates = daq.ToyCrates(tmp_path)
    processor = ws.Processor(crates.detector, preset="plain", device="cpu")
    result = processor.submit_fragments(crates.fragments()).result()
    np.testing.assert_array_equal(result.charge, processor.process(crates.adc, tick_ns=512).charge)
    assert result.time_ns == 16 * (daq.FIRST_SAMPLE - daq.TRIGGER)
    with pytest.raises(ws.InputError, match="no TDEEth or WIBEth fragment that can be used"):
        processor.submit_fragments([b"not a fragment" * 10])
