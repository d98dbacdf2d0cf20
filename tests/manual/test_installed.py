"""What users install, in an empty environment outside the checkout."""

import os
import re
import subprocess
import sys

import pytest

from frames import ROOT, read

SIMULATE = ["simulate", "--detector=builtin", "--kind=cosmics", "--events=6", "--ticks=300", "-o", "adc.npz"]
PROCESS = ["process", "--detector=builtin", "--device=cpu", "adc.npz", "-o"]


def run(folder, *command, **variables):
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder)} | variables
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_command(wirespeed, program):
    """It gives the bytes that the build tree's program does."""
    run(wirespeed.folder, program, *SIMULATE)
    run(wirespeed.folder, program, *PROCESS, "charge.npz")
    run(wirespeed.folder, program, "show", "charge.npz", "-o", "charge.png")
    wirespeed(*PROCESS, "expected.npz")
    assert (wirespeed.folder / "charge.npz").read_bytes() == (wirespeed.folder / "expected.npz").read_bytes()


def check_tutorial(folder, cases, programs, python):
    """As it is written, but for where the data files are."""
    (folder := folder / "tutorial").mkdir()
    page = re.sub(r"^export .*", "", (ROOT / "docs/tutorial.md").read_text(), flags=re.M)
    commands, script = ("".join(re.findall(rf"^```{kind}\n(.*?)^```", page, re.M | re.S)) for kind in ("sh", "python"))
    said = run(folder, "bash", "-ec", commands, PATH=f"{programs}:/usr/bin:/bin", WIRECELL_PATH=cases.parent / "data")
    run(folder, python, "-c", script)
    assert "Faults in" in said
    assert {path.name for path in folder.glob("*.png")} == {"event.png", "run.png", "channel.png"}


def check_example(folder, python, **variables):
    errors = re.findall(r"^[UVW]: .* error (\S+)", run(folder, python, ROOT / "examples/event.py", **variables), re.M)
    assert [float(error) < 0.2 for error in errors] == [True] * 3
    assert (folder / "event.png").read_bytes().startswith(b"\x89PNG")


def test_the_worked_example(wirespeed, tmp_path):
    check_example(tmp_path, sys.executable, PYTHONPATH=str(wirespeed.path.parents[1] / "python"))


def test_the_tarball_and_the_framework_example(wirespeed, cases, tmp_path):
    made = subprocess.check_output([ROOT / "scripts/make-tarball", wirespeed.path.parents[1]], text=True)
    prefix = tmp_path / "moved here"
    prefix.mkdir()
    run(prefix, "tar", "--strip-components=1", "-xf", made.removeprefix("Made ").strip())
    check_command(wirespeed, prefix / "bin/wirespeed")
    check_tutorial(tmp_path, cases, prefix / "bin", sys.executable)
    loaded = run(tmp_path, "ldd", prefix / "bin/wirespeed")
    assert set(re.findall(r"lib(\S+)\.so\S* => /(?:usr/)?lib", loaded)) <= {"c", "m", "gcc_s", "stdc++", "resolv"}

    example = prefix / "share/doc/wirespeed/examples/framework"
    run(tmp_path, "cmake", "-S", example, "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run(tmp_path, "cmake", "--build", "build")
    electrons = re.findall(r"(\S+) electrons", run(tmp_path, "build/framework_example", "builtin", "adc.npz"))
    expected = [array.sum() for name, array in read(tmp_path / "charge.npz").items() if name.startswith("frame")]
    assert list(map(float, electrons)) == pytest.approx(expected, rel=0.01)
    assert min(expected) > 0


@pytest.mark.skipif("WIRESPEED_WHEEL" not in os.environ, reason="`make test-wheel` runs it")
def test_the_wheel(wirespeed, cases, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    install = ["--python", python, "install", "--quiet", "--no-compile", os.environ["WIRESPEED_WHEEL"], "matplotlib"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    check_command(wirespeed, tmp_path / "env/bin/wirespeed")
    check_example(tmp_path, python)
    check_tutorial(tmp_path, cases, python.parent, python)
    assert {"py.typed", "_native.pyi"} <= {path.name for path in tmp_path.glob("env/lib/*/site-packages/wirespeed/*")}
