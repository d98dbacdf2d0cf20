"""What the commands tell the user."""

import json
import os
import pty
import subprocess

from frames import TOY_OPTIONS, read, toy_frame, write


def test_devices_lists_every_back_end_with_a_reason(wirespeed):
    devices = wirespeed.json("devices")["devices"]
    assert (devices[0]["name"], devices[0]["usable"]) == ("cpu", True)
    assert devices[1]["name"].startswith("cuda")
    assert all(device["usable"] or device["reason"] for device in devices)
    assert len(wirespeed("devices").stdout.splitlines()) == len(devices)


def test_without_a_gpu_auto_runs_and_cuda_fails(wirespeed, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    write(wirespeed.folder / "in.npz", toy_frame())
    assert wirespeed.json("process", "in.npz", "-o", "out.npz", *TOY_OPTIONS)["device"] == "cpu"
    for name in "cuda", "gpu", "gpu0", "cuda:0":
        assert "cuda:0 cannot be used: " in wirespeed.toy("in.npz", "-o", "x.npz", "--device", name, status=1).stderr


def test_json_is_all_that_is_printed(wirespeed):
    write(wirespeed.folder / "in.npz", toy_frame(0) | toy_frame(1))
    done = wirespeed.toy("in.npz", "-o", 'a "b" {c}.npz', "--json")
    answer = json.loads(done.stdout)
    assert (answer["outputs"], answer["frames"], done.stderr) == (['a "b" {c}.npz'], 2, "")


def test_the_profile_has_each_stage_and_plane(wirespeed, device):
    write(wirespeed.folder / "in.npz", toy_frame(0) | toy_frame(1))
    wirespeed.toy("in.npz", "-o", "out.npz", "--profile", "profile.json", "--device", device)
    events = json.loads((wirespeed.folder / "profile.json").read_text())["traceEvents"]
    spans = [event for event in events if event.get("cat") == ("host" if device == "cpu" else "device")]
    names = [event["name"] for event in spans]
    for stage in "transform", "deconvolve", "filter", "threshold", "coincide", "network", "apply":
        for plane in "UV" if stage in ("coincide", "network") else "UVW":
            assert names.count(f"{stage} {plane}") == 2
    assert all(event["ts"] >= 0 and event["dur"] >= 0 for event in spans)


def test_the_dump_is_of_the_first_frame(wirespeed):
    write(wirespeed.folder / "in.npz", toy_frame(0, ticks=301) | toy_frame(1, ticks=200))
    wirespeed.toy("in.npz", "-o", "out.npz", "--dump", "stages.npz")
    shapes = {name: (array.shape, array.dtype.kind) for name, array in read(wirespeed.folder / "stages.npz").items()}
    assert shapes["gauss_W"] == ((34, 301), "f")
    assert shapes["probability_U"] == ((38, 76), "f")
    assert shapes["mp2_V"] == ((38, 76), "b")


def test_a_terminal_gets_a_progress_bar(wirespeed):
    path = write(wirespeed.folder / "in.npz", toy_frame(0) | toy_frame(1))
    screen, terminal = pty.openpty()
    command = wirespeed.command("process", path, "-o", wirespeed.folder / "out.npz", *TOY_OPTIONS)
    subprocess.run(command, stderr=terminal, check=True)
    assert b"[############            ] 1/2 frames" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_no_command_shows_the_help(wirespeed):
    assert "process" in wirespeed(status=2).stderr
    assert "--preset" in wirespeed("process", "--help").stdout
