"""`monitor` as a wrapper: it must never be in the job's way."""

import json
import os
import pty
import resource
import signal
import sqlite3
import sys

import pytest

from cards import job, uuid_of, wait_until
from frames import TOY_OPTIONS, many_frames, write
from records import kinds, query, wait_for_rows

WAIT = "while [ ! -e go ]; do sleep 0.05; done"


def test_without_a_gpu_it_records_the_rest_and_says_so(wirespeed, tmp_path):
    work = "import time; a = bytearray(300 << 20); open('big', 'wb').write(a[: 50 << 20])\n"
    work += "while time.process_time() < 1.2: pass"
    script = f'"$0" -c "{work}"; echo out; exit 3'
    done = wirespeed("monitor", "-o", "run.sqlite", "--", "sh", "-c", script, sys.executable, status=3)
    assert done.stdout == "out\n"
    assert "No GPU" in done.stderr
    assert "exited with 3" in done.stderr
    figures = wirespeed.json("report", "run.sqlite")
    (run,) = figures["runs"]
    assert (figures["gpus"], kinds(figures), run["exit_status"], run["energy_j"]) == ([], ["failed"], 3, None)
    assert 1.15 <= run["cpu_s"] < 2
    assert 300 < run["host_memory_peak_mib"] < 400
    assert run["written_mib"] == pytest.approx(50, abs=1)
    assert [path.name for path in tmp_path.glob("run.*")] == ["run.sqlite"]


def test_an_orphan_still_counts(wirespeed):
    work = "import time\nwhile time.process_time() < 1: pass\nopen('go', 'w')"
    figures = wirespeed.json("monitor", "--", "sh", "-c", f'("$0" -c "{work}" &); {WAIT}', sys.executable)
    assert 0.95 <= figures["runs"][0]["cpu_s"] < 1.9


def test_arguments_and_input_reach_the_job_untouched(wirespeed):
    words = ["[a,b]", "", "{}", "%%", "--json", "--", "$(id)", "a b"]
    code = "import json, sys; print(json.dumps([sys.stdin.read(), *sys.argv[1:]]))"
    done = wirespeed("monitor", "--", sys.executable, "-c", code, *words, input="piped")
    assert json.loads(done.stdout) == ["piped", *words]


def test_the_job_starts_with_no_signal_blocked_or_ignored(wirespeed):
    done = wirespeed("monitor", "--listen", 0, "--", "grep", "^Sig[BI]", "/proc/self/status")
    assert [int(line.split()[1], 16) & 0x7FFFFFFF for line in done.stdout.splitlines()] == [0, 0]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_signals_are_passed_on(start, tmp_path, number):
    code = (
        f"import signal, sys, time; signal.signal({number}, lambda *_: sys.exit(7)); print(flush=True); time.sleep(99)"
    )
    monitor = start("monitor", "-o", "run.sqlite", "--", sys.executable, "-c", code)
    monitor.stdout.readline()
    monitor.send_signal(number)
    assert monitor.wait() == 7
    assert query(tmp_path / "run.sqlite", "SELECT exit_status, exit_signal FROM run") == [(7, None)]


def test_it_dies_as_the_job_did(wirespeed, tmp_path):
    wirespeed("monitor", "-o", "run.sqlite", "--", "sh", "-c", "kill -9 $$", status=-9)
    assert query(tmp_path / "run.sqlite", "SELECT exit_status, exit_signal FROM run") == [(137, 9)]


def test_a_killed_monitor_leaves_a_readable_record(wirespeed, start, cards, tmp_path):
    monitor = start("monitor", "-o", "run.sqlite", "--", *job("hold(900); wait_for('go'); print('finished')"))
    wait_for_rows(tmp_path / "run.sqlite", "gpu_samples WHERE memory_ours_mib = 900")
    assert "another monitor" in wirespeed("monitor", "-o", "run.sqlite", "--", "true").stderr
    monitor.kill()
    monitor.wait()
    (tmp_path / "go").touch()
    assert monitor.stdout.read() == "finished\n"
    figures = wirespeed.json("report", "run.sqlite")
    assert figures["gpus"][0]["job_memory_peak_mib"] == 900
    assert "no end" in figures["runs"][0]["notes"][0]
    assert query(tmp_path / "run.sqlite", "PRAGMA integrity_check") == ["ok"]


def test_a_reader_that_holds_the_record_loses_it_nothing(start, cards, tmp_path):
    monitor = start(
        "monitor", "-o", "run.sqlite", "--", *job("wait_for('held'); hold(500); time.sleep(2.5)\nopen('done', 'w')")
    )
    wait_for_rows(tmp_path / "run.sqlite", "gpu_samples")
    reader = sqlite3.connect(tmp_path / "run.sqlite", timeout=60)
    reader.executescript("BEGIN; SELECT * FROM run")
    (tmp_path / "held").touch()
    wait_until((tmp_path / "done").exists)
    reader.close()
    assert monitor.wait() == 0
    assert query(tmp_path / "run.sqlite", "SELECT max(memory_ours_mib) FROM gpu_samples") == [500]


def test_a_full_disk_ends_the_record_but_not_the_job(wirespeed, cards):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (33000, 33000))

    arguments = ("-o", "run.sqlite", "--interval", 0.01, "--", "sh", "-c", "sleep 3; exit 5")
    assert "the job goes on" in wirespeed("monitor", *arguments, status=5, preexec_fn=limit).stderr
    assert wirespeed.json("report", "run.sqlite")["gpus"][0]["uuid"] == uuid_of(0)


def test_slips_cost_nothing(wirespeed, tmp_path):
    wirespeed("monitor", "-o", "run.sqlite", "--name", "first", "--", "true")
    (tmp_path / "data.npz").write_text("precious")
    for arguments, cause in [
        (("-o", "run.sqlite", "--", "no-such-program"), "no such program"),
        (("-o", "run.sqlite", "--listen", "9400,80", "--", "true"), "--listen takes"),
        (("-o", "data.npz", "--", "true"), "not a record"),
        (("-o", "nowhere/run.sqlite", "--", "true"), "folder does not exist"),
        (("run.sqlite", "--", "true"), "no option"),
    ]:
        assert cause in wirespeed("monitor", *arguments, status=2).stderr
    assert query(tmp_path / "run.sqlite", "SELECT name FROM run") == ["first"]
    assert (tmp_path / "data.npz").read_text() == "precious"


@pytest.mark.parametrize("options", [[], ["--continuous"]])
def test_our_stages_and_frames_land_on_the_same_clock(wirespeed, tmp_path, options):
    write(tmp_path / "adc.npz", many_frames(7))
    ours = wirespeed.command("process", "adc.npz", "-o", "out.npz", *TOY_OPTIONS, "--device", "cpu", *options)
    wirespeed("monitor", "-o", "run.sqlite", "--", "sh", "-c", 'sleep 0.5; exec "$@"', "sh", *ours)
    record = tmp_path / "run.sqlite"
    assert query(record, "SELECT sum(frames) FROM frames") == [7]
    assert query(record, "SELECT sum(calls) FROM stages WHERE name = 'write'") == [7]
    assert {"read model", "deconvolve U", "network V"} <= set(query(record, "SELECT name FROM stages"))
    ((first, last, elapsed),) = query(record, "SELECT min(start_s), max(end_s), elapsed_s FROM stages, run")
    assert 0.5 < first < last < elapsed
    assert wirespeed.json("report", "run.sqlite")["runs"][0]["frames"] == 7


def test_the_live_view(wirespeed, start, cards):
    cards.set({"name": "Odd\x1b[31m card", "reasons": 0x40, "processes": [[4000000, 11999]]})
    ours, theirs = pty.openpty()
    monitor = start("monitor", stdout=theirs)
    screen = ""
    while screen.count("Ctrl-C") < 2:
        screen += os.read(ours, 9999).decode(errors="ignore")
    monitor.send_signal(signal.SIGINT)
    assert monitor.wait() == 0
    for shown in (screen, wirespeed("monitor").stdout):
        assert all(words in shown for words in (uuid_of(0), "11999 MiB  33469 free, 600 reserved", "heat, by hardware"))
        assert "\x1b[31m" not in shown
