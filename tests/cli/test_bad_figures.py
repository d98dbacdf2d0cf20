"""A figure is right, or absent with its reason; and a verdict is good only on evidence."""

import json
import math
import sqlite3
import sys
from contextlib import closing

import pytest

from cards import write_files
from records import kinds


def log_of(rows):
    header = "timestamp, index, utilization.gpu [%], power.draw [W], memory.used [MiB], memory.total [MiB]\n"
    return header + "".join(
        f"2026/05/{day:02} 10:00:{second:02}.100, 0, {busy} %, {watts} W, 15095 MiB, 46068 MiB\n"
        for day, second, busy, watts in rows
    )


@pytest.fixture
def report(wirespeed, tmp_path):
    def figures(text):
        (tmp_path / "log").write_text(text)
        return wirespeed.json("report", "log")

    return figures


@pytest.mark.parametrize(
    "counter",
    ["5e7 + 200 * t", "IIF(t = 30, 0, 5e7 + 200 * t)", "5e7 + 200 * t + 1e6 * (t >= 30)", "5e7 + 13 * t", "5e7"],
    ids=["sound", "zero once", "leaps", "slow", "stuck"],
)
def test_a_minute_at_200_w_is_12_kj(wirespeed, make_record, counter):
    figures = wirespeed.json("report", make_record("run.sqlite", 60, power_w=200, energy_j=counter))
    assert figures["runs"][0]["energy_j"] == pytest.approx(12_000, rel=0.02)


@pytest.mark.parametrize("second_day", [1, 3], ids=["back", "on"])
def test_a_leap_of_the_clock_costs_no_energy(report, second_day):
    figures = report(log_of((day, second, 95, 300) for day in (2, second_day) for second in range(30)))
    (run,) = figures["runs"]
    assert (run["energy_j"], run["breaks"]) == (pytest.approx(300 * 59, rel=0.02), 1)
    assert "left_out" in kinds(figures)


@pytest.mark.parametrize("bad", [(95, 4294967), (250, 300), (95, -5), (95, "3#0")])
def test_one_bad_sample_is_left_out_and_counted(report, bad):
    figures = report(log_of((1, second, *(bad if second == 9 else (95, 300))) for second in range(30)))
    (gpu,) = figures["gpus"]
    assert (gpu["power_mean_w"], gpu["utilization_mean_percent"]) == pytest.approx((300, 95))
    assert (gpu["impossible_values"] + figures["runs"][0]["bad_samples"], "left_out" in kinds(figures)) == (1, True)


def test_three_jobs_of_15_gb_do_not_fit_46(report):
    assert report(log_of((1, second, 95, 300) for second in range(9)))["gpus"][0]["jobs_that_fit"] == 2


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"sql": "UPDATE run SET elapsed_s = NULL, exit_status = NULL"}, "unfinished"),
        ({"sql": "DELETE FROM gpu_samples WHERE time_s > 20"}, "gpu_lost"),
        ({"temperature_c": 93}, "hot"),
        ({"temperature_c": 86, "core_clock_mhz": "IIF(t < 30, 1590, 600)"}, "throttled"),
    ],
)
def test_these_runs_are_not_good(wirespeed, make_record, options, kind):
    figures = wirespeed.json("report", make_record("run.sqlite", 60, **options))
    assert (figures["good"], kind in kinds(figures)) == (False, True)


def test_one_sample_proves_nothing(report):
    figures = report(log_of([(1, 0, 95, 300)]))
    assert (figures["good"], "too few samples" in figures["verdict"]) == (False, True)


def test_a_job_pays_only_for_its_own_card(wirespeed, make_record):
    record = make_record(
        "run.sqlite", 60, gpus=4, memory_ours_mib="IIF(gpu = 2, 5000, 0)", power_w="IIF(gpu = 2, 200, 90)"
    )
    figures = wirespeed.json("report", record)
    assert figures["runs"][0]["energy_j"] == pytest.approx(12_000, rel=0.02)
    assert [gpu["used"] for gpu in figures["gpus"]] == [False, False, True, False]


def test_children_that_nobody_waits_for_keep_their_cpu_time(wirespeed, tmp_path):
    code = """
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(2):
    reading, writing = os.pipe()
    if os.fork() == 0:
        while time.process_time() < 0.5:
            pass
        time.sleep(1)
        os._exit(0)
    os.close(writing)
    os.read(reading, 1)
"""
    figures = wirespeed.json("monitor", "--interval", 0.1, "--", sys.executable, "-S", "-c", code)
    assert figures["runs"][0]["cpu_s"] == pytest.approx(1, abs=0.2)


def test_a_confined_job_watches_the_amd_card_that_it_can_open(wirespeed, cards, monkeypatch):
    cards.set()
    for number in range(2):
        (cards.add_amd(number) / f"drm/renderD{128 + number}").mkdir(parents=True)
    write_files(cards.root, {"dev/dri/renderD129": ""})
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "0")
    (gpu,) = wirespeed.json("monitor", "--", "true")["gpus"]
    assert "a1b2c3" in gpu["uuid"]


def test_nsights_device_is_cudas_number_for_the_card(wirespeed, tmp_path):
    with closing(sqlite3.connect(tmp_path / "export.sqlite")) as database:
        database.executescript(f"""
            CREATE TABLE StringIds (id, value);
            CREATE TABLE TARGET_INFO_GPU (id, name, uuid);
            CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
            CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, globalPid, correlationId, shortName);
            INSERT INTO TARGET_INFO_GPU VALUES (0, 'A', 'GPU-a'), (1, 'B', 'GPU-b'), (2, 'C', 'GPU-c');
            INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 8), (2, 0, 9);
            INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (70e9, 72e9, 0, {9 << 24}, 1, 1);""")
    figures = wirespeed.json("report", "export.sqlite")
    assert ([gpu["uuid"] for gpu in figures["gpus"]], figures["runs"][0]["elapsed_s"]) == (["GPU-c"], 2)


def test_power_leaves_out_limits_that_the_card_ignored(wirespeed, tmp_path):
    def advice(limits, ignored=()):
        rates = [100 * (1 - math.exp(-((400 if limit in ignored else limit) - 80) / 70)) for limit in limits]
        (tmp_path / "points").write_text(
            "".join(f"{pair[0]}, {pair[1]:.2f},\n" for pair in zip(limits, rates, strict=True))
        )
        done = wirespeed("power", "--from", "points", "--json")
        return json.loads(done.stdout), done.stderr

    sound, _ = advice(range(140, 401, 20))
    found, said = advice(range(100, 401, 20), ignored=(100, 120))
    assert (found["sweet_spot_w"], said.count("is left out")) == (sound["sweet_spot_w"], 2)
    assert sound["points"][0]["throughput"] == 57.56  # whatever the comma after it


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("h100-mig-query.csv", {"memory_peak_mib": 11125, "power_mean_w": 433.78, "jobs_that_fit": None}),
        ("l40s-query.csv", {"memory_peak_mib": 1235, "utilization_mean_percent": 9, "jobs_that_fit": 34}),
        ("l40s-compute-apps.csv", {"memory_peak_mib": 1219, "name": "NVIDIA L40S"}),
        ("nsight-perlmutter.sqlite", {"uuid": "GPU-b17c6502-716a-c2c7-0f65-854136d5f79f"}),
        ("torch-cupti-ranges.json.gz", {"name": "NVIDIA A100-PG509-200", "utilization_mean_percent": None}),
        ("torch-mi250.json.gz", {"index": 2}),
    ],
)
def test_real_logs(wirespeed, cases, name, expected):
    figures = wirespeed.json("report", cases.parent / "real/logs" / name)
    (gpu,) = figures["gpus"]
    assert ({key: gpu[key] for key in expected}, figures["good"]) == (pytest.approx(expected), False)


def test_a_trimmed_export_lasts_as_long_as_its_events(wirespeed, cases):
    figures = wirespeed.json("report", cases.parent / "real/logs/nsight-trimmed.sqlite")
    assert (figures["runs"][0]["elapsed_s"], len(figures["gpus"])) == (pytest.approx(0.969, abs=1e-3), 2)
