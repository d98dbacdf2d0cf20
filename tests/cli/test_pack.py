"""`pack`, on made-up cards."""

import json
import os
import signal
from collections import Counter

import pytest

from cards import job, uuid_of, wait_until, write_files

NOTE_PLACE = """
with open("places", "a") as file:
    print(json.dumps([sys.argv[1], os.environ["CUDA_VISIBLE_DEVICES"], sorted(os.sched_getaffinity(0))]), file=file)
"""


def test_ten_gpus_in_two_halves(wirespeed, cards, tmp_path, monkeypatch):
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("it takes cores 0 and 1 to stand for the halves")
    monkeypatch.setenv("HWLOC_SYNTHETIC", "numa:2 pu:1")
    monkeypatch.setenv("HWLOC_THISSYSTEM", "1")
    cards.set(*[{}] * 10)
    for index in range(10):
        cards.put_on_node(index, index // 5)
    command = (*job(NOTE_PLACE + "hold(1000); time.sleep(1.5)"), "copy-{copy}")
    result = wirespeed.json(
        "pack",
        "--gpus",
        "4,5,10",
        "--max-copies",
        2,
        "--no-warm-up",
        "--cpu-seconds",
        100,
        "-o",
        "pack.json",
        "--",
        *command,
    )

    places = [json.loads(line) for line in (tmp_path / "places").read_text().splitlines()]
    for series, halves in zip(result["series"], [(2, 2), (3, 2), (5, 5)], strict=True):
        assert Counter(gpu["numa_node"] for gpu in series["gpus"]) == dict(enumerate(halves))
        for copies, point in enumerate(series["points"], 1):
            count = copies * sum(halves)
            now, places = places[:count], places[count:]
            assert {name for name, _, _ in now} == {f"copy-{number}" for number in range(count)}
            assert Counter(uuid for _, uuid, _ in now) == {gpu["uuid"]: copies for gpu in series["gpus"]}
            assert all(cores == [int(uuid[4], 16) // 5] for _, uuid, cores in now)
            assert point["jobs_per_hour"] == pytest.approx(3600 * count / point["elapsed_s"])
            assert [point[key] for key in ("gpu_memory_peak_mib", "power_mean_w", "temperature_peak_c")] == [
                1000 * copies,
                200,
                55,
            ]
            assert point["disturbances"] == []
        best = series["points"][series["recommended_copies_per_gpu"] - 1]
        assert series["memory_margin_mib"] == 45468 - 1000 * best["copies_per_gpu"]
        assert series["cores_replaced_per_gpu"] == pytest.approx(100 * best["jobs_per_hour"] / 3600 / sum(halves))
    assert places == []

    wirespeed("report", "pack.json", "-o", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert all(words in page for words in ("With 10 GPUs, run", "Amdahl", "does the work of", "Power of a card"))
    assert "this job has 10" in wirespeed("pack", "--gpus", 11, "--", "true", status=2).stderr


def test_it_stops_before_the_card_is_full(wirespeed, cards):
    (series,) = wirespeed.json("pack", "--no-warm-up", "--", *job("hold(15 * 1024); time.sleep(0.7)"))["series"]
    assert len(series["points"]) == 2
    assert series["ending"].startswith("3 copies would need 46080 MiB, and a card has 45468 MiB")


def test_it_stops_before_the_host_is_full(wirespeed, cards):
    write_files(cards.root, {"proc/meminfo": "MemTotal: 999999 kB\nMemAvailable:    280000 kB"})
    (series,) = wirespeed.json("pack", "--no-warm-up", "--", *job("a = b'x' * (100 << 20); time.sleep(0.7)"))["series"]
    assert len(series["points"]) == 2
    assert "the host has 273 MiB" in series["ending"]


def test_a_stranger_flags_its_point(start, cards, tmp_path):
    code = "hold(1000)\nif sys.argv[1] == '1': open('second', 'w'); wait_for('go')\ntime.sleep(0.6)"
    sweep = start("pack", "--json", "--max-copies", 2, "--", *job(code), "{copy}")
    wait_until((tmp_path / "second").exists)
    cards.change(processes=[[4000000, 5000]])
    (tmp_path / "go").touch()
    result = json.loads(sweep.communicate()[0])
    assert [point["disturbances"] for point in result["series"][0]["points"]] == [[], ["others used GPU 0"]]
    assert result["recommended_copies_per_gpu"] == 1


def test_a_copy_that_fails_ends_the_sweep(wirespeed, cards):
    script = "[ {copy} -lt 2 ] || { echo out of memory >&2; exit 9; }"
    (series,) = wirespeed.json("pack", "--", "sh", "-c", script)["series"]
    assert (len(series["points"]), series["ending"]) == (2, "with 3 copies, the job exited with 9: out of memory")
    assert "exited with 1" in wirespeed("pack", "--", "false", status=1).stderr


def test_the_cpu_run_has_one_core_and_no_gpu(wirespeed, cards, tmp_path):
    result = wirespeed.json("pack", "--measure-cpu", "--max-copies", 1, "--no-warm-up", "--", *job(NOTE_PLACE), "x")
    (_, hidden, cores), (_, given, _) = map(json.loads, (tmp_path / "places").read_text().splitlines())
    assert (hidden, len(cores), given) == ("", 1, uuid_of(0))
    assert result["one_core_s"] > 0


def test_a_signal_ends_the_copies_too(start, cards, tmp_path):
    code = (
        "import signal; signal.signal(15, lambda *_: (open('told', 'w'), sys.exit())); open('up', 'w'); time.sleep(99)"
    )
    sweep = start("pack", "--", *job(code))
    wait_until((tmp_path / "up").exists)
    sweep.terminate()
    assert sweep.wait() == -signal.SIGTERM
    wait_until((tmp_path / "told").exists)
