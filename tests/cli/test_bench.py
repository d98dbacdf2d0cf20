"""`bench` and `tune` on the toy detector. Nothing here depends on how fast they are."""

import json

import pytest

from frames import TOY_OPTIONS, assert_same, many_frames, read, write


@pytest.fixture
def toy(tmp_path, device):
    write(tmp_path / "adc.npz", many_frames(3, ticks=100))
    return ("--input", "adc.npz", "--device", device, *TOY_OPTIONS)


@pytest.mark.parametrize(
    ("scenario", "options", "frames"),
    [
        ("offline", ("--queries", 40, "--batch", 8, "--workers", 3, "--copy-streams", 2), 40),
        ("single-stream", (), 64),
        ("server", ("--rate", 1000, "--latency-ms", 1e6, "--batch", 2, "--batch-timeout-ms", 1), 459),
    ],
)
def test_a_valid_run(wirespeed, toy, scenario, options, frames):
    result = wirespeed.json("bench", "--scenario", scenario, "--duration", 0, *options, *toy)
    assert (result["valid"], result["unmet"], result["frames"], result["official"]) == (True, [], frames, False)
    assert "--official" in result["relaxed"]
    latency = result["latency_ms"]
    assert 0 < latency["p50"] <= latency["p90"] <= latency["p99"] <= 1e3 * result["elapsed_s"] + 1e-6
    assert result["frames_per_second"] == pytest.approx(frames / result["elapsed_s"])
    assert result["real_time_factor"] == pytest.approx(result["frames_per_second"] * 100 * 500e-9)
    assert result["joules_per_frame"] is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--scenario", "single-stream", "--queries", 58, "--duration", 0), "run at least 64"),
        (("--scenario", "multi-stream", "--queries", 5, "--duration", 0), "run at least 662"),
        (("--official", "--max-duration", 0.2), "the time cap ended the run"),
        (("--scenario", "server", "--rate", 100, "--queries", 5, "--latency-ms", 0.001), "above the bound"),
        (("--rate", 0.001, "--duration", 1000), "raise --rate"),
    ],
)
def test_an_invalid_run_names_the_rule_and_the_remedy(wirespeed, toy, options, words):
    told = wirespeed("bench", *options, *toy).stdout
    assert "INVALID" in told
    assert words in told


@pytest.mark.parametrize(("bound_ms", "is_found"), [(1e6, True), (0.001, False)])
def test_the_search_for_the_highest_rate(wirespeed, toy, bound_ms, is_found):
    options = ("--scenario", "server", "--latency-ms", bound_ms, "--queries", 5, "--duration", 0)
    done = wirespeed("bench", "--json", *options, *toy)
    rates = [float(line.split()[0]) for line in done.stderr.splitlines() if "frames a second" in line]
    assert rates == sorted(set(rates), reverse=not is_found)
    assert json.loads(done.stdout)["highest_frames_per_second"] == (
        pytest.approx(rates[-1], rel=0.01) if is_found else None
    )


def test_it_needs_no_input(wirespeed):
    result = wirespeed.json("bench", "--detector", "builtin", "--queries", 1, "--duration", 0)
    assert (result["valid"], result["frames"]) == (True, 1)


def test_tuned_settings_are_saved_and_change_no_result(wirespeed, toy, tmp_path):
    tuned = wirespeed.json("tune", "--scenario", "single-stream", "--time", 3, "--duration", 0.1, *toy)
    assert tuned["output"].endswith("-single-stream.json")
    assert json.loads((tmp_path / tuned["output"]).read_text())["settings"] == tuned["settings"]
    assert tuned["measured"]["figure"] == "latency_p90_ms"
    assert wirespeed.json("bench", "--settings", tuned["output"], "--queries", 5, *toy)["frames"] == 5
    wirespeed("process", "adc.npz", "-o", "plain.npz", *toy[2:])
    assert wirespeed("process", "adc.npz", "-o", "tuned.npz", "--settings", tuned["output"], *toy[2:]).stderr == ""
    assert_same(read(tmp_path / "tuned.npz"), read(tmp_path / "plain.npz"))


def test_tuning_from_file_to_file(wirespeed, toy, tmp_path):
    (tmp_path / "scratch").mkdir()
    done = wirespeed(
        "tune", "--json", "--files", "adc.npz", "--scratch", "scratch", "--time", 3, "--duration", 0.2, *toy[2:]
    )
    tuned = json.loads(done.stdout)
    rates = {each["cores"]: each["frames_per_second"] for each in tuned["measured"]["by_cores"]}
    assert tuned["cores_per_gpu"] == min(cores for cores, rate in rates.items() if rate >= 0.95 * max(rates.values()))
    assert "warning" not in done.stderr
    assert list((tmp_path / "scratch").iterdir()) == []


def settings_file(path, **settings):
    head = {"format": "wirespeed-settings", "version": 1, "product": "NVIDIA L40S", "scenario": "offline"}
    path.write_text(json.dumps(head | {"settings": settings}))
    return path


def test_options_overrule_settings_wherever_they_stand(wirespeed, toy, tmp_path):
    settings = settings_file(tmp_path / "s.json", batch=4, workers_per_device=3)
    done = wirespeed("bench", "--json", "--batch", 2, "--settings", settings, "--queries", 4, *toy)
    assert [json.loads(done.stdout)[key] for key in ("batch", "workers")] == [2, 3]
    assert "tuned for NVIDIA L40S" in done.stderr


@pytest.mark.parametrize(("settings", "cause"), [({"streams": 0}, "streams"), ({"stream": 2}, "stream")])
def test_bad_settings_are_named(wirespeed, tmp_path, settings, cause):
    told = wirespeed("bench", "--settings", settings_file(tmp_path / "s.json", **settings), status=2).stderr
    assert "s.json" in told
    assert cause in told
