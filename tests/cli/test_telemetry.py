"""What `monitor` makes of awkward drivers and cards."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from cards import GPU_LOST, NO_PERMISSION, UNSUPPORTED, job, uuid_of, wait_until, write_files
from records import kinds, query, wait_for_rows


@pytest.fixture
def watch(wirespeed, start, tmp_path):
    """Monitors a job until the record has some rows, and gives the report's figures."""

    def run(code, rows="gpu_samples WHERE time_s > 0", count=3, meanwhile=lambda: None):
        monitor = start("monitor", "-o", "run.sqlite", "--", *job(code + "\nwait_for('go')"))
        meanwhile()
        wait_for_rows(tmp_path / "run.sqlite", rows, count)
        (tmp_path / "go").touch()
        assert monitor.wait() == 0
        return wirespeed.json("report", "run.sqlite")

    return run


def test_every_quantity_has_its_unit(cards, watch, tmp_path):
    cards.set({"reasons": 0x24, "limit_w": 300})
    cards.put_on_node(0, 1)
    figures = watch("hold(1000)", "gpu_samples WHERE memory_ours_mib > 0 AND pcie_sent_mib_s > 0")
    record = tmp_path / "run.sqlite"
    rows = query(record, "SELECT * FROM gpu_samples WHERE memory_ours_mib > 0 AND pcie_sent_mib_s > 0")
    assert rows[0][2:11] == (90, 5, 1000, 600, 1000, 0, 44468, 200, 300)
    assert rows[0][12:] == (55, 1980, 2000, 0x24, 1, 8, 0)
    assert query(record, "SELECT * FROM gpus") == [
        (0, uuid_of(0), "NVIDIA L40S", "NVIDIA", 0, uuid_of(0), "0000:01:00.0", 1, 46068, "a mean over one second")
    ]
    assert kinds(figures) == ["throttled", "fit"]
    assert "100 % of the time (heat, by software)" in figures["findings"][0]["evidence"][0]


def test_32_monitors_on_a_driver_that_hangs(wirespeed, start, cards, tmp_path):
    cards.set({}, {"hangs": {"power": True}})
    monitors = [start("monitor", "-o", f"{n}.sqlite", "--interval", 0.5, "--", "cat", stdin=-1) for n in range(32)]
    for number, monitor in enumerate(monitors):
        wait_for_rows(tmp_path / f"{number}.sqlite", "gpu_samples WHERE gpu = 1", 2)
        children = [file.read_text() for file in Path(f"/proc/{monitor.pid}/task").glob("*/children")]
        assert len("".join(children).split()) == 1
    for monitor in monitors:
        monitor.communicate()
        assert monitor.returncode == 0
    assert len((cards.folder / "hung").read_text().split()) == 32  # one call each, and none behind it
    figures = wirespeed.json("report", "0.sqlite")
    sound, sick = figures["gpus"]
    assert sound["power_mean_w"] == 200
    assert (sick["power_mean_w"], sick["missing"]["power_w"]) == (None, "the driver does not answer")
    assert sick["gap_s"] > 1
    assert "gaps" in kinds(figures)
    assert figures["runs"][0]["monitor_cpu_percent"] > 0


def test_a_driver_that_hangs_at_its_start(wirespeed, cards):
    cards.set({"hangs": {"init": True}})
    assert "had not answered" in wirespeed("monitor", "--", "sh", "-c", "exit 4", status=4).stderr


@pytest.mark.parametrize("listed", [56752, os.getpid()], ids=["the host's pid", "an unrelated local pid"])
def test_pids_that_are_not_ours(cards, watch, tmp_path, listed):
    cards.set({"listed_pid": listed, "processes": [[4000000, 700]]})
    (gpu,) = watch("time.sleep(0.5); hold(3000)", "gpu_samples WHERE memory_used_mib = 3700")["gpus"]
    assert query(tmp_path / "run.sqlite", "SELECT DISTINCT memory_ours_mib FROM gpu_samples") == [None]
    assert "cannot be attributed" in gpu["missing"]["memory_ours_mib"]
    assert (gpu["memory_peak_mib"], gpu["job_memory_peak_mib"]) == (3700, 3000)
    assert gpu["job_memory_remark"].startswith("an estimate")


def test_a_strangers_host_pid_that_equals_one_of_ours(cards, watch, tmp_path):
    def collide():
        pid = wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        cards.change(processes=[[int(pid), 9000]])

    code = "device.close(); pathlib.Path('pid').write_text(str(os.getpid()))"
    watch(code, "gpu_samples WHERE memory_used_mib = 9000", meanwhile=collide)
    assert query(tmp_path / "run.sqlite", "SELECT DISTINCT memory_ours_mib FROM gpu_samples") == [None]


@pytest.mark.parametrize(("record_bytes", "strangers"), [(24, 2), (32, 2), (32, 1), (32, 40)])
def test_process_records_of_either_size(cards, watch, tmp_path, record_bytes, strangers):
    cards.set({"record_bytes": record_bytes, "processes": [[4000000 + n, 300] for n in range(strangers)]})
    (gpu,) = watch("hold(1234)", "gpu_samples WHERE memory_ours_mib > 0")["gpus"]
    assert (gpu["job_memory_peak_mib"], gpu["memory_others_mib"]) == (1234, 300 * strangers)
    assert query(tmp_path / "run.sqlite", "SELECT max(other_processes) FROM gpu_samples") == [strangers]


@pytest.mark.parametrize(
    ("card", "reason"), [({"record_bytes": 16}, "unknown layout"), ({"tells_memory": False}, "does not tell")]
)
def test_process_records_that_say_nothing(cards, watch, card, reason):
    cards.set(card | {"processes": [[4000000, 300], [4000001, 300]]})
    (gpu,) = watch("hold(1234)", "gpu_samples WHERE memory_used_mib = 1834")["gpus"]
    assert gpu["job_memory_remark"].startswith("an estimate")
    assert any(reason in each for each in query(cards.folder.parent / "run.sqlite", "SELECT reason FROM missing"))


def test_an_old_driver(cards, watch, monkeypatch):
    monkeypatch.setenv("WIRESPEED_NVML", os.environ["WIRESPEED_NVML"].replace("nvml_double", "old_nvml_double"))
    cards.set({"reasons": 0x80})
    figures = watch("hold(1000)", "gpu_samples WHERE memory_used_mib = 1600")
    (gpu,) = figures["gpus"]
    assert "unavailable" in gpu["missing"]["memory_ours_mib"]
    assert gpu["missing"]["memory_reserved_mib"] == "this driver counts it as used"
    assert (gpu["power_mean_w"], gpu["temperature_peak_c"], gpu["power_method"]) == (200, 55, "instantaneous")
    assert "throttled" in kinds(figures)


INSTANCES = [{"uuid": f"MIG-{n}abc", "total_mib": 10000, "fails": {"utilization": UNSUPPORTED}} for n in range(2)]


@pytest.mark.parametrize(
    ("variable", "expected", "note"),
    [
        (None, [*map(uuid_of, range(9)), "MIG-0abc", "MIG-1abc"], ""),
        (uuid_of(7)[:12], [uuid_of(7)], ""),
        (f"{uuid_of(3)},{uuid_of(1)}", [uuid_of(3), uuid_of(1)], ""),
        ("MIG-1abc", ["MIG-1abc"], ""),
        (f"MIG-{uuid_of(9)}/2/0", ["MIG-1abc"], ""),
        ("2,0", [uuid_of(2), uuid_of(0)], ""),
        ("4,x,5", [uuid_of(4)], '"x" in CUDA_VISIBLE_DEVICES names none'),
        ("GPU-", [], "names several"),
        ("", [], "No GPU: CUDA_VISIBLE_DEVICES is empty"),
        ("10000", [], 'No GPU: "10000" in CUDA_VISIBLE_DEVICES names none'),
    ],
)
def test_it_watches_exactly_the_cards_given(wirespeed, cards, monkeypatch, variable, expected, note):
    cards.set(*[{}] * 9, {"instances": INSTANCES})
    if variable is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", variable)
    figures = wirespeed.json("monitor", "--duration", 0)
    assert [gpu["uuid"] for gpu in figures["gpus"]] == expected
    assert note in "".join(figures["runs"][0]["notes"])


def test_numbers_count_only_the_cards_that_a_cgroup_leaves(wirespeed, cards, monkeypatch):
    cards.set({"fails": {"handle": NO_PERMISSION}}, {"fails": {"handle": GPU_LOST}}, {})
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    figures = wirespeed.json("monitor", "--duration", 0)
    assert [gpu["uuid"] for gpu in figures["gpus"]] == [uuid_of(2)]
    assert figures["runs"][0]["notes"] == ["NVIDIA's card 1 cannot be read: the card is lost"]


def test_numbers_are_not_guessed_at_among_unlike_cards(wirespeed, cards, monkeypatch):
    cards.set({}, {"name": "NVIDIA H100"})
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert "all are watched" in wirespeed("monitor").stdout
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    assert uuid_of(1) not in wirespeed("monitor").stdout


def test_what_fits_beside_a_neighbour(cards, watch):
    cards.set({"processes": [[4000000, 11999]]})
    figures = watch("hold(15 * 1024)", "gpu_samples WHERE memory_ours_mib > 0")
    (gpu,) = figures["gpus"]
    apart = [gpu[f"{key}_mib"] for key in ("memory_reserved", "memory_others", "job_memory_peak", "memory_free_least")]
    assert apart == [600, 11999, 15360, 18109]
    assert (gpu["jobs_that_fit"], gpu["fit_margin_mib"]) == (2, 2749)
    assert "2 such jobs fit this card" in figures["verdict"]
    assert "margin of 2749 MiB" in figures["findings"][-1]["evidence"][0]


def test_mig_has_no_utilisation_and_one_board(wirespeed, cards, watch, tmp_path):
    cards.set({"instances": INSTANCES})
    figures = watch("", "gpu_samples WHERE time_s > 1.5")
    for gpu in figures["gpus"]:
        assert gpu["utilization_mean_percent"] is None
        assert gpu["missing"]["utilization_percent"] == "a MIG instance has none"
        assert gpu["memory_total_mib"] == 10000
    assert kinds(figures) == []
    (run,) = figures["runs"]
    assert (run["energy_j"], run["energy_remark"]) == (None, "a MIG instance has no meter of its own")
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as database, database:
        database.execute("UPDATE run SET command = ''")  # as if the node had been watched
    (run,) = wirespeed.json("report", "run.sqlite")["runs"]
    assert run["energy_j"] / run["elapsed_s"] == pytest.approx(200, rel=0.3)  # not 400
    assert query(tmp_path / "run.sqlite", "SELECT DISTINCT utilization_percent FROM gpu_samples") == [None]


def test_two_jobs_and_a_late_stranger(wirespeed, start, cards, tmp_path):
    monitors = [
        start("monitor", "-o", f"{mib}.sqlite", "--", *job(f"hold({mib}); wait_for('go')")) for mib in (1000, 2000)
    ]
    for rows in ("memory_used_mib = 3000 AND other_processes = 1", "memory_used_mib = 8000 AND other_processes = 2"):
        for mib in (1000, 2000):
            wait_for_rows(tmp_path / f"{mib}.sqlite", f"gpu_samples WHERE {rows}", 2)
        cards.change(processes=[[4000000, 5000]])
    (tmp_path / "go").touch()
    assert [monitor.wait() for monitor in monitors] == [0, 0]
    figures = wirespeed.json("report", "1000.sqlite", "2000.sqlite")
    found = [(gpu["job_memory_peak_mib"], gpu["memory_others_mib"], gpu["shared"]) for gpu in figures["gpus"]]
    assert found == [(1000, 7000, True), (2000, 6000, True)]
    assert "A neighbour disturbed the run (2 of 2 runs)" in figures["verdict"]


def test_energy_across_a_reset_of_the_counter(cards, watch, tmp_path):
    def reload_driver():
        wait_for_rows(tmp_path / "run.sqlite", "gpu_samples WHERE time_s > 3.5")
        cards.change(driver_loaded=time.time() - 1)

    (run,) = watch("", "gpu_samples WHERE energy_j < 1e6", meanwhile=reload_driver)["runs"]
    assert run["energy_j"] == pytest.approx(200 * run["elapsed_s"], rel=0.1)
    assert run["energy_remark"] == "the card's energy counter, and power times time across its reset"


def test_amd_cards_each_lack_something(cards, watch, tmp_path):
    cards.set()
    cards.add_amd(0, power1_input=300e6)
    cards.add_amd(1, power1_average=500e6)
    cards.add_amd(2, power1_average=0)
    code = """
for number in (3, 4):  # two descriptors of one client
    info = folder / f"root/proc/{os.getpid()}/fdinfo/{number}"
    info.parent.mkdir(parents=True, exist_ok=True)
    info.write_text("drm-client-id:\\t7\\ndrm-pdev:\\t0000:c1:00.0\\ndrm-memory-vram:\\t1048576 KiB\\n")
open('ready', 'w')"""

    def allocate():
        wait_until((tmp_path / "ready").exists)
        write_files(cards.root / "sys/class/drm/card1/device", {"mem_info_vram_used": 3 << 30})

    figures = watch(code, "gpu_samples WHERE memory_ours_mib > 0 AND time_s > 1.2", meanwhile=allocate)
    first, second, odd_die = figures["gpus"]
    assert (first["power_mean_w"], first["power_method"]) == (300, "instantaneous (power1_input)")
    assert (second["power_mean_w"], second["power_method"]) == (500, "a mean (power1_average)")
    assert odd_die["power_mean_w"] is None
    assert "the other die" in odd_die["missing"]["power_w"]
    assert (first["uuid"], first["utilization_mean_percent"], first["temperature_peak_c"]) == ("GPU-a0b2c3", 80, 61)
    assert (second["memory_peak_mib"], second["job_memory_peak_mib"]) == (3072, 1024)
    (run,) = figures["runs"]
    assert [gpu["used"] for gpu in figures["gpus"]] == [False, True, False]
    assert (run["energy_j"], run["energy_remark"]) == (None, "others used the card, and its energy cannot be split")


def test_amd_cards_are_chosen_twice_over(wirespeed, cards, monkeypatch):
    cards.set()
    for number in range(4):
        cards.add_amd(number)
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "GPU-a3b2c3,1,2")
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "2,0")
    assert [gpu["uuid"] for gpu in wirespeed.json("monitor")["gpus"]] == ["GPU-a2b2c3", "GPU-a3b2c3"]


@pytest.mark.parametrize(("path", "cause"), [("libnvidia-ml.so.1", "absolute path"), ("/no/such.so", "/no/such.so")])
def test_a_named_library_is_never_replaced_by_the_systems(wirespeed, monkeypatch, path, cause):
    monkeypatch.setenv("WIRESPEED_NVML", path)
    assert cause in wirespeed("monitor").stdout
