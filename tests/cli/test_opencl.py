"""The OpenCL back end from the command line. tests/steps checks its arithmetic."""

import json
import os
import re

import numpy as np
import pytest

from frames import TOY_OPTIONS, many_frames, only, read, write


@pytest.fixture(autouse=True)
def opencl(wirespeed, tmp_path):
    found = next(each for each in wirespeed.json("devices")["devices"] if each["name"].startswith("opencl"))
    if not found["usable"]:
        pytest.skip(found["reason"])
    write(tmp_path / "in.npz", many_frames(3))
    return found


def test_every_stage_is_on_the_device_and_agrees_with_the_cpu(wirespeed, tmp_path):
    wirespeed.toy("in.npz", "-o", "cpu.npz", "--device=cpu")
    wirespeed.toy("in.npz", "-o", "out.npz", "--device=opencl:0", "--profile=profile.json")
    found, expected = (read(tmp_path / name)["frame_*_2"] for name in ("out.npz", "cpu.npz"))
    assert np.linalg.norm(found - expected) <= 0.01 * np.linalg.norm(expected) > 0
    assert json.loads((tmp_path / "out.npz.json").read_text())["device"]["name"] == "opencl:0"

    stages = wirespeed.json("report", "profile.json")["runs"][0]["stages"]
    on_device = {stage["name"].split()[0] for stage in stages if stage["gpu_s"]}
    assert on_device >= {"network", "deconvolve"}


def test_the_least_budget_gives_the_same_bytes(wirespeed, tmp_path):
    refusal = wirespeed.toy("in.npz", "-o", "out.npz", "--device=opencl", "--gpu-memory=1K", status=2).stderr
    (least,) = re.findall(r"(\d+) MiB are needed", refusal)
    wirespeed.toy("in.npz", "-o", "tight.npz", "--device=opencl", f"--gpu-memory={least}M")
    wirespeed.toy("in.npz", "-o", "out.npz", "--device=opencl")
    assert (tmp_path / "tight.npz").read_bytes() == (tmp_path / "out.npz").read_bytes()


def test_programs_are_cached_and_a_damaged_one_is_compiled_again(wirespeed, tmp_path, monkeypatch):
    monkeypatch.setenv("WIRESPEED_CACHE", str(tmp_path / "cache"))

    def run():
        wirespeed.toy("in.npz", "-o", "out.npz", "--device=opencl")
        entries = {path: path.stat().st_ino for path in (tmp_path / "cache").rglob("*opencl*") if path.is_file()}
        return entries, only(read(tmp_path / "out.npz"), "frame_*_0").tobytes()

    entries, charge = run()
    assert len(entries) > 1
    assert run() == (entries, charge)
    for path in entries:
        os.truncate(path, path.stat().st_size // 2)
    assert run()[1] == charge


def test_bench_and_tune_run_on_it(wirespeed):
    load = ["--input=in.npz", "--device=opencl", *TOY_OPTIONS]
    tuned = wirespeed.json("tune", "-o", "settings.json", "--scenario=offline", "--time=3", *load)
    assert "streams" in tuned["settings"]
    measured = wirespeed.json("bench", "--scenario=offline", "--duration=0.5", "--settings=settings.json", *load)
    assert measured["frames_per_second"] > 0


def test_auto_takes_opencl_only_for_a_gpu(wirespeed, tmp_path, monkeypatch, opencl):
    if any(each["name"].startswith("cuda") and each["usable"] for each in wirespeed.json("devices")["devices"]):
        pytest.skip("CUDA comes first here")
    (tmp_path / "dev/dri").mkdir(parents=True)
    (tmp_path / "dev/dri/renderD128").touch()
    monkeypatch.setenv("WIRESPEED_SYSROOT", str(tmp_path))
    chosen = wirespeed.json("process", "in.npz", "-o", "out.npz", *TOY_OPTIONS)["device"]
    assert chosen == ("opencl:0" if opencl["gpu"] else "cpu")


def test_without_a_driver_the_reason_is_given(wirespeed, tmp_path, monkeypatch):
    assert "no device opencl:99" in wirespeed.toy("in.npz", "-o", "out.npz", "--device=opencl:99", status=2).stderr
    (tmp_path / "vendors").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "vendors"))
    listed = wirespeed.json("devices")["devices"][-1]
    assert (listed["name"], listed["usable"]) == ("opencl", False)
    assert listed["reason"] in wirespeed.toy("in.npz", "-o", "out.npz", "--device=opencl", status=1).stderr
