"""The plug-in inside the real `wire-cell`. That must be on PATH, and its Jsonnet library on WIRECELL_PATH."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from frames import ROOT, TOY_MODEL, only, read, toy_frame, write

PROGRAM = shutil.which("wire-cell")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="Wire-Cell is not installed")

OPTIONS = {"detector": str(ROOT / "tests/support/toy.jsonnet"), "preset": "robust", "model": str(TOY_MODEL)}
TICKS = 500

GRAPH = """
local g = import 'pgraph.jsonnet';
local wirespeed = import 'wirespeed.jsonnet';
local job = %s;
local branch(anode) = g.pipeline([
  g.pnode({ type: 'FrameFileSource', name: '' + anode, data: { inname: 'adc.npz', tags: ['orig'] } }, nin=0, nout=1),
  wirespeed(job.options, anode, intag='orig', sparse=job.sparse, provenance='provenance.json'),
  g.pnode({
    type: 'FrameFileSink',
    name: '' + anode,
    data: {
      outname: 'out-%%s.npz' %% [anode],
      tags: [stem + n for stem in ['gauss', 'wiener'] for n in if anode == null then [0, 1] else [anode]],
      [if job.sparse then 'dense']: { chbeg: 110 * anode, chend: 110 * anode + 110, tbbeg: 0, tbend: job.ticks },
    },
  }, nin=1, nout=0),
]);
local branches = [branch(anode) for anode in job.anodes];
[{ type: 'wire-cell', data: { plugins: job.plugins, apps: [job.engine] } }]
+ std.flattenArrays([g.uses(each) for each in branches])
+ [{ type: job.engine, data: { edges: std.flattenArrays([g.edges(each) for each in branches]) } }]
"""


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    """Built as a site builds it."""
    folder = tmp_path_factory.mktemp("plugin")
    build = Path(os.environ.get("WIRESPEED_PROGRAM", ROOT / "build/bin/wirespeed")).parents[1]
    source, wire_cell = folder / "share/wirespeed/wire-cell", Path(PROGRAM).parents[1]
    for arguments in (
        ["--install", build, "--prefix", folder],
        ["-S", source, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={wire_cell}"],
        ["--build", folder / "build"],
    ):
        subprocess.run(["cmake", *arguments], check=True)
    return folder / "build/libWireCellWirespeed.so"


@pytest.mark.parametrize(
    ("engine", "anodes", "sparse"), [("Pgrapher", [None], False), ("TbbFlow", [0, 1], False), ("TbbFlow", [0, 1], True)]
)
def test_its_charge_is_that_of_the_command(wirespeed, plugin, engine, anodes, sparse):
    arrays = {}
    for event in range(4):
        adc = np.vstack([only(toy_frame(2 * event + anode, TICKS), "frame") for anode in (0, 1)])
        arrays |= toy_frame(event, tag="orig")
        arrays |= {f"frame_orig_{event}": adc, f"channels_orig_{event}": np.arange(220, dtype="i4")[::-1]}
    write(wirespeed.folder / "adc.npz", arrays)
    wirespeed(
        "process", "adc.npz", "-o", "ours.npz", "--wiener", *(f"--{key}={value}" for key, value in OPTIONS.items())
    )

    plugins = ["WireCellSio", "WireCellTbb" if engine == "TbbFlow" else "WireCellPgraph", f"WireCellWirespeed:{plugin}"]
    job = {"options": OPTIONS, "engine": engine, "anodes": anodes, "sparse": sparse, "ticks": TICKS, "plugins": plugins}
    (wirespeed.folder / "job.jsonnet").write_text(GRAPH % json.dumps(job))
    subprocess.run([PROGRAM, "-P", ROOT / "plugins/wire-cell", "-c", "job.jsonnet"], cwd=wirespeed.folder, check=True)

    found = {name: array for path in wirespeed.folder.glob("out-*.npz") for name, array in read(path).items()}
    kinds = ("frame", "channels", "tickinfo") + (() if sparse else ("summary",))
    expected = {name: array for name, array in read(wirespeed.folder / "ours.npz").items() if name.startswith(kinds)}
    assert len(expected) == 4 * 2 * 2 * len(kinds)
    for name, array in expected.items():
        assert found[name].tobytes() == array.tobytes(), name
    assert expected["frame_gauss1_3"].any()
    assert json.loads((wirespeed.folder / "provenance.json").read_text())["preset"] == "robust"
