"""Our back end in the real Triton server, with our client and NVIDIA's."""

import json
import resource
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import tritonclient.http as stock
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

import daq
from frames import TOY_MODEL, TOY_OPTIONS, assert_same, many_frames, read, toy_frame, write
from triton_server import Triton

TOY = {"detector": TOY_OPTIONS[1], "preset": "spng", "model": TOY_MODEL}


@pytest.fixture
def server(wirespeed, monkeypatch):
    monkeypatch.setenv("WIRESPEED_TRANSFER_ATTEMPTS", "2")
    made = Triton(wirespeed)
    made.configure(TOY)
    yield made
    made.kill()


def both_ways(wirespeed, server, *arguments, **options):
    wirespeed("process", *arguments, "-o", "local.npz", "--device=cpu")
    said = wirespeed("process", *arguments, "-o", "served.npz", server.device, **options).stderr
    expected = read(wirespeed.folder / "local.npz")
    assert any(array.any() for name, array in expected.items() if name.startswith("frame"))
    assert_same(read(wirespeed.folder / "served.npz"), expected)
    return said


def infer(server, **arrays):
    inputs = []
    for name, array in arrays.items():
        array = np.array([json.dumps(array)], object) if isinstance(array, dict) else array
        inputs.append(stock.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(array))
    with stock.InferenceServerClient(server.address) as client:
        return client.infer("wirespeed", inputs)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_our_client_gets_what_a_local_run_gives(wirespeed, server):
    server.configure(TOY | {"wiener": True})
    server.start()
    arrays = many_frames(6)
    arrays["frame_*_1"] = np.asfortranarray(arrays["frame_*_1"])
    arrays["frame_*_2"] = arrays["frame_*_2"] + np.float32(0.25)
    arrays["tickinfo_*_3"] = np.array([0.1, 512, 77])
    arrays["chanmask_bad_5"] = np.array([[4, 10, 90]], np.int32)
    write(wirespeed.folder / "in.npz", arrays)
    both_ways(wirespeed, server, "in.npz", *TOY_OPTIONS)
    both_ways(wirespeed, server, "in.npz", *TOY_OPTIONS, "--wiener")
    local, served = (json.loads((wirespeed.folder / f"{name}.npz.json").read_text()) for name in ("local", "served"))
    assert served["server"]["device"] == local["device"]
    assert served["device"] == {"name": f"triton:{server.address}", "product": local["device"]["product"]}
    assert server.get("systemsharedmemory/status") == []


def test_raw_fragments_are_sent_packed(wirespeed, server):
    crates = daq.ToyCrates(wirespeed.folder)
    server.configure({"detector": crates.detector, "preset": "plain"})
    server.start()
    daq.write_records(wirespeed.folder / "raw.hdf5", {1: crates.fragments()[1:]})
    both_ways(wirespeed, server, "raw.hdf5", *crates.options)
    both_ways(wirespeed, server, write(wirespeed.folder / "in.npz", crates.arrays()), *crates.options, "--anode=1")


def test_samples_go_over_the_network_if_there_is_no_shared_memory(wirespeed, server):
    def limit_files():  # to less than a frame, but more than a result
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    server.configure(TOY | {"preset": "plain"})
    server.start()
    write(wirespeed.folder / "in.npz", toy_frame(ticks=4000))
    both_ways(wirespeed, server, "in.npz", *TOY_OPTIONS[:2], "--preset=plain", preexec_fn=limit_files)


def test_the_stock_client_gets_the_same_bytes(wirespeed, server):
    server.start()
    arrays = toy_frame()
    wirespeed.toy(write(wirespeed.folder / "in.npz", arrays), "-o", "out.npz", "--sparse", "--device=cpu")
    expected = read(wirespeed.folder / "out.npz")
    found = infer(server, adc=arrays["frame_*_0"], channels=arrays["channels_*_0"])
    assert len(found.as_numpy("rois")) > 10
    for ours, in_file in ("charge", "charge"), ("rois", "rois"), ("rows", "channels"):
        assert found.as_numpy(ours).tobytes() == expected[f"{in_file}_*_0"].tobytes()


def test_the_server_refuses_a_bad_request_and_goes_on(server):
    server.configure(TOY, most_samples=100_000)
    server.start()
    adc, channels, _ = toy_frame().values()
    packed = {"packed": np.zeros(7168, np.uint8), "channels": channels[:64], "frame": {"ticks": 64}}
    for words, arrays in [
        ("needs the tensor", {"adc": adc}),
        ("needs the tensor", {"adc": adc, "adc_float": adc.astype("f4"), "channels": channels}),
        ("110 rows of samples, but 5 channels", {"adc": adc, "channels": channels[:5]}),
        ("listed twice", {"adc": adc, "channels": channels // 2}),
        ("the sample is NaN", {"adc_float": np.full(adc.shape, np.nan, "f4"), "channels": channels}),
        ("limit of 100000 samples", {"adc": np.tile(adc, 4), "channels": channels}),
        ("limit of 100000 samples", {"adc": np.tile(adc, 40), "channels": channels}),
        ("limit of 100000 samples", packed | {"frame": {"ticks": 10**9}}),
        ("outside the frame or its block", packed | {"packets": np.array([[4, 0, 0, 64]])}),
        ("outside the frame or its block", packed | {"packets": np.array([[0, 2**32, 0, 64]])}),
        ("not valid JSON", {"frame": np.array([b"\xff{"], object)}),
        ("tick", {"adc": adc, "channels": channels, "frame": {"tick_ns": 3}}),
        ("colour", {"frame": {"colour": 1}}),
    ]:
        with pytest.raises(InferenceServerException, match=f"bad input: .*{words}"):
            infer(server, **arrays)
    assert infer(server, adc=adc, channels=channels).as_numpy("charge").any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--preset=robust"], "the server's preset differs"),
        (["--model", TOY_MODEL.with_name("paper-running.ts")], "the server's model differs"),
        (["--detector=builtin"], "the server's detector description differs"),
        (["--wiener"], 'needs a server with the option "wiener"'),
    ],
)
def test_a_client_refuses_a_server_with_other_settings(wirespeed, server, options, words):
    server.start()
    others = [
        word
        for pair in zip(TOY_OPTIONS[::2], TOY_OPTIONS[1::2], strict=True)
        if not options[0].startswith(pair[0])
        for word in pair
    ]
    source = write(wirespeed.folder / "in.npz", toy_frame())
    assert words in wirespeed("process", source, "-o", "out.npz", server.device, *others, *options, status=2).stderr


def test_a_server_with_bad_options_says_why(server):
    server.configure({"detecter": "pdhd"})
    with pytest.raises(RuntimeError, match="detecter"):
        server.start()


def test_killing_the_server_and_resuming_loses_no_frame(wirespeed, start, server):
    server.start()
    write(wirespeed.folder / "in.npz", many_frames(150))
    job = "process", "in.npz", *TOY_OPTIONS, "-o", "served.npz", server.device, "--keep-going", "--resume"
    client = start(*job)
    wait_until(lambda: server.frames_served() > 25)
    server.kill()
    _, said = client.communicate()
    assert client.returncode == 1
    assert "trying again" in said
    assert not (wirespeed.folder / "served.npz").exists()

    server.start()
    assert 0 < wirespeed.json(*job)["resumed_frames"] < 150
    wirespeed.toy("in.npz", "-o", "local.npz", "--device=cpu")
    assert_same(read(wirespeed.folder / "served.npz"), read(wirespeed.folder / "local.npz"))


@pytest.mark.parametrize(("preset", "status"), [("spng", 0), ("robust", 2)])
def test_a_job_outlasts_a_restart_unless_the_settings_change(wirespeed, start, server, monkeypatch, preset, status):
    monkeypatch.setenv("WIRESPEED_TRANSFER_ATTEMPTS", "7")
    server.start()
    write(wirespeed.folder / "in.npz", many_frames(150))
    client = start("process", "in.npz", *TOY_OPTIONS, "-o", "served.npz", server.device, "--keep-going")
    wait_until(lambda: server.frames_served() > 5)
    server.kill()
    server.configure(TOY | {"preset": preset})
    server.start()
    _, said = client.communicate()
    assert client.returncode == status, said
    assert (wirespeed.folder / "served.npz").exists() == (status == 0)


def test_the_memory_of_a_killed_client_is_freed_by_the_next(wirespeed, start, server):
    server.start()
    client = start(
        "process", write(wirespeed.folder / "in.npz", many_frames(150)), *TOY_OPTIONS, "-o", "a.npz", server.device
    )
    wait_until(lambda: server.frames_served() > 5)
    client.kill()
    client.wait()
    left = [Path("/dev/shm") / region["name"] for region in server.get("systemsharedmemory/status")]
    assert left
    assert all(path.stat().st_mode & 0o777 == 0o600 for path in left)
    time.sleep(2)  # for the frames that the server still has
    wirespeed.toy(write(wirespeed.folder / "one.npz", toy_frame()), "-o", "b.npz", server.device)
    assert server.get("systemsharedmemory/status") == []
    assert not any(path.exists() for path in left)


def test_a_busy_server_is_tried_again(wirespeed, server, monkeypatch):
    monkeypatch.setenv("WIRESPEED_TRANSFER_ATTEMPTS", "7")
    server.configure(TOY | {"threads": 1}, count=1, max_queue_size=1)
    server.start()
    write(wirespeed.folder / "in.npz", many_frames(6, ticks=3000))
    said = both_ways(wirespeed, server, "in.npz", *TOY_OPTIONS, "--frames-in-flight=6", "--threads=6")
    assert "queue size; trying again" in said


def test_no_server_is_an_error(wirespeed, server):
    source = write(wirespeed.folder / "in.npz", toy_frame())
    assert server.address in wirespeed.toy(source, "-o", "out.npz", server.device, status=1).stderr
    assert "use triton:HOST:PORT" in wirespeed.toy(source, "-o", "out.npz", "--device=triton:x/y", status=2).stderr
