"""Real one-machine pools of HTCondor and Slurm, in the tree that scripts/make-farm-root has made.

`make test-farm` runs these tests as root, in mount, network and process namespaces of their own: loopback is their
only network, and nothing that they start or mount outlives them.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from cards import Cards, wait_until
from frames import ROOT
from pools import Condor, Node, Slurm
from xrootd import XRootD


def sh(*command):
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="session")
def node():
    if os.getpid() != 1:
        pytest.exit("run these tests with `make test-farm`")
    root = Path(os.environ["WIRESPEED_FARM_ROOT"]).resolve()
    build = Path(os.environ["WIRESPEED_PROGRAM"]).resolve().parents[1]
    sh("ip", "link", "set", "lo", "up")
    sh("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # or Slurm cannot resolve 127.0.0.1
    (root / "etc/hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    with tempfile.TemporaryDirectory(prefix="farm") as name:
        folder = Path(name)
        folder.chmod(0o777)
        for place in ("/proc", "/dev", "/sys", folder):  # each is at the same path inside
            (root / str(place).lstrip("/")).mkdir(parents=True, exist_ok=True)
            sh("mount", "--rbind", place, f"{root}{place}")
        sh("cmake", "--install", build, "--prefix", folder / "wirespeed", "--strip")
        sh(ROOT / "scripts/bundle", folder / "wirespeed")
        shutil.copy(build / "doubles/nvml_double.so", folder)
        os.umask(0)
        shutil.copytree(ROOT / "tests/support", folder / "toy")
        shutil.copy(ROOT / "tests/network/models/paper-per-image.ts", folder / "toy")
        cards = Cards(folder / "cards")
        cards.set({}, {}, {})
        yield Node(root, folder)
        sh("umount", "--lazy", f"{root}{folder}")
        Path(f"{root}{folder}").rmdir()


@pytest.fixture(scope="session", params=[Condor, Slurm], ids=["condor", "slurm"])
def pool(request, node):
    started = request.param(node)
    try:
        wait_until(started.is_ready)
        yield started
    finally:
        started.stop()


@pytest.fixture
def xrootd(node):
    folder = Path(tempfile.mkdtemp(dir=node.folder))
    folder.chmod(0o777)
    server = XRootD(folder)
    yield server
    server.stop()
