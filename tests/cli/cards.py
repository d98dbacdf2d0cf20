"""Made-up GPUs: the state of the NVML double, a sysfs tree for AMD's cards, and a job that pretends to use them."""

import json
import sys
import time
from pathlib import Path

UNSUPPORTED, NO_PERMISSION, GPU_LOST = 3, 4, 15

USUAL = {
    "name": "NVIDIA L40S",
    "total_mib": 46068,
    "reserved_mib": 600,
    "utilization": 90,
    "power_w": 200,  # what it draws unless its limit is lower
    "temperature_c": 55,
    "reasons": 0,
    "limit_w": 350,
    "most_limit_w": 350,
    "least_obeyed_w": 0,  # a lower limit reads back, but has no effect
    "least_kept_w": 0,  # a lower limit is accepted, but does not read back
    "driver_loaded": 1e9,  # the Unix time at which the energy counter was 0
    "processes": [],  # pairs of a pid and MiB; "listed_pid" replaces the pids of those that call `hold`
    "record_bytes": 24,
    "tells_memory": True,
    "instances": [],  # MIG instances, each with the keys in which it differs from its card
    "fails": {},  # a function's short name, and NVML's code
    "hangs": {},
}

# Takes memory on its one visible card, or else on the first, and then runs the code that it is given.
JOB = """
import json, os, pathlib, sys, time
folder = pathlib.Path(os.environ["NVML_DOUBLE"])
device = open(folder / "nvidia0")
def hold(mib):
    card = os.environ.get("CUDA_VISIBLE_DEVICES") or json.loads((folder / "cards.json").read_text())[0]["uuid"]
    (folder / f"new{os.getpid()}").write_text(str(mib))
    (folder / f"new{os.getpid()}").rename(folder / "held" / f"{card}.{os.getpid()}")
def wait_for(name):
    while not os.path.exists(name):
        time.sleep(0.02)
"""


def job(code):
    return [sys.executable, "-S", "-c", JOB + code]


def uuid_of(index):
    return f"GPU-{index:x}0c0ffee-1111-2222-3333-444444444444"


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{content}\n")


def wait_until(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return result


class Cards:
    def __init__(self, folder: Path):
        self.folder = folder
        self.root = folder / "root"
        (folder / "held").mkdir(parents=True)
        (folder / "nvidia0").touch()
        self.set({})

    def set(self, *cards):
        self.cards = [USUAL | {"uuid": uuid_of(index), "bus": index + 1} | card for index, card in enumerate(cards)]
        self.change()

    def change(self, index=0, **keys):
        if keys:
            self.cards[index] |= keys
        (self.folder / "new.json").write_text(json.dumps(self.cards))
        (self.folder / "new.json").rename(self.folder / "cards.json")

    def limits_set(self, index=0):
        path = self.folder / f"limits-{uuid_of(index)}"
        return [float(line) for line in path.read_text().split()] if path.exists() else []

    def put_on_node(self, index, node):
        write_files(self.root / f"sys/bus/pci/devices/0000:{index + 1:02x}:00.0", {"numa_node": node})

    def add_amd(self, number, **sensors):
        device = self.root / f"sys/devices/pci0000:00/0000:c{number}:00.0"
        files = {"vendor": "0x1002", "unique_id": f"a{number}b2c3", "gpu_busy_percent": 80, "mem_busy_percent": 10}
        files |= {"mem_info_vram_total": 64 << 30, "mem_info_vram_used": 2 << 30}
        write_files(device, files)
        write_files(device / f"hwmon/hwmon{number + 3}", {"temp1_input": 61000, "freq1_input": 1.7e9} | sensors)
        (self.root / f"sys/class/drm/card{number}").mkdir(parents=True)
        (self.root / f"sys/class/drm/card{number}/device").symlink_to(device)
        return device
