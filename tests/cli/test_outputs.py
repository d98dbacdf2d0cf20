"""Outputs spare what a job reads, survive odd standard streams, and suit the Wire-Cell releases in use."""

import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest

from frames import ROOT, TOY_MODEL, TOY_OPTIONS, assert_same, many_frames, read, toy_frame, write

PLAIN = [*TOY_OPTIONS[:2], "--preset=plain", "--device=cpu"]


@pytest.mark.parametrize(
    "command",
    [
        ["process", "in.npz", "-o", "out.npz", "--profile", "mine.jsonnet"],
        ["process", "in.npz", "-o", "out.npz", "--profile", "imported.npz.json"],
        ["process", "in.npz", "-o", "out.npz", "--profile", "link"],
        ["process", "in.npz", "-o", "out.npz", "--profile", "toy-response.json.bz2"],
        ["process", "in.npz", "-o", "out.npz", "--profile", "settings.json", "--settings", "settings.json"],
        ["process", "in.npz", "-o", "imported.npz"],
        ["process", "in.npz", "-o", "model.zip"],
        ["process", "in.npz", "-o", "out.npz", "--dump", "model.zip"],
        ["inspect", "in.npz", "-o", "page.html", "--description", "toy.jsonnet"],
        ["simulate", "--ticks=100", "-o", "imported.npz"],
    ],
)
def test_no_output_replaces_a_file_that_the_job_reads(wirespeed, tmp_path, command):
    write(tmp_path / "in.npz", toy_frame())
    for name in "toy.jsonnet", "toy-response.json.bz2":
        shutil.copy(ROOT / "tests/support" / name, tmp_path)
    shutil.copy(TOY_MODEL, tmp_path / "model.zip")
    (tmp_path / "imported.npz.json").write_text("{}")
    base = "builtin" if command[0] == "simulate" else "toy"
    (tmp_path / "mine.jsonnet").write_text(f"(import '{base}.jsonnet') + (import 'imported.npz.json')")
    (tmp_path / "link").symlink_to("mine.jsonnet")
    settings = {"format": "wirespeed-settings", "version": 1, "product": "any", "scenario": "files", "settings": {}}
    (tmp_path / "settings.json").write_text(json.dumps(settings))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    chain = ["--preset=spng", "--model=model.zip"] if command[0] == "process" else []
    assert "would be written over" in wirespeed(*command, "--detector=mine.jsonnet", *chain, status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("streams", ["<&- >&- 2>&-", "2>&-", ">&-", "2>/dev/full", "2>&{pipe}"])
def test_closed_or_full_streams_spoil_no_result(wirespeed, streams):
    write(wirespeed.folder / "in.npz", toy_frame() | {"stray": np.zeros(1)})  # it brings a warning
    wirespeed("process", "in.npz", "-o", "expected.npz", *PLAIN)
    reader, pipe = os.pipe()
    os.close(reader)
    command = wirespeed.command("process", "in.npz", "-o", "out.npz", *PLAIN)
    shell = ["bash", "-c", f'"$@" {streams.format(pipe=pipe)}', "bash", *command]
    subprocess.run(shell, cwd=wirespeed.folder, pass_fds=[pipe], check=True)
    os.close(pipe)
    assert (wirespeed.folder / "out.npz").read_bytes() == (wirespeed.folder / "expected.npz").read_bytes()


def test_an_answer_that_is_lost_is_a_failure(wirespeed):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(wirespeed.command("devices", "--json"), stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "could not be written to standard output" in done.stderr


def test_numbers_with_leading_zeros_are_decimal(wirespeed):
    for output, zeros in ("plain.npz", ""), ("padded.npz", "00"):
        numbers = [f"--seed={zeros}17", f"--ticks={zeros}100", f"--events={zeros}9"]
        wirespeed("simulate", "--detector=builtin", *numbers, "--kind=noise", "-o", output)
    assert_same(read(wirespeed.folder / "padded.npz"), read(wirespeed.folder / "plain.npz"))
    write(wirespeed.folder / "in.npz", many_frames(11))
    assert wirespeed.json("show", "in.npz", "-o", "a.png", "--frame=010", *PLAIN)["frame"] == 10
    assert "anode 10" in wirespeed("process", "in.npz", "-o", "out.npz", "--anode=010", *PLAIN, status=2).stderr


@pytest.mark.parametrize("spans", [0, 32, 160])
def test_no_member_is_empty_or_fills_its_last_block(wirespeed, spans):
    mask = np.array([[span % 110, span, span + 1] for span in range(spans)], np.int32).reshape(-1, 3)
    write(wirespeed.folder / "in.npz", toy_frame(ticks=48) | {"chanmask_mine_0": mask})  # 110 x 48 floats do too
    wirespeed("process", "in.npz", "-o", "out.tar", *PLAIN)
    with tarfile.open(wirespeed.folder / "out.tar") as tar:
        assert all(member.size % 512 for member in tar)
    found = read(wirespeed.folder / "out.tar")
    assert all(array.size for array in found.values())
    assert len(found.get("chanmask_mine_0", [])) == spans


@pytest.mark.parametrize("name", ["out.tar.zstd", "OUT.NPZ", "from_tar.npz", "in.tar.gz.npz", "start.tar.zst", "a.tgz"])
def test_a_name_that_misleads_wire_cell_is_told_of(wirespeed, name):
    said = wirespeed("process", write(wirespeed.folder / "in.npz", toy_frame()), "-o", name, *PLAIN).stderr
    assert ("Wire-Cell would mistake" in said) == (name not in ("start.tar.zst", "a.tgz"))
