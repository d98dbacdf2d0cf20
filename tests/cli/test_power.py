"""`power`. Limits are set on the double of NVML alone: conftest.py keeps the real library from being loaded."""

import math
import signal
from pathlib import Path

import pytest

from cards import GPU_LOST, NO_PERMISSION, job, uuid_of, wait_until
from frames import TOY_OPTIONS, many_frames, write

POINTS = [(watts, round(800 * (1 - math.exp(-(watts - 70) / 60)), 2)) for watts in range(100, 351, 25)]
SWEEP = ("power", "--apply", "--limits", "350,250,200,150", "--")
QUICK = job("open('ran', 'w'); time.sleep(0.5)")
STUCK = job(
    "import glob\nif '250' in open(glob.glob(f'{folder}/limits-*')[0]).read(): open('stuck', 'w'); wait_for('go')"
)


@pytest.mark.parametrize(
    ("head", "line", "mark"),
    [
        ("", "{}, {}\n", "."),
        ("# our card\nwatts,throughput\n", "{},{}\n", "."),
        ("\ufeffSweep 3;\r\nframes/s;Limit [W]\r\n", "{1};{0} W\r\n", ","),
        ("", "{}\t{}\n\n", ","),
        ("", "  {}   {}  # steady\n", "."),
    ],
)
def test_recorded_points(wirespeed, tmp_path, head, line, mark):
    (tmp_path / "points").write_text(head + "".join(line.format(*each) for each in POINTS[::-1]).replace(".", mark))
    result = wirespeed.json("power", "--from", "points")
    assert result["sweet_spot_w"] == math.ceil(70 - 60 * math.log(1 - 0.95 * (1 - math.exp(-280 / 60))))
    assert result["most_efficient_w"] == max(range(100, 351), key=lambda w: (1 - math.exp(-(w - 70) / 60)) / w)
    assert len(result["points"]) == len(POINTS)


def test_a_budget_a_unit_and_a_page(wirespeed, tmp_path):
    (tmp_path / "points").write_text("".join(f"{watts}, {rate}\n" for watts, rate in POINTS))
    budget = ("--budget", 3000, "--cards", 10, "--host-watts", 700, "--supply-efficiency", 0.9)
    split = wirespeed.json("power", "--from", "points", *budget, "-o", "power.json")["budget"]
    assert [split[key] for key in ("working_cards", "limit_w", "throughput")] == [
        10,
        200,
        pytest.approx(10 * dict(POINTS)[200], rel=1e-3),
    ]
    assert (
        "ExecStart=/usr/bin/nvidia-smi -pl 200\n"
        in wirespeed("power", "--from", "power.json", *budget, "--systemd").stdout
    )
    wirespeed("report", "power.json", "-o", "page.html")
    assert "run 10 of the 10 cards at 200 W" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("100, 5\n200, 9\n", "three different limits"),
        ("100, 5\n200, lots\n", 'line 2: "lots" is not a throughput'),
        ("watts, rate\n#N/A, 5\n200, 9\n300, 10\n400, 11\n", 'line 2: "#N/A" is not a card'),
        ("n/a, 5\n200, 9\n300, 10\n", "line 1 does not begin with watts"),
        ("100,5,5\n", "line 1: it has 3 cells"),
        ("0.1 kW; 5\n", "not in watts"),
        ("100; 700\n200; 950\n300; 1,020\n", "thousands separator"),
    ],
)
def test_bad_points_are_named(wirespeed, tmp_path, text, cause):
    (tmp_path / "points").write_text(text)
    assert cause in wirespeed("power", "--from", "points", status=2).stderr


@pytest.mark.parametrize(
    ("card", "arguments", "status", "cause"),
    [
        ({}, ("power", "--"), 2, "Give --apply"),
        ({"fails": {"set_limit": NO_PERMISSION}}, SWEEP, 1, "no permission; a sweep needs root"),
        ({"processes": [[4000000, 10]]}, SWEEP, 2, "others are using"),
        ({"processes": [[4000000, 900]], "fails": {"processes": NO_PERMISSION}}, SWEEP, 2, "others are using"),
        ({"instances": [{"uuid": "MIG-1"}]}, SWEEP, 2, "MIG"),
        ({"most_limit_w": 300}, SWEEP, 2, "from 100 to 300 W"),
    ],
)
def test_it_stops_before_running_anything(wirespeed, cards, tmp_path, card, arguments, status, cause):
    cards.set(card)
    assert cause in wirespeed(*arguments, *QUICK, status=status).stderr
    assert (cards.limits_set(), (tmp_path / "ran").exists()) == ([], False)
    assert wirespeed.json("power", "--restore")["restored"] == []


@pytest.mark.parametrize(
    ("key", "flaw"), [("least_obeyed_w", "it drew 180 W"), ("least_kept_w", "reads back as 180 W")]
)
def test_a_sweep_marks_an_ignored_limit_and_restores(wirespeed, cards, key, flaw):
    cards.set({}, {"limit_w": 280, "power_w": 300, key: 180})
    result = wirespeed.json("power", "--gpu", 1, *SWEEP[1:], *QUICK)
    assert (cards.limits_set(0), cards.limits_set(1)) == ([], [280, 350, 250, 200, 150, 280])
    assert [(point["draw_w"], point["flaw"]) for point in result["points"][:3]] == [
        (300, None),
        (250, None),
        (200, None),
    ]
    assert flaw in result["points"][3]["flaw"]
    assert result["sweet_spot_w"] >= 200
    assert f"nvidia-smi -i {uuid_of(1)} -pl {result['sweet_spot_w']:g}" in result["systemd_unit"]


def test_a_sweep_of_the_chain(wirespeed, cards, tmp_path):
    write(tmp_path / "adc.npz", many_frames(1))
    result = wirespeed.json(
        "power", "--apply", "--duration", 0.1, "--input", "adc.npz", "--device", "cpu", *TOY_OPTIONS
    )
    assert cards.limits_set() == [350, 350, 314, 279, 243, 207, 171, 136, 100, 350]
    assert all(point["throughput"] > 0 for point in result["points"])


@pytest.fixture
def stuck(start, cards, tmp_path):
    """A sweep of a card at 280 W of 350 W, which has got as far as 250 W."""
    cards.set({"limit_w": 280})
    sweep = start(*SWEEP, *STUCK)
    wait_until((tmp_path / "stuck").exists)
    libraries = Path(f"/proc/{sweep.pid}/maps").read_text()
    assert "nvml_double.so" in libraries
    assert "libnvidia-ml" not in libraries
    yield sweep
    (tmp_path / "go").touch()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_restores_the_limit_that_it_found(cards, stuck, number):
    stuck.send_signal(number)
    assert stuck.wait() == -number
    assert cards.limits_set() == [280, 350, 250, 280]


def test_restore_after_a_sigkill(wirespeed, cards, stuck):
    assert "still being swept" in wirespeed("power", "--restore", status=1).stderr
    stuck.kill()
    stuck.wait()
    assert "--restore" in wirespeed(*SWEEP, *QUICK, status=2).stderr
    assert cards.limits_set()[-1] == 250
    assert wirespeed.json("power", "--restore")["restored"] == [{"uuid": uuid_of(0), "limit_w": 280}]
    assert cards.limits_set()[-1] == 280
    assert wirespeed.json("power", "--restore")["restored"] == []


def test_a_limit_that_cannot_be_put_back_is_not_forgotten(wirespeed, cards, stuck, tmp_path):
    cards.change(fails={"set_limit": GPU_LOST})
    (tmp_path / "go").touch()
    assert "NOT restored" in stuck.communicate()[1]
    cards.change(fails={})
    assert wirespeed.json("power", "--restore")["restored"][0]["limit_w"] == 280


def test_a_stranger_ends_the_sweep(cards, stuck, tmp_path):
    cards.change(processes=[[4000000, 900]])
    (tmp_path / "go").touch()
    assert "another job has come" in stuck.communicate()[1]
    assert cards.limits_set()[-1] == 280
    assert 150 not in cards.limits_set()


def test_a_job_that_fails_restores_the_limit(wirespeed, cards):
    cards.set({"limit_w": 280})
    script = f"! grep -q 250 {cards.folder}/limits-*"
    assert "exited with 1" in wirespeed(*SWEEP, "sh", "-c", script, status=1).stderr
    assert cards.limits_set() == [280, 350, 250, 280]


def test_a_closed_pipe_restores_the_limit(start, cards):
    cards.set({"limit_w": 280})
    sweep = start(*SWEEP, *QUICK)
    sweep.stderr.close()
    sweep.wait()
    assert cards.limits_set()[-1] == 280


def test_an_amd_card(wirespeed, cards):
    cards.set()
    limits = {"power1_cap": 280_000_000, "power1_cap_min": 0, "power1_cap_max": 400_000_000, "power1_input": 1e8}
    device = cards.add_amd(0, **limits)
    (device / "mem_info_vram_used").write_text("9000000")
    result = wirespeed.json(*SWEEP, "true")
    assert [point["flaw"] for point in result["points"]] == [None] * 4
    assert (device / "hwmon/hwmon3/power1_cap").read_text() == "280000000"
