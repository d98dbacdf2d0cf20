import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from batch import Campaign
from cards import Cards
from frames import ROOT, TOY_OPTIONS
from web import serving

# A shell's `&` and nohup have these ignored, and the programs under test would inherit that.
for inherited in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(inherited) == signal.SIG_IGN:
        signal.signal(inherited, lambda *_: None)


class Program:
    """Runs the built program in a test's own folder."""

    def __init__(self, folder):
        self.path = Path(os.environ.get("WIRESPEED_PROGRAM", ROOT / "build/bin/wirespeed")).resolve()
        self.folder = folder

    def command(self, *arguments):
        return [str(part) for part in (self.path, *arguments)]

    def __call__(self, *arguments, status=0, **options):
        done = subprocess.run(self.command(*arguments), cwd=self.folder, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(arguments[0], "--json", *arguments[1:], **options).stdout)

    def toy(self, *arguments, **options):
        return self("process", *arguments, *TOY_OPTIONS, **options)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["WIRESPEED_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def no_onnx_runtime(tmp_path_factory):
    """Or a network that our own executor should run could pass in ONNX Runtime."""
    os.environ["WIRESPEED_ONNXRUNTIME"] = str(tmp_path_factory.mktemp("nowhere") / "libonnxruntime.so")


@pytest.fixture(scope="session", autouse=True)
def no_real_cards(tmp_path_factory):
    """With these set, the program cannot load NVIDIA's own management library, or reach AMD's files."""
    nowhere = tmp_path_factory.mktemp("nowhere")
    os.environ |= {"WIRESPEED_NVML": str(nowhere / "nvml.so"), "WIRESPEED_SYSROOT": str(nowhere)}
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def cards(wirespeed, monkeypatch):
    made = Cards(wirespeed.folder / "cards")
    monkeypatch.setenv("NVML_DOUBLE", str(made.folder))
    monkeypatch.setenv("WIRESPEED_NVML", str(wirespeed.path.parents[1] / "doubles/nvml_double.so"))
    monkeypatch.setenv("WIRESPEED_SYSROOT", str(made.root))
    monkeypatch.setenv("XDG_STATE_HOME", str(made.folder / "state"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return made


@pytest.fixture
def start(wirespeed):
    """Starts the program without waiting for it, and ends it with the test."""
    started = []

    def run(*arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        started.append(subprocess.Popen(wirespeed.command(*arguments), cwd=wirespeed.folder, **options))
        return started[-1]

    yield run
    for process in started:
        with process:
            process.terminate()


@pytest.fixture
def wirespeed(tmp_path):
    return Program(tmp_path)


@pytest.fixture
def make_record(wirespeed, tmp_path):
    """A real record with made-up samples, a second apart. Each keyword is a column, as SQL of `t` and `gpu`."""

    def make(name, seconds, gpus=1, sql="", **columns):
        columns = {"utilization_percent": 95, "memory_used_mib": 5000, "power_w": 250, "temperature_c": 60} | columns
        wirespeed("monitor", "-o", name, "--", "true")
        with closing(sqlite3.connect(tmp_path / name)) as database, database:
            database.executescript(f"""
                DELETE FROM notes; DELETE FROM host_samples; UPDATE run SET elapsed_s = {seconds};
                WITH RECURSIVE cards(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM cards WHERE n + 1 < {gpus})
                INSERT INTO gpus (gpu, vendor_index, uuid, memory_total_mib) SELECT n, n, 'GPU-' || n, 46068 FROM cards;
                WITH RECURSIVE times(t) AS (SELECT 1 UNION ALL SELECT t + 1 FROM times WHERE t < {seconds})
                INSERT INTO gpu_samples (gpu, time_s, {", ".join(columns)})
                SELECT gpu, t, {", ".join(map(str, columns.values()))} FROM times CROSS JOIN gpus;
                {sql}""")
        return name

    return make


@pytest.fixture
def campaign(wirespeed, monkeypatch):
    made = Campaign(wirespeed)
    monkeypatch.setenv("PATH", str(made.tools), prepend=":")
    return made


@pytest.fixture
def web(tmp_path, monkeypatch):
    with serving(tmp_path / "web") as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def cases(monkeypatch):
    """The folder of the reference cases, with their data files on WIRECELL_PATH."""
    if "WIRESPEED_REFERENCE_DIR" not in os.environ:
        pytest.skip("WIRESPEED_REFERENCE_DIR is not set")
    reference = Path(os.environ["WIRESPEED_REFERENCE_DIR"]).resolve()
    monkeypatch.setenv("WIRECELL_PATH", str(reference / "data"))
    return reference / "cases"


@pytest.fixture(params=["cpu", "cuda", "opencl"])
def device(request, wirespeed):
    found = next(each for each in wirespeed.json("devices")["devices"] if each["name"].startswith(request.param))
    if not found["usable"]:
        pytest.skip(found["reason"])
    if request.param == "opencl" and not found["gpu"]:
        pytest.skip("whole frames take OpenCL too long on a CPU")
    return request.param
