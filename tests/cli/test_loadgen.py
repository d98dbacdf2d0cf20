"""Our verdicts and percentiles against those of MLPerf's own LoadGen, on the latencies that it has recorded."""

import json
import random
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import mlperf_loadgen as loadgen
import pytest

SCENARIOS = {"offline": "Offline", "server": "Server", "single-stream": "SingleStream", "multi-stream": "MultiStream"}
BOUND_S = 0.25


def run_loadgen(folder, scenario, queries, slow, min_duration_s):
    """The system under test sleeps for a random time, and for longer than the bound in `slow` of the queries."""
    settings = loadgen.TestSettings()
    settings.scenario = getattr(loadgen.TestScenario, SCENARIOS[scenario])
    settings.mode = loadgen.TestMode.PerformanceOnly
    settings.min_query_count = settings.max_query_count = queries
    settings.min_duration_ms = int(min_duration_s * 1e3)
    settings.server_target_qps = 2000
    settings.server_target_latency_ns = int(BOUND_S * 1e9)
    settings.offline_expected_qps = 1e-3
    chance = random.Random(queries)
    delays = [1.5 * BOUND_S] * slow + [chance.expovariate(5000) for _ in range(queries - slow)]
    chance.shuffle(delays)

    def answer(samples, delay):
        time.sleep(delay)
        loadgen.QuerySamplesComplete([loadgen.QuerySampleResponse(sample.id, 0, 0) for sample in samples])

    with ThreadPoolExecutor(40) as pool:

        def issue(samples):
            for part in [[each] for each in samples] if scenario == "offline" else [samples]:
                pool.submit(answer, part, delays.pop() if delays else 0)

        system = loadgen.ConstructSUT(issue, lambda: None)
        library = loadgen.ConstructQSL(64, 64, lambda _: None, lambda _: None)
        logging = loadgen.LogSettings()
        logging.log_output.outdir = str(folder)
        logging.enable_trace = True
        loadgen.StartTestWithLogSettings(system, library, settings, logging)
    loadgen.DestroyQSL(library)
    loadgen.DestroySUT(system)


def read_logs(folder, scenario):
    lines = (folder / "mlperf_log_detail.txt").read_text().splitlines()
    entries = [json.loads(line.removeprefix(":::MLLOG")) for line in lines if line.startswith(":::MLLOG")]
    latencies = {}
    for line in (folder / "mlperf_log_trace.json").read_text().splitlines():  # it is not always valid JSON
        if '"name":"Sample"' in line and "complete_ns" in line:
            values = dict(re.findall(r'"(\w+)":(\d+)', line))
            query = values["query_seq" if scenario == "multi-stream" else "sample_seq"]
            latencies[query] = max(latencies.get(query, 0), int(values["complete_ns"]) * 1e-9)
    return {entry["key"]: entry["value"] for entry in entries}, list(latencies.values())


@pytest.mark.parametrize(
    ("scenario", "queries", "slow", "min_duration_s", "valid"),
    [
        ("single-stream", 58, 0, 0, False),
        ("single-stream", 63, 0, 0, False),
        ("single-stream", 64, 0, 0, True),
        ("single-stream", 1000, 1, 0, True),
        ("single-stream", 100, 0, 600, False),
        ("multi-stream", 661, 0, 0, False),
        ("multi-stream", 1001, 2, 0, True),
        ("server", 458, 0, 0, False),
        ("server", 459, 0, 0, None),  # a busy machine could make one late, so only the agreement is checked
        ("server", 837, 2, 0, False),
        ("server", 2000, 3, 0, None),
        ("server", 1000, 30, 0, False),
        ("offline", 200, 1, 0.1, True),
        ("offline", 200, 0, 600, False),
    ],
)
def test_the_same_latencies_get_the_same_verdict(wirespeed, tmp_path, scenario, queries, slow, min_duration_s, valid):
    run_loadgen(tmp_path, scenario, queries, slow, min_duration_s)
    theirs, latencies = read_logs(tmp_path, scenario)
    given = {"scenario": scenario, "min_duration_s": min_duration_s, "bound_s": BOUND_S, "latencies_s": latencies}
    given |= {"elapsed_s": max(latencies), "last_issue_s": sum(latencies)}  # near enough, for durations of 0 or 600 s
    judge = wirespeed.path.parents[1] / "doubles/judge"
    ours = json.loads(subprocess.run(judge, input=json.dumps(given), capture_output=True, text=True, check=True).stdout)

    assert len(latencies) == queries
    assert ours["valid"] == (theirs["result_validity"] == "VALID")
    assert valid in (None, ours["valid"])
    assert ("duration" not in ours["unmet"]) == theirs["result_min_duration_met"]
    kind = "per_query_latency" if scenario == "multi-stream" else "latency"
    expected = [theirs[f"result_{percent}.00_percentile_{kind}_ns"] * 1e-9 for percent in (50, 90, 99)]
    assert ours["percentiles_s"] == pytest.approx(expected, rel=1e-12)
    if scenario.endswith("stream") and ours["valid"]:
        estimate = theirs["early_stopping_latency_ss" if scenario == "single-stream" else "early_stopping_latency_ms"]
        assert ours["estimate_s"] == pytest.approx(estimate * 1e-9, rel=1e-12)
