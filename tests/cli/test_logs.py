"""`report` on other tools' logs and traces."""

import csv
import io
import json
import re
import sqlite3
from contextlib import closing
from statistics import mean

import pytest

from frames import TOY_OPTIONS, many_frames, write
from records import kinds

KEYS = ("memory_peak_mib", "power_mean_w", "utilization_mean_percent", "temperature_peak_c")


@pytest.fixture
def read(wirespeed, tmp_path):
    def figures(text, status=0):
        (tmp_path / "log").write_bytes(text.encode())
        return wirespeed.json("report", "log") if status == 0 else wirespeed("report", "log", status=status).stderr

    return figures


def main_figures(figures):
    return [[gpu[key] for key in KEYS] for gpu in figures["gpus"]]


def saved_by_spreadsheet(rows, **dialect):
    stream = io.StringIO()
    cells = [[re.sub(r"(\d)\.(\d)", r"\1,\2", cell) for cell in row] for row in rows]
    csv.writer(stream, lineterminator="\r\n", **dialect).writerows(cells)
    return "\ufeff" + stream.getvalue()


@pytest.mark.parametrize(
    ("name", "columns", "elapsed_s"),
    [("spng-smi-query.csv", (5, 7, 4, 8), 10.524), ("spng-smi-dmon.txt", (14, 3, 6, 4), 11)],
)
def test_the_reference_logs(cases, read, name, columns, elapsed_s):
    text = (cases / "logs" / name).read_text()
    rows = [line.split(", ") if name.endswith("csv") else line.split() for line in text.splitlines()]
    memory, power, busy, heat = ([float(row[n].split()[0]) for row in rows if row[0][0] == "2"] for n in columns)
    dialects = [{"delimiter": ";"}, {"delimiter": "\t"}, {"quoting": csv.QUOTE_ALL}]
    for variant in [text, text.rstrip(), *(saved_by_spreadsheet(rows, **dialect) for dialect in dialects)]:
        figures = read(variant)
        assert main_figures(figures) == [pytest.approx([max(memory), mean(power), mean(busy), max(heat)])]
        assert figures["gpus"][0]["memory_peak_mib"] == 15095
        assert figures["runs"][0]["elapsed_s"] == pytest.approx(elapsed_s)
        assert kinds(figures)[0] == "waits_for_host"


@pytest.mark.parametrize("engines", ["", "jpg ofa"])
def test_dmon_columns_are_found_by_name(read, engines):
    more = "0 0" if engines else ""
    header = f"# gpu pwr gtemp mtemp sm mem enc dec {engines} fb\n# Idx W C C % % % % MB\n"
    figures = read(
        f"{header}0 100 50 - 10 1 0 0 {more} 500\n1 - 60 - 20 1 0 0 {more} 700\n\n{header}"
        f"0 300 [N/A] - 30 1 0 0 {more} 900\n1 - 65 - 40\n0 200 50 - 20 1 0 0 {more} 900\n1 999 9"
    )
    assert main_figures(figures) == [[900, 200, 20, 50], [700, None, 30, 65]]
    assert figures["gpus"][1]["missing"]["power_w"] == 'the log has "-" for it'
    assert figures["runs"][0]["energy_j"] is None
    assert "cut short" in figures["runs"][0]["notes"][0]


@pytest.mark.parametrize("engines", ["", "jpg ofa"])
def test_pmon_adds_up_the_processes(read, engines):
    more = "- -" if engines else ""
    rows = [(11, 30, 1000), (12, "-", 500), (11, 50, 1200), (12, 20, 600)]
    lines = "".join(f"0 {pid} C {sm} 1 - - {more} {fb} my job\n" for pid, sm, fb in rows)
    assert main_figures(read(f"# gpu pid type sm mem enc dec {engines} fb command\n{lines}")) == [
        [1800, None, 50, None]
    ]


@pytest.mark.parametrize(
    "stamps",
    [
        ("2026/01/31 23:59:59.500", "2026/02/01 00:00:01.500"),
        ("31.01.2026 23:59:59", "01.02.2026 00:00:01"),
        ("1/2/2026 11:59:59 PM", "1/3/2026 12:00:01 AM"),
        ("01/02/26 23:59:59", "02/02/26 00:00:01"),
        ("2026-01-31T23:59:59", "2026-02-01T00:00:01"),
        ("59:59,5", "00:01,5"),
        ("46053,99998843", "46054,00001158"),
    ],
)
def test_times_as_spreadsheets_respell_them(read, stamps):
    (run,) = read(f"Our log;\ntimestamp;power.draw [W]\n{stamps[0]};1.000,5\n;\n{stamps[1]};1.000,5\n")["runs"]
    assert (run["elapsed_s"], run["energy_j"]) == pytest.approx((2, 2001), rel=1e-3)


def test_a_query_of_two_cards_with_throttling(read):
    header = "uuid, memory.used [MiB], memory.total [MiB], clocks_throttle_reasons.active, power.draw [W]\n"
    figures = read(
        header + "GPU-a, 15,095, 16000, 0x0000000000000040, 10,5 W\nGPU-b, 5, 16000, 0x01, [Not Supported]\n"
    )
    assert [gpu["memory_peak_mib"] for gpu in figures["gpus"]] == [15095, 5]
    assert [gpu["power_mean_w"] for gpu in figures["gpus"]] == [10.5, None]
    assert kinds(figures) == ["memory_full", "throttled", "fit"]


def test_a_last_number_that_is_cut(read):
    assert read("index, power.draw [W]\n0, 200.00\n0, 200.00\n0, 2")["gpus"][0]["power_mean_w"] == 200


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("2026/01/31 23:59:59.500, 0, 87 %\n", "noheader"),
        ("index, power.draw [W]\n", "no samples"),
        ("index, power.draw [W]\n0, lots\n", 'line 2: "lots" is not a value of "power.draw [W]"'),
        ("index,power.draw [W]\n0,129,36\n", "line 2: it has 3 cells"),
        ("index, memory.used [GiB]\n0, 14\n", "not in nvidia-smi's unit"),
        ("index, utilization.gpu [%]\n0, 0.26\n", "whole percents"),
        ("timestamp, power.draw [W]\nTotal, 900\n", '"Total" is not a time'),
        ('{"traceEvents": [{"ph": "X", "ts": 1, ', "damaged"),
        ("SQLite format 3\0" + "x" * 999, "cannot be read"),
    ],
)
def test_bad_input_is_named(read, text, cause):
    assert cause in read(text, status=2)


def test_our_own_profile(wirespeed, tmp_path):
    write(tmp_path / "adc.npz", many_frames(4))
    wirespeed("process", "adc.npz", "-o", "out.npz", *TOY_OPTIONS, "--device", "cpu", "--profile", "trace")
    events = [event for event in json.loads((tmp_path / "trace").read_text())["traceEvents"] if event["ph"] == "X"]
    (run,) = wirespeed.json("report", "trace")["runs"]
    assert (run["source"], run["frames"], len(run["stages"])) == ("profile", 4, 20)
    times = [stage["host_s"] for stage in run["stages"]]
    assert times == sorted(times, reverse=True)
    for stage in run["stages"]:
        assert stage["host_s"] * 1e6 == pytest.approx(
            sum(each["dur"] for each in events if each["name"] == stage["name"])
        )


def test_a_trace_with_a_gpu(read):
    def event(name, track, start, length, **arguments):
        kind = "host" if track == 1 else "device"
        return {
            "ph": "X",
            "name": name,
            "cat": kind,
            "pid": 1,
            "tid": track,
            "ts": start,
            "dur": length,
            "args": arguments,
        }

    events = [
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": n, "args": {"name": f"cuda:2 stream {n}"}} for n in (2, 3)
    ]
    events += [
        event("frame", 1, 0, 1000),
        event("copy in", 2, 0, 100, bytes=64),
        event("copy out", 2, 900, 10, bytes=8),
    ]
    events += [event("filter U", 1, 5, 20), event("filter U", 2, 100, 200), event("filter U", 3, 200, 200)]
    figures = read(json.dumps(events))
    (run,), (gpu,) = figures["runs"], figures["gpus"]
    assert (run["bytes_to_gpu"], run["bytes_from_gpu"], gpu["index"]) == (64, 8, 2)
    assert [run["stages"][1][key] for key in ("name", "host_s", "gpu_s")] == [
        "filter U",
        pytest.approx(20e-6),
        pytest.approx(400e-6),
    ]
    assert gpu["utilization_mean_percent"] == pytest.approx(30)


def test_an_nsight_export(wirespeed, tmp_path):
    ms, first, second = 1_000_000, (1 << 48) + (7 << 24), (1 << 48) + (8 << 24)
    with closing(sqlite3.connect(tmp_path / "capture")) as database:
        database.executescript(f"""
            CREATE TABLE StringIds (id, value);
            INSERT INTO StringIds VALUES (1, 'decon_u'), (2, 'fft'), (3, 'stray');
            CREATE TABLE NVTX_EVENTS (start, end, eventType, text, textId, globalTid);
            INSERT INTO NVTX_EVENTS VALUES (0, NULL, 59, 'job', NULL, {first + 1}),
                (5, NULL, 34, 'mark', NULL, {first + 1}),
                ({10 * ms}, {20 * ms}, 59, NULL, 1, {first + 1}), (0, {50 * ms}, 59, 'other thread', NULL, {first + 2});
            CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId);
            INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES ({11 * ms}, {12 * ms}, {first + 1}, 1),
                ({13 * ms}, {14 * ms}, {first + 1}, 2), ({21 * ms}, {22 * ms}, {first + 1}, 3),
                ({11 * ms}, {12 * ms}, {second + 1}, 1);
            CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, correlationId, globalPid, shortName);
            INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({30 * ms}, {50 * ms}, 0, 1, {first}, 2),
                ({40 * ms}, {60 * ms}, 0, 2, {first}, 2), ({95 * ms}, {100 * ms}, 0, 1, {second}, 3);
            CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, correlationId, globalPid, bytes, copyKind);
            INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES ({70 * ms}, {72 * ms}, 0, 3, {first}, 500, 2),
                (0, {ms}, 0, 9, {first}, 9000, 1), ({ms}, {2 * ms}, 0, 10, {first}, 77, 8);
            CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (start, deviceId, bytes, memKind, memoryOperationType);
            INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (1, 0, {3 << 20}, 2, 0), (2, 0, {9 << 20}, 1, 0),
                (3, 0, {2 << 20}, 2, 0), (4, 0, {3 << 20}, 2, 1);
            CREATE TABLE DIAGNOSTIC_EVENT (severity, text);
            INSERT INTO DIAGNOSTIC_EVENT VALUES (1, 'Started'), (2, 'Some events were lost');
        """)
    figures = wirespeed.json("report", "capture")
    (run,), (gpu,) = figures["runs"], figures["gpus"]
    stages = {
        stage["name"]: [stage[key] and round(stage[key] * 1e3) for key in ("host_s", "gpu_s")]
        for stage in run["stages"]
    }
    assert stages == {
        "job": [100, 2],
        "other thread": [50, None],
        "decon_u": [10, 30],  # its kernels overlap, and run after it has closed
        "stray": [None, 5],  # the same correlation id, in another process
        "copy in": [None, 1],
        "copy within": [None, 1],
    }
    assert (run["bytes_to_gpu"], run["bytes_from_gpu"], gpu["memory_peak_mib"]) == (9000, 500, 5)
    assert gpu["utilization_mean_percent"] == pytest.approx(35)
    assert run["notes"][-1] == "Nsight Systems: Some events were lost"
